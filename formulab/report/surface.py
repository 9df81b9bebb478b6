"""A formula over its inputs, and the cuts through it that a plot can show."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.tree import Call, Name, Node, Number, call, inline, names, walk

from ..fitting.loss import one_target
from ..formula.arithmetic import as_fraction, operands, product, quotient, replaced, signed, times
from ..formula.doubt import doubt
from ..formula.program import Program
from ..validation.scores import columns_for
from ..validation.terms import correlation
from .canvas import shown_rows

if TYPE_CHECKING:
    from ..validation.findings import Findings

MOST_CURVES = 12
_HELD = "\0held"


class Surface:
    """One target's formula, on the rows that its plots show.

    Attributes:
        columns: With each row's own constants.
        inputs: Those that the formula reads, the one that moves it most first.
        typical: The row that lies nearest to the middle of all inputs.
    """

    @np.errstate(all="ignore")
    def __init__(self, discovery: Findings, at: int) -> None:
        self.formula, self._at, self.is_relative = discovery.formula, at, discovery.noise.loss.is_relative
        self.tree = inline(self.formula.outputs[at].tree, self.formula.defined)
        data = one_target(discovery.data, at)
        misses = self.on(columns_for(self.formula, data), len(data)) - data.target.values
        self.data = data.take(shown_rows(np.nan_to_num(misses)))
        self.columns = columns_for(self.formula, self.data)
        self.fitted = self.on(self.columns, len(self.data))
        read = [name for name in data.columns if name in self.tree.names]
        ranks = [np.argsort(np.argsort(self.columns[name])) / len(self.data) - 0.5 for name in read]
        self.typical = int(np.argmin(sum(rank**2 for rank in ranks) + np.isnan(self.fitted) * 1e9))
        self.inputs = sorted(read, key=lambda name: self._left_by(Name(name)))
        if not read and data.inputs:
            strengths = [
                abs(correlation(self.columns[name], self.data.target.values)) for name in data.inputs
            ]
            self.inputs = [data.inputs[int(np.argmax(np.nan_to_num(strengths)))]]

    def on(self, columns: Columns, count: int, tree: Node | None = None) -> Array:
        return Program([tree or self.tree], {}).tabulate(columns, (count,))[0]

    def beside(self, row: int, name: str, values: Array) -> dict[str, Array]:
        """Columns in which `name` takes these values, and all else is as in that row."""
        return {other: np.full(len(values), own[row]) for other, own in self.columns.items()} | {name: values}

    def band(self, values: Array, columns: Columns | None = None) -> tuple[Array, Array]:
        """The 90% interval, or without a validation the training rows' scatter. `columns` add the doubt."""
        formula, unit = self.formula, self.formula.outputs[self._at].unit
        if not formula.calibrations:
            assert formula.survey
            return formula.survey.noise[self._at].around(values, unit, 0.5)
        loose = doubt(formula, columns, values.shape) if columns and len(formula.outputs) == 1 else 0.0
        return formula.calibrations[self._at].around(values, unit, 0.9, loose)

    def along(self, part: Node, values: Array) -> Array:
        """The formula where `part` of it takes these values, and all else is typical."""
        held = replaced(_bared(self.tree), part, Name(_HELD))
        return self.on(self.beside(self.typical, _HELD, values), len(values), held)

    @np.errstate(all="ignore")
    def moved_to(self, values: Array) -> tuple[Array, Array | None]:
        """The rows' targets and error bars, if the formula gave `values` and they kept their residuals."""
        target, unit = self.data.target, self.data.target.unit
        if not self.is_relative:
            return target.values + values - self.fitted, target.sigma
        true, new, old = (unit.convert(one, unit.absolute) for one in (target.values, values, self.fitted))
        return unit.absolute.convert(
            true * new / old, unit
        ), None if target.sigma is None else target.sigma * new / old

    def series(self) -> tuple[str, Array] | None:
        """An input, and each row's curve along it, if the rows lie on a few curves or on experiments."""
        data = self.data
        if not self.inputs:
            return None
        name = max(self.inputs, key=lambda name: len(np.unique(self.columns[name])))
        experiments = np.zeros(len(data)) if self.formula.experiments is None else data.experiments
        keys = np.array([experiments, *(self.columns[other] for other in self.inputs if other != name)])
        codes = np.unique(keys, axis=1, return_inverse=True)[1].ravel()
        count = codes.max() + 1
        is_few = count <= min(MOST_CURVES, len(data) / 3) or count == len(np.unique(keys[0]))
        return (name, codes) if is_few else None

    def leading_part(self) -> Node:
        """A dimensionless group that the formula defines, or else the part that leaves least to the rest."""
        for part in self.formula.definitions:
            is_fitted = any(isinstance(one, Number) and one.error for one in walk(part.tree))
            if len(part.tree.names & set(self.inputs)) > 1 and not (part.unit.powers or is_fitted):
                return _bared(inline(part.tree, self.formula.defined))
        inputs = set(self.inputs)
        parts = [one for one in dict.fromkeys(_inner_parts(_bared(self.tree))) if one.names & inputs]
        left = np.array([self._left_by(part) for part in parts])
        close = [part for part, own in zip(parts, left, strict=True) if own <= left.min() + 1e-6]
        close.sort(key=lambda part: len(list(walk(part))))
        # Among equals, the first part to join inputs shows most; of one input, the last is the descriptor.
        joint = [part for part in close if len(part.names & inputs) > 1]
        return joint[0] if joint else close[-1] if close else Name(self.inputs[0])

    @np.errstate(all="ignore")
    def _left_by(self, part: Node) -> float:
        """The share of the formula's variance that does not pass through this part."""
        values = np.array([self.fitted, self.along(part, self.on(self.columns, len(self.data), part))])
        whole, through = np.log(np.abs(values)) if self.is_relative else values
        return float(np.nan_to_num(np.var(whole - through) / np.var(whole), nan=1e9))


def _bared(node: Node) -> Node:
    """The same tree, with each product's signs and numbers apart from the rest, which is then a part."""
    if not isinstance(node, Call):
        return node
    minus, node = signed(node)
    if isinstance(node, Call) and node.function in ("*", "/"):
        sides = [operands(side, "*") for side in as_fraction(node)]
        numbers = quotient(*(product(*(one for one in side if not one.names)) for side in sides))
        rest = quotient(*(product(*(_bared(one) for one in side if one.names)) for side in sides))
        node = rest if numbers == product() else call("*", numbers, rest)
    elif isinstance(node, Call):
        node = node.on(*map(_bared, node.arguments))
    return call("neg", node) if minus else node


def clothed(node: Node) -> Node:
    """A part of a bared tree, as an author would write it."""
    if not isinstance(node, Call):
        return node
    parts = list(map(clothed, node.arguments))
    return reduce(times, parts) if node.function == "*" else node.on(*parts)


def _inner_parts(tree: Node) -> Iterator[Node]:
    """All but the outermost sum of terms and what wraps it, against which any formula is a straight line."""
    wrapped = [tree]
    while (
        isinstance(core := wrapped[-1], Call)
        and len(own := [one for one in core.arguments if names(one)]) == 1
    ):
        wrapped += own
    is_sum = isinstance(core, Call) and core.function == "+"
    for part in walk(tree):
        is_scaled = isinstance(part, Call) and (
            part.function == "neg" or (part.function == "*" and not part.arguments[0].names)
        )
        if not (
            is_scaled
            or (is_sum and part in wrapped)
            or (isinstance(part, Name) and part not in _factors(tree))
        ):
            yield part


def _factors(tree: Node) -> list[Node]:
    """What the outermost terms are, without their numbers."""
    return [operands(signed(term)[1], "*")[-1] for term in operands(tree, "+")]
