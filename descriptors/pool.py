"""A pool: many descriptors with their values on a table, built a block of columns at a time."""

from __future__ import annotations

import copy
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, Columns
from .blocks import PURE, Block, by_complexity, gathered, lawful_blocks
from .errors import FormulabError, LimitError
from .evaluation import applied, better_swapped, probed
from .fingerprints import fingerprints, first_alike, undefined_and_constant
from .grammar import FIRST, Grammar, Series
from .operators import Operator, signature
from .sizes import count_candidates
from .tree import Descriptor
from .units import Powers, Unit

# Candidates times rows in one series: 4 GB of values.
MAX_VALUES = 500_000_000
_CHUNK_VALUES = 2**19


class _Members(NamedTuple):
    """One entry for each member. A given descriptor is its own maker; else the maker is an operator."""

    prints: Array
    complexity: Array
    unit: Array
    maker: Array
    operands: Array

    def pick(self, which: Array) -> _Members:
        return _Members(*(field[which] for field in self))

    @staticmethod
    def joined(parts: Sequence[_Members]) -> _Members:
        return _Members(*map(np.concatenate, zip(_NONE, *parts, strict=True)))


_NONE = _Members(
    np.empty((0, 2)), np.empty(0, int), np.empty(0, int), np.empty(0, object), np.empty((0, 2), int)
)


class Pool:
    """The descriptors that `grammar` makes from `descriptors`, with their values on `columns`.

    Members that are undefined or constant on the data are dropped, and so are repeats: members whose values
    are a multiple of an earlier one's. `pool[i]` builds a member's descriptor on demand.

    Attributes:
        series: The positions of the members of each series.
        dropped: How many candidates were "undefined", "constant" or "repeated".
        probed: The members' values on the rows and then on the probes.

    `probes` are further rows, which drop nothing. A member is NaN there if it has a pole among the rows.
    """

    def __init__(
        self,
        descriptors: Sequence[Descriptor],
        columns: Columns,
        grammar: Grammar = (),
        *,
        probes: Columns | None = None,
    ) -> None:
        names = sorted({name for descriptor in descriptors for name in descriptor.names})
        if missing := [name for name in names if name not in columns]:
            raise FormulabError(f"the table has no column {missing[0]!r}")
        tables = [columns] if probes is None else [columns, probes]
        self.columns = {name: np.concatenate([np.asarray(t[name], float) for t in tables]) for name in names}
        self.rows = len(columns[names[0]]) if names else 1
        self._width = len(self.columns[names[0]]) if names else 1
        self.series: dict[str, Array] = {}
        self.dropped: Counter[str] = Counter()
        self._units: dict[Unit, int] = {}
        self._members, self.probed = _NONE, np.empty((0, self._width))
        self.add(FIRST, sorted(descriptors, key=lambda member: (member.complexity, sorted(member.names))))
        for series in grammar:
            self.grow(series)

    @staticmethod
    def size(descriptors: Sequence[Descriptor], grammar: Grammar) -> int:
        """How many descriptors the grammar makes before any is dropped. Needs no data."""
        return count_candidates(descriptors, grammar)

    def __len__(self) -> int:
        return len(self._members.unit)

    def __getitem__(self, position: int) -> Descriptor:
        maker = self._members.maker[position]
        if isinstance(maker, Descriptor):
            return maker
        return self.build(maker, self._members.operands[position, : maker.arity])

    def __iter__(self) -> Iterator[Descriptor]:
        return (self[position] for position in range(len(self)))

    @property
    def values(self) -> Array:
        """Shape (members, rows), each in the member's own unit."""
        return self.probed[:, : self.rows]

    @property
    def complexity(self) -> Array:
        """Each member's number of operators."""
        return self._members.complexity

    @property
    def counts(self) -> dict[str, int]:
        return {name: len(members) for name, members in self.series.items()}

    @property
    def scales(self) -> Array:
        """The size of each member's unit in SI base units."""
        return np.array([unit.scale for unit in self._units])[self._members.unit]

    def copy(self) -> Pool:
        """A pool that can grow while this one stays as it is."""
        twin = copy.copy(self)
        twin.series, twin.dropped, twin._units = dict(self.series), self.dropped.copy(), dict(self._units)
        return twin

    def add(self, name: str, descriptors: Sequence[Descriptor], keep_repeats: bool = False) -> None:
        """Adds ready descriptors as the series `name`."""
        values = np.array([self.probe(descriptor) for descriptor in descriptors]).reshape(-1, self._width)
        complexity = np.array([descriptor.complexity for descriptor in descriptors], dtype=int)
        units = np.array([self._unit_id(descriptor.unit) for descriptor in descriptors], dtype=int)
        operands = np.column_stack([np.arange(len(descriptors))] * 2)
        given = self._screen(values, complexity, units, np.array(descriptors, object), operands)
        positions = self._admit(name, given, keep_repeats)
        self.probed[positions] = values[self._members.operands[positions, 0]]

    def grow(self, series: Series) -> None:
        """Builds one more series, simplest members first."""
        blocks = gathered(self.blocks(series))
        if (size := sum(block.size for block in blocks)) * self._width > MAX_VALUES:
            raise LimitError(
                f"series {series.name} has {size:,} descriptors on {self.rows:,} rows, "
                f"past the limit of {MAX_VALUES:,} values"
            )
        # Values are computed twice, so that the repeats, which are most of a large series, are never stored.
        parts = []
        for block in blocks:
            for chunk in self._chunks(block.combinations()):
                values, operands = self.evaluate(block.operator, chunk)
                complexity = 1 + self.complexity[operands].sum(axis=0)
                units, _ = self._signatures(block.operator, operands)
                makers = np.full(len(values), block.operator, dtype=object)
                parts.append(self._screen(values, complexity, units, makers, operands[[0, -1]].T))
        positions = self._admit(series.name, _Members.joined(parts))
        makers = np.array([id(maker) for maker in self._members.maker[positions]])
        for operator in {id(block.operator): block.operator for block in blocks}.values():
            for chunk in self._chunks(positions[makers == id(operator)]):
                operands = self._members.operands[chunk, : operator.arity].T
                self.probed[chunk] = applied(operator, self._arguments(operator, operands), self.rows)

    def blocks(self, series: Series) -> list[Block]:
        """The candidates of `series`, unbuilt."""
        classes: dict[Powers, int] = {(): PURE}
        of_unit = [classes.setdefault(unit.dimension, len(classes)) for unit in self._units]
        dimension = np.array(of_unit, dtype=int)[self._members.unit]
        blocks: list[Block] = []
        for rule in series.rules:
            if unknown := set(itertools.chain(*rule.operands)) - set(self.series):
                raise FormulabError(
                    f"series {series.name} draws on {min(unknown)}, which does not precede it"
                )
            operands = [np.concatenate([self.series[name] for name in names]) for names in rule.operands]
            blocks += lawful_blocks(rule.operator, operands, dimension)
        if series.max_complexity is None:
            return blocks
        parts = (part for block in blocks for part in by_complexity(block, self.complexity))
        return [block for complexity, block in parts if complexity <= series.max_complexity]

    def evaluate(self, operator: Operator, operands: Array) -> tuple[Array, Array]:
        """The values of candidates on rows and probes, and their operands in the order that was used."""
        arguments = self._arguments(operator, operands)
        values = applied(operator, arguments, self.rows)
        if len(swap := better_swapped(operator, arguments, values[:, : self.rows])):
            operands = operands.copy()
            operands[:, swap] = operands[::-1, swap]
            values[swap] = applied(operator, self._arguments(operator, operands[:, swap]), self.rows)
        return values, operands

    def probe(self, descriptor: Descriptor) -> Array:
        """The values of any descriptor on the rows and probes."""
        return probed(descriptor, self.columns, self.rows, self._width)

    def build(self, operator: Operator, operands: Array) -> Descriptor:
        return operator(*(self[position] for position in operands))

    def total(
        self, of_given: Callable[[Descriptor], float], of_operator: Callable[[Operator], float]
    ) -> Array:
        """For each member, a measure that adds up over the operators and given descriptors in it."""
        totals = np.zeros(len(self))
        for members in self.series.values():
            makers = self._members.maker[members]
            if len(makers) and isinstance(makers[0], Descriptor):
                totals[members] = [of_given(maker) for maker in makers]
                continue
            own = {id(maker): maker for maker in makers}
            facts = {key: (of_operator(maker), maker.arity - 1) for key, maker in own.items()}
            measure, binary = np.array([facts[id(maker)] for maker in makers]).reshape(-1, 2).T
            first, second = totals[self._members.operands[members].T]
            totals[members] = measure + first + binary * second
        return totals

    def _unit_id(self, unit: Unit) -> int:
        return self._units.setdefault(unit, len(self._units))

    def _chunks(self, candidates: Array) -> list[Array]:
        return np.array_split(candidates, 1 + candidates.shape[-1] * self._width // _CHUNK_VALUES, axis=-1)

    def _arguments(self, operator: Operator, operands: Array) -> list[Array]:
        """The operands' values, converted as the operator needs them."""
        arguments = self.probed[operands]
        if operator.takes != "any":
            arguments *= self._signatures(operator, operands)[1].T[:, :, None]
        return list(arguments)

    def _signatures(self, operator: Operator, operands: Array) -> tuple[Array, Array]:
        units = list(self._units)
        of_operands = self._members.unit[operands]
        keys = of_operands[0] * len(units) + of_operands[-1]
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        found: list[Any] = [signature(operator, *(units[i] for i in of_operands[:, at])) for at in first]
        # An operator's own unit rule may refuse. Those candidates get no unit, and count as undefined.
        ids = np.array([self._unit_id(entry[0]) if entry else -1 for entry in found], dtype=int)
        found = [entry or (None, (np.nan,) * len(operands)) for entry in found]
        return ids[inverse], np.array([factors for _, factors in found]).reshape(-1, len(operands))[inverse]

    def _screen(self, values: Array, *facts: Array) -> _Members:
        candidates = _Members(fingerprints(values[:, : self.rows]), *facts)
        undefined, constant = undefined_and_constant(values[:, : self.rows])
        undefined |= candidates.unit < 0
        self.dropped.update(undefined=int(undefined.sum()), constant=int((constant & ~undefined).sum()))
        return candidates.pick(~undefined & ~constant)

    def _admit(self, name: str, new: _Members, keep_repeats: bool = False) -> Array:
        """Appends those that repeat no simpler one, and gives their positions. The caller fills in values."""
        if name in self.series:
            raise FormulabError(f"the pool already has a series {name}")
        known, new = len(self), new.pick(np.argsort(new.complexity, kind="stable"))
        firsts = first_alike(np.concatenate([self._members.prints, new.prints]))[known:]
        keep = (firsts == known + np.arange(len(firsts))) | keep_repeats
        self.dropped.update(repeated=int((~keep).sum()))
        self._members = _Members.joined([self._members, new.pick(keep)])
        earlier, self.probed = self.probed, np.empty((len(self), self._width))
        self.probed[:known] = earlier
        self.series[name] = np.arange(known, len(self))
        return self.series[name]
