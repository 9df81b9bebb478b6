import pickle
import warnings

import numpy as np
import pytest
import sympy

from descriptors import Unit
from descriptors.operators import FUNCTIONS
from formulab.errors import DimensionError, LimitError, PrototypeError
from formulab.fitting.prototype import EXPONENTIAL, PLAIN, Prototype
from formulab.fitting.solver import with_derivatives
from formulab.table.notices import TableWarning

UNITS = {
    "E": "eV",
    "Ep": "eV",
    "r": "nm",
    "d": "Å",
    "T": "degC",
    "t": "deg",
    "w": "%",
    "x": "",
    "band gap": "eV",
}


def test_names_that_are_not_columns_are_slots():
    prototype = Prototype.parse("y = b1*(1 - exp(-b2*`band gap`)); b2 = 1e-4", UNITS)
    assert (prototype.slots, prototype.starts, prototype.columns) == (
        ("b1", "b2"),
        (None, 1e-4),
        ("band gap",),
    )


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("E/(Ep^2*beta*ln(gamma*E))", ["1/(eV nm)", "1/eV"]),
        ("a*exp(-b/T)", ["nm", "K"]),
        ("a*E^n", ["nm", ""]),
        ("a*(E/E0)^0.3 + b*sqrt(E - E0)", ["nm", "eV", "nm/eV^0.5"]),
        ("(a + b*E)/(1 + c*E^2)", ["nm", "nm/eV", "1/eV^2"]),
        ("a*exp(-E/w0); w0 = 2 [keV]", ["nm", "keV"]),
    ],
)
def test_slots_get_their_units(text, units):
    prototype = Prototype.parse(text, UNITS)
    found = prototype.shape(Unit.parse("nm")).units
    assert [found[slot] for slot in prototype.slots] == list(map(Unit.parse, units))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a*(r + d)", 2 * (3 + 0.3)),
        ("a*T", 2 * 276.15),
        ("a*sin(t)", 2 * np.sin(np.radians(3))),
        ("a*(1 - w)", 2 * 0.97),
        ("a*exp(-E/k); k := 0.001 [keV]", 2 * np.exp(-3)),
        ("a*(T - 274.15 [K])", 4),
        ("a*e^x - pi", 2 * np.exp(3) - np.pi),
        ("-x**2*a + 2^-x", -18 + 1 / 8),
        ("a*x^2^0.5/x/2", 3**2**0.5 / 3),
    ],
)
def test_values_convert_like_quantities(text, expected):
    assert Prototype.parse(text, UNITS).value(dict.fromkeys(UNITS, 3.0), [2.0]) == pytest.approx(expected)


def test_the_value_is_converted_to_the_target():
    prototype = Prototype.parse("r*exp(a)", UNITS)
    values = [prototype.giving(Unit.parse(unit)).value({"r": 3.0}, [0.0]) for unit in ("Å", "nm", "m")]
    assert values == pytest.approx([30, 3, 3e-9], rel=1e-12)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("a*(E + r)", DimensionError, r"E is in \[eV\], but r is in \[nm\]"),
        ("a*ln(E)", DimensionError, "dimensionless argument, but E"),
        ("a*E + a*r", DimensionError, "one dimension"),
        ("a*(T + 5 [degC])", DimensionError, "temperature or a step"),
        ("a*x^E", DimensionError, "exponent"),
        ("a*x + 9**9**9", PrototypeError, "too large"),
        ("2a", PrototypeError, "operator such as"),
        ("a*(x + 1", PrototypeError, "never closed"),
        ("__import__('os')", PrototypeError, "no function"),
        ("a*x.real", PrototypeError, "cannot read"),
        ("a*x²", PrototypeError, "power with"),
        ("E/Ep", PrototypeError, "no slot"),
        ("a*x; b = 2", PrototypeError, "slots are a"),
        ("a*x; x = 2", PrototypeError, "is a column"),
        ("a*u; u = v*x; v = u", PrototypeError, "itself"),
        ("", PrototypeError, "ends too early"),
        ("(" * 60 + "a" + ")" * 60, LimitError, "nested"),
        ("a" + "+x" * 20_000, LimitError, "characters"),
        ("a*u0;" + ";".join(f"u{n}=u{n + 1}*u{n + 1}" for n in range(40)), LimitError, "parts"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_faults_are_named(text, error, message):
    with pytest.raises(error, match=message):
        Prototype.parse(text, UNITS)


def test_a_prototype_must_be_able_to_give_the_target():
    with pytest.raises(DimensionError, match=r"the target is in \[Pa\]"):
        Prototype.parse("exp(a - b/T)", UNITS).giving(Unit.parse("Pa"))


@pytest.mark.parametrize(
    "name", [name for name, function in FUNCTIONS.items() if function.spellings.c and function.arity]
)
def test_derivatives_agree_with_differences(name):
    argument = {"acosh": "1 + a*x", "min": "a*x, b/4", "max": "a*x, b/4"}.get(name, "a*x")
    prototype = Prototype.parse(f"{name}({argument})*x^b/(b - a)", UNITS)
    columns, slots = {"x": np.array([0.2, 0.5, 0.9])}, np.array([0.7, 1.3])
    steps = [
        prototype.value(columns, slots + h) - prototype.value(columns, slots - h) for h in 1e-6 * np.eye(2)
    ]
    assert with_derivatives(prototype.written, columns | dict(zip("ab", slots, strict=True)), "ab")[
        1
    ] == pytest.approx(np.array(steps) / 2e-6, rel=1e-5)
    point = {"x": 0.5, "a": 0.7, "b": 1.3}
    assert float(prototype.expr.subs(point)) == pytest.approx(prototype.value(columns, slots)[1])


def test_a_python_function_is_checked_and_converted_too():
    prototype = Prototype.from_function(lambda T, A, B=300: A * sympy.exp(-B / T), UNITS)
    assert prototype.starts == (None, 300)
    assert prototype.value({"T": 26.85}, [1, 300]) == pytest.approx(np.exp(-1))
    with pytest.raises(PrototypeError, match="sympy"):
        Prototype.from_function(lambda x, a: np.exp(a * x), UNITS)


def test_prototypes_pickle_and_print():
    prototype = Prototype.parse("a*u + b; u = E/k; k := 2 [keV]; b = 3 [nm]", UNITS)
    assert prototype.program.is_linear(prototype.slots)
    assert pickle.loads(pickle.dumps(prototype)) == prototype == Prototype.parse(str(prototype), UNITS)
    assert all(pickle.loads(pickle.dumps(shape)) is shape for shape in (PLAIN, EXPONENTIAL))


@pytest.mark.parametrize(
    ("typed", "column"),
    [("tme", "time"), ("t", "T"), ("temp", "Temperature"), ("band_gap", "band gap"), ("x", "x1")],
)
def test_a_slot_that_nearly_names_an_unused_column_is_questioned(typed, column):
    with pytest.warns(TableWarning, match=f"'{typed}' is no column.*the column `?{column}"):
        Prototype.parse(f"a*exp(-{typed}/b)", {column: "s", "mass": "g"})


@pytest.mark.parametrize("text", ["a*time/time0", "a*Tc/tim; tim = 2", "c*time"])
def test_a_slot_that_is_plainly_meant_is_not_questioned(text):
    with warnings.catch_warnings(action="error"):
        assert Prototype.parse(text, {"time": "s", "Tc": "K"}).slots
