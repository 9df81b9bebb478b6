"""Inputs that lie far from their zero. A clock is counted from its start: a calendar's zero means nothing."""

from __future__ import annotations

import math

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Descriptor, Number
from descriptors.units import Unit

# Without a unit, values within one of these ranges are taken for years, or for Unix times in s or ms.
_CALENDARS = ((1500, 2200), (5e8, 4e9), (5e11, 4e12))
# An input is far from zero if its range is less than this share of its least value.
_CLOCK_SPAN, _OTHER_SPAN = 0.3, 0.05


def measured_from(column: Descriptor, values: Array) -> list[Descriptor]:
    """What a search takes for an input: a clock from its start, and else the input, also less a level."""
    low, high = float(values.min()), float(values.max())
    if not 0 < high - low < _CLOCK_SPAN * low:
        return [column]
    is_calendar = not column.unit.powers and any(first <= low and high <= last for first, last in _CALENDARS)
    if is_calendar or column.unit.dimension == Unit.of(s=1).dimension:
        step = float(np.median(np.diff(np.unique(values))))
        return [column - Number(_roundest(low - 0.99 * step, low), column.unit)]
    if high - low < _OTHER_SPAN * low:
        return [column, column - Number(_roundest(low, high), column.unit)]
    return [column]


def _roundest(low: float, high: float) -> float:
    """The number of fewest digits in the range."""
    for places in range(-math.floor(math.log10(high)), 17):
        if (value := round(math.floor(high * 10.0**places * (1 + 1e-15)) / 10.0**places, places)) >= low:
            return float(value)
    return high
