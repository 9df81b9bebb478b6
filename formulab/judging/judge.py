"""The one judge. Every fitted formula is scored here, on the user's own loss and the same prices."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array
from descriptors.evaluation import probed
from descriptors.tree import ONE, Descriptor

from ..dataset import Dataset
from ..fitting.fit import refit
from ..fitting.linearise import linearise_at_target
from ..fitting.loss import Loss, observed, one_target
from ..fitting.model import Model, Models, Term, each, one_or_several
from ..fitting.objective import Objective, written
from ..fitting.problem import LinearProblem
from ..fitting.projection import Projection
from ..fitting.prototype import EXPONENTIAL, PLAIN, Prototype
from ..fitting.references import with_round_references
from ..fitting.solver import finite
from ..requirements.mending import Mender
from ..requirements.rules import Rules
from ..settings import Settings
from ..shapes.recognition import merely_ends
from ..tuning import TUNING
from .bars import is_permitted
from .blemishes import blemishes, is_known_product, is_pure_product
from .criterion import Criterion, Verdict, beyond_rounding, in_steps
from .leaves import Leaves
from .prices import is_pure
from .probes import POLE, far_probes, origins, overshoot, probes, weights_beside


class Entry(NamedTuple):
    """A formula that the judge has admitted. A lower score is better.

    `error` is its RMS residual over that of a constant, averaged in the log over several targets.
    """

    score: float
    models: Models
    error: float

    @property
    def size(self) -> int:
        return each(self.models)[0].size


class Judge:
    """Scores a formula by linearising it in all its fitted numbers, on the rows and on probes beside them."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        self.data, self.settings, self.loss = data, settings, settings.first_loss
        self.tasks = [one_target(data, task) for task in range(len(data.targets))]
        inputs = {name: data.columns[name] for name in data.inputs}
        self.leaves = Leaves.of(data.variables, inputs, settings)
        self.prices = self.leaves.prices
        self._plain = self._plain_problem()
        self.criterion = Criterion.of(self._plain, settings.penalty, data.groups is not None)
        self._spread = Projection(self._plain, np.ones((1, len(data))), [0]).squares
        self._far = far_probes(data.columns)
        beside = data.take(origins(inputs))
        self._beside = replace(beside, columns=beside.columns | probes(inputs))
        self._columns = {name: np.r_[data.columns[name], self._beside.columns[name]] for name in data.columns}
        # Several targets share their terms, so none may change them for its own requirements.
        kept = settings.force if len(self.tasks) == 1 else None
        self.menders = [Mender(rules, kept) for rules in Rules.of(data, settings)]

    def entry(self, models: Models) -> Entry | None:
        """The entry of the formula, or of the nearest that meets the requirements. None if it is refused."""
        mended = self.mended(models)
        entry = self.scored(mended) if mended else None
        if entry and self.menders and entry.error > TUNING.exact:
            charge = self.settings.penalty * self.criterion.evidence * self.excess(entry.models)
            return entry._replace(score=in_steps(entry.score + charge))
        return entry

    def excess(self, models: Models) -> float:
        pairs = zip(self.menders, each(models), strict=False)
        return sum(mender.rules.excess(*written(model)) for mender, model in pairs)

    def mended(self, models: Models) -> Models | None:
        """`models` itself if it meets the requirements; else the nearest that does, or None."""
        cases = zip(self.menders, each(models), self.tasks, strict=False)
        mended = tuple(mender.mended(model, task, self.loss) for mender, model, task in cases)
        if not mended or mended == each(models):
            return models
        return None if None in mended else one_or_several([model for model in mended if model])

    def suits(self, term: Term, prototype: Prototype) -> bool:
        """Whether a term may stand in its slot, and in a formula that meets the requirements."""
        return prototype.may_read(term.slot, term.descriptor.names) and (
            len(self.menders) != 1 or self.menders[0].suits(term, prototype)
        )

    def scored(self, models: Models) -> Entry | None:
        """Heedless of the requirements. None if it breaks the settings, is undefined, or is too long."""
        models = one_or_several([with_round_references(model) for model in each(models)])
        first, penalty, rows = each(models)[0], self.settings.penalty, len(self.data)
        chosen = [
            at for at, term in enumerate(first.terms) if term.descriptor not in (ONE, *self.settings.force)
        ]
        if not self._is_permitted(first, chosen):
            return None
        # A term without a fitted number cannot have been bent to the rows.
        exposed = [at for at in chosen if at not in first.exact]
        terms, width = [first.terms[at].descriptor for at in exposed], rows + len(self._beside)
        values = np.reshape([probed(term, self._columns, rows, width) for term in terms], (len(terms), width))
        if not np.abs(values[:, :rows]).max(initial=0) < 1e150:
            return None
        prices = self.prices.of_model(first, self.tasks[0].target.unit.absolute)
        is_single = first.size == len(terms) == 1 and first.prototype != EXPONENTIAL
        is_shape = is_single and self.prices.is_plain_shape(terms[0])
        poles = self._poles(terms, values) * (TUNING.known_pole if is_shape else 1.0)
        charges = penalty * (prices[exposed] + poles) + TUNING.tie_break * prices[exposed]
        if (found := self._verdict(models, exposed, charges)) is None:
            return None
        verdict, error = found
        others = np.delete(prices, exposed).sum() - TUNING.any_term * (not chosen)
        if exposed and error > TUNING.exact:
            others += self._objections(first, exposed, prices, values[:, :rows])
        # Only a shape that explains the target is favoured, since one of so many always fits some noise.
        if is_shape or (exposed and is_pure_product(first)):
            others -= TUNING.known_shape * (1 - error**4)
        score = self.criterion.evidence * verdict.misfit + verdict.price + penalty * others
        return Entry(in_steps(score), models, error)

    def _is_permitted(self, model: Model, chosen: list[int]) -> bool:
        most = self.settings.max_terms
        return (most is None or model.size <= most) and all(
            is_permitted(term.descriptor, self.settings)
            and model.prototype.may_read(term.slot, term.descriptor.names)
            for term in (model.terms[at] for at in chosen)
        )

    def _poles(self, terms: list[Descriptor], values: Array) -> Array:
        """The Jacobian shows how a term grows beside the rows, however it is written; but not its poles."""
        has_pole = ~np.isfinite(values).all(axis=1) & np.array(
            [not merely_ends(term) for term in terms], bool
        )
        return POLE * self.criterion.evidence * has_pole

    def refit(self, models: Models, data: Dataset, loss: Loss) -> Models | None:
        """The same form on other rows; None if it is undefined on one of them."""
        fitted = [refit(one_target(data, task), model, loss) for task, model in enumerate(each(models))]
        return None if None in fitted else one_or_several([model for model in fitted if model])

    def projection(self, models: Models, last: list[int], inner: bool) -> Projection | None:
        """The fit in the Jacobian's columns, which end with those of the terms at the positions `last`."""
        parts = [
            self._linearised(*case, inner) for case in zip(range(len(self.tasks)), each(models), strict=True)
        ]
        residuals, jacobian, beside, fitted = (np.array(part) for part in zip(*parts, strict=True))
        if not np.isfinite(residuals).all():
            return None
        # A first slot that no column uses tells which rows each task has.
        weights = np.concatenate([self._plain.weights, jacobian], axis=1)
        problem = replace(self._plain, weights=weights)
        beside = np.concatenate([np.ones((len(beside), 1, beside.shape[2])), beside], axis=1)

        def on(columns: Array) -> Projection:
            ones = np.ones((len(columns), weights.shape[2] + beside.shape[2]))
            return Projection(problem, ones, 1 + columns, beside, residuals)

        columns, terms = np.flatnonzero(fitted[0]), len(each(models)[0].terms)
        if len(columns) > len(self.data):
            return None
        # An inner number that only repeats what others do adds no variance; such a term is idle.
        needed = on(columns).independent
        if last and not needed[columns < terms].all():
            return None
        return on(np.r_[np.setdiff1d(columns[needed], last), last].astype(int))

    def _objections(self, model: Model, exposed: list[int], prices: Array, values: Array) -> float:
        """What speaks against an empirical formula, however well it fits. Most grow with the evidence."""
        terms = [model.terms[at].descriptor for at in exposed]
        faults = 0 if len(terms) == 1 and is_known_product(terms[0]) else sum(map(blemishes, terms))
        # Where the units single out groups, a constant with a dimension needs a reason.
        faults += bool(self.leaves.groups) and not is_pure(model, self.tasks[0].target.unit.absolute)
        share = TUNING.blemish_share * faults + TUNING.verbosity * max(0, prices.sum() - TUNING.readable)
        if len(self.tasks) == 1 and not (self.data.target.classes or self.loss.is_relative):
            share += TUNING.blow_up * overshoot(model.predict(self._far), observed(self.data))
        parts = model.coefficients[exposed, None] * values
        spread = parts.sum(axis=0).std()
        cancelling = parts.std(axis=1).max() / spread if spread and not model.prototype.slots[1:] else 1.0
        return share * self.criterion.evidence + TUNING.blemish * faults + np.log(np.fmax(1, cancelling))

    def _plain_problem(self) -> LinearProblem:
        problem = linearise_at_target(self.data, PLAIN, self.loss)
        assert problem is not None
        return problem

    def _verdict(self, models: Models, last: list[int], charges: Array) -> tuple[Verdict, float] | None:
        criterion = self.criterion
        if (fit := self.projection(models, last, inner=criterion.cautious)) is None:
            return None
        scarcity = criterion.scarcity(self._plain, fit.basis.shape[1]) if last else 1.0
        if scarcity == math.inf:
            return None
        error = math.exp(fit.misfit(fit.squares / self._spread))
        verdict = criterion.verdict(fit, scarcity * charges)
        expected = math.exp(verdict.misfit - fit.misfit(self._spread))
        if criterion.cautious and expected < TUNING.rounding:
            # Rounding is uneven by nature, which must not make the terms dearer.
            verdict = Verdict(
                verdict.misfit + beyond_rounding(expected), scarcity * charges.sum(), fit.is_exact
            )
        return verdict, error

    def _linearised(self, task: int, model: Model, inner: bool) -> tuple[Array, Array, Array, Array]:
        """The residuals, the Jacobian on the rows and on the probes, and which of its columns were fitted."""
        rows, present = self.tasks[task], np.isfinite(self.data.targets[task].values)
        objective = Objective(rows, model, self.loss, inner)
        every = np.arange(len(objective.fitted))
        residuals, jacobian = np.zeros(len(self.data)), np.zeros((len(every), len(self.data)))
        (residuals[present],), jacobian[:, present] = objective.fit.at([-1], every)
        unit = rows.target.unit
        typical = np.full(len(self._beside), unit.absolute.convert(observed(rows).mean(), unit))
        beside = replace(self._beside, targets=(replace(rows.target, values=typical),))
        if len(beside) and np.ptp(rows.weights):
            beside = replace(beside, weights=weights_beside(rows, beside, model.predict(beside.columns)))
        there = (
            Objective(beside, model, self.loss, inner).fit.at([], every)[1]
            if len(beside)
            else jacobian[:, :0]
        )
        if any(merely_ends(term.descriptor) for term in model.terms):
            there = finite(there)
        return residuals, finite(jacobian), there, objective.fitted
