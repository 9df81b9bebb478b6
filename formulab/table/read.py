"""From a file as people save it to a DataFrame with clean `name [unit]` headers."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from descriptors.units import DIMENSIONLESS, Unit
from formulab.errors import TableError, UnitError

from .columns import Column, data_row, is_named, read_columns, with_error_columns
from .decoding import PACKED
from .delimited import read_delimited
from .headers import column_unit, split_brackets, split_header, with_dimensions
from .layout import Layout, unit_text
from .limits import check_size
from .match import as_spelt
from .names import listing, tidy
from .notices import warn
from .numbers import is_missing, is_number, is_value
from .sisso import as_sisso_means
from .source import Request, Source
from .summaries import rows_not_data, without_empty_rows

_WORKBOOKS = (".xlsx", ".xlsm")
_REFUSED = re.compile(
    r"\.(?:xlsb?|f?ods|numbers|parquet|pq|feather|arrow|h5|hdf5?|mat|np[yz]|pkl|zip|7z|zst|tar)"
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
    keep_rows: bool = False,
) -> pd.DataFrame:
    """Reads a CSV, TSV, whitespace-separated or xlsx table. Numbers become floats, with NaN for gaps.

    Args:
        units: Units by column name. They replace those in the file.
        sheet: The name of a workbook's sheet. By default, the first that holds a table.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        encoding: That of a text file that is not UTF-8, UTF-16 or cp1252.
        skip: How many lines at the top of the file to leave out.
        names: The columns' headers, in place of the file's or for a file without any.
        dimensions: Units that are dimensions of your own, such as "nuc_charge".
        ignore: Columns that stay text, without an error, if their unit or their numbers cannot be read.
        only: Reads just these columns as numbers. The others keep their cells as they were written.
            It may map the names to a formula's units, which then settle a header that spells them.
        keep_rows: Keeps empty and hidden rows, totals and notes. `attrs["remarks"]` tells of the last two.
    """
    if decimal not in (None, ".", ","):
        raise TableError(f"`decimal` must be '.' or ',', not '{decimal}'")
    if skip < 0:
        raise TableError(f"`skip` must be 0 or more, not {skip}")
    dimensions = [dimensions] if isinstance(dimensions, str) else list(map(tidy, dimensions))

    def stays_text(header: str) -> bool:
        return only is not None and not is_named(tidy(header), only)

    source = _read_source(Path(path), Request(sheet, decimal, encoding, skip, names, keep_rows, stays_text))
    cells, remarks = _data_rows(source, keep_rows, stays_text)
    cells = _with_headers(cells, source.layout, dimensions)
    if cells.empty:
        raise TableError("the table has a header but no rows of data")
    # A formula may know a column as `T/K` or `k (rev)`, without a unit.
    given: dict[str, str | Unit] = {
        name: "" for name in only or () if name in cells and split_brackets(name)[1] in ("/", "(")
    }
    if isinstance(only, Mapping):
        unsettled = (header for header in cells.columns if not is_named(header, units or ()))
        given |= {split_brackets(header)[0]: unit for header, unit in as_spelt(unsettled, only).items()}
    for name, unit in (units or {}).items():
        given[name] = with_dimensions(unit, dimensions) if isinstance(unit, str) else unit
    read = read_columns(
        cells,
        lenient=lambda header: is_named(header, ignore) or stays_text(header),
        units=given,
        place=data_row if keep_rows else lambda position: f"row {cells.index[position]} of the file",
        decimal=source.decimal,
    )
    columns, targets = as_sisso_means(Path(path), list(read.values()), split=only is None)
    _warn_of_remarks(column for column in columns if column.name in cells and not stays_text(column.name))
    if only is not None:
        columns = [
            _as_written(str(header), written, column, source.decimal) if stays_text(str(header)) else column
            for column, (header, written) in zip(columns, cells.items(), strict=True)
        ]
    table = pd.DataFrame({column.header: column.values for column in with_error_columns(columns)}, copy=False)
    table.attrs = {key: value for key, value in (("targets", targets), ("remarks", remarks)) if value}
    return table


def _read_source(path: Path, request: Request) -> Source:
    is_packed = path.suffix.lower() in PACKED
    suffix = (path.with_suffix("") if is_packed else path).suffix.lower()
    try:
        check_size(size=path.stat().st_size)
    except OSError as error:
        raise TableError(f"cannot read '{path}': {error.strerror}") from None
    if _REFUSED.fullmatch(suffix) or (is_packed and suffix in _WORKBOOKS):
        kind = suffix + path.suffix * is_packed
        raise TableError(f"{kind} files cannot be read; save '{path.name}' as xlsx or CSV")
    if suffix not in _WORKBOOKS:
        return read_delimited(path, request)
    from .workbook import read_workbook  # openpyxl is slow to import.

    return read_workbook(path, request)


def _data_rows(
    source: Source, keep_rows: bool, stays_text: Callable[[str], bool]
) -> tuple[pd.DataFrame, dict[int, str]]:
    """The cells without the rows that are not data; or with them, and a remark by the position of each."""
    layout, cells = source.layout, source.cells.drop(columns=list(source.layout.margin))
    filled = without_empty_rows(cells)
    others = {filled.index[at]: text for at, text in rows_not_data(source._replace(cells=filled)).items()}
    if not keep_rows:
        if others:
            rows = listing(f"row {number} ('{text}')" for number, text in others.items())
            warn(f"left out of the file as a summary or a note, and not data: {rows}")
        return filled.drop(index=list(others)) if others else filled, {}
    for column in (at for at, header in enumerate(layout.headers) if at in cells and not stays_text(header)):
        for number in others:
            if isinstance(cell := cells.at[number, column], str) and not is_value(cell):
                cells.at[number, column] = None
    return cells, {cells.index.get_loc(number): f"not data: '{text}'" for number, text in others.items()}


def _as_written(header: str, cells: pd.Series, column: Column, decimal: str | None) -> Column:
    """Only numbers that depend on the file's format are replaced, so that a table never mixes two."""
    written = cells.to_numpy(dtype=object, na_value=None)
    if column.unit is None:
        return column._replace(values=written)
    texts = cells.astype(str)
    if column.errors is not None or texts.str.contains(":", na=False).any():
        return Column(column.name, None, written, header)
    is_marked = texts.str.contains("[,.%]" if decimal == "," else "[,%]", na=False) & ~np.isnan(column.values)
    return column._replace(values=np.where(is_marked, column.values, written))


def _warn_of_remarks(columns: Iterable[Column]) -> None:
    """`p (psx)` may be a mistyped unit, or one of the user's own, as well as a remark."""
    names = [column.name for column in columns if column.unit == DIMENSIONLESS]
    if names := [name for name in names if re.search(r"(?: \(.*|\w\([^\W\d]\w{2,})\)$", name)]:
        warn(
            f"read without a unit, taking the parentheses as a part of the name: {listing(map(repr, names))}"
            ". If they hold a unit of your own, declare it with --dimension (in Python, `dimensions`)"
        )


def _texts(row: pd.Series) -> list[str]:
    return [text for text in map(tidy, row.dropna()) if text]


def _with_headers(cells: pd.DataFrame, layout: Layout, dimensions: Collection[str]) -> pd.DataFrame:
    """Names the columns. Those without a name go, if they are empty or only count the rows."""
    headers = {}
    for position in cells.columns:
        name, unit = (row[position] if position < len(row) else "" for row in (layout.headers, layout.units))
        unit = with_dimensions(unit, dimensions)
        if name:
            headers[position] = _with_unit(_with_own(tidy(name), dimensions), unit_text(unit), position)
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


def _with_own(header: str, dimensions: Collection[str]) -> str:
    name, bracket, unit = split_brackets(header)
    own = with_dimensions(unit, dimensions)
    return f"{name} [{own}]" if bracket and own != unit else header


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
