"""The search for a short sum of descriptors.

Each step takes one promising formula, sweeps the space for what to add to it or swap into it, lets a beam
recombine the survivors with the best formulas so far, and tunes the numbers inside the winners.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array
from descriptors.descriptor import Descriptor

from .beam import Beam
from .factors import factors, product, sort_key
from .guards import POLE, risks
from .judge import Judge
from .operators import is_permitted
from .prices import operator_price
from .problem import LinearProblem, Term
from .projection import Projection
from .shortlist import Shortlist
from .space import ITSELF, Region, Space
from .sweep import Mapper, Survivor, Sweep
from .tuning import tune

import os

P = lambda k, d: float(os.environ.get(k, d))


class Found(NamedTuple):
    """A formula's terms, without the held ones."""

    terms: tuple[Term, ...]
    misfit: float
    price: float
    is_exact: bool


class SubsetSearch:
    """Call `step` until it returns False; `front` always holds the best formulas of each size so far."""

    def __init__(
        self, problem: LinearProblem, space: Space, held: Sequence[Term], max_terms: int, mapper: Mapper = map
    ) -> None:
        self.problem, self.space, self.held, self.max_terms = problem, space, tuple(held), max_terms
        self.mapper = mapper
        penalty = space.settings.complexity_penalty
        self.penalty = P("PEN", 0.8) if penalty is None else penalty
        self.width = int(P("W", 3)) if self.penalty else 10
        self.judge = Judge.of(problem, cautious=self.penalty > 0)
        self.front: dict[int, list[Found]] = {}
        self.screened = space.layers.size
        self.steps = 0
        self.history = {}
        self._swept: set[tuple[Term, ...]] = set()
        self._tuned: set[tuple[Term, ...]] = set()
        self._probed: dict[Descriptor, Array] = {}
        self.consider(())

    def score(self, found: Found) -> float:
        return self.judge.evidence * found.misfit + found.price

    @property
    def best(self) -> Found:
        return min((ranked[0] for ranked in self.front.values()), key=self.score)

    def step(self) -> bool:
        parent = self._next_parent()
        if parent is None:
            return False
        self._swept.add(parent.terms)
        self.steps += 1
        for terms in self._recombine(parent):
            self.consider(terms)
        size = len(parent.terms)
        for ranked in [self.front[at] for at in range(size, size + 3) if at in self.front]:
            for found in ranked[: int(P("TU", 1))]:
                self._tune(found)
        return True

    def relinearise(self, problem: LinearProblem) -> None:
        """Goes on with a better linearisation of the same rows."""
        self.problem, front, self.front = problem, self.front, {}
        for ranked in front.values():
            for found in ranked:
                self.consider(found.terms)

    def consider(self, terms: Iterable[Term]) -> None:
        """Enters a formula in the front, if it is good enough."""
        terms = tuple(sorted(terms, key=lambda term: (term.slot, sort_key(term.descriptor))))
        ranked = self.front.get(len(terms), [])
        if any(found.terms == terms for found in ranked):
            return
        probed = self._values(terms)
        if not np.isfinite(probed[:, : self.space.layers.pool.rows]).all():
            return
        fit = self.fit(terms)
        if terms and not fit.is_determined:
            return
        prices = np.array([self.space.prices.of_term(term.descriptor) for term in terms])
        prices = self.penalty * (prices + risks(probed, len(self.problem.blocks), self.judge.evidence)) + 1e-7 * prices
        found = Found(terms, self.judge.misfit(fit), self.judge.price(fit, prices), fit.is_exact)
        self.history[terms] = found
        # Formulas that fit alike are one formula written in several ways, and would crowd out the others.
        twins = [other for other in ranked if abs(other.misfit - found.misfit) < P("TW", 1e-4)]
        others = [other for other in ranked if other not in twins]
        self.front[len(terms)] = sorted([*others, min([*twins, found], key=self.score)], key=self.score)[
            : self.width
        ]

    def fit(self, terms: Sequence[Term]) -> Projection:
        terms = (*self.held, *terms)
        return Projection(self.problem, self._values(terms), [term.slot for term in terms])

    def _values(self, terms: Sequence[Term]) -> Array:
        pool = self.space.layers.pool
        for term in terms:
            if term.descriptor not in self._probed:
                self._probed[term.descriptor] = pool.probe(term.descriptor)
        return np.array([self._probed[term.descriptor] for term in terms]).reshape(-1, pool.probed.shape[1])

    def _next_parent(self) -> Found | None:
        """The best formula of each size in turn while growth pays; then the best ones that are left."""
        best = self.best
        if best.is_exact or not self.max_terms or self.steps >= self.max_terms + P("EXTRA", 4):
            return None
        size = len(best.terms)
        if self.steps <= min(size + 1, self.max_terms - 1) and self.steps in self.front:
            return self.front[self.steps][0]
        if self.steps >= size + 2 + P("EXTRA", 4) or self.space.settings.depth == 3:
            return None
        near = [found for at in (size - 1, size, size + 1) for found in self.front.get(at, [])[:2]]
        return min((found for found in near if found.terms not in self._swept), key=self.score, default=None)

    def _recombine(self, parent: Found) -> list[tuple[Term, ...]]:
        size = len(parent.terms)
        starts = [found.terms for at, ranked in self.front.items() if at >= size - 1 for found in ranked]
        known = [*self.held, *dict.fromkeys(term for terms in starts for term in terms)]
        shortlist = Shortlist(len(self.problem.blocks))
        for term, probed in zip(known, self._values(known), strict=True):
            shortlist.add_term(term, probed, self.space.prices.of_term(term.descriptor))
        layers = self.space.layers
        slots = range(self.problem.weights.shape[1])
        guesses = [Term(guess, slot) for guess in self.space.first_guesses for slot in slots]
        for term, probed in zip(guesses, self._values(guesses), strict=True):
            shortlist.add_term(term, probed, self.space.prices.of_term(term.descriptor))
        cheapest = np.argsort(layers.member_prices, kind="stable")[
            : int(P("CH", 100)) if self.penalty else 1000
        ]
        shortlist.add_survivors(layers, [Survivor(ITSELF, (at,), slot) for at in cheapest for slot in slots])
        regions = [layers]
        if self.space.settings.depth is None and size:
            regions.append(self.space.around(term.descriptor for term in parent.terms))
            self.screened += regions[-1].size
        for region in regions:
            shortlist.add_survivors(region, self._sweep(region, parent))
        candidates, term_at = shortlist.candidates(
            len(self.held), len(known), self.penalty, self.judge.evidence
        )
        beam = Beam(self.problem, candidates, self.judge, self.width)
        positions = {term: position for position, term in enumerate(known)}
        subsets = beam.search(
            min(self.max_terms, max(size + 2, len(self.best.terms))),
            [[positions[term] for term in terms] for terms in starts],
            passes=int(P("PA", 2)) if self.penalty else 4,
            pairs=(size < P("PAIRS", 2)) * (1 if self.penalty else 3),
        )
        chosen = {position for ranked in subsets.values() for subset in ranked for position in subset.members}
        terms = {position: self._tidy(term_at(position)) for position in chosen}
        return [tuple(terms[at] for at in subset.members) for ranked in subsets.values() for subset in ranked]

    def _sweep(self, region: Region, parent: Found) -> list[Survivor]:
        prices = [
            self.penalty * (region.member_prices + POLE * self.judge.evidence * has) for has in region.poles
        ]
        sweep = Sweep(
            region.pool,
            self.fit(parent.terms),
            len(self.held),
            self.judge.evidence,
            *prices,
            operator_price=lambda operator: self.penalty * operator_price(operator),
            keep=max(
                12,
                int(P("KEEP", 160) * (1 if self.penalty else 3))
                // (1 + len(parent.terms))
                // self.problem.weights.shape[1],
            ),
        )
        return sweep.survivors(region.blocks, self.mapper)

    def _tidy(self, term: Term) -> Term:
        tidy = product(factors(term.descriptor))
        return Term(tidy, term.slot) if is_permitted(tidy, self.space.settings) else term

    def _tune(self, found: Found) -> None:
        if found.terms in self._tuned or found.is_exact or not found.terms:
            return
        tuned = tune(self.problem, self.held, found.terms, self.judge.evidence, self.penalty)
        self._tuned.update([found.terms, tuned])
        if all(is_permitted(term.descriptor, self.space.settings) for term in tuned):
            self.consider(term for term in tuned if term.descriptor.names)
