"""Splits the top lines of a text file into cells, and finds what separates them."""

from __future__ import annotations

import csv
import re

from .layout import Row, is_comment, last_width, uncommented
from .numbers import is_value, looks_numeric

SPACE = " "
# Between spaces, a unit in brackets stays with its name.
_BRACKETS = r"\[[^\]]{0,99}\]|\([^()]{0,99}(?:\([^()]{0,99}\)[^()]{0,99})?\)"
_WORD = re.compile(
    rf'"([^"]{{0,999}})"|((?:#{{1,9}} +)?(?:{_BRACKETS}|\S+?(?: ?(?:{_BRACKETS})){{0,3}}))(?!\S)'
)


def find_separator(lines: list[str]) -> str:
    filled = [line for line in lines if line.strip()]
    if stated := re.fullmatch(r'"?sep=([\t;,|])"?', filled[0] if filled else ""):
        return stated[1]
    return max("\t;,| ", key=lambda separator: _fit(filled, separator))


def split(lines: list[str], separator: str) -> list[Row]:
    """One row for each that pandas counts: a line, unless quotes hold a line break."""
    if separator == SPACE:
        return [_words(line) for line in lines]
    try:
        reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] or [""] for row in reader]
    except csv.Error:
        return [[line] for line in lines]


def _words(line: str) -> Row:
    return [quoted or word for quoted, word in _WORD.findall(line[:100_000])] or [""]


def last_rows(rows: list[Row]) -> tuple[list[Row], int]:
    """A sample of the rows of data, and how many cells most of them have."""
    rows = [row for row in rows if any(row) and not is_comment(row[0])][-30:]
    return rows, last_width(rows)


def _fit(lines: list[str], separator: str) -> tuple[bool, bool, float]:
    """Whether `separator` gives like rows with numbers, and a header like them; then the share of numbers."""
    every = split(lines, separator)
    rows, width = last_rows(every)
    alike = [row for row in rows if len(row) == width]
    ends_in_another = separator == SPACE and all(
        any(cell.endswith((",", ";")) for cell in row) for row in alike[len(alike) // 2 :]
    )
    if width == 1 or ends_in_another:
        return False, False, 1e-9 * (separator == "\t")
    cells = [cell for row in alike for cell in row[:50] if cell] or [""]
    has_header = any(len(row) >= max(width - 1, 2) and not any(map(is_value, row)) for row in every)
    numbers = (0.01 + sum(map(is_value, cells)) / len(cells)) * len(alike) / len(rows)
    lower = rows[len(rows) // 2 :]
    with_numbers = sum(len(row) == width and any(map(looks_numeric, row)) for row in lower)
    # Labels and titles hold spaces too, so a true separator wins unless it is far worse.
    return 2 * with_numbers > len(lower), has_header, numbers * (0.7 if separator == SPACE else 1)


def as_names(line: str, words: Row, width: int) -> Row:
    """Between spaces, only their count ties names to columns. So a line is split in the way that fits."""
    text = uncommented(re.sub(r"^[%!] +(?=\S)", "# ", line.strip()) if len(words) > width else line.strip())
    for names in (
        _words(text),
        re.split(r"\s{2,}|\t", text),
        _words(text.replace(" / ", "/")),
        re.split("[,;]", text.rstrip(",;")),
    ):
        names = [name.strip().rstrip(",;") for name in names]
        if len(names) == width and not any(map(is_value, names)):
            return [f"# {names[0]}" if text != line.strip() else names[0], *names[1:]]
    return words
