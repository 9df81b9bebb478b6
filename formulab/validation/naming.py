"""A name for each fitted number: its slot's, else the one that its shape gives it, else c1, c2..."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from descriptors.tree import Descriptor, Name, Node, Number, walk
from descriptors.units import DIMENSIONLESS, Unit

from ..dataset import Dataset
from ..fitting.inner import is_fitted
from ..fitting.model import Model
from ..shapes.recognition import recognised

# Rounding to three digits moves a number by at most this share.
_ROUNDING = 0.0051
_PLACES = ("x0", "xe")


class Naming(NamedTuple):
    """The constant `name` is `sign` times the printed number, in `unit`: `x - 3` holds -3, but x0 is 3."""

    name: str
    sign: float
    unit: Unit


def namings(
    numbers: dict[str, Number], models: Sequence[Model], data: Dataset, taken: Collection[str]
) -> dict[str, Naming]:
    """For the `numbers` of a `Lifted` formula, whose own names and columns are `taken`."""
    found = {key: Naming(key, 1.0, number.unit) for key, number in numbers.items() if key in taken}
    used = set(taken)
    parts = (part for model in models for term in model.terms for part in walk(term.descriptor))
    for name, value, unit in (one for part in parts for one in _shape_constants(part, data)):
        gaps = {
            key: abs(abs(number.value) - abs(value))
            for key, number in numbers.items()
            if key not in found and number.unit == unit.absolute
        }
        key = min(gaps, key=gaps.__getitem__, default=None)
        if name not in used and key is not None and gaps[key] <= _ROUNDING * abs(value):
            found[key] = Naming(name, 1.0 if value * numbers[key].value > 0 else -1.0, unit)
            used.add(name)
    spare = (name for number in itertools.count(1) if (name := f"c{number}") not in used)
    return {key: found.get(key) or Naming(next(spare), 1.0, number.unit) for key, number in numbers.items()}


@np.errstate(all="ignore")
def _shape_constants(part: Descriptor, data: Dataset) -> Iterator[tuple[str, float, Unit]]:
    """The fitted constants of the shape that `part` is, with the signs that they have in the catalogue."""
    if not (found := recognised(part)):
        return
    shape, parts = found
    columns = {name: values[:: 1 + len(data) // 50] for name, values in data.columns.items()}
    values = {
        name: one.evaluate(columns) if isinstance(one, Node) else np.array(float(one))
        for name, one in parts.items()
    }
    wanted, x = part.evaluate(columns), parts["x"]
    for signs in itertools.product((1, -1), repeat=len(shape.constants)):
        signed = {name: sign * values[name] for name, sign in zip(shape.constants, signs, strict=True)}
        if np.allclose(shape.tree.evaluate(values | signed), wanted, 1e-6, 0, equal_nan=True):
            break
    else:
        return
    for name, value in signed.items():
        if not isinstance(one := parts[name], Node):
            if one.denominator > 4:
                yield name, float(value), DIMENSIONLESS
        elif isinstance(one, Number) and is_fitted(one):
            # A place on the Celsius scale is printed as a reading on it.
            is_reading = name in _PLACES and isinstance(x, Name) and x.column_unit == Unit.parse("°C")
            unit = Unit.parse("°C") if is_reading else one.unit
            yield name, float(one.unit.convert(value, unit)), unit
