"""Reads the cells of an xlsx workbook."""

from __future__ import annotations

import re
import warnings
import zipfile
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd

from formulab.errors import FormulabError, TableError

from .layout import HEAD_ROWS, Layout, find_layout, is_comment
from .limits import check_size
from .names import find_name, listing
from .notices import warn
from .numbers import decimal_mark, is_number


def read_workbook(
    path: Path, sheet: str | None, decimal: str | None
) -> tuple[Layout, pd.DataFrame, str | None]:
    """The layout of `sheet`, the cells below its header by their row, and the decimal mark of its text."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(size=sum(member.file_size for member in archive.infolist()))
        # openpyxl warns of styles and extensions that it drops, which do not bear on the values.
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            rows = _rows(_choose(book, sheet))
    except (FormulabError, Warning):
        raise
    except Exception as error:  # A damaged workbook raises whatever its zip and XML readers do.
        raise TableError(f"the file is not an xlsx workbook, or is damaged or locked ({error})") from None
    left = min(
        (next(at for at, cell in enumerate(row) if cell is not None) for row in rows if row), default=0
    )
    rows = [row[left:] for row in rows]
    layout = find_layout(
        [["" if cell is None else str(cell).strip() for cell in row] or [""] for row in rows[:HEAD_ROWS]]
    )
    body = {
        number: row
        for number, row in enumerate(rows[layout.start :], layout.start + 1)
        if row and not (len(row) == 1 and is_comment(str(row[0])))
    }
    width = max(map(len, rows))
    padded = [row + [None] * (width - len(row)) for row in body.values()]
    cells = pd.DataFrame(padded, index=list(body), columns=range(width))
    texts = (row[at] for row in rows[layout.start : HEAD_ROWS] for at in layout.numeric if at < len(row))
    decimal = decimal or decimal_mark(text for text in texts if isinstance(text, str) and "%" not in text)
    return layout, cells, decimal


def _choose(book: Any, name: str | None) -> Any:
    """The named sheet, or else the first visible one that holds a table."""
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None:
        return sheets[name if name in sheets else find_name(name, sheets, "sheet")]
    visible = [sheet for sheet in sheets.values() if sheet.sheet_state == "visible"]
    tables = [sheet for sheet in visible if _has_table(sheet)] if len(visible) > 1 else visible
    if len(tables) > 1:
        others = listing(repr(sheet.title) for sheet in tables[1:])
        warn(f"read the sheet '{tables[0].title}'; set `sheet` to read {others}")
    return (tables or visible)[0]


def _has_table(sheet: Any) -> bool:
    sheet.reset_dimensions()
    top = sheet.iter_rows(max_row=HEAD_ROWS, values_only=True)
    return sum(any(is_number(str(cell)) for cell in row) for row in top) > 2


def _rows(sheet: Any) -> list[list[Any]]:
    # The size that a sheet declares is often wrong, and would cut the table short.
    sheet.reset_dimensions()
    rows, width = [], 0
    for cells in sheet.iter_rows():
        row = [_value(cell) for cell in cells]
        while row and row[-1] is None:
            row.pop()
        rows.append(row)
        if row:
            width = max(width, len(row))
            check_size(len(rows), width)
    return rows


def _value(cell: Any) -> Any:
    """What the cell shows: one formatted as a percentage holds 0.25 and shows 25%."""
    value = cell.value
    if cell.data_type == "n" and value is not None and "%" in cell.number_format:
        is_literal = "%" not in re.sub(r'"[^"]*"|\\.', "", cell.number_format)
        # As 125e-1, the number has no decimal mark that could be taken for another.
        shown = Decimal(str(value)).scaleb(0 if is_literal else 2)
        exponent = int(shown.as_tuple().exponent)
        return f"{int(shown.scaleb(-exponent))}e{exponent}%"
    return None if value == "" else value
