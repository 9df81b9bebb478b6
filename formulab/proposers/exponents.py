"""Fitting the numbers inside terms: each factor's exponent, which is then snapped, and the constants."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from descriptors.arrays import Array
from descriptors.factors import factors, product_of_powers
from descriptors.operators import DECAY, EXP, LOG
from descriptors.tree import Call, Descriptor, Name, Node, Number, call
from descriptors.units import exact

from ..fitting.inner import InnerNumbers, fitted_parts
from ..fitting.model import Term
from ..fitting.problem import LinearProblem
from ..fitting.projection import Projection
from ..fitting.snapping import Snapper
from ..fitting.solver import Fit, stacked
from ..fitting.tape import tape_of
from ..judging.criterion import Criterion
from ..judging.prices import exponent_price
from ..tuning import TUNING

# In one call a constant grows at most this many times, lest it run off along a valley.
_REACH = 10


@np.errstate(all="ignore")
def tune(
    problem: LinearProblem, held: Sequence[Term], terms: Sequence[Term], criterion: Criterion
) -> tuple[Term, ...]:
    """`terms` with their inner numbers fitted, beside the `held` terms, which stay as they are."""
    shapes = _Shapes(problem, held, terms)
    if not len(shapes.free) or not shapes.free.any() or (started := shapes.start()) is None:
        return tuple(terms)
    fit, floor = started
    sizes = np.where(shapes.is_exponent, 1.0, np.abs(fit.values) + 1e-300)
    fit.limits = np.outer([-1, 1], np.where(shapes.is_exponent, TUNING.largest_exponent / 2, _REACH * sizes))
    weight = max(criterion.penalty, 0.05)
    snapper = Snapper(
        criterion.evidence, lambda exponent: weight * exponent_price(exponent, TUNING.constant), floor
    )
    return (
        shapes.rebuilt(fit.values)
        if snapper.snap(fit, shapes.free, shapes.is_exponent, sizes)
        else tuple(terms)
    )


class _Shapes:
    """The terms as functions of their inner numbers, and then of one exponent for each positive factor."""

    def __init__(self, problem: LinearProblem, held: Sequence[Term], terms: Sequence[Term]) -> None:
        self.problem, self.terms, self.slots = problem, terms, [term.slot for term in (*held, *terms)]
        self.powers = [factors(term.descriptor) for term in terms]
        self.inner = InnerNumbers([term.descriptor for term in terms])
        self.columns: dict[str, Array] = dict(problem.columns)
        self.numbers = dict(zip(self.inner.names, self.inner.values, strict=True))
        self.positions: dict[tuple[int, Descriptor], int] = {}
        self.trees = [self._column(problem.evaluate(term.descriptor)) for term in held]
        for at, powers in enumerate(self.powers):
            logs: list[Node] = []
            plain = [factor for base in powers if (factor := self._factor(at, base, logs))]
            joint = [call("exp", call("+", Number(0.0), *logs))] if logs else []
            self.trees.append(call("*", Number(1.0), *plain, *joint))
        used = frozenset().union(*(tree.names for tree in self.trees))
        self.is_exponent = np.arange(len(self.numbers)) >= len(self.inner.names)
        is_constant = self.inner.is_constant & np.isin(self.inner.names, list(used))
        self.free = np.r_[is_constant, np.ones(len(self.positions), dtype=bool)]

    def _column(self, values: Array) -> Node:
        self.columns[name := f"\0column{len(self.columns)}"] = values
        return Name(name)

    def _factor(self, at: int, base: Descriptor, logs: list[Node]) -> Node | None:
        """A power of fixed values joins `logs` instead, since one exponential is faster than many powers."""
        values, exponent = self.problem.evaluate(base), float(self.powers[at][base])
        # Centred, an exponent can move without moving its coefficient by orders of magnitude.
        typical = np.abs(values).mean()
        moves = any(isinstance(part, Number) for part in fitted_parts(base))
        function = base.operator if isinstance(base, Call) else None
        # The intercept takes up the scale inside a lone logarithm.
        is_lifted = moves and not (function is LOG and base == self.terms[at].descriptor and _is_scaled(base))
        if is_lifted:
            tree: Node = call("/", self.inner.lifted(at, base), self._column(np.asarray(typical)))
        else:
            tree = self._column(values / typical)
        # In exp(x/x0) the constant already does what an exponent would.
        if values.min() < 0 or (moves and function in (EXP, DECAY)):
            return call("^", tree, Number(exponent))
        self.positions[at, base] = len(self.numbers)
        self.numbers[name := f"\0exponent{len(self.numbers)}"] = exponent
        if is_lifted or not values.min() > 0:
            return call("^", tree, Name(name))
        logs.append(call("*", Name(name), self._column(np.log(values / typical))))
        return None

    def start(self) -> tuple[Fit, float] | None:
        """The fit of all tasks at once, each with its own coefficients and noise; and its floor."""
        problem, (tasks, _, rows) = self.problem, self.problem.weights.shape
        values = stacked([tree.evaluate(self.columns | self.numbers) for tree in self.trees])
        if (
            not np.abs(values).max() < 1e150
            or not (linear := Projection(problem, values, self.slots)).is_determined
        ):
            return None
        scales = np.sqrt(problem.counts / linear.squares)[:, None]
        read = {
            name: column for name, column in self.columns.items() if any(name in t.names for t in self.trees)
        }
        read = {name: np.resize(column, tasks * rows) for name, column in read.items()}
        read |= {f"\0weight{slot}": (scales * problem.weights[:, slot]).ravel() for slot in set(self.slots)}
        read["\0target"] = -(scales * problem.target).ravel()
        own = [f"\0coefficient{at}" for at in range(len(self.trees))]
        pairs = zip(own, self.slots, self.trees, strict=True)
        tree = call(
            "+", Name("\0target"), *(call("*", Name(f"\0weight{s}"), t, Name(c)) for c, s, t in pairs)
        )
        tape, bounds = tape_of(tree, (*self.numbers, *own), tuple(read)), rows * np.arange(tasks + 1)
        fit = Fit(
            tape, stacked(list(read.values())), list(self.numbers.values()), linear.coefficients, bounds
        )
        return fit, float(linear.floor @ scales[:, 0] ** 2)

    def rebuilt(self, values: Array) -> tuple[Term, ...]:
        # A constant that has all but no effect drifts by rounding alone.
        before = np.array(list(self.numbers.values()))
        values = np.where(~self.is_exponent & np.isclose(values, before, 1e-4, 0), before, values)

        def term(at: int) -> Term:
            powers = {
                self.inner.rebuilt(at, values, part=base): exact(values[self.positions[at, base]])
                if (at, base) in self.positions
                else exponent
                for base, exponent in self.powers[at].items()
            }
            return Term(product_of_powers(powers), self.terms[at].slot)

        return tuple(map(term, range(len(self.terms))))


def _is_scaled(logarithm: Descriptor) -> bool:
    inner = logarithm.arguments[0]  # type: ignore[attr-defined]
    return isinstance(inner, Call) and inner.is_scaling and len(fitted_parts(inner)) == 1
