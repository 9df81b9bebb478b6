"""A formula for a spreadsheet's cell, in Excel's English notation."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import count, islice, product
from string import ascii_uppercase

from descriptors.tree import Call, Node, Number, inline, walk
from descriptors.units import Unit

from ..errors import FormulabError, LimitError
from ..table.headers import join_header
from .code import CodePrinter
from .infix import ATOM, PRODUCT, Printed, digits
from .parts import Equations, Experiments
from .text import error_digits

MAX_CELL_LENGTH = 8192
_SHEET = "constants"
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


def _letters() -> Iterator[str]:
    return ("".join(word) for size in count(1) for word in product(ascii_uppercase, repeat=size))


def default_cells(formula: Equations) -> dict[str, str]:
    """The inputs, and then any label, across the second row, below a row of headers."""
    return {name: f"{letter}2" for name, letter in zip(cell_units(formula), _letters(), strict=False)}


def cell_units(formula: Equations) -> dict[str, Unit]:
    """The columns that a cell's formula reads."""
    table = formula.experiments
    return {column.name: column.unit for column in formula.inputs} | (
        {table.column: table.unit} if table else {}
    )


def cell_key(formula: Equations) -> str:
    """Which column goes in which of the default cells, and in which unit."""
    units, cells = cell_units(formula), default_cells(formula).items()
    read = ", ".join(f"{join_header(name, units[name])} from {cell}" for name, cell in cells)
    meanings = (f"{name} is {meaning}" for name, meaning in formula.meanings.items())
    return "; ".join([f"It reads {read}", *meanings]) if read else ""


def _literal(label: object) -> str:
    if not isinstance(label, str):
        return str(label).upper()
    return '"' + re.sub(r"[\x01-\x1f]", lambda c: f'"&CHAR({ord(c[0])})&"', label.replace('"', '""')) + '"'


def cell_formulas(formula: Equations, cells: Mapping[str, str] | None) -> str:
    cells = default_cells(formula) if cells is None else cells
    for name in cell_units(formula):
        if not _REFERENCE.fullmatch(cells.get(name, "")):
            raise FormulabError(
                f"the input {name!r} needs a cell such as B2 or 'My sheet'!B2, or the name of a range"
            )
    if formula.experiments:
        return _with_experiments(formula, formula.experiments, cells)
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
    return _joined(texts)


def _with_experiments(formula: Equations, table: Experiments, cells: Mapping[str, str]) -> str:
    """The constants stand in the cell if they fit. Else their table follows, for a sheet of its own."""
    tree, labels = inline(formula.outputs[0].tree, formula.defined), list(map(_literal, table.labels))

    def looking_up(keys: str, values: list[str]) -> str:
        # MATCH alone would ignore case, and take * and ? for wildcards. INDEX makes EXACT work on the array.
        row = f"MATCH(TRUE, INDEX(EXACT({cells[table.column]}, {keys}), 0), 0)"
        own = {own.name: f"INDEX({one}, {row})" for own, one in zip(table.constants, values, strict=True)}
        return ExcelPrinter({**cells, **own})(tree)

    numbers = [[digits(value).upper() for value in own.values] for own in table.constants]
    keys, *values = (f"{{{';'.join(column)}}}" for column in (labels, *numbers))
    text = looking_up(keys, values)
    if len(text) < MAX_CELL_LENGTH and all(label.isprintable() for label in table.labels):
        return _joined([text])
    columns = [[f"={label}" for label in (_literal(table.column), *labels)]]
    for own, column in zip(table.constants, numbers, strict=True):
        errors = [error_digits(error).upper() if error else "" for error in own.errors]
        headers = (f"={_literal(join_header(name, own.unit))}" for name in (own.name, f"u({own.name})"))
        columns += [[header, *below] for header, below in zip(headers, (column, errors), strict=True)]
    ranges = [
        f"{_SHEET}!${letter}$2:${letter}${len(labels) + 1}" for letter in islice(_letters(), len(columns))
    ]
    rows = ["\t".join(row) for row in zip(*columns, strict=True)]
    advice = f"Paste the following at A1 of a sheet named {_SHEET}:"
    return "\n".join([_joined([looking_up(ranges[0], ranges[1::2])]), "", advice, *rows])


def _joined(texts: list[str]) -> str:
    if (longest := max(map(len, texts))) >= MAX_CELL_LENGTH:
        raise LimitError(
            f"the formula has {longest:,} characters, past a cell's limit of {MAX_CELL_LENGTH:,}"
        )
    return "\n".join(f"={text}" for text in texts)
