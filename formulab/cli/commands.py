"""The subcommands. Each imports what it needs only when it runs, so help is instant."""

from __future__ import annotations

from typing import Annotated

import typer

from .console import reporting
from .discover import discover
from .imfp import imfp
from .predict import predict
from .refit import refit
from .show import show
from .suggest import suggest
from .tables import with_reading

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (discover, predict, refit, suggest, show, imfp):
    app.command()(reporting(with_reading(command)))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"formulab {version('formulab-discovery')}")
        raise typer.Exit


@app.callback()
def formulab(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Discover short, dimensionally sound formulas from tables with units.

    Start with: formulab discover --example imfp
    """
