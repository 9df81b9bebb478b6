"""What workers get: the table and the grammar once, and a small fit for each sweep. Never a pool."""

from __future__ import annotations

import copy
from dataclasses import fields, replace
from functools import partial
from typing import Any

from descriptors.arrays import Array
from descriptors.tree import Descriptor

from ...parallel.cluster import Parcel
from ...parallel.interpreter import one_blas_thread
from .space import Space
from .spans import layout, screened
from .sweep import Screen, Sweep


def space_parcel(space: Space) -> Parcel:
    return Parcel(partial(Space, space.inputs, space.columns, space.settings, space.deep))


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
