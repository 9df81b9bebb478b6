"""The whole selection: a search, another if the noise proves not to be additive, and a refit to all rows."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np

from .assurance import Assurance, bound_notes
from .dataset import Dataset
from .errors import FormulabError
from .fitting.loss import LOSSES, Loss, observed, one_target, root_mean_square
from .fitting.model import Model, Models, each, one_or_several
from .fitting.sampling import sample
from .formula.soundness import check_own
from .judging.bars import check_bars
from .judging.front import Front
from .judging.groups import GroupJudge
from .judging.noise import Noise, kinds, likeliest
from .judging.rivals import doubt_of
from .outcome import Progress, Selection
from .parallel.resources import Resources
from .proposers.brief import Brief
from .proposers.sums.signs import with_plain_signs
from .restarts import lengthen
from .search import search
from .settings import Settings
from .table.names import find_name
from .tuning import TUNING


def select(data: Dataset, settings: Settings, progress: Progress | None = None) -> Selection:
    """The best model of each size, and the one to recommend."""
    check(data, settings)
    assurance, resources = Assurance(data, settings), Resources(settings)
    # A search without the requirements shows the noise, and what they cost.
    free = replace(settings, require=(), over=())
    brief = search(data, free, resources, progress, (), bool(settings.require), partial(_is_misled, data))
    noise, rows, misprints = Noise(settings.first_loss), data, np.zeros(0, dtype=int)
    required = assurance.settings if settings.require else None
    if choices := _noises(data, brief):
        brief, noise = _under_likeliest(data, brief, choices, required, progress)
    elif required:
        brief = _again(brief, data, required, progress)
    lengthen(brief, progress)
    if choices:
        values = noise.settled(sample(data, TUNING.search_rows), _closest(brief)).on(data)
        rows, misprints = noise.weighed(data, values), np.flatnonzero(noise.misprints(data, values))
    by_size = _refitted(brief.front, rows, noise.loss, assurance)
    best = next(iter(by_size.values()))
    doubt, was_cut = doubt_of(brief.front), resources.interrupted or resources.hurried
    rivals = [
        (weight, assurance.admitted(model, rows, noise.loss, is_result=False))
        for weight, model in doubt.rivals
    ]
    long_form = brief.long_form and assurance.admitted(brief.long_form, rows, noise.loss, is_result=False)
    return Selection(
        best,
        _worthwhile(by_size, best, rows, noise.loss),
        brief.candidates,
        rows,
        noise,
        misprints,
        doubt._replace(rivals=tuple((weight, each(model)[0]) for weight, model in rivals if model)),
        was_cut,
        each(long_form)[0] if long_form else None,
        (*assurance.notes(best, brief.front, rows, noise.loss, was_cut), *bound_notes(each(best)[0])),
        assurance.rules,
    )


def _noises(data: Dataset, brief: Brief) -> list[Noise]:
    """The kinds of noise to choose from. None, where plain least squares was asked for or is all there is."""
    settings = brief.settings
    if settings.loss in LOSSES or len(data.targets) > 1 or data.target.classes:
        return []
    if settings.loss == "robust":
        return list(kinds(data, is_heavy=True, may_vary=False))
    if not settings.penalty or settings.method == "lasso":
        return []
    return list(
        kinds(data, is_heavy=False, may_vary=not (settings.is_curve_fit or brief.front.is_exact_throughout))
    )


def _rows(data: Dataset, brief: Brief, stands_for_all: bool = False) -> Dataset:
    is_grouped = isinstance(brief.front.judge, GroupJudge)
    return data if is_grouped else sample(data, TUNING.search_rows, stands_for_all)


def _is_misled(data: Dataset, brief: Brief) -> bool:
    """Whether the noise is already seen to be proportional, so that the search must start anew.

    The other kinds weigh the rows by a formula's values, and so have to wait for the best formula.
    """
    choices = _noises(data, brief)
    if not any(kind.loss.is_relative for kind in choices):
        return False
    rows, model = _rows(data, brief), _closest(brief)
    # Most tables are settled by the first two kinds, additive and proportional.
    return all(
        likeliest(rows, model, some, with_pilot=True).noise.loss.is_relative
        for some in (choices[:2], choices)
    )


def _under_likeliest(
    data: Dataset, first: Brief, choices: list[Noise], required: Settings | None, progress: Progress | None
) -> tuple[Brief, Noise]:
    """The search repeated under the noise that the first one leaves, and the noise that it then leaves.

    With `required` settings, it is repeated under those in any case.
    """
    rows, own = _rows(data, first, stands_for_all=True), _rows(data, first)
    noise, predicted = likeliest(own, _closest(first), choices, with_pilot=True)
    weighed = noise.weighed(rows, predicted)
    if weighed is rows and not (noise.loss.is_relative or first.is_abandoned):
        return _again(first, data, required, progress) if required else first, noise
    if first.resources.is_over() or first.front.is_exact_throughout:
        return _again(first, data, required, progress) if required else first, choices[0]
    second = _again(first, weighed, replace(required or first.settings, loss=noise.loss.name), progress)
    return second, likeliest(own, _closest(second), choices, with_pilot=False).noise


def _again(first: Brief, data: Dataset, settings: Settings, progress: Progress | None) -> Brief:
    seeds = [entry.models for entry in first.front.leaders(TUNING.terms)]
    second = search(data, settings, first.resources, progress, seeds)
    second.candidates += first.candidates
    return second


def _closest(brief: Brief) -> Model:
    """The formula whose residuals show the noise. A requirement that the data contradict is no noise."""
    closest = brief.front.closest
    return each(closest.models if closest else brief.seeds[0])[0]


def _refitted(front: Front, data: Dataset, loss: Loss, assurance: Assurance) -> dict[int, Models]:
    """The best of each size on all rows, the best first."""
    seen, by_size = front.judge.data, dict[int, Models]()
    is_whole = loss == front.judge.loss and np.array_equal(seen.weights, data.weights)
    refusals = 0
    for entry in front.entries:
        if entry.size not in by_size and not (by_size and refusals > TUNING.refusals):
            models = entry.models if is_whole else front.judge.refit(entry.models, data, loss)
            # Without the requirements, a refit may stray to where they can no longer be met.
            for start in dict.fromkeys([models, entry.models] if assurance.rules else [models]):
                plain = start and one_or_several([with_plain_signs(model) for model in each(start)])
                if admitted := plain and assurance.admitted(plain, data, loss):
                    by_size.setdefault(each(admitted)[0].size, admitted)
                    break
                refusals += bool(assurance.rules)
    if not by_size and assurance.rules:
        assurance.refuse(front)
    if not by_size:
        raise FormulabError("every formula that was found is undefined on some row")
    return by_size


def _worthwhile(by_size: dict[int, Models], best: Models, data: Dataset, loss: Loss) -> dict[int, Models]:
    """In order of size, without those that fit no better than a shorter one."""
    if data.targets[0].classes:
        return dict(sorted(by_size.items()))
    kept, least = {}, math.inf
    tasks = [one_target(data, task) for task in range(len(data.targets))]
    for size, models in sorted(by_size.items()):
        error = math.prod(
            root_mean_square(loss.residuals(observed(task), model.predict(task.columns)), task.weights)
            for task, model in zip(tasks, each(models), strict=True)
        )
        if error < least or models is best:
            kept[size], least = models, min(error, least)
    return kept


def check(data: Dataset, settings: Settings) -> None:
    check_own(settings.operators, (*settings.force, *settings.descriptors), data.units)
    check_bars(settings)
    labels = [target.name for target in data.targets if target.classes]
    if settings.method == "lasso" and (labels or len(data.targets) > 1):
        raise FormulabError("the LASSO fits one target of numbers; use the method 'subset' for this table")
    if labels and len(data.targets) > 1:
        raise FormulabError(f"{labels[0]!r} holds classes, so it cannot share a search with other targets")
    if labels and (settings.prototype or settings.loss not in ("auto", "absolute")):
        raise FormulabError(f"{labels[0]!r} holds classes, which take neither a prototype nor a loss")
    if settings.loss == "robust" and len(data.targets) > 1:
        raise FormulabError("the robust loss fits one target; search for each target in turn")
    for task in range(len(data.targets) * (not labels)):
        settings.first_loss.check(one_target(data, task))
    for name in sorted(settings.asked_for):
        find_name(name, data.inputs, "input")
    for term in settings.force:
        if settings.prototype and not settings.prototype.may_read(0, term.names):
            slot = settings.prototype.slots[0]
            raise FormulabError(
                f"a forced term goes into the first slot, but {slot!r} may not read {term.expr}"
            )
    if settings.max_terms is not None and len(settings.force) > settings.max_terms:
        raise FormulabError(
            f"{len(settings.force)} terms are forced, but at most {settings.max_terms} are allowed"
        )
