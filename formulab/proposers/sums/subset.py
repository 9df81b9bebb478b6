"""The search for a short sum of descriptors.

Each step takes one promising formula, sweeps the space for what to add to it or swap into it, lets a beam
recombine the survivors with the best formulas so far, and tunes the numbers inside the winners.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array
from descriptors.factors import factors, product_of_powers, sort_key
from descriptors.tree import Descriptor

from ...fitting.inner import fitted_parts
from ...fitting.model import Model, Models, Term, one_or_several
from ...fitting.problem import LinearProblem
from ...fitting.projection import Projection
from ...fitting.prototype import PLAIN
from ...judging.bars import is_permitted
from ...judging.criterion import Criterion, Verdict, in_steps
from ...tuning import TUNING
from ..beam import Beam
from ..exponents import tune
from ..features import without_shifts
from .bending import bent
from .shortlist import Shortlist
from .space import ITSELF, Region, Space
from .sweep import Mapper, Survivor, Sweep

_TUNED_PER_SIZE, _BENDS = 2, 2
_SAME_MISFIT = 1e-4


class _Breadth(NamedTuple):
    width: int
    passes: int
    pairs: int
    survivors: int
    simplest: int
    extra_steps: int


# Without prices there is no simple formula to steer for, so each step has to be wider.
_PRICED = _Breadth(width=4, passes=2, pairs=1, survivors=400, simplest=100, extra_steps=10)
_PLAIN = _Breadth(width=10, passes=4, pairs=3, survivors=500, simplest=1000, extra_steps=4)


class Found(NamedTuple):
    """A formula's terms, without the held ones. Its score includes its price."""

    terms: tuple[Term, ...]
    score: float
    misfit: float
    is_exact: bool


class SubsetSearch:
    """Call `step` until it returns False; `ranked` always holds the best formulas of each size so far."""

    prototype, is_restricted = PLAIN, False

    def __init__(
        self,
        problem: LinearProblem,
        space: Space,
        held: Sequence[Term],
        criterion: Criterion,
        mapper: Mapper = map,
    ) -> None:
        self.problem, self.space, self.held = problem, space, tuple(held)
        self.criterion, self.mapper, settings = criterion, mapper, space.settings
        wanted = (TUNING.terms if settings.max_terms is None else settings.max_terms) - len(settings.force)
        # At least two rows stay over, to show what the coefficients are worth.
        self.max_terms = max(0, min(wanted, int(problem.counts.min()) - len(held) - 2))
        self.breadth = _PRICED if criterion.cautious else _PLAIN
        self.most_steps = self.max_terms + self.breadth.extra_steps
        self.ranked: dict[int, list[Found]] = {}
        self.screened = space.layers.size
        self.steps = self._improved = 0
        self.patience = TUNING.patience
        # Whether a step must be cut short.
        self.is_overdue: Callable[[], bool] = lambda: False
        self._swept: set[tuple[Term, ...]] = set()
        self._considered: set[tuple[Term, ...]] = set()
        self._tuned: set[tuple[tuple[Term, ...], bool]] = set()
        self._probed: dict[Descriptor, Array] = {}
        self.consider(())

    @property
    def best(self) -> Found:
        return min((ranked[0] for ranked in self.ranked.values()), key=_by_score)

    def step(self) -> bool:
        parent, before = self._next_parent(), self.best.score
        if parent is None:
            return False
        self._swept.add(parent.terms)
        self.steps += 1
        self._focus(parent.terms)
        for terms in self._recombine(parent):
            self.consider(terms)
            if self.is_overdue() and self.best.score < before:
                break
        for size in range(len(parent.terms), len(parent.terms) + 3):
            for rank, found in enumerate(self.ranked.get(size, [])[:_TUNED_PER_SIZE]):
                self._tune(found, bend=False)
                if rank == 0 and self.space.settings.depth is None:
                    self._tune(found, bend=True)
        if self.best.score < before - 0.5:
            self._improved = self.steps
        return True

    def consider(self, terms: Iterable[Term]) -> None:
        """Ranks a formula, if it is good enough."""
        terms = tuple(sorted(terms, key=lambda term: (term.slot, sort_key(term.descriptor))))
        probed, rows = self._values(terms), len(self.problem.blocks)
        if (
            terms in self._considered
            or not all(map(self.suits, terms))
            or not np.abs(probed[:, :rows]).max(initial=0) < 1e150
        ):
            return
        self._considered.add(terms)
        numbers = len(self.held) + sum(1 + len(fitted_parts(term.descriptor)) for term in terms)
        scarcity = self.criterion.scarcity(self.problem, numbers) if terms else 1.0
        charges = scarcity * self.criterion.charges(np.array(list(map(self._price, terms))), probed, rows)
        fit = self.fit(terms)
        is_sound = scarcity < np.inf and (fit.is_determined or not terms)
        if not is_sound or (verdict := self._assess(terms, fit, charges)) is None:
            return
        score = in_steps(self.criterion.evidence * verdict.misfit + verdict.price)
        found = Found(terms, score, verdict.misfit, verdict.is_exact)
        ranked = self.ranked.get(len(terms), [])
        may_rank = len(ranked) < self.breadth.width or score < ranked[-1].score
        if may_rank and (more := self._surcharge(terms, fit)):
            found = Found(terms, score + self.criterion.evidence * more, verdict.misfit + more, False)
        # Formulas that fit alike are one formula written in several ways, and would crowd out the others.
        alike = _SAME_MISFIT * self.criterion.penalty + 1e-9
        twins = [other for other in ranked if abs(other.misfit - found.misfit) < alike]
        ranked = [*(other for other in ranked if other not in twins), min([*twins, found], key=_by_score)]
        self.ranked[len(terms)] = sorted(ranked, key=_by_score)[: self.breadth.width]
        if found.is_exact and terms:
            # An exact fit ends the search, so its idle terms must go now.
            idlest = int(np.argmin(fit.without_each()[len(self.held) :]))
            self.consider(terms[:idlest] + terms[idlest + 1 :])

    def proposals(self) -> Iterator[Models]:
        """The best formula of each size, and those that are close to the best of all."""
        for first, *others in self.ranked.values():
            for found in (
                first,
                *(other for other in others if other.score < self.best.score + TUNING.close),
            ):
                is_wanted = found is self.best or not self.is_overdue()
                if is_wanted and (models := self.models(found.terms)):
                    yield models

    def models(self, terms: Sequence[Term], linear: Projection | None = None) -> Models | None:
        """The held terms and these, fitted. A subclass whose problem is only a linearisation refits."""
        fitted = (linear or self.fit(terms)).coefficients
        return one_or_several([Model(self.prototype, (*self.held, *terms), each) for each in fitted])

    def fit(self, terms: Sequence[Term]) -> Projection:
        terms = (*self.held, *terms)
        return Projection(self.problem, self._values(terms), [term.slot for term in terms])

    def suits(self, term: Term) -> bool:
        """Whether a term is worth trying. A subclass knows of its slots' columns, and of requirements."""
        return True

    def _surcharge(self, terms: Sequence[Term], linear: Projection) -> float:
        """What meeting the requirements adds to a formula's misfit."""
        return 0.0

    def _price(self, term: Term) -> float:
        return self.space.prices.of_term(term.descriptor, self.prototype)

    def _assess(self, terms: Sequence[Term], linear: Projection, charges: Array) -> Verdict | None:
        """A subclass whose problem is only a linearisation judges the true fit here."""
        return self.criterion.verdict(linear, charges)

    def _focus(self, terms: Sequence[Term]) -> None:
        """Called before the search looks around a formula, for a subclass to linearise its problem there."""

    def _values(self, terms: Sequence[Term]) -> Array:
        pool = self.space.layers.pool
        for term in terms:
            if term.descriptor not in self._probed:
                self._probed[term.descriptor] = pool.probe(term.descriptor)
        return np.array([self._probed[term.descriptor] for term in terms]).reshape(-1, pool.probed.shape[1])

    def _next_parent(self) -> Found | None:
        """The best formula of each size in turn while growth pays; then the best ones that are left."""
        best = self.best
        if best.is_exact or not self.max_terms or self.steps >= self.most_steps:
            return None
        size = len(best.terms)
        if self.steps <= min(size + 1, self.max_terms - 1) and self.steps in self.ranked:
            return self.ranked[self.steps][0]
        if self.steps > self._improved + self.patience or self.space.is_vast:
            return None
        near = [found for at in range(size - 2, size + 2) for found in self.ranked.get(at, [])[:2]]
        return min((found for found in near if found.terms not in self._swept), key=_by_score, default=None)

    def _recombine(self, parent: Found) -> list[tuple[Term, ...]]:
        size = len(parent.terms)
        starts = [found.terms for at, ranked in self.ranked.items() if at >= size - 1 for found in ranked]
        known = [*self.held, *dict.fromkeys(term for terms in starts for term in terms)]
        candidates, term_at = self._shortlist(known, parent).candidates(
            len(self.held), len(known), self.criterion, self.suits if self.is_restricted else None
        )
        positions = {term: position for position, term in enumerate(known)}
        subsets = Beam(self.problem, candidates, self.criterion, self.breadth.width, self.is_overdue).search(
            min(self.max_terms, max(size + 2, len(self.best.terms))),
            [[positions[term] for term in terms] for terms in starts],
            self.breadth.passes,
            self.breadth.pairs if size < 2 else 0,
        )
        chosen = [subset.members for ranked in subsets.values() for subset in ranked]
        terms = {position: self._tidy(term_at(position)) for position in set().union(*chosen)}
        return [tuple(terms[position] for position in members) for members in chosen]

    def _shortlist(self, known: list[Term], parent: Found) -> Shortlist:
        shortlist, layers = Shortlist(len(self.problem.blocks)), self.space.layers
        slots = range(self.problem.weights.shape[1])
        terms = [*known, *(Term(guess, slot) for guess in self.space.first_guesses for slot in slots)]
        for term, probed in zip(terms, self._values(terms), strict=True):
            shortlist.add_term(term, probed, self._price(term))
        simplest = np.argsort(layers.member_prices, kind="stable")[: self.breadth.simplest]
        shortlist.add_survivors(layers, [Survivor(ITSELF, (at,), slot) for at in simplest for slot in slots])
        shortlist.add_survivors(layers, self._sweep(layers, parent))
        if self.space.settings.depth is None and parent.terms:
            around = self.space.around(tuple(term.descriptor for term in parent.terms))
            self.screened += around.size
            shortlist.add_survivors(around, self._sweep(around, parent))
        return shortlist

    def _sweep(self, region: Region, parent: Found) -> list[Survivor]:
        moves = (1 + len(parent.terms)) * self.problem.weights.shape[1]
        keep = max(12, self.breadth.survivors // moves)
        sweep = Sweep(
            region,
            self.fit(parent.terms),
            len(self.held),
            self.criterion.evidence,
            self.criterion.penalty,
            keep,
        )
        return sweep.survivors(self.mapper)

    def _tidy(self, term: Term) -> Term:
        tidy = product_of_powers(factors(term.descriptor))
        return Term(tidy, term.slot) if is_permitted(tidy, self.space.settings) else term

    def _tune(self, found: Found, bend: bool) -> None:
        if found.is_exact or not found.terms or (found.terms, bend) in self._tuned or self.is_overdue():
            return
        self._tuned.add((found.terms, bend))
        self._focus(found.terms)
        terms = bent(self.problem, self.held, found.terms, self.space.bases, _BENDS) if bend else found.terms
        tuned = tune(self.problem, self.held, terms, self.criterion)
        plainer = [Term(without_shifts(term.descriptor, self.problem.columns), term.slot) for term in tuned]
        for variant in (tuned, plainer):
            if all(is_permitted(term.descriptor, self.space.settings) for term in variant):
                self.consider(term for term in variant if term.descriptor.names)


def _by_score(found: Found) -> float:
    return found.score
