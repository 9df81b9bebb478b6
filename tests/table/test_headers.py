import contextlib

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from descriptors import Unit, UnitError
from descriptors.strategies import units
from formulab.errors import TableError
from formulab.table.headers import families, join_header, split_header
from formulab.table.names import find_name, tidy


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("band gap [eV]", "band gap", "eV"),
        ("rho(g/cm3)", "rho", "g/cm^3"),
        ("cp (J/(mol K))", "cp", "J/(mol K)"),
        ("E (calc) [eV]", "E (calc)", "eV"),
        ("温度（℃）", "温度", "°C"),
        ("% yield [%]", "% yield", "%"),
        ("[NaCl] (mM)", "[NaCl]", "mM"),
        ("T(K)", "T", "K"),
        ("Temperature (C)", "Temperature", "°C"),
        ("Tm [F]", "Tm", "°F"),
        ("Q [C]", "Q", "C"),
        ("I (A)", "I", "A"),
        ("rate [A/g]", "rate", "A/g"),
        ("B (T)", "B", "T"),
        ("time (min)", "time", "min"),
        ("ΔT [°C]", "ΔT", "K"),
        ("temperature rise (degF)", "temperature rise", "°R"),
        ("phase change temperature [°C]", "phase change temperature", "°C"),
        ("ratio [-]", "ratio", ""),
        ("ratio (Unitless)", "ratio", ""),
        ("T/°C", "T", "°C"),
        ("T / K", "T", "K"),
        ("P/kPa", "P", "kPa"),
        ("p/Pa", "p", "Pa"),
        ("T, °C", "T", "°C"),
        ("Mass, g", "Mass", "g"),
        ("t/s", "t", "s"),
        ("t/min", "t", "min"),
        ("I/A", "I", "A"),
        ("k/s-1", "k", "1/s"),
        ("v/m/s", "v", "m/s"),
        ("c/(mol/L)", "c", "mol/L"),
        ("c / mol dm-3", "c", "mol/dm^3"),
        ("Cp/(J/(mol K))", "Cp", "J/(mol K)"),
        ("dε/dt / s-1", "dε/dt", "1/s"),
        ("E(calc)/eV", "E(calc)", "eV"),
        ("yield/%", "yield", "%"),
        ("time/days", "time", "day"),
        ("thickness/nm", "thickness", "nm"),
    ],
)
def test_headers_with_units(header, name, unit):
    assert split_header(header) == (name, Unit.parse(unit))


@pytest.mark.parametrize(
    "header",
    [
        "E",
        "lambda",
        "f(x)",
        "x(t)",
        "sample (a)",
        "E (calc)",
        "x[0]",
        "[NaCl]",
        "log(K)",
        "S (water)",
        "x (Ag)",
        "x (1)",
        *("V/A", "dε/dt", "dx/dm", "m/z", "x/L", "C/N", "Na/K", "Fe/Mg", "P/P0", "m1/m2", "T/Tc", "1/T"),
        *("1000/K", "counts/s", "price/kg", "km/h", "a/(b c)", "width/height", "x, y", "city, state"),
    ],
)
def test_headers_that_are_only_names(header):
    assert split_header(header) == (header, Unit())


@pytest.mark.parametrize(
    "header",
    [
        "r(A)",
        "radius (A)",
        "a [A]",
        "V [A^3]",
        "F [eV/A]",
        "T (min)",
        "M(H)",
        "cp [J/g C]",
        "k [1/C]",
        "v (ms-1)",
    ],
)
def test_ambiguous_headers_are_refused_by_name(header):
    with pytest.raises(UnitError, match=f"'{header[0]}"):
        split_header(header)


@pytest.mark.parametrize("header", ["rho [foo]", "rho (g/cmm3)"])
def test_an_unknown_unit_names_its_column(header):
    with pytest.raises(UnitError, match=r"column 'rho': unknown unit"):
        split_header(header)


def test_siblings_are_names_unless_all_have_units():
    assert sorted(families(["r(A)", "r(B)", "T(K)", "T(C)", "p (in)", "p (out)"])) == [
        "p (in)",
        "r(A)",
        "r(B)",
    ]


HEADERS = st.lists(st.sampled_from([*"[]()（） TrACK/1^-", "9**9**9", "min"]), max_size=10).map("".join)


@settings(max_examples=300)
@given(HEADERS | st.text(max_size=20))
@example("x [9**9**9]")
@example("x " + "(" * 5000 + ")" * 5000)
def test_any_header_is_read_or_refused(header):
    name = ""
    with contextlib.suppress(UnitError):
        name, _ = split_header(header)
    assert tidy(header).startswith(name)


@settings(max_examples=200)
@given(HEADERS.map(tidy).filter(bool), units() | st.sampled_from(["A", "A^2", "C", "1/F"]).map(Unit.parse))
def test_a_joined_header_splits_again(name, unit):
    assert split_header(join_header(name, unit)) == (name, unit)


def test_a_mistyped_name_gets_the_nearest():
    assert find_name("band gap [eV]", ["band gap"]) == "band gap"
    with pytest.raises(TableError, match="Did you mean 'band gap'"):
        find_name("Bandgap", ["density", "band gap"])
