"""Whole runs of `formulab discover`, from start-up to the written report, and the report alone."""

import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from formulab import discover

from .common import Figure, show, timed

UNITS = ("m", "m", "m", "s", "s", "kg", "kg", "K", "-", "-")


def table(rows: int) -> pd.DataFrame:
    """Ten inputs, five of which make the target, with 2% noise."""
    random = np.random.default_rng(0)
    x = random.uniform(1, 5, (len(UNITS), rows))
    y = 3 * x[0] * np.sqrt(x[8]) / x[3] + 0.5 * x[1] / x[4]
    inputs = {f"x{position} [{unit}]": x[position] for position, unit in enumerate(UNITS)}
    return pd.DataFrame({**inputs, "y [m/s]": y + 0.02 * y.std() * random.normal(size=rows)})


def _command(folder: str, *arguments: str) -> tuple[float, dict[str, Any]]:
    line = [sys.executable, "-m", "formulab", "discover", *arguments, "--json", "--out", folder]
    seconds, done = timed(lambda: subprocess.run(line, check=True, capture_output=True))
    return seconds, json.loads(done.stdout)


def _pendulum() -> pd.DataFrame:
    readme = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
    return pd.read_csv(io.StringIO(readme.partition("<<END\n")[2].partition("END")[0]))


def _classes() -> pd.DataFrame:
    random, kinds = np.random.default_rng(0), np.arange(2000) % 200
    points = random.uniform(1, 5, (200, 4))[kinds] + random.normal(0, 0.1, (2000, 4))
    return pd.DataFrame(points, columns=list("abcd")).assign(y=[f"c{kind}" for kind in kinds])


def _limits(folder: str) -> list[Figure]:
    """The pendulum, also with nothing compiled; and a time limit on a hard table."""
    path = Path(folder, "table.csv")
    _pendulum().to_csv(path, index=False)
    usual = min(_command(folder, str(path), "--target", "period")[0] for _ in range(3))
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(Path(folder, "empty"))):
        first, _ = _command(folder, str(path), "--target", "period")
    _classes().to_csv(path, index=False)
    limited, found = _command(folder, str(path), "--target", "y", "--seconds", "10")
    return [
        Figure("`discover` on the README's pendulum", f"{usual:.1f} s"),
        Figure("The same as the very first run, which compiles", f"{first - usual:.1f} s more"),
        Figure(
            "`--seconds 10` on 2,000 rows of 200 classes",
            f"{limited:.1f} s; {found['train_error']:.1%} wrong in training",
        ),
    ]


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        table(100).to_csv(path, index=False)
        default = min(_command(folder, str(path), "--target", "y")[0] for _ in range(3))
        limits = _limits(folder)
        quick, paper = _command(
            folder, "--example", "imfp", "--ignore", "Ep", "--method", "lasso", "--cv", "0"
        )
        whole, example = _command(folder, "--example", "imfp")
    report, html = timed(discover(table(200_000), "y", max_terms=2, depth=1, cv=0).report)
    return [
        Figure(
            "`discover` on 100 rows of 10 inputs, with validation, baselines and report", f"{default:.1f} s"
        ),
        *limits,
        Figure(
            "`discover --example imfp --ignore Ep --method lasso --cv 0`",
            f"{quick:.1f} s; {paper['terms']} terms, {paper['train_error']:.1%} in training",
        ),
        Figure(
            "`discover --example imfp`",
            f"{whole:.1f} s; {example['terms']} terms, {example['heldout_error']:.1%} held out",
            f"Gaussian process: {example['baselines']['gpr']:.1%}",
        ),
        Figure("The report for 200,000 rows", f"{report:.1f} s, {len(html.encode()) / 1000:.0f} kB"),
    ]


if __name__ == "__main__":
    show(run())
