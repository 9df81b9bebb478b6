"""The search for a law: seeds from linear shapes, then growth, in stages that each look wider."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ...fitting.fit import refit
from ...tuning import TUNING
from ..brief import Brief, Steps
from .allowance import Allowance
from .export import to_model
from .finishing import finish
from .growth import Growth
from .library import FactorLibrary
from .normal_form import Product, Sum
from .observations import Observations
from .one_group import curve_seeds, main_group
from .population import Population
from .seeds import OUTERS, SUM, Reach, prefactors, product_seeds, pure_product_seeds, sum_seeds, times_powers
from .vocabulary import Vocabulary

_FINALISTS = 6
# A law this many nats behind on the search's rows may still win on all of them.
_CLOSE = 12


class Stage(NamedTuple):
    """`rounds` times, the closest tree of each size up to `largest` is grown."""

    breadth: int
    products: Reach
    sums: Reach
    rounds: int
    largest: int


_STAGES = (
    Stage(1, Reach(3, 2, 200), Reach(4, 2, 0), 2, 5),
    Stage(3, Reach(4, 3, 600), Reach(5, 2, 300), 2, 7),
    Stage(7, Reach(4, 6, 1000), Reach(6, 3, 700), 40, 10),
)


def propose_laws(brief: Brief) -> Steps:
    """Offers the best law for the one numeric target, if any is plausible."""
    data = brief.data
    if not 0 < len(data.inputs) <= TUNING.law_inputs:
        return
    with np.errstate(all="ignore"):
        sample = Observations(data, brief.settings, TUNING.law_rows)
        if sample.rows < sample.inputs + 4 or not np.ptp(sample.target) or not sample.is_in_range:
            return
        pool = Population(sample)
        budget = Allowance(data, pool, brief.front.is_exact)
        try:
            for _ in _steps(pool):
                if pool.is_exact or budget.is_spent:
                    break
                yield "Looking for a law", 0.0
        finally:
            brief.candidates += sample.screened
            _offer(pool, brief)


def _steps(pool: Population) -> Iterator[None]:
    """Does the search, pausing wherever it may end."""
    sample = pool.sample
    pool.consider(times_powers(sample, weighting) for weighting in range(len(sample.weightings)))
    outside = prefactors(sample, pool.closest.tree())
    pool.finish(1)
    yield
    groups: set[Product] = set()
    for stage in _STAGES:
        vocabulary = Vocabulary(sample, stage.breadth)
        words = FactorLibrary(vocabulary)
        yield
        yield from _seed(pool, stage, vocabulary, words, outside)
        for _ in range(stage.rounds):
            if (group := main_group(pool.closest_of_size(2))) and group not in groups:
                groups.add(group)
                pool.consider(curve_seeds(sample, group, pool.closest.weighting), 4)
                yield
            for parts, rigid in product(range(1, min(stage.largest, pool.largest) + 1), (True, False)):
                if (rigid or parts <= stage.largest - 2) and (tree := pool.next_of_size(parts, rigid)):
                    yield from _grow(pool, tree, vocabulary, words, 4 if parts <= 2 else 2)
            if pool.only_noise_since is None:
                yield from _grow(pool, pool.closest.tree(), vocabulary, words, 0)


def _seed(
    pool: Population, stage: Stage, vocabulary: Vocabulary, words: FactorLibrary, outside: list[Product]
) -> Iterator[None]:
    pool.consider(product_seeds(pool.sample, words, pool.closest.weighting, stage.products))
    yield
    if stage is not _STAGES[-1]:
        pool.consider(
            pure_product_seeds(vocabulary, words, outside[-1], pool.closest.weighting, stage.products), 0
        )
        yield
    for prefactor, outer in product(outside, OUTERS):
        if not outer.is_ratio or stage is not _STAGES[0]:
            pool.consider(sum_seeds(vocabulary, outer, prefactor, pool.closest.weighting, stage.sums), 1)
            yield
        if prefactor is outside[0] and outer == SUM:
            # This shows early whether anything but noise is left.
            yield from _grow(pool, pool.closest.tree(), vocabulary, words)


def _grow(
    pool: Population, tree: Sum, vocabulary: Vocabulary, words: FactorLibrary, count: int = 2
) -> Iterator[None]:
    """Tries `count` larger trees of each kind, and the smaller ones."""
    if not tree:
        return
    growth = Growth(tree, vocabulary, words)
    larger = list(growth.larger(count))
    pool.observe(growth)
    yield
    pool.consider(larger if count else ())
    yield
    pool.consider(growth.smaller(), 0)
    yield


def _offer(pool: Population, brief: Brief) -> None:
    """The best law that the judge admits, ranked again on more rows, and fitted to the user's loss."""
    laws = pool.conclude()
    if laws and len(brief.data) > TUNING.law_rows and not pool.is_exact:
        more = Observations(brief.data, brief.settings, TUNING.finalist_rows)
        close = [law for law in laws[:_FINALISTS] if law.score < laws[0].score + _CLOSE]
        laws = sorted(filter(None, (finish(law.tree, more) for law in close)))
    for law in laws:
        model = refit(brief.data, to_model(law.tree, pool.sample), brief.loss)
        if model and brief.front.offer(model):
            return
