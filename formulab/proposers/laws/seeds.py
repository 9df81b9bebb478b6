"""First guesses at a law, from the shapes that are linear once the target is transformed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array
from descriptors.operators import FUNCTIONS
from descriptors.tree import Name, call

from ...fitting.solver import solve_linear, with_derivatives
from ...judging.criterion import Criterion
from ..beam import Beam, Candidates
from .elimination import exact_support
from .library import FactorLibrary
from .network import Network
from .normal_form import Factor, Product, Sum
from .observations import Observations, stray
from .vocabulary import Vocabulary


class Outer(NamedTuple):
    """y = prefactor · function(sum) ^ exponent, or the same of a ratio of two sums."""

    function: str
    exponent: float
    is_ratio: bool = False


SUM = Outer("", 1)
_ARCS = (Outer("asin", 1), Outer("acos", 1))
_RATIOS = tuple(outer._replace(is_ratio=True) for outer in (SUM, *_ARCS))
OUTERS = (SUM, Outer("", 0.5), Outer("", -1), Outer("", -0.5), *_ARCS, *_RATIOS)


class Reach(NamedTuple):
    """How hard a beam looks. Among the `paired` cheapest candidates, it also tries every two at once."""

    terms: int
    width: int
    paired: int


_THOROUGH = Reach(10, 6, 100)


def times_powers(
    sample: Observations, weighting: int, factors: tuple[Factor, ...] = (), absent: Array | bool = False
) -> Sum:
    """The factors times the best power law of the inputs not `absent`. An exp's rate is fitted too."""
    weight, target = _on_log_scale(sample, weighting)
    logs = np.log(np.abs(Network((sample.one.holding(*factors),), sample).predicted))
    if not np.isfinite(logs * weight).all():
        return ()
    if [factor.function for factor in factors] == ["exp"]:
        rate = _exponents(sample, weight, target, logs[None], absent)[-1]
        factors, logs = (factors[0]._replace(exponent=float(rate)),), rate * logs
    exponents = _exponents(sample, weight, target - logs, sample.logs[:0], absent)
    # Even a power of zero is left loose, for an input that is constant may still be needed for its unit.
    powers = np.where(sample.positive, exponents + 1e-13, exponents.round())
    return _levelled(sample, weight, Product(1.0, tuple(np.where(absent, 0.0, powers).tolist()), factors))


def _levelled(sample: Observations, weight: Array, product: Product) -> Sum:
    """The product with the coefficient that fits best on a log scale."""
    ratio = sample.target / Network((product,), sample).predicted
    usable = np.isfinite(ratio) & (ratio != 0)
    shares = np.square(weight[usable]) / np.square(weight[usable]).sum()
    sign = 1 if shares @ np.sign(ratio[usable]) >= 0 else -1
    return (product.scaled(sign * float(np.exp(shares @ np.log(np.abs(ratio[usable]))))),)


def product_seeds(sample: Observations, words: FactorLibrary, weighting: int, reach: Reach) -> Iterator[Sum]:
    """ln|y| as a sum of the logs of the inputs and of a few words."""
    held = _independent(np.vstack([np.ones(sample.rows), sample.logs]))
    weight, target = _on_log_scale(sample, weighting)
    for members in _subsets(sample, target, weight, held, words.logs, words.prices, reach):
        exponents = _exponents(sample, weight, target, words.logs[list(members)])[sample.inputs :]
        yield times_powers(sample, weighting, tuple(map(words.factor, members, exponents)))


def pure_product_seeds(
    vocabulary: Vocabulary, words: FactorLibrary, near: Product, weighting: int, reach: Reach
) -> Iterator[Sum]:
    """Products in which the units fix the prefactor and no number is left to tune.

    Noise lets many flexible forms fit alike. Among these few, the law stands out.
    """
    sample = vocabulary.sample
    weight, target = _on_log_scale(sample, weighting)
    powers, prices = vocabulary.monomials.of(sample.target_dimension)
    chosen, one = np.flatnonzero(words.is_exact), np.ones((1, sample.rows))
    for at in np.argsort(prices + 3 * np.abs(powers - near.powers).sum(axis=1), kind="stable")[:3]:
        prefactor = Product(1.0, tuple(powers[at].tolist()))
        left = target - powers[at] @ sample.logs
        for subset in _subsets(sample, left, weight, one, words.logs[chosen], words.prices[chosen], reach):
            members = chosen[list(subset)]
            exponents = solve_linear(np.vstack([one, words.logs[members]]) * weight, left * weight)[1:]
            halves = np.where(words.families[members], np.round(2 * exponents) / 2, exponents)
            if halves.all():
                yield _levelled(sample, weight, prefactor.holding(*map(words.factor, members, halves)))


def sum_seeds(
    vocabulary: Vocabulary, outer: Outer, prefactor: Product, weighting: int, reach: Reach
) -> Iterator[Sum]:
    """The inverse of `outer` at y/prefactor, as a short sum of terms."""
    sample = vocabulary.sample
    scale = Network((prefactor,), sample).predicted
    left = sample.target_dimension - sample.dimension(prefactor)
    ratio, sign = sample.target / scale, 1.0
    if outer.function:
        if left.any() or not -np.pi / 2 <= ratio.min() <= ratio.max() <= np.pi:
            return
        target = FUNCTIONS[FUNCTIONS[outer.function].inverse].evaluate(ratio)
        slope = with_derivatives(call(outer.function, Name("z")), {"z": target}, ["z"])[1][0]
    else:
        sign = float(np.sign(np.median(ratio))) if outer.exponent % 1 else 1.0
        if outer.exponent % 1 and (sign * ratio < 0).mean() > 0.1:
            return
        target = ratio ** (1 / outer.exponent)
        slope = np.abs(ratio) ** (1 - 1 / outer.exponent)
    weight = np.abs(sample.weightings[weighting] * scale * slope)
    if outer.function or outer.exponent != 1:
        # Where the inverse is steep, noise in the target would decide the weights.
        weight = np.minimum(weight, np.quantile(weight, 0.9))
    if not np.isfinite(weight * target).all() or not weight.any():
        return
    terms, weight = vocabulary.terms(left / outer.exponent), weight / weight.max()
    values, prices, count = terms.values, terms.prices, len(terms.prices)
    if outer.is_ratio:
        # z = N / (1 - D) is z = N + z·D, which is linear.
        below = vocabulary.terms(vocabulary.no_dimension)
        below = below.take(np.flatnonzero(np.ptp(below.values, axis=1) > 0))
        values, prices = np.vstack([values, below.values * target]), np.r_[prices, below.prices]
    order = np.argsort(prices, kind="stable")
    chosen = order[exact_support(values[order] * weight, target * weight)]
    chosen, reach = (chosen, _THOROUGH) if len(chosen) else (order, reach)
    for subset in _subsets(sample, target, weight, values[:0], values[chosen], prices[chosen], reach):
        members = chosen[list(subset)]
        fitted = list(zip(members, solve_linear(values[members] * weight, target * weight), strict=True))
        found = tuple(terms.product(at, size) for at, size in fitted if at < count)
        if divisor := tuple(below.product(at - count, -size) for at, size in fitted if at >= count):
            found = (sample.one.holding(Factor("", found), Factor("", (sample.one, *divisor), -1.0)),)
        yield (prefactor.scaled(sign).holding(Factor(outer.function, found, outer.exponent)),)


def prefactors(sample: Observations, tree: Sum) -> list[Product]:
    """What may stand outside a sum: nothing, or the powers of a fitted product that are nearly whole."""
    powers = np.array(tree[0].powers if tree else sample.one.powers)
    whole = np.round(powers)
    options = [0 * powers, np.where(np.abs(powers - whole) < 0.06, whole, 0), whole]
    return [Product(1.0, option) for option in dict.fromkeys(tuple((o + 0.0).tolist()) for o in options)]


def _subsets(
    sample: Observations,
    target: Array,
    weight: Array,
    held: Array,
    values: Array,
    prices: Array,
    reach: Reach,
) -> Iterator[tuple[int, ...]]:
    """The best subsets of each size, for as long as a larger size pays."""
    if not len(values) or not np.isfinite(weight * target).all():
        return
    cheapest = np.argsort(prices, kind="stable")[: reach.paired]
    if 0 < len(cheapest) < len(values):
        for members in _subsets(sample, target, weight, held, values[cheapest], prices[cheapest], reach):
            yield tuple(cheapest[list(members)].tolist())
    count, pairs = len(held) + len(values), int(len(cheapest) == len(values))
    candidates = Candidates(
        np.vstack([held, values]), np.zeros(count, int), np.r_[np.zeros(len(held)), prices + 2], len(held)
    )
    beam = Beam(sample.problem(target * weight, weight), candidates, Criterion(sample.evidence), reach.width)
    found = beam.search(min(reach.terms, sample.rows // 6), passes=2, pairs=pairs)
    steps = reach.terms * reach.width
    sample.screened += count * steps
    best = np.inf
    for size, subsets in found.items():
        for subset in subsets[: 1 + reach.width // 2] if size else ():
            if subset.score < best + 5:
                yield tuple(member - len(held) for member in subset.members)
        best = min(best, subsets[0].score)


def _independent(rows: Array) -> Array:
    """An orthonormal basis of the rows."""
    _, strengths, basis = np.linalg.svd(rows, full_matrices=False)
    return basis[strengths > 1e-9 * strengths[0]]


def _on_log_scale(sample: Observations, weighting: int) -> tuple[Array, Array]:
    sizes = np.abs(sample.target)
    # A value within the noise has no logarithm to speak of.
    above_noise = np.maximum(sizes - stray(sample.target), 0)
    return above_noise * sample.weightings[weighting], np.log(sizes + 1e-300)


def _exponents(
    sample: Observations, weight: Array, target: Array, logs: Array, absent: Array | bool = False
) -> Array:
    """The least-squares exponents of the inputs, then of the further `logs`."""
    varying = sample.logs * np.where(absent, 0, np.ptp(sample.logs, axis=1) > 1e-9)[:, None]
    return solve_linear(np.vstack([np.ones(sample.rows), varying, logs]) * weight, target * weight)[1:]
