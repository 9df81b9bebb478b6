"""A formula for a spreadsheet's cell, in Excel's English notation."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import count, product
from string import ascii_uppercase

from descriptors.tree import Call, Node, Number, inline, walk

from ..errors import FormulabError, LimitError
from .code import CodePrinter
from .infix import ATOM, PRODUCT, Printed, digits
from .parts import Equations

MAX_CELL_LENGTH = 8192
_REFERENCE = re.compile(
    r"""
    (?: (?: (?:\[[\w.]+\])? [\w.]+ | '(?:[^'\\/:\x00-\x1f]|'')+' ) ! )?  # Sheet1! or 'My sheet'!
    \$?[^\W\d][\w.]*(?:\$\d+)? (?: :\$?[A-Za-z]+\$?\d* )?  # $A$2, A2:A9 or a name
    | [\w.]* \[ @? (?: [^][\x00-\x1f]+ | \[[^][\x00-\x1f]+\] ) \]  # Table1[@mass] or [@[band gap]]
    """,
    re.VERBOSE,
)


class ExcelPrinter(CodePrinter):
    language = "excel"

    def number(self, number: Number) -> Printed:
        return digits(number.value).upper(), ATOM

    def minus(self, node: Node) -> str:
        # A spreadsheet reads -x^2 as (-x)^2.
        has_power = any(isinstance(part, Call) and part.function == "^" for part in walk(node))
        return f"-{self.within(node, ATOM if has_power else PRODUCT)}"


def default_cells(formula: Equations) -> dict[str, str]:
    """The inputs across the second row, below a row of headers."""
    letters = ("".join(word) for size in count(1) for word in product(ascii_uppercase, repeat=size))
    return {column.name: f"{letter}2" for column, letter in zip(formula.inputs, letters, strict=False)}


def _literal(label: object) -> str:
    if not isinstance(label, str):
        return str(label).upper()
    return '"' + re.sub(r"[\x01-\x1f]", lambda c: f'"&CHAR({ord(c[0])})&"', label.replace('"', '""')) + '"'


def cell_formulas(formula: Equations, cells: Mapping[str, str] | None) -> str:
    cells = default_cells(formula) if cells is None else cells
    for column in formula.inputs:
        if not _REFERENCE.fullmatch(cells.get(column.name, "")):
            raise FormulabError(
                f"the input {column.name!r} needs a cell such as B2 or 'My sheet'!B2, or the name of a range"
            )
    texts = [ExcelPrinter(cells)(inline(output.tree, formula.defined)) for output in formula.outputs]
    labels = [_literal(label) for label in formula.classes]
    if labels and len(texts) == 1:
        texts = [f"IF({texts[0]} > {digits(formula.threshold)}, {labels[1]}, {labels[0]})"]
    elif labels:
        choice = labels[-1]
        for position in reversed(range(len(texts) - 1)):
            others = ", ".join(texts[position + 1 :])
            choice = f"IF({texts[position]} >= MAX({others}), {labels[position]}, {choice})"
        texts = [choice]
    if (longest := max(map(len, texts))) >= MAX_CELL_LENGTH:
        raise LimitError(
            f"the formula has {longest:,} characters, past a cell's limit of {MAX_CELL_LENGTH:,}"
        )
    return "\n".join(f"={text}" for text in texts)
