"""The texts of `require` and `over`, read with the one tokenizer."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from descriptors.units import Unit

from ..dataset import Dataset
from ..errors import FormulabError, LimitError, TableError
from ..formula.infix import quote
from ..formula.syntax import COMPARISONS, Parser, Token
from ..table.names import find_name
from .kinds import Bound, Bounded, Limit, Power, Purity, Requirement, Symmetry, Trend, Use, Value

MAX_REQUIREMENTS = 50
MAX_SYMMETRIC = 4
_TRENDS = {"increasing": (1, 1), "decreasing": (1, -1), "convex": (2, 1), "concave": (2, -1)}
_CHOICES = f"<, >, =, ->, ~, {', '.join(_TRENDS)}, bounded, symmetric or uses"


def texts_of(given: Any, option: str) -> tuple[str, ...]:
    """What a user gave for an option, as texts. For `over` it may be a mapping of columns to their ends."""
    if isinstance(given, Mapping) and option == "over":
        return tuple(_range_text(str(name), ends) for name, ends in given.items())
    texts = () if given is None else given if isinstance(given, list | tuple | set) else (given,)
    if not all(isinstance(text, str) for text in texts):
        raise FormulabError(f"`{option}` takes a text or a list of texts, not {given!r}")
    return tuple(sorted(texts) if isinstance(texts, set) else texts)


def _range_text(name: str, given: Any) -> str:
    ends = list(given) if isinstance(given, Iterable) else []
    if len(ends) != 2 or not all(isinstance(end, Real) for end in ends):
        raise FormulabError(f"the range of {name!r} must be two numbers, such as (0, 20), not {given!r}")
    return f"{quote(name)} = {float(ends[0])!r}..{float(ends[1])!r}"


def read_requirements(texts: Iterable[str], data: Dataset) -> list[Requirement]:
    found = list(dict.fromkeys(one for text in texts for one in _Reader(text, data).requirements()))
    if len(found) > MAX_REQUIREMENTS:
        raise LimitError(f"there are {len(found)} requirements, past the limit of {MAX_REQUIREMENTS}")
    return found


def read_ranges(texts: Iterable[str], data: Dataset) -> dict[str, tuple[float, float]]:
    ranges: dict[str, tuple[float, float]] = {}
    for text in texts:
        _Reader(text, data).add_ranges(ranges)
    return ranges


class _Reader(Parser):
    def __init__(self, text: str, data: Dataset) -> None:
        super().__init__(text, data.columns)
        self.data = data

    def add_ranges(self, ranges: dict[str, tuple[float, float]]) -> None:
        for first in self._each():
            name = self.column()
            if name in ranges:
                self.fail(f"{name!r} has a range already", first)
            self.expect("=", "x = 0..20")
            start, low = self.position, self.amount()
            self.expect("..", "x = 0..20")
            unit, second = self.data.units[name], self.position
            shared, self.position = self.amount().unit, second
            high, end, self.position = self.reading(unit), self.position, start
            # In `0..20 [min]` the unit is that of both ends.
            is_shared = shared.powers and not low.unit.powers
            ranges[name] = shared.convert(low.value, unit) if is_shared else self.reading(unit), high
            if not ranges[name][0] < high:
                self.fail("a range goes from its lower end to its higher", self.tokens[start])
            self.position = end

    def requirements(self) -> list[Requirement]:
        return [requirement for first in self._each() for requirement in self._statement(first)]

    def _each(self) -> Iterator[Token]:
        """The first token of each statement. Semicolons or commas keep them apart."""
        while not self.position or self.peek().kind != "end":
            yield self.peek()
            if not (self.accept(";", ",") or self.peek().kind == "end"):
                self.fail("the statement should end here, or go on after a semicolon", self.peek())

    def expect(self, what: str, example: str) -> None:
        if not (self.word(what) if what.isalpha() else self.accept(what)):
            self.fail(f"`{what}` should stand here, as in `{example}`", self.peek())

    def _name(self, known: Iterable[str], what: str) -> str:
        token = self.accept("name", "quoted") or self.fail(
            f"the {what}'s name should stand here", self.peek()
        )
        try:
            return find_name(token.text, known, what)
        except TableError as error:
            self.fail(str(error), token)

    def column(self) -> str:
        return self._name(self.data.columns, "input")

    def _columns(self) -> list[str]:
        names = [self.column()]
        while self._goes_on():
            names.append(self.column())
        return names

    def _goes_on(self) -> bool:
        """Whether a list goes on. After a comma, a new requirement may start instead."""
        after = self.peek(1)
        starts_anew = after.kind not in ("name", "quoted") or (
            after.text not in self.data.columns
            and after.text in ("y", "pure", *(target.name for target in self.data.targets))
        )
        return bool(self.word("and") or (not starts_anew and self.accept(",")))

    def _target(self) -> int:
        targets, token = [target.name for target in self.data.targets], self.peek()
        is_short = len(targets) == 1 and "y" not in self.data.columns and self.word("y")
        position = 0 if is_short else targets.index(self._name(targets, "target"))
        if self.data.targets[position].classes:
            self.fail(f"{targets[position]!r} holds classes, which take no requirements", token)
        return position

    def _statement(self, first: Token) -> list[Requirement]:
        def text() -> str:
            return " ".join(self.text[first.start : self.peek().start].split())

        if first[:2] == ("name", "pure") and self.peek(1).text.startswith("const"):
            self.position += 1
            self.expect("constants", "pure constants")
            if self.data.targets[0].classes:
                self.fail(f"{self.data.targets[0].name!r} holds classes, which take no requirements", first)
            return [Purity(text(), None)]
        start, before = self.position, None
        if first.kind in ("number", "+", "-", "("):
            self.amount()
            before = self.accept(*COMPARISONS) or self.fail("< or > should stand here", self.peek())
        target = self._target()
        unit = self.data.targets[target].unit
        if before or self.peek().kind in COMPARISONS:
            bounds = self._bounds(unit, start, before)
            return [Bound(text(), target, *bound) for bound in bounds]
        kind, cases = self._predicate(unit)
        return [kind(text(), target, *case) for case in cases]

    def _level(self, unit: Unit, may_be_infinite: bool = False) -> float:
        first, level = self.peek(), self.reading(unit)
        if not (may_be_infinite or math.isfinite(level)):
            self.fail("this number must be finite; for a limit write `y -> 0 as x -> inf`", first)
        return level

    def _bounds(self, unit: Unit, start: int, before: Token | None) -> list[tuple[float, int, bool]]:
        sides = []
        if before:
            end, self.position = self.position, start
            sides.append((self._level(unit), 1 if "<" in before.kind else -1, "=" not in before.kind))
            self.position = end
        if sign := self.accept(*COMPARISONS):
            sides.append((self._level(unit), 1 if ">" in sign.kind else -1, "=" not in sign.kind))
        return [(unit.convert(level, unit.absolute), *rest) for level, *rest in sides]  # type: ignore[misc]

    def _predicate(self, unit: Unit) -> tuple[type[Requirement], list[tuple[Any, ...]]]:
        """A kind, and the fields of each requirement of that kind that the statement makes."""
        if trend := self.word(*_TRENDS):
            self.expect("in", f"y {trend.text} in x")
            return Trend, [(name, *_TRENDS[trend.text]) for name in self._columns()]
        if self.word("uses"):
            return Use, [(name,) for name in self._columns()]
        if self.word("symmetric"):
            self.expect("in", "y symmetric in a, b")
            return Symmetry, [(self._alike(),)]
        if self.word("bounded"):
            return Bounded, [self._approach()]
        if self.accept("->"):
            level = unit.convert(self._level(unit, may_be_infinite=True), unit.absolute)
            return Limit, [(*self._approach(), level)]
        if self.accept("~"):
            return Power, [self._power()]
        if self.accept("="):
            level = unit.convert(self._level(unit), unit.absolute)
            self.expect("at", "y = 0 at x = 0")
            return Value, [(level, self._place())]
        self.fail(f"one of {_CHOICES} should stand here", self.peek())

    def _place(self) -> tuple[tuple[str, float], ...]:
        place: dict[str, float] = {}
        while not place or self._goes_on():
            first, name = self.peek(), self.column()
            if name in place:
                self.fail(f"{name!r} is given twice", first)
            self.expect("=", "y = 0 at x = 0")
            place[name] = self._level(self.data.units[name])
        return tuple(place.items())

    def _alike(self) -> tuple[str, ...]:
        first, names = self.peek(), tuple(dict.fromkeys(self._columns()))
        if not 2 <= len(names) <= MAX_SYMMETRIC:
            self.fail(f"a symmetry takes from 2 to {MAX_SYMMETRIC} different inputs", first)
        if not all(self.data.units[name].is_like(self.data.units[names[0]]) for name in names):
            self.fail("only inputs of one dimension can swap their values", first)
        return names

    def _approach(self) -> tuple[str, float]:
        self.expect("as", "... as x -> inf")
        name = self.column()
        self.expect("->", "... as x -> inf")
        return name, self.reading(self.data.units[name])

    def _power(self) -> tuple[str, float, float]:
        first, tree = self.peek(), self.product()
        name, end = self._approach()
        origin = end if math.isfinite(end) else 0.0
        if tree.names == {name}:
            with np.errstate(all="ignore"):
                for side in (1, -1):
                    values = tree.evaluate({name: origin + side * np.array([1.0, 2.0, 4.0])})
                    near, far = np.diff(np.log2(np.abs(values)))
                    if abs(near - far) < 1e-9:
                        return name, end, round(float(near), 9)
        base = f"({name} - {origin:g})" if origin else name
        self.fail(f"a power such as {base}^-1 should stand here", first)
