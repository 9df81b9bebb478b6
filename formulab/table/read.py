"""From a file as people save it to a DataFrame with clean `name [unit]` headers."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from descriptors.arrays import Array
from descriptors.units import DIMENSIONLESS, Unit
from formulab.errors import TableError, UnitError

from .columns import Column, is_named, read_columns
from .delimited import read_delimited
from .headers import column_unit, split_brackets, split_header
from .layout import Layout, unit_text
from .limits import check_size
from .names import listing, tidy
from .notices import warn
from .numbers import is_missing, is_number

_SUMMARY = re.compile(
    r"(?i)(?:grand |sub)?(?:totals?|sum|mean|average|avg|median|std\.? ?(?:dev)?\.?|合計):?"
)


def read_table(
    path: str | os.PathLike[str],
    *,
    units: Mapping[str, str | Unit] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip: int = 0,
    names: Sequence[str] | None = None,
    dimensions: Collection[str] = (),
    ignore: Collection[str] = (),
    only: Collection[str] | None = None,
) -> pd.DataFrame:
    """Reads a CSV, TSV, whitespace-separated or xlsx table. Numbers become floats, with NaN for gaps.

    Args:
        units: Units by column name. They replace those in the file.
        sheet: The name of a workbook's sheet. By default, the first that holds a table.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        encoding: That of a text file.
        ignore: Columns that stay text, without an error, if their unit or their numbers cannot be read.
        only: Reads just these columns as numbers. The others keep their cells as they were written.
    """
    if decimal not in (None, ".", ","):
        raise TableError(f"`decimal` must be '.' or ',', not '{decimal}'")

    def stays_text(header: str) -> bool:
        return only is not None and not is_named(tidy(header), only)

    layout, cells, decimal = _read_cells(Path(path), sheet, decimal, encoding or "utf-8", stays_text)
    cells = _without_footer(_without_empty_rows(cells), layout)
    cells = _with_headers(cells, layout)
    if cells.empty:
        raise TableError("the table has a header but no rows of data")
    columns = read_columns(
        cells,
        lenient=lambda header: is_named(header, ignore) or stays_text(header),
        units=units,
        place=lambda position: f"row {cells.index[position]} of the file",
        decimal=decimal,
    )
    _warn_of_remarks(column for column in columns.values() if column.name in cells.columns)
    values = {
        column.header: _as_written(written, column, decimal) if stays_text(str(header)) else column.values
        for column, (header, written) in zip(columns.values(), cells.items(), strict=True)
    }
    return pd.DataFrame(values, copy=False)


def _as_written(cells: pd.Series, column: Column, decimal: str | None) -> Array:
    """Only numbers that depend on the file's format are replaced, so that a table never mixes two."""
    written = cells.to_numpy(dtype=object, na_value=None)
    if column.unit is None:
        return written
    marks = "[,.%]" if decimal == "," else "[,%]"
    return np.where(cells.astype(str).str.contains(marks, na=False), column.values, written)


def _read_cells(
    path: Path, sheet: str | None, decimal: str | None, encoding: str, stays_text: Callable[[str], bool]
) -> tuple[Layout, pd.DataFrame, str | None]:
    suffix = path.suffix.lower()
    try:
        check_size(size=path.stat().st_size)
        if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
            raise TableError(f"{suffix} files cannot be read; save '{path.name}' as xlsx or CSV")
        if suffix not in (".xlsx", ".xlsm"):
            return read_delimited(path, encoding, decimal, stays_text)
    except OSError as error:
        raise TableError(f"cannot read '{path}': {error.strerror}") from None
    from .workbook import read_workbook  # openpyxl is slow to import.

    return read_workbook(path, sheet, decimal)


def _warn_of_remarks(columns: Iterable[Column]) -> None:
    """`p (psx)` may be a mistyped unit as well as a remark."""
    names = [column.name for column in columns if column.unit == DIMENSIONLESS and " (" in column.name]
    if names := [name for name in names if name.endswith(")")]:
        warn(
            f"read without a unit, taking the parentheses as a part of the name: {listing(map(repr, names))}"
        )


def _texts(row: pd.Series) -> list[str]:
    return [text for text in map(tidy, row.dropna()) if text]


def _without_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    numbers = cells.select_dtypes(["number", "bool"])
    rest = cells.loc[~numbers.notna().any(axis=1), cells.columns.difference(numbers.columns)]
    is_empty = np.ones(len(rest), dtype=bool)
    for _, column in rest.items():
        is_empty[is_empty] = column[is_empty].fillna("").astype(str).str.strip().eq("").to_numpy()
    return cells.drop(index=rest.index[is_empty]) if is_empty.any() else cells


def _without_footer(cells: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Leaves out totals, and notes that an empty row sets apart."""
    for _ in range(min(len(cells) - 1, 10)):
        texts = _texts(cells.iloc[-1])
        recent = cells.index[-6:]
        is_apart = recent[-1] - recent[0] >= len(recent)
        is_note = (
            len(texts) == 1 < len(layout.headers) and is_apart and " " in texts[0] and not is_number(texts[0])
        )
        # `mean` may be one of the labels of a column; then it is there more than once.
        is_summary = _SUMMARY.fullmatch(texts[0]) and not cells.iloc[:-1].tail(100).eq(texts[0]).any(
            axis=None
        )
        if not (is_note or is_summary):
            break
        warn(f"left out row {cells.index[-1]} of the file, which is not data: '{texts[0][:60]}'")
        cells = cells.iloc[:-1]
    return cells


def _with_headers(cells: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Names the columns. Those without a name go, if they are empty or only count the rows."""
    headers = {}
    for position in range(cells.shape[1]):
        name, unit = (row[position] if position < len(row) else "" for row in (layout.headers, layout.units))
        if name:
            headers[position] = _with_unit(tidy(name), unit_text(unit), position)
        elif len(filled := cells[position].dropna()) and _texts(filled.head(100)):
            if position >= len(layout.headers) and any(map(is_number, _texts(filled.head(100)))):
                raise TableError(
                    f"row {filled.index[0]} has more cells than the header has names. "
                    "Name every column, and quote text and numbers that hold the separator"
                )
            if not (
                position == 0 and filled.dtype.kind in "if" and filled.is_unique and not (filled % 1).any()
            ):
                headers[position] = _with_unit(f"column {position + 1}", unit_text(unit), position)
    return cells[list(headers)].set_axis(list(headers.values()), axis=1)


def _with_unit(header: str, unit: str, position: int) -> str:
    """`header` with the cell below it in the row of units."""
    if is_missing(unit) or (position == 0 and re.fullmatch(r"(?i)units?:?", unit)):
        return header
    if not split_brackets(header)[1]:
        return f"{header} [{unit}]"
    try:
        name, in_header = split_header(header)
    except UnitError:
        name = header
    if name == header:
        return f"{header} [{unit}]"
    if in_header != column_unit(name, unit):
        raise UnitError(f"column '{name}' has the unit '{in_header}' in its header, but '{unit}' below it")
    return header
