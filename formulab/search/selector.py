"""The subset selector: exact laws and sums in several shapes compete for the best formula of each size."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..dataset import Dataset
from ..errors import PrototypeError
from ..fitting.fit import fit
from ..fitting.linearise import linearise_groups
from ..fitting.loss import LOSSES, Loss, observed, one_target
from ..fitting.prototype import EXPONENTIAL, PLAIN
from ..laws.search import find_laws
from ..outcome import Models, Progress, Selection, each, one_or_several
from ..settings import Settings
from .attempt import Attempt
from .contest import Entry, judged
from .effort import Effort
from .sample import sample
from .signs import with_plain_signs
from .space import Space
from .subset import SubsetSearch

# A shape stays in the race while its best formula is within this many nats of the lead, by step.
_RACE = {2: 40.0, 3: 15.0, 4: 5.0, 5: 0.0}
# A law that leaves this share of a constant's error is exact, up to the digits that a table is written with.
_ROUNDING = 1e-5


def select_subset(data: Dataset, settings: Settings, progress: Progress) -> Selection:
    loss, effort = LOSSES[settings.loss], Effort(settings)
    rows = sample(data, whole_groups=settings.prototype is not None)
    attempts = list(_attempts(rows, settings, loss, effort))
    laws: list[Entry] = []
    candidates = 0
    with effort.spent():
        if _seeks_laws(rows, settings):
            progress("Looking for a law", 0)
            for law in find_laws(rows, settings, effort.is_over):
                laws.append(_law_entry(law.model, law.price, rows, loss, attempts[0]))
                candidates = law.candidates
        if not any(law.is_exact for law in laws):
            _race(attempts, effort, progress)
    entries = [*laws, *(entry for attempt in attempts for entry in attempt.entries())]
    by_size: dict[int, Models] = {}
    for entry in sorted(entries, key=lambda entry: entry.score):
        size = each(entry.model)[0].size
        if size not in by_size and (
            models := entry.model if len(rows) == len(data) else _refit(entry, data, loss)
        ):
            by_size[size] = one_or_several([with_plain_signs(model) for model in each(models)])
    candidates += max(attempt.search.screened for attempt in attempts)
    return Selection(
        next(iter(by_size.values())), dict(sorted(by_size.items())), candidates, effort.interrupted
    )


def _attempts(data: Dataset, settings: Settings, loss: Loss, effort: Effort) -> Iterator[Attempt]:
    if settings.prototype is not None and data.groups is not None and len(data.targets) == 1:
        problem, _ = linearise_groups(data, settings.prototype, loss)
        yield Attempt(
            data, settings.prototype, loss, Space.of(data, settings, problem.columns), effort.map, problem
        )
        return
    space = Space.of(data, settings)
    yield Attempt(data, settings.prototype or PLAIN, loss, space, effort.map)
    positive = all(np.all(observed(one_target(data, task)) > 0) for task in range(len(data.targets)))
    if settings.prototype is None and "exp" not in settings.bar and positive:
        yield Attempt(data, EXPONENTIAL, loss, space, effort.map)


def _seeks_laws(data: Dataset, settings: Settings) -> bool:
    """A user who prescribes the shape, the terms or their depth, or wants the plain best fit, asks for a sum."""
    prescribed = settings.prototype or settings.force or settings.depth is not None
    return len(data.targets) == 1 and not prescribed and settings.complexity_penalty != 0


def _law_entry(model: Models, price: float, data: Dataset, loss: Loss, plain: Attempt) -> Entry:
    search: SubsetSearch = plain.search
    entry = judged(model, search.penalty * price, data, loss, search.judge)
    constant = each(plain.leader().model)[0]
    return entry._replace(is_exact=each(model)[0].error(data, loss) <= _ROUNDING * constant.error(data, loss))


def _race(attempts: list[Attempt], effort: Effort, progress: Progress) -> None:
    running, step = list(attempts), 0
    while running:
        step += 1
        for attempt in list(running):
            if effort.is_over() or any(other.search.best.is_exact for other in attempts):
                return
            if not attempt.step():
                running.remove(attempt)
        if len(attempts) > 1 and step in _RACE:
            scores = {attempt: attempt.leader().score for attempt in attempts}
            running = [a for a in running if scores[a] <= min(scores.values()) + _RACE[step]]
        progress("Searching", step / attempts[0].search.most_steps)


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
