"""A formula in every language that it can be taken away in."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ..errors import FormulabError
from ..formula.excel import cell_key
from ..formula.formula import Formula
from .page import Export


def exports(formula: Formula) -> Iterator[Export]:
    writers: dict[str, Callable[[], str]] = {"Text": formula.text, "LaTeX": formula.latex}
    writers |= {"Python": formula.python, "C": formula.c, "Excel": formula.excel}
    for name, write in writers.items():
        try:
            yield Export(name, write(), cell_key(formula) * (name == "Excel"))
        except FormulabError as error:
            yield Export(name, "", f"No {name} form fits: {error}.")
