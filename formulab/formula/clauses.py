"""What a prototype may say of its slots: bounds, as in `0 < n < 1`, and their columns, as in `f(a, e)`."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import takewhile
from typing import NamedTuple

from descriptors.operators import Operator
from descriptors.tree import Name, Node, Number
from descriptors.units import Unit

from ..errors import DimensionError
from ..table.names import nearest_match, unknown_name
from .syntax import COMPARISONS, Parser, Token

# Shorter names resemble too many functions: the slot `n` is no slip for `ln`.
_TELLING_LENGTH = 3


class _Bound(NamedTuple):
    slot: Token
    end: Number
    is_upper: bool


class PrototypeParser(Parser):
    def __init__(self, text: str, columns: Collection[str], operators: Iterable[Operator] = ()) -> None:
        super().__init__(text, columns, operators)
        self._columns, self._bounds = columns, list[_Bound]()
        self._reads: dict[str, tuple[Token, tuple[str, ...]]] = {}

    @property
    def units_of_bounds(self) -> dict[str, Unit]:
        return {slot.text: end.unit.absolute for slot, end, _ in self._bounds[::-1] if end.unit.powers}

    def bounds(
        self, slots: Collection[str], units: Mapping[str, Unit], starts: Mapping[str, float]
    ) -> dict[str, tuple[float, float]]:
        """Each bounded slot's least and greatest value, in its unit."""
        found: dict[str, tuple[float, float]] = {}
        for slot, end, is_upper in self._bounds:
            self._check_slot(slot, slots)
            if slot.text in self._reads and self._reads[slot.text][1]:
                self.fail("a slot with bounds is a constant, so it cannot read columns", slot)
            try:
                value = end.unit.convert(end.value, units[slot.text]) if end.unit.powers else end.value
            except DimensionError as error:
                self.fail(str(error), slot)
            low, high = found.get(slot.text, (-math.inf, math.inf))
            found[slot.text] = low, high = (low, min(high, value)) if is_upper else (max(low, value), high)
            if low >= high:
                self.fail(f"these bounds leave {slot.text!r} no room; fix a constant with :=", slot)
            if not low <= starts.get(slot.text, low) <= high:
                self.fail(f"the start value of {slot.text!r} is outside its bounds", slot)
        return found

    def reads(self, slots: Collection[str]) -> dict[str, tuple[str, ...]]:
        """The columns of each slot that may read only some."""
        for slot, _ in self._reads.values():
            self._check_slot(slot, slots)
        return {name: columns for name, (_, columns) in self._reads.items()}

    def _check_slot(self, slot: Token, slots: Collection[str]) -> None:
        if slot.text not in slots:
            self.fail(unknown_name(slot.text, slots, "slot"), slot)

    def clause(self) -> bool:
        if self.tokens[self.position - 1].kind == ";" and (self.peek().kind, self.peek(1).kind) == (
            "name",
            "(",
        ):
            self.atom()
            return True
        ahead = takewhile(lambda token: token.kind not in (";", ",", "=", ":="), self.tokens[self.position :])
        if self.peek().kind in COMPARISONS or not any(token.kind in COMPARISONS for token in ahead):
            return False
        is_named = self.peek().kind in ("name", "quoted") and self.peek(1).kind in COMPARISONS
        before = None if is_named and self.peek().text != "pi" else (self.amount(), self._comparison())
        slot = self.accept("name", "quoted") or self.fail("a slot's name should stand here", self.peek())
        if before:
            self._bounds.append(_Bound(slot, before[0], not before[1]))
        if self.peek().kind in COMPARISONS:
            is_less = self._comparison()
            self._bounds.append(_Bound(slot, self.amount(), is_less))
        return True

    def _comparison(self) -> bool:
        """Whether it says "less"."""
        sign = self.accept(*COMPARISONS) or self.fail("write a bound as in `0 < n < 1`", self.peek())
        return sign.kind.startswith("<")

    def function(self, token: Token) -> Node:
        """A name that is no function, nor a slip for one, is a slot if only names stand in its brackets."""
        name = token.text
        inside = list(takewhile(lambda one: one.kind not in (")", "end"), self.tokens[self.position :]))
        is_list = all(one.kind in ("name", "quoted", ",") for one in inside)
        is_slip = len(name) >= _TELLING_LENGTH and nearest_match(name, self.functions)
        if (
            name.lower() in self.functions
            or name in (*self.functions, *self._columns)
            or is_slip
            or not is_list
        ):
            return super().function(token)
        columns = [one for one in inside if one.kind != ","]
        for column in columns:
            if column.text not in self._columns:
                self.fail(
                    f"{name!r} is no function, so it is a slot that reads columns; "
                    f"but {unknown_name(column.text, self._columns)}",
                    column,
                )
        self.position += len(inside)
        self.close(token)
        given = tuple(column.text for column in columns)
        if set(self._reads.setdefault(name, (token, given))[1]) != set(given):
            self.fail(f"{name!r} is one slot, so it reads the same columns wherever it stands", token)
        return Name(name)
