"""The selection for any table: one formula, or one form with constants for each experiment."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from descriptors.arrays import Array

from .. import selection
from ..dataset import Dataset
from ..errors import FormulabError
from ..fitting.loss import LOSSES, observed
from ..fitting.model import Models
from ..fitting.solver import warm_up
from ..formula.formula import Formula
from ..formula.infix import expression_text
from ..judging.neighbours import dependence
from ..judging.noise import Noise
from ..judging.outliers import robust_deviations, wild_rows
from ..judging.rivals import Doubt
from ..outcome import Progress, Selection
from ..parallel.resources import Resources
from ..settings import Settings
from ..tuning import TUNING
from .candidates import candidates
from .family import Family, Solution
from .ranking import FEW, Contest, Ranked
from .sharing import best_sharing
from .writing import written

# A small difference between experiments shows only among many, so what they share is decided on this many.
_MANY = 60
# Forms within this many nats of the best are named.
_CLOSE = 3.0


@dataclass(frozen=True, kw_only=True)
class FamilySelection(Selection):
    """`best` only stands for the form of `family`."""

    family: Formula
    contest: Contest
    # The forms that come close, with their odds against the best.
    close: tuple[tuple[float, Ranked], ...]

    @np.errstate(all="ignore")
    def rivals(self) -> list[tuple[float, Formula]]:
        total = 1 + sum(odds for odds, _ in self.close)
        fits = [(odds, _on_all_rows(self.contest, one, one.solution.own)[:2]) for odds, one in self.close]
        return [(round(odds / total, 4), written(*fit)) for odds, fit in fits if fit[1].cost < math.inf]

    def formula(self, models: Models) -> Formula:
        return self.family


def select(data: Dataset, settings: Settings, progress: Progress | None = None) -> Selection:
    """If the experiments prove to need no constants of their own, it is the selection on all rows alike."""
    warm_up()
    if data.experiments is None:
        return selection.select(data, settings, progress)
    selection.check(data, settings)
    resources = Resources(settings)
    with np.errstate(all="ignore"):
        if found := _of_experiments(data, settings, resources, progress):
            return found
    left = None if settings.max_seconds is None else max(0.0, resources.deadline - time.monotonic())
    alike = selection.select(
        data, replace(settings, max_seconds=0 if resources.interrupted else left), progress
    )
    note = f"No form does better with constants for each {data.per!r}."
    return replace(alike, notes=(*alike.notes, *[note] * (not alike.interrupted)))


def _of_experiments(
    data: Dataset, settings: Settings, resources: Resources, progress: Progress | None
) -> FamilySelection | None:
    contest = Contest(data, settings, settings.first_loss)
    # Terms in a slot could only imitate the experiments' own constants.
    terms = 0 if settings.prototype and settings.max_terms is None else settings.max_terms
    forms, weighed = candidates(
        data, replace(settings, loss=contest.loss.name, max_terms=terms), resources, progress
    )
    ranked = contest.ranked(forms)
    if ranked and settings.loss == "auto" and not settings.prototype and _is_proportional(ranked[0]):
        contest = replace(contest, loss=LOSSES["relative"])
        ranked = contest.ranked(forms)
    if contest.given and not ranked:
        cause = "its rows are too few" + ", or the fit breaks a requirement" * bool(settings.require)
        raise FormulabError(f"the prototype cannot be fitted to each {data.per!r}: {cause}")
    if not ranked:
        return None
    best, own = ranked[0], ranked[0].solution.own
    if len(data.experiment_labels) > FEW and not contest.given:
        own = best_sharing(contest.family(best.candidate, contest.some(_MANY))).own
    if not own:
        return None
    family, solution, misprints = _on_all_rows(contest, best, own)
    if solution.cost == math.inf:
        return None
    formula = written(family, solution)
    if settings.require and (broken := contest.broken(formula)):
        raise FormulabError(f"with the constants of some {data.per!r}, the best form breaks '{broken}'")
    is_exact = solution.cost < family.floor
    close = [one for one in ranked[1:] if one.score < best.score + _CLOSE and _differs(one, best)][:3] * (
        not is_exact
    )
    others = "; ".join(expression_text(one.candidate.form.tree) for one in close)
    return FamilySelection(
        best.candidate.model,
        {best.candidate.model.size: best.candidate.model},
        weighed,
        family.data,
        Noise(contest.loss, spares_misprints=settings.loss not in LOSSES),
        misprints,
        Doubt((), 1.0 if is_exact else _dependence(best), is_exact, bool(close)),
        resources.interrupted or resources.hurried,
        notes=(f"Other forms fit the experiments about as well: {others}.",) * bool(close)
        + ("The requirements were checked on a grid, for each experiment.",) * bool(settings.require),
        family=formula,
        contest=contest,
        close=tuple((math.exp((best.score - one.score) / TUNING.temperature), one) for one in close),
    )


def _on_all_rows(contest: Contest, best: Ranked, own: frozenset[str]) -> tuple[Family, Solution, Array]:
    """The fit without the misprints, whose positions come last."""
    data, start = contest.data, np.median(best.solution.values, axis=0)

    def fitted(rows: Dataset) -> tuple[Family, Solution]:
        family = contest.family(best.candidate, rows)
        return family, family.together(own, family.one_by_one(own, start, best.solution.values))

    family, solution = fitted(data)
    wild = wild_rows(robust_deviations(family.residuals(solution), np.array([0, family.floor**0.5])))
    if contest.settings.loss in LOSSES or solution.cost < family.floor or not wild.any():
        return family, solution, np.zeros(0, dtype=int)
    return *fitted(data.take(~wild)), np.flatnonzero(wild)


def _is_proportional(best: Ranked) -> bool:
    """By the likelihood of the best form under either noise."""
    data, true = best.family.data, observed(best.family.data)
    if true.min() <= 0 or data.target.sigma is not None or best.solution.cost <= best.family.floor:
        return False
    relative = Family(best.candidate.form, data, LOSSES["relative"]).together(
        best.solution.own, best.solution
    )
    gain = len(data) / 2 * (np.log(best.solution.cost) - np.log(relative.cost)) - np.log(true).sum()
    return bool(gain > TUNING.noise * _dependence(best))


def _dependence(best: Ranked) -> float:
    """The median over the experiments."""
    data, residuals = best.family.data, best.family.residuals(best.solution)
    names = [column.name for column in best.candidate.form.formula.inputs]
    parts = [data.experiments == code for code in best.family.present]
    return float(np.median([dependence(data.take(rows), residuals[rows], names) for rows in parts]))


def _differs(one: Ranked, other: Ranked) -> bool:
    """Whether it is another curve: neither the same one written in another way nor a longer one."""
    return len(one.family.names) <= len(other.family.names) and not math.isclose(
        one.solution.cost, other.solution.cost, rel_tol=1e-4
    )
