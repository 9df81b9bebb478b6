import numpy as np
import pandas as pd
import pytest
import sympy

from descriptors.operators import Operator
from descriptors.tree import ONE, variable
from descriptors.units import DIMENSIONLESS
from formulab import selection as whole
from formulab.errors import FormulabError
from formulab.fitting.loss import LOSSES
from formulab.fitting.prototype import EXPONENTIAL, Prototype
from formulab.imfp import example
from formulab.proposers.lasso import series as pool
from formulab.settings import Settings
from formulab.table.prepare import from_arrays, prepare
from formulab.tuning import Tuning

a, b, c = sympy.symbols("a b c")


def planted(law, rows=50, noise=1e-3, units=("m", "s", "kg")):
    random = np.random.default_rng(0)
    columns = random.uniform(1, 4, (3, rows))
    table = pd.DataFrame(
        {f"{n} [{unit}]": values for n, unit, values in zip("abc", units, columns, strict=True)}
    )
    return prepare(table.assign(y=law(*columns) * (1 + noise * random.normal(size=rows))), "y")


def select(data, **options):
    return whole.select(data, Settings(method="lasso", n_jobs=1, **options))


def found(model):
    return {(model.prototype.slots[t.slot], t.descriptor.expr) for t in model.terms if t.descriptor != ONE}


def terms(model):
    return {expr for _, expr in found(model)}


def test_the_papers_job_meets_the_papers_error():
    data = prepare(example.table(), example.TARGET, group=example.GROUP, ignore=["Ep"])
    selection = select(data, prototype=Prototype.parse(example.PROTOTYPE, data.units), **example.DEFAULTS)
    assert selection.best.size <= 5 < selection.long_form.size
    assert (
        selection.long_form.error(data, LOSSES["relative"])
        < selection.best.error(data, LOSSES["relative"])
        < 0.08
    )
    assert not any("E" in term.descriptor.names for term in selection.long_form.terms)


@pytest.mark.parametrize("noise", [0, 1e-3])
@pytest.mark.parametrize("loss", ["absolute", "relative"])
def test_finds_planted_terms(loss, noise):
    selection = select(planted(lambda a, b, c: 2 + 3 * a * b / c + 5 / b, noise=noise), loss=loss)
    assert terms(selection.best) == {a * b / c, 1 / b}
    assert sorted(selection.best.coefficients) == pytest.approx([2, 3, 5], rel=0.01)
    assert all(model.size == size for size, model in selection.by_size.items())


def test_relative_loss_may_fit_the_log():
    best = select(planted(lambda a, b, c: np.exp(3 * a / b)), loss="relative").best
    assert best.prototype is EXPONENTIAL
    assert terms(best) == {a / b}


def test_noise_gives_no_term():
    tables = np.random.default_rng(1).uniform(1, 4, (5, 50, 3))
    assert sum(select(from_arrays(table[:, :2], table[:, 2])).best.size for table in tables) == 0


def test_prototype_without_groups():
    data = planted(lambda a, b, c: (1 + 2 * b) * (1 - np.exp(-(0.1 + 0.2 * c) * a)), rows=80)
    best = select(data, prototype=Prototype.parse("top*(1 - exp(-rate*a))", data.units), depth=1).best
    assert found(best) == {("top", b), ("rate", c)}


def test_prototype_with_groups_of_which_one_leaves_a_slot_open():
    random = np.random.default_rng(0)
    group = np.r_[np.repeat(np.arange(30), 6), 30]
    (p, q), x = random.uniform(1, 3, (2, 31))[:, group], random.uniform(0, 2, len(group))
    y = p / q + 2 * p * q * x + random.normal(0, 0.01, len(x))
    data = prepare(pd.DataFrame({"g": group, "a [m]": p, "b [s]": q, "x": x, "y": y}), "y", group="g")
    best = select(data, prototype=Prototype.parse("level + slope*x", data.units)).best
    assert found(best) == {("level", a / b), ("slope", a * b)}


def test_groups_without_a_constant_column_give_constant_slots():
    x = np.random.default_rng(0).uniform(-1, 2, 20)
    data = from_arrays(x[:, None], 2 + 3 * x**2, groups=np.arange(20) // 5)
    best = select(data, prototype=Prototype.parse("p + q*x0^2", data.units)).best
    assert best.coefficients == pytest.approx([2, 3])


def test_force_bar_depth_and_max_terms():
    data = planted(lambda a, b, c: a * b / c + a**0.5)
    best = select(data, force=(variable("c", "kg"),), bar=("/",), depth=1, max_terms=2).best
    assert terms(best) == {c, a * b}


def test_own_operator_and_descriptor():
    wave = Operator("wave", lambda x: sympy.sin(3 * x), lambda _: DIMENSIONLESS, "dimensionless")
    own = variable("b", "s") ** 5 / variable("c", "kg") ** 3
    data = planted(lambda a, b, c: np.sin(3 * a) + b**5 / c**3 / 100, noise=0, units=("", "s", "kg"))
    assert terms(select(data, operators=(wave,), descriptors=(own,), depth=1).best) == {
        sympy.sin(3 * a),
        own.expr,
    }


def test_time_limit_returns_the_best_so_far():
    selection = select(planted(lambda a, b, c: a * b), max_seconds=0)
    assert selection.interrupted
    assert terms(selection.best) == {a * b}


def test_ctrl_c_returns_the_best_so_far():
    def press(step, share):
        raise KeyboardInterrupt

    selection = whole.select(planted(lambda a, b, c: a * b), Settings(method="lasso"), press)
    assert selection.interrupted
    assert terms(selection.best) == {a * b}


def test_wide_table_has_a_bounded_pool(monkeypatch):
    monkeypatch.setattr(pool, "MOST_CANDIDATES", 4000)
    X = np.random.default_rng(0).uniform(1, 3, (100, 40))
    selection = select(from_arrays(X, X[:, 7] * X[:, 31] / X[:, 20]))
    assert selection.candidates <= 40 + 3 * 4000
    assert [str(term) for term in terms(selection.best)] == ["x31*x7/x20"]


def test_terms_hold_on_the_rows_outside_the_sample(monkeypatch):
    monkeypatch.setattr(whole, "TUNING", Tuning(lasso_rows=30))
    X = np.random.default_rng(0).uniform([2, 0], [4, 1], (400, 2)).cumsum(axis=1)
    y = np.sqrt(X[:, 1] - X[:, 0])
    X[200], y[200] = (3.1, 3.0), 0
    data = from_arrays(X, y)
    selection = select(data)
    for model in selection.by_size.values():
        assert np.isfinite(model.predict(data.columns)).all()


def test_units_and_sizes_change_no_term():
    data = planted(lambda a, b, c: np.log(a + b) * c, noise=0.02)
    table = pd.DataFrame({"c [g]": 1e3 * data.columns["c"], "b [ps]": 1e12 * data.columns["b"]})
    table = table.assign(**{"a [km]": data.columns["a"] / 1e3, "y": 1e-25 * data.target.values})
    assert terms(select(prepare(table, "y")).best) == terms(select(data).best)


def test_labels_are_refused():
    X = np.arange(20.0).reshape(10, 2)
    with pytest.raises(FormulabError, match="one target of numbers"):
        select(from_arrays(X, np.arange(10) % 2, classify=True))


def test_an_exponent_that_no_survivor_has_is_tuned():
    assert terms(select(planted(lambda a, b, c: 1 + 3 * a**1.3 + b / c, noise=0)).best) == {
        a ** sympy.Rational(13, 10),
        b / c,
    }


def test_a_power_law_is_found_under_the_relative_loss():
    data = planted(lambda a, b, c: 2 * a**1.37 * b**-2.21 * c**0.43)
    assert select(data, loss="relative").best.error(data, LOSSES["relative"]) < 2e-3


def test_plainer_and_tuned_terms_keep_to_the_bars():
    data = planted(lambda a, b, c: 2 * a**1.37 * b**-2.21 * c**0.43)
    for model in select(data, loss="relative", bar=("log", "power")).by_size.values():
        assert all(expr.is_rational_function() for expr in terms(model))
