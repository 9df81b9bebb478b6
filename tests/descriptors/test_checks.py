import pytest
import sympy

from descriptors import DimensionError, Operator, Unit
from descriptors.checks import check_operator
from descriptors.grammar import SQUARE_DIFFERENCE
from descriptors.operators import OPERATORS, power
from descriptors.units import DIMENSIONLESS


def only_lengths(unit):
    if unit.dimension != Unit.parse("m^7").dimension:
        raise DimensionError("not that")
    return unit**2


@pytest.mark.parametrize(
    "operator",
    [
        *(operator for operator in OPERATORS.values() if operator.arity),
        power(-0.2),
        SQUARE_DIFFERENCE,
        Operator("reduced", lambda a, b: a * b / (a + b), lambda a, _: a, "alike", symmetric=True),
        Operator("erf", lambda x: sympy.erf(x), lambda _: DIMENSIONLESS, "dimensionless"),
    ],
    ids=lambda operator: operator.name,
)
def test_sound_operators_pass(operator):
    assert check_operator(operator, examples=10) is None


@pytest.mark.parametrize(
    ("operator", "message"),
    [
        (Operator("square", lambda x: x**2, lambda unit: unit), "choice of units"),
        (Operator("log", lambda x: sympy.log(x), lambda _: DIMENSIONLESS), "choice of units"),
        (Operator("sum", lambda a, b: a + b, lambda a, _: a), "choice of units"),
        (Operator("shift", lambda x: x + 1, lambda unit: unit), "choice of units"),
        (Operator("large", lambda x: x, lambda unit: unit, domain=lambda x: x > 1), "choice of units"),
        (Operator("ratio", lambda a, b: a / b, lambda a, b: a / b, symmetric=True), "not symmetric"),
        (Operator("narrow", lambda x: x**2, only_lengths), "no example"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_unsound_operators_fail(operator, message):
    with pytest.raises(AssertionError, match=message):
        check_operator(operator)


def test_an_operator_for_certain_units_is_checked_in_those():
    assert check_operator(Operator("narrow", lambda x: x**2, only_lengths), ["m^7"], examples=10) is None
