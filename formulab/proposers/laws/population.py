"""The trees found so far: those that wait to be grown, by size, and the finished laws."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from descriptors.arrays import Array

from ...tuning import TUNING
from .finishing import Finished, finish
from .growth import Growth
from .lengths import law_price
from .network import Network
from .normal_form import Sum, outline, products, size, tidy
from .observations import Observations

_LARGEST = 12
_HIGHEST_EXPONENT = 12
_FEW_CONSTANTS = 3


class Population:
    """Fits are cheap, and finishing one is dear: that waits until they have come down to the noise.

    Attributes:
        closest: The fit with the least error, whatever its price.
        laws: The finished laws, the best first.
        only_noise_since: The work done by the time that nothing but noise was left; None until then.
        has_pattern: Whether the residuals of the closest fit that was grown were more than noise.
    """

    def __init__(self, sample: Observations) -> None:
        self.sample, self.largest = sample, min(_LARGEST, max(1, sample.rows // 5))
        constants = [_constant(sample, weight) for weight in sample.weightings]
        self._spreads = np.min([sample.errors(constant.predicted) for constant in constants], axis=0)
        self.closest, self.has_pattern = min(constants, key=lambda fit: fit.error), True
        self.laws: list[Finished] = []
        self._closest_of_size: dict[int, tuple[float, Sum]] = {}
        self.only_noise_since: float | None = None
        self._noise = 0.0
        self._waiting: dict[tuple[int, bool], list[tuple[float, Sum]]] = defaultdict(list)
        # A heap for each size.
        self._unfinished: dict[int, list[tuple[float, Sum]]] = defaultdict(list)
        self._seen: set[object] = set()

    @property
    def spread(self) -> float:
        """The error of a constant, with the rows weighted as for the closest fit."""
        return float(self._spreads[self.closest.weighting])

    @property
    def is_exact(self) -> bool:
        """Whether the search is over. An exact fit with many fitted constants may be just a series."""
        return bool(self.laws) and self.laws[0].is_exact and self.laws[0].constants <= _FEW_CONSTANTS

    def consider(self, trees: Iterable[Sum], relaxed: int = 2) -> None:
        """Fits the trees as they are, and the best `relaxed` of them again with every exponent free."""
        fits = []
        for tree in map(tidy, trees):
            if tree and size(tree) <= self.largest + 1 and self._is_new(outline(tree, 3)):
                network = Network(tree, self.sample)
                if (
                    1.5 * network.loose.sum() < self.sample.rows
                    and network.fit(network.loose, 6, 1e-2).error < math.inf
                ):
                    fits.append(network)
                    if network.is_exact:
                        break
        fits.sort(
            key=lambda fit: self.sample.evidence * math.log(fit.error) + fit.loose.sum() + 3 * len(fit.links)
        )
        for rank, network in enumerate(fits):
            extra = int(network.everything.sum() - network.loose.sum())
            if rank < relaxed and extra and 3 * network.everything.sum() < self.sample.rows:
                free = Network(network.tree(), self.sample)
                if free.fit(free.everything, 8, 1e-2).error < network.error * math.exp(
                    -(2 + extra) / self.sample.rows
                ):
                    self._admit(free)
            self._admit(network)
        if relaxed and not self.is_exact:
            self.consider((fit.rounded(0.5) for fit in fits[: relaxed + 1] if not fit.is_rigid), 0)
        elif self.only_noise_since is not None:
            self.finish(1)

    def observe(self, growth: Growth) -> None:
        """Learns from the moves of a close fit whether anything but noise is left."""
        if growth.network.error < 1.05 * self.closest.error:
            # Rounded inputs leave errors of uneven size, on which chance gains more.
            is_rounding = growth.network.error < TUNING.rounding * self.spread
            self.has_pattern = growth.gain > TUNING.chance_gain + is_rounding * self.sample.evidence / 8
            if not self.has_pattern and self.only_noise_since is None:
                self.only_noise_since, self._noise = self.sample.work, growth.network.error
                self.finish(3)

    def finish(self, count: int, largest: int = _LARGEST) -> None:
        """Turns the most promising fits into laws, if they could beat the best so far."""
        for _ in range(count):
            heaps = [heap for parts, heap in self._unfinished.items() if heap and parts <= largest]
            first = min(heaps, key=lambda heap: heap[0], default=None)
            if first and not self.is_exact and not (self.laws and first[0][0] > self.laws[0].score):
                self._finish(heapq.heappop(first)[1])

    def conclude(self) -> list[Finished]:
        """The laws that explain about as much as any fit has.

        Fits that never came down to the noise are approximations, of which only a plain one is worth having.
        """
        is_noise = self.only_noise_since is not None or self.closest.error < TUNING.rounding * self.spread
        self.finish(1, _LARGEST if is_noise else 2)
        bound = max(2 * self.closest.error, TUNING.rounding * self.spread)
        return [law for law in self.laws if law.error < bound and (is_noise or _is_plain(law.tree))]

    def closest_of_size(self, wanted: int) -> Sum:
        return self._closest_of_size.get(wanted, (0, ()))[1]

    def next_of_size(self, wanted: int, rigid: bool) -> Sum | None:
        """The closest fit of that size that has not been grown yet, unless it is too large to win."""
        if self.only_noise_since is not None and self.laws and wanted > size(self.laws[0].tree):
            return None
        waiting = self._waiting[wanted, rigid]
        return heapq.heappop(waiting)[1] if waiting else None

    def _finish(self, tree: Sum) -> None:
        law = finish(tree, self.sample)
        if law and self._is_plausible(law) and self._is_new(("law", outline(law.tree, 3))):
            self.laws = sorted([*self.laws, law])
            if law.is_exact and self.only_noise_since is None:
                self.only_noise_since = self.sample.work
            heapq.heappush(self._waiting[size(law.tree), True], (law.error, law.tree))

    def _is_plausible(self, law: Finished) -> bool:
        """Tells a law from a flexible curve, which needs odd exponents and is long for its rows."""
        exponents = _exponents(law.tree)
        odd = {exponent for exponent in exponents if exponent * 12 % 1}
        if law.error < TUNING.rounding * self.spread:
            return len(odd) <= 4
        is_short = size(law.tree) <= self.largest and law.price < 15 + self.sample.rows / 2
        is_tame = max(exponents) <= _HIGHEST_EXPONENT and (size(law.tree) == 1 or len(odd) <= 2)
        return is_short and is_tame and law.error < TUNING.loosest_law * self.spread

    def _promise(self, network: Network) -> float:
        """About the score that it would have once finished, and seldom more."""
        loose = (network.loose & network.exponents).sum()
        parts = 0.7 * law_price(network.rounded(1), self.sample) + loose / 2
        return self.sample.misfit(network.error, network.weighting) + float(parts)

    def _admit(self, network: Network) -> None:
        parts, is_rigid = network.size, network.is_rigid
        if self.is_exact or not (self._is_new((parts, is_rigid, f"{network.error:.4g}")) or network.is_exact):
            return
        tree = network.tree()
        if not all(1e-250 < abs(product.coefficient) < 1e250 for product in products(tree)):
            return
        is_leap = network.error < self.closest.error / 2
        self.closest = min(self.closest, network, key=lambda fit: fit.error)
        heapq.heappush(self._waiting[parts, is_rigid], (network.error, tree))
        is_shorter = not (self.laws and self.laws[0].is_exact) or parts <= size(self.laws[0].tree)
        if (is_leap and network.error < 1e-9 * self.spread) or (network.is_exact and is_shorter):
            self._finish(tree)
        elif network.error < TUNING.loosest_law * self.spread:
            heapq.heappush(self._unfinished[parts], (self._promise(network), tree))
        entry = network.error, tree
        self._closest_of_size[parts] = min(entry, self._closest_of_size.get(parts, entry))
        if network.error < 0.8 * self._noise:
            self.only_noise_since, self._noise = None, 0.0

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def _exponents(tree: Sum) -> list[float]:
    return [abs(e) for part in products(tree) for e in (*part.powers, *(f.exponent for f in part.factors))]


def _is_plain(tree: Sum) -> bool:
    return size(tree) == 1 or (size(tree) == 2 and not any(exponent * 2 % 1 for exponent in _exponents(tree)))


def _constant(sample: Observations, weight: Array) -> Network:
    return Network((sample.one.scaled(float(weight**2 @ sample.target / (weight @ weight))),), sample)
