import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from formulab.imfp import example

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name, curves, folder):
    curves.to_csv(folder / "mine.csv", index=False)
    command = [sys.executable, EXAMPLES / f"{name}.py", "--curves", "mine.csv", "--out", "new/report.html"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("name", "figures"), [("liu2019", 9), ("liu2021", 27)])
def test_own_curves_of_a_few_elements_on_no_shared_grid(name, figures, tmp_path):
    curves = example.bundled("curves").iloc[10 * 70 : 22 * 70 : 9]
    curves = curves.assign(**{"imfp [Å]": 10 * curves.pop("imfp [nm]")})
    result = run(name, curves, tmp_path)
    assert result.returncode == 0, result.stderr
    report = (tmp_path / "new" / "report.html").read_text(encoding="utf-8")
    assert report.count("<img") == figures
    assert "mine.csv" in report
    assert "reconstructed" not in report
    assert ">nan" not in report


def test_too_few_materials_are_refused(tmp_path):
    result = run("liu2021", example.bundled("curves").head(140), tmp_path)
    assert (result.returncode, result.stderr) == (
        2,
        "error: this example needs curves of 12 elements, and the table has 2\n",
    )


def test_a_material_without_bundled_properties_is_left_out_and_named(tmp_path):
    curves = example.bundled("curves").iloc[10 * 70 : 22 * 70 : 9]
    stranger = curves.head(3).assign(material="GeO2")
    result = run("liu2021", pd.concat([curves, stranger]), tmp_path)
    assert result.returncode == 0, result.stderr
    assert "not bundled: GeO2." in (tmp_path / "new" / "report.html").read_text(encoding="utf-8")
