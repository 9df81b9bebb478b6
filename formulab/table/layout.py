"""Finds the header, the row of units and the first row of data among the top rows of a file."""

from __future__ import annotations

import re
from typing import NamedTuple, TypeAlias

from descriptors.spelling import AmbiguousUnitError
from descriptors.units import Unit
from formulab.errors import TableError, UnitError

from .headers import split_brackets
from .numbers import is_missing, is_number

HEAD_ROWS = 300
Row: TypeAlias = list[str]


class Layout(NamedTuple):
    """The header's cells, those of the row of units, the position of the next row, and the number columns."""

    headers: Row
    units: Row
    start: int
    numeric: list[int]


def is_comment(first_cell: str) -> bool:
    """`#3` is a sample and `#N/A` a gap, but any other `#` at the start of a row starts a comment."""
    cell = first_cell.strip()
    return bool(re.match(r"#(?!\d)|//|```", cell)) and not is_missing(cell)


def find_layout(rows: list[Row]) -> Layout:
    """The header is the last row of names above the numbers, unless that row holds units."""
    filled = {position: row for position, row in enumerate(rows) if any(row)}
    plain = {position: row for position, row in filled.items() if not is_comment(row[0])}
    if not plain:
        raise TableError("the table is empty")
    numeric = _number_columns(list(plain.values()))
    header: Row = []
    start = 0
    for position, row in filled.items():
        if header and _are_units(row, header, numeric):
            return Layout(_uncommented(header), _uncommented(row), position + 1, numeric)
        if _are_names(row, numeric):
            if not header or _outranks(row, header):
                header, start = row, position + 1
        elif header and position in plain and _is_data(row, numeric):
            break
    if not header:
        header, start = _first_full_row(plain, numeric)
    return Layout(_uncommented(header), [], start, numeric)


def _at(row: Row, columns: list[int]) -> Row:
    return [row[column] if column < len(row) else "" for column in columns]


def _number_columns(rows: list[Row]) -> list[int]:
    lower = rows[-min(len(rows) // 2 or 1, 30) :]
    every = list(range(max(map(len, lower))))
    columns = zip(*(_at(row, every) for row in lower), strict=True)
    votes = [sum(1 if is_number(cell) else -1 for cell in cells if not is_missing(cell)) for cells in columns]
    return [column for column in every if votes[column] > 0]


def _are_names(row: Row, numeric: list[int]) -> bool:
    """Whether most columns of numbers have words here. The first may be an index without a name."""
    cells = _at(row, [column for column in numeric if column or row[0]])
    return 2 * sum(not is_missing(cell) for cell in cells) > len(cells) and not any(map(is_number, cells))


def _is_data(row: Row, numeric: list[int]) -> bool:
    """Whether a row holds numbers, and is no detail of the export such as `Run:,12`."""
    return any(map(is_number, _at(row, numeric))) and not row[0].endswith((":", "="))


def _outranks(row: Row, above: Row) -> bool:
    """The lower row of names is the header, unless only it is a comment or only the upper one has units."""
    if is_comment(row[0]) != is_comment(above[0]):
        return is_comment(above[0])
    ours, theirs = (sum(split_brackets(cell)[1] == "[" for cell in cells) for cells in (row, above))
    return ours > 0 or theirs == 0 or sum(map(bool, row)) > sum(map(bool, above))


def _are_units(row: Row, header: Row, numeric: list[int]) -> bool:
    cells = _at(_uncommented(row), numeric)
    texts = [text for text in map(unit_text, cells) if text != "1" and not is_missing(text)]
    if any(map(is_number, texts)) or not all(_at(header, [at for at, cell in enumerate(row) if cell and at])):
        return False
    if not texts:
        return all(re.fullmatch(r"[-–—:]*", unit_text(cell)) for cell in row)
    if all(unit_text(cell) != cell for cell in cells if not is_missing(cell)):
        return True
    # Below a comment or a title, `x`, `t` and `T` are names, though two of them are units too.
    if is_comment(header[0]) > is_comment(row[0]) and not header[0].startswith("# of "):
        return False
    known = [text for text in texts if _is_unit(text)]
    sure = [text for text in known if len(text) > 1 or text in "Kms%"]
    return len(sure) >= len(texts) - len(known)


def unit_text(cell: str) -> str:
    """A cell of the row of units, without brackets around the whole."""
    name, bracket, inner = split_brackets(f"x {cell}")
    return inner if bracket and name == "x" else cell


def _is_unit(text: str) -> bool:
    try:
        Unit.parse(text)
    except UnitError as error:
        return isinstance(error, AmbiguousUnitError)
    return True


def _uncommented(row: Row) -> Row:
    """numpy and gnuplot write the header as a comment."""
    return [re.sub(r"^#+ *(?!of )(?=[^# ])", "", row[0]), *row[1:]]


def _first_full_row(rows: dict[int, Row], numeric: list[int]) -> tuple[Row, int]:
    """The header of a table that has no numbers, or has numbers among its names."""
    width = max(sum(map(bool, row)) for row in rows.values())
    position = next(at for at, row in rows.items() if sum(map(bool, row)) >= width - (width > 2))
    if numeric and all(is_number(cell) or is_missing(cell) for cell in _at(rows[position], numeric)):
        raise TableError(f"the table has no header: row {position + 1} holds numbers. Put names above it")
    return rows[position], position + 1
