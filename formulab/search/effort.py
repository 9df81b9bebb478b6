"""The cores, the cluster and the time that a search may use."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from joblib import effective_n_jobs

from descriptors.arrays import Array
from descriptors.blocks import Block

from ..settings import Settings
from .blas import one_blas_thread
from .checkpoint import Checkpoint
from .client import is_worker
from .cluster import Cluster, UnavailableError, connected, leading_to
from .spans import by_tile, cut, is_long, merged, screened
from .sweep import Screen

Part = TypeVar("Part")

# Fewer tiles than this are done before threads have started.
_SHARED_FROM = 8


class Effort:
    """Shares out tiles, saves long sweeps, and knows when the time is up or the user has pressed Ctrl-C."""

    def __init__(self, settings: Settings) -> None:
        # A worker has one core for each task, and may not see the user's folders.
        self.threads = 1 if is_worker() else effective_n_jobs(settings.n_jobs or -1)
        self._checkpoint = Checkpoint(None if is_worker() else settings.checkpoint)
        seconds = math.inf if settings.max_seconds is None else settings.max_seconds
        self.deadline, self._half_time = time.monotonic() + seconds, time.monotonic() + seconds / 2
        self.interrupted = self.hurried = False
        self._cluster: Cluster | None = None
        # A wrong address shows now, before any pool is built.
        with connected(settings) as cluster:
            self._settings = leading_to(cluster, settings)

    def is_over(self) -> bool:
        self.interrupted = self.interrupted or time.monotonic() > self.deadline
        return self.interrupted

    def is_half_over(self) -> bool:
        """For a part of the search that must leave time for the rest."""
        self.hurried = self.hurried or time.monotonic() > self._half_time
        return self.hurried or self.is_over()

    @contextmanager
    def spent(self) -> Iterator[None]:
        """The block in which a search runs. Ctrl-C ends it quietly."""
        with one_blas_thread(), connected(self._settings) as self._cluster:
            try:
                yield
            except KeyboardInterrupt:
                self.interrupted = True

    def map(self, screen: Callable[[Block], Array], tiles: Sequence[Block]) -> Iterator[Array]:
        """The results of a sweep's tiles in order, ending early when the effort is over."""
        if not (isinstance(screen, Screen) and is_long(screen.sweep)):
            return self._in_threads(screen, tiles, _SHARED_FROM)
        key, done, best = self._checkpoint.resume(screen)
        try:
            for span, finds in self._spans(screen, done):
                done, best = span.stop, merged(screen.sweep, [best, finds])
                self._checkpoint.note(key, done, best)
        except KeyboardInterrupt:
            self.interrupted = True
        self._checkpoint.save()
        return by_tile(best, done)

    def _spans(self, screen: Screen, done: int) -> Iterator[tuple[range, Array]]:
        """The finds after the first `done` tiles: from the cluster while it delivers, and then from here."""
        if self._cluster is not None and done < len(screen.sweep.tiles):
            with suppress(UnavailableError):
                spans = cut(screen.sweep, done, self._cluster.cores())
                for span, finds in zip(
                    spans, self._cluster.screened(screen, spans, self.is_over), strict=False
                ):
                    done = span.stop
                    yield span, finds
                return
        spans = cut(screen.sweep, done, self.threads)
        yield from zip(spans, self._in_threads(partial(screened, screen), spans, 2), strict=False)

    def _in_threads(
        self, work: Callable[[Part], Array], parts: Sequence[Part], least: int
    ) -> Iterator[Array]:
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
