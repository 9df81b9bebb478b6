"""A longer search: the whole search again on other views of the table, shared out and saved on the way.

A search is greedy, so other rows or one more variable send it down another path. Each restart is judged on
all the rows, and the best one offers its formulas to the front.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from descriptors.tree import Descriptor

from .dataset import Dataset
from .errors import FormulabError
from .fitting.model import Models
from .fitting.solver import warm_up
from .judging.front import Front
from .judging.judge import Judge
from .outcome import Progress
from .parallel.checkpoint import digest, job_key
from .parallel.resources import Resources
from .parallel.workers import Workers
from .proposers.brief import Brief
from .search import search
from .settings import Settings
from .tuning import TUNING
from .views import View, parts_of


class Outcome(NamedTuple):
    """A restart's best score on all rows. One that was looked up in a checkpoint has no `models`."""

    score: float
    is_solved: bool
    models: Sequence[Models] | None = None
    candidates: int = 0
    was_cut: bool = False


def lengthen(brief: Brief, progress: Progress | None) -> None:
    """Adds a restart to a finished search for each further unit of effort, until a law is found."""
    if brief.settings.effort > 1 and not (_is_solved(brief.front) or brief.resources.is_over()):
        with brief.resources.spent():
            _restart(brief, progress or (lambda step, share: None))


def _is_solved(front: Front) -> bool:
    return front.is_law and (front.is_settled or front.best.error < TUNING.computed)


def _restart(brief: Brief, progress: Progress) -> None:
    resources, judge = brief.resources, brief.front.judge
    alone = replace(brief.settings, effort=1, n_jobs=1, scheduler=None, checkpoint=None)
    deadline = time.time() + resources.deadline - time.monotonic()
    run = partial(_run, type(judge), judge.data, alone, parts_of(brief.front), deadline)
    job = job_key(judge.data, alone) if resources.checkpoint.folder else ""
    keys = [digest(job, "restart", number) for number in range(brief.settings.effort - 1)]
    known = {
        n: Outcome(*saved)
        for n, key in enumerate(keys)
        if (saved := resources.checkpoint.load(key)) is not None
    }
    waiting = [number for number in range(len(keys)) if number not in known]

    def keep(number: int, future: Future[Outcome]) -> None:
        if not future.exception():
            known[number] = outcome = future.result()
            if not outcome.was_cut:
                resources.checkpoint.keep(keys[number], np.array(outcome[:2]))

    def counted() -> list[int]:
        """The restarts up to the first that solves the table, in whichever order they end."""
        last = min(
            (number for number, outcome in list(known.items()) if outcome.is_solved), default=len(keys) - 1
        )
        return list(range(last + 1))

    def stop() -> bool:
        progress("Searching again", len(known) / len(keys))
        resources.interrupted |= any(outcome.was_cut for outcome in list(known.values()))
        return all(number in known for number in counted()) or resources.is_over()

    remote = resources.cluster.run if resources.cluster else None
    tasks: list[Callable[[], Any]] = [partial(run, number) for number in waiting]
    try:
        with Workers(tasks, min(resources.threads, len(tasks)) - 1, remote) as workers:
            for number, future in zip(waiting, workers.futures, strict=True):
                future.add_done_callback(partial(keep, number))
            workers.finish(stop)
            # A callback may still be on its way, and an error must not go unseen.
            known |= {
                n: future.result()
                for n, future in zip(waiting, workers.futures, strict=True)
                if future.done()
            }
    finally:
        outcomes = {number: known[number] for number in counted() if number in known}
        brief.candidates += sum(outcome.candidates for outcome in outcomes.values())
        best = min(outcomes, key=lambda number: outcomes[number].score, default=None)
        if best is not None and (not brief.front.entries or outcomes[best].score < brief.front.best.score):
            # A checkpoint holds numbers alone, so the winner's formulas are found again.
            for models in outcomes[best].models or run(best).models or ():
                brief.front.offer(models)


def _run(
    kind: type[Judge],
    data: Dataset,
    settings: Settings,
    parts: Sequence[Descriptor],
    deadline: float,
    number: int,
) -> Outcome:
    warm_up()
    seconds = max(0.0, deadline - time.time()) if deadline < math.inf else None
    front, view = Front(kind(data, settings)), View.of(data, settings, parts, number)
    resources = Resources(replace(settings, max_seconds=seconds), is_local=True)
    try:
        found = search(view.data, settings, resources, None)
    except FormulabError:
        return Outcome(math.inf, False)
    with resources.spent():
        for entry in found.front.entries[: TUNING.finalists]:
            if models := front.judge.refit(view.restored(entry.models), data, settings.first_loss):
                front.offer(models)
    score, best = front.best.score if front.entries else math.inf, [entry.models for entry in front.entries]
    return Outcome(score, _is_solved(front), best, found.candidates, resources.interrupted)
