"""`formulab suggest`: the inputs that are best measured next."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from .console import say, waiting
from .options import Model, load_model, option
from .tables import Reading, print_csv


def suggest(
    model: Model,
    count: Annotated[int, option("--count", "N", "How many rows. Default: 5.")] = 5,
    over: Annotated[
        list[str] | None, option("--over", "RANGE", "Where one can measure, as in 'x = 0..20'. Repeatable.")
    ] = None,
    among: Annotated[Path | None, option("--among", "TABLE", "Choose among the rows of this table.")] = None,
    *,
    reading: Reading,
) -> None:
    """Print the measurements that would tell most, as CSV."""
    from ..suggestion import choice

    formula = load_model(model)
    with waiting("Weighing the candidates"):
        rows = choice.suggest(formula, count, over=over, among=among and reading.inputs_of(formula, among))
    print_csv(rows.reset_index(drop=True))
    if len(rows) < count:
        say(f"Warning: only {len(rows):,} different rows can be suggested")
