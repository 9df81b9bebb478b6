"""The proposer of sums: a plain sum and the exponential of a sum, or the user's prototype, step by step."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...fitting.loss import observed
from ...fitting.prototype import EXPONENTIAL, PLAIN
from ...judging.classes import ClassJudge
from ...judging.groups import GroupJudge
from ...judging.neighbours import dependence
from ...tuning import TUNING
from ..brief import Brief, Steps
from .attempt import Attempt, GroupAttempt
from .logits import LogitSearch
from .sharing import Sharing
from .space import Space
from .subset import SubsetSearch


def propose_sums(brief: Brief) -> Steps:
    searches = running = list(_searches(brief))

    for search in searches:
        search.is_overdue = brief.resources.is_overdue

    def offer() -> None:
        for search in searches:
            for models in search.proposals():
                brief.front.offer(models)

    try:
        yield "Searching", 0.0
        for step in range(searches[0].most_steps + 1):
            running = [
                search
                for search in running
                if not (brief.resources.is_over() or any(other.best.is_exact for other in searches))
                and search.step()
            ]
            if not running:
                return
            if 0 < step <= len(TUNING.race):
                lead = min(search.best.score for search in searches)
                running = [search for search in running if search.best.score <= lead + TUNING.race[step - 1]]
            for search in running:
                search.patience = (
                    TUNING.patience_in_noise if _leaves_noise(search, brief) else TUNING.patience
                )
            if not step:
                offer()
            yield "Searching", (1 + step) / searches[0].most_steps
    finally:
        offer()
        brief.candidates += max(search.screened for search in searches)


def _leaves_noise(search: SubsetSearch, brief: Brief) -> bool:
    """Never where the user has prescribed the search, since no other proposer then follows."""
    if not brief.is_free:
        return False
    residuals = search.fit(search.best.terms).residual[0]
    return not brief.may_be_exact and dependence(brief.data, residuals, brief.data.inputs) < TUNING.misfit


def _searches(brief: Brief) -> Iterator[SubsetSearch]:
    data, settings, judge, mapper = brief.data, brief.settings, brief.front.judge, Sharing(brief.resources)
    if isinstance(judge, ClassJudge):
        yield LogitSearch(judge, Space.of(data, settings), mapper)
    elif settings.prototype and isinstance(judge, GroupJudge):
        space = Space.of(data, settings, judge.of_groups.columns)
        yield GroupAttempt(data, judge, settings.prototype, space, mapper)
    else:
        space = Space.of(data, settings)
        yield Attempt(data, judge, settings.prototype or PLAIN, space, mapper)
        positive = all(np.all(observed(task) > 0) for task in judge.tasks)
        if settings.prototype is None and "exp" not in settings.bar and positive:
            yield Attempt(data, judge, EXPONENTIAL, space, mapper)
