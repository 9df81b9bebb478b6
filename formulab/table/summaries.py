"""Finds the rows that are not data: means, totals and their like, notes, and the header said again."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from descriptors.arrays import Array

from .names import tidy
from .numbers import is_missing, is_value, numbers_among
from .source import Source

_SURE = (
    r"(?:grand |sub-?)?totals?|sum|mean|averages?|avg|median|variance|std|s\.?d|s\.?e\.?m|%? ?rsd"
    r"|(?:st(?:d|andard)?)\.? ?(?:dev(?:iation)?|err(?:or)?)(?:\.?[sp])?|(?:mean|average) ?(?:±|\+/-) ?\w+"
    r"|mittelwert|durchschnitt|summe|gesamt|standardabweichung|stabw|moyenne|somme|[ée]cart[- ]type"
    r"|promedio|suma|média|totale|gemiddelde|среднее|итого|合計|合计|总计|平均[値值]?|標準偏差|标准差"
)
# These are also elements, people and samples, so their values must bear them out.
_DOUBTFUL = (
    r"min(?:imum)?|max(?:imum)?|range|count|n|s\.?e|c\.?v|var|ave|media|overall|all|[σΣμ]|[257][05]%|q[13]"
)
_AFTER = r"\.?(?: values?)?(?: ?\(.{1,20}\)| ?%)?:?"
_IS_SURE = re.compile(rf"(?i)(?:{_SURE}){_AFTER}")
_MAY_BE = re.compile(rf"(?i)(?:{_DOUBTFUL}){_AFTER}|(?:.{{0,40}}[ _])?(?:{_SURE})(?:[ _:.].{{0,40}})?")

Statistic = Callable[[Array], Any]
# A measured row equals none of these but by chance. It may well equal one of the second kind.
_COMPUTED: tuple[Statistic, ...] = (
    np.mean,
    np.sum,
    np.std,
    np.var,
    lambda values: np.std(values, ddof=1),
    lambda values: np.var(values, ddof=1),
    lambda values: np.std(values, ddof=1) / np.sqrt(len(values)),
    lambda values: 100 * np.std(values, ddof=1) / np.mean(values),
)
_PICKED: tuple[Statistic, ...] = (np.median, np.min, np.max, np.ptp, len)
_FOOTER_ROWS = 12
# Nobody scrolls to the end of more rows to type a summary, and checking them all takes time.
_CHECKED_ROWS = 100_000
_CHECKED_COLUMNS = 30
_CHECKED_NAMES = 500


def rows_not_data(source: Source) -> dict[int, str]:
    """The first text of each such row, by its position among the cells."""
    rows = _Rows(source)
    found = rows.repeated_headers() | rows.subtotals()
    found |= rows.footer(found)
    if len(found) == len(source.cells):
        return {}
    return {at: next(iter(rows.words(at) or rows.texts(at)), "")[:60] for at in sorted(found)}


class _Rows:
    def __init__(self, source: Source) -> None:
        self.layout, self.cells = source.layout, source.cells
        self.numeric = [at for at in self.layout.numeric if at in self.cells]
        self.numbers = cache(lambda column: numbers_among(self.cells[column], source.decimal))
        self.row = cache(lambda at: {key: tidy(cell) for key, cell in self.cells.iloc[at].dropna().items()})

    def texts(self, at: int) -> list[str]:
        return [text for text in self.row(at).values() if not is_missing(text)]

    def words(self, at: int) -> list[str]:
        return [text for text in self.texts(at) if not is_value(text) or _MAY_BE.fullmatch(text)]

    def is_named(self, at: int, names: re.Pattern[str]) -> bool:
        return any(map(names.fullmatch, self.words(at)))

    def repeated_headers(self) -> set[int]:
        """Files that were joined end to end."""
        is_header = np.full(len(self.cells), bool(self.numeric))
        for column in self.numeric:
            written = [row[column] for row in (self.layout.headers, self.layout.units) if column < len(row)]
            if self.cells[column].dtype.kind != "O":
                return set()
            is_header &= self.cells[column].isin(written).to_numpy()
        return set(np.flatnonzero(is_header).tolist())

    def subtotals(self) -> set[int]:
        """Rows anywhere with a summary's name, and its values for the rows before them or for all."""
        if len(self.cells) > _CHECKED_ROWS:
            return set()
        is_named = np.zeros(len(self.cells), dtype=bool)
        for _, column in self.cells.iloc[:, :_CHECKED_COLUMNS].items():
            if column.dtype.kind == "O":
                names = [cell for cell in column.dropna().unique() if _MAY_BE.fullmatch(str(cell).strip())]
                is_named |= column.isin(names).to_numpy()
        found, start, data = set(), 0, np.flatnonzero(~is_named)
        for run in _runs(np.flatnonzero(is_named)[:_CHECKED_NAMES].tolist()):
            blocks = (np.arange(start, run[0]), data)
            chances = {at: min(self.chance(at, rows, _COMPUTED + _PICKED) for rows in blocks) for at in run}
            if any(chances[at] < (0.05 if self.is_named(at, _IS_SURE) else 1e-3) for at in run):
                found |= {at for at in run if chances[at] < np.inf or self.is_named(at, _IS_SURE)}
            start = run[-1] + 1
        return found

    def footer(self, known: set[int]) -> set[int]:
        """The last rows, from the first that is surely no data, if none below it looks like data."""
        count = len(self.cells)
        for first in range(max(count - _FOOTER_ROWS, 1), count):
            above = np.delete(np.arange(first), [at for at in known if at < first])
            if (first in known or self.is_no_data(first, above)) and all(
                at in known
                or self.is_no_data(at, above)
                or self.is_named(at, _MAY_BE)
                or not any(map(is_value, self.texts(at)))
                or self.chance(at, above, _COMPUTED + _PICKED) < 0.05
                for at in range(first + 1, count)
            ):
                return set(range(first, count))
        return set()

    def is_no_data(self, at: int, above: Array) -> bool:
        recent = self.cells.index[max(at - 5, 0) : at + 1]
        is_apart = recent[-1] - recent[0] >= len(recent)
        texts, words = self.texts(at), self.words(at)
        if is_apart and len(texts) == len(words) == 1 < self.cells.shape[1] and " " in words[0]:
            return True
        if any(_IS_SURE.fullmatch(word) and not self.is_label(word, above) for word in words):
            return True
        # The odder a row looks, the less its values need to prove.
        row = self.row(at)
        is_odd = (
            is_apart
            or any(row.get(column) in words for column in self.numeric)
            or any(self.cells[key].iloc[above[-100:]].notna().all() for key in self.cells if key not in row)
        )
        return self.chance(at, above, _COMPUTED) < (1e-2 if is_odd else 1e-5)

    def is_label(self, word: str, above: Array) -> bool:
        """`mean` may be one of the labels of a column; then it is there more than once."""
        return bool(self.cells.iloc[above[-100:]].eq(word).any(axis=None))

    def chance(self, at: int, rows: Array, statistics: tuple[Statistic, ...]) -> float:
        """How likely a measured row is to agree so with a statistic of `rows`. Infinite if none does."""
        if len(rows) > _CHECKED_ROWS:
            return np.inf
        chances = dict.fromkeys(statistics, 1.0)
        is_compared = False
        for column in self.numeric[:_CHECKED_COLUMNS]:
            shown, values = self.numbers(column)[at], self.numbers(column)[rows]
            values = values[np.isfinite(values)]
            if not np.isfinite(shown) or len(values) < 2:
                continue
            is_compared = True
            last_digit = 10.0 ** min(int(Decimal(f"{shown:.12g}").as_tuple().exponent), 0)
            with np.errstate(all="ignore"):
                # Designed experiments do have round means, so no one column proves much.
                chance = np.clip(np.divide(last_digit, np.std(values)), 2e-3, 1)
                chances = {
                    statistic: so_far * chance
                    for statistic, so_far in chances.items()
                    if abs(statistic(values) - shown) <= 0.75 * last_digit
                }
            if not chances:
                break
        return min(chances.values()) if chances and is_compared else np.inf


def _runs(positions: list[int]) -> Iterator[list[int]]:
    for _, run in groupby(enumerate(positions), lambda pair: pair[1] - pair[0]):
        yield [position for _, position in run]


def without_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    numbers = cells.select_dtypes(["number", "bool"])
    rest = cells.loc[~numbers.notna().any(axis=1), cells.columns.difference(numbers.columns)]
    is_empty = np.ones(len(rest), dtype=bool)
    for _, column in rest.items():
        left = column[is_empty]
        is_empty[is_empty] = (left.isna() | left.astype(str).str.strip().eq("")).to_numpy()
    return cells.drop(index=rest.index[is_empty]) if is_empty.any() else cells
