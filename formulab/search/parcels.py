"""What workers get: the table and the grammar once, and a small fit for each sweep. Never a pool."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import Any

from descriptors.arrays import Array
from descriptors.descriptor import Descriptor

from .blas import one_blas_thread
from .space import Space
from .spans import layout, screened
from .sweep import Screen, Sweep


class Parcel:
    """A recipe. What a worker builds from it stays with that worker's copy, and goes when Dask frees it."""

    def __init__(self, build: Callable[..., Any]) -> None:
        self._build, self._lock = build, threading.Lock()
        self._built: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self._build,)

    def deliver(self) -> Parcel:
        return self

    def open(self, *arguments: Any) -> Any:
        with self._lock:
            if self._built is None:
                self._built = self._build(*arguments)
            return self._built


def space_parcel(space: Space) -> Parcel:
    return Parcel(partial(Space, space.inputs, space.columns, space.settings))


def sweep_parcel(screen: Screen) -> Parcel:
    sweep = screen.sweep
    fit = copy.copy(sweep.fit)
    # The table has been sent already.
    fit.problem = replace(fit.problem, columns={})
    own = {field.name: getattr(sweep, field.name) for field in fields(sweep) if field.name != "region"}
    return Parcel(partial(_screen, sweep.region.centre, own | {"fit": fit}, screen.precision, layout(sweep)))


def screen_span(span: range, table: Parcel, sweep: Parcel) -> Array:
    """A worker's task."""
    with one_blas_thread():
        return screened(sweep.open(table.open()), span)


def _screen(
    centre: tuple[Descriptor, ...] | None, own: dict[str, Any], precision: type, expected: str, space: Space
) -> Screen:
    sweep = Sweep(space.layers if centre is None else space.around(centre), **own)
    if layout(sweep) != expected:
        raise RuntimeError("a worker built other candidates; install the same versions on every machine")
    return Screen(sweep, precision)
