"""`formulab refit`: a formula's form, with its constants fitted to another table."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from .console import say, waiting
from .options import Model, load_model, option
from .tables import Reading


def refit(
    model: Model,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="Has the formula's inputs and its target.")],
    out: Annotated[Path, option("--out", "FILE", "For the new formula. Default: refitted.json.")] = Path(
        "refitted.json"
    ),
    sigma: Annotated[str | None, option("--sigma", "NAME", "The target's standard deviations.")] = None,
    loss: Annotated[str | None, option("--loss", "absolute|relative", "Default: as it was found.")] = None,
    *,
    reading: Reading,
) -> None:
    """Fit a formula's constants to another table, or to a new experiment."""
    from ..discovery import refit as refitting

    formula = load_model(model)
    labels = [formula.experiments.column] if formula.experiments else []
    with waiting("Fitting"):
        new = refitting.refit(formula, reading.table(table, ignore=labels), loss=loss, sigma=sigma)
    typer.echo(new.text())
    new.save(out)
    say(f"Saved {out}")
