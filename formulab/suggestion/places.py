"""Where a formula's rows lay, and where the next ones may lie."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..errors import FormulabError
from ..formula.formula import Formula
from ..formula.survey import Axis

_ALONG, _CLOUD, _STAND_INS = 400, 2000, 100
# A share of a cloud's coordinates lies on the region's faces, where a formula is loosest.
_ON_FACES = 0.1
# Over more than this ratio, a range is taken in its logarithm, as no one would step through it evenly.
_DECADES = 1000


def known_axes(formula: Formula) -> list[Axis]:
    """Without a survey, the rows are taken to lie evenly over each known range."""
    if formula.survey:
        return list(formula.survey.axes)
    ends = [(math.nan, math.nan) if one.low is None else (one.low, one.high) for one in formula.inputs]
    return [
        Axis(one.name, one.unit, low, high, logarithmic=0 < _DECADES / 10 * low < high)
        for one, (low, high) in zip(formula.inputs, ends, strict=True)
        if high is not None
    ]


def stand_ins(axes: Sequence[Axis]) -> tuple[dict[str, Array], float]:
    """Made-up rows that lie as the real ones did along each input, and how many of those each stands for."""
    rows = min(sum(axis.counts) for axis in axes) * all(math.isfinite(axis.low) for axis in axes)
    count, random = min(rows, _STAND_INS), np.random.default_rng(0)
    made = {axis.name: random.permutation(axis.quantiles(count)) if count else np.zeros(0) for axis in axes}
    return made, rows / max(count, 1)


def ranges(axes: Sequence[Axis], over: Any) -> dict[str, tuple[float, float]]:
    """Those that `over` gives, in any form that a requirement's `over` takes."""
    if not over:
        return {}
    from ..requirements.parser import read_ranges, texts_of

    units, none = {axis.name: axis.unit for axis in axes}, np.zeros(0)
    names = Dataset(dict.fromkeys(units, none), units, tuple(units), (), none, none)
    return read_ranges(texts_of(over, "over"), names)


def region(axes: Sequence[Axis], given: Mapping[str, tuple[float, float]]) -> list[Axis]:
    """By default, an input may go beyond its rows by their own range. A switch of 0 and 1 stays one."""
    found = []
    for axis in axes:
        is_switch = axis.whole and axis.high - axis.low == 1
        low, high = given.get(axis.name) or _rounded(axis, *axis.widened(0 if is_switch else 1))
        if not math.isfinite(high - low):
            raise FormulabError(
                f"{axis.name!r} needs a finite range in which to measure, as in --over '{axis.name} = 1..20'"
            )
        in_logs = low > 0 and (axis.logarithmic or high > _DECADES * low)
        is_whole = axis.whole and (axis.name not in given or (low % 1 == high % 1 == 0 and high - low > 1))
        found.append(replace(axis, low=low, high=high, logarithmic=in_logs, whole=is_whole))
    return found


def _rounded(axis: Axis, low: float, high: float) -> tuple[float, float]:
    if axis.logarithmic or not 0 < high - low < math.inf:
        return float(f"{low:.2g}"), float(f"{high:.2g}")
    decimals = 1 - math.floor(math.log10(high - low))
    return round(low, decimals) or low, round(high, decimals) or high


def candidates(axes: Sequence[Axis]) -> dict[str, Array]:
    """Points all over the region, in digits that one can set on an instrument."""
    if len(axes) == 1:
        shares = np.linspace(0, 1, _ALONG + 1)[None]
    else:
        shares = np.random.default_rng(0).uniform(-_ON_FACES, 1 + _ON_FACES, (len(axes), _CLOUD)).clip(0, 1)
    points = np.unique(
        [_settable(axis, axis.at(own)) for axis, own in zip(axes, shares, strict=True)], axis=1
    )
    return {axis.name: values for axis, values in zip(axes, points, strict=True)}


def _settable(axis: Axis, values: Array) -> Array:
    if axis.whole:
        return np.round(values).clip(math.ceil(axis.low), math.floor(axis.high))
    if axis.logarithmic:
        short = [float(f"{value:.3g}") for value in values]
    else:
        decimals = 2 - math.floor(math.log10((axis.high - axis.low) / 2 or 1))
        short = [round(value, decimals) for value in values.tolist()]
    return np.clip(short, axis.low, axis.high)
