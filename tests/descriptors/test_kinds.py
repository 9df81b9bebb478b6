"""Units of one dimension that still measure different things."""

import math

import numpy as np
import pandas as pd
import pytest

from descriptors import DimensionError, Pool, Unit, layers, variable
from formulab import Formula, FormulaRegressor, match_columns

UNLIKE = [
    ("eV/f.u.", "eV/atom"),
    ("meV/cell", "eV/atom"),
    ("eV/molecule", "eV/atom"),
    ("muB/f.u.", "muB/ion"),
    ("atoms/cm3", "molecules/cm3"),
    ("mg/g", "at%"),
    ("g/100 g", "mol%"),
    ("mg/kg", "mmol/mol"),
    ("g/g", "mol/mol"),
    ("m3/m3", "wt%"),
    ("mL/L", "mg/g"),
    ("wt%", "at%"),
    ("wt%/h", "vol%/min"),
    ("ppmv", "ppmw"),
    ("Gy", "mSv"),
    ("Hz", "rad/s"),
    ("Nm3/h", "m3/h"),
    ("Sm3", "Nm3"),
]


def read(value, unit, goal):
    return match_columns({f"x [{unit}]": value}, {"x": Unit.parse(goal)})["x"]


@pytest.mark.parametrize(("first", "second"), UNLIKE + [pair[::-1] for pair in UNLIKE])
def test_unlike_units_neither_convert_nor_add(first, second):
    assert not Unit.parse(first).is_like(Unit.parse(second))
    with pytest.raises(DimensionError, match="column 'x'"):
        read(1.0, first, second)
    with pytest.raises(DimensionError):
        variable("a", first) + variable("b", second)


@pytest.mark.parametrize(
    ("first", "second", "factor"),
    [
        ("meV/atom", "eV/atom", 1e-3),
        ("eV/f.u.", "eV", 1),
        ("mg/g", "wt%", 0.1),
        ("g/g", "mg/kg", 1e6),
        ("mmol/mol", "mol%", 0.1),
        ("mL/m3", "ppmv", 1),
        ("at%", "-", 0.01),
        ("ppm", "wt%", 1e-4),
        ("g/mol", "kg/kmol", 1),
        ("photons/s", "kHz", 1e-3),
        ("Gy", "J/kg", 1),
        ("rpm", "Hz", 1 / 60),
        ("rpm", "1/min", 1),
        ("rev/s", "rpm", 60),
        ("revolutions per minute", "RPM", 1),
        ("revolutions/rpm", "s", 60),
        ("rpm", "rad/s", math.tau / 60),
        ("deg/s", "rpm", 1 / 6),
        ("turns", "deg", 360),
        ("mm/rev", "mm/rad", 1 / math.tau),
        ("arcsec/yr", "deg/yr", 1 / 3600),
        ("MJy/sr", "Jy/arcsec^2", 1e6 * math.radians(1 / 3600) ** 2),
        ("NL/min", "Nm3/h", 0.06),
        ("kNm3/h", "Nm³/h", 1000),
        ("mg Nm-3", "g/Nm3", 1e-3),
        ("sccm", "slpm", 1e-3),
    ],
)
def test_readings_convert(first, second, factor):
    assert read(3.0, first, second) == pytest.approx(3 * factor, rel=1e-12)
    assert read(3 * factor, second, first) == pytest.approx(3, rel=1e-12)


def test_an_area_in_ha_is_no_energy():
    assert match_columns({"area [Ha]": 1.0}, {"area": Unit.parse("m2")}) == {"area": 1e4}
    with pytest.warns(UserWarning, match="own unit"):
        assert match_columns({"area [Ha]": 1.0}, {"area": Unit.parse("hartree")}) == {"area": 1}


def test_a_rate_of_turns_is_not_added_to_one_of_radians():
    with pytest.raises(DimensionError):
        variable("n", "rpm") + variable("omega", "rad/s")
    with pytest.raises(DimensionError, match="does not convert"):
        read(1.0, "1/s", "rad/s")


def test_a_phase_is_added_to_a_frequency_times_a_time():
    phase = math.tau * variable("f", "kHz") * variable("t", "ms") + variable("phi", "rad")
    assert phase.evaluate({"f": 2.0, "t": 3.0, "phi": 1.0}) == pytest.approx(6 * math.tau + 1)


def test_a_pool_adds_only_what_is_alike():
    inputs = [variable("a", "eV/atom"), variable("b", "eV/f.u."), variable("c", "meV/atom")]
    columns = dict(zip("abc", np.random.default_rng(0).uniform(1, 2, (3, 20)), strict=True))
    pool = Pool(inputs, columns, layers(1))
    sums = [pool[at].expr for at in range(len(pool)) if pool[at].expr.is_Add]
    assert {frozenset(map(str, total.free_symbols)) for total in sums} == {frozenset("ac")}


@pytest.mark.parametrize(("first", "second"), [("rpm", "rad/s"), ("eV/atom", "eV/f.u."), ("mg/g", "at%")])
@pytest.mark.parametrize("text", ["y = a + b", "y = b"])
def test_an_equation_does_not_take_one_for_the_other(text, first, second):
    with pytest.raises(DimensionError):
        Formula.from_text(text, {"y": first, "a": first, "b": second})


def test_an_equation_may_hold_the_factor_itself():
    formula = Formula.from_text("omega = 2*pi*n", {"omega": "rad/s", "n": "rpm"})
    assert formula.predict({"n": 60}) == pytest.approx(math.tau)


def test_a_law_carries_the_factor_between_turns_and_radians():
    n, omega = np.random.default_rng(0).uniform(1, 3, (2, 60))
    X = pd.DataFrame({"n [rpm]": n, "omega [rad/s]": omega})
    y = pd.Series(1 / (math.tau * n / 60 + omega), name="y [s]")
    assert FormulaRegressor().fit(X, y).predict(X) == pytest.approx(y, rel=1e-4)
