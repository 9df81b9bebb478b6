"""The arguments that several commands take."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import FormulabError, ModelFileError

if TYPE_CHECKING:
    from ..formula.formula import Formula


def option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


Model = Annotated[
    str, typer.Argument(metavar="MODEL", help="A saved formula, or a built-in name such as tpp-lasso-s.")
]
Symbols = Annotated[
    list[str] | None, option("--symbol", "NAME=LATEX", r"A column's symbol, as in 'gap=E_g'.")
]


def pairs(given: list[str] | None, flag: str) -> dict[str, str]:
    """Each NAME=VALUE. The last equals sign counts, since a name may hold one."""
    found = {}
    for text in given or ():
        name, _, value = text.rpartition("=")
        if not name.strip():
            raise FormulabError(f"{flag} takes NAME=VALUE, not {text!r}")
        found[name.strip()] = value.strip()
    return found


def is_model(text: str) -> bool:
    from ..imfp.published import BUILT_IN

    return text.lower() in BUILT_IN or text.lower().endswith(".json")


def load_model(text: str) -> Formula:
    """A file, the formula.json in a folder of results, or a built-in formula."""
    from ..formula.formula import Formula
    from ..imfp.published import BUILT_IN
    from ..table.names import unknown_name

    # Unlike Path's methods, these answer False for a name that no file could have.
    for path in (text, Path(text, "formula.json")):
        if os.path.isfile(path):  # noqa: PTH113
            return Formula.load(path)
    if text.lower() in BUILT_IN:
        return BUILT_IN[text.lower()]()
    if Path(text).suffix or os.sep in text or os.path.lexists(text):
        return Formula.load(text)
    raise ModelFileError(unknown_name(text, BUILT_IN, "file or built-in formula"))
