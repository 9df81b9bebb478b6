import numpy as np
import pytest
import sympy

from descriptors import FormulabError, Operator, check_operator, variable

a, x = variable("a", "nm"), variable("x", "%")


def test_numpy_scalars_act_as_pythons_do():
    assert a * np.int64(2) == a * 2
    assert np.int64(2) * a == 2 * a
    assert np.float32(0.5) * a == 0.5 * a
    assert a ** np.float64(-0.2) == a**-0.2
    assert (a * 10**30).expr == a.expr * 10**30


def test_one_minus_a_percentage_is_a_share():
    assert (1 - x).evaluate({"x": np.array([10.0])}) == pytest.approx([0.9])


@pytest.mark.parametrize("operand", ["2", np.ones(2), sympy.Symbol("q")], ids=repr)
def test_only_numbers_are_operands(operand):
    with pytest.raises(TypeError, match="a descriptor or one number"):
        a * operand
    with pytest.raises(TypeError):
        operand * a


def test_an_exponent_is_a_number():
    with pytest.raises(TypeError, match="an exponent must be a number"):
        a**x


@pytest.mark.parametrize(
    ("form", "takes", "message"),
    [
        (lambda u: np.tanh(u), "dimensionless", "not numpy's"),
        (sympy.Max, "alike", "must name its arguments"),
        (lambda u: u, "same", "not 'same'"),
    ],
)
def test_a_malformed_operator_says_what_is_wrong(form, takes, message):
    with pytest.raises(FormulabError, match=message):
        check_operator(Operator("mine", form, lambda *units: units[0], takes), examples=3)
