"""The subset selector: exact laws and sums in several shapes compete for the best formula of each size."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..dataset import Dataset
from ..errors import PrototypeError
from ..fitting.fit import fit
from ..fitting.linearise import linearise_groups
from ..fitting.loss import LOSSES, Loss, observed
from ..fitting.prototype import EXPONENTIAL, PLAIN
from ..outcome import Progress, Selection
from ..settings import Settings
from .attempt import Attempt, Entry
from .effort import Effort
from .sample import sample
from .space import Space
from .subset import P

# A shape stays in the race while its best formula is within this many nats of the lead, by step.
_RACE = {2: 40.0, 3: 15.0, 4: 5.0, 5: 0.0}


def select_subset(data: Dataset, settings: Settings, progress: Progress) -> Selection:
    loss, effort = LOSSES[settings.loss], Effort(settings)
    rows = sample(data, whole_groups=settings.prototype is not None)
    attempts = list(_attempts(rows, settings, loss, effort))
    with effort.spent():
        _race(attempts, effort, progress)
    entries = [entry for attempt in attempts for entry in attempt.entries()]
    by_size: dict[int, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.score):
        if entry.model.size not in by_size and (
            whole := entry if len(rows) == len(data) else _refit(entry, data, loss)
        ):
            by_size[entry.model.size] = whole
    models = {size: by_size[size].model for size in sorted(by_size)}
    candidates = max(attempt.search.screened for attempt in attempts)
    return Selection(next(iter(by_size.values())).model, models, candidates, effort.interrupted)


def _attempts(data: Dataset, settings: Settings, loss: Loss, effort: Effort) -> Iterator[Attempt]:
    if settings.prototype is not None and data.groups is not None:
        problem, _ = linearise_groups(data, settings.prototype, loss)
        inputs = [variable for variable in data.variables if variable.name in problem.columns]
        yield Attempt(
            data, settings.prototype, loss, Space(inputs, problem.columns, settings), effort.map, problem
        )
        return
    space = Space(data.variables, {name: data.columns[name] for name in data.inputs}, settings)
    yield Attempt(data, settings.prototype or PLAIN, loss, space, effort.map)
    if settings.prototype is None and "exp" not in settings.bar and np.all(observed(data) > 0):
        yield Attempt(data, EXPONENTIAL, loss, space, effort.map)


def _race(attempts: list[Attempt], effort: Effort, progress: Progress) -> None:
    running, step = attempts, 0
    while running and not effort.is_over():
        running, step = [attempt for attempt in running if attempt.step()], step + 1
        if any(attempt.search.best.is_exact for attempt in attempts):
            break
        if len(attempts) > 1 and step in _RACE:
            scores = {attempt: attempt.leader().score for attempt in attempts}
            running = [a for a in running if scores[a] <= min(scores.values()) + _RACE[step]]
        progress("Searching", min(1, step / (attempts[0].search.max_terms + 4)))


def _refit(entry: Entry, data: Dataset, loss: Loss) -> Entry | None:
    model = entry.model
    try:
        return (
            entry
            if model.exact
            else entry._replace(model=fit(data, model.prototype, model.terms, loss, model))
        )
    except PrototypeError:
        return None
