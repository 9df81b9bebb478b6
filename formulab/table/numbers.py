"""Turns a column of cells into numbers, however they were typed, or finds that it holds labels."""

from __future__ import annotations

import contextlib
import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import filterfalse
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
UNSAVED = "(a formula without a saved value)"
_SIGNS = str.maketrans("−–’", "--'")
_RAISED = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_POWER_OF_TEN = re.compile(r"([+-]?)(?:([\d.,]+) ?[x×*·⋅] ?)?10(?:\^|\*\*)[({]?([+-]?\d+)[)}]?")
_EXPONENT = r"(?:[eEdD][+-]?\d+)?"
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}"
        r"|[+-]?(?i:inf(?:inity)?)"
    )
    for mark, other in (".,", ",.")
}
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# `3d5` is a shell or a well, unless numbers surround it. `3d0` and `3.0d5` are Fortran's.
_CODE = re.compile(r"\d+[dD]0*[1-9]\d*")
_DIGITS = r"[+-]?[\d.,]*\d(?:[eE][+-]?\d+)?"
_POWER = r"([eE][+-]?\d+| ?[x×*·⋅] ?10\^[+-]?\d+)?"
_PLUS_MINUS = re.compile(rf"\(?({_DIGITS}) ?(?:±|\+/?-) ?({_DIGITS}) ?(%?)\)?{_POWER}")
_CONCISE = re.compile(rf"([+-]?[\d.,]*\d) ?\(([\d.,]*\d)\)(){_POWER}")
_CENSORED = re.compile(rf"(?:[<>]=?|[≤≥]) ?(?:{_DIGITS} ?%?|(?i:L?LO[DQ]|M?DL))|(?i:b\.?d\.?l\.?|bl[dq])")
_MONTH = r"(?i:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])"
_DATE = re.compile(rf"\d{{1,4}}(?:\. ?\d\d?\.(?: ?\d{{1,4}})?|\.? {_MONTH}[a-z]*\.?)(?:,?[ T].*)?")
# A number with something attached, as in `~0.5`, `4 ± x` and `(2.5)`: a mistake, and not a label.
_ALMOST = re.compile(rf"[<>≤≥~≈($€£]* ?{_DIGITS}(?:[-)*]|(?: ?[(±%°×]| [^\W\d]|\+/-|\^).*)?")
_WITH_UNIT = re.compile(r"([-+(\d.,].{0,60}?(?<=[\d)]))(?: ?([%°]\w?)| (?!x ?10)([^\W\d]\S*))")


class Numbers(NamedTuple):
    """A column's values, NaN where missing, and the text that followed each of them.

    `errors` are those of cells such as `1.2 ± 0.1`. `censored` are the positions of cells such as `<0.01`.
    """

    values: Array
    suffix: str = ""
    errors: Array | None = None
    censored: tuple[int, ...] = ()


def _plain(cell: object) -> str:
    text = str(cell)
    if not text.isascii():
        # Normalising alone would make 10³ into 103.
        text = unicodedata.normalize("NFKC", _RAISED.sub(r"^\g<0>", text)).translate(_SIGNS)
    text = text.strip()
    power = _POWER_OF_TEN.fullmatch(text)
    return f"{power[1]}{power[2] or 1}e{power[3]}" if power else text


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark, perhaps followed by a percent sign."""
    plain = _plain(cell).removesuffix("%")
    return any(pattern.fullmatch(plain) for pattern in _NUMBER.values()) and not _CODE.fullmatch(plain)


def is_value(cell: str) -> bool:
    """Whether the cell is a number, perhaps with its error."""
    return is_number(cell) or bool(_with_error(_plain(cell)))


def looks_numeric(cell: str) -> bool:
    """Whether the cell was meant as a number, whether or not it can be read as one."""
    return is_value(cell) or cell == UNSAVED or bool(_ALMOST.fullmatch(cell) and not _DATE.fullmatch(cell))


def _with_error(cell: str) -> re.Match[str] | None:
    return _PLUS_MINUS.fullmatch(cell) or _CONCISE.fullmatch(cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first number that can have one reading only: `1,5` or `1.234,5`, but not `1,234`."""
    for cell in map(_plain, cells):
        parts = _with_error(cell)
        for number in parts.group(1, 2) if parts else [cell.removesuffix("%")]:
            marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(number)]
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
    values = _plain_numbers(column, decimal)
    left = np.flatnonzero(np.isnan(values) & column.notna().to_numpy())
    codes, distinct = pd.factorize(column.iloc[left].astype(object))
    cells = [_plain(cell) for cell in distinct]
    read = int(np.sum(~np.isnan(values)))
    cells, suffix = (cells, "") if read else _strip_unit(cells)
    mark = decimal or ("." if np.any(values[np.isfinite(values)] % 1 > 0) else decimal_mark(cells))
    parsed = [_measured(cell, mark) for cell in cells]

    stray = np.array([pair is None for pair in parsed], dtype=bool)[codes]
    if not stray.any():
        errors = np.full(len(column), np.nan)
        values[left], errors[left] = np.array(parsed, dtype=float).reshape(-1, 2)[codes].T
        censored = left[np.array([bool(_CENSORED.fullmatch(cell)) for cell in cells], dtype=bool)[codes]]
        # `<5` and `>5`, with no number among them, are classes.
        if not required and len(censored) and np.isnan(values).all():
            return None
        return Numbers(values, suffix, None if np.isnan(errors).all() else errors, tuple(censored.tolist()))
    votes = [0 if is_missing(cell) else 1 if looks_numeric(cell) else -1 for cell in cells]
    if not required and read + np.array(votes)[codes].sum() < 0:
        return None
    first = int(stray.argmax())
    cell = str(distinct[codes[first]]).strip()[:60]
    others = f" (and {stray.sum() - 1:,} more)" if stray.sum() > 1 else ""
    raise TableError(f"column '{name}', {place(int(left[first]))}: {_fault(cell, mark)}{others}")


def numbers_among(column: pd.Series, decimal: str | None) -> Array:
    """The cells that are numbers, and NaN for the others."""
    values = _plain_numbers(column, decimal)
    left = np.flatnonzero(np.isnan(values) & column.notna().to_numpy())
    pairs = (_measured(_plain(cell).removesuffix("%"), decimal or ".") for cell in column.iloc[left])
    values[left] = [pair[0] if pair else np.nan for pair in pairs]
    return values


def _plain_numbers(column: pd.Series, decimal: str | None) -> Array:
    """The cells that Python reads as numbers, which is quick, and NaN for the others."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan, copy=True)
    values = np.full(len(column), np.nan)
    if column.dtype.kind == "O":
        objects = column.astype(object)
        is_plain = pd.to_numeric(objects, errors="coerce").notna()
        if decimal == ",":
            is_plain &= objects.map(type).ne(str)
        # pandas only picks the cells: before 3.1, it drops the digits after the 17th, zeros included.
        with contextlib.suppress(TypeError, ValueError):
            values[is_plain.to_numpy()] = objects[is_plain].to_numpy().astype(float)
    return values


def _are_words(column: pd.Series) -> bool:
    """A quick verdict on a column of labels, from cells spread over it. Dates count as labels."""
    sample = column.iloc[:: len(column) // 100 + 1].dropna()
    cells = [_plain(int(cell) if isinstance(cell, bool) else cell) for cell in sample]
    cells = [cell for cell in cells if not is_missing(cell)]
    return bool(cells) and not any(looks_numeric(cell) for cell in cells)


def are_codes(cells: Iterable[object]) -> bool:
    """Whether the cells are digits padded to one length, as the ids 007 and 120 are."""
    texts: list[str] = []
    for text in filterfalse(is_missing, map(_plain, cells)):
        if not text.isdecimal() or (texts and len(text) != len(texts[0])):
            return False
        texts.append(text)
    return any(len(text) > 1 and text.startswith("0") for text in texts)


def _strip_unit(cells: list[str]) -> tuple[list[str], str]:
    """Takes off the text that follows every number, as in `12 %` or `3.1 eV`."""
    if any(map(_with_error, cells)):
        return cells, ""
    numbers = [cell for cell in cells if not (is_missing(cell) or _CENSORED.fullmatch(cell))]
    matches = {cell: _WITH_UNIT.fullmatch(cell) for cell in numbers}
    suffixes = {match and (match[2] or match[3]) for match in matches.values()}
    if len(suffixes) != 1 or not (suffix := suffixes.pop()):
        return cells, ""
    return [_plain(match[1]) if (match := matches.get(cell)) else cell for cell in cells], suffix


def _measured(cell: str, mark: str | None) -> tuple[float, float] | None:
    """The cell's value and its error, each NaN if it has none; or None for text."""
    if is_missing(cell) or _CENSORED.fullmatch(cell):
        return np.nan, np.nan
    if not (parts := _with_error(cell)):
        return None if (value := _number(cell, mark)) is None else (value, np.nan)
    digits, error_digits, percent, power = parts.groups("")
    # Nobody writes the error of a number with thousands marks so.
    mark = mark or ("." if "," not in cell else None)
    if parts.re is _CONCISE and error_digits.isdecimal():
        error_digits += f"e-{len(digits.partition(mark or ',')[2])}"
    value, error = _number(digits, mark), _number(error_digits, mark)
    scale = _number(_plain(f"1{power}"), ".")
    if value is None or error is None or scale is None or error < 0:
        return None
    return value * scale, error * (abs(value) / 100 if percent else 1) * scale


def _number(cell: str, mark: str | None) -> float | None:
    if not _NUMBER[mark or "."].fullmatch(cell) or (mark is None and _EITHER.fullmatch(cell)):
        return None
    digits = re.sub(r"[. ']" if mark == "," else r"[, ']", "", cell)
    return float(digits.replace(",", ".").lower().replace("d", "e"))


def _fault(cell: str, mark: str | None) -> str:
    if cell == UNSAVED:
        return (
            "the cell holds a formula without a saved value. Open the workbook in a spreadsheet and save it"
        )
    if not is_value(cell) or cell.endswith("%"):
        return f"'{cell}' is not a number. Correct it, empty the cell or ignore the column"
    if mark is None:
        return f"'{cell}' may have a decimal mark or a thousands mark. Set `decimal` to '.' or ','"
    return f"'{cell}' does not have the decimal mark '{mark}' of the other numbers"
