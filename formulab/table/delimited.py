"""Reads the cells of a text file: separated by commas, semicolons, tabs, bars or white space."""

from __future__ import annotations

import io
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from formulab.errors import TableError

from .decoding import read_text
from .layout import HEAD_ROWS, Layout, find_layout, is_comment
from .limits import check_size
from .notices import warn
from .numbers import are_codes, decimal_mark, is_missing, is_number, is_value
from .separators import SPACE, as_names, find_separator, last_rows, split
from .source import Request, Source

_COMMON_GAPS = ["", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "-"]
_HEAD_CHARACTERS = 4_000_000
# Before 3.1, pandas by default drops the digits after the 17th, zeros included. Since, it has one parser.
_EXACT = {} if tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1) else {"float_precision": "round_trip"}


def read_delimited(path: Path, request: Request) -> Source:
    text = _text(path, request)
    head = request.skip + HEAD_ROWS
    lines = text[:_HEAD_CHARACTERS].split("\n", head)[:head]
    if any(re.search("[\x01-\x08]", line[:1000]) for line in lines[:3]):
        raise TableError(f"'{path.name}' is not a text file. Save it as CSV, or name it .xlsx if it is that")
    separator = find_separator(lines)
    if separator == SPACE and re.search(r" (?:±|\+/-)", "".join(lines)):
        text = re.sub(r"(?<=\d) +(±|\+/-) *(?=\d)", r"\1", text)
        lines = text[:_HEAD_CHARACTERS].split("\n", head)[:head]
    rows = split(lines, separator)
    if separator == SPACE:
        width = last_rows(rows)[1]
        rows = [
            row if any(map(is_value, row)) else as_names(line, row, width)
            for line, row in zip(lines, rows, strict=True)
        ]
    layout = find_layout(rows, request.names, spaced=separator == SPACE)
    below = [row for row in rows[layout.start :] if any(row) and not _is_comment(row[0], layout)]
    width = max(map(len, [layout.headers] if separator == SPACE else [layout.headers, *below]))
    check_size(text.count("\n") - layout.start - 1, width)
    sample = [cell for row in below[:50] for at, cell in enumerate(row) if at not in layout.margin]
    decimal = request.decimal or _decimal_mark(sample, separator)
    texts = [
        at
        for at, header in enumerate(layout.headers)
        if request.stays_text(header) or are_codes(row[at] for row in below[:100] if at < len(row))
    ]
    text = _without_comments(text, separator, layout, width, request.keep_rows)
    # In a table of one column, an empty line is a row with a gap.
    is_dense = request.keep_rows and width > 1
    cells = _parse(text.rstrip("\n"), separator, layout, width, decimal, texts, is_dense)
    if separator == SPACE:
        _refuse_short_rows(cells)
    return Source(layout, cells, decimal)


def _text(path: Path, request: Request) -> str:
    """Skipped lines stay as empty ones, so that every row keeps its number."""
    lines = read_text(path, request.encoding).split("\n", request.skip)
    text = "\n" * request.skip + lines[-1] if len(lines) > request.skip else ""
    if " #" in text:
        text = re.sub(r"(?m)^([-+\d.eEdD,;| \t]*\d) +#(?:[ a-z].*)?$", r"\1", text)
    return text


def _is_comment(first_cell: str, layout: Layout) -> bool:
    """Where rows start with a number, no label can be taken for a comment."""
    is_marked = 0 in layout.numeric and first_cell.startswith(("#", "%", "!")) and not is_missing(first_cell)
    return is_marked or is_comment(first_cell)


def _decimal_mark(cells: list[str], separator: str) -> str | None:
    """Where every number could be read both ways, as `1.234` can, the separator tells the custom."""
    if mark := decimal_mark(cells):
        return mark
    has_commas, has_points = (any(mark in cell and is_value(cell) for cell in cells) for mark in ",.")
    if separator != ";":
        return "." if has_points and not has_commas else None
    if has_points and not has_commas:
        cell = next(cell for cell in cells if "." in cell and is_value(cell))
        raise TableError(
            f"'{cell}' may have a decimal point or a thousands point. Set `decimal` to '.' or ','"
        )
    return "," if has_commas else None


def _parse(
    text: str,
    separator: str,
    layout: Layout,
    width: int,
    decimal: str | None,
    texts: list[int],
    is_dense: bool,
) -> pd.DataFrame:
    # Between spaces a gap must stay text, to be told from a row that is too short.
    gaps, numeric = [""] if separator == SPACE else _COMMON_GAPS, set(layout.numeric) - set(texts)
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=r"\s+" if separator == SPACE else separator,
                names=range(width),
                dtype=dict.fromkeys(texts, str),
                skiprows=layout.start,
                skip_blank_lines=is_dense,
                skipinitialspace=True,
                keep_default_na=False,
                na_values={column: gaps if column in numeric else [""] for column in range(width)},
                decimal=decimal or ".",
                **_EXACT,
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


def _without_comments(text: str, separator: str, layout: Layout, width: int, keep_rows: bool) -> str:
    """Comments become empty lines, so that every row keeps its number."""
    like_data = []

    def blank(line: re.Match[str]) -> str:
        (cells,) = split([line[1]], separator)
        if not _is_comment(cells[0], layout):
            return line[0]
        if len(cells) == width > 1 and any(map(is_number, cells[1:])):
            if keep_rows and 0 not in layout.numeric:
                return line[0]
            like_data.append(line)
        return "\n"

    blanked = re.sub(r"\n *([#`/%!>=][^\n]*)", blank, f"\n{text}")[1:]
    if like_data and (last := text.count("\n", 0, like_data[-1].end() - 1) + 1) > layout.start:
        warn(f"left out rows that are marked as comments, such as row {last}: '{like_data[-1][1][:40]}'")
    return blanked


def _refuse_short_rows(cells: pd.DataFrame) -> None:
    short = cells.iloc[:, -1].isna() & cells.iloc[:, 0].notna()
    if short.any():
        raise TableError(
            f"row {short.idxmax()} has fewer than {cells.shape[1]} values, so one is missing. "
            "Write NaN in the gap"
        )
