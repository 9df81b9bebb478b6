"""A DataFrame's columns as names, units and values."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from descriptors.arrays import Array
from descriptors.units import DIMENSIONLESS, Unit
from formulab.errors import FormulabError, TableError, UnitError

from .durations import read_durations
from .headers import column_unit, families, join_header, split_brackets, split_header
from .limits import check_size
from .names import find_name, listing, tidy
from .notices import warn
from .numbers import are_codes, to_numbers
from .quantities import without_quantities

_DATE_PICTURE = re.compile(r"(?i)\[[^\[]*yy[^\[]*\]$")


class Column(NamedTuple):
    """Numbers with NaN for gaps; or, where `unit` is None, labels with None for gaps.

    A column that could not be read keeps its header as `written`. `errors` are those that its cells state.
    """

    name: str
    unit: Unit | None
    values: Array
    written: str = ""
    errors: Array | None = None

    @property
    def header(self) -> str:
        return (self.written or self.name) if self.unit is None else join_header(self.name, self.unit)

    @property
    def gaps(self) -> Array:
        return pd.isna(self.values) if self.unit is None else ~np.isfinite(self.values)


class Reading(NamedTuple):
    """How a column was read, in words for display."""

    name: str
    unit: str
    meaning: str
    missing: int


def data_row(position: int) -> str:
    return f"data row {position + 1}"


def is_named(header: str, names: Collection[str]) -> bool:
    """Whether `header`, or its part before the brackets, is among `names`."""
    return bool({header, split_brackets(header)[0]} & set(map(tidy, names)))


def read_columns(
    table: pd.DataFrame,
    *,
    lenient: Callable[[str], bool] = lambda header: False,
    units: Mapping[str, str | Unit] | None = None,
    place: Callable[[int], str] = data_row,
    decimal: str | None = None,
) -> dict[str, Column]:
    """The columns by name. One that cannot be read is an error, or labels if its header is `lenient`."""
    check_size(*table.shape)
    table = without_quantities(table)
    headers = [tidy(header) for header in table.columns]
    given = {header: (header, DIMENSIONLESS) for header in families(headers)} | _by_header(
        units or {}, headers
    )
    columns: dict[str, Column] = {}
    for header, (_, cells) in zip(headers, table.items(), strict=True):
        try:
            column = _read(header, cells, given.get(header), place, decimal, is_used=not lenient(header))
        except FormulabError:
            if not lenient(header):
                raise
            stem, bracket, _ = split_brackets(header)
            column = Column(stem if bracket == "[" else header, None, _labels(cells), header)
        if column.name in columns:
            raise TableError(f"two columns are named '{column.name}'; rename one")
        columns[column.name] = column
    return columns


def _by_header(units: Mapping[str, str | Unit], headers: Sequence[str]) -> dict[str, tuple[str, str | Unit]]:
    """For each header that `units` speaks of, the column's name and unit."""
    known = {split_brackets(header)[0]: header for header in headers} | {header: header for header in headers}
    found = {find_name(name, known): unit for name, unit in units.items()}
    return {
        known[name]: (split_brackets(name)[0] if name.endswith("]") else name, unit)
        for name, unit in found.items()
    }


def _read(
    header: str,
    cells: pd.Series,
    given: tuple[str, str | Unit] | None,
    place: Callable[[int], str],
    decimal: str | None,
    is_used: bool,
) -> Column:
    stated = (given[0], column_unit(*given)) if given else None
    if durations := read_durations(header, cells, stated):
        return Column(*durations)
    numbers = to_numbers(cells, header, place, decimal)
    if stated:
        name, unit = stated
    elif numbers is None and (not header.endswith("]") or _DATE_PICTURE.search(header)):
        name, unit = header, DIMENSIONLESS
    else:
        name, unit = split_header(header)
    numbers = numbers or (to_numbers(cells, name, place, decimal, required=True) if unit.powers else None)
    has_unit = given or unit.powers or header.endswith("]")
    if numbers is None or (not has_unit and are_codes(cells.head(100)) and are_codes(cells)):
        return Column(name, None, _labels(cells))
    if numbers.censored and is_used:
        examples = (f"'{cells.iloc[at]}' in {place(at)}" for at in numbers.censored)
        count = len(numbers.censored)
        warn(
            f"column '{name}' has {count:,} cell{'s' * (count > 1)} with a limit in place of a value, "
            f"read as gaps: {listing(examples, 5)}"
        )
    if not numbers.suffix:
        return Column(name, unit, numbers.values, errors=numbers.errors)
    try:
        in_cells = column_unit(name, numbers.suffix)
    except UnitError:
        if unit.powers:
            raise
        return Column(name, None, _labels(cells))
    if unit.powers and (unit.dimension, unit.scale, unit.offset) != (
        in_cells.dimension,
        in_cells.scale,
        in_cells.offset,
    ):
        raise UnitError(f"column '{name}' is in {unit}, but its cells are in {in_cells}")
    return Column(name, unit if unit.powers else in_cells, numbers.values, errors=numbers.errors)


def _labels(cells: pd.Series) -> Array:
    codes, distinct = pd.factorize(cells)
    labels = [(tidy(label) or None) if isinstance(label, str) else label for label in distinct.tolist()]
    return np.array([*labels, None], dtype=object)[codes]


def describe_columns(table: pd.DataFrame, ignore: Collection[str] = ()) -> list[Reading]:
    """How each column is read. `meaning` gives the unit in SI, so that a misreading would show."""
    columns = read_columns(table, lenient=lambda header: is_named(header, ignore))
    return [
        Reading(column.name, str(column.unit or ""), _meaning(column.unit), int(column.gaps.sum()))
        for column in columns.values()
    ]


def _meaning(unit: Unit | None) -> str:
    if unit is None:
        return "labels"
    if not unit.powers:
        return "numbers, no unit"
    bases = {"length": "m", "mass": "kg", "time": "s", "current": "A", "temperature": "K", "substance": "mol"}
    names = [(base.strip("[]"), power) for base, power in unit.dimension]
    if any(name not in bases for name, _ in names):
        return "a scale of its own"
    in_si = Unit.of(**{bases[name]: power for name, power in names})
    return f"{unit.scale:.6g} {in_si}".strip() + (f", zero at {unit.offset:.6g} K" if unit.offset else "")


def with_error_columns(columns: list[Column]) -> Iterator[Column]:
    """Cells such as `1.2 ± 0.1` in `y` give a column `u(y)` beside it."""
    names = [column.name for column in columns]
    for column in columns:
        yield column
        if column.errors is not None and column.unit is not None:
            names.append(f"u({column.name})")
            yield Column(names[-1], column.unit.difference, column.errors)
    if len(set(names)) < len(names):
        raise TableError(f"two columns are named '{max(names, key=names.count)}'; rename one")
