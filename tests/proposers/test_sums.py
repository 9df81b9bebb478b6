"""The identities behind the search, against plain least squares."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descriptors import Pool, constant, layers, variable
from descriptors.factors import factors, product_of_powers
from descriptors.operators import DECAY
from descriptors.tree import ONE
from formulab.fitting.model import Term
from formulab.fitting.problem import LinearProblem
from formulab.fitting.projection import Projection
from formulab.judging.criterion import Criterion
from formulab.judging.probes import probes, risks
from formulab.proposers.beam import Beam, Candidates
from formulab.proposers.exponents import tune
from formulab.proposers.sums.space import Space
from formulab.proposers.sums.sweep import Sweep
from formulab.settings import Settings

seeds = st.integers(0, 10**6)


def squares(design, target):
    return np.sum((target - design.T @ np.linalg.lstsq(design.T, target)[0]) ** 2)


def plain_problem(target, columns=None, blocks=None):
    rows = len(target)
    blocks = np.arange(rows) if blocks is None else blocks
    return LinearProblem(columns or {}, target[None], np.ones((1, 1, rows)), blocks)


@given(seeds)
def test_every_move_equals_a_refit(seed):
    random = np.random.default_rng(seed)
    held, new, target = random.normal(size=(4, 25)), random.normal(size=(5, 25)), random.normal(size=25)
    fit = Projection(plain_problem(target), held[:, :25], [0] * 4)
    vectors, weights = fit.test_vectors(0, 0)
    left = np.exp(fit.after_moves(0, vectors @ new.T, new**2 @ weights, slice(1, None))) * fit.squares[0]
    for move, kept in enumerate([held, *(np.delete(held, j, axis=0) for j in (1, 2, 3))]):
        assert left[move] == pytest.approx([squares(np.vstack([kept, u]), target) for u in new])


@given(seeds)
def test_the_leverage_after_a_move_equals_that_of_a_refit(seed):
    random = np.random.default_rng(seed)
    held, new = random.normal(size=(3, 30)), random.normal(size=(2, 30))
    fit = Projection(plain_problem(random.normal(size=20)), held, [0] * 3)
    basis = fit.basis_beside(np.arange(10))[0]
    inside, norms = fit.basis[0] @ new[:, :20].T, (new[:, :20] ** 2).sum(axis=1)
    found = fit.leverage_after_moves(0, basis, new[:, 20:], inside, norms, slice(1, None))
    for move, kept in enumerate([held, held[[0, 2]], held[[0, 1]]]):
        rows, beside = np.split(np.vstack([kept, new[0]]), [20], axis=1)
        assert found[move, 0] == pytest.approx(
            np.diag(beside.T @ np.linalg.solve(rows @ rows.T, beside)).mean()
        )


@given(seeds, st.sampled_from([24, 7]))
def test_left_out_residuals_equal_refits_without_each_block(seed, count):
    random = np.random.default_rng(seed)
    design, target, blocks = random.normal(size=(3, 24)), random.normal(size=24), np.arange(24) % count
    found = Projection(plain_problem(target, blocks=blocks), design, [0] * 3).left_out_residual[0]
    for block in range(count):
        out = blocks == block
        coefficients = np.linalg.lstsq(design[:, ~out].T, target[~out])[0]
        assert found[out] == pytest.approx(target[out] - coefficients @ design[:, out], abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_the_beam_finds_what_exhaustive_search_finds(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(25, 4)) @ random.normal(size=(4, 30)) + 0.3 * random.normal(size=(25, 30))
    values[0], target = 1, random.normal(size=30) + values[3] - values[9]
    candidates = Candidates(values, np.zeros(25, int), np.zeros(25), held=1)
    found = Beam(plain_problem(target), candidates, width=10).search(3, pairs=3)
    for size in (1, 2, 3):
        subsets = itertools.combinations(range(1, 25), size)
        assert found[size][0].members == min(subsets, key=lambda s: squares(values[[0, *s]], target))


@pytest.mark.parametrize("seed", range(4))
def test_a_sweep_finds_the_best_member_of_the_built_pool(seed):
    random = np.random.default_rng(seed)
    inputs = [variable("a", "eV"), variable("b", "J"), variable("c")]
    columns = dict(zip("abc", random.uniform(1, 3, (3, 30)) * [[1], [1e-19], [1]], strict=True))
    target = random.normal(size=30)
    space = Space(inputs, columns, Settings(depth=2))
    fit = Projection(plain_problem(target), np.ones((1, 30)), [0])
    survivors = Sweep(space.layers, fit, 1, 30, 0, 3).survivors()
    swept = [space.layers.pool.build(found.operator, found.operands).evaluate(columns) for found in survivors]

    def best(candidates):
        return max(abs(np.corrcoef(values / np.abs(values).max(), target)[0, 1]) for values in candidates)

    assert best(swept) >= best(Pool(inputs, columns, layers(2)).values) - 1e-9


def test_tuning_fits_a_scale_and_snaps_an_exponent():
    random = np.random.default_rng(0)
    x, t = variable("x", "m"), variable("t", "s")
    columns = {"x": random.uniform(1, 9, 80), "t": random.uniform(0, 5, 80)}
    target = columns["x"] ** 1.5 * np.exp(-columns["t"] / 1.7) + random.normal(0, 0.01, 80)
    start = Term(x**2 * DECAY(t / constant(3, "s")))
    (tuned,) = tune(plain_problem(target, columns), [Term(ONE)], [start], Criterion(80, 1))
    powers = factors(tuned.descriptor)
    assert powers.pop(x) == 1.5
    assert next(iter(powers)).arguments[0].arguments[1].value == pytest.approx(1.7, rel=0.01)


def test_the_normal_form_keeps_values_where_inputs_are_negative():
    a, b = variable("a"), variable("b")
    columns = {"a": np.array([-1.0, -2.0, 3.0]), "b": np.array([-4.0, -0.5, 2.0])}
    for descriptor in [(a * b) ** 0.5 * a / b, (a**2) ** 0.5, (a / b) ** 2 * b**3 / a, ((a * b) ** 0.5) ** 2]:
        assert product_of_powers(factors(descriptor)).evaluate(columns) == pytest.approx(
            descriptor.evaluate(columns)
        )


def test_a_pole_between_the_rows_costs_more_than_any_smooth_term():
    random = np.random.default_rng(0)
    a, b = variable("a"), variable("b")
    columns = dict(zip("ab", random.uniform(1, 2, (2, 50)), strict=True))
    pool = Pool([a, b], columns, probes=probes(columns))
    smooth, pole = risks(np.array([pool.probe(a / (a + b)), pool.probe(a / (a - b))]), 50, evidence=50)
    assert smooth < 1
    assert pole > 50


def test_a_sweep_survives_a_unit_whose_size_no_float_holds():
    random = np.random.default_rng(0)
    a, b = variable("a", "eV"), variable("b", "eV")
    columns = dict(zip("ab", random.uniform(1, 2, (2, 30)), strict=True))
    space = Space([a, b], columns, Settings())
    fit = Projection(plain_problem(columns["a"] ** -20 * columns["b"]), np.ones((1, 30)), [0])
    around = space.around((a**-20,))
    best = Sweep(around, fit, 1, 30, 1, 1).survivors()[0]
    assert around.pool.build(best.operator, best.operands).expr == (a**-20 * b).expr
