"""A tree as LaTeX, in the subset that pdflatex with amsmath, MathJax and matplotlib all understand."""

from __future__ import annotations

import re
from functools import lru_cache

from descriptors.operators import FUNCTIONS
from descriptors.tree import Name, Node, Number
from descriptors.units import Unit

from .arithmetic import as_fraction, operands, product, quotient
from .infix import ATOM, POWER, PRODUCT, Printed, Printer, digits

# Characters of type that fit across a page.
WIDTH = 62


def number_latex(text: str) -> str:
    mantissa, _, exponent = text.partition("e")
    if not exponent:
        return mantissa
    return rf"10^{{{exponent}}}" if mantissa == "1" else rf"{mantissa} \times 10^{{{exponent}}}"


def with_unit_latex(text: str, unit: Unit) -> str:
    return rf"{text}\,{unit.latex()}" if unit.powers else text


class LatexPrinter(Printer):
    def _is_compound(self, name: Name) -> bool:
        """Whether a symbol such as `m c^2` needs brackets to be taken as one thing."""
        return bool(set(self(name)) & set("^' "))

    def small(self, node: Node) -> str:
        """A part of a fraction or an exponent, where another bar would set type that is too small."""
        return _SlashPrinter(self.symbols)(node)

    def bracket(self, text: str) -> str:
        return rf"\left({text}\right)"

    def number(self, number: Number) -> Printed:
        text = number_latex(digits(number.value))
        if number.unit.powers and not number.coefficient:
            return with_unit_latex(text, number.unit), PRODUCT
        return text, PRODUCT if "^" in text else ATOM

    def product(self, factors: tuple[Node, ...]) -> Printed:
        return _side_by_side([self.within(factor, PRODUCT) for factor in factors]), PRODUCT

    def quotient(self, top: Node, bottom: Node) -> Printed:
        first, *rest = operands(top, "*")
        if rest and isinstance(first, Number) and first.coefficient:
            return self.product((first, quotient(product(*rest), bottom)))
        return rf"\frac{{{self.small(top)}}}{{{self.small(bottom)}}}", PRODUCT

    def power(self, base: Node, exponent: Node) -> Printed:
        text = self.within(base, ATOM)
        if isinstance(base, Name) and self._is_compound(base):
            text = self.bracket(text)
        return f"{text}^{{{self.small(exponent)}}}", POWER

    def function(self, name: str, arguments: tuple[Node, ...]) -> Printed:
        inner = ", ".join(map(self, arguments))
        match name:
            case "sqrt":
                return rf"\sqrt{{{inner}}}", POWER
            case "abs":
                return rf"\left|{inner}\right|", ATOM
        spelled = getattr(FUNCTIONS[name].spellings, "latex", "") or rf"\mathrm{{{name}}}"
        return (spelled + self.bracket(inner), POWER) if arguments else (spelled, ATOM)


class _SlashPrinter(LatexPrinter):
    def quotient(self, top: Node, bottom: Node) -> Printed:
        if isinstance(bottom, Name) and self._is_compound(bottom):
            return f"{self.within(top, PRODUCT)}/{self.bracket(self(bottom))}", PRODUCT
        return Printer.quotient(self, top, bottom)

    def product(self, factors: tuple[Node, ...]) -> Printed:
        # Without brackets, a/b c could be read as a/(b c).
        parts = [self.within(part, PRODUCT if as_fraction(part)[0] is part else POWER) for part in factors]
        return _side_by_side(parts), PRODUCT


def _side_by_side(factors: list[str]) -> str:
    # Without a dot, 2 and 1/3 would read as one number.
    joints = (r" \cdot " if re.match(r"\d|\\frac\{\d+\}\{\d", factor) else r"\," for factor in factors[1:])
    return factors[0] + "".join(map(str.__add__, joints, factors[1:]))


@lru_cache(maxsize=4096)
def width(latex: str) -> float:
    """About how many characters wide this is when typeset."""
    text = re.sub(r"\\(?:mathrm|text|right)\b|(?<!\\) ", "", latex)
    text = re.sub(r"\\(?:sqrt|times|cdot|pm|quad)\b|-", "xx", text).replace("+", "+++")
    text = re.sub(r"\\(exp|ln|log|sin|cos|tan|sinh|cosh|tanh|arc\w+|min|max)\b", r"\1", text)
    # A thin space is a third of a letter.
    thin, text = text.count(r"\,") / 3, re.sub(r"\\(?!frac)(?:[A-Za-z]+|.)", "x", text.replace(r"\,", ""))
    while True:
        shorter = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", lambda parts: max(parts.groups(), key=len), text)
        shorter = re.sub(r"[_^]\{([^{}]*)\}", lambda part: "x" * round(0.7 * len(part[1])), shorter)
        shorter = re.sub(r"(?<!frac)(?<!\})\{([^{}]*)\}", r"\1", shorter)
        if shorter == text:
            return len(re.sub(r"\\frac|[{}]", "", text)) + thin
        text = shorter
