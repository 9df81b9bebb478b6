"""Sketches: written trees whose constants are fitted as they stand, each structure once."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Call, Name, Node, Number, call, map_leaves

from ...fitting.loss import observed
from ...fitting.projection import EXACT
from ...fitting.sampling import sample
from ...fitting.solver import Fit, cost_of
from ...fitting.tape import Tape
from ...judging.criterion import beyond_rounding, in_steps
from ...tuning import TUNING
from ..brief import Brief
from .demands import Demands

_SCALE, _TRUE = "\0scale", "\0true"
_BEHIND = 1e6


def fitted(value: float) -> Number:
    """A constant to fit. Where one such object stands twice in a tree, it is one constant."""
    return Number(float(value), coefficient=True)


@dataclass(frozen=True, eq=False)
class Sketch:
    """A fit of the tree `start`, whose `constants` have the values in `fit`. A lower score is better.

    One that breaks a requirement ranks behind all that meet them.
    """

    score: float
    cost: float
    start: Node
    constants: list[Number]
    fit: Fit
    is_admissible: bool = True

    @cached_property
    def tree(self) -> Node:
        return self.at(self.fit.values)

    def at(self, values: Array) -> Node:
        moved = {
            id(number): fitted(value) for number, value in zip(self.constants, values.tolist(), strict=True)
        }
        return map_leaves(self.start, lambda leaf: moved.get(id(leaf), leaf))


class Sketchbook:
    """The rows on which sketches are fitted, and all that have been. Its trees need a constant for each unit.

    Attributes:
        leaves: What each name in a tree stands for.
        known: The price of each structure that is cheaper than its parts, as a shape of the catalogue is.
        shapes: The best single shapes, and the best product of shapes. The judge always sees them.
    """

    def __init__(self, brief: Brief) -> None:
        judge, self.data, self.loss = brief.front.judge, sample(brief.data, TUNING.tree_rows), brief.loss
        self.demands = Demands(judge.menders[0].rules if judge.menders else None, judge.leaves, self.data)
        self.leaves, factor = self.demands.leaves, self.demands.factor.evaluate(self.data.columns)
        self.columns = {name: leaf.evaluate(self.data.columns) for name, leaf in self.leaves.items()}
        self.true, scales = observed(self.data) / factor, np.sqrt(self.data.weights)
        scales = scales if self.loss.is_relative else scales * factor
        # The weights with which a residual is a plain difference, where the fit is good.
        self.weights = scales * self.loss.slope(self.true, self.true)
        self._table = np.array([*self.columns.values(), scales, self.true])
        self._residual = call("*", Name(_SCALE), self.loss.residual(Name("predicted"), Name(_TRUE)))
        self.evidence, self.penalty = min(judge.criterion.evidence, len(self.data)), judge.criterion.penalty
        self.leaf_price, self.known = judge.prices.leaf, dict[str, float]()
        self.floor = EXACT**2 * cost_of(self.weights * self.true) + 1e-300
        self.level = float(np.average(self.true, weights=self.weights**2))
        self.spread = cost_of(self.weights * (self.true - self.level)) + self.floor
        self.sketches: list[Sketch] = []
        self.shapes: list[Sketch] = []
        # By the number of constants, the best score of an admissible sketch with no more than those.
        self._records = np.full(TUNING.most_constants + 1, np.inf)
        self._tries: Counter[str] = Counter()
        self._by_cost: dict[str, Sketch] = {}

    def outline(self, node: Node, constants: dict[int, Number]) -> tuple[str, float]:
        """A text that equivalent structures share, and about their price. It collects the `constants`."""
        if isinstance(node, Call):
            texts, prices = zip(
                *[self.outline(part, constants) for part in node.arguments] or [("", 0)], strict=True
            )
            text = f"{node.function}({','.join(sorted(texts) if node.operator.symmetric else texts)})"
            joints = max(1, len(texts) - 1 - node.operator.symmetric * ("c" in texts))
            is_scaling = node.function in "*/" and len(texts) == 2 and "c" in texts
            own = node.operator.price * joints * (not is_scaling)
            return text, self.known.get(text) or sum(prices) + own
        if isinstance(node, Name):
            return node.name, self.leaf_price
        assert isinstance(node, Number)
        if node.coefficient:
            constants[id(node)] = node
        return ("c", TUNING.constant) if node.coefficient else (f"{node.value:.3g}", 0.3)

    def problem(self, tree: Node, constants: list[Number]) -> Fit:
        tape = Tape(len(constants))
        leaves: dict[object, int] = {id(number): at for at, number in enumerate(constants)}
        leaves |= {name: tape.column(at) for at, name in enumerate([*self.columns, _SCALE, _TRUE])}
        tape.add(self._residual, leaves | {"predicted": tape.add(tree, leaves)})
        return Fit(tape, self._table, [number.value for number in constants])

    def consider(self, tree: Node) -> Sketch | None:
        """Fits a tree and keeps it, unless its structure has had its tries or an equal one is cheaper."""
        found: dict[int, Number] = {}
        (text, price), rows = self.outline(tree, found), len(self.data)
        if self._tries[text] >= TUNING.tries or len(found) > min(TUNING.most_constants, rows / 2):
            return None
        self._tries[text] += 1
        fit, before = self.problem(tree, constants := list(found.values())), math.inf
        # A fit goes on for as long as it gains fast, as it does on its way to an exact law.
        for _ in range(8):
            cost = fit.minimise(None, 12, 0.1 / self.evidence) + self.floor
            if fit.settled or not cost < 0.9 * before:
                break
            before = cost
        if not 0 < math.sqrt(cost / self.spread) < math.inf:
            return None
        charge = self.penalty * (price + len(found)) * rows / (rows - len(found))
        score, is_admissible = self._score(cost, charge), True
        if self.demands.rules:
            # Moving its constants is worth the work only for as long as it could still be among the best.
            lead = self._records[len(found)] + TUNING.close - score
            ceiling = cost * np.exp(2 * lead / self.evidence) if lead > 0 else 0.0
            is_admissible = self.demands.meet(tree, constants, fit, ceiling)
            cost = fit.cost + self.floor
            score = self._score(cost, charge) + _BEHIND * (not is_admissible)
            if is_admissible:
                moved = Sketch(score, cost, tree, constants, fit)
                excess = 0.0 if self.is_exact(moved) else self.demands.excess(moved.tree)
                score = in_steps(score + self.penalty * self.evidence * excess)
                self._records[len(found) :] = self._records[len(found) :].clip(max=score)
        sketch, twin = (
            Sketch(score, cost, tree, constants, fit, is_admissible),
            self._by_cost.get(key := f"{cost:.4g} {len(found)}"),
        )
        if twin is not None and twin.score <= score:
            return None
        if twin is not None:
            self.sketches.remove(twin)
        self._by_cost[key] = sketch
        self.sketches.append(sketch)
        return sketch

    def _score(self, cost: float, charge: float) -> float:
        error = math.sqrt(cost / self.spread)
        return in_steps(self.evidence * (math.log(error) + beyond_rounding(error)) + charge)

    def is_exact(self, sketch: Sketch) -> bool:
        return sketch.is_admissible and sketch.cost < TUNING.exact**2 * self.spread
