"""Reads the cells of an xlsx workbook."""

from __future__ import annotations

import warnings
import zipfile
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd

from formulab.errors import FormulabError, TableError

from .layout import HEAD_ROWS, find_layout, is_comment
from .limits import check_size
from .names import find_name, listing
from .notices import warn
from .numbers import decimal_mark, is_number
from .sheet import Sheet, read_sheet
from .source import Request, Source


def read_workbook(path: Path, request: Request) -> Source:
    rows, merged, hidden_rows, hidden_columns = _open(path, request.sheet)
    rows[: request.skip] = [[] for _ in rows[: request.skip]]
    left = min(
        (next(at for at, cell in enumerate(row) if cell is not None) for row in rows if row), default=0
    )
    # The header is found before merged cells are filled downwards, which would repeat it.
    for down, across in merged:
        is_title = across.start == left and len(_row(rows, down.start)) == left + 1 and len(across) > 1
        if not is_title:
            _fill(rows, down[:1], across)
    head = [
        ["" if cell is None else str(cell).strip() for cell in row[left:]] or [""]
        for row in rows[: request.skip + HEAD_ROWS]
    ]
    layout = find_layout(head, request.names)
    for down, across in merged:
        if down.start >= layout.start and len(_row(rows, down.start)) >= across.stop:
            _fill(rows, down, across)
    rows = [row[left:] for row in rows]
    body = {
        number: row
        for number, row in enumerate(rows[layout.start :], layout.start + 1)
        if (row or request.keep_rows) and not (len(row) == 1 and is_comment(str(row[0])))
    }
    if not request.keep_rows:
        _leave_out_hidden(body, hidden_rows)
        if names := [name for at, name in enumerate(layout.headers) if name and at + left in hidden_columns]:
            warn(f"read columns that the sheet hides: {listing(map(repr, names))}")
    width = max(map(len, rows))
    padded = [row + [None] * (width - len(row)) for row in body.values()]
    cells = pd.DataFrame(padded, index=list(body), columns=range(width))
    texts = (row[at] for row in padded[:HEAD_ROWS] for at in layout.numeric)
    mark = decimal_mark(text for text in texts if isinstance(text, str) and "%" not in text)
    return Source(layout, cells, request.decimal or mark)


def _open(path: Path, name: str | None) -> Sheet:
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(size=sum(member.file_size for member in archive.infolist()))
            settings = archive.read("xl/workbook.xml") if "xl/workbook.xml" in archive.namelist() else b""
        # openpyxl warns of styles and extensions that it drops, which do not bear on the values.
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, rich_text=True)
            return read_sheet(_choose(book, name), awaits_calculation=b'fullCalcOnLoad="1"' in settings)
    except (FormulabError, Warning):
        raise
    except Exception as error:  # A damaged workbook raises whatever its zip and XML readers do.
        raise TableError(f"the file is not an xlsx workbook, or is damaged or locked ({error})") from None


def _row(rows: list[list[Any]], at: int) -> list[Any]:
    return rows[at] if at < len(rows) else []


def _fill(rows: list[list[Any]], down: range, across: range) -> None:
    """Only the first of merged cells holds their value."""
    for value in _row(rows, down.start)[across.start : across.start + 1]:
        for row in rows[down.start : down.stop] if value is not None else ():
            row += [None] * (across.stop - len(row))
            row[across.start : across.stop] = [value] * len(across)


def _leave_out_hidden(body: dict[int, list[Any]], hidden: set[int]) -> None:
    if numbers := [number for number in body if number - 1 in hidden]:
        warn(
            f"left out {len(numbers):,} hidden or filtered row{'s' * (len(numbers) > 1)} of the sheet: "
            f"{listing(numbers)}. Unhide rows to use them"
        )
    for number in numbers:
        del body[number]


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
