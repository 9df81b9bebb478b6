"""Writes a result into a folder, so that a failure loses nothing and an earlier result is kept."""

from __future__ import annotations

import itertools
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import FormulabError
from ..report.page import CREATOR, Page

if TYPE_CHECKING:
    from ..validation.findings import Findings

FORMULA, REPORT, SIZES, FIGURES = "formula.json", "report.html", "sizes", "figures"
# It is deleted after a complete run, so no folder of the user's may have this name.
CHECKPOINT = ".formulab-checkpoint"
_DRAFT = "report.part"


class Saved(NamedTuple):
    """Where a result went. `earlier` holds what was there before, if anything was."""

    formula: Path
    report: Path
    sizes: Path
    earlier: Path | None
    figures: Path


def check_writable(folder: Path) -> None:
    """Refuses a folder that cannot take a result. It leaves nothing behind."""
    with _writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        with tempfile.TemporaryDirectory(dir=nearest) as trial:
            Path(trial, folder.name).mkdir(exist_ok=True)


def save(discovery: Findings, report: Callable[[], Page], folder: str | os.PathLike[str]) -> Saved:
    """The result is written beside an earlier one, and takes its place only once it is whole."""
    folder = Path(folder)
    with _writing(folder):
        stage = _new_folder(folder, "unfinished")
    try:
        with _writing(folder):
            _write(discovery, report, stage)
            earlier = _publish(stage, folder)
    except BaseException as error:
        # The search may have taken hours, so its formula is kept even without the rest.
        if kept := _salvage(stage, folder):
            error.add_note(f"The new formula is kept as {kept}")
        raise
    return Saved(folder / FORMULA, folder / REPORT, folder / SIZES, earlier, folder / FIGURES)


def _write(discovery: Findings, report: Callable[[], Page], stage: Path) -> None:
    """The most precious comes first, in case the disk fills up."""
    discovery.formula.save(stage / FORMULA)
    for count, size in discovery.sizes.items():
        size.formula.save(stage / SIZES / f"{count}.json")
    draft, page = stage / _DRAFT, report()
    page.save(draft)
    draft.replace(stage / REPORT)
    (stage / FIGURES).mkdir()
    for name, picture in page.pictures.items():
        draft.write_bytes(picture)
        draft.replace(stage / FIGURES / f"{name}.svg")


def _publish(stage: Path, folder: Path) -> Path | None:
    """Only renames, so each file is whole whenever the process may end. A failure undoes them all."""
    earlier = None
    with ExitStack() as undo:

        def move(source: Path, destination: Path, names: list[str]) -> None:
            for name in names:
                (destination / name).parent.mkdir(exist_ok=True)
                (source / name).rename(destination / name)
                undo.callback((destination / name).rename, source / name)

        new = _parts(stage)
        if old := list(dict.fromkeys([*_parts(folder), *(n for n in new if os.path.lexists(folder / n))])):
            earlier = _new_folder(folder, "earlier")
            undo.callback(_remove_empty, earlier)
            move(folder, earlier, old)
        move(stage, folder, new)
        _remove_empty(stage)
        undo.pop_all()
    return earlier


def _salvage(stage: Path, folder: Path) -> Path | None:
    """Where the formula of a failed run is, if it was written. It displaces no earlier result."""
    with suppress(OSError):
        (stage / _DRAFT).unlink(missing_ok=True)
        if not (stage / FORMULA).exists():
            stage.rmdir()
        elif not _parts(folder):
            _publish(stage, folder)
            return folder / FORMULA
    return stage / FORMULA if FORMULA in _parts(stage) else None


def _parts(folder: Path) -> list[str]:
    """Users keep folders named `figures` too, so only our own files in it are part of a result."""
    pictures = [path for path in sorted((folder / FIGURES).glob("*.svg")) if path.is_file()]
    ours = [f"{FIGURES}/{path.name}" for path in pictures if CREATOR.encode() in path.read_bytes()]
    return [*ours, *(name for name in (SIZES, REPORT, FORMULA) if os.path.lexists(folder / name))]


def _remove_empty(folder: Path) -> None:
    with suppress(FileNotFoundError):
        (folder / FIGURES).rmdir()
    folder.rmdir()


def _new_folder(parent: Path, stem: str) -> Path:
    numbered = (parent / f"{stem}-{number}" for number in itertools.count(1))
    folder = next(path for path in numbered if not os.path.lexists(path))
    folder.mkdir(parents=True)
    return folder


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FormulabError(f"cannot write into '{folder}': {error.strerror}") from None
