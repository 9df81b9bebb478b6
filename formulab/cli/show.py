"""`formulab show`: a formula as text, LaTeX or code."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

from ..errors import FormulabError
from .console import say
from .options import Model, Symbols, load_model, pairs


class Format(StrEnum):
    text = "text"
    latex = "latex"
    python = "python"
    c = "c"
    excel = "excel"


def show(
    model: Model,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="The language.")
    ] = Format.text,
    symbol: Symbols = None,
    document: Annotated[bool, typer.Option("--document", help="With latex: a whole document.")] = False,
) -> None:
    """Print a formula as text, LaTeX, Python, C or for Excel."""
    from ..formula.excel import cell_key
    from ..table.names import find_name

    if (symbol or document) and form is not Format.latex:
        raise FormulabError("--symbol and --document go with --format latex")
    formula = load_model(model)
    if form is Format.latex:
        names = [part.name for part in formula.named]
        symbols = {find_name(name, names, "name"): latex for name, latex in pairs(symbol, "--symbol").items()}
        typer.echo(formula.latex(symbols, document=document))
        return
    typer.echo(getattr(formula, form.value)())
    if form is Format.excel and (key := cell_key(formula)):
        say(key)
    if form is Format.text:
        for remark in filter(None, (formula.source and f"Source: {formula.source}", formula.notes)):
            say(remark)
