"""Files of 0.1.0 in units that are now refused or read otherwise. Their notes hold a prediction."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from descriptors import Unit, UnitError
from formulab import Formula
from formulab.table.notices import TableWarning

SAVED = sorted((Path(__file__).parent / "saved").glob("*.json"))


@pytest.mark.filterwarnings("ignore:.*the formula's own unit")
@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_it_predicts_the_same_from_the_same_readings(path, tmp_path):
    Formula.load(path).save(tmp_path / "again.json")
    for formula in map(Formula.load, (path, tmp_path / "again.json")):
        then = json.loads(formula.notes)
        bare = {header.split()[0]: value for header, value in then["readings"].items()}
        for X in (then["readings"], pd.DataFrame([then["readings"]]), bare):
            assert formula.predict(X) == pytest.approx(then["y"], rel=1e-14)
        assert formula.latex().isascii()


def test_an_ambiguous_header_is_taken_only_for_the_unit_that_it_spells():
    def predict(unit):
        return Formula.from_text("y = 2*f", {"f": Unit.parse(unit)}).predict({"f [mhz]": 1.0})

    with pytest.warns(TableWarning, match=r"own unit, \[mHz\]"):
        assert predict("mHz") == 2
    with pytest.raises(UnitError, match="mHz or MHz"):
        predict("Hz")


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_the_command_takes_the_same_table(path, tmp_path):
    then = json.loads(Formula.load(path).notes)
    pd.DataFrame([then["readings"]] * 2).to_csv(tmp_path / "table.csv", index=False)
    command = [sys.executable, "-m", "formulab", "predict", path, tmp_path / "table.csv"]
    output = pd.read_csv(io.BytesIO(subprocess.check_output(command)))
    assert output["predicted y [eV]"].tolist() == pytest.approx([then["y"]] * 2)
