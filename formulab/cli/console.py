"""What the commands say on stderr: errors, warnings and progress."""

from __future__ import annotations

import functools
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import typer

from ..errors import FormulabError

if TYPE_CHECKING:
    from ..outcome import Progress


def say(text: str) -> None:
    try:
        # sys.stderr is looked up now, since a progress bar replaces it while it is drawn.
        print(text, file=sys.stderr, flush=True)
    except OSError:
        # A log on a full disk must not cost the search.
        abandon(sys.stderr)


def abandon(stream: TextIO) -> None:
    """Discards what `stream` could not write, on which Python would fail once more as it exits."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _say_why(text: str, error: BaseException) -> None:
    say("\n".join([text, *getattr(error, "__notes__", ())]))


def reporting(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with warnings as plain lines, and bad input as a message and the exit status 2."""

    @functools.wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            try:
                command(*arguments, **options)
            except FormulabError as error:
                _say_why(f"Error: {error}", error)
                raise typer.Exit(2) from None
            except KeyboardInterrupt as error:
                _say_why("Interrupted.", error)
                raise typer.Exit(130) from None

    return run


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere a line for each step."""
    if not sys.stderr.isatty():
        announce = functools.cache(lambda step: say(f"{step} ..."))
        yield lambda step, share: announce(step)
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.SpinnerColumn(finished_text="·"),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        refresh_per_second=5,
    ) as bar:
        task = bar.add_task("Starting", total=1)
        # A finished task's clock stops, but more steps may follow.
        yield lambda step, share: bar.update(task, description=step, completed=min(share, 0.99))
