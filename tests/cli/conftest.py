import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from formulab.cli import app


@pytest.fixture
def formulab(tmp_path, monkeypatch):
    """Runs a command line in a folder that holds runs.csv, in which v = 3 d/t."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    d, t = random.uniform(1, 5, (2, 30))
    columns = {"run": [f"r{n}" for n in range(30)], "d [m]": d, "t [s]": t}
    pd.DataFrame({**columns, "v [m/s]": 3 * d / t + random.normal(0, 0.05, 30)}).to_csv(
        "runs.csv", index=False
    )

    def run(line, status=0):
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
