"""What several of the report's sections are made of."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from markupsafe import Markup

from ..formula.abridging import Abridged
from ..formula.formula import Formula
from ..formula.parts import Equation
from .exports import exports
from .mathml import typeset_formula
from .page import Page

if TYPE_CHECKING:
    from ..validation.findings import Findings

MOST_TARGETS = 6


def add_choice(
    page: Page, discovery: Findings, caption: str, formula: Formula, omit: Collection[Equation] = ()
) -> None:
    """In the symbols of the formula at the top."""
    symbols, is_chosen = (
        dict(lettered(discovery.formula).symbols),
        formula.outputs == discovery.formula.outputs,
    )
    is_chosen &= formula.definitions == discovery.formula.definitions
    page.choice(caption, typeset_formula(formula, symbols, omit), exports(formula), is_chosen)


def lettered(formula: Formula) -> Formula:
    """With the short symbols that its long names get when it is printed whole."""
    short = Abridged(formula)
    return replace(
        formula, symbols=(*formula.symbols, *((name, short.symbols[name]) for name in short.stand_ins))
    )


def unbroken(text: str) -> Markup:
    return Markup('<span class="whole">{}</span>').format(text)
