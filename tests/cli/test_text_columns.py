import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from descriptors.units import Unit
from formulab import Formula
from formulab.formula.parts import Experiments, OwnConstant


def predicted(formulab, text):
    Path("new.csv").write_text(text, encoding="utf-8")
    result = formulab("predict formula.json new.csv")
    return pd.read_csv(io.StringIO(result.stdout), dtype=str).fillna(""), result.stderr


def save_slopes(labels, unit=""):
    formula = Formula.from_text("y = k*x")
    own = OwnConstant("k", Unit(), tuple(range(1, len(labels) + 1)), (None,) * len(labels))
    experiments = Experiments("run", labels, (own,), Unit.parse(unit))
    replace(formula, inputs=formula.inputs[1:], experiments=experiments).save("formula.json")


def test_a_new_label_gets_a_remark_and_no_number(formulab):
    save_slopes(("a", "3", "007"))
    table, said = predicted(formulab, "run,x\na,2\n3.0,2\n007,2\nb,2\n,2\n")
    assert list(table["predicted y"]) == ["2", "4", "6", "", ""]
    assert list(table["run"]) == ["a", "3.0", "007", "b", ""]
    assert ["formulab refit" in remark for remark in table["remark"]] == [False, False, False, True, False]
    assert said.count("formulab refit") == 1
    assert "run from B2" in formulab("show formula.json --format excel").stderr


@pytest.mark.parametrize(
    ("labels", "unit", "text"),
    [
        (("1.1", "1.10", "a"), "", "run,x\n1.10,1\n1.1,1\n"),
        (("0.5", "1.5"), "", "run;x\n1,5;1,0\n0,50;1,0\n"),
        (("5", "10"), "mm", "run [cm],x\n1,1\n0.5,1\n"),
        (("5", "10"), "mm", "run,x\n10 mm,1\n5 mm,1\n"),
    ],
)
def test_labels_that_look_like_numbers(formulab, labels, unit, text):
    save_slopes(labels, unit)
    assert list(predicted(formulab, text)[0]["predicted y"]) == ["2", "1"]


@pytest.mark.parametrize(
    ("option", "role"), [("", "category"), ("--per kind", "per"), ("--no-per", "unused")]
)
def test_the_role_of_labels(formulab, option, role):
    pd.read_csv("runs.csv").assign(kind=list("abc") * 10).to_csv("runs.csv", index=False)
    line = f"discover runs.csv --target v --cv 0 --depth 1 --terms 1 --jobs 1 --json {option}"
    assert json.loads(formulab(line).stdout)["roles"]["kind"] == role


@pytest.mark.parametrize("options", ["--require 'v increasing in q'", "--require 'v > 0' --over 'q = 0..1'"])
def test_requirements_reach_the_search(formulab, options):
    assert "'q'" in formulab(f"discover runs.csv --target v {options}", 2).stderr


def test_per_excludes_no_per(formulab):
    assert "not both" in formulab("discover runs.csv --target v --per run --no-per", 2).stderr


def test_chemical_formulas_from_the_table_to_the_prediction(formulab):
    atoms = {"Na": 1, "KF": 2, "CaF2": 3, "AlCl3": 4, "Fe2O3": 5, "K2SO4": 7, "Ca(OH)2": 5, "CuSO4.5H2O": 21}
    table = pd.DataFrame({"salt": list(atoms), "C [J/K]": 25 * np.array([*atoms.values()])})
    table.to_csv("salts.csv", index=False)
    line = "discover salts.csv --target C --cv 0 --depth 1 --terms 1 --jobs 1 --out ."
    assert "--composition" in formulab(line, 2).stderr
    formulab(f"{line} --composition salt")
    assert Formula.load("sizes/1.json").composition == "salt"
    found, _ = predicted(formulab, "salt,note\nSiO2,quartz\n,none\n")
    assert list(found["predicted C [J/K]"]) == ["75", ""]

    table.replace("CaF2", "Ca(F2").to_csv("salts.csv", index=False)
    for command in (f"{line} --composition salt", "predict formula.json salts.csv"):
        said = formulab(command, 2).stderr
        assert "column 'salt', data row 3" in said
        assert "  Ca(F2\n    ^" in said
