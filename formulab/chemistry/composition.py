"""Reads chemical formulas: Si3N4, Ca(OH)2, CuSO4·5H2O, Cu0.99Zn0.01, LiNi1/3Mn1/3Co1/3O2, (C2F4)n."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from typing import NoReturn

import periodictable

from ..errors import FormulabError

Counts = dict[str, float]
MAX_LENGTH = 200
_ATOMS = {atom.symbol: atom for atom in (*periodictable.elements, periodictable.D) if atom.number}
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_JOINS = "·•⋅∙・*"
_NUMBER = r"[0-9]+/[1-9][0-9]*|[0-9]*\.[0-9]+|[0-9]+"
_TOKEN = re.compile(rf"(?P<symbol>[A-Z][a-z]*)|(?P<number>{_NUMBER})|\S")
_POLYMER = re.compile(r"-?([(\[].+[)\]])-?[nx]")
# A full stop joins two parts where no decimal point can stand, or before a counted molecule of solvation.
_FULL_STOP = re.compile(
    r"\.(?=\s*[A-Z(\[])|(?<![A-Za-z)\]][01])(?<=[\w)\]])\.(?=[0-9.]*\s*\(?(H2O|H20|D2O|NH3|HCl)\)?($|\.))"
)


class CompositionError(FormulabError):
    """A text is no chemical formula, or could be read as two."""


@dataclass(frozen=True)
class Composition:
    """The atoms of one formula unit: each symbol and its count, which is above zero."""

    counts: Counts

    @property
    def size(self) -> float:
        """The number of atoms."""
        return sum(self.counts.values())

    @property
    def mass(self) -> float:
        """In g/mol."""
        return sum(count * _ATOMS[symbol].mass for symbol, count in self.counts.items())

    @property
    def shares(self) -> dict[int, float]:
        """Each element's share of the atoms, by rising atomic number."""
        shares: dict[int, float] = {}
        for symbol, count in self.counts.items():
            number = _ATOMS[symbol].number
            shares[number] = shares.get(number, 0) + count / self.size
        return dict(sorted(shares.items()))


def parse_composition(text: str) -> Composition:
    """The atoms that `text` names. A `CompositionError` points at what is wrong or ambiguous."""
    if len(text) > MAX_LENGTH:
        raise CompositionError(f"a chemical formula may have {MAX_LENGTH} characters, not {len(text)}")
    # Normalising would turn the charge of Fe³⁺, or the mass number of ¹³C, into a count.
    if raised := next((c for c in text if unicodedata.decomposition(c).startswith("<super>")), None):
        raise CompositionError(f"cannot read {text!r}: leave out charges and mass numbers, such as {raised}")
    plain = unicodedata.normalize("NFKC", text).strip()
    polymer = _POLYMER.fullmatch(plain)
    return _Parser(polymer[1] if polymer else plain).composition()


class _Parser:
    """formula = part (join part)*;  part = [number] group;  group = ((symbol | bracketed group) [number])+"""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = list(_TOKEN.finditer(_with_joins(text)))
        self.position = 0

    def composition(self) -> Composition:
        counts: Counts = {}
        _add(counts, *self._part())
        while token := self._next():
            if token[0] not in _JOINS:
                self._fail(token, f"{token[0]!r} cannot stand here")
            _add(counts, *self._part())
        self._check_zeros()
        if not (present := {symbol: count for symbol, count in counts.items() if count}):
            raise CompositionError(f"{self.text!r} holds no atoms")
        return Composition(present)

    def _part(self) -> tuple[Counts, float]:
        start, times = self.position, self._count()
        counts = self._group()
        self._check_points(self.tokens[start : self.position])
        return counts, times

    def _group(self) -> Counts:
        counts: Counts = {}
        while (token := self._peek()) and (token["symbol"] or token[0] in _CLOSING):
            self._next()
            if token["symbol"]:
                self._check_symbol(token)
                inner = {token[0]: 1.0}
            else:
                inner, closing = self._group(), self._next()
                if closing is None or closing[0] != _CLOSING[token[0]]:
                    self._fail(closing or token, f"the bracket {token[0]} is not closed")
            _add(counts, inner, self._count())
        if not counts:
            self._fail(self._peek(), "an element's symbol must stand here")
        return counts

    def _count(self) -> float:
        token = self._peek()
        if token is None or not token["number"]:
            return 1.0
        self._next()
        top, _, bottom = token[0].partition("/")
        return float(top) / float(bottom or 1)

    def _peek(self) -> re.Match[str] | None:
        return self.tokens[self.position] if self.position < len(self.tokens) else None

    def _next(self) -> re.Match[str] | None:
        token = self._peek()
        self.position += token is not None
        return token

    def _check_symbol(self, token: re.Match[str]) -> None:
        if token[0] not in _ATOMS:
            is_variable = token[0][:-1] in _ATOMS and token[0][-1] in "xyzn"
            advice = f"; put a number for {token[0][-1]}" if is_variable else ""
            self._fail(token, f"{token[0]} is no element{advice}")

    def _check_points(self, part: list[re.Match[str]]) -> None:
        """Al2O3.2SiO2 may be two oxides: what follows the point repeats an element that stands before it."""
        for place, token in enumerate(part[1:], 1):
            if re.fullmatch(r"([2-9]|[1-9][0-9]+)\.[1-9][0-9]*", token[0]):
                before, after = ({t[0] for t in side if t["symbol"]} for side in (part[:place], part[place:]))
                if before & after:
                    advice = "join parts with · or *, or write each element once"
                    self._fail(token, f"this point may be decimal, or join two parts; {advice}")

    def _check_zeros(self) -> None:
        """Si02 and Al203 have a zero for an O: it leads a count, or makes one that dwarfs the other atoms."""
        symbols = sum(bool(token["symbol"]) for token in self.tokens)
        numbers = [token for token in self.tokens if token["number"]]
        for before, token in zip(self.tokens, self.tokens[1:], strict=False):
            digits = token[0]
            if not (token["number"] and digits.isdigit() and "0" in digits):
                continue
            if digits == "0":
                suspect = symbols == 1 or len(numbers) < symbols
            elif digits.startswith("0"):
                suspect = True
            else:
                others = [float(t[0]) for t in numbers if t is not token and "/" not in t[0]]
                is_usual = digits.rstrip("0") == "1" or (before[0] == "C" and digits in ("60", "70"))
                is_water = before[0] == "H" and digits == "20" and self._opens_part(before)
                rest = sum(others) + symbols - len(numbers)
                suspect = is_water or (not is_usual and int(digits) > 10 * rest)
            if suspect:
                meant = self.text[: token.start()] + digits.replace("0", "O", 1) + self.text[token.end() :]
                self._fail(token, f"did you mean {meant}, with the letter O? If not, write {int(digits)}.0")

    def _opens_part(self, token: re.Match[str]) -> bool:
        earlier = [t[0] for t in self.tokens if t.start() < token.start() and not t["number"]]
        return bool(earlier) and earlier[-1] in _JOINS

    def _fail(self, token: re.Match[str] | None, problem: str) -> NoReturn:
        start, end = token.span() if token else (len(self.text), len(self.text) + 1)
        pointer = " " * start + "^" * (end - start)
        raise CompositionError(
            f"cannot read the formula {self.text!r}: {problem}\n  {self.text}\n  {pointer}"
        )


def _with_joins(text: str) -> str:
    """The text with · for each full stop that joins two parts. The second stop of CaSO4.0.5H2O is decimal."""
    for stop in _FULL_STOP.finditer(text):
        head = text[: stop.start()]
        if not re.search(rf"[{_JOINS}]\s*[0-9]+$", head):
            text = f"{head}·{text[stop.end() :]}"
    return text


def _add(total: Counts, counts: Counts, times: float) -> None:
    for symbol, count in counts.items():
        total[symbol] = total.get(symbol, 0) + count * times
