import subprocess
import sys

import pytest

from descriptors import DimensionError, Unit, UnitError
from formulab import Formula
from formulab.table.headers import join_header, split_header

NAMES = ["nuc_charge", "eV_IP", "m", "x2", "2", "deg_C", "per", "a0", "Kernladung ä", "电荷", r"\input{x}$%"]


@pytest.mark.parametrize("name", NAMES)
def test_an_own_unit_reads_back_and_is_safe_to_print(name):
    own = Unit.own(name)
    for unit in (own, own**-2 * Unit.parse("10^3 eV/K"), own**0.5 * Unit.own("other")):
        assert Unit.parse(str(unit)) == unit
        assert split_header(join_header("Z", unit)) == ("Z", unit)
    assert own.latex().isascii()
    assert not {"$", "%"} & set(own.latex()) and r"\input" not in own.latex()


@pytest.mark.parametrize("other", ["", "m", "own_n"])
def test_an_own_unit_converts_to_nothing(other):
    with pytest.raises(DimensionError):
        Unit.own("m").factor_to(Unit.parse(other))


@pytest.mark.parametrize("name", ["", "%", "x" * 51])
def test_an_own_unit_needs_a_name(name):
    with pytest.raises(UnitError, match="needs a name"):
        Unit.own(name)


def test_a_formula_with_an_own_unit_opens_in_another_process(tmp_path):
    units = {"y": "eV", "Z": Unit.own("nuc_charge")}
    Formula.from_text("y = 1.5*Z", units, empirical=True).save(tmp_path / "f.json")
    code = "import formulab; print(formulab.Formula.load('f.json').predict({'Z [own_nuc_charge]': 2}))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "3.0\n"
