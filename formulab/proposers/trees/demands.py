"""The requirements, as they bear on sketches."""

from __future__ import annotations

import numpy as np

from descriptors.tree import ONE, Descriptor, Name, Node, Number, call, map_leaves, walk

from ...dataset import Dataset
from ...fitting.solver import Fit
from ...formula.symbolic import written_out
from ...judging.leaves import Leaves
from ...requirements.hints import prefactor
from ...requirements.kinds import Purity, Requirement, Symmetry
from ...requirements.pressing import Press
from ...requirements.rules import Rules


class Demands:
    """Symmetry and pure constants are met by the choice of leaves; the rest are checked sketch by sketch.

    Attributes:
        leaves: What each name in a sketch stands for.
        factor: What every sketch is multiplied by.
    """

    def __init__(self, rules: Rules | None, leaves: Leaves, data: Dataset) -> None:
        self.rules = rules or None
        self.factor: Descriptor = ONE
        inputs = leaves.inputs
        if rules and rules.of_kind(Symmetry):
            inputs = [leaf for leaf in inputs if self._is_symmetric(leaf)]
        if rules and rules.of_kind(Purity):
            bare = [leaf for leaf in inputs if not any(isinstance(part, Number) for part in walk(leaf))]
            positive = [leaf for leaf in bare if leaf.evaluate(data.columns).min() > 0]
            if factor := prefactor([leaf for leaf in positive if leaf.unit.dimension], rules.unit.absolute):
                groups = [group for group in leaves.groups if self._is_symmetric(group)]
                self.factor, inputs = factor, [*(one for one in inputs if not one.unit.dimension), *groups]
        inputs = [leaf for leaf in inputs if leaf.names <= set(data.inputs)]
        self.leaves: dict[str, Descriptor] = {f"x{at}": leaf for at, leaf in enumerate(inputs)}
        self._written = {name: written_out(leaf) for name, leaf in self.leaves.items()} if rules else {}

    def broken(self, tree: Node) -> list[Requirement]:
        return self.rules.broken(self._in_columns(tree, {}), {}) if self.rules else []

    def excess(self, tree: Node) -> float:
        return self.rules.excess(self._in_columns(tree, {}), {}) if self.rules else 0.0

    def meet(self, tree: Node, constants: list[Number], fit: Fit, ceiling: float) -> bool:
        """Whether the sketch meets them. Its constants move if they must, unless the ceiling is zero."""
        assert self.rules is not None
        names = {id(number): f"\0{at}" for at, number in enumerate(constants)}
        before = fit.values
        press = Press(self.rules, fit, self._in_columns(tree, names), list(names.values()))
        if not (is_met := press.meet(np.full(len(constants), ceiling > 0), ceiling)):
            fit.values = before
        return is_met

    def _in_columns(self, tree: Node, names: dict[int, str]) -> Node:
        def changed(leaf: Name | Number) -> Node:
            if isinstance(leaf, Name):
                return self._written[leaf.name]
            return Name(names[id(leaf)]) if id(leaf) in names else leaf

        tree = map_leaves(tree, changed)
        return tree if self.factor is ONE else call("*", written_out(self.factor), tree)

    def _is_symmetric(self, leaf: Descriptor) -> bool:
        assert self.rules is not None
        return not any(isinstance(one, Symmetry) for one in self.rules.broken(written_out(leaf), {}))
