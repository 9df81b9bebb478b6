"""Subset selection among stored candidates: a beam for each size, with moves that add, swap and drop terms.

Use it on up to some thousands of candidates. `sweep` finds those among many millions.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from ..fitting.problem import LinearProblem
from ..fitting.projection import Projection
from ..judging.criterion import Criterion, untied

# The pair move weighs the square of this many candidates.
_PAIR_CANDIDATES = 1024


@dataclass(frozen=True)
class Candidates:
    """Terms to choose from. The first `held` are in every subset, as intercepts and forced terms are.

    Attributes:
        values: The descriptors' values, unweighted and finite, with shape (candidates, rows). Their
            values on probes may follow.
        slots: The slot of each.
        prices: What each adds to a subset's score.
    """

    values: Array
    slots: Array
    prices: Array
    held: int = 0


class Subset(NamedTuple):
    """Positions among the candidates, without the held ones. A lower score is better."""

    score: float
    members: tuple[int, ...]


class Beam:
    """Keeps the `width` best subsets of each size, and expands each of them once."""

    def __init__(
        self,
        problem: LinearProblem,
        candidates: Candidates,
        criterion: Criterion | None = None,
        width: int = 8,
    ) -> None:
        self.problem, self.width = problem, width
        self.candidates = replace(candidates, prices=untied(candidates.prices))
        self.criterion = criterion or Criterion(len(problem.blocks))
        self.best: dict[int, list[Subset]] = defaultdict(list)
        rows = len(problem.blocks)
        self._probed = candidates.values / (
            np.abs(candidates.values[:, :rows]).max(axis=1, keepdims=True) + 1e-300
        )
        self._values = self._probed[:, :rows]
        in_slots = [np.flatnonzero(candidates.slots == slot) for slot in range(problem.weights.shape[1])]
        self._by_slot = [(at, self._values[at], self._probed[at, rows:]) for at in in_slots]
        self._norms: dict[tuple[int, int], Array] = {}
        self._waiting: dict[int, list[Subset]] = defaultdict(list)
        self._fits: dict[tuple[int, ...], Projection] = {}
        self._judged: set[tuple[int, ...]] = set()
        self._paired: set[tuple[int, ...]] = set()

    def search(
        self, max_terms: int, starts: Iterable[Sequence[int]] = ((),), passes: int = 4, pairs: int = 1
    ) -> dict[int, list[Subset]]:
        """The best subsets of each size, best first.

        The `pairs` best of each size are also tried with every two more terms, which finds terms that are
        of use only together. The search ends at the first size that fits exactly.
        """
        for members in starts:
            self._admit(tuple(sorted(members)))
        for _ in range(passes):
            for size in range(max_terms + 1):
                self._judge_waiting(size)
                for rank, subset in enumerate(list(self.best[size])):
                    if (fit := self._fits.pop(subset.members, None)) is not None:
                        max_terms = min(size, max_terms) if fit.is_exact else max_terms
                        self._expand(subset, fit)
                    if rank < pairs and size + 2 <= max_terms and subset.members not in self._paired:
                        self._add_pairs(subset, fit or self.fit(subset.members))
        for size in range(max_terms + 1):
            self._judge_waiting(size)
        return {size: best for size, best in sorted(self.best.items()) if best and size <= max_terms}

    def fit(self, members: Sequence[int]) -> Projection:
        """The fit on the held candidates and these, each scaled to a largest value of 1."""
        chosen = [*range(self.candidates.held), *members]
        return Projection(self.problem, self._probed[chosen], self.candidates.slots[chosen])

    def _admit(self, members: tuple[int, ...]) -> None:
        if members in self._judged:
            return
        self._judged.add(members)
        fit = self.fit(members)
        if not fit.is_determined:
            return
        best = self.best[len(members)]
        price = self.criterion.price(fit, self.candidates.prices[list(members)])
        best.append(Subset(self.criterion.score(fit) + price, members))
        best.sort()
        self._fits[members] = fit
        if len(best) > self.width:
            self._fits.pop(best.pop().members, None)

    def _judge_waiting(self, size: int) -> None:
        """Fits the most promising children directly: their estimates ignore leverage and lose digits."""
        waiting, best, limit = self._waiting[size], self.best[size], len(self._judged) + 3 * self.width
        while waiting and len(self._judged) < limit:
            if len(best) == self.width and waiting[0].score >= best[-1].score:
                break
            self._admit(heapq.heappop(waiting).members)

    def _propose(self, score: float, members: Iterable[int]) -> None:
        child = Subset(score, tuple(sorted(members)))
        if np.isfinite(score) and child.members not in self._judged:
            heapq.heappush(self._waiting[len(child.members)], child)

    @np.errstate(all="ignore")
    def _changes(self, fit: Projection) -> Array:
        """The change of misfit by (move, candidate), with the criterion's charge for the probes."""
        problem, swappable = self.problem, slice(self.candidates.held, None)
        change = np.zeros((1 + fit.basis.shape[1] - self.candidates.held, len(self._values)))
        weights = problem.weights[:, :, self.criterion.origins] if self.criterion.sees_probes(fit) else None
        for slot, (positions, values, beside) in enumerate(self._by_slot):
            for task, share in enumerate(problem.shares):
                vectors, squared_weight = fit.test_vectors(task, slot)
                if (task, slot) not in self._norms:
                    self._norms[task, slot] = np.square(values) @ squared_weight
                dots, norms = vectors @ values.T, self._norms[task, slot]
                left = fit.after_moves(task, dots, norms, swappable)
                if weights is not None:
                    basis = fit.basis_beside(self.criterion.origins)[task]
                    there = beside * (weights[task, slot] / problem.largest_weights[task, slot])
                    after = fit.leverage_after_moves(task, basis, there, dots[:-1], norms, swappable)
                    before = np.square(basis).sum(axis=0).mean()
                    left += np.log(
                        self.criterion.inflation(problem, after) / self.criterion.inflation(problem, before)
                    )
                change[:, positions] += share / 2 * left
        return np.nan_to_num(change, nan=np.inf)

    def _expand(self, parent: Subset, fit: Projection) -> None:
        members, prices, held = parent.members, self.candidates.prices, self.candidates.held
        scores = parent.score + self.criterion.evidence * self._changes(fit) + prices
        scores[:, [*range(held), *members]] = np.inf
        drops = parent.score + self.criterion.evidence * fit.without_each()[held:]
        for move, row in enumerate(scores):
            kept = members if move == 0 else members[: move - 1] + members[move:]
            refund = prices[members[move - 1]] if move else 0
            if move:
                self._propose(drops[move - 1] - refund, kept)
            for candidate in smallest(row, 2 * self.width if move == 0 else 1 + self.width // 2).tolist():
                self._propose(row[candidate] - refund, (*kept, candidate))

    def _add_pairs(self, parent: Subset, fit: Projection) -> None:
        self._paired.add(parent.members)
        prices = self.candidates.prices
        free = np.setdiff1d(np.arange(self.candidates.held, len(prices)), parent.members)
        if len(free) > _PAIR_CANDIDATES:
            free = free[
                smallest((self.criterion.evidence * self._changes(fit)[0] + prices)[free], _PAIR_CANDIDATES)
            ]
        if len(free) < 2:
            return
        columns = fit.outside_span(self.problem.weights[:, self.candidates.slots[free]] * self._values[free])
        margin = 1e-8 * np.linalg.norm(self.problem.weights[:, self.candidates.slots[free]], axis=2)
        columns /= np.hypot(np.linalg.norm(columns, axis=2), margin + 1e-150)[:, :, None]
        towards = columns @ (fit.residual / np.sqrt(fit.squares)[:, None])[:, :, None]
        gram = columns @ columns.mT
        left = 1 - towards**2 - np.square(towards.mT - towards * gram) / (1 + 1e-12 - np.square(gram))
        scores = self.criterion.evidence * fit.misfit(np.fmax(left, 1e-14)) + prices[free]
        np.fill_diagonal(scores, np.inf)
        partners, totals = scores.argmin(axis=1), parent.score + scores.min(axis=1) + prices[free]
        for first in smallest(totals, 4 * self.width):
            self._propose(totals[first], (*parent.members, int(free[first]), int(free[partners[first]])))


def smallest(scores: Array, count: int) -> Array:
    """The positions of the `count` lowest scores, in no order."""
    return np.argpartition(scores, count)[:count] if len(scores) > count else np.arange(len(scores))
