"""What the noise is like: its size by the target's size, its tails, and the rows that are misprints."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from descriptors.arrays import Array

from ..dataset import Dataset
from ..fitting.fit import refit
from ..fitting.loss import LOSSES, Loss, observed
from ..fitting.model import Model
from ..fitting.solver import solve_linear
from ..tuning import TUNING
from .neighbours import dependence
from .outliers import robust_deviations, wild_rows

# Of Student's t. Fewer would discount the steep end of a curve, and more would hardly differ from normal.
_FREEDOM = 3.0
_ROUNDS = 3


@dataclass(frozen=True)
class Noise:
    """A kind of noise.

    Attributes:
        loss: Under the relative loss the noise is proportional, and log-normal.
        floor: If given, the noise is proportional to hypot(floor, prediction): additive below it.
        is_heavy: The tails are those of Student's t.
        spares_misprints: Rows that stand far apart are left out of the fit.
    """

    loss: Loss = LOSSES["absolute"]
    floor: float | None = None
    is_heavy: bool = False
    spares_misprints: bool = False

    @property
    def name(self) -> str:
        size = "additive" if self.floor is None else "between additive and proportional"
        return ("proportional" if self.loss.is_relative else size) + ", with heavy tails" * self.is_heavy

    @property
    def price(self) -> float:
        return TUNING.noise * (self.loss.is_relative + 2 * (self.floor is not None) + 2 * self.is_heavy)

    def sizes(self, data: Dataset, predicted: Array) -> Array:
        """Each row's noise in the loss's residuals, up to a factor."""
        sizes = 1.0 if self.floor is None else np.hypot(self.floor, predicted)
        return sizes / np.sqrt(data.weights)

    def residuals(self, data: Dataset, predicted: Array) -> Array:
        return self.loss.residuals(observed(data), predicted) / self.sizes(data, predicted)

    def misprints(self, data: Dataset, predicted: Array) -> Array:
        """A mark on each."""
        if not self.spares_misprints:
            return np.zeros(len(data), dtype=bool)
        return wild_rows(self._deviations(data, predicted))

    def weighed(self, data: Dataset, predicted: Array) -> Dataset:
        """The rows on which least squares is the likeliest fit near `predicted`."""
        kept = ~self.misprints(data, predicted)
        if kept.all() and self.floor is None and not self.is_heavy:
            return data
        weights = self.sizes(data, predicted) ** -2
        if self.is_heavy:
            weights /= _FREEDOM + self._deviations(data, predicted) ** 2
        return replace(data, weights=weights * data.weights.sum() / weights.sum()).take(kept)

    def settled(self, data: Dataset, model: Model) -> Model:
        """The model refitted in turn with the weights that it gives itself."""
        for _ in range(_ROUNDS):
            rows = self.weighed(data, model.on(data))
            model = refit(rows, model, self.loss) or model
            if rows is data:
                break
        return model

    def surprise(self, data: Dataset, predicted: Array) -> float:
        """The negative log-likelihood of the rows. A misprint may be any number in the target's range."""
        kept, true = ~self.misprints(data, predicted), observed(data)
        residuals = self.residuals(data, predicted)[kept]
        sizes = self.sizes(data, predicted) * (true if self.loss.is_relative else 1)
        variance = np.mean(residuals**2) + 1e-300
        each = math.log(2 * math.pi * math.e * variance) / 2
        if self.is_heavy:
            for _ in range(20):
                variance = np.mean((_FREEDOM + 1) * residuals**2 / (_FREEDOM + residuals**2 / variance))
            each = (_FREEDOM + 1) / 2 * np.log1p(residuals**2 / variance / _FREEDOM).mean()
            each += np.log(_FREEDOM * variance) / 2 + betaln(0.5, _FREEDOM / 2)
        total = (
            each * kept.sum() + np.log(sizes[kept]).sum() + (~kept).sum() * np.log(len(data) * np.ptp(true))
        )
        return float(total) if np.isfinite(total) else math.inf

    def _deviations(self, data: Dataset, predicted: Array) -> Array:
        return robust_deviations(self.residuals(data, predicted), self.residuals(data, predicted / 2))


class Reading(NamedTuple):
    """A kind of noise, and the predictions about which it was found."""

    noise: Noise
    predicted: Array


@np.errstate(all="ignore")
def likeliest(data: Dataset, model: Model, kinds: list[Noise], with_pilot: bool) -> Reading:
    """Of `kinds`, the one that explains the rows best; the first, unless another pays its price.

    A search under the wrong noise may miss the form altogether, so a plain fit of the logarithm can stand in.
    """
    found = [Reading(kind, kind.settled(data, model).on(data)) for kind in kinds]
    numbers = [model.numbers] * len(found)
    for pilot, count in _pilots(data) if with_pilot else ():
        found += [Reading(kind, pilot) for kind in kinds if kind.loss.is_relative or kind.floor]
        numbers += [count] * (len(found) - len(numbers))
    names = model.columns_read(data)
    surprises = [
        kind.surprise(data, predicted) + count * math.log(len(data)) / 2
        for (kind, predicted), count in zip(found, numbers, strict=True)
    ]
    best = int(
        np.argmin([surprise + one.noise.price for surprise, one in zip(surprises, found, strict=True)])
    )
    # Misfit is uneven too, but says little of the noise.
    rows = dependence(data, found[best].noise.residuals(data, found[best].predicted), names or data.inputs)
    costs = [surprise / rows + one.noise.price for surprise, one in zip(surprises, found, strict=True)]
    return found[int(np.argmin(costs))]


def kinds(data: Dataset, is_heavy: bool, may_vary: bool) -> Iterator[Noise]:
    """Those that the target allows, the plainest first. Stated error bars leave the size no choice."""
    true, plain = observed(data), Noise(is_heavy=is_heavy, spares_misprints=True)
    sizes = [plain]
    if may_vary and data.target.sigma is None and true.any():
        sizes += [replace(plain, loss=LOSSES["relative"])] * bool(true.min() > 0)
        small, large = np.quantile(np.abs(true[true != 0]), [0.02, 0.9]).tolist()
        sizes += [
            replace(plain, floor=float(f"{floor:.3g}")) for floor in np.geomspace(small, large, 10)[:-1]
        ]
    yield from sizes
    if may_vary and not is_heavy:
        yield from (replace(kind, is_heavy=True) for kind in sizes[:2])


def _pilots(data: Dataset) -> Iterator[tuple[Array, int]]:
    """A power law, and one with the factors exp(x) and exp(1/x): their values, and how many constants."""
    true = observed(data)
    sign = np.sign(np.median(true))
    inputs, usable = [variable.evaluate(data.columns) for variable in data.variables], sign * true > 0
    signed = [values for values in inputs if values.min() > 0 or values.max() < 0]
    plain = [np.log(np.abs(values)) for values in signed]
    plain += [values for values in inputs if values.min() <= 0 <= values.max()]
    for terms in (plain, [*plain, *signed, *(1 / values for values in signed)]):
        if usable.mean() >= 0.9 and len(data) >= 5 * (1 + len(terms)):
            design = np.array([np.ones(len(data)), *(values - values.mean() for values in terms)])
            logs = solve_linear(design[:, usable], np.log(sign * true[usable])) @ design
            yield sign * np.exp(logs), len(design)
