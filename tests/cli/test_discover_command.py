import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from formulab import Discovery, Formula, Page

QUICK = "discover runs.csv --target v --depth 1 --terms 2 --jobs 1"


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr(Discovery, "_page", lambda _: Page("report"))


def test_json_alone_goes_to_stdout(formulab):
    result = formulab(f"{QUICK} --cv 3 --json --out there --symbol 'd=\\ell'")
    found = json.loads(result.stdout)
    assert found["formula"] == Formula.load("there/formula.json").text(legend=False)
    assert r"\ell" in found["latex"]
    assert found["metric"] == "RMSE"
    assert found["terms"] >= 1
    assert found["candidates"] > 2
    assert 0.03 < found["train_error"] <= found["heldout_error"] < found["baselines"]["linear"]
    assert set(found["baselines"]) == {"mean", "linear", "gpr"}
    assert {path.stem for path in Path("there/sizes").iterdir()} == {str(s["terms"]) for s in found["sizes"]}
    assert "--cv 3" in Path("there/report.html").read_text(encoding="utf-8")
    assert "Read 30 rows" in result.stderr


def test_without_validation_no_error_is_called_held_out(formulab, no_report):
    lines = formulab(f"{QUICK} --cv 0").stdout.splitlines()
    assert [line.split()[0] for line in lines if "held out" in line] == ["training"]
    found = json.loads(formulab(f"{QUICK} --cv 0 --json").stdout)
    assert (found["heldout_error"], found["baselines"]) == (None, {})


def test_a_second_run_keeps_the_first(formulab, no_report):
    formulab(f"{QUICK} --cv 0 --size 0 --out o")
    first = Path("o/formula.json").read_bytes()
    assert "earlier-1" in formulab(f"{QUICK} --cv 0 --out o").stdout
    assert Path("o/earlier-1/formula.json").read_bytes() == first != Path("o/formula.json").read_bytes()
    assert sorted(path.name for path in Path("o").iterdir()) == [
        "earlier-1",
        "formula.json",
        "report.html",
        "sizes",
    ]


def test_a_failed_run_changes_nothing(formulab, no_report):
    formulab(f"{QUICK} --cv 0 --out o")
    before = {path: path.read_bytes() for path in Path("o").rglob("*.*")}
    formulab(f"{QUICK} --prototype 'a*(d + t)' --out o", status=2)
    assert {path: path.read_bytes() for path in Path("o").rglob("*.*")} == before


def test_the_formula_is_written_when_the_report_is_interrupted(formulab, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Discovery, "_page", interrupted)
    formulab(f"{QUICK} --cv 0 --out o", status=130)
    assert Formula.load("o/formula.json").name == "v"


def test_units_weights_and_forced_terms(formulab, no_report):
    table = pd.read_csv("runs.csv").rename(columns={"d [m]": "d"})
    table.assign(w=[1, 2, 3] * 10).to_csv("runs.csv", index=False)
    found = json.loads(formulab(f"{QUICK} --cv 0 --json --unit d=cm --weight w --force d*t --bar exp").stdout)
    assert "d*t" in [term["descriptor"] for term in found["descriptors"]]
    units = {column.name: str(column.unit) for column in Formula.load(found["files"]["formula"]).inputs}
    assert units == {"d": "cm", "t": "s"}


def test_the_example(formulab, no_report):
    found = json.loads(
        formulab("discover --example imfp --ignore Ep --depth 1 --terms 2 --cv 0 --json").stdout
    )
    assert found["train_error"] < 0.3
    assert "Ep" in found["formula"]
    assert not any("Ep" in term["descriptor"] for term in found["descriptors"])
    assert any("reconstructed" in note for note in found["notes"])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("discover", "give a table"),
        ("discover runs.csv", "--target"),
        ("discover nowhere.csv --target v", "nowhere.csv"),
        ("discover runs.csv --target V", "Did you mean 'v'"),
        ("discover runs.csv --target '[bold]x[/]'", "[bold]x[/]"),
        ("discover --example imp", "Did you mean 'imfp'"),
        (f"{QUICK} --out runs.csv/results", "cannot write"),
        (f"{QUICK} --group run --no-group", "not both"),
        (f"{QUICK} --cv 1", "folds"),
        (f"{QUICK} --size 3", "size"),
        (f"{QUICK} --seconds -1", "time limit"),
        (f"{QUICK} --method ridge", "subset or lasso"),
        (f"{QUICK} --unit d", "NAME=VALUE"),
        (f"{QUICK} --unit d=blorps", "blorps"),
        (f"{QUICK} --symbol 'd=\\input{{x}}'", "symbol"),
        (f"{QUICK} --compare 'd +'", "d +"),
        (f"{QUICK} --compare tpp-2m", "unlike the target"),
    ],
)
def test_bad_input_is_refused_before_the_search(formulab, line, words):
    result = formulab(line, status=2)
    assert words in result.stderr
    assert "Searching" not in result.stderr
    assert not result.stdout
    assert [path.name for path in Path().iterdir()] == ["runs.csv"]


def test_padded_ids_and_constant_columns_are_no_inputs(formulab):
    rows = "".join(f"{n:03},9.81,{n + 4:02},{(n + 4) ** 0.5 + 0.01 * (-1) ** n}\n" for n in range(1, 13))
    Path("fall.csv").write_text(f"sample,g [m/s^2],h [m],t [s]\n{rows}")
    line = "discover fall.csv --target t --depth 1 --terms 1 --cv 0"
    result = formulab(line)
    assert "12 rows, 1 input," in result.stdout
    assert "same value in every row: 'g'" in result.stderr
    assert "g [m/s^2]" in formulab(f"{line} --force 'sqrt(h/g)'").stdout


@pytest.mark.parametrize("exponent", [200, -200])
def test_a_target_whose_squares_leave_the_floats_is_refused(formulab, exponent):
    Path("far.csv").write_text("x,y\n" + "".join(f"{n * n},{n}e{exponent}\n" for n in range(1, 9)))
    assert "Rescale it" in formulab("discover far.csv --target y", status=2).stderr


def test_ctrl_c_during_the_first_imports_ends_quietly():
    script = """
import sys
from formulab.cli import main
def press(event, arguments):
    if event == "import" and arguments[0] == "typer":
        raise KeyboardInterrupt
sys.addaudithook(press)
main()"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "")


def test_roles_are_shown_and_overridden(formulab):
    table = pd.read_csv("runs.csv")
    table = table.assign(run=[f"r{n % 6}" for n in range(30)], load=[n % 6 for n in range(30)])
    table.assign(v_err=table["t [s]"] / 50, noise=table["d [m]"] / 50).to_csv("runs.csv", index=False)
    roles = json.loads(formulab(f"{QUICK} --cv 0 --json --out o").stdout)["roles"]
    assert [roles[name] for name in ("run", "v", "v_err", "noise")] == ["group", "target", "sigma", "input"]
    assert "sigma: the errors of" in Path("o/report.html").read_text(encoding="utf-8")
    summary = formulab(f"{QUICK} --cv 0 --no-group --no-per --input v_err --sigma noise").stdout
    for line in ("input   d, t, load, v_err", "sigma   noise", "unused  run"):
        assert line in summary


def test_a_formula_too_long_for_excel_still_gets_its_report(formulab, monkeypatch):
    monkeypatch.setattr("formulab.formula.excel.MAX_CELL_LENGTH", 5)
    formulab(f"{QUICK} --cv 0 --out o")
    assert "No Excel form fits" in Path("o/report.html").read_text(encoding="utf-8")
