"""Writes a result into a folder, so that a failure loses nothing and an earlier result is kept."""

from __future__ import annotations

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import FormulabError

if TYPE_CHECKING:
    from .result import Discovery

FORMULA, REPORT, SIZES = "formula.json", "report.html", "sizes"
# It is deleted after a complete run, so no folder of the user's may have this name.
CHECKPOINT = ".formulab-checkpoint"


class Saved(NamedTuple):
    """Where a result went. `earlier` holds what was there before, if anything was."""

    formula: Path
    report: Path
    sizes: Path
    earlier: Path | None


def check_writable(folder: Path) -> None:
    """Refuses a folder that cannot take a result. It leaves nothing behind."""
    with _writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        with tempfile.TemporaryDirectory(dir=nearest) as trial:
            Path(trial, folder.name).mkdir(exist_ok=True)


def save(discovery: Discovery, folder: str | os.PathLike[str]) -> Saved:
    folder = Path(folder)
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as name:
            stage = Path(name)
            (stage / SIZES).mkdir()
            for count, size in discovery.sizes.items():
                size.formula.save(stage / SIZES / f"{count}.json")
            discovery.formula.save(stage / FORMULA)
            try:
                (stage / REPORT).write_text(discovery.report(), encoding="utf-8")
            except BaseException:
                # The search may have taken hours, so its formula goes out even without a report.
                (stage / REPORT).unlink(missing_ok=True)
                _publish(stage, folder)
                raise
            earlier = _publish(stage, folder)
    return Saved(folder / FORMULA, folder / REPORT, folder / SIZES, earlier)


def _publish(stage: Path, folder: Path) -> Path | None:
    """Only renames, so each file is whole, and is in one of the two places whenever the process may end."""
    present = [name for name in (SIZES, REPORT, FORMULA) if os.path.lexists(folder / name)]
    earlier = None
    if present:
        numbered = (folder / f"earlier-{number}" for number in itertools.count(1))
        earlier = next(path for path in numbered if not os.path.lexists(path))
        earlier.mkdir()
        for name in present:
            shutil.move(folder / name, earlier / name)
    for path in list(stage.iterdir()):
        path.replace(folder / path.name)
    return earlier


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FormulabError(f"cannot write into '{folder}': {error.strerror}") from None
