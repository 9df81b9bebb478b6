"""How the interpreter and BLAS are set while a search runs."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# New objects between collections, and those between the ones that scan older objects too.
_SELDOM = (50_000, 100)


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
    gc.set_threshold(*_SELDOM if before[0] else before)
    try:
        yield
    finally:
        gc.set_threshold(*before)
