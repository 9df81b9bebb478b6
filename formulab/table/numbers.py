"""Turns a column of cells into numbers, however they were typed, or finds that it holds labels."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from descriptors.arrays import Array
from formulab.errors import TableError

# Na and Nd are elements.
_MISSING = re.compile(
    r"|[-–—?.…]+|NA|na|ND|nd|(?i:nan|n/[ad]|n\.[ad]\.?|null|none|missing|<na>)"
    r"|#(?:N/A|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)"
)
# Normalising would make 10³ into 103, so superscripts become a mark that no number has.
_SIGNS = str.maketrans("−–’⁰¹²³⁴⁵⁶⁷⁸⁹", "--'" + "^" * 10)
_EXPONENT = r"(?:[eE][+-]?\d+|[dD][+-]\d+)?"
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}"
        r"|[+-]?(?i:inf(?:inity)?)"
    )
    for mark, other in (".,", ",.")
}
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# A number with something attached, as in `<0.5`, `1.2(3)`, `4 ± 1` and `(2.5)`: a mistake, and not a label.
_ALMOST = re.compile(
    r"[<>≤≥~≈($€£]* ?[+-]?[\d.,]*\d(?:[eE][+-]?\d+)?(?:[-)*]|(?: ?[(±%°×]| [^\W\d]|\+/-|\^).*)?"
)
_WITH_UNIT = re.compile(r"([+-]?[\d.,]*\d(?:[eE][+-]?\d+)?)(?: ?([%°]\w?)| ([^\W\d]\S*))")


class Numbers(NamedTuple):
    """A column's values, NaN where missing, and the text that followed each of them."""

    values: Array
    suffix: str = ""


def _plain(cell: object) -> str:
    return unicodedata.normalize("NFKC", str(cell).translate(_SIGNS)).strip()


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark, perhaps followed by a percent sign."""
    plain = _plain(cell).removesuffix("%")
    return any(pattern.fullmatch(plain) for pattern in _NUMBER.values())


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first number that can have one reading only: `1,5` or `1.234,5`, but not `1,234`."""
    for cell in map(_plain, cells):
        marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell.removesuffix("%"))]
        if len(marks) == 1:
            return marks[0]
    return None


def to_numbers(
    column: pd.Series,
    name: str,
    place: Callable[[int], str],
    decimal: str | None = None,
    required: bool = False,
) -> Numbers | None:
    """The column as numbers, or None if it holds labels. `place` names a row, given its position.

    Text in a column that is `required` to hold numbers, or that mostly does, is an error.
    """
    if column.dtype.kind in "biuf":
        return Numbers(column.to_numpy(dtype=float, na_value=np.nan))
    if column.dtype.kind == "c":
        raise TableError(f"column '{name}' holds complex numbers. Complex data not supported")
    if not required and _are_words(column):
        return None
    values = np.full(len(column), np.nan)
    if column.dtype.kind == "O":
        objects = column.astype(object)
        easy = objects.mask(objects.map(type).eq(str)) if decimal == "," else objects
        values[:] = pd.to_numeric(easy, errors="coerce").to_numpy(float, na_value=np.nan)
    left = np.flatnonzero(np.isnan(values) & column.notna().to_numpy())
    codes, distinct = pd.factorize(column.iloc[left].astype(object))
    cells = [_plain(cell) for cell in distinct]
    read = int(np.sum(~np.isnan(values)))
    cells, suffix = (cells, "") if read else _strip_unit(cells)
    mark = decimal or ("." if np.any(values % 1 > 0) else decimal_mark(cells))
    parsed = [_number(cell, mark) for cell in cells]

    stray = np.array([number is None for number in parsed], dtype=bool)[codes]
    if not stray.any():
        values[left] = np.array(parsed, dtype=float)[codes]
        return Numbers(values, suffix)
    votes = [
        0 if is_missing(cell) else 1 if is_number(cell) or _ALMOST.fullmatch(cell) else -1 for cell in cells
    ]
    if not required and read + np.array(votes)[codes].sum() < 0:
        return None
    first = int(stray.argmax())
    cell = str(distinct[codes[first]]).strip()[:60]
    others = f" (and {stray.sum() - 1:,} more)" if stray.sum() > 1 else ""
    raise TableError(f"column '{name}', {place(int(left[first]))}: {_fault(cell, mark)}{others}")


def _are_words(column: pd.Series) -> bool:
    """A quick verdict on a column of labels, from cells spread over it. Dates count as labels."""
    sample = column.iloc[:: len(column) // 100 + 1].dropna()
    cells = [_plain(int(cell) if isinstance(cell, bool) else cell) for cell in sample]
    cells = [cell for cell in cells if not is_missing(cell)]
    return bool(cells) and not any(is_number(cell) or _ALMOST.fullmatch(cell) for cell in cells)


def are_codes(cells: Iterable[object]) -> bool:
    """Whether the cells are digits padded to one length, as the ids 007 and 120 are."""
    texts = [text for text in map(_plain, cells) if not is_missing(text)]
    padded = any(len(text) > 1 and text.startswith("0") for text in texts)
    return padded and all(text.isdecimal() and len(text) == len(texts[0]) for text in texts)


def _strip_unit(cells: list[str]) -> tuple[list[str], str]:
    """Takes off the text that follows every number, as in `12 %` or `3.1 eV`."""
    matches = {cell: _WITH_UNIT.fullmatch(cell) for cell in cells if not is_missing(cell)}
    suffixes = {match and (match[2] or match[3]) for match in matches.values()}
    if len(suffixes) != 1 or not (suffix := suffixes.pop()):
        return cells, ""
    return [match[1] if (match := matches.get(cell)) else cell for cell in cells], suffix


def _number(cell: str, mark: str | None) -> float | None:
    if is_missing(cell):
        return np.nan
    if not _NUMBER[mark or "."].fullmatch(cell) or (mark is None and _EITHER.fullmatch(cell)):
        return None
    digits = re.sub(r"[. ']" if mark == "," else r"[, ']", "", cell)
    return float(digits.replace(",", ".").lower().replace("d", "e"))


def _fault(cell: str, mark: str | None) -> str:
    if not is_number(cell) or cell.endswith("%"):
        return f"'{cell}' is not a number. Correct it, empty the cell or ignore the column"
    if mark is None:
        return f"'{cell}' may have a decimal mark or a thousands mark. Set `decimal` to '.' or ','"
    return f"'{cell}' does not have the decimal mark '{mark}' of the other numbers"
