"""The one printer of infix expressions. Each language overrides what it spells differently."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping

from descriptors.tree import Call, Name, Node, Number
from descriptors.units import Unit

from .arithmetic import operands, product, signed

SUM, PRODUCT, POWER, ATOM = range(4)
Printed = tuple[str, int]


def digits(value: float) -> str:
    """The shortest digits that read back as `value`: 2, 0.046, 1.5e-7."""
    text = repr(float(value) + 0.0).removesuffix(".0")
    if "e" not in text and abs(value) >= 1e6 and text.endswith("00"):
        text = f"{value:.{len(text.strip('-0')) - 1}e}"
    mantissa, _, exponent = text.partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa


def wrap(pieces: Iterable[str], width: int, indent: str = "    ") -> list[str]:
    """`pieces` joined by spaces into lines of about `width` characters."""
    lines: list[str] = []
    for piece in pieces:
        if lines and len(lines[-1]) + len(piece) < width:
            lines[-1] += f" {piece}"
        else:
            lines.append(indent + piece if lines else piece)
    return lines


class Printer:
    """Prints trees with as few brackets as keep their meaning. `symbols` spells the names."""

    times, over = "*", "/"
    shows_units = True

    def __init__(self, symbols: Mapping[str, str] | None = None) -> None:
        self.symbols = {} if symbols is None else symbols

    def __call__(self, node: Node) -> str:
        return self.visit(node)[0]

    def terms(self, node: Node) -> list[str]:
        """The terms of a sum, each with its sign."""
        pieces: list[str] = []
        for term in operands(node, "+"):
            minus, size = signed(term)
            if pieces:
                pieces.append(f"{'-' if minus else '+'} {self.within(size, PRODUCT)}")
            else:
                pieces.append(self.minus(size) if minus else self.within(size, PRODUCT))
        return pieces

    def visit(self, node: Node) -> Printed:
        """The text, and how tightly it binds."""
        minus, node = signed(node)
        if minus:
            return self.minus(node), SUM
        match node:
            case Name(name):
                return self.name(name), ATOM
            case Number():
                return self.number(node)
            case Call("+"):
                return " ".join(self.terms(node)), SUM
            case Call("*"):
                factors = tuple(factor for factor in operands(node, "*") if not self.is_one(factor))
                return self.product(factors) if len(factors) > 1 else self.visit(product(*factors))
            case Call("/", (top, bottom)):
                return self.visit(top) if self.is_one(bottom) else self.quotient(top, bottom)
            case Call("^", (base, exponent)):
                return self.visit(base) if self.is_one(exponent) else self.power(base, exponent)
        assert isinstance(node, Call)
        return self.function(node.function, node.arguments)

    def is_one(self, node: Node) -> bool:
        """Whether `node` would print as a bare 1, which no author writes as a factor."""
        if not isinstance(node, Number) or node.value != 1:
            return False
        return node.coefficient or not (self.shows_units and node.unit.powers)

    def within(self, node: Node, binding: int) -> str:
        text, own = self.visit(node)
        return text if own >= binding else self.bracket(text)

    def bracket(self, text: str) -> str:
        return f"({text})"

    def name(self, name: str) -> str:
        return self.symbols[name]

    def number(self, number: Number) -> Printed:
        return digits(number.value), ATOM

    def minus(self, node: Node) -> str:
        return f"-{self.within(node, PRODUCT)}"

    def product(self, factors: tuple[Node, ...]) -> Printed:
        return self.times.join(self.within(factor, PRODUCT) for factor in factors), PRODUCT

    def quotient(self, top: Node, bottom: Node) -> Printed:
        return f"{self.within(top, PRODUCT)}{self.over}{self.within(bottom, POWER)}", PRODUCT

    def power(self, base: Node, exponent: Node) -> Printed:
        return f"{self.within(base, ATOM)}^{self.within(exponent, ATOM)}", POWER

    def function(self, name: str, arguments: tuple[Node, ...]) -> Printed:
        return (f"{name}({', '.join(map(self, arguments))})" if arguments else name), ATOM


def quote(name: str) -> str:
    """`name` as the parser reads it."""
    if name.isidentifier() and re.fullmatch(r"[^\W\d]\w*", name) and name not in ("pi", "π", "where"):
        return name
    if name.isprintable() and "`" not in name:
        return f"`{name}`"
    return json.dumps(name, ensure_ascii=not name.isprintable())


def with_unit(text: str, unit: Unit) -> str:
    return f"{text} [{unit}]" if unit.powers else text


class TextPrinter(Printer):
    def name(self, name: str) -> str:
        return quote(name)

    def number(self, number: Number) -> Printed:
        # The legend has the coefficients' units, which would bury the formula.
        if number.coefficient or not number.unit.powers:
            return digits(number.value), ATOM
        return with_unit(digits(number.value), number.unit), PRODUCT

    def power(self, base: Node, exponent: Node) -> Printed:
        if isinstance(exponent, Number):
            return f"{self.within(base, ATOM)}^{digits(exponent.value)}", POWER
        return super().power(base, exponent)


expression_text = TextPrinter()
