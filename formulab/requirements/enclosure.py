"""Interval arithmetic on many boxes at once, from the table of functions. NaN says that it cannot tell."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from descriptors.arrays import Array
from descriptors.operators import FUNCTIONS

from ..formula.program import Program

# The boxes that are weighed at once, and how often they are halved.
_MOST_BOXES, _ROUNDS = 4096, 40
_TURNS_AT_ZERO = ("abs", "cosh", "^")
_CREST = {"sin": math.pi / 2, "cos": 0.0}


@np.errstate(all="ignore")
def enclosure(program: Program, boxes: Mapping[str, Array]) -> Array:
    """The least and the greatest value in each box, from each input's, with shape (2, boxes)."""
    registers = [one if one is None or np.ndim(one) else np.full((2, 1), one) for one in program.load(boxes)]
    for register, function, arguments, _ in program.steps:
        if function == "*" and arguments[0] == arguments[1]:
            registers[register] = _applied("^", registers[arguments[0]], np.full((2, 1), 2.0))
        else:
            # Adding zero makes -0 into 0, whose reciprocal is the upper infinity.
            registers[register] = _applied(function, *(registers[at] for at in arguments)) + 0.0
    return registers[program.results[0]]


def _applied(function: str, *parts: Array) -> Array:
    """Between its poles and turning points a function is monotone, so its extremes lie at the corners."""
    numeric = FUNCTIONS[function].numeric
    if not parts:
        return np.full((2, 1), numeric())
    low, high = parts[0]
    is_unknown: Any = False
    has_zero = (low < 0) & (high > 0)
    if function == "/":
        return _applied("*", parts[0], _applied("^", parts[1], np.full((2, 1), -1.0)))
    if function == "^":
        parts = (np.array([low, np.where((high == 0) & (low < 0), -0.0, high)]), parts[1])
        is_unknown = (has_zero & (parts[1][0] < 0)) | ((low < 0) & (parts[1][0] != parts[1][1]))
    corners: list[Any] = [numeric(*corner) for corner in itertools.product(*parts)]
    if function == "*":
        # An infinite end is never reached, so zero times it is zero.
        is_unknown = np.isnan(parts[0]).any(axis=0) | np.isnan(parts[1]).any(axis=0)
        corners = [np.where(np.isnan(corner), 0.0, corner) for corner in corners]
    elif function == "+":
        corners = [corners[0], corners[-1]]
    elif function in _TURNS_AT_ZERO:
        corners.append(np.where(has_zero, numeric(0.0, *(part[0] for part in parts[1:])), corners[0]))
    elif function in _CREST:
        for extreme, place in ((1.0, _CREST[function]), (-1.0, _CREST[function] + math.pi)):
            corners.append(np.where(_passes(low, high, place, math.tau), extreme, corners[0]))
    elif function == "tan":
        is_unknown = _passes(low, high, math.pi / 2, math.pi)
    elif function == "gamma":
        is_unknown = (low < 1.47) & ((low <= 0) | (high > 1.46))
    values = np.array(np.broadcast_arrays(*corners))
    return np.where(is_unknown, np.nan, np.array([values.min(axis=0), values.max(axis=0)]))


def _passes(low: Array, high: Array, place: float, period: float) -> Array:
    return np.floor((high - place) / period) >= np.ceil((low - place) / period)


@np.errstate(all="ignore")
def is_never_negative(
    programs: list[Program], ranges: Mapping[str, tuple[float, float]], tolerance: float
) -> bool | None:
    """By subdivision. False if a point is below -`tolerance`, and None if the budget does not settle it.

    The programs are ways to write one function. A box is settled by whichever encloses it best.
    """
    names = sorted({name for program in programs for name in program.inputs})
    boxes = np.array([ranges[name] for name in names]).reshape(len(names), 2, 1)
    for turn in range(_ROUNDS):
        ends = dict(zip(names, boxes, strict=True))
        lows = [np.broadcast_to(enclosure(program, ends)[0], boxes.shape[2]) for program in programs]
        boxes = boxes[:, :, ~(np.array(lows) >= 0).any(axis=0)]
        if not boxes.shape[2]:
            return True
        middles = np.nan_to_num(boxes.clip(-1e300, 1e300).mean(axis=1))
        is_open = np.isinf(boxes).sum(axis=1) == 1
        middles[is_open] = (np.sign(middles) * (1 + 4 * np.abs(boxes).min(axis=1)))[is_open]
        points = dict(zip(names, middles, strict=True))
        values = np.array([np.broadcast_to(program(points)[0], boxes.shape[2]) for program in programs])
        if (values < -tolerance).all(axis=0).any():
            return False
        if not names or 2 * boxes.shape[2] > _MOST_BOXES:
            break
        lower, upper, side = boxes.copy(), boxes.copy(), turn % len(names)
        lower[side, 1] = upper[side, 0] = middles[side]
        boxes = np.concatenate([lower, upper], axis=2)
    return None
