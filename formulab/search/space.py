"""The descriptors that a subset search can reach: layers of operators, and the neighbours of held terms."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.blocks import Block, by_complexity, gathered
from descriptors.descriptor import Applied, Descriptor
from descriptors.evaluation import has_one_sign
from descriptors.fingerprints import fingerprints, first_alike
from descriptors.grammar import DEFAULT_OPERATORS, FIRST, Rule, Series, layer
from descriptors.operators import ADD, DIVIDE, MULTIPLY, SUBTRACT, Operator, power
from descriptors.pool import Pool

from ..dataset import Dataset
from ..settings import Settings
from .factors import factors, product
from .features import logarithm, with_constants
from .groups import dimensionless_groups
from .guards import probes
from .operators import is_permitted, permitted
from .prices import Prices, operator_price

# Budgets count values, that is descriptors times rows, so that a result does not depend on the machine.
_STORED = 1e7
_SWEPT = 4e7
_STORED_ON_REQUEST = 1.5e8
_SWEPT_ON_REQUEST = 1.2e11
# What evaluating a candidate directly costs, against screening it by matrix products.
_DIRECT_WORK = 3
_MOST_BASES = 100
_NESTED_OPERATORS = 3
_GROWN_OPERATORS = 5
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
        return self.pool.total(self.space.prices.of_descriptor, operator_price)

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

    def __init__(self, inputs: Sequence[Descriptor], columns: Columns, settings: Settings) -> None:
        self.inputs, self.columns, self.settings = inputs, columns, settings
        self.operators = permitted(DEFAULT_OPERATORS, settings)
        # An input that is always negative enters with its sign turned, so that it has roots and a log.
        leaves = [-leaf if leaf.evaluate(columns).max() <= 0 else leaf for leaf in inputs]
        positive = [leaf for leaf in leaves if leaf.evaluate(columns).min() > 0]
        # A dimensionless group costs what an input does, so that formulas in pure numbers are preferred.
        groups = dimensionless_groups(positive) if settings.depth is None else []
        groups = [group for group in groups if is_permitted(group, settings)]
        leaves += [*settings.descriptors, *groups]
        self.prices = Prices(frozenset([*leaves, *inputs]), len(leaves) - len(groups) // 2)
        logs = [logarithm(leaf, leaf.evaluate(columns)) for leaf in (*positive, *groups[::2])]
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
        return self.layers.size * self.layers.pool.rows > 50 * _SWEPT

    def _layers(self, pool: Pool) -> Region:
        depth, stored, swept = 2, _STORED, _SWEPT
        if self.settings.depth is not None:
            # More terms take more sweeps, each with more products.
            depth, stored = self.settings.depth, _STORED_ON_REQUEST
            swept = max(_SWEPT, _SWEPT_ON_REQUEST / (self.settings.max_terms or 8) ** 3)
        top: list[Block] = []
        older: list[str] = []
        newest = [FIRST]
        if depth:
            pool.add("with constants", self._with_constants(list(pool)))
        for level in range(1, depth + 1):
            series = layer(f"layer {level}", self.operators, newest, older)
            storable = _storable(pool, series, stored) if level < depth else None
            if storable is None:
                blocks = _without_inverses(pool, pool.blocks(series))
                top = _affordable(pool, blocks if self.settings.depth else _readable(pool, blocks), swept)
                break
            pool.grow(storable)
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
        positive = np.flatnonzero(sums_alone & (pool.complexity <= 1) & (pool.probed.min(axis=1) > 0))[
            :_MOST_BASES
        ]
        return {pool[position]: np.log(pool.values[position]) for position in positive}

    def around(self, terms: tuple[Descriptor, ...]) -> Region:
        """The terms and their parts, each grown by one operator. Repeated, this reaches any depth."""
        parts = list(dict.fromkeys(part for term in terms for part in _parts(term)))
        pool = self.layers.pool.copy()
        known = list(pool.series)
        pool.add("parts", parts, keep_repeats=True)
        pool.add("parts with constants", self._with_constants([p for p in parts if _may_nest(p)]))
        powers = [operator for operator in self.operators if operator.exponent is not None]
        pool.grow(Series("powers", [Rule(operator, "parts") for operator in powers]))
        new = [name for name in pool.series if name not in known]
        binary = [operator for operator in self.operators if operator.arity == 2]
        rules = [Rule(operator, "parts") for operator in self.operators if operator.arity == 1]
        rules += [Rule(operator, "parts", [*known, *new]) for operator in binary]
        rules += [Rule(operator, known, "parts") for operator in binary if not operator.symmetric]
        blocks = _affordable(pool, _readable(pool, pool.blocks(Series("grown", rules))), _SWEPT)
        return Region(
            pool, [Block(ITSELF, (np.arange(len(self.layers.pool), len(pool)),)), *blocks], self, terms
        )

    def _with_constants(self, parts: Sequence[Descriptor]) -> list[Descriptor]:
        made = (new for part in parts for new in with_constants(part, part.evaluate(self.columns)))
        return [descriptor for descriptor in made if is_permitted(descriptor, self.settings)]


def _parts(term: Descriptor) -> list[Descriptor]:
    """The term, the term without each of its factors, and what stands inside each factor."""
    powers = factors(term)
    pruned = [product({base: p for base, p in powers.items() if base != dropped}) for dropped in powers]
    inner = [part for base in powers for part in base.walk()]
    return [p for p in (term, *pruned, *inner) if p.names and not (isinstance(p, Applied) and p.is_scaling)]


def _is_function(operator: Operator) -> bool:
    return operator.exponent is None and operator not in (MULTIPLY, DIVIDE, ADD, SUBTRACT)


def _functions_in(descriptor: Descriptor) -> int:
    return sum(isinstance(part, Applied) and _is_function(part.operator) for part in descriptor.walk())


def _may_nest(part: Descriptor) -> bool:
    return part.complexity <= _NESTED_OPERATORS and not _functions_in(part)


def _readable(pool: Pool, blocks: list[Block]) -> list[Block]:
    """Keeps functions and sums to short arguments without functions, and terms to a length that fits a line.

    What this leaves out is hard to read, and fits by accident far more often than by law.
    """
    nests = (pool.total(_functions_in, _is_function) == 0) & (pool.complexity <= _NESTED_OPERATORS)
    grows = pool.complexity <= _GROWN_OPERATORS
    kept = []
    for block in blocks:
        allowed = grows if block.operator in (MULTIPLY, DIVIDE) or block.operator.exponent else nests
        kept.append(replace(block, operands=tuple(side[allowed[side]] for side in block.operands)))
    return [block for block in kept if block.size]


def _storable(pool: Pool, series: Series, budget: float) -> Series | None:
    """The series, cut to the most operators at which it fits in memory."""
    sizes = np.zeros(2 * int(pool.complexity.max(initial=0)) + 2)
    for block in pool.blocks(series):
        for complexity, part in by_complexity(block, pool.complexity):
            sizes[complexity] += part.size
    fits = np.flatnonzero(np.cumsum(sizes) * pool.probed.shape[1] <= budget)[-1]
    return (
        None if fits == 0 else replace(series, max_complexity=None if fits == len(sizes) - 1 else int(fits))
    )


def _without_inverses(pool: Pool, blocks: list[Block]) -> list[Block]:
    """Leaves out f/g where the pool has 1/g and it is no more complex, since f·(1/g) is screened too."""
    if not any(block.operator is MULTIPLY for block in blocks):
        return blocks
    with np.errstate(all="ignore"):
        chunks = np.array_split(pool.values, 1 + len(pool) // 4096)
        prints = [fingerprints(chunk) for chunk in chunks] + [fingerprints(1 / chunk) for chunk in chunks]
    inverse = np.minimum(first_alike(np.vstack(prints))[len(pool) :], len(pool))
    needed = np.r_[pool.complexity, np.inf][inverse] > pool.complexity
    kept = (
        Block(DIVIDE, (block.operands[0], block.operands[1][needed[block.operands[1]]]))
        if block.operator is DIVIDE
        else block
        for block in blocks
    )
    return [block for block in kept if block.size]


def _affordable(pool: Pool, blocks: list[Block], budget: float) -> list[Block]:
    """As many of the candidates as the budget allows, simplest first."""

    def work(block: Block) -> float:
        return (
            block.size
            * pool.rows
            * (1 if block.operator in (MULTIPLY, DIVIDE, ADD, SUBTRACT) else _DIRECT_WORK)
        )

    if sum(map(work, blocks)) <= budget:
        return gathered(blocks)
    levels: dict[int, list[Block]] = defaultdict(list)
    for block in blocks:
        for complexity, part in by_complexity(block, pool.complexity):
            levels[complexity].append(part)
    kept: list[Block] = []
    for _, level in sorted(levels.items()):
        level.sort(key=lambda block: work(block) / block.size)
        costs = np.cumsum([work(block) for block in level])
        # A small part of a level would be an arbitrary one.
        if costs[-1] > 4 * budget:
            break
        kept += level[: np.searchsorted(costs, budget, "right")]
        budget -= costs[-1]
    return gathered(kept)
