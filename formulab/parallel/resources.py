"""The cores, the cluster and the time that a search may use."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TypeVar

from joblib import effective_n_jobs

from ..settings import Settings
from .checkpoint import Checkpoint
from .client import is_worker
from .cluster import Cluster, connected, leading_to
from .interpreter import one_blas_thread, seldom_collecting

Part = TypeVar("Part")
Result = TypeVar("Result")

# Seconds.
_GRACE = 0.3


class Resources:
    """Shares out work, and knows when the time is up or the user has pressed Ctrl-C."""

    def __init__(self, settings: Settings, is_local: bool = False) -> None:
        """A search that `is_local` is a task itself, and passes on no work to a cluster."""
        # A worker has one core for each task, and may not see the user's folders.
        self.threads = 1 if is_worker() else effective_n_jobs(settings.n_jobs or -1)
        self.checkpoint = Checkpoint(None if is_worker() else settings.checkpoint)
        seconds = math.inf if settings.max_seconds is None else settings.max_seconds
        self.deadline, self._half_time = time.monotonic() + seconds, time.monotonic() + seconds / 2
        self.interrupted = self.hurried = False
        self.cluster: Cluster | None = None
        # A wrong address shows now, before any pool is built.
        self._settings = None if is_local else settings
        with self._connected() as cluster:
            self._settings = leading_to(cluster, settings) if cluster else None

    def _connected(self) -> AbstractContextManager[Cluster | None]:
        return connected(self._settings) if self._settings else nullcontext()

    def is_over(self) -> bool:
        self.interrupted = self.interrupted or time.monotonic() > self.deadline
        return self.interrupted

    def is_overdue(self) -> bool:
        """Whether the time was up a while ago, so that not even the step in hand may be finished."""
        return time.monotonic() > self.deadline + _GRACE and self.is_over()

    def is_half_over(self) -> bool:
        """For a part of the search that must leave time for the rest."""
        self.hurried = self.hurried or time.monotonic() > self._half_time
        return self.hurried or self.is_over()

    @contextmanager
    def spent(self) -> Iterator[None]:
        """The block in which a search runs. Ctrl-C ends it quietly."""
        with one_blas_thread(), seldom_collecting(), self._connected() as self.cluster:
            try:
                yield
            except KeyboardInterrupt:
                self.interrupted = True

    def map(self, work: Callable[[Part], Result], parts: Sequence[Part], least: int = 2) -> Iterator[Result]:
        """The results in order, in threads if there are at `least` that many, until the time is up."""
        threads = ThreadPoolExecutor(self.threads)
        try:
            shared = self.threads > 1 and len(parts) >= least
            for result in threads.map(work, parts) if shared else map(work, parts):
                yield result
                if self.is_over():
                    return
        except KeyboardInterrupt:
            self.interrupted = True
        finally:
            threads.shutdown(cancel_futures=True)
