"""The arguments that several commands take."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import FormulabError, ModelFileError

if TYPE_CHECKING:
    import pandas as pd

    from ..formula.formula import Formula


def option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


Model = Annotated[
    str, typer.Argument(metavar="MODEL", help="A saved formula, or a built-in name such as tpp-lasso-s.")
]
Units = Annotated[list[str] | None, option("--unit", "NAME=UNIT", "A column's unit, if its header lacks it.")]
Sheet = Annotated[
    str | None, option("--sheet", "NAME", "A workbook's sheet. Default: the first with a table.")
]
Decimal = Annotated[
    str | None, option("--decimal", "MARK", "'.' or ',', if numbers could be read both ways.")
]
Encoding = Annotated[
    str | None, option("--encoding", "NAME", "Of a text file, if its letters come out wrong.")
]
Skip = Annotated[int, option("--skip", "N", "Leave out the first N lines of the file.")]
ColumnNames = Annotated[str | None, option("--names", "A,B", "The columns' names, as in 't [s],x [m]'.")]
Dimensions = Annotated[
    list[str] | None, option("--dimension", "NAME", "A unit that is a dimension of your own. Repeatable.")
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


def read(
    path: Path,
    *,
    unit: list[str] | None,
    sheet: str | None,
    decimal: str | None,
    encoding: str | None,
    skip: int,
    names: str | None,
    dimension: list[str] | None,
    **more: Any,
) -> pd.DataFrame:
    """The table, read as the options say. `more` goes to `read_table` as it is."""
    from ..table.read import read_table

    return read_table(
        path,
        units=pairs(unit, "--unit"),
        sheet=sheet,
        decimal=decimal,
        encoding=encoding,
        skip=skip,
        # A comma in brackets, as in `f(x,y)`, is a part of the name.
        names=None if names is None else re.split(r",(?![^(\[]*[)\]])", names),
        dimensions=dimension or (),
        **more,
    )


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
