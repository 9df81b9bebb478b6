"""What the readers of files are told, and what they give back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from .layout import Layout


class Request(NamedTuple):
    """The options of `read_table` that bear on finding the cells."""

    sheet: str | None
    decimal: str | None
    encoding: str | None
    skip: int
    names: Sequence[str] | None
    keep_rows: bool
    stays_text: Callable[[str], bool]


class Source(NamedTuple):
    """The cells below the header by their row in the file, and the decimal mark if it is known."""

    layout: Layout
    cells: pd.DataFrame
    decimal: str | None
