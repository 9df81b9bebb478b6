"""Arrays that carry more than numbers: pint quantities, which have a unit, and masked arrays."""

from __future__ import annotations

import math
import sys
from functools import reduce
from operator import mul
from typing import TYPE_CHECKING, Any

import numpy as np

from descriptors.arrays import Array
from descriptors.registry import meaning, registry, symbol_of
from descriptors.units import DIMENSIONLESS, Unit
from formulab.errors import DimensionError, TableError, UnitError

from .headers import join_header, split_header
from .names import tidy

if TYPE_CHECKING:
    import pandas as pd


def unpack(values: Any, name: object) -> tuple[Any, Unit | None]:
    """`values` with gaps for what is masked, and their unit if they carry one. Others stay as they are."""
    if (quantity := _quantity(values, name)) is None:
        return _unmasked(values), None
    if (unit := _unit(quantity)) is None:
        # The registry has definitions of its own, so let it do the converting.
        quantity = quantity.to_root_units()
        roots = (
            (_symbol(quantity, root) or Unit.own(root)) ** power for root, power in quantity.unit_items()
        )
        unit = reduce(mul, roots, DIMENSIONLESS)
    return _unmasked(quantity.magnitude), unit


def headed(header: Any, values: Any) -> tuple[Any, Any]:
    """A column as a header and bare values. A quantity is converted to its header's unit, if that has one."""
    values, carried = unpack(values, header)
    if carried is None:
        return header, values
    name, unit = split_header(header if isinstance(header, str) else f"x{header}")
    if name == tidy(header) or not isinstance(header, str):
        return join_header(name, carried), values
    if unit.dimension != carried.dimension:
        raise DimensionError(f"column '{header}' holds quantities in [{carried}]")
    return header, carried.convert(values, unit)


def without_quantities(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with the units of pint-pandas columns and of cells in its headers; itself, if it has none."""
    if not any(_quantity(cells, header) is not None for header, cells in table.items()):
        return table
    headers, columns = zip(*(headed(header, cells) for header, cells in table.items()), strict=True)
    return type(table)(dict(enumerate(columns)), index=table.index).set_axis(list(headers), axis="columns")


def as_rows(X: Any) -> Array:
    """`X` as an array. Rows that hold quantities keep them, where numpy would strip their units."""
    if not has_quantities_in_rows(X):
        return np.asarray(X)
    if len(set(map(len, X))) > 1:
        raise TableError("the rows of X differ in length")
    cells = np.fromiter((cell for row in X for cell in row), dtype=object)
    return cells.reshape(len(X), -1)


def has_quantities_in_rows(X: Any) -> bool:
    """Whether `X` is a list of rows or an array of objects, with a quantity in its first row."""
    is_rows = isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 2)
    first = X[0] if is_rows and len(X) else None
    return isinstance(first, list | tuple | np.ndarray) and any(map(_is_quantity, first))


def _is_quantity(value: Any) -> bool:
    # Whoever has one has imported pint.
    return "pint" in sys.modules and isinstance(value, sys.modules["pint"].facets.plain.PlainQuantity)


def _quantity(values: Any, name: object) -> Any:
    """One quantity for `values`, if they are one, a pint-pandas column or a sequence of quantities."""
    if "pint" not in sys.modules:
        return None
    if _is_quantity(values):
        return values
    column: Any = getattr(getattr(values, "array", None), "quantity", None)
    if _is_quantity(column):
        return type(column)(np.asarray(column.magnitude, dtype=float), column.units)
    holds_objects = getattr(values, "dtype", None) == np.dtype(object) and values.ndim == 1
    if not (holds_objects or isinstance(values, list | tuple)):
        return None
    first = next(filter(_is_quantity, values), None)
    if first is None:
        return None
    try:
        numbers = [np.nan if _is_gap(cell) else cell.m_as(first.units) for cell in values]
    except (AttributeError, TypeError):  # pint's DimensionalityError is a TypeError.
        raise DimensionError(f"the values of '{name}' are not all quantities like {first}") from None
    return type(first)(np.array(numbers), first.units)


def _is_gap(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def _unmasked(values: Any) -> Any:
    if not isinstance(values, np.ma.MaskedArray) or not np.ma.is_masked(values):
        return values.data if isinstance(values, np.ma.MaskedArray) else values
    is_number = values.dtype.kind in "iuf"
    return np.where(values.mask, np.array(np.nan if is_number else None), values.data)


def _unit(quantity: Any) -> Unit | None:
    """The quantity's unit in our symbols, if each part has one."""
    unit = DIMENSIONLESS
    for name, power in quantity.unit_items():
        if (symbol := _symbol(quantity, name)) is None:
            return None
        unit *= symbol**power
    return unit


def _symbol(quantity: Any, name: str) -> Unit | None:
    """Our unit for a name in the quantity's registry, unless that gives it another size or none of ours."""
    if name not in registry():
        return None
    symbol = Unit.of(**{symbol_of(name): 1})
    try:
        Unit.parse(str(symbol))
    except UnitError:
        return None
    ours, one = meaning(name), type(quantity)(1.0, name).to_root_units()
    # Turns, molecules, decibels and Gaussian units are the same things as pint's, though defined otherwise.
    comparable = ours.dimension == dict(one.dimensionality) and "turn" not in ours.marks
    size = registry().Quantity(1.0, name).to_root_units().magnitude
    # Releases of pint differ in the last digits of measured constants.
    return None if comparable and not math.isclose(size, one.magnitude, rel_tol=1e-6) else symbol
