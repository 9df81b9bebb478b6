"""Finds the header, the row of units and the first row of data among the top rows of a file."""

from __future__ import annotations

import re
from typing import NamedTuple

from descriptors.spelling import AmbiguousUnitError
from descriptors.units import Unit
from formulab.errors import TableError, UnitError

from .headers import split_brackets
from .numbers import is_missing, is_number

HEAD_ROWS = 300
_COMMENT = re.compile(r"(?:#+|//|%|!)(?: |$)|#(?![\d]|[A-Z/0]+[!?]?$)")


class Layout(NamedTuple):
    """The cells of the header and of the row of units, and the position of the first row below them."""

    headers: list[str]
    units: list[str]
    start: int


def is_comment(first_cell: str) -> bool:
    """`#3` is a sample and `#N/A` a gap, but other cells that start a row with `#` start a comment."""
    return bool(_COMMENT.match(first_cell.lstrip()))


def find_layout(rows: list[list[str]]) -> Layout:
    """The header is the last row of names above the numbers, unless that row holds units."""
    filled = {position: row for position, row in enumerate(rows) if any(row)}
    plain = [row for row in filled.values() if not is_comment(row[0])]
    if not plain:
        raise TableError("the table is empty")
    numeric = _number_columns(plain)
    names: list[int] = []
    for position, row in filled.items():
        commented = is_comment(row[0])
        cells = [row[column] for column in numeric if column < len(row)]
        if names and _are_units(cells, row, rows[names[-1]], numeric):
            units = [re.sub(r"^#+ ?", "", row[0]) if commented else row[0], *row[1:]]
            return Layout(_header(rows[names[-1]]), units, position + 1)
        if _are_names(row, cells, numeric):
            if names and (commented > is_comment(rows[names[-1]][0]) or _is_data(row, rows[names[-1]])):
                continue
            names.append(position)
        elif (
            names
            and not commented
            and any(map(is_number, cells))
            and not _is_detail(row, rows[names[-1]], plain)
        ):
            break
    if names and numeric:
        return Layout(_header(rows[names[-1]]), [], names[-1] + 1)
    return _first_full_row(filled, plain, numeric)


def _number_columns(rows: list[list[str]]) -> list[int]:
    lower = rows[len(rows) // 2 :][-50:]
    columns = range(max(map(len, lower)))
    cells = (
        [row[column] for row in lower if column < len(row) and not is_missing(row[column])]
        for column in columns
    )
    return [
        column
        for column, found in zip(columns, cells, strict=True)
        if 2 * sum(map(is_number, found)) > len(found)
    ]


def _are_names(row: list[str], cells: list[str], numeric: list[int]) -> bool:
    words = [cell for cell in cells if cell in ("Na", "Nd", "nd", "na") or not is_missing(cell)]
    return 2 * len(words) > len(numeric) - (numeric[:1] == [0] and not row[0]) and not any(
        map(is_number, cells)
    )


def _is_data(row: list[str], above: list[str]) -> bool:
    """Whether a row without numbers is a faulty row of data: it lacks the units that the row above has."""
    has_units = [any(split_brackets(cell)[1] == "[" for cell in cells) for cells in (above, row)]
    return has_units == [True, False] and sum(map(bool, above)) >= sum(map(bool, row))


def _is_detail(row: list[str], above: list[str], rows: list[list[str]]) -> bool:
    """Whether a row with a number is still a part of the preamble, like `Run:,12`."""
    return row[0].endswith((":", "=")) or sum(map(bool, above)) < sum(map(bool, rows[-1])) - 1


def _are_units(cells: list[str], row: list[str], above: list[str], numeric: list[int]) -> bool:
    texts = [unit_text(re.sub(r"^#+ ?", "", cell)) for cell in cells]
    texts = [text for text in texts if text != "1" and not is_missing(text)]
    if not texts or any(map(is_number, texts)) or sum(map(bool, above)) < sum(map(bool, row)) - 1:
        return False
    if any(column >= len(above) or not above[column] for column in numeric[1:]):
        return False
    in_brackets = all(unit_text(cell) != cell for cell in cells if not is_missing(cell))
    # Names such as `T`, `V` and `m` are units too; a named column of labels beside them gives them away.
    labels = [
        cell for column, cell in enumerate(row) if column not in numeric and not is_missing(unit_text(cell))
    ]
    fits_above = all(above[column] for column, cell in enumerate(row[: len(above)]) if cell and column)
    is_header = bool(labels) and not above[0] and bool(row[0]) and not re.match(r"(?i)units?\b", row[0])
    return fits_above and not is_header and (in_brackets or 2 * sum(map(_is_unit, texts)) >= len(texts))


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


def _header(row: list[str]) -> list[str]:
    """numpy and gnuplot write the header as a comment."""
    return [re.sub(r"^#+ ?(?=.)(?!of )", "", row[0]), *row[1:]]


def _first_full_row(filled: dict[int, list[str]], plain: list[list[str]], numeric: list[int]) -> Layout:
    """The header of a table that has no numbers, or numbers among its names."""
    width = max(sum(map(bool, row)) for row in plain)
    position, row = next(
        (at, row) for at, row in filled.items() if row in plain and sum(map(bool, row)) >= width - (width > 2)
    )
    if numeric and all(is_number(row[at]) or is_missing(row[at]) for at in numeric if at < len(row)):
        raise TableError(
            f"the table has no header: row {position + 1} holds numbers. Put a row of names above it"
        )
    return Layout(row, [], position + 1)
