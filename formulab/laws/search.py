"""The search for a law: seeds from linear shapes, then growth, in stages that each look wider."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from ..dataset import Dataset
from ..fitting.model import Model
from ..search.operators import is_permitted
from ..settings import Settings
from .budget import Budget
from .curves import curve_seeds, main_group
from .export import to_model
from .growth import Growth
from .network import Network
from .pool import Pool
from .sample import Sample
from .seeds import OUTERS, SUM, Reach, prefactors, product_seeds, pure_product_seeds, sum_seeds, times_powers
from .snapping import finish, fitted_coefficients
from .terms import Vocabulary
from .tree import Product, Sum
from .words import Words

_SEARCH_ROWS = 300
_FINAL_ROWS = 1500
_FINALISTS = 6
# A law this many nats behind on the search's rows may still win on all of them.
_CLOSE = 12
_MOST_INPUTS = 24


class Law(NamedTuple):
    """`price` is the whole description length in nats; `candidates` counts the parts that were weighed."""

    model: Model
    price: float
    candidates: int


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


def find_laws(data: Dataset, settings: Settings, stop: Callable[[], bool]) -> Iterator[Law]:
    """The best law for the one numeric target of `data`, if any is plausible. `stop` ends the search."""
    if not 0 < len(data.inputs) <= _MOST_INPUTS or settings.max_terms == 0:
        return
    with np.errstate(all="ignore"):
        sample = Sample(data, settings.loss, _SEARCH_ROWS)
        if sample.rows < sample.inputs + 4 or not np.ptp(sample.target) or not sample.is_in_range:
            return
        pool = Pool(sample)
        budget = Budget(data, pool)
        for _ in _steps(pool):
            if pool.is_exact or budget.is_spent or stop():
                break
        laws = list(islice(_published(pool, data, settings), 1))
    yield from laws


def _steps(pool: Pool) -> Iterator[None]:
    """Does the search, pausing wherever it may end."""
    sample = pool.sample
    pool.consider(times_powers(sample, weighting) for weighting in range(len(sample.weightings)))
    outside = prefactors(sample, pool.closest.tree())
    pool.finish(1)
    yield
    groups: set[Product] = set()
    for stage in _STAGES:
        vocabulary = Vocabulary(sample, stage.breadth)
        words = Words(vocabulary)
        yield
        yield from _sow(pool, stage, vocabulary, words, outside)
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


def _sow(
    pool: Pool, stage: Stage, vocabulary: Vocabulary, words: Words, outside: list[Product]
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


def _grow(pool: Pool, tree: Sum, vocabulary: Vocabulary, words: Words, count: int = 2) -> Iterator[None]:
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


def _published(pool: Pool, data: Dataset, settings: Settings) -> Iterator[Law]:
    """The best laws first, judged again on more rows, with their constants fitted to the user's loss."""
    laws = pool.conclude()
    if not laws:
        return
    if len(data) > _SEARCH_ROWS and not pool.is_exact:
        more = Sample(data, settings.loss, _FINAL_ROWS)
        close = [law for law in laws[:_FINALISTS] if law.score < laws[0].score + _CLOSE]
        laws = sorted(filter(None, (finish(law.tree, more) for law in close)))
    final = Sample(data, settings.loss, _FINAL_ROWS, only_loss=True)
    for law in laws:
        network = Network(law.tree, final)
        if not np.isfinite(network.error):
            continue
        model = to_model(network.fit(fitted_coefficients(network), 30, 1e-9).tree(), final)
        if (
            model.size <= (settings.max_terms or model.size)
            and all(is_permitted(term.descriptor, settings) for term in model.terms)
            and np.isfinite(model.predict(data.columns)).all()
        ):
            yield Law(model, law.price, pool.sample.screened)
