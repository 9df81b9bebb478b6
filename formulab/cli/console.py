"""What the commands say on stderr: errors, warnings and progress."""

from __future__ import annotations

import functools
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import typer

from ..errors import FormulabError

if TYPE_CHECKING:
    from ..outcome import Progress

# Seconds. Work that ends sooner shows no bar.
_PATIENCE = 0.7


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
    if sys.stderr.isatty():
        with closing(_Bar()) as bar:
            yield bar
    else:
        announce = functools.cache(lambda step: say(f"{step} ..."))
        yield lambda step, share: announce(step)


@contextmanager
def waiting(step: str) -> Iterator[None]:
    """A bar on a terminal, for work that cannot tell how far it is."""
    with closing(_Bar()) as bar:
        if sys.stderr.isatty():
            bar(step, None)
        yield


class _Bar:
    """It shows a moment after its first step. Until that step it has no thread, so workers can be forked."""

    def __init__(self) -> None:
        self._state: tuple[str, float | None] = "", None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)

    def __call__(self, step: str, share: float | None) -> None:
        self._state = step, share
        if self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread.ident is not None:
            self._thread.join()

    def _draw(self) -> None:
        if self._closed.wait(_PATIENCE):
            return
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True, markup=False, emoji=False, highlight=False),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task(self._state[0], total=None if self._state[1] is None else 1)
            while not self._closed.wait(0.2):
                step, share = self._state
                # A finished task's clock stops, but more steps may follow.
                bar.update(task, description=step, completed=min(share or 0, 0.99), refresh=True)
