"""A formula as LaTeX, in the subset that pdflatex with amsmath, MathJax and matplotlib all understand."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from descriptors.operators import FUNCTIONS
from descriptors.tree import Call, Name, Node, Number
from descriptors.units import Unit

from .arithmetic import as_fraction, operands, product, quotient
from .experiments import MOST_SHOWN
from .infix import ATOM, POWER, PRODUCT, Printed, Printer, digits, quote
from .lettering import as_text, assign_symbols
from .parts import Equations, Experiments
from .text import error_digits

# Characters of type that fit across a page.
WIDTH = 62


def _number(text: str) -> str:
    mantissa, _, exponent = text.partition("e")
    if not exponent:
        return mantissa
    return rf"10^{{{exponent}}}" if mantissa == "1" else rf"{mantissa} \times 10^{{{exponent}}}"


def _with_unit(text: str, unit: Unit) -> str:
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
        text = _number(digits(number.value))
        if number.unit.powers and not number.coefficient:
            return _with_unit(text, number.unit), PRODUCT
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


def _width(latex: str) -> float:
    """About how many characters wide this is when typeset."""
    text = re.sub(r"\\(?:mathrm|text|left|right)\b|\\,|(?<!\\) ", "", latex)
    text = re.sub(r"\\(?!frac)(?:[A-Za-z]+|.)", "x", text).replace("+", "+++").replace("-", "--")
    while True:
        shorter = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", lambda parts: max(parts.groups(), key=len), text)
        shorter = re.sub(r"[_^]\{([^{}]*)\}", lambda part: "x" * round(0.7 * len(part[1])), shorter)
        shorter = re.sub(r"(?<!frac)(?<!\})\{([^{}]*)\}", r"\1", shorter)
        if shorter == text:
            return len(re.sub(r"\\frac|[{}]", "", text))
        text = shorter


def _fill(pieces: Iterable[str], joint: str, width: float = WIDTH) -> list[str]:
    lines: list[str] = []
    for piece in pieces:
        if lines and _width(lines[-1]) + _width(piece) < width:
            lines[-1] += joint + piece
        else:
            lines.append(piece)
    return lines


class Typesetter:
    """With `unicode`, names keep the letters that pdflatex lacks."""

    def __init__(self, formula: Equations, symbols: Mapping[str, str] | None, unicode: bool = False) -> None:
        self.formula, self.unicode = formula, unicode
        names = [part.name for part in formula.named] + [formula.label] * bool(formula.label)
        self.symbols, self.stand_ins = assign_symbols(
            names, {**dict(formula.symbols), **(symbols or {})}, unicode
        )
        self.printer = LatexPrinter(self.symbols)

    def lines(self, legend: bool) -> list[tuple[str, str]]:
        """Each line, as the parts before and after the point of alignment."""
        lines = [
            line
            for equation in self.formula.equations
            for line in self._equation(equation.name, equation.tree)
        ]
        notes = [*self._decision(), *(self._legend() if legend else ())]
        return lines + [("", note) for note in notes]

    def block(self, legend: bool) -> str:
        lines = self.lines(legend)
        key = (
            ""
            if self.unicode
            else "".join(f"% {self.symbols[name]} is {quote(name)}\n" for name in self.stand_ins)
        )
        if len(lines) == 1:
            return key + "".join(lines[0])
        rows = " \\\\\n".join(f"{left}&{right}" for left, right in lines)
        return f"{key}\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"

    def _equation(self, name: str, tree: Node) -> Iterator[tuple[str, str]]:
        first, *rest = _fill(self._pieces(tree), " ", WIDTH - min(_width(self.symbols[name]), 20))
        yield f"{self.symbols[name]} ", f"= {first}"
        yield from (("", rf"\quad {line}") for line in rest)

    def _pieces(self, tree: Node) -> list[str]:
        """The parts between which a line may break: a sum's terms, also inside a closing exponential."""
        *factors, last = operands(tree, "*")
        if isinstance(last, Call) and last.function == "exp" and _width(self.printer(tree)) > WIDTH:
            first, *rest = self.printer.terms(last.arguments[0])
            lead = self.printer.within(product(*factors), PRODUCT) + r"\," if factors else ""
            pieces = [rf"{lead}\exp[{first}", *rest]
            return [*pieces[:-1], f"{pieces[-1]}]"]
        return self.printer.terms(tree)

    def _decision(self) -> list[str]:
        formula = self.formula
        if not formula.classes:
            return []
        labels = [
            as_text(str(label), self.unicode) or rf"\mathrm{{class}}\ {n + 1}"
            for n, label in enumerate(formula.classes)
        ]
        scores = [self.symbols[output.name] for output in formula.outputs]
        head = rf"{self.symbols[formula.label]}\ \mathrm{{is}}\ "
        if len(scores) == 1:
            test = f"{scores[0]} > {_number(digits(formula.threshold))}"
            return [rf"{head}{labels[1]}\ \mathrm{{if}}\ {test},\ \mathrm{{else}}\ {labels[0]}"]
        pairs = [rf"{label}\ ({score})" for label, score in zip(labels, scores, strict=True)]
        return _listed(head + r"\mathrm{the\ class\ of\ the\ largest\ score{:}}", pairs)

    def _legend(self) -> Iterator[str]:
        formula, by_unit = self.formula, dict[Unit, list[str]]()
        for part in (*formula.outputs, *formula.inputs, *formula.own_constants, *formula.definitions):
            if part.unit.powers:
                by_unit.setdefault(part.unit, []).append(self.symbols[part.name])
        units = [rf"{', '.join(symbols)}\ \mathrm{{in}}\ {unit.latex()}" for unit, symbols in by_unit.items()]
        yield from _listed(r"\mathrm{with}", units)
        shown = [number for number in formula.coefficients if number.unit.powers or number.error]
        yield from _listed(r"\mathrm{coefficients{:}}", [_coefficient(number) for number in shown])
        for name, meaning in formula.meanings.items():
            yield rf"{self.symbols[name]}{{:}}\ {as_text(meaning)}"
        if formula.experiments:
            yield from self._table(formula.experiments)

    def _table(self, experiments: Experiments) -> Iterator[str]:
        column = as_text(experiments.column, self.unicode) or r"\mathrm{experiment}"
        yield rf"\mathrm{{for\ each}}\ {column}{{:}}"
        for n, label in enumerate(experiments.labels[:MOST_SHOWN]):
            cells = [f"{self.symbols[own.name]} = {_coefficient(own.at(n))}" for own in experiments.constants]
            name = _with_unit(as_text(label, self.unicode) or rf"\mathrm{{no.}}\ {n + 1}", experiments.unit)
            yield from _listed(rf"\quad {name}{{:}}", cells)
        if (left := len(experiments.labels) - MOST_SHOWN) > 0:
            yield rf"\quad \mathrm{{and\ {left}\ more}}"


def _coefficient(number: Number) -> str:
    text = _number(digits(number.value))
    if number.error:
        text = rf"({text} \pm {_number(error_digits(number.error))})"
    return _with_unit(f"{{{text}}}" if text.startswith("-") else text, number.unit)


def _listed(title: str, items: list[str]) -> list[str]:
    if not items:
        return []
    first, *rest = [f"{item};" for item in items[:-1]] + items[-1:]
    head, *lines = _fill([rf"{title}\ {first}", *rest], r"\ \ ", WIDTH - 5)
    return [head, *(rf"\quad {line}" for line in lines)]


def as_document(body: str) -> str:
    preamble = "\\documentclass{article}\n\\usepackage{amsmath}\n\\pagestyle{empty}"
    return f"{preamble}\n\\begin{{document}}\n\\[\n{body}\n\\]\n\\end{{document}}\n"
