"""How the interpreter and BLAS are set while a search runs."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """Its sums then round alike for any number of cores and on any worker."""
    return _libraries().limit(limits=1, user_api="blas")


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """A search makes many small objects. At the default rate, the collector would take much time."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], _OBJECTS_BETWEEN_COLLECTIONS))
    try:
        yield
    finally:
        gc.set_threshold(*before)
