"""The selector of Liu et al. (2019): a LASSO over a pool of descriptors, shortened and refitted."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from descriptors.descriptor import ONE
from descriptors.pool import Pool

from ..dataset import Dataset
from ..errors import FormulabError
from ..fitting.fit import fit
from ..fitting.linearise import constant_within_groups, linearise, linearise_groups
from ..fitting.loss import LOSSES
from ..fitting.model import Model, intercepts
from ..fitting.prototype import EXPONENTIAL, PLAIN, Prototype
from ..outcome import Progress, Selection
from ..search.operators import is_permitted
from ..search.prices import Prices
from ..search.problem import LinearProblem, Term
from ..settings import Settings
from .penalty import Watch
from .pool import grow_pool, lasso_grammar
from .problems import first_problem, sample_rows, slot_problems
from .shortening import Shortener, ShortForm
from .stand_ins import stand_ins
from .survivors import Regression

DEFAULT_TERMS = 5
_LINEARISATIONS = 3


class _Round(NamedTuple):
    """What one pass of the LASSO gave."""

    short_forms: list[ShortForm]
    long_form: Model
    candidates: int

    @property
    def best(self) -> ShortForm:
        return min(self.short_forms, key=lambda form: form.score)


def select_lasso(data: Dataset, settings: Settings, progress: Progress | None = None) -> Selection:
    """The short forms by size, the best of them, and the LASSO's own long form."""
    if len(data.targets) > 1 or data.target.classes:
        raise FormulabError("the LASSO fits one target of numbers; use the method 'subset' for this table")
    search = _Search(data, settings, progress)
    rounds = list(search.rounds())
    winner = min(rounds, key=lambda each: each.best.score)
    forms = sorted((form for each in rounds for form in each.short_forms), key=lambda form: -form.score)
    by_size = dict(sorted({form.model.size: form.model for form in forms}.items()))
    if search.sample is not data:
        by_size = {size: fit(data, m.prototype, m.terms, search.loss, m) for size, m in by_size.items()}
    best = by_size[winner.best.model.size]
    return Selection(best, {**by_size}, winner.candidates, search.watch.interrupted, winner.long_form)


class _Search:
    def __init__(self, data: Dataset, settings: Settings, progress: Progress | None) -> None:
        self.data, self.settings, self.loss = data, settings, LOSSES[settings.loss]
        seconds = math.inf if settings.max_seconds is None else settings.max_seconds
        self.watch = Watch(progress, time.monotonic() + seconds)
        self.leaves = [*data.variables, *settings.descriptors]
        self.forced = tuple(Term(term) for term in dict.fromkeys(settings.force) if term != ONE)
        most = DEFAULT_TERMS if settings.max_terms is None else settings.max_terms
        self.free_terms = max(0, most - len(self.forced))
        self.sample = data

    def rounds(self) -> Iterator[_Round]:
        prototype = self.settings.prototype
        if prototype is not None and self.data.groups is not None:
            constant = set(constant_within_groups(self.data))
            if all(term.descriptor.names <= constant for term in self.forced):
                joint, fitted = linearise_groups(self.data, prototype, self.loss)
                yield self._round(prototype, joint, slot_problems(joint, fitted))
                return
        shapes = [PLAIN, EXPONENTIAL] if self.settings.loss == "relative" else [PLAIN]
        rows = sample_rows(self.data)
        # A survivor that is undefined on a row outside the sample sends that row in, for a new search.
        while True:
            self.sample = self.data if len(rows) == len(self.data) else self.data.take(rows)
            rounds = [
                each for shape in ([prototype] if prototype else shapes) for each in self._iterate(shape)
            ]
            terms = {term.descriptor for each in rounds for term in _all_terms(each)}
            sound = [np.isfinite(term.evaluate(self.data.columns)) for term in terms]
            failing = [int(np.argmin(each)) for each in sound if not each.all()]
            if np.isin(failing, rows).all():
                yield from rounds
                return
            rows = np.union1d(rows, failing)

    def _iterate(self, prototype: Prototype) -> Iterator[_Round]:
        """All slots in one LASSO, linearised anew at its result for as long as that helps."""
        problem, score = first_problem(self.sample, prototype, self._held(prototype), self.loss), math.inf
        for _ in range(_LINEARISATIONS):
            yield (result := self._round(prototype, problem, [problem]))
            tangent = linearise(self.sample, result.best.model, self.loss)
            unchanged = np.allclose(tangent.weights, problem.weights, 0.1, 0)
            if unchanged or self.watch.interrupted or result.best.score > score - 1:
                return
            problem, score = tangent, result.best.score

    def _round(self, prototype: Prototype, joint: LinearProblem, parts: Sequence[LinearProblem]) -> _Round:
        """A LASSO for each of the parts, and the short forms of all their survivors on the joint problem."""
        held, settings = self._held(prototype), self.settings
        start = fit(self.sample, prototype, held, self.loss)

        def regressions(pool: Pool) -> Iterator[Regression]:
            for part in parts:
                if own := [term for term in held if part.weights[0, term.slot].any()]:
                    yield Regression(part, pool, own)

        pool = grow_pool(
            [leaf for leaf in self.leaves if leaf.names <= set(joint.columns)],
            parts[0].columns,
            lasso_grammar(settings),
            lambda pool: np.max([each.promise() for each in regressions(pool)], axis=0),
        )
        found = dict(zip(held, start.coefficients, strict=True))
        for regression in regressions(pool) if len(pool) else ():
            found |= regression.survivors(self.watch, _threads(settings.n_jobs))
        kept = tuple(term for term, coefficient in found.items() if coefficient or term in held)
        long_form = Model(start.prototype, kept, np.array([found[term] for term in kept]))

        plain = [term for term in stand_ins(found, pool, prototype, joint) if self._permits(term)]
        terms = list(dict.fromkeys([*found, *plain]))
        penalty = 1.0 if settings.complexity_penalty is None else settings.complexity_penalty
        shortener = Shortener(
            self.sample, self.loss, Prices(frozenset(self.leaves)), penalty, self.free_terms, self._permits
        )
        forms = shortener.shorten(joint, terms, len(held), long_form)
        return _Round(forms or [ShortForm(math.inf, start)], long_form, len(pool))

    def _permits(self, term: Term) -> bool:
        """Whether a term from outside the pool keeps to the user's bars and depth."""
        return is_permitted(term.descriptor, self.settings)

    def _held(self, prototype: Prototype) -> tuple[Term, ...]:
        return (*intercepts(prototype), *self.forced)


def _all_terms(result: _Round) -> list[Term]:
    return [*result.long_form.terms, *(term for form in result.short_forms for term in form.model.terms)]


def _threads(jobs: int | None) -> int:
    """As scikit-learn counts jobs, but all cores by default."""
    jobs = -1 if jobs is None else jobs
    return jobs if jobs > 0 else max(1, (os.cpu_count() or 1) + 1 + jobs)
