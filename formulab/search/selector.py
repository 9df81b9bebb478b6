"""The subset selector: exact laws and sums in several shapes compete for the best formula of each size."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..dataset import Dataset
from ..errors import PrototypeError
from ..fitting.fit import fit
from ..fitting.linearise import constant_within_groups
from ..fitting.loss import LOSSES, Loss, observed, one_target, root_mean_square
from ..fitting.prototype import EXPONENTIAL, PLAIN
from ..outcome import Models, Progress, Selection, each, one_or_several
from ..settings import Settings
from .attempt import Attempt, GroupAttempt
from .contest import Entry
from .effort import Effort
from .laws import Laws
from .outliers import with_wild_rows_tamed
from .sample import sample
from .signs import with_plain_signs
from .space import Space
from .wide import in_rounds

# A shape stays in the race while its best formula is within this many nats of the lead, by step.
_RACE = {2: 40.0, 3: 15.0, 4: 5.0, 5: 0.0}


def select_subset(data: Dataset, settings: Settings, progress: Progress) -> Selection:
    loss, effort = LOSSES[settings.loss], Effort(settings)
    rows = sample(data, whole_groups=_fits_each_group(data, settings))
    if settings.complexity_penalty != 0 and settings.prototype is None and len(data.targets) == 1:
        rows = with_wild_rows_tamed(rows, loss)
    contest = partial(_entries, settings=settings, loss=loss, effort=effort, progress=progress)
    entries, candidates = in_rounds(contest, rows, settings, effort.is_over)
    by_size: dict[int, Models] = {}
    for entry in sorted(entries, key=lambda entry: entry.score):
        size = each(entry.model)[0].size
        if size not in by_size and (models := _refit(entry, data, loss)):
            by_size[size] = one_or_several([with_plain_signs(model) for model in each(models)])
    best = next(iter(by_size.values()))
    return Selection(
        best, _worthwhile(by_size, best, data, loss), candidates, effort.interrupted or effort.hurried
    )


def _worthwhile(by_size: dict[int, Models], best: Models, data: Dataset, loss: Loss) -> dict[int, Models]:
    """In order of size, without those that fit no better than a shorter one."""
    kept, least = {}, math.inf
    for size, models in sorted(by_size.items()):
        tasks = [(one_target(data, task), model) for task, model in enumerate(each(models))]
        error = math.prod(
            root_mean_square(loss.residuals(observed(task), model.predict(task.columns)), task.weights)
            for task, model in tasks
        )
        if error < least or models is best:
            kept[size], least = models, min(error, least)
    return kept


def _entries(
    rows: Dataset, settings: Settings, loss: Loss, effort: Effort, progress: Progress
) -> tuple[list[Entry], int]:
    """The laws and the best sums of each size, and how many candidates were weighed."""
    attempts = list(_attempts(rows, settings, loss, effort))
    laws = Laws(attempts[0])
    with effort.spent():
        # One step comes first, so that a run that ends during the search for laws has more than a constant.
        race = _race(attempts, effort)
        next(race, None)
        if _seeks_laws(rows, settings):
            progress("Looking for a law", 0)
            laws.seek(effort.is_half_over)
        for share in () if laws.is_exact else race:
            progress("Searching", share)
    sums = [entry for attempt in attempts for entry in attempt.entries()]
    entries = [*laws.entries(rival=min(sums, key=lambda entry: entry.score)), *sums]
    return entries, laws.candidates + max(attempt.screened for attempt in attempts)


def _attempts(data: Dataset, settings: Settings, loss: Loss, effort: Effort) -> Iterator[Attempt]:
    if settings.prototype is not None and _fits_each_group(data, settings):
        yield GroupAttempt(data, settings.prototype, loss, settings, effort.map)
        return
    space = Space.of(data, settings)
    yield Attempt(data, settings.prototype or PLAIN, loss, space, effort.map)
    positive = all(np.all(observed(one_target(data, task)) > 0) for task in range(len(data.targets)))
    if settings.prototype is None and "exp" not in settings.bar and positive:
        yield Attempt(data, EXPONENTIAL, loss, space, effort.map)


def _seeks_laws(data: Dataset, settings: Settings) -> bool:
    """Whoever prescribes the shape, the terms or their depth, or wants the best fit, asks for a sum."""
    prescribed = settings.prototype or settings.force or settings.depth is not None
    return len(data.targets) == 1 and not prescribed and settings.complexity_penalty != 0


def _fits_each_group(data: Dataset, settings: Settings) -> bool:
    grouped = settings.prototype is not None and data.groups is not None and len(data.targets) == 1
    return grouped and bool(constant_within_groups(data))


def _race(attempts: list[Attempt], effort: Effort) -> Iterator[float]:
    """Steps all attempts that are still in the race, and after each round gives the share that is done."""
    running, step = list(attempts), 0
    while running:
        step += 1
        for attempt in list(running):
            if effort.is_over() or any(other.best.is_exact for other in attempts):
                return
            if not attempt.step():
                running.remove(attempt)
        if len(attempts) > 1 and step in _RACE:
            scores = {attempt: attempt.best.score for attempt in attempts}
            running = [a for a in running if scores[a] <= min(scores.values()) + _RACE[step]]
        yield step / attempts[0].most_steps


def _refit(entry: Entry, data: Dataset, loss: Loss) -> Models | None:
    """The entry on all rows; None if one of its terms is undefined on a row outside the sample."""
    try:
        models = [
            model if model.exact else fit(one_target(data, task), model.prototype, model.terms, loss, model)
            for task, model in enumerate(each(entry.model))
        ]
    except PrototypeError:
        return None
    return one_or_several(models)
