"""The descriptors that a subset search can reach: layers of operators, and the neighbours of held terms."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.blocks import Block
from descriptors.evaluation import has_one_sign
from descriptors.factors import factors, product_of_powers
from descriptors.grammar import DEFAULT_OPERATORS, FIRST, Rule, Series, layer
from descriptors.operators import ADD, power
from descriptors.pool import Pool
from descriptors.tree import Call, Descriptor, walk

from ...dataset import Dataset
from ...judging.bars import is_permitted, permitted
from ...judging.leaves import Leaves
from ...judging.probes import probes
from ...settings import Settings
from ...tuning import TUNING
from ..features import logarithm, with_constants
from .pruning import affordable, may_nest, readable, storable, without_inverses

_MOST_BASES = 100
ITSELF = power(1)


@dataclass(frozen=True)
class Region:
    """Stored descriptors, and the blocks of candidates to screen above them."""

    pool: Pool
    blocks: list[Block]
    space: Space
    # The terms that it lies around; None for the space's own layers.
    centre: tuple[Descriptor, ...] | None = None
    _normalised: dict[type, Array] = field(default_factory=dict, repr=False)

    def normalised(self, precision: type) -> Array:
        """The members' values on the rows, each scaled to length 1."""
        if precision not in self._normalised:
            values = self.pool.values
            lengths = np.sqrt(np.einsum("ij,ij->i", values, values))[:, None]
            self._normalised[precision] = np.divide(values, lengths, out=np.empty(values.shape, precision))
        return self._normalised[precision]

    @cached_property
    def member_prices(self) -> Array:
        return self.pool.total(self.space.prices.of_descriptor, lambda operator: operator.price)

    @cached_property
    def poles(self) -> tuple[Array, Array]:
        """Which members have a pole in or near the data, and which would give one as a divisor."""
        probed = self.pool.probed
        return ~np.isfinite(probed.sum(axis=1)), ~has_one_sign(probed)

    @property
    def size(self) -> int:
        return sum(block.size for block in self.blocks)


class Space:
    """Built from the inputs and settings alone, so that any machine can build the same one."""

    def __init__(
        self, inputs: Sequence[Descriptor], columns: Columns, settings: Settings, deep: bool = False
    ) -> None:
        """A `deep` space has three layers by default, and lets functions nest."""
        self.inputs, self.columns, self.settings, self.deep = inputs, columns, settings, deep
        self.operators = permitted(DEFAULT_OPERATORS, settings)
        *_, leaves, positive, self.prices = Leaves.of(inputs, columns, settings)
        logs = [logarithm(leaf, leaf.evaluate(columns)) for leaf in positive]
        self.first_guesses = [guess for guess in (*leaves, *logs) if is_permitted(guess, settings)]
        self.layers = self._layers(Pool(leaves, columns, probes=probes(columns)))

    @staticmethod
    def of(data: Dataset, settings: Settings, columns: Columns | None = None) -> Space:
        """The space of the data's inputs, or of those among `columns`, with their values there."""
        columns = {name: data.columns[name] for name in data.inputs} if columns is None else columns
        return Space([variable for variable in data.variables if variable.name in columns], columns, settings)

    @property
    def is_vast(self) -> bool:
        """Whether one sweep takes seconds, so that a search can afford only one for each term."""
        return self.layers.size * self.layers.pool.rows > 50 * TUNING.swept

    def _layers(self, pool: Pool) -> Region:
        depth, stored, swept = 2, TUNING.stored, TUNING.swept
        if self.deep:
            depth, swept = 3, TUNING.swept_deep / len(self.inputs)
        elif self.settings.depth is not None:
            # More terms take more sweeps, each with more products.
            depth, stored = self.settings.depth, TUNING.stored_on_request
            swept = max(
                TUNING.swept, TUNING.swept_on_request / (self.settings.max_terms or TUNING.terms) ** 3
            )
        top: list[Block] = []
        older: list[str] = []
        newest = [FIRST]
        if depth:
            pool.add("with constants", self._with_constants(list(pool)))
        for level in range(1, depth + 1):
            series = layer(f"layer {level}", self.operators, newest, older)
            stored_part = storable(pool, series, stored) if level < depth else None
            if stored_part is None:
                blocks = without_inverses(pool, pool.blocks(series))
                top = affordable(
                    pool, blocks if depth > 2 or self.settings.depth else readable(pool, blocks), swept
                )
                break
            pool.grow(stored_part)
            # Descriptors with constants would double a stored layer, so they join only the top one.
            older, newest = (
                [*older, *newest],
                [series.name, *(["with constants"] if level == depth - 1 else [])],
            )
        # A cycle of references would keep the pool in memory long after the search.
        return Region(pool, [Block(ITSELF, (np.arange(len(pool)),)), *top], weakref.proxy(self))

    @cached_property
    def bases(self) -> dict[Descriptor, Array]:
        """The positive inputs and sums of two, with their logs: what a power law is made of."""
        pool = self.layers.pool
        sums_alone = pool.total(lambda given: given not in self.prices.leaves, lambda op: op is not ADD) == 0
        usable = sums_alone & (pool.complexity <= 1) & (pool.probed.min(axis=1) > 0)
        positive = np.flatnonzero(usable)[:_MOST_BASES].tolist()
        return {pool[position]: np.log(pool.values[position]) for position in positive}

    def around(self, terms: tuple[Descriptor, ...]) -> Region:
        """The terms and their parts, each grown by one operator. Repeated, this reaches any depth."""
        parts = list(dict.fromkeys(part for term in terms for part in _parts(term)))
        pool = self.layers.pool.copy()
        known = list(pool.series)
        pool.add("parts", parts, keep_repeats=True)
        pool.add("parts with constants", self._with_constants([p for p in parts if may_nest(p)]))
        powers = [operator for operator in self.operators if operator.exponent is not None]
        pool.grow(Series("powers", [Rule(operator, "parts") for operator in powers]))
        new = [name for name in pool.series if name not in known]
        binary = [operator for operator in self.operators if operator.arity == 2]
        rules = [Rule(operator, "parts") for operator in self.operators if operator.arity == 1]
        rules += [Rule(operator, "parts", [*known, *new]) for operator in binary]
        rules += [Rule(operator, known, "parts") for operator in binary if not operator.symmetric]
        blocks = affordable(pool, readable(pool, pool.blocks(Series("grown", rules))), TUNING.swept)
        return Region(
            pool, [Block(ITSELF, (np.arange(len(self.layers.pool), len(pool)),)), *blocks], self, terms
        )

    def _with_constants(self, parts: Sequence[Descriptor]) -> list[Descriptor]:
        made = (new for part in parts for new in with_constants(part, part.evaluate(self.columns)))
        return [descriptor for descriptor in made if is_permitted(descriptor, self.settings)]


def _parts(term: Descriptor) -> list[Descriptor]:
    """The term, the term without each of its factors, and what stands inside each factor."""
    powers = factors(term)
    pruned = [
        product_of_powers({base: p for base, p in powers.items() if base != dropped}) for dropped in powers
    ]
    inner = [part for base in powers for part in walk(base)]
    return [p for p in (term, *pruned, *inner) if p.names and not (isinstance(p, Call) and p.is_scaling)]
