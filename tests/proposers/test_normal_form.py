import math

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st

from formulab.judging.pure_numbers import exact_number, simplest_near
from formulab.proposers.laws.elimination import exact_support
from formulab.proposers.laws.export import to_model
from formulab.proposers.laws.network import Network
from formulab.proposers.laws.normal_form import Factor, Product, tidy
from formulab.proposers.laws.observations import Observations
from formulab.proposers.laws.rewriting import shortest
from formulab.settings import Settings
from formulab.table.prepare import from_arrays

TABLE = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (12, 3)), columns=["a [m]", "b [cm]", "t [min]"])
SAMPLE = Observations(from_arrays(TABLE, pd.Series(np.arange(1.0, 13), name="y [km/h]")), Settings(), 12)
FUNCTIONS = {"": lambda x: x, "exp": np.exp, "ln": np.log, "sin": np.sin, "cos": np.cos, "tanh": np.tanh}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def sums(factors):
    powers = st.tuples(*[st.sampled_from([0.0, 0.0, 1.0, -1.0, 2.0, 0.5])] * 2, st.sampled_from([0.0, -1.0]))
    product = st.builds(Product, st.sampled_from([1.0, -1.0, 0.5, 0.37]), powers, factors)
    return st.lists(product, min_size=1, max_size=3).map(tuple)


def factors_of(terms):
    factor = st.builds(
        Factor, st.sampled_from(["", "", *FUNCTIONS]), terms, st.sampled_from([1.0, -1.0, 2.0])
    )
    return st.lists(factor, max_size=2).map(tuple)


trees = sums(factors_of(sums(st.just(()))))


def value(tree):
    """The plain recursive reading of a tree, in SI units."""
    total = np.zeros(SAMPLE.rows)
    for coefficient, powers, factors in tree:
        parts = [FUNCTIONS[function](value(terms)) ** exponent for function, terms, exponent in factors]
        total += coefficient * np.prod([*SAMPLE.values ** np.array(powers)[:, None], *parts], axis=0)
    return total


def tame(tree):
    values = value(tree)
    assume(np.isfinite(values).all() and np.abs(values).min() > 1e-6 and np.abs(values).max() < 1e6)
    return values


@given(trees)
def test_a_network_computes_its_tree(tree):
    assert Network(tree, SAMPLE).predicted == pytest.approx(tame(tree), rel=1e-6)


@given(trees)
def test_rewriting_keeps_the_values(tree):
    values = tame(tree)
    assert value(tidy(tree)) == pytest.approx(values, rel=1e-6)
    assert value(shortest(tree, SAMPLE)) == pytest.approx(values, rel=1e-6)


@given(trees)
def test_the_model_gives_the_same_values_from_the_tables_own_units(tree):
    values = tame(tree)
    columns = dict(zip("abt", SAMPLE.values / np.array([[1], [0.01], [60]]), strict=True))
    assert to_model(shortest(tree, SAMPLE), SAMPLE).predict(columns) == pytest.approx(3.6 * values, rel=1e-6)


def test_derivatives_agree_with_differences():
    wave = Factor("sin", (Product(0.7, (1.0, 0.0, 0.0)),), 2.0)
    bracket = Factor("", (SAMPLE.one, Product(30.0, (0.0, 1.0, 0.0), (wave,))), -0.5)
    network = Network((Product(2.0, (1.0, 0.0, 0.5), (bracket,)), SAMPLE.one), SAMPLE)
    free, start = network.everything, network.numbers.copy()
    for slope, step in zip(network.jacobian(free), 1e-6 * np.eye(len(free))[free], strict=True):
        change = value(network.tree(start + step)) - value(network.tree(start - step))
        assert slope == pytest.approx(network.weight * change / 2e-6, rel=1e-5, abs=1e-8)


@pytest.mark.parametrize(
    "number", ["1/2", "-32/5", "4*pi", "3/(8*pi)", "1/sqrt(2*pi)", "log(2)", "1/log(10)"]
)
def test_a_sharp_value_becomes_its_number(number):
    true = sympy.sympify(number)
    assert sympy.simplify(exact_number(simplest_near(float(true) * (1 + 1e-9), 1e-9)) - true) == 0


def test_measured_values_seldom_become_numbers():
    values = np.exp(np.random.default_rng(0).uniform(-3, 3, 400))
    assert sum(simplest_near(value, 1e-4) is not None for value in values) < 80
    assert simplest_near(math.e, 1e-9) is None


def test_elimination_finds_a_long_sum_and_nothing_in_noise():
    random = np.random.default_rng(0)
    columns, support = random.normal(size=(90, 200)), np.arange(3, 90, 8)
    assert exact_support(columns, random.uniform(1, 2, len(support)) @ columns[support]).tolist() == list(
        support
    )
    assert not len(exact_support(columns, random.normal(size=200)))
