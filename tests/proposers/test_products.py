import numpy as np
import pandas as pd
import pytest

from descriptors.tree import Name, call
from formulab import discover
from formulab.proposers.trees.conversion import _with_fixed_exponents
from formulab.proposers.trees.sketch import fitted
from formulab.proposers.trees.tidying import rearranged


def surface(law, rows=120, noise=0.02):
    random = np.random.default_rng(0)
    a, b = random.uniform(0.3, 12, (2, rows))
    return pd.DataFrame({"a [m]": a, "b [s]": b, "y [V]": law(a, b) * random.normal(1, noise, rows)})


@pytest.mark.parametrize(
    ("law", "shapes"),
    [
        (lambda a, b: 5 * (1 - np.exp(-a / 3.3)) * b / (1.4 + b), ["exponential rise in a", "saturation"]),
        (lambda a, b: -2 * a**1.7 / (1 + ((b - 6) / 2) ** 2), ["Lorentzian peak in b"]),
    ],
)
def test_each_input_gets_its_own_shape(law, shapes):
    found = discover(surface(law), "y", cv=0)
    names = sorted(found.to_dict()["shapes"])
    assert [name[: len(start)] for name, start in zip(names, shapes, strict=True)] == shapes
    a, b = np.linspace(12, 24, 20), np.linspace(24, 12, 20)
    assert found.formula.predict({"a": a, "b": b}) == pytest.approx(law(a, b), rel=0.06)


def test_proportional_noise_ends_the_first_search_early():
    steps = []
    table = surface(lambda a, b: 3 * a**2 / b)
    found = discover(table, "y", cv=0, progress=lambda step, share: steps.append((step, share)))
    assert found.noise.name == "proportional"
    assert steps.count(("Searching", 0.0)) == 3
    assert steps.count(("Editing formulas", 0.0)) == 1


def test_error_bars_on_a_long_table_do_not_pass_for_heavy_tails():
    table = surface(lambda a, b: 3 * a**2 / b, rows=20_000)
    found = discover(table.assign(**{"u [V]": 0.02 * table["y [V]"]}), "y", sigma="u", cv=0, max_terms=1)
    assert found.noise.name == "additive"


def test_a_function_of_a_fitted_number_joins_the_coefficient():
    tree = _with_fixed_exponents(call("*", fitted(2.0), Name("x"), call("exp", fitted(1.0))))
    assert tree == call("*", fitted(2 * np.e), Name("x"))


def test_a_vanishing_constant_is_rearranged_at_once():
    x, z = Name("x"), Name("z")
    tree = call("+", call("*", x, call("exp", fitted(-1e30))), call("*", fitted(2.5), x, call("+", x, z)))
    values = [one.evaluate({"x": 2.0, "z": 3.0}) for one in rearranged(tree)]
    assert values == pytest.approx([25.0] * len(values))
    assert values
