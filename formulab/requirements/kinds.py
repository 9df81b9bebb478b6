"""The kinds of requirement. Each has its points, and says what the values there must be.

Part of that may be a matter of form, as a pole or a power is. The rest is linear in the values:
`linear(values) >= level`, or `= level`. That part can be met by moving constants.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from descriptors.arrays import Array

from .region import Region

# What floating point may do to a value, and how closely an equality is met; as shares of the target's size.
ROUNDING, EXACTLY = 1e-12, 1e-10
# The rungs of a ladder to a limit, in powers of ten: four on the way, three to judge by, and the deepest.
_OUTWARDS = np.array([0, 0.5, 1, 2, 4, 8, 12, 30, 100, 250.0])
_INWARDS = -np.array([0, 0.5, 1, 2, 3, 6, 9, 30, 100, 250.0])
_JUDGED = slice(4, 7)


class Seen(NamedTuple):
    """A formula on one requirement's points. Values are in the target's absolute unit.

    Attributes:
        values: With shape (lines, steps). NaN where floating point cannot tell, as for inf/inf.
        is_whole: It is defined at the points, and has no pole between them.
        may_be_flat: It is a constant, or has a function such as max.
        has_wave: It has a sine or a cosine.
        size: That of the target.
    """

    points: dict[str, Array]
    values: Array
    is_whole: bool
    may_be_flat: bool
    has_wave: bool
    size: float


@dataclass(frozen=True)
class Requirement:
    """`target` is the position of the target that it is about; None if it is about all."""

    text: str
    target: int | None

    is_equality: ClassVar[bool] = False

    def points(self, region: Region) -> dict[str, Array]:
        return region.everywhere()

    def has_form(self, seen: Seen) -> bool:
        """Whether it meets the part that no small move of its constants could mend."""
        return seen.is_whole

    def suits(self, term: Seen) -> bool:
        """Whether a term may stand in a sum that meets the requirement, unless another cancels it."""
        return self.has_form(term)

    def linear(self, values: Array, seen: Seen) -> Array:
        """From values with shape (..., lines, steps), or from their derivatives, to (..., lines, rows)."""
        return values[..., :0]

    def slack(self, seen: Seen) -> Array:
        return self.linear(seen.values, seen)

    def tolerance(self, seen: Seen) -> Array | float:
        return EXACTLY * seen.size

    def height(self, seen: Seen) -> float:
        """How large a formula that is to stay finite grows on its way."""
        return 0.0

    def is_met(self, seen: Seen) -> bool:
        if not self.has_form(seen):
            return False
        slack = self.slack(seen)
        return not ((np.abs(slack) if self.is_equality else -slack) > self.tolerance(seen)).any()


@dataclass(frozen=True)
class Bound(Requirement):
    """sign·(y - level) >= 0. Floating point rounds a tail to its limit, so only a plateau is not strict."""

    level: float
    sign: int
    is_strict: bool

    def linear(self, values: Array, seen: Seen) -> Array:
        return self.sign * values

    def slack(self, seen: Seen) -> Array:
        return self.sign * (seen.values - self.level)

    def tolerance(self, seen: Seen) -> float:
        return 1e-15 * abs(self.level)

    def is_met(self, seen: Seen) -> bool:
        touches = self.is_strict and seen.may_be_flat and (seen.values == self.level).sum() > 1
        return not touches and super().is_met(seen)


@dataclass(frozen=True)
class Trend(Requirement):
    """The first or the second derivative in `column` never has the opposite of `sign`."""

    column: str
    order: int
    sign: int

    def points(self, region: Region) -> dict[str, Array]:
        return region.lines({self.column: region.axis(self.column)})

    def linear(self, values: Array, seen: Seen) -> Array:
        rises = self.sign * np.diff(values)
        if self.order == 1:
            return rises
        # How far the chord between its neighbours passes above each point.
        steps = np.diff(seen.points[self.column][0])
        share = steps[:-1] / (steps[:-1] + steps[1:])
        return share * rises[..., 1:] - (1 - share) * rises[..., :-1]

    def tolerance(self, seen: Seen) -> Array:
        sizes = np.abs(seen.values)
        nearby = np.fmin(sizes[:, self.order :], sizes[:, : -self.order])
        return ROUNDING * (seen.size + 10 * nearby)


@dataclass(frozen=True)
class Value(Requirement):
    """y = level at `place`, whatever the other columns are."""

    level: float
    place: tuple[tuple[str, float], ...]

    is_equality = True

    def points(self, region: Region) -> dict[str, Array]:
        return region.lines(dict(self.place))

    def has_form(self, seen: Seen) -> bool:
        return bool(np.isfinite(seen.values[0, 0])) and seen.is_whole

    def suits(self, term: Seen) -> bool:
        return self.has_form(term) and _is_level(term.values, term)

    def linear(self, values: Array, seen: Seen) -> Array:
        return values

    def slack(self, seen: Seen) -> Array:
        return seen.values - self.level


@dataclass(frozen=True)
class Symmetry(Requirement):
    """y stays the same if any two of `columns` swap their quantities."""

    columns: tuple[str, ...]

    is_equality = True

    def points(self, region: Region) -> dict[str, Array]:
        cloud, units, (first, *others) = region.cloud(40 * region.fineness), region.data.units, self.columns
        swaps = [
            {a: units[b].convert(cloud[b], units[a]) for a, b in ((first, other), (other, first))}
            for other in others
        ]
        return {name: np.stack([(cloud | swap)[name] for swap in ({}, *swaps)], axis=1) for name in cloud}

    def has_form(self, seen: Seen) -> bool:
        undefined = np.isnan(seen.values)
        return not undefined[0].any() and (seen.is_whole or bool((undefined == undefined[:, :1]).all()))

    def linear(self, values: Array, seen: Seen) -> Array:
        return values[..., 1:] - values[..., :1]

    def tolerance(self, seen: Seen) -> Array:
        return EXACTLY * (seen.size + 10 * np.abs(seen.values).min(axis=1, keepdims=True))


@dataclass(frozen=True)
class Use(Requirement):
    """y changes with `column` among the rows."""

    column: str

    def points(self, region: Region) -> dict[str, Array]:
        values = region.data.columns[self.column]
        low, high = (values.min(), values.max()) if np.ptp(values) else region.axis(self.column)[[1, -1]]
        return region.lines({self.column: np.linspace(low, high, 7)}, at_rows=True)

    def has_form(self, seen: Seen) -> bool:
        return bool((np.abs(np.diff(seen.values)) > 1e-7 * seen.size).any())

    def suits(self, term: Seen) -> bool:
        return True


@dataclass(frozen=True)
class Purity(Requirement):
    """No constant has a dimension. That is seen in a formula's units, and not in its values."""

    def points(self, region: Region) -> dict[str, Array]:
        return {name: values[:1, None] for name, values in region.data.columns.items()}

    def has_form(self, seen: Seen) -> bool:
        return True


@dataclass(frozen=True)
class Bounded(Requirement):
    """y stays finite as `column` goes to `end`, which it nears from the side of the data."""

    column: str
    end: float

    def points(self, region: Region) -> dict[str, Array]:
        values = region.data.columns[self.column]
        if math.isinf(self.end):
            ladder = math.copysign(np.abs(values).max() or 1.0, self.end) * 10**_OUTWARDS
        else:
            distances = np.abs(values - self.end)
            nearest = distances[distances > 0].min() if distances.any() else 1.0
            ladder = self.end + self.side(region) * nearest * 10**_INWARDS
        return region.lines({self.column: ladder}, at_rows=True)

    def side(self, region: Region) -> int:
        """1 if it comes from above."""
        return 1 if region.data.columns[self.column].mean() >= self.end else -1

    def height(self, seen: Seen) -> float:
        return float(np.nanmax(np.abs(seen.values[:, : _JUDGED.stop]), initial=0.0))

    def has_form(self, seen: Seen) -> bool:
        # A wave never settles, but neither does it grow.
        swings = seen.has_wave and np.abs(seen.values[:, :-1]).max() <= 10 * seen.size
        return seen.is_whole and bool(swings or _settles(seen.values))


@dataclass(frozen=True)
class Limit(Bounded):
    """y goes to `level`, which may be infinite."""

    level: float

    is_equality = True

    def has_form(self, seen: Seen) -> bool:
        if math.isfinite(self.level):
            return seen.is_whole and _settles(seen.values)
        first, second, third = np.sign(self.level) * seen.values[:, _JUDGED].T
        grows = (third == np.inf) | (third - second > np.maximum(0.5 * (second - first), 1e-6 * abs(third)))
        return seen.is_whole and bool(grows.all())

    def height(self, seen: Seen) -> float:
        return max(0.0, super().height(seen) - abs(self.level)) if math.isfinite(self.level) else 0.0

    def suits(self, term: Seen) -> bool:
        if math.isinf(self.level):
            return term.is_whole
        return self.has_form(term) and _is_level(self.linear(term.values, term), term)

    def linear(self, values: Array, seen: Seen) -> Array:
        """The value on the deepest rung at which floating point still continues those before it."""
        _, second, third = seen.values[:, _JUDGED].T[:, :, None]
        is_near = np.abs(seen.values - third) <= 10 * np.abs(third - second)
        deepest = is_near.shape[1] - 1 - is_near[:, ::-1].argmax(axis=1)
        return values[..., np.arange(len(deepest)), deepest, None][..., : math.isfinite(self.level)]

    def slack(self, seen: Seen) -> Array:
        return self.linear(seen.values, seen) - self.level


@dataclass(frozen=True)
class Power(Bounded):
    """y over |x - end|^exponent, or over |x|^exponent at infinity, goes to a limit other than zero."""

    exponent: float

    def height(self, seen: Seen) -> float:
        return 0.0

    def ratios(self, seen: Seen) -> Array:
        origin = self.end if math.isfinite(self.end) else 0.0
        return seen.values / np.abs(seen.points[self.column] - origin) ** self.exponent

    def has_form(self, seen: Seen) -> bool:
        _, second, third = self.ratios(seen)[:, _JUDGED].T
        return self.suits(seen) and bool((np.abs(third - second) < 0.05 * np.abs(third)).all())

    def suits(self, term: Seen) -> bool:
        return term.is_whole and _settles(self.ratios(term))


def _settles(ladder: Array) -> bool:
    """Whether each line's steps shrink. Those of a logarithm do not."""
    first, second, third = ladder[:, _JUDGED].T
    is_shrinking = np.abs(third - second) <= 0.5 * np.abs(second - first) + 1e-6 * np.abs(third)
    return bool(np.isfinite(ladder[:, _JUDGED]).all() and is_shrinking.all())


def _is_level(values: Array, term: Seen) -> bool:
    return not (np.abs(values - values[0]) > 1e-9 * term.size).any()
