"""The trees found so far: those that wait to be grown, by size, and the finished laws."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable

from descriptors.arrays import Array

from .growth import Growth
from .network import Network
from .sample import Sample
from .snapping import Finished, finish
from .tree import Sum, outline, products, size, tidy

_LARGEST = 12
# The least that a term or function is likely to cost.
_PRICE_OF_PART = 3.0
# Residuals are noise if no move promises more than this many nats.
_CHANCE_GAIN = 6.0
# A fit with more than this share of a constant's error is no law.
_LOOSEST = 0.2
_HIGHEST_EXPONENT = 12


class Pool:
    """Fits are cheap, and finishing one is dear: that waits until they have come down to the noise.

    Attributes:
        closest: The fit with the least error, whatever its price.
        spread: The error of a constant.
        laws: The finished laws, the best first.
        only_noise_since: The work done by the time that nothing but noise was left; None until then.
        has_pattern: Whether the residuals of the closest fit that was grown were more than noise.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, self.largest = sample, min(_LARGEST, max(1, sample.rows // 5))
        self.closest = min((_constant(sample, w) for w in sample.weightings), key=lambda fit: fit.error)
        self.spread, self.has_pattern = self.closest.error, True
        self.laws: list[Finished] = []
        self.only_noise_since: float | None = None
        self._noise = 0.0
        self._waiting: dict[int, list[tuple[float, Sum]]] = defaultdict(list)
        self._unfinished: list[tuple[float, Sum]] = []
        self._seen: set[object] = set()

    @property
    def is_exact(self) -> bool:
        return bool(self.laws) and self.laws[0].is_exact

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
        for rank, network in enumerate(sorted(fits, key=self._promise)):
            extra = int(network.everything.sum() - network.loose.sum())
            if rank < relaxed and extra and 3 * network.everything.sum() < self.sample.rows:
                free = Network(network.tree(), self.sample)
                if free.fit(free.everything, 8, 1e-2).error < network.error * math.exp(
                    -(2 + extra) / self.sample.rows
                ):
                    self._admit(free)
            self._admit(network)
        if self.only_noise_since is not None:
            self.finish(1)

    def observe(self, growth: Growth) -> None:
        """Learns from the moves of a close fit whether anything but noise is left."""
        if growth.network.error < 1.05 * self.closest.error:
            self.has_pattern = growth.gain > _CHANCE_GAIN
            if not self.has_pattern and self.only_noise_since is None:
                self.only_noise_since, self._noise = self.sample.work, growth.network.error
                self.finish(2)

    def finish(self, count: int, largest: int = _LARGEST) -> None:
        """Turns the most promising fits into laws, if they could beat the best so far."""
        for entry in sorted(entry for entry in self._unfinished if size(entry[1]) <= largest)[:count]:
            if not self.is_exact and not (self.laws and entry[0] > self.laws[0].score):
                self._unfinished.remove(entry)
                self._finish(entry[1])

    def next_of_size(self, wanted: int) -> Sum | None:
        """The closest fit of that size that has not been grown yet, unless it is too large to win."""
        if self.only_noise_since is not None and self.laws and wanted > size(self.laws[0].tree):
            return None
        return heapq.heappop(self._waiting[wanted])[1] if self._waiting[wanted] else None

    def _finish(self, tree: Sum) -> None:
        law = finish(tree, self.sample)
        if law and self._is_plausible(law) and self._is_new(("law", outline(law.tree, 3))):
            self.laws = sorted([*self.laws, law])
            heapq.heappush(self._waiting[size(law.tree)], (law.error, law.tree))

    def _is_plausible(self, law: Finished) -> bool:
        """Tells a law from a flexible curve, which needs odd exponents and is long for the rows that it has."""
        parts = list(products(law.tree))
        exponents = [abs(e) for part in parts for e in (*part.powers, *(f.exponent for f in part.factors))]
        odd = {exponent for exponent in exponents if exponent * 12 % 1}
        if law.error < 1e-5 * self.spread:
            return law.is_exact or len(odd) <= 4
        is_short = size(law.tree) <= self.largest and law.price < 15 + self.sample.rows / 2
        is_plain = max(exponents) <= _HIGHEST_EXPONENT and (len(parts) == 1 or len(odd) <= 2)
        return is_short and is_plain and law.error < _LOOSEST * self.spread

    def _promise(self, network: Network) -> float:
        parts = _PRICE_OF_PART * size(network.tree()) + network.loose.sum() / 2
        return self.sample.evidence * math.log(network.error) + float(parts)

    def _admit(self, network: Network) -> None:
        tree = network.tree()
        if self.is_exact or not (self._is_new((size(tree), f"{network.error:.4g}")) or network.is_exact):
            return
        if not all(1e-250 < abs(product.coefficient) < 1e250 for product in products(tree)):
            return
        heapq.heappush(self._waiting[size(tree)], (network.error, tree))
        if network.error < min(1e-9 * self.spread, self.closest.error / 2) or network.is_exact:
            self._finish(tree)
        elif network.error < _LOOSEST * self.spread:
            self._unfinished.append((self._promise(network), tree))
        self.closest = min(self.closest, network, key=lambda fit: fit.error)
        if network.error < 0.8 * self._noise:
            self.only_noise_since, self._noise = None, 0.0

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def _constant(sample: Sample, weight: Array) -> Network:
    return Network((sample.one.scaled(float(weight**2 @ sample.target / (weight @ weight))),), sample)
