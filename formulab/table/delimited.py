"""Reads the cells of a text file: separated by commas, semicolons, tabs, bars or white space."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from formulab.errors import TableError

from .layout import HEAD_ROWS, Layout, find_layout, is_comment
from .limits import check_size
from .notices import warn
from .numbers import are_codes, decimal_mark, is_number

_SPACE = " "
# Between spaces, a unit in brackets stays with its name.
_BRACKETS = r"\[[^\]]{0,99}\]|\([^()]{0,99}(?:\([^()]{0,99}\)[^()]{0,99})?\)"
_WORD = re.compile(
    rf'"([^"]{{0,999}})"|((?:#{{1,9}} +)?(?:{_BRACKETS}|\S+?(?: ?(?:{_BRACKETS})){{0,3}}))(?!\S)'
)
_COMMON_GAPS = ["", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "-"]
_HEAD_CHARACTERS = 4_000_000


def read_delimited(
    path: Path, encoding: str, decimal: str | None, stays_text: Callable[[str], bool]
) -> tuple[Layout, pd.DataFrame, str | None]:
    """The layout, the cells below the header by their row in the file, and the decimal mark if known."""
    text = _read_text(path, encoding)
    lines = text[:_HEAD_CHARACTERS].split("\n", HEAD_ROWS)[:HEAD_ROWS]
    separator = max("\t;,| ", key=lambda separator: _fit(lines, separator))
    rows = _split(lines, separator)
    layout = find_layout(rows)
    below = [row for row in rows[layout.start :] if any(row) and not is_comment(row[0])]
    width = max(map(len, [layout.headers, *below]))
    check_size(text.count("\n") - layout.start - 1, width)
    if separator == _SPACE:
        layout = _align(layout, lines[layout.start - 1 - bool(layout.units)], below)
    decimal = decimal or _decimal_mark([cell for row in below[:50] for cell in row], separator)
    texts = [
        at
        for at, header in enumerate(layout.headers)
        if stays_text(header) or are_codes(row[at] for row in below[:100] if at < len(row))
    ]
    text = _without_comments(text, separator, layout.start, width)
    cells = _parse(text, separator, layout, width, decimal, texts)
    if separator == _SPACE:
        _refuse_short_rows(cells)
    return layout, cells, decimal


def _read_text(path: Path, encoding: str) -> str:
    try:
        text = path.read_bytes().decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise TableError(
            f"the file is not {encoding} text. Save it as 'CSV UTF-8' or xlsx, "
            "or set `encoding`, such as cp1252"
        ) from None
    except LookupError:
        raise TableError(f"there is no encoding '{encoding}'") from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", "")


def _split(lines: list[str], separator: str) -> list[list[str]]:
    """One row for each that pandas counts: a line, unless quotes hold a line break."""
    if separator == _SPACE:
        return [[quoted or word for quoted, word in _WORD.findall(line[:100_000])] or [""] for line in lines]
    try:
        reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] or [""] for row in reader]
    except csv.Error:
        return [[line] for line in lines]


def _fit(lines: list[str], separator: str) -> tuple[bool, float]:
    """Whether `separator` splits a header and the rows alike, and then how many cells it makes numbers."""
    split = [row for row in _split(lines[:100], separator) if any(row)]
    rows = [row for row in split if not is_comment(row[0])][-30:]
    width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0] if rows else 1
    if width == 1:
        return False, 1e-9 * (separator == "\t")
    alike = [row for row in rows if len(row) == width]
    cells = [cell for row in alike for cell in row[:50] if cell]
    has_header = any(len(row) >= width - 1 and len(row) > 1 and not any(map(is_number, row)) for row in split)
    numbers = (0.01 + sum(map(is_number, cells)) / len(cells)) * len(alike) / len(rows)
    # Labels and titles hold spaces too, so a true separator wins unless it is far worse.
    return has_header, numbers * (0.7 if separator == _SPACE else 1)


def _align(layout: Layout, line: str, rows: list[list[str]]) -> Layout:
    """Between spaces, only their count ties names to columns. Names that hold spaces need wider gaps."""
    width = len(rows[0]) if rows else len(layout.headers)
    for headers in (layout.headers, re.split(r"\s{2,}|\t", line.strip().lstrip("# "))):
        if len(headers) == width and len(layout.units) in (0, width):
            return layout._replace(headers=headers)
    raise TableError(
        f"row {layout.start} has {len(layout.units or layout.headers)} words, but the rows below have "
        f"{width} values. Quote text that holds spaces, and write '-' for no unit"
    )


def _decimal_mark(cells: list[str], separator: str) -> str | None:
    """Where every number could be read both ways, as `1.234` can, the separator tells the custom."""
    if mark := decimal_mark(cells):
        return mark
    has_commas, has_points = (any(mark in cell and is_number(cell) for cell in cells) for mark in ",.")
    if separator != ";":
        return "." if has_points and not has_commas else None
    if has_points and not has_commas:
        cell = next(cell for cell in cells if "." in cell and is_number(cell))
        raise TableError(
            f"'{cell}' may have a decimal point or a thousands point. Set `decimal` to '.' or ','"
        )
    return "," if has_commas else None


def _parse(
    text: str, separator: str, layout: Layout, width: int, decimal: str | None, texts: list[int]
) -> pd.DataFrame:
    # Between spaces a gap must stay text, to be told from a row that is too short.
    gaps, numeric = [""] if separator == _SPACE else _COMMON_GAPS, set(layout.numeric) - set(texts)
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=r"\s+" if separator == _SPACE else separator,
                names=range(width),
                dtype=dict.fromkeys(texts, str),
                skiprows=layout.start,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values={column: gaps if column in numeric else [""] for column in range(width)},
                decimal=decimal or ".",
            )
    except pd.errors.ParserError as error:
        if long := re.search(r"line (\d+), saw (\d+)", str(error)):
            raise TableError(
                f"row {long[1]} has {long[2]} cells, but the table has {width} columns"
            ) from None
        raise TableError(
            f"a quotation mark is not closed ({str(error).rpartition(': ')[2].strip()})"
        ) from None
    # pandas makes an index of the cells by which the first row is too long.
    if len(cells) and not isinstance(cells.index, pd.RangeIndex):
        raise TableError(f"row {layout.start + 1} has more cells than the table has columns")
    return cells.set_axis(np.arange(len(cells)) + layout.start + 1)


def _without_comments(text: str, separator: str, start: int, width: int) -> str:
    """Comments become empty lines, so that every row keeps its number."""
    like_data = []

    def blank(line: re.Match[str]) -> str:
        (cells,) = _split([line[1]], separator)
        if not is_comment(cells[0]):
            return line[0]
        if len(cells) == width > 1 and is_number(cells[-1]):
            like_data.append(line)
        return "\n"

    blanked = re.sub(r"\n *([#`/][^\n]*)", blank, text)
    if like_data and (last := text.count("\n", 0, like_data[-1].end()) + 1) > start:
        warn(f"left out rows that start with '#' as comments, such as row {last}: '{like_data[-1][1][:40]}'")
    return blanked


def _refuse_short_rows(cells: pd.DataFrame) -> None:
    short = cells.iloc[:, -1].isna() & cells.iloc[:, 0].notna()
    if short.any():
        raise TableError(
            f"row {short.idxmax()} has fewer than {cells.shape[1]} values, so one is missing. "
            "Write NaN in the gap"
        )
