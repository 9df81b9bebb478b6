"""First guesses at a law, from the shapes that are linear once the target is transformed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from ..fitting.solver import solve_linear
from ..formula.functions import FUNCTIONS
from ..search.beam import Beam, Candidates
from ..search.judge import Judge
from .network import Network
from .sample import Sample
from .terms import Vocabulary
from .tree import Factor, Product, Sum
from .words import Words


class Outer(NamedTuple):
    """y = prefactor · function(sum) ^ exponent."""

    function: str
    exponent: float


SUM = Outer("", 1)
OUTERS = (SUM, Outer("", 0.5), Outer("", -1), Outer("", -0.5), Outer("asin", 1), Outer("acos", 1))


class Reach(NamedTuple):
    """How hard a beam looks. Among the `paired` cheapest candidates, it also tries every two at once."""

    terms: int
    width: int
    paired: int


def power_law(sample: Sample, weighting: int) -> Sum:
    return _product(sample, weighting, None, ())


def product_seeds(sample: Sample, words: Words, weighting: int, reach: Reach) -> Iterator[Sum]:
    """ln|y| as a sum of the logs of the inputs and of a few words."""
    held = _independent(np.vstack([np.ones(sample.rows), sample.logs]))
    weight, target = _on_log_scale(sample, weighting)
    for members in _subsets(sample, target, weight, held, words.logs, words.prices, reach):
        yield _product(sample, weighting, words, members)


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
        target = FUNCTIONS[outer.function].inverses[0](ratio)
        slope = FUNCTIONS[outer.function].slopes[0](ratio, target)
    else:
        sign = float(np.sign(np.median(ratio))) if outer.exponent % 1 else 1.0
        if outer.exponent % 1 and (sign * ratio < 0).mean() > 0.1:
            return
        target = ratio ** (1 / outer.exponent)
        slope = np.abs(ratio) ** (1 - 1 / outer.exponent)
    weight = np.abs(sample.weightings[weighting] * scale * slope)
    if outer != SUM:
        # Where the inverse is steep, noise in the target would decide the weights.
        weight = np.minimum(weight, np.quantile(weight, 0.9))
    if not np.isfinite(weight * target).all() or not weight.any():
        return
    terms, weight = vocabulary.terms(left / outer.exponent), weight / weight.max()
    for members in _subsets(sample, target, weight, terms.values[:0], terms.values, terms.prices, reach):
        coefficients = solve_linear(terms.values[list(members)] * weight, target * weight)
        found = tuple(map(terms.product, members, coefficients))
        if outer == SUM and prefactor.is_constant:
            yield found
        elif len(found) > 1 or outer.function:
            yield (prefactor.scaled(sign).holding(Factor(outer.function, found, outer.exponent)),)


def prefactors(sample: Sample, tree: Sum) -> list[Product]:
    """What may stand outside a sum: nothing, or the powers of a fitted product that are nearly whole."""
    powers = np.array(tree[0].powers if tree else sample.one.powers)
    halves = np.round(2 * powers) / 2
    options = [0 * powers, np.where(np.abs(powers - halves) < 0.06, halves, 0), np.round(powers)]
    return [Product(1.0, option) for option in dict.fromkeys(tuple((o + 0.0).tolist()) for o in options)]


def _subsets(
    sample: Sample, target: Array, weight: Array, held: Array, values: Array, prices: Array, reach: Reach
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
    beam = Beam(sample.problem(target * weight, weight), candidates, Judge(sample.evidence), reach.width)
    found = beam.search(min(reach.terms, sample.rows // 6), passes=2, pairs=pairs)
    steps = reach.terms * reach.width
    sample.spend(600 * steps + pairs * reach.terms * count**2 / 60, count * (10 + steps * 2))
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


def _on_log_scale(sample: Sample, weighting: int) -> tuple[Array, Array]:
    sizes = np.abs(sample.target)
    return sizes * sample.weightings[weighting], np.log(sizes + 1e-300)


def _product(sample: Sample, weighting: int, words: Words | None, members: tuple[int, ...]) -> Sum:
    weight, target = _on_log_scale(sample, weighting)
    varying = np.where(np.ptp(sample.logs, axis=1, keepdims=True) > 1e-9, sample.logs, 0)
    design = np.vstack([np.ones(sample.rows), varying, *(words.logs[at] for at in members if words)])
    exponents = solve_linear(design * weight, target * weight)[1:]
    # Even a power of zero is left loose, for an input that is constant may still be needed for its unit.
    powers = np.where(sample.positive, exponents[: sample.inputs] + 1e-13, exponents[: sample.inputs].round())
    factors = [
        words.factor(at, e) for at, e in zip(members, exponents[sample.inputs :], strict=True) if words
    ]
    product = Product(1.0, tuple(powers.tolist()), tuple(factors))
    ratio = sample.target / Network((product,), sample).predicted
    usable = np.isfinite(ratio) & (ratio != 0)
    shares = np.square(weight[usable]) / np.square(weight[usable]).sum()
    level = np.exp(shares @ np.log(np.abs(ratio[usable]))) * (
        1 if shares @ np.sign(ratio[usable]) >= 0 else -1
    )
    return (product.scaled(float(level)),)
