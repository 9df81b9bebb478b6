"""One search: the proposers take their turns, and the front's best are refitted to all rows."""

from __future__ import annotations

import math
from contextlib import closing
from dataclasses import replace
from itertools import islice

from .dataset import Dataset
from .errors import FormulabError
from .fitting.linearise import fits_each_group
from .fitting.loss import LOSSES, observed, one_target, root_mean_square
from .fitting.model import Models, each, one_or_several
from .fitting.sampling import sample, sample_groups
from .formula.soundness import check_own
from .judging.bars import check_bars
from .judging.classes import ClassJudge
from .judging.front import Front
from .judging.groups import GroupJudge
from .judging.judge import Judge
from .judging.outliers import with_wild_rows_tamed
from .outcome import Progress, Selection
from .parallel.effort import Effort
from .proposers.brief import Brief, Proposer, Steps
from .proposers.lasso.rounds import propose_lasso
from .proposers.laws.stages import propose_laws
from .proposers.sums.race import propose_sums
from .proposers.sums.signs import with_plain_signs
from .proposers.sums.space import Space
from .settings import Settings
from .table.names import find_name
from .tuning import TUNING

# These choose the whole form, so they run only if the user has prescribed none.
FREE_FORMS: list[Proposer] = [propose_laws]


def select(data: Dataset, settings: Settings, progress: Progress | None = None) -> Selection:
    """The best model of each size, and the one to recommend."""
    _check(data, settings)
    front = Front(_judge(data, settings))
    rows = front.judge.data
    brief = Brief(rows, settings, front, Effort(settings))
    with brief.effort.spent(), closing(_steps(brief)) as steps:
        for step, share in steps:
            if progress:
                progress(step, share)
            if brief.effort.is_over():
                break
    by_size: dict[int, Models] = {}
    is_whole = len(rows) == len(data) and math.isclose(rows.weights.sum(), data.weights.sum())
    for entry in front.entries:
        if entry.size not in by_size:
            models = entry.models if is_whole else front.judge.refit(entry.models, data)
            if models:
                by_size[entry.size] = one_or_several([with_plain_signs(model) for model in each(models)])
    if not by_size:
        raise FormulabError("the rows are too few to fit even the terms and slots that were asked for")
    best, interrupted = next(iter(by_size.values())), brief.effort.interrupted or brief.effort.hurried
    return Selection(
        best, _worthwhile(by_size, best, data, settings), brief.candidates, interrupted, brief.long_form
    )


def is_vast(data: Dataset, settings: Settings) -> bool:
    """Whether one sweep takes seconds, so that a cluster is better used for its tiles than for folds."""
    asked = settings.method == "subset" and bool(settings.depth)
    return asked and Space.of(sample(data, TUNING.search_rows), settings).is_vast


def _judge(data: Dataset, settings: Settings) -> Judge:
    """The judge for this kind of table, on the rows that the search sees."""
    if fits_each_group(data, settings.prototype, settings.force):
        return GroupJudge(sample_groups(data, TUNING.search_groups), settings)
    is_lasso = settings.method == "lasso"
    rows = sample(data, TUNING.lasso_rows if is_lasso else TUNING.search_rows)
    if data.targets[0].classes:
        return ClassJudge(rows, settings)
    is_tamed = len(data.targets) == 1 and settings.penalty and not (settings.prototype or is_lasso)
    return Judge(with_wild_rows_tamed(rows, LOSSES[settings.loss]) if is_tamed else rows, settings)


def _steps(brief: Brief) -> Steps:
    if brief.settings.method == "lasso":
        yield from propose_lasso(brief)
        return
    yield from _round(brief)
    # Among many inputs a search finds those that matter, but cannot reach far with each of them.
    data, front = brief.data, brief.front
    if len(data.inputs) >= TUNING.wide and not front.is_exact:
        leaders = {entry.size: entry for entry in reversed(front.entries)}.values()
        terms = (term.descriptor for entry in leaders for term in each(entry.models)[0].terms)
        used = {name for descriptor in (*terms, *brief.settings.descriptors) for name in descriptor.names}
        if 0 < len(used) <= len(data.inputs) / 2:
            brief.data = replace(data, inputs=tuple(name for name in data.inputs if name in used))
            yield from _round(brief)


def _round(brief: Brief) -> Steps:
    settings, targets = brief.settings, brief.data.targets
    prescribed = settings.prototype or settings.force or settings.depth is not None or settings.max_terms == 0
    with closing(propose_sums(brief)) as sums:
        # A step of the sums comes first, so that a run that ends early has more than a constant.
        yield from islice(sums, 2)
        if len(targets) == 1 and settings.penalty and not (prescribed or targets[0].classes):
            for proposer in FREE_FORMS:
                with closing(proposer(brief)) as steps:
                    for step in steps:
                        yield step
                        if brief.effort.is_half_over():
                            break
            if brief.front.is_exact:
                return
        yield from sums


def _worthwhile(
    by_size: dict[int, Models], best: Models, data: Dataset, settings: Settings
) -> dict[int, Models]:
    """In order of size, without those that fit no better than a shorter one."""
    if data.targets[0].classes:
        return dict(sorted(by_size.items()))
    kept, least, loss = {}, math.inf, LOSSES[settings.loss]
    tasks = [one_target(data, task) for task in range(len(data.targets))]
    for size, models in sorted(by_size.items()):
        error = math.prod(
            root_mean_square(loss.residuals(observed(task), model.predict(task.columns)), task.weights)
            for task, model in zip(tasks, each(models), strict=True)
        )
        if error < least or models is best:
            kept[size], least = models, min(error, least)
    return kept


def _check(data: Dataset, settings: Settings) -> None:
    check_own(settings.operators, (*settings.force, *settings.descriptors), data.units)
    check_bars(settings)
    labels = [target.name for target in data.targets if target.classes]
    if settings.method == "lasso" and (labels or len(data.targets) > 1):
        raise FormulabError("the LASSO fits one target of numbers; use the method 'subset' for this table")
    if labels and len(data.targets) > 1:
        raise FormulabError(f"{labels[0]!r} holds classes, so it cannot share a search with other targets")
    if labels and (settings.prototype or settings.loss != Settings.loss):
        raise FormulabError(f"{labels[0]!r} holds classes, which take neither a prototype nor a loss")
    for task in range(len(data.targets) * (not labels)):
        LOSSES[settings.loss].check(one_target(data, task))
    for name in sorted(settings.asked_for):
        find_name(name, data.inputs, "input")
    if settings.max_terms is not None and len(settings.force) > settings.max_terms:
        raise FormulabError(
            f"{len(settings.force)} terms are forced, but at most {settings.max_terms} are allowed"
        )
