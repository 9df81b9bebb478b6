"""Tables on their way in and out of a command."""

from __future__ import annotations

import functools
import inspect
import math
import re
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from .console import waiting
from .options import option, pairs

if TYPE_CHECKING:
    import pandas as pd

    from ..formula.formula import Formula


@dataclass(frozen=True)
class Reading:
    """The options for reading a table."""

    unit: Annotated[
        list[str] | None, option("--unit", "NAME=UNIT", "A column's unit, if its header lacks it.")
    ] = None
    sheet: Annotated[
        str | None, option("--sheet", "NAME", "A workbook's sheet. Default: the first with a table.")
    ] = None
    decimal: Annotated[
        str | None, option("--decimal", "MARK", "'.' or ',', if numbers could be read both ways.")
    ] = None
    encoding: Annotated[
        str | None, option("--encoding", "NAME", "Of a text file, if its letters come out wrong.")
    ] = None
    skip: Annotated[int, option("--skip", "N", "Leave out the first N lines of the file.")] = 0
    names: Annotated[str | None, option("--names", "A,B", "The columns' names, as in 't [s],x [m]'.")] = None
    dimension: Annotated[
        list[str] | None, option("--dimension", "NAME", "A unit that is a dimension of your own. Repeatable.")
    ] = None

    def table(self, path: Path, **more: Any) -> pd.DataFrame:
        """`more` goes to `read_table` as it is."""
        from ..table.read import read_table

        return read_table(
            path,
            units=pairs(self.unit, "--unit"),
            sheet=self.sheet,
            decimal=self.decimal,
            encoding=self.encoding,
            skip=self.skip,
            # A comma in brackets, as in `f(x,y)`, is a part of the name.
            names=None if self.names is None else re.split(r",(?![^(\[]*[)\]])", self.names),
            dimensions=self.dimension or (),
            **more,
        )

    def inputs_of(self, formula: Formula, path: Path) -> pd.DataFrame:
        """Every row. The cells that the formula does not read stay as they are written."""
        from descriptors.symbols import OWN
        from descriptors.units import DIMENSIONLESS

        needed = {column.name: column.unit for column in formula.inputs}
        if (experiments := formula.experiments) and experiments.unit.powers:
            needed[experiments.column] = experiments.unit
        chemical = [formula.composition] if formula.composition else []
        # Dimensions that were declared when the formula was found need not be again.
        symbols = [symbol for column in formula.inputs for symbol, _ in column.unit.powers]
        dimensions = [*(self.dimension or ()), *(own[1] for own in map(OWN.fullmatch, symbols) if own)]
        only = needed | dict.fromkeys(chemical, DIMENSIONLESS)
        return replace(self, dimension=dimensions).table(path, only=only, ignore=chemical, keep_rows=True)


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with the options of `Reading` in place of its parameter `reading`."""
    own = dict(inspect.signature(command, eval_str=True).parameters)
    if not own.pop("reading", None):
        return command
    shared = inspect.signature(Reading, eval_str=True).parameters

    @functools.wraps(command)
    def run(**options: Any) -> None:
        reading = Reading(**{name: options.pop(name) for name in shared})
        command(**options, reading=reading)

    parameters = own | dict(shared)
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    return run


def print_csv(table: pd.DataFrame) -> None:
    # On a terminal the rows themselves show the progress.
    with nullcontext() if sys.stdout.isatty() else waiting("Writing"):
        _as_text(table).to_csv(sys.stdout, index=False, float_format=_digits, lineterminator="\n")


def _digits(number: float) -> str:
    """Digits that read back as the same number."""
    return repr(float(number)).removesuffix(".0")


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    """A spreadsheet runs a cell that opens as a formula does, unless an apostrophe comes first."""
    import pandas as pd

    from ..table.numbers import is_number

    def guarded(cell: object) -> object:
        runs = isinstance(cell, str) and len(cell) > 1 and cell.lstrip().startswith(("=", "+", "-", "@"))
        if isinstance(cell, float):
            return None if math.isnan(cell) else _digits(cell)
        return f"'{cell}" if runs and not is_number(str(cell)) else cell

    texts = {
        header: pd.Series(map(guarded, cells), dtype=object)
        for header, cells in table.items()
        if cells.dtype.kind not in "biuf"
    }
    for header, cells in texts.items():
        table[header] = cells
    return table.rename(columns=guarded)
