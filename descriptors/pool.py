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
from .descriptor import Applied, Descriptor, apply
from .errors import FormulabError, LimitError
from .fingerprints import fingerprints, first_alike, undefined_and_constant
from .grammar import FIRST, Grammar, Series
from .operators import ADD, DISTANCE, DIVIDE, SUBTRACT, Operator, signature
from .sizes import count_candidates
from .units import Powers, Unit

# Candidates times rows in one series: 4 GB of values.
MAX_VALUES = 500_000_000
_CHUNK_VALUES = 2**19


class _Members(NamedTuple):
    """One entry for each member. A given descriptor is its own maker; else the maker is an operator."""

    values: Array
    prints: Array
    complexity: Array
    unit: Array
    maker: Array
    operands: Array

    def pick(self, which: Array) -> _Members:
        return _Members(*(field[which] for field in self))


class Pool:
    """The descriptors that `grammar` makes from `descriptors`, with their values on `columns`.

    Members that are undefined or constant on the data are dropped, and so are repeats: members whose values
    are a multiple of an earlier one's. `pool[i]` builds a member's descriptor on demand.

    Attributes:
        series: The positions of the members of each series.
        dropped: How many candidates were "undefined", "constant" or "repeated".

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
        return self._members.values[:, : self.rows]

    @property
    def probed(self) -> Array:
        """The values on the rows and then on the probes."""
        return self._members.values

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
        values = np.empty((len(descriptors), self._width))
        for row, descriptor in zip(values, descriptors, strict=True):
            row[:] = self.probe(descriptor)
        complexity = np.array([descriptor.complexity for descriptor in descriptors], dtype=int)
        units = np.array([self._unit_id(descriptor.unit) for descriptor in descriptors], dtype=int)
        operands = np.zeros((len(descriptors), 2), dtype=int)
        makers = np.array(descriptors, object)
        self._admit(name, [self._screen(values, complexity, units, makers, operands)], keep_repeats)

    def grow(self, series: Series) -> None:
        """Builds one more series, simplest members first."""
        blocks = gathered(self.blocks(series))
        if (size := sum(block.size for block in blocks)) * self._width > MAX_VALUES:
            raise LimitError(
                f"series {series.name} has {size:,} descriptors on {self.rows:,} rows, "
                f"past the limit of {MAX_VALUES:,} values"
            )
        parts = []
        for block in blocks:
            combinations = block.combinations()
            for chunk in np.array_split(combinations, 1 + block.size * self._width // _CHUNK_VALUES, axis=1):
                values, units, operands = self._apply(block.operator, chunk)
                complexity = 1 + self.complexity[operands].sum(axis=0)
                makers = np.full(len(values), block.operator, dtype=object)
                parts.append(self._screen(values, complexity, units, makers, operands[[0, -1]].T))
        self._admit(series.name, parts)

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
        values, _, operands = self._apply(operator, operands, units=False)
        return values, operands

    def probe(self, descriptor: Descriptor) -> Array:
        """The values of any descriptor on the rows and probes."""
        if not isinstance(descriptor, Applied):
            return np.broadcast_to(descriptor.evaluate(self.columns), self._width)
        arguments = [self.probe(argument) for argument in descriptor.arguments]
        return self._mark_poles(
            descriptor.operator, descriptor.combine(*arguments)[None], arguments[-1][None]
        )[0]

    def _mark_poles(self, operator: Operator, values: Array, last_argument: Array) -> Array:
        if self._width > self.rows and (operator is DIVIDE or (operator.exponent or 0) < 0):
            values[~has_one_sign(last_argument), self.rows :] = np.nan
        return values

    def build(self, operator: Operator, operands: Array) -> Descriptor:
        return apply(operator, *(self[position] for position in operands))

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

    def _apply(self, operator: Operator, operands: Array, units: bool = True) -> tuple[Array, Array, Array]:
        arguments = list(self.probed[operands])
        ids = np.zeros(operands.shape[1], dtype=int)
        if units or operator.takes != "any":
            ids, factors = self._signatures(operator, operands)
            if (factors != 1).any():
                arguments = [
                    values * factor[:, None] for values, factor in zip(arguments, factors.T, strict=True)
                ]
        values = np.array(operator.evaluate(*arguments), dtype=float, copy=None)
        if operator in (ADD, SUBTRACT, DISTANCE):
            # What cancels is zero, whatever rounding the conversion of units left.
            values[np.abs(values) < 1e-13 * np.abs(arguments[0])] = 0
        self._mark_poles(operator, values, arguments[-1])
        if operator.symmetric and operator is not ADD:
            # a - b or b - a: keep the one that is mostly positive, whose roots may exist.
            flip = np.flatnonzero(values[:, : self.rows].sum(axis=1) < 0)
            if len(flip) and np.allclose(
                operator.evaluate(*(side[flip[0], : self.rows] for side in arguments[::-1])),
                -values[flip[0], : self.rows],
                atol=1e-9 * np.abs(values[flip[0], : self.rows]).max(),
            ):
                operands = operands.copy()
                operands[:, flip] = operands[::-1, flip]
                values[flip], ids[flip], _ = self._apply(operator, operands[:, flip], units)
        return values, ids, operands

    def _signatures(self, operator: Operator, operands: Array) -> tuple[Array, Array]:
        units = list(self._units)
        of_operands = self._members.unit[operands]
        keys = of_operands[0] * len(units) + of_operands[-1]
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        found: list[Any] = [signature(operator, *(units[i] for i in of_operands[:, at])) for at in first]
        # An operator's own unit rule may refuse; NaN factors make those candidates undefined.
        found = [entry or (units[0], (np.nan,) * len(operands)) for entry in found]
        ids = np.array([self._unit_id(unit) for unit, _ in found], dtype=int)
        return ids[inverse], np.array([factors for _, factors in found]).reshape(-1, len(operands))[inverse]

    def _screen(self, values: Array, *facts: Array) -> _Members:
        undefined, constant = undefined_and_constant(values[:, : self.rows])
        self.dropped.update(undefined=int(undefined.sum()), constant=int(constant.sum()))
        return _Members(values, fingerprints(values[:, : self.rows]), *facts).pick(~undefined & ~constant)

    def _admit(self, name: str, parts: list[_Members], keep_repeats: bool = False) -> None:
        if name in self.series:
            raise FormulabError(f"the pool already has a series {name}")
        known = len(self) if self.series else 0
        if self.series:
            parts.insert(0, self._members)
        complexity = np.concatenate([part.complexity for part in parts])
        order = np.r_[:known, known + np.argsort(complexity[known:], kind="stable")]
        keep = np.ones(len(order), dtype=bool)
        firsts = first_alike(np.concatenate([part.prints for part in parts])[order])
        keep[order[known:]] = (firsts[known:] == np.arange(known, len(order))) | keep_repeats
        self.dropped.update(repeated=int((~keep).sum()))
        masks = np.split(keep, np.cumsum([len(part.unit) for part in parts])[:-1])
        shapes = [((keep.sum(), *field.shape[1:]), field.dtype) for field in parts[0]]
        self._members: _Members = _Members(*(np.empty(*shape) for shape in shapes))
        # Each part is freed as it is copied, so that a large series is never in memory twice.
        stop = len(self)
        while parts:
            part = parts.pop().pick(masks.pop())
            for whole, field in zip(self._members, part, strict=True):
                whole[stop - len(field) : stop] = field
            stop -= len(part.unit)
        self.series[name] = np.arange(known, len(self))


def has_one_sign(values: Array) -> Array:
    """For each row of values, whether all are positive or all negative."""
    return (values.min(axis=-1) > 0) | (values.max(axis=-1) < 0)
