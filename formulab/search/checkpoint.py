"""Saved progress. The search is deterministic, so a resumed one replays its steps and looks up their sweeps.

A sweep's file is named by a hash of everything that its result depends on. It holds a SHA-256 checksum, and
then little-endian doubles: the number of tiles that are done, and their finds.
"""

from __future__ import annotations

import hashlib
import time
import uuid
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import sympy

from descriptors.arrays import Array

from .spans import digest, layout, no_finds
from .sweep import Screen

# Seconds. A search that ends sooner writes nothing, and a kill loses about this much.
INTERVAL = 2.0
# Raise this when a screen's scores change their meaning.
_FORMAT = 1
_CHECKSUM = hashlib.sha256().digest_size


class Checkpoint:
    """The progress of one search's sweeps. Several searches and processes may share the folder."""

    def __init__(self, folder: str | Path | None) -> None:
        self.folder = None if folder is None else Path(folder).expanduser()
        self._started = self._written = time.monotonic()
        self._unsaved: dict[str, Array] = {}

    def resume(self, screen: Screen) -> tuple[str, int, Array]:
        """The sweep's key, how many of its tiles are done, and their finds."""
        nothing = no_finds(screen.sweep)
        if self.folder is None:
            return "", 0, nothing
        key = _key(screen)
        try:
            saved = (self.folder / f"{key}.sweep").read_bytes()
        except OSError:
            return key, 0, nothing
        if saved != _sealed(key, saved[_CHECKSUM:]):
            return key, 0, nothing
        numbers = np.frombuffer(saved, "<f8", offset=_CHECKSUM)
        return key, int(numbers[0]), numbers[1:].reshape(*nothing.shape[:-1], -1)

    def note(self, key: str, done: int, finds: Array) -> None:
        self._unsaved[key] = np.r_[done, finds.ravel()]
        if time.monotonic() >= self._written + INTERVAL:
            self.save()

    def save(self) -> None:
        """Writes what was noted, unless the search has only just begun."""
        if self.folder is None or time.monotonic() < self._started + INTERVAL:
            return
        draft = self.folder / f"{uuid.uuid4().hex}.unfinished"
        try:
            for key, numbers in self._unsaved.items():
                self.folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(_sealed(key, numbers.astype("<f8").tobytes()))
                draft.replace(self.folder / f"{key}.sweep")
        except OSError as error:
            # A full disk should cost the user the checkpoint, not the search.
            with suppress(OSError):
                draft.unlink()
            warnings.warn(
                f"cannot save the progress in '{self.folder}' ({error.strerror}); the search goes on without",
                stacklevel=2,
            )
            self.folder = None
        self._unsaved, self._written = {}, time.monotonic()


def _sealed(key: str, content: bytes) -> bytes:
    """The checksum covers the key, so that another sweep's file fails it too."""
    return hashlib.sha256(key.encode() + content).digest() + content


def _key(screen: Screen) -> str:
    """Settings enter by their effects, so the cores, the time limit and the cluster may change."""
    sweep, fit = screen.sweep, screen.sweep.fit
    space, pool = sweep.region.space, sweep.pool
    return digest(
        (_FORMAT, layout(sweep), screen.precision.__name__),
        (sweep.held, sweep.keep, float(sweep.evidence), float(sweep.penalty)),
        [str(own.form(*sympy.symbols(f"x:{own.arity}"))) for own in space.settings.operators],
        *(pool.columns[name] for name in sorted(pool.columns)),
        pool.values.sum(axis=1),
        pool.scales,
        *sweep.prices,
        fit.problem.target,
        fit.problem.weights,
        fit.basis,
        fit.coefficients,
    )
