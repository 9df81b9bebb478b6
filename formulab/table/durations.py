"""Reads durations such as `1:02:30` as numbers."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from descriptors.arrays import Array
from descriptors.units import Unit
from formulab.errors import TableError

from .headers import is_time, split_brackets, split_header
from .numbers import is_missing

_SECOND = Unit.of(s=1)
_DAY = 86400
_CLOCK = re.compile(r"(-?)(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?")
_PICTURE = re.compile(r"(?i)(?:\[?h{1,2}\]?:mm?(?::ss?)?|(?:mm?|min):s(?:s|ec)?)(?:[.,][0sf]+)?")


def read_durations(
    header: str, cells: pd.Series, given: tuple[str, Unit] | None
) -> tuple[str, Unit, Array] | None:
    """The name, unit and values of a column of durations, or None for any other column."""
    name, _, picture = split_brackets(header)
    if cells.dtype.kind == "m":
        clocks = []
    elif not (clocks := _clocks(cells)):
        return None
    if not _PICTURE.fullmatch(picture):
        picture, (name, unit) = "", given or split_header(header)
    else:
        unit = given[1] if given else _SECOND
    if unit.powers and unit.dimension != _SECOND.dimension:
        return None
    if clocks:
        lead = picture.lstrip("[").lower()[:1] or {"h": "h", "min": "m"}.get(str(unit), "")
        if not lead and any(clock and not (clock[5] or clock[6]) for clock in clocks):
            # Without a word of time, `1:10` is a ratio or a time of day.
            if not unit.powers and not (is_time(name) and name.lower() != "time"):
                return None
            raise TableError(
                f"column '{name}': '{next(filter(None, clocks))[0]}' may be hours and minutes, or minutes "
                f"and seconds. Name the column '{name} [h:mm]' or '{name} [mm:ss]'"
            )
        seconds = np.array([_seconds(clock, lead) if clock else np.nan for clock in clocks])
        if not unit.powers and _passes_midnight(seconds):
            return None
    else:
        seconds = cells.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
    unit = unit if unit.powers else _SECOND
    return name, unit, seconds / unit.scale


def _clocks(cells: pd.Series) -> list[re.Match[str] | None]:
    """Each cell's match, and None for a gap. Empty unless the column holds nothing else."""
    if cells.dtype.kind != "O":
        return []
    clocks = []
    for cell, is_gap in zip(cells, cells.isna(), strict=True):
        clocks.append(_CLOCK.fullmatch(text := "" if is_gap else str(cell).strip()))
        if not clocks[-1] and not is_missing(text):
            return []
    return clocks if any(clocks) else []


def _seconds(clock: re.Match[str], lead: str) -> float:
    """`lead` is 'h' where two fields are hours and minutes."""
    sign, days, first, second, third, fraction = clock.groups("")
    total = 60 * int(first) + float(second)
    if third:
        total = 60 * total + int(third)
    total += float(fraction.replace(",", ".") or 0)
    total *= 60 if lead == "h" and not third else 1
    return (-1 if sign else 1) * (total + _DAY * int(days or 0))


def _passes_midnight(seconds: Array) -> bool:
    """Times of day that start again at zero are no durations."""
    steps = np.diff(seconds[~np.isnan(seconds)])
    return bool(np.nanmax(seconds) < _DAY and np.any(steps < 0) and np.all(steps % _DAY < _DAY / 4))
