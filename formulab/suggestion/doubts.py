"""What is not known of a formula at each point, in units of the noise.

The doubt is a Gaussian process with covariance FᵀF + a² k. Each row of F is one way to be wrong: by a rival's
form, or by the constants of any form. The kernel k stands for the forms that no search has tried.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.tree import Node, inline, names

from ..formula.doubt import slopes_of
from ..formula.formula import Formula
from ..formula.intervals import NORMAL_90, Calibration
from ..formula.program import Program
from ..formula.survey import Axis

# A form that was never tried differs by this share of the formula's range, over this share of the region.
_UNTRIED, _LENGTH = 0.3, 0.35
# Noise is taken to be at least this share of the formula's range, and this share if nothing is known of it.
_LEAST_NOISE, _USUAL_NOISE = 1e-3, 0.01
# Rows that show no trend may still lie beside one, of this many times the noise.
_LEAST_RANGE = 20.0


class Doubts:
    """At some points, of which the first `seen` stand for `repeats` measured rows each."""

    @np.errstate(all="ignore")
    def __init__(
        self, formula: Formula, axes: Sequence[Axis], columns: Columns, seen: int, repeats: float
    ) -> None:
        self._columns, self._seen, self._repeats = columns, seen, repeats
        self._shape = np.shape(columns[axes[0].name])
        levels, ways = zip(*(self._of_output(formula, at) for at in range(len(formula.outputs))), strict=True)
        self.is_defined = np.isfinite(levels).all(axis=0)
        heights = np.nan_to_num([_tamed(level, seen) for level in levels])
        extent = max(np.ptp(heights, axis=1).max(), _LEAST_RANGE)
        # Past the formula's own range, more disagreement says no more; else one wild rival would rule.
        ways = np.nan_to_num(np.concatenate(ways)).clip(-1e100, 1e100)
        self._ways = ways / np.hypot(1, np.linalg.norm(ways, axis=0) / (_UNTRIED * extent))
        # Points are near if the formula's values are too, so that its steep parts get more of them.
        places = [np.nan_to_num(axis.share(columns[axis.name]), neginf=-1) for axis in axes]
        self._places = np.array([*places, *heights / extent]) / _LENGTH
        self._size = (_UNTRIED * extent) ** 2
        self.variances = self._size + (self._ways**2).sum(axis=0)
        self._explained: list[Array] = []
        for point in range(seen):
            self._learn(self._untried(point), point, 1 / repeats)
        self.worth = _nearness_to_a_border(formula, columns, self._shape)

    def measure(self, point: int) -> None:
        """Lowers the variances as one more row at this point would."""
        self._learn(self._untried(point) + self._ways[:, point] @ self._ways, point, 1.0)

    def _untried(self, point: int) -> Array:
        """Matérn's kernel of order 5/2."""
        distances = np.sqrt(5 * ((self._places - self._places[:, [point]]) ** 2).sum(axis=0))
        return self._size * (1 + distances + distances**2 / 3) * np.exp(-distances)

    def _learn(self, covariances: Array, point: int, noise: float) -> None:
        """One step of Cholesky's factorisation."""
        covariances = covariances - sum(one[point] * one for one in self._explained)
        self._explained.append(covariances / np.sqrt(max(covariances[point], 0) + noise))
        self.variances = self.variances - self._explained[-1] ** 2

    def _of_output(self, formula: Formula, at: int) -> tuple[Array, Array]:
        """The output's values and its rows of F."""
        output = formula.outputs[at]
        rivals = [one for one in formula.rivals if self._columns.keys() >= set(names(one.tree))]
        trees = [inline(output.tree, formula.defined), *(one.tree for one in rivals)]
        values = Program(trees, {}).tabulate(self._columns, self._shape)
        known = formula.survey.noise if formula.survey else formula.calibrations
        noise = known[at] if known else Calibration((0.0,))
        scale = noise.scale(values[0], output.unit)
        level = np.log(scale) if noise.relative else values[0]
        if noise.floor:
            level = np.arcsinh(output.unit.convert(level, output.unit.absolute) / noise.floor)
        spread = np.ptp(np.nan_to_num(_tamed(level, self._seen))) or 1.0
        size = max(noise.size(0.5 if formula.survey else 0.9) / NORMAL_90, _LEAST_NOISE * spread)
        size = 1.0 if formula.classes else size if known else _USUAL_NOISE * spread
        weights = [formula.weight, *(one.weight for one in rivals)]
        ways = [
            weight**0.5 * way
            for tree, own, weight in zip(trees, values, weights, strict=True)
            for way in ((own - values[0]) / (size * scale), *self._by_constants(tree, size * scale))
        ]
        return level / size, np.array(ways)

    def _by_constants(self, tree: Node, noise: Array) -> Iterator[Array]:
        """What the independent errors of a least-squares fit to the measured rows move the form by."""
        slopes = slopes_of(tree, self._columns, self._shape) / noise
        seen = np.nan_to_num(slopes[:, : self._seen], posinf=0, neginf=0) * self._repeats**0.5
        if seen.size:
            sizes = np.linalg.norm(seen, axis=1, keepdims=True) + 1e-300
            directions, strengths, _ = np.linalg.svd(seen / sizes, full_matrices=False)
            # Finite differences cannot tell a weaker direction from none.
            kept = strengths > 1e-6 * strengths[0]
            yield from (directions[:, kept] / strengths[kept]).T @ (slopes / sizes)


def _tamed(values: Array, seen: int) -> Array:
    """From their middle, and without the few points near a pole. The measured range is kept whole."""
    finite = np.where(np.isfinite(values), values, np.nan)
    if np.isnan(finite).all():
        return finite
    ends = np.r_[np.nanquantile(finite, [0.03, 0.97]), finite[:seen]]
    return finite.clip(np.nanmin(ends), np.nanmax(ends)) - np.nanmedian(finite)


def _nearness_to_a_border(formula: Formula, columns: Columns, shape: tuple[int, ...]) -> Array:
    """A label says most where the two likeliest classes are level. A number says as much anywhere."""
    if not formula.classes:
        return np.ones(shape)
    scores = np.nan_to_num(formula.program.tabulate(columns, shape))
    lead = (
        scores[0] - formula.threshold
        if len(scores) == 1
        else np.diff(np.sort(scores, axis=0)[-2:], axis=0)[0]
    )
    return 1 / np.cosh(np.abs(lead).clip(max=600) / 2) ** 2
