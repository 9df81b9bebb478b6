import pytest
from hypothesis import given
from hypothesis import strategies as st

from formulab.chemistry.composition import CompositionError, parse_composition

VITRIOL = {"Cu": 1, "S": 1, "O": 9, "H": 10}
PLASTER = {"Ca": 1, "S": 1, "O": 4.5, "H": 1}


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        *((text, VITRIOL) for text in ("CuSO4·5H2O", "CuSO4.5H2O", "CuSO4*5H2O", "CuSO₄ · 5 H₂O")),
        *((text, PLASTER) for text in ("CaSO4·0.5H2O", "CaSO4.0.5H2O", "CaSO4·1/2H2O")),
        ("CuSO4.5(H2O)", VITRIOL),
        ("Na2CO3.10H2O", {"Na": 2, "C": 1, "O": 13, "H": 20}),
        ("LiOH.H2O", {"Li": 1, "O": 2, "H": 3}),
        ("NaCl.2H2O", {"Na": 1, "Cl": 1, "O": 2, "H": 4}),
        ("CaCl2.8NH3", {"Ca": 1, "Cl": 2, "N": 8, "H": 24}),
        ("3Al2O3·2SiO2", {"Al": 6, "O": 13, "Si": 2}),
        ("CaO.SiO2", {"Ca": 1, "O": 3, "Si": 1}),
        ("K4[Fe(CN)6]", {"K": 4, "Fe": 1, "C": 6, "N": 6}),
        ("YBa2Cu3O6.5", {"Y": 1, "Ba": 2, "Cu": 3, "O": 6.5}),
        ("Bi2.1Sr1.9CuO6", {"Bi": 2.1, "Sr": 1.9, "Cu": 1, "O": 6}),
        ("Ni1/3Co2/3O2", {"Ni": 1 / 3, "Co": 2 / 3, "O": 2}),
        ("Ni80Fe20", {"Ni": 80, "Fe": 20}),
        ("Fe100Ni0", {"Fe": 100}),
        ("C10H20", {"C": 10, "H": 20}),
        ("C60", {"C": 60}),
        ("Al203.0", {"Al": 203}),
        ("-(C2F4)-n", {"C": 2, "F": 4}),
    ],
)
def test_counts(text, counts):
    assert parse_composition(text).counts == pytest.approx(counts)


@pytest.mark.parametrize(
    "meant",
    ["Al2O3", "SiO2", "ZnO", "H2O", "Cu2O", "MgAl2O4", "Y3Al5O12", "CaCO3", "NaOH", "C5H8O2", "CuSO4·5H2O"],
)
def test_a_zero_for_the_last_o_is_pointed_out(meant):
    with pytest.raises(CompositionError, match=f"did you mean {meant},"):
        parse_composition("0".join(meant.rsplit("O", 1)))


@pytest.mark.parametrize(
    ("text", "message", "column"),
    [
        ("Al2O3.2SiO2", "may be decimal", 4),
        ("AI2O3", "A is no element", 0),
        ("SiOx", "put a number for x", 2),
        ("Ca(OH2", "not closed", 2),
        ("Cu0,99Zn", "',' cannot stand", 3),
        ("CuSO4·5", "symbol must stand", 7),
    ],
)
def test_the_message_points_at_the_fault(text, message, column):
    with pytest.raises(CompositionError, match=message) as caught:
        parse_composition(text)
    assert str(caught.value).splitlines()[-1].index("^") == 2 + column


def test_a_charge_is_no_count():
    with pytest.raises(CompositionError, match="charges"):
        parse_composition("Fe³")


def test_deuterium_is_heavy_hydrogen():
    heavy = parse_composition("D2O")
    assert (heavy.mass, heavy.shares) == (pytest.approx(20.03, abs=0.01), pytest.approx({1: 2 / 3, 8: 1 / 3}))


@given(st.text("HOCual0123./()·- ", max_size=12))
def test_any_text_gives_atoms_or_a_message(text):
    try:
        assert sum(parse_composition(text).shares.values()) == pytest.approx(1)
    except CompositionError as error:
        assert "cannot read" in str(error) or "no atoms" in str(error)
