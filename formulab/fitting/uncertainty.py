"""The standard errors of a formula's constants as they are printed, from their full covariance."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from descriptors.arrays import Array
from descriptors.tree import Name, Node, call

from ..dataset import Dataset
from ..formula.formula import Formula
from .covariance import Inverse
from .error_bars import has_error_bars, own_rows
from .loss import Loss, observed
from .numbers import Lifted, map_numbers, unsigned
from .solver import finite, row_sizes, with_derivatives

# A classifier's Jacobian has rows x classes x constants entries. Past this many, the rows are sampled.
_MOST_ENTRIES = 5e6
_LEAST_ROWS_PER_CLASS = 5


@dataclass
class Spread:
    """How the constants of one fit move together: that of one target, or of all the logits of a classifier.

    Attributes:
        moves: What each of some independent errors of size one moves a constant by; NaN if the rows do not
            fix it. A constant with a value for each experiment has a row for each, and any other has one.
        residuals: Weighted.
        dof: The rows, less the constants that they fix.
    """

    moves: dict[str, Array] = field(default_factory=dict)
    residuals: Array = field(default_factory=lambda: np.zeros(0))
    dof: int = 0


@np.errstate(all="ignore")
def spreads(formula: Formula, lifted: Lifted, data: Dataset, loss: Loss) -> list[Spread]:
    """One for each target. With error bars the noise is what they say, and else what the residuals show."""
    if formula.classes:
        return [_of_logits(lifted, data)]
    return [_of_target(formula, lifted, k, own_rows(data, k), loss) for k in range(len(data.targets))]


def with_errors(formula: Formula, data: Dataset, loss: Loss) -> Formula:
    """`formula` with a standard error on each number that has any, and on its experiments' constants.

    The error is None where the data cannot tell it.
    """
    lifted = Lifted(formula)
    if not lifted.numbers and not formula.experiments:
        return formula
    moves = {name: own for one in spreads(formula, lifted, data, loss) for name, own in one.moves.items()}
    sizes = {name: np.hypot.reduce(own, axis=1, initial=0.0).tolist() for name, own in moves.items()}
    errors: dict[Node, float | None] = {}
    for name, number in lifted.numbers.items():
        error = _short(sizes.get(name, [math.nan])[0], number.value)
        # The error tells one constant from another.
        while error and error in errors.values():
            error = math.nextafter(error, math.inf)
        errors[unsigned(number)] = error
    if experiments := formula.experiments:
        own = [
            replace(one, errors=tuple(map(_short, sizes[one.name], one.values)))
            for one in experiments.constants
        ]
        formula = replace(formula, experiments=replace(experiments, constants=tuple(own)))
    return map_numbers(formula, lambda number: replace(number, error=errors.get(unsigned(number))))


def derivatives(
    tree: Node, values: Mapping[str, Any], varied: Sequence[str], rows: int
) -> tuple[Array, Array]:
    """As `with_derivatives`, also for a tree that is one leaf or reads no column."""
    return with_derivatives(call("+", tree, Name("\0zero")), {**values, "\0zero": np.zeros(rows)}, varied)


def _short(error: float, value: float) -> float | None:
    """Even an exact fit knows a number only as well as a float holds it."""
    return float(f"{max(error, math.ulp(value)):.3g}") if math.isfinite(error) else None


def _of_target(formula: Formula, lifted: Lifted, position: int, rows: Dataset, loss: Loss) -> Spread:
    tree, unit, experiments = lifted.outputs[position], rows.target.unit, formula.experiments
    shared = {name: number.value for name, number in lifted.numbers.items() if name in tree.names}
    own, members = {}, []
    if experiments:
        assert rows.experiments is not None
        positions = {label: at for at, label in enumerate(experiments.labels)}
        codes = np.array([positions.get(label, -1) for label in rows.experiment_labels])[rows.experiments]
        own = {one.name: np.array(one.values)[codes] for one in experiments.constants}
        members = np.split(np.argsort(codes), np.cumsum(np.bincount(codes, minlength=len(positions)))[:-1])
    predicted, slopes = derivatives(tree, rows.columns | shared | own, [*shared, *own], len(rows))
    true, predicted, scales = observed(rows), unit.convert(predicted, unit.absolute), np.sqrt(rows.weights)
    residuals = scales * loss.residuals(true, predicted)
    jacobian = finite(slopes * scales * loss.slope(true, predicted) * unit.factor_to(unit.absolute))

    # Each experiment's own constants are eliminated in turn, so the cost is in proportion to their number.
    left, sizes = jacobian[: len(shared)], row_sizes(jacobian[: len(shared)])
    inverses, follows = [Inverse.of(jacobian[len(shared) :, part]) for part in members], []
    for part, inverse in zip(members, inverses, strict=True):
        overlap = left[:, part] @ inverse.basis
        left[:, part] -= overlap @ inverse.basis.T
        follows.append(-inverse.root @ overlap.T)
    whole = Inverse.of(left, sizes)
    dof = len(rows) - whole.rank - sum(inverse.rank for inverse in inverses)
    variance = 1.0 if has_error_bars(rows.target) else residuals @ residuals / dof if dof > 0 else math.nan
    root = whole.root_for(variance, residuals, rows.blocks)

    moves = np.zeros((len(own), len(members), whole.rank + len(own) + 1))
    for at, (inverse, follow) in enumerate(zip(inverses, follows, strict=True)):
        parts = np.hstack([follow @ root, inverse.root * variance**0.5])
        moves[:, at, : parts.shape[1]] = parts
        is_tied = (np.abs(follow[:, ~whole.determined]) > 0).any(axis=1)
        moves[~inverse.determined | is_tied, at] = np.nan
    padded = np.pad(root, [(0, 0), (0, len(own) + 1)])
    return Spread(
        _known(shared, padded, whole.determined) | dict(zip(own, moves, strict=True)), residuals, dof
    )


def _of_logits(lifted: Lifted, data: Dataset) -> Spread:
    """From the Fisher information of the softmax. With several logits, they are held to a sum of zero."""
    values, classes = (
        {name: number.value for name, number in lifted.numbers.items()},
        len(data.target.classes),
    )
    weight, most = data.weights.sum(), int(_MOST_ENTRIES / classes / max(len(values), 1))
    if most < min(len(data), _LEAST_ROWS_PER_CLASS * classes):
        return Spread(dict.fromkeys(values, np.full((1, 1), np.nan)))
    if len(data) > most:
        data = data.take(np.random.default_rng(0).choice(len(data), most, replace=False))
    found = [derivatives(tree, data.columns | values, [*values], len(data)) for tree in lifted.outputs]
    if len(found) == 1:
        found.insert(0, (0 * found[0][0], 0 * found[0][1]))
    chances = softmax([logit for logit, _ in found], axis=0)
    slopes = finite(np.stack([own for _, own in found], axis=1))
    scales = np.sqrt(chances * data.weights * weight / data.weights.sum())
    jacobian = finite(scales * (slopes - (chances * slopes).sum(axis=1, keepdims=True)))
    jacobian = jacobian.reshape(len(values), chances.size)
    residuals = finite(scales * (np.eye(classes)[:, data.target.values.astype(int)] / chances - 1))
    # No row tells a shift of all logits, so further rows, which carry no noise, forbid it.
    shifts = slopes.sum(axis=1)[:, : len(data) * (len(lifted.outputs) > 1)]
    inverse = Inverse.of(np.hstack([jacobian, shifts]))
    strengths, axes = np.linalg.eigh(inverse.basis[: chances.size].T @ inverse.basis[: chances.size])
    noisy = strengths > 1e-12
    turn = axes[:, noisy] * np.sqrt(strengths[noisy])
    inverse = Inverse(
        inverse.root @ turn, inverse.basis[: chances.size] @ (turn / strengths[noisy]), inverse.determined
    )
    root = inverse.root_for(1.0, residuals, data.blocks)
    return Spread(_known(values, np.pad(root, [(0, 0), (0, 1)]), inverse.determined))


def _known(names: Mapping[str, float], root: Array, determined: Array) -> dict[str, Array]:
    return dict(zip(names, np.where(determined[:, None], root, np.nan)[:, None], strict=True))
