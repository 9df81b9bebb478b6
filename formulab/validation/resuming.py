"""A finished fold as plain numbers, which a checkpoint can hold."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..parallel.checkpoint import Checkpoint, digest, job_key
from ..parallel.workers import Task
from ..settings import Settings
from .heldout import Fold, Trial


class SavedFolds:
    def __init__(self, data: Dataset, settings: Settings, folds: Array) -> None:
        self._checkpoint = Checkpoint(settings.checkpoint)
        job = job_key(data, settings) if settings.checkpoint else ""
        self._keys = [digest(job, "fold", folds == fold) for fold in range(folds.max() + 1)]

    def resumed(self, tasks: list[Task]) -> list[Task]:
        """The folds' tasks, with a look-up in place of each that was finished before."""
        saved = [self._checkpoint.load(key) for key in self._keys]
        looked_up = {
            at: partial(_unpacked, numbers) for at, numbers in enumerate(saved) if numbers is not None
        }
        return [looked_up.get(at, task) for at, task in enumerate(tasks)]

    def keep(self, futures: list[Future[Fold]]) -> None:
        """Saves each fold as soon as it has run its course."""

        def keep(key: str, future: Future[Fold]) -> None:
            if not (future.exception() or future.result().stopped):
                self._checkpoint.keep(key, _packed(future.result()))

        for key, future in zip(self._keys, futures, strict=False):
            future.add_done_callback(partial(keep, key))


def _packed(fold: Fold) -> Array:
    """The number of sizes, the sizes, and then each table after its shape."""
    tables = [table for trial in (fold.best, *fold.by_size.values()) for table in trial]
    return np.concatenate(
        [[len(fold.by_size), *fold.by_size], *(np.r_[one.shape, one.ravel()] for one in tables)]
    )


def _unpacked(numbers: Array) -> Fold:
    at, tables = 1 + int(numbers[0]), []
    sizes = numbers[1:at].astype(int).tolist()
    while at < len(numbers):
        height, width = numbers[at : at + 2].astype(int)
        tables.append(numbers[at + 2 : (at := at + 2 + height * width)].reshape(height, width))
    best, *others = map(Trial, tables[::2], tables[1::2])
    return Fold(best, dict(zip(sizes, others, strict=True)), False, False)
