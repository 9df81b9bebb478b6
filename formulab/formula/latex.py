"""A whole formula as lines of LaTeX that fit a page, with its legend."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from descriptors.tree import Call, Node, Number
from descriptors.units import Unit

from .abridging import Abridged
from .arithmetic import operands, product
from .experiments import MOST_SHOWN
from .infix import PRODUCT, digits, quote
from .latex_printer import WIDTH, LatexPrinter, number_latex, width, with_unit_latex
from .lettering import as_text
from .parts import Equations, Experiments
from .text import error_digits


def _pieces(printer: LatexPrinter, tree: Node) -> list[str]:
    """The parts between which a line may break: a sum's terms, also inside a closing exponential."""
    *factors, last = operands(tree, "*")
    if isinstance(last, Call) and last.function == "exp" and width(printer(tree)) > WIDTH:
        first, *rest = printer.terms(last.arguments[0])
        lead = printer.within(product(*factors), PRODUCT) + r"\," if factors else ""
        pieces = [rf"{lead}\exp[{first}", *rest]
        return [*pieces[:-1], f"{pieces[-1]}]"]
    return printer.terms(tree)


class Typesetter(Abridged):
    """With `unicode`, names keep the letters that pdflatex lacks."""

    def __init__(self, formula: Equations, symbols: Mapping[str, str] | None, unicode: bool = False) -> None:
        super().__init__(formula, symbols, unicode, _pieces)
        self.formula, self.unicode = formula, unicode

    def lines(self, legend: bool) -> list[tuple[str, str]]:
        """Each line, as the parts before and after the point of alignment."""
        lines = []
        for name, tree in self.equations:
            first, *rest = self._fill(_pieces(self.printer, tree), " ", self.room)
            lines += [(f"{self.symbols[name]} ", f"= {first}"), *(("", line) for line in rest)]
        notes = [*self._decision(), *(self._legend() if legend else ())]
        return lines + [("", note) for note in notes]

    def block(self, legend: bool) -> str:
        lines = self.lines(legend)
        key = "".join(f"% {self.symbols[name]} is {quote(name)}\n" for name in self.stand_ins) * (
            not self.unicode
        )
        if len(lines) == 1:
            return key + "".join(lines[0])
        rows = " \\\\\n".join(f"{left}&{right}" for left, right in lines)
        return f"{key}\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"

    def _fill(self, pieces: Iterable[str], joint: str, room: float) -> list[str]:
        lines: list[str] = []
        for piece in pieces:
            if lines and width(lines[-1] + joint + piece) < room - 1:
                lines[-1] += joint + piece
            else:
                lines.append(r"\quad " * bool(lines) + piece)
        return lines

    def _listed(self, title: str, items: list[str]) -> list[str]:
        if not items:
            return []
        first, *rest = [f"{item};" for item in items[:-1]] + items[-1:]
        head = [rf"{title}\ {first}"] if width(title + first) < self.room else [title, first]
        return self._fill([*head, *rest], r"\ \ ", self.room)

    def _words(self, text: str, otherwise: str = "") -> list[str]:
        """Whole if it is short, and else word by word, so that a line can break."""
        whole = as_text(text, self.unicode)
        if whole and width(whole) > self.room / 2:
            return [as_text(word, self.unicode) or "" for word in text.split()]
        return [whole or otherwise]

    def _decision(self) -> list[str]:
        formula = self.formula
        if not formula.classes:
            return []
        labels = [
            self._words(str(one), rf"\mathrm{{class}}\ {n + 1}") for n, one in enumerate(formula.classes)
        ]
        scores = [self.symbols[output.name] for output in formula.outputs]
        head = rf"{self.symbols[formula.label]}\ \mathrm{{is}}"
        if len(scores) == 1:
            test = rf"\mathrm{{if}}\ {scores[0]} > {number_latex(digits(formula.threshold))},"
            return self._fill([head, *labels[1], test, r"\mathrm{else}", *labels[0]], r"\ ", self.room)
        pairs = [r"\ ".join([*label, f"({score})"]) for label, score in zip(labels, scores, strict=True)]
        return self._listed(head + r"\ \mathrm{the\ class\ of\ the\ largest\ score{:}}", pairs)

    def _legend(self) -> Iterator[str]:
        formula, by_unit = self.formula, dict[Unit, list[str]]()
        for part in (*formula.outputs, *formula.inputs, *formula.own_constants, *formula.definitions):
            if part.unit.powers:
                by_unit.setdefault(part.unit, []).append(self.symbols[part.name])
        units = [
            line.removeprefix(r"\quad ") + rf"\ \mathrm{{in}}\ {unit.latex()}"
            for unit, symbols in by_unit.items()
            for line in self._fill(symbols, ", ", self.room / 2)
        ]
        yield from self._listed(r"\mathrm{with}", units)
        shown = [number for number in formula.coefficients if number.unit.powers or number.error]
        yield from self._listed(r"\mathrm{coefficients{:}}", [_coefficient(number) for number in shown])
        for name, meaning in ({name: name for name in self.stand_ins} | formula.meanings).items():
            if all(words := self._words(meaning)):
                yield from self._fill([rf"{self.symbols[name]}{{:}}", *words], r"\ ", self.room)
        if formula.experiments:
            yield from self._table(formula.experiments)

    def _table(self, experiments: Experiments) -> Iterator[str]:
        *words, last = self._words(experiments.column, r"\mathrm{experiment}")
        yield from self._fill([r"\mathrm{for\ each}", *words, last + "{:}"], r"\ ", self.room)
        for n, label in enumerate(experiments.labels[:MOST_SHOWN]):
            cells = [f"{self.symbols[own.name]} = {_coefficient(own.at(n))}" for own in experiments.constants]
            name = with_unit_latex(
                r"\ ".join(self._words(label, rf"\mathrm{{no.}}\ {n + 1}")), experiments.unit
            )
            yield from self._listed(rf"\quad {name}{{:}}", cells)
        if (left := len(experiments.labels) - MOST_SHOWN) > 0:
            yield rf"\quad \mathrm{{and\ {left}\ more}}"


def _coefficient(number: Number) -> str:
    text = number_latex(digits(number.value))
    if number.error:
        text = rf"({text} \pm {number_latex(error_digits(number.error))})"
    return with_unit_latex(f"{{{text}}}" if text.startswith("-") else text, number.unit)


def as_document(body: str) -> str:
    preamble = "\\documentclass{article}\n\\usepackage{amsmath}\n\\pagestyle{empty}"
    return f"{preamble}\n\\begin{{document}}\n\\[\n{body}\n\\]\n\\end{{document}}\n"
