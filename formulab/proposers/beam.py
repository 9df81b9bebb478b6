"""Subset selection among stored candidates: a beam for each size, with moves that add, swap and drop terms.

Use it on up to some thousands of candidates. `sweep` finds those among many millions.
"""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from ..fitting.problem import LinearProblem
from ..fitting.projection import Projection
from ..judging.criterion import Criterion, untied

# The pair move weighs the square of this many candidates, or of as many as have this many values.
_PAIR_CANDIDATES, _PAIR_VALUES, _STRIP = 1024, 1e7, 48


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

    @np.errstate(over="ignore")
    def __init__(
        self,
        problem: LinearProblem,
        candidates: Candidates,
        criterion: Criterion | None = None,
        width: int = 8,
        is_over: Callable[[], bool] = lambda: False,
    ) -> None:
        self.problem, self.width, self._is_over = problem, width, is_over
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
        self._weighed: dict[tuple[int, int], tuple[Array, Array]] = {}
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
                    if self._is_over():
                        break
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
        return Projection(self.problem, self._probed.take(chosen, axis=0), self.candidates.slots.take(chosen))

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
        while waiting and len(self._judged) < limit and not (best and self._is_over()):
            if len(best) == self.width and waiting[0].score >= best[-1].score:
                break
            self._admit(heapq.heappop(waiting).members)

    def _propose(self, score: float, members: Iterable[int]) -> None:
        child = Subset(score, tuple(sorted(members)))
        if math.isfinite(score) and child.members not in self._judged:
            heapq.heappush(self._waiting[len(child.members)], child)

    @np.errstate(all="ignore")
    def _changes(self, fit: Projection) -> Array:
        """The change of misfit by (move, candidate), with the criterion's charge for the probes."""
        problem, swappable = self.problem, slice(self.candidates.held, None)
        change = np.zeros((1 + fit.basis.shape[1] - self.candidates.held, len(self._values)))
        bases = fit.basis_beside(self.criterion.origins) if self.criterion.sees_probes(fit) else None
        for slot, (positions, values, beside) in enumerate(self._by_slot):
            for task, share in enumerate(problem.shares):
                vectors, squared_weight = fit.test_vectors(task, slot)
                if (task, slot) not in self._weighed:
                    weight = problem.weights[task, slot] / problem.largest_weights[task, slot]
                    there = beside if bases is None else beside * weight[self.criterion.origins]
                    self._weighed[task, slot] = np.square(values) @ squared_weight, there
                dots, (norms, there) = vectors @ values.T, self._weighed[task, slot]
                left = fit.after_moves(task, dots, norms, swappable)
                if bases is not None:
                    basis = bases[task]
                    after = fit.leverage_after_moves(task, basis, there, dots[:-1], norms, swappable)
                    before = np.vdot(basis, basis) / basis.shape[1]
                    left += np.log(
                        self.criterion.inflation(problem, after) / self.criterion.inflation(problem, before)
                    )
                change[:, positions] += share / 2 * left
        return np.where(np.isfinite(change), change, np.inf)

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
            best = smallest(row, 2 * self.width if move == 0 else 1 + self.width // 2)
            for candidate, score in zip(best.tolist(), (row[best] - refund).tolist(), strict=True):
                self._propose(score, (*kept, candidate))

    def _add_pairs(self, parent: Subset, fit: Projection) -> None:
        self._paired.add(parent.members)
        prices = self.candidates.prices
        free = np.setdiff1d(np.arange(self.candidates.held, len(prices)), parent.members)
        most = min(_PAIR_CANDIDATES, int(_PAIR_VALUES / self.problem.target.size))
        if len(free) > most:
            free = free[smallest((self.criterion.evidence * self._changes(fit)[0] + prices)[free], most)]
        if len(free) < 2:
            return
        columns = fit.outside_span(self.problem.weights[:, self.candidates.slots[free]] * self._values[free])
        margin = 1e-8 * np.linalg.norm(self.problem.weights[:, self.candidates.slots[free]], axis=2)
        columns /= np.hypot(np.linalg.norm(columns, axis=2), margin + 1e-150)[:, :, None]
        towards = columns @ (fit.residual / np.sqrt(fit.squares)[:, None])[:, :, None]
        partners, totals = np.empty(len(free), dtype=int), parent.score + prices[free]
        # A pair scores alike in either order, and strips of the upper triangle stay in the cache.
        for top in range(0, len(free), _STRIP):
            firsts, later = slice(top, top + _STRIP), slice(top, None)
            gram = columns[:, firsts] @ columns[:, later].mT
            gain = np.square(towards[:, later].mT - towards[:, firsts] * gram)
            gain /= np.subtract(1 + 1e-12, np.square(gram, out=gram), out=gram)
            left = np.fmax(np.subtract(1 - towards[:, firsts] ** 2, gain, out=gain), 1e-14, out=gain)
            scores = np.einsum(
                "t,tij->ij", self.criterion.evidence / 2 * self.problem.shares, np.log(left, out=left)
            )
            scores += prices[free[later]]
            np.fill_diagonal(scores, np.inf)
            partners[firsts] = top + scores.argmin(axis=1)
            totals[firsts] += scores.min(axis=1)
        for first in smallest(totals, 4 * self.width):
            self._propose(totals[first], (*parent.members, int(free[first]), int(free[partners[first]])))


def smallest(scores: Array, count: int) -> Array:
    """The positions of the `count` lowest scores, in no order."""
    return np.argpartition(scores, count)[:count] if len(scores) > count else np.arange(len(scores))
