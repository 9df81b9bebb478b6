"""Formulas as MathML, which browsers typeset with no script and no network."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Mapping
from html import escape

from markupsafe import Markup

from descriptors.tree import Call, Name, Node, Number

from ..formula.abridging import Abridged
from ..formula.arithmetic import operands, signed
from ..formula.infix import ATOM, POWER, PRODUCT, Printed, Printer, digits
from ..formula.latex_printer import width
from ..formula.lettering import assign_symbols
from ..formula.parts import Equation, Equations

_SCRIPTED = re.compile(r"([^\W_]+)(?:_([^\s^]+))?(?:\^(\S+))?")
_COMMAND = re.compile(r"\\(?:var)?([A-Za-z]+)")
_FONTS = re.compile(r"\\(?:math\w\w|text\w*|rm|operatorname)\b|[{}$]")
_TEXT = re.compile(r"\\mathrm\{(?!\w+\}[_^])")
_EXPONENT = re.compile(r"\^(?:\(([-\d./]+)\)|(-?[\d.]+))")
_WORD = '<mtext class="name">'
_THIN_SPACE = '<mspace width="0.17em"></mspace>'


def typeset_unit(unit: object) -> Markup:
    """A unit as HTML, with its exponents raised."""
    return Markup(_EXPONENT.sub(r"<sup>\1\2</sup>", escape(str(unit))))


def _row(*parts: str) -> str:
    return f"<mrow>{''.join(parts)}</mrow>"


def _letter(word: str) -> str:
    """The Greek letter that `word` spells, or else a sign that no symbol has."""
    case = "CAPITAL" if word.istitle() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {word.upper().replace('LAMBDA', 'LAMDA')}")
    except KeyError:
        return "?"


def _symbol(word: str) -> str | None:
    """Letters with any scripts, such as ρ_s."""
    if not (parts := _SCRIPTED.fullmatch(word)):
        return None
    base, below, above = (escape(part or "") for part in parts.groups())
    tag = "m" + "sub" * bool(below) + "sup" * bool(above)
    scripts = "".join(f'<mi mathvariant="normal">{script}</mi>' for script in (below, above) if script)
    return f"<{tag}><mi>{base}</mi>{scripts}</{tag}>" if scripts else f"<mi>{base}</mi>"


def _from_latex(latex: str) -> str | None:
    """Letters and their scripts. None for plain text, and for anything richer, such as an accent."""
    bare = _COMMAND.sub(lambda command: _letter(command[1]), _FONTS.sub("", latex.replace("{}", " ")))
    parts = list(map(_symbol, bare.split()))
    return _row(*filter(None, parts)) if parts and all(parts) and not _TEXT.match(latex) else None


class MathPrinter(Printer):
    """`symbols` holds the LaTeX of each name, so that both print it alike."""

    def name(self, name: str) -> str:
        return _from_latex(self.symbols[name]) or f"{_WORD}{escape(name)}</mtext>"

    def number(self, number: Number) -> Printed:
        mantissa, _, exponent = digits(number.value).replace("-", "−").partition("e")
        parts = [f"<mn>{mantissa}</mn>"]
        if exponent:
            parts.append(f"<mo>×</mo><msup><mn>10</mn><mn>{exponent}</mn></msup>")
        if number.unit.powers and not number.coefficient:
            # Without the span, each child of the mtext would take a line of its own.
            parts.append(f'{_THIN_SPACE}<mtext class="unit"><span>{typeset_unit(number.unit)}</span></mtext>')
        return _row(*parts), ATOM if len(parts) == 1 else PRODUCT

    def terms(self, node: Node) -> list[str]:
        pieces: list[str] = []
        for minus, size in map(signed, operands(node, "+")):
            sign = f'<mo form="{"infix" if pieces else "prefix"}">{"−" if minus else "+"}</mo>'
            pieces.append(sign * bool(pieces or minus) + self.within(size, PRODUCT))
        return pieces

    def minus(self, node: Node) -> str:
        return _row("<mo>−</mo>", self.within(node, PRODUCT))

    def bracket(self, text: str) -> str:
        return _row("<mo>(</mo>", _row(text), "<mo>)</mo>")

    def product(self, factors: tuple[Node, ...]) -> Printed:
        parts = [self.within(factors[0], PRODUCT)]
        for factor in factors[1:]:
            text = self.within(factor, PRODUCT)
            # Side by side, two numbers or two words would read as one.
            is_word = any(_WORD in each for each in (parts[-1], text))
            parts += [
                "<mo>⋅</mo>" if is_word or re.sub("<[^>]*>", "", text)[0].isdigit() else _THIN_SPACE,
                text,
            ]
        return _row(*parts), PRODUCT

    def quotient(self, top: Node, bottom: Node) -> Printed:
        return f"<mfrac>{_row(self(top))}{_row(self(bottom))}</mfrac>", PRODUCT

    def power(self, base: Node, exponent: Node) -> Printed:
        match exponent:
            case Call("/", (Number() as top, Number() as bottom)):
                raised = _row(self(top), '<mo lspace="0" rspace="0">/</mo>', self(bottom))
            case _:
                raised = _row(self(exponent))
        return f"<msup>{_row(self.within(base, ATOM))}{raised}</msup>", POWER

    def function(self, name: str, arguments: tuple[Node, ...]) -> Printed:
        inner = "<mo>,</mo>".join(map(self, arguments))
        match name:
            case "pi":
                return "<mi>π</mi>", ATOM
            case "sqrt":
                return f"<msqrt>{inner}</msqrt>", POWER
            case "abs":
                return _row('<mo form="prefix">|</mo>', _row(inner), '<mo form="postfix">|</mo>'), ATOM
        return _row(f"<mi>{name}</mi>", self.bracket(inner)), POWER


def _math(text: str) -> str:
    return f'<math displaystyle="true">{text}</math>'


def typeset_name(name: str, symbols: Mapping[str, str]) -> Markup:
    """Its symbol, or else as LaTeX would letter it."""
    return Markup(_math(MathPrinter(assign_symbols([name], symbols, unicode=True)[0])(Name(name))))


def typeset_formula(
    formula: Equations,
    symbols: Mapping[str, str] | None = None,
    omit: Collection[Equation] = (),
    named: bool = True,
) -> Markup:
    """A line for each equation, and a key to any short symbols.

    Browsers break no MathML, so each term stands alone and the line can wrap between them. The style sheet
    makes the type small enough for the widest.
    """
    short, lines, widest = Abridged(formula, symbols), [], 1.0
    printer, omitted = MathPrinter(short.symbols), {part.name for part in omit}
    for name, tree in (equation for equation in short.equations if equation[0] not in omitted):
        head = [printer(Name(name)) + "<mo>=</mo>"] * (named or name != formula.outputs[0].name)
        lines.append(f'<div class="equation">{"<wbr>".join(map(_math, [*head, *printer.terms(tree)]))}</div>')
        widest = max(widest, *map(width, [short.symbols[name], *short.printer.terms(tree)]))
    if short.stand_ins:
        meanings = (f"{_math(printer(Name(name)))} is {escape(name)}" for name in short.stand_ins)
        lines.append(f'<p class="key">{"; ".join(meanings)}.</p>')
    return Markup(f'<div class="formula" style="--widest: {widest:.0f}">{"".join(lines)}</div>')
