"""Filling the slots of one prototype: the subset search, with each formula judged on its true error."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from descriptors.arrays import Array
from descriptors.descriptor import Applied
from descriptors.operators import DECAY, EXP, LOG

from ..dataset import Dataset
from ..errors import PrototypeError
from ..fitting.fit import fit
from ..fitting.linearise import linearise_groups
from ..fitting.loss import Loss, observed
from ..fitting.model import Model, intercepts
from ..fitting.prototype import EXPONENTIAL, PLAIN, Prototype
from ..outcome import Models, one_or_several
from ..settings import Settings
from .contest import Contest, Entry
from .judge import Judge, Verdict
from .problem import LinearProblem, Term
from .projection import Projection
from .space import Space
from .subset import SubsetSearch
from .sweep import Mapper

_MOST_TEXTBOOK_TERMS = 30
_NESTED_EXPONENTIAL = 4.0


class Attempt(SubsetSearch):
    """Sweeps with the problem linearised at the formula in hand."""

    def __init__(self, data: Dataset, prototype: Prototype, loss: Loss, space: Space, mapper: Mapper) -> None:
        self.prototype, self.loss = prototype, loss
        self.contest = Contest(data, loss, Judge(0))
        held = (*intercepts(prototype), *map(Term, space.settings.force))
        self._bases = [fit(task, prototype, held, loss) for task in self.contest.tasks]
        self._models: dict[tuple[Term, ...], Models | None] = {(): one_or_several(self._bases)}
        self._is_linear = (prototype, loss.name) in ((PLAIN, "absolute"), (EXPONENTIAL, "relative"))
        # With several slots, the best constants may lie across a pole from the best formula.
        self._restarts = len(prototype.slots) > 1 and not isinstance(self, GroupAttempt)
        super().__init__(self._first_problem(), space, held, mapper)

    def step(self) -> bool:
        if not self.steps and self.prototype in (PLAIN, EXPONENTIAL) and self.penalty:
            self._consider_textbook_fits()
        return super().step()

    def _consider_textbook_fits(self) -> None:
        """The plane or the power law, and what is left as its weakest terms go. Growth may miss these."""
        guesses = [guess for guess in self.space.first_guesses if len(guess.names) == 1]
        by_input = {
            guess.names: guess for guess in (guesses if self.prototype == EXPONENTIAL else guesses[::-1])
        }
        terms = [Term(guess) for guess in by_input.values()]
        while 0 < len(terms) <= _MOST_TEXTBOOK_TERMS and (linear := self.fit(terms)).is_determined:
            if len(terms) <= self.max_terms:
                self.consider(terms)
            del terms[int(np.argmin(linear.without_each()[len(self.held) :]))]

    def _price(self, term: Term) -> float:
        """In the exponential shape, all but a power law's logs prints inside exp: dear, and more so an exp."""
        inner = [part.operator for part in term.descriptor.walk() if isinstance(part, Applied)]
        if self.prototype != EXPONENTIAL or inner[:1] == [LOG] or not term.descriptor.names:
            return super()._price(term)
        return super()._price(term) + _NESTED_EXPONENTIAL * (
            0.5 + sum(each in (EXP, DECAY) for each in inner)
        )

    def entries(self) -> Iterator[Entry]:
        """The best formula of each size."""
        for found, *_ in self.front.values():
            if models := self._fitted(found.terms):
                yield Entry(found.score, models, found.is_exact)

    def _make_judge(self) -> Judge:
        judge = super()._make_judge()
        self.contest.judge = replace(judge, origins=self.contest.judge.origins)
        return judge

    def _focus(self, terms: Sequence[Term]) -> None:
        # A standard shape's first problem serves better than one at a formula that is still poor.
        settled = self.steps > 2 or self.prototype not in (PLAIN, EXPONENTIAL)
        if settled and not self._is_linear and (models := self._fitted(terms)):
            self.problem = self.contest.tangent(models)

    def _assess(self, terms: Sequence[Term], linear: Projection, prices: Array) -> Verdict | None:
        if self._is_linear:
            return self.judge.verdict(linear, prices)
        models = self._fitted(terms, linear)
        true = self.contest.projection(models) if models else None
        return (
            self.contest.judge.verdict(true, prices) if true and (true.is_determined or not terms) else None
        )

    def _fitted(self, terms: Sequence[Term], linear: Projection | None = None) -> Models | None:
        terms = tuple(terms)
        if terms not in self._models:
            cases = zip(
                self.contest.tasks, self._bases, (linear or self.fit(terms)).coefficients, strict=True
            )
            models = [model for case in cases if (model := self._refit(terms, *case))]
            self._models[terms] = one_or_several(models) if len(models) == len(self._bases) else None
        return self._models[terms]

    def _refit(self, terms: Sequence[Term], task: Dataset, base: Model, coefficients: Array) -> Model | None:
        starts: list[Array | Model] = [coefficients, base]
        if self._restarts:
            neutral = [1.0 if start is None else start for start in self.prototype.starts]
            starts.append(Model(base.prototype, intercepts(self.prototype), np.array(neutral)))
        best, least = None, 1.001 * base.error(task, self.loss)
        for start in starts:
            try:
                model = fit(task, self.prototype, (*self.held, *terms), self.loss, start)
            except PrototypeError:
                continue
            if (error := model.error(task, self.loss)) <= least:
                best, least = model, error
            if best and not self._restarts:
                break
        return best

    def _first_problem(self) -> LinearProblem:
        """The two standard shapes are linearised at the target itself, which is where a good fit ends."""
        if self.prototype not in (PLAIN, EXPONENTIAL):
            return self.contest.tangent(tuple(self._bases))
        problems = []
        for task in self.contest.tasks:
            true = observed(task)
            slot, slope = (true, 1) if self.prototype == PLAIN else (np.log(true), true)
            weights = np.sqrt(task.weights) * self.loss.slope(true, true) * slope
            problems.append(LinearProblem({}, (weights * slot)[None], weights[None, None], task.blocks))
        return self.contest.stacked(problems)


class GroupAttempt(Attempt):
    """Sweeps with the slots as fitted to each group, and only the inputs that are constant within groups."""

    def __init__(
        self, data: Dataset, prototype: Prototype, loss: Loss, settings: Settings, mapper: Mapper
    ) -> None:
        self._of_groups, slots = linearise_groups(data, prototype, loss)
        best = prototype.giving(data.target.unit.absolute).value(data.columns, slots[data.blocks].T)
        # What even each group's own slots leave, no choice of terms can remove.
        self._unexplained = np.nansum(data.weights * loss.residuals(observed(data), best) ** 2)
        super().__init__(data, prototype, loss, Space.of(data, settings, self._of_groups.columns), mapper)

    def _assess(self, terms: Sequence[Term], linear: Projection, prices: Array) -> Verdict | None:
        """The linear verdict, corrected for what the joint refit really leaves."""
        if not (models := self._fitted(terms, linear)):
            return None
        verdict = self.judge.verdict(linear, prices)
        left = max(self.contest.squares(models).sum() - self._unexplained, linear.squares[0])
        risk = self.judge.cautious * self.contest.share_undefined_beside(models)
        return verdict._replace(misfit=verdict.misfit + np.log(left / linear.squares[0]) / 2 + risk)

    def _first_problem(self) -> LinearProblem:
        return self._of_groups

    def _focus(self, terms: Sequence[Term]) -> None:
        """Each group's own best fit stays the place to linearise at."""
