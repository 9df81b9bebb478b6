"""How far a formula may be off at a row, apart from noise: by its constants, and by its rivals."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.tree import Node, Number, inline, map_leaves, names, walk

from .intervals import NORMAL_90
from .parts import Equations
from .program import Program

_STEP = 1e-7


def constants(formula: Equations) -> list[Number]:
    """The fitted numbers, each once, in the order of the covariance."""
    return _distinct(formula.coefficients)


def _distinct(parts: Iterable[Node]) -> list[Number]:
    return [
        part for part in dict.fromkeys(parts) if isinstance(part, Number) and part.coefficient and part.value
    ]


def slopes(formula: Equations, columns: Columns, shape: tuple[int, ...]) -> Array:
    """The derivative of the output in each constant: constants x shape."""
    return slopes_of(inline(formula.outputs[0].tree, formula.defined), columns, shape, constants(formula))


def slopes_of(tree: Node, columns: Columns, shape: tuple[int, ...], numbers: Sequence[Number] = ()) -> Array:
    """The same for any tree, in the given `numbers` or else in all that are fitted."""
    numbers = numbers or _distinct(walk(tree))

    def moved(number: Number) -> Node:
        other = replace(number, value=number.value * (1 + _STEP))
        return map_leaves(tree, lambda leaf: other if leaf == number else leaf)

    values = Program([tree, *map(moved, numbers)], {}).tabulate(columns, shape)
    steps = np.reshape([_STEP * number.value for number in numbers], (-1, *[1] * len(shape)))
    return np.nan_to_num((values[1:] - values[0]) / steps)


@np.errstate(all="ignore")
def doubt(formula: Equations, columns: Columns, shape: tuple[int, ...]) -> Array:
    """A standard deviation, on the scale of the calibration's errors.

    The rivals enter by the gap that holds nine tenths of the weight, so that one wild rival does not rule.
    Those that read further inputs cannot be asked.
    """
    calibration, unit = formula.calibrations[0], formula.unit
    rivals = [rival for rival in formula.rivals if columns.keys() >= set(names(rival.tree))]
    trees = [formula.outputs[0].tree, *(rival.tree for rival in rivals)]
    values = Program(trees, formula.defined).tabulate(columns, shape)
    gaps = np.nan_to_num(calibration.misses(values, values[0], unit), posinf=0.0)
    weights = np.array([formula.weight, *(rival.weight for rival in rivals)])
    order = np.argsort(gaps, axis=0)
    enough = (np.cumsum(weights[order], axis=0) >= 0.9 * weights.sum()).argmax(axis=0)
    gap = np.take_along_axis(np.sort(gaps, axis=0), enough[None], axis=0)[0]
    if not calibration.covariance_root:
        return gap / NORMAL_90
    moves = np.tensordot(np.array(calibration.covariance_root), slopes(formula, columns, shape), axes=1)
    return np.hypot(gap / NORMAL_90, np.linalg.norm(moves, axis=0) / calibration.scale(values[0], unit))
