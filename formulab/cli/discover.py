"""`formulab discover`: from a table to a formula, its errors and a report."""

from __future__ import annotations

import json
import shlex
import shutil
import time
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import FormulabError
from .console import progress_bar, say, waiting
from .options import Symbols, is_model, load_model, option, pairs
from .tables import Reading

if TYPE_CHECKING:
    import pandas as pd

    from ..discovery.files import Saved
    from ..discovery.result import Discovery

Names = list[str] | None
# Seconds of a time limit that are kept for the report.
_REPORT_TIME = 1.0


def discover(
    context: typer.Context,
    table: Annotated[
        Path | None,
        typer.Argument(metavar="TABLE", help="CSV, TSV or xlsx, with headers such as 'E [eV]'."),
    ] = None,
    target: Annotated[
        Names, option("--target", "NAME", "What to predict: numbers or labels. Repeatable.")
    ] = None,
    example: Annotated[str | None, option("--example", "imfp", "Run on the bundled mean free paths.")] = None,
    group: Annotated[
        str | None, option("--group", "NAME", "Rows that share this are held out together. Default: found.")
    ] = None,
    no_group: Annotated[
        bool, typer.Option("--no-group", help="Rows are independent, whatever the table suggests.")
    ] = False,
    per: Annotated[
        str | None, option("--per", "NAME", "Each label is an experiment, which may have its own constants.")
    ] = None,
    no_per: Annotated[bool, typer.Option("--no-per", help="No labels get constants of their own.")] = False,
    composition: Annotated[
        str | None, option("--composition", "NAME", "Chemical formulas, whose properties become inputs.")
    ] = None,
    inputs: Annotated[
        Names, option("--input", "NAME", "An input, whatever it looks like. Repeatable.")
    ] = None,
    sigma: Annotated[Names, option("--sigma", "NAME", "The target's standard deviations.")] = None,
    ignore: Annotated[Names, option("--ignore", "NAME", "A column that is no input. Repeatable.")] = None,
    weight: Annotated[str | None, option("--weight", "NAME", "A column of row weights.")] = None,
    classify: Annotated[
        bool | None, typer.Option("--classify/--regress", help="Default: classify labels, and 0 or 1.")
    ] = None,
    terms: Annotated[int | None, option("--terms", "N", "At most this many terms.")] = None,
    size: Annotated[
        int | None, option("--size", "N", "Take the formula of N terms, not the one advised.")
    ] = None,
    depth: Annotated[
        int | None, option("--depth", "N", "At most this many layers of operators, 0 to 3.")
    ] = None,
    method: Annotated[str | None, option("--method", "subset|lasso", "Default: subset.")] = None,
    loss: Annotated[
        str | None, option("--loss", "auto|absolute|relative|robust", "Default: auto, which finds the noise.")
    ] = None,
    penalty: Annotated[
        float | None, option("--complexity-penalty", "X", "Scales the price of complexity. 0: the best fit.")
    ] = None,
    prototype: Annotated[
        str | None, option("--prototype", "EXPR", "An outer shape with slots to fill.")
    ] = None,
    force: Annotated[
        Names, option("--force", "TERM", "A term that the formula must hold. Repeatable.")
    ] = None,
    bar: Annotated[
        Names, option("--bar", "OPERATOR", "An operator not to use, such as exp. Repeatable.")
    ] = None,
    require: Annotated[
        Names, option("--require", "TEXT", "What the formula must do, as in 'y increasing in x'. Repeatable.")
    ] = None,
    over: Annotated[Names, option("--over", "RANGE", "Where it must, as in 'x = 0..20'. Repeatable.")] = None,
    derive: Annotated[
        Names, option("--derive", "TEXT", "A quantity from the constants, as in 'tau = 1/b'. Repeatable.")
    ] = None,
    compare: Annotated[
        Names, option("--compare", "EXPR|MODEL", "Score your own formula too. Repeatable.")
    ] = None,
    cv: Annotated[int, option("--cv", "K", "Folds of validation; 0 skips it. Default: 5.")] = 5,
    effort: Annotated[
        int | None, option("--effort", "N", "Search about N times as long. Default: 1.")
    ] = None,
    seconds: Annotated[float | None, option("--seconds", "S", "A time limit for the whole run.")] = None,
    jobs: Annotated[int | None, option("--jobs", "N", "Cores to use. Default: all.")] = None,
    scheduler: Annotated[str | None, option("--scheduler", "ADDRESS", "Search on this Dask cluster.")] = None,
    out: Annotated[Path, option("--out", "DIR", "Where to write. Default: formulab-results.")] = Path(
        "formulab-results"
    ),
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of the summary.")] = False,
    symbol: Symbols = None,
    *,
    reading: Reading,
) -> None:
    """Find a formula for a column, validate it, and write formula.json and report.html."""
    start = time.monotonic()
    from ..discovery import run
    from ..discovery.files import CHECKPOINT, check_writable
    from ..job import per_column
    from ..table.names import as_names

    if group and no_group:
        raise FormulabError("give either --group or --no-group, not both")
    if per and no_per:
        raise FormulabError("give either --per or --no-per, not both")
    check_writable(out)
    given: dict[str, Any] = {"target": target, "group": False if no_group else group, "ignore": ignore}
    given |= {"inputs": inputs, "sigma": sigma, "weight": weight, "composition": composition}
    given |= {"per": per_column(False if no_per else per, {"prototype": prototype})}
    given |= {"require": require, "over": over, "derive": derive}
    given |= {"classify": classify, "max_terms": terms, "size": size, "depth": depth, "method": method}
    given |= {"loss": loss, "complexity_penalty": penalty, "prototype": prototype, "force": force, "bar": bar}
    given |= {
        "cv": cv,
        "effort": effort,
        "n_jobs": jobs,
        "scheduler": scheduler,
        "checkpoint": out / CHECKPOINT,
    }
    job = {name: value for name, value in given.items() if value is not None}
    job["compare"] = [load_model(own) if is_model(own) else own for own in compare or ()]
    job["symbols"] = pairs(symbol, "--symbol")
    unused = [*(ignore or ()), *as_names(group), *as_names(given["per"]), *as_names(composition)]
    if example is not None:
        rows, defaults, notes = _example(example, table)
        job = defaults | job
        if prototype is None:
            job["symbols"] = {"imfp": r"\lambda", "mc2": "m_e c^2"} | job["symbols"]
    elif table is None:
        raise FormulabError("give a table and its --target, or try: formulab discover --example imfp")
    else:
        with run.noting_warnings() as notes, waiting("Reading"):
            rows = reading.table(table, ignore=unused)
    _describe(rows, unused)
    if seconds is not None:
        left = seconds - (time.monotonic() - start) - _REPORT_TIME
        job["max_seconds"] = round(max(left, seconds / 3), 2) if seconds > 0 else seconds

    with progress_bar() as progress:
        load_report = partial(import_module, "formulab.report.document")
        found = run.discover(rows, progress=progress, meanwhile=load_report, **job)
        found = replace(
            found, notes=(*found.notes, *notes), origin={"command": _command(context), **found.origin}
        )
        progress("Writing the report", 0.0)
        try:
            saved = found.save(out)
        except FormulabError:
            say(repr(found))
            raise
    if not found.interrupted:
        shutil.rmtree(out / CHECKPOINT, ignore_errors=True)
    _print(found, saved, as_json)


def _example(name: str, curves: Path | None) -> tuple[pd.DataFrame, dict[str, Any], list[str]]:
    """The table, the job's defaults and its notes. A table given beside it replaces the bundled curves."""
    from ..imfp import example
    from ..table.names import find_name

    find_name(name, ["imfp"], "example")
    job = {
        "target": example.TARGET,
        "group": example.GROUP,
        "prototype": example.PROTOTYPE,
        **example.DEFAULTS,
    }
    return example.table(curves), job, [] if curves else [example.NOTE]


def _describe(table: pd.DataFrame, unused: list[str]) -> None:
    """How each column was read, before any time is spent on it."""
    from ..report.summary import aligned
    from ..table.prepare import describe_columns

    rows = [
        (name, unit, f"= {meaning}" if unit else meaning, f"{missing:,} missing" * bool(missing))
        for name, unit, meaning, missing in describe_columns(table, unused)
    ]
    say("\n".join([f"Read {len(table):,} rows with these columns:", *aligned(rows)]))


def _command(context: typer.Context) -> str:
    """The command line that repeats this run."""
    words = ["formulab", "discover"]
    for parameter in context.command.params:
        value = context.params[parameter.name or ""]
        if value is None or str(value) == str(parameter.default):
            continue
        if isinstance(value, bool):
            words += parameter.opts if value else parameter.secondary_opts
            continue
        flags = [flag for flag in parameter.opts if flag.startswith("--")]
        for each in value if isinstance(value, list | tuple) else [value]:
            words += [*flags, str(each)]
    return shlex.join(words)


def _print(found: Discovery, saved: Saved, as_json: bool) -> None:
    lines = [
        f"Wrote {saved.formula}, {saved.report}, {saved.figures}, and each size's formula in {saved.sizes}"
    ]
    if saved.earlier:
        lines.append(f"The earlier result is kept in {saved.earlier}")
    if not as_json:
        typer.echo("\n".join(["", repr(found), "", *lines]))
        return
    files = {name: path and str(path) for name, path in saved._asdict().items()}
    typer.echo(json.dumps(found.to_dict() | {"files": files}, indent=2, allow_nan=False))
    say("\n".join([*(f"Note: {note}" for note in found.notes), *lines]))
