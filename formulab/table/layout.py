"""Finds the header, the row of units and the first row of data among the top rows of a file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from statistics import multimode
from typing import NamedTuple, TypeAlias

from descriptors.spelling import AmbiguousUnitError
from descriptors.units import Unit
from formulab.errors import TableError, UnitError

from .headers import split_brackets
from .names import listing
from .notices import warn
from .numbers import is_missing, is_value

HEAD_ROWS = 300
Row: TypeAlias = list[str]


class Layout(NamedTuple):
    """The header's cells, those of the row of units, the position of the next row, and the number columns.

    The columns in `margin` hold an instrument's settings beside the data.
    """

    headers: Row
    units: Row
    start: int
    numeric: list[int]
    margin: tuple[int, ...] = ()


def is_comment(first_cell: str) -> bool:
    """`#3` is a sample and `#N/A` a gap, but any other `#` at the start of a row starts a comment."""
    cell = first_cell.strip()
    return bool(re.match(r"#(?!\d)|#\d+\.\d|//|```|>>>|===", cell)) and not is_missing(cell)


def uncommented(cell: str) -> str:
    """numpy and gnuplot write the header as a comment, and others put a word such as `Columns:` first."""
    return re.sub(r"^(?:(?:#+|//) *(?!of )(?=[^# ]))?(?:(?i:data|columns?|fields): +(?=\S))?", "", cell)


def find_layout(rows: list[Row], names: Sequence[str] | None = None, spaced: bool = False) -> Layout:
    """Where the table is, and what its columns are called. Between spaces, no row has empty cells."""
    filled = {position: row for position, row in enumerate(rows) if any(row)}
    plain = {position: row for position, row in filled.items() if not is_comment(row[0])}
    if not plain:
        raise TableError("the table is empty")
    numeric = _number_columns(list(plain.values()))
    first = _first_data(plain, numeric, spaced)
    layout = _by_words(filled, numeric, first) or _by_fullness(plain, numeric, first)
    if spaced and first is not None:
        layout = _aligned(layout, plain, first, names is not None)
    if not layout:
        layout = _numbered(plain, numeric, first or 0)
        if names is None:
            above = f", and the {layout.start} lines above it are skipped" * any(
                at < layout.start for at in filled
            )
            warn(
                f"no header was found: the data start in row {layout.start + 1}{above}. The columns are "
                f"called {listing(map(repr, filter(None, layout.headers)), 4)}; set `names` to name them"
            )
    return layout if names is None else _renamed(layout, [name.strip() for name in names])


def _by_words(rows: dict[int, Row], numeric: list[int], first: int | None) -> Layout | None:
    """The header is the last row of names above the numbers, unless that row holds units."""
    header: Row = []
    start = settings = 0
    for position, row in rows.items():
        if header and position == start and _are_subnames(row, header, numeric):
            header, start = _stacked(header, row), position + 1
        elif header and _are_units(row, header, numeric):
            return Layout(_uncommented(header), _uncommented(row), position + 1, numeric)
        elif _are_names(row, numeric) and (not is_comment(row[0]) or _may_head(row, rows.get(first or 0))):
            if not header or _outranks(row, header):
                header, start, settings = row, position + 1, 0
        elif header and not is_comment(row[0]):
            if _is_setting(row, numeric):
                settings += 1
            elif any(map(is_value, _at(row, numeric))):
                break
    # `User, Kim` is a setting like those that follow it.
    if not header or (settings > 1 and first is not None and _is_setting(header, numeric)):
        return None
    return Layout(_uncommented(header), [], start, numeric)


def _at(row: Row, columns: list[int]) -> Row:
    return [row[column] if column < len(row) else "" for column in columns]


def _number_columns(rows: list[Row]) -> list[int]:
    lower = rows[-min(len(rows) // 2 or 1, 30) :]
    every = list(range(max(map(len, lower))))
    columns = zip(*(_at(row, every) for row in lower), strict=True)
    votes = [sum(1 if is_value(cell) else -1 for cell in cells if not _is_gap(cell)) for cells in columns]
    return [column for column in every if votes[column] > 0]


def _is_gap(cell: str) -> bool:
    return is_missing(cell) or cell.startswith(("<", ">"))


def _first_data(rows: dict[int, Row], numeric: list[int], spaced: bool) -> int | None:
    """The position of the first row that has nothing but numbers and gaps in the columns of numbers."""
    width = last_width(list(rows.values()))
    for position, row in rows.items():
        cells = [cell for cell in _at(row, numeric) if not _is_gap(cell)]
        is_whole = len(row) == width if spaced else len(row) > max(numeric, default=0)
        if cells and is_whole and all(map(is_value, cells)) and not row[0].endswith((":", "=")):
            return position
    return None


def last_width(rows: list[Row]) -> int:
    """How many cells most of the lower rows have."""
    return max(multimode(map(len, rows[len(rows) // 2 :])), default=1)


def _are_names(row: Row, numeric: list[int]) -> bool:
    """Whether most columns of numbers have words here. The first may be an index without a name."""
    cells = _at(row, [column for column in numeric if column or row[0]])
    if row[0].endswith((":", "=")) and not any(row[2:]):
        return False
    return 2 * sum(not is_missing(cell) for cell in cells) > len(cells) and not any(map(is_value, cells))


def _may_head(comment: Row, data: Row | None) -> bool:
    """A comment is prose, unless it has a name for each column."""
    counts = range(len(data) - (not data[-1]), len(data) + 1) if data else [len(comment)]
    return comment[0].startswith(("#", "//")) and (len(comment) in counts or comment[0].startswith("# of "))


def _is_setting(row: Row, numeric: list[int]) -> bool:
    """Whether a row is a detail of the export, such as `Run:,12`."""
    is_pair = 0 in numeric and not any(row[2:]) and not (is_value(row[0]) or _is_gap(row[0]))
    return is_pair or row[0].endswith((":", "="))


def _are_subnames(row: Row, header: Row, numeric: list[int]) -> bool:
    """Whether `row` tells apart columns that share a name in `header`, as below a merged cell."""
    shared = [at for at in numeric if (name := _at(header, [at])[0]) and header.count(name) > 1]
    cells = _at(row, shared)
    if (
        not cells
        or is_comment(row[0])
        or any(map(is_missing, cells))
        or any(map(is_value, _at(row, numeric)))
    ):
        return False
    return bool(split_brackets(header[shared[0]])[1]) or not all(_is_unit(unit_text(cell)) for cell in cells)


def _stacked(upper: Row, lower: Row) -> Row:
    """`T [K]` above `in` is `T in [K]`. Above names that are whole without it, a heading is left off."""
    every = list(range(max(len(upper), len(lower))))
    pairs = list(zip(_at(upper, every), _at(lower, every), strict=True))
    is_partial = any(above and not below for above, below in pairs)
    names = []
    for above, below in pairs:
        stem, bracket, unit = split_brackets(above)
        lends_unit = bracket and not split_brackets(below)[1]
        if not (above and below) or above == below:
            names.append(below or above)
        elif upper.count(above) == 1 and _is_unit(unit_text(below)) and not bracket:
            names.append(f"{above} [{unit_text(below)}]")
        elif lends_unit:
            names.append(f"{stem} {below} ({unit})" if bracket == "(" else f"{stem} {below} [{unit}]")
        else:
            names.append(f"{above} {below}" if is_partial or lower.count(below) > 1 else below)
    return names


def _outranks(row: Row, above: Row) -> bool:
    """The lower row of names is the header, unless only it is a comment or only the upper one has units."""
    if is_comment(row[0]) != is_comment(above[0]):
        return is_comment(above[0])
    ours, theirs = (sum(split_brackets(cell)[1] == "[" for cell in cells) for cells in (row, above))
    return ours > 0 or theirs == 0 or sum(map(bool, row)) > sum(map(bool, above))


def _are_units(row: Row, header: Row, numeric: list[int]) -> bool:
    cells = _at(_uncommented(row), numeric)
    texts = [text for text in map(unit_text, cells) if text != "1" and not is_missing(text)]
    if any(map(is_value, texts)) or not all(_at(header, [at for at, cell in enumerate(row) if cell and at])):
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
    return [uncommented(row[0]), *row[1:]]


def _by_fullness(rows: dict[int, Row], numeric: list[int], first: int | None) -> Layout | None:
    """The header of a table that has no numbers, or has numbers among its names."""
    width = max(sum(map(bool, row)) for row in rows.values())
    full = [at for at, row in rows.items() if sum(map(bool, row)) >= width - (width > 2)]
    if first is not None:
        full = [at for at in full if at < first and not rows[at][0].endswith((":", "="))]
        if not full or (len(full) > 1 and all(_is_setting(rows[at], numeric) for at in full)):
            return None
    return Layout(rows[full[0]], [], full[0] + 1, numeric)


def _aligned(layout: Layout | None, rows: dict[int, Row], first: int, is_named: bool) -> Layout | None:
    """A line of words that do not match the columns is a faulty header if alone, and else a preamble."""
    width = len(rows[first])
    if not layout or (len(layout.headers) == width and len(layout.units) in (0, width)):
        return layout
    prose = [row for at, row in rows.items() if at < first and 2 * sum(map(is_value, row)) <= len(row)]
    if is_named or (not layout.units and len(prose) > 1):
        return None
    raise TableError(
        f"row {layout.start} has {len(layout.units or layout.headers)} words, but the rows below have "
        f"{width} values. Quote text that holds spaces, and write '-' for no unit; or set `names`"
    )


def _numbered(rows: dict[int, Row], numeric: list[int], first: int) -> Layout:
    """A table without a header. Text that ends in the upper half stands beside the table."""
    data = [row for at, row in rows.items() if at >= first]
    every = list(range(max(map(len, data))))
    used = [at for at in every if any(_at(row, [at])[0] for row in data[len(data) // 2 :])]
    margin = [at for at in every if at not in used and any(_is_word(_at(row, [at])[0]) for row in data)]
    # The settings' values stand next to their names.
    margin += [at + 1 for at in margin if at + 1 not in used + margin and at + 1 in every]
    used = [at for at in every if at not in margin and any(_at(row, [at])[0] for row in data)]
    return Layout([f"column {at + 1}" * (at in used) for at in every], [], first, numeric, tuple(margin))


def _is_word(cell: str) -> bool:
    return not (is_value(cell) or _is_gap(cell))


def _renamed(layout: Layout, names: Row) -> Layout:
    """`names` are for the columns that have a header, or for all. An empty one keeps the header."""
    named = [at for at, header in enumerate(layout.headers) if header]
    if len(names) != len(named):
        if not named or not named[-1] < len(names) <= len(layout.headers):
            raise TableError(f"`names` has {len(names)} names, but the table has {len(named)} columns")
        named = list(range(len(names)))
    given = dict(zip(named, names, strict=True))
    return layout._replace(headers=[given.get(at) or header for at, header in enumerate(layout.headers)])
