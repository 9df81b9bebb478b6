"""The cores and the time that a search may use."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from descriptors.arrays import Array
from descriptors.blocks import Block

from ..settings import Settings

# Fewer tiles than this are done before threads have started.
_SHARED_FROM = 8


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


class Effort:
    """Shares out tiles among threads, and knows when the time is up or the user has pressed Ctrl-C."""

    def __init__(self, settings: Settings) -> None:
        self.threads = effective_n_jobs(settings.n_jobs or -1)
        self.deadline = time.monotonic() + (
            math.inf if settings.max_seconds is None else settings.max_seconds
        )
        self.interrupted = False

    def is_over(self) -> bool:
        self.interrupted = self.interrupted or time.monotonic() > self.deadline
        return self.interrupted

    @contextmanager
    def spent(self) -> Iterator[None]:
        """Ctrl-C ends the block quietly. BLAS gets one thread, so that its sums round alike for any n_jobs."""
        with _libraries().limit(limits=1, user_api="blas"):
            try:
                yield
            except KeyboardInterrupt:
                self.interrupted = True

    def map(self, screen: Callable[[Block], Array], tiles: Sequence[Block]) -> Iterator[Array]:
        """The tiles' results in order, ending early when the effort is over."""
        threads = ThreadPoolExecutor(self.threads)
        try:
            shared = self.threads > 1 and len(tiles) >= _SHARED_FROM
            for result in threads.map(screen, tiles) if shared else map(screen, tiles):
                yield result
                if self.is_over():
                    return
        except KeyboardInterrupt:
            self.interrupted = True
        finally:
            threads.shutdown(cancel_futures=True)
