"""Guesses for a law that is a product of powers times a curve in one group.

Over a narrow range, many curves fit almost exactly, so a ranking by projection cannot pick among them.
But each of them shows which group matters, and for one group there is time to fit every curve.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .network import Network
from .normal_form import Factor, Product, Sum, products
from .observations import Observations
from .seeds import times_powers


def main_group(tree: Sum) -> Product | None:
    """The product of whole powers on which the first bracket or function of `tree` depends."""
    parts = list(products(tree))
    if len(parts) < 2:
        return None
    powers = np.array(parts[-1].powers)
    if len(parts) > 2 or len(tree) > 1:
        powers -= parts[-2].powers
    if (largest := np.abs(powers).max()) < 0.05:
        return None
    powers /= np.abs(powers[np.abs(powers) > 0.2 * largest]).min() * np.sign(
        powers[np.abs(powers) > 0.2 * largest][0]
    )
    return Product(1.0, tuple((powers.round() + 0.0).tolist()))


def curve_seeds(sample: Observations, group: Product, weighting: int) -> Iterator[Sum]:
    for exponent in (1, -1, 2, -2, 0.5, -0.5) if np.abs(group.powers).max() > 1 else (1, -1, 2, -2):
        sizes = np.abs(Network((group.raised(exponent),), sample).predicted)
        typical, small = (
            group.raised(exponent).scaled(1 / size) for size in (np.median(sizes), 2 * sizes.max())
        )
        for factors in _curves(typical, small, is_square=abs(exponent) == 2):
            yield times_powers(sample, weighting, factors)
            if factors[0].function == "exp":
                # A power of the group and a rate can all but stand in for each other.
                yield times_powers(sample, weighting, factors, absent=np.array(group.powers) != 0)


def _curves(g: Product, small: Product, is_square: bool) -> Iterator[tuple[Factor, ...]]:
    """`g` is about 1, and `small` is the same group at a scale where it stays below 1."""
    one = g.constant()

    def bracket(term: Product, exponent: float = 1.0) -> Factor:
        return Factor("", (one, term), exponent)

    def exp(rate: Product) -> Product:
        return one.holding(Factor("exp", (rate,)))

    for exponent in (-1.0, -0.5, 0.5, 1.0):
        yield from ((bracket(term, exponent),) for term in (g, small.scaled(-1)))
    yield (Factor("exp", (g,)),)
    if is_square:
        return
    for exponent in (1.0, -1.0):
        yield from ((Factor("", (one.scaled(-1), exp(g.scaled(rate))), exponent),) for rate in (0.5, 2))
        yield (bracket(exp(g.scaled(-1)).scaled(-1), exponent),)
        yield (bracket(exp(g.scaled(exponent)).scaled(0.9), -1.0),)
        yield (Factor("ln", (one, g.scaled(3)), exponent),)
        yield bracket(g, exponent), bracket(small.scaled(-1), -exponent)
        yield bracket(g.scaled(3), exponent), bracket(small, -exponent)
        yield (Factor("exp", (g.holding(bracket(small.scaled(exponent / 4), -1.0)),)),)
    yield (Factor("tanh", (g,)),)
