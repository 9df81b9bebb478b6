"""Saved progress. The search is deterministic, so a resumed one replays its steps and looks up their sweeps.

A file is named by its key. It holds a SHA-256 checksum, and then little-endian doubles.
"""

from __future__ import annotations

import hashlib
import time
import uuid
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

from descriptors.arrays import Array

# Seconds. A search that ends sooner writes nothing, and a kill loses about this much.
INTERVAL = 2.0
_CHECKSUM = hashlib.sha256().digest_size


class Checkpoint:
    """The progress of one search's sweeps. Several searches and processes may share the folder."""

    def __init__(self, folder: str | Path | None) -> None:
        self.folder = None if folder is None else Path(folder).expanduser()
        self._started = self._written = time.monotonic()
        self._unsaved: dict[str, Array] = {}

    def load(self, key: str) -> Array | None:
        """The numbers that were last saved under `key`, unless their file is missing or damaged."""
        if self.folder is None:
            return None
        try:
            saved = (self.folder / f"{key}.sweep").read_bytes()
        except OSError:
            return None
        is_whole = saved == _sealed(key, saved[_CHECKSUM:])
        return np.frombuffer(saved, "<f8", offset=_CHECKSUM) if is_whole else None

    def note(self, key: str, numbers: Array) -> None:
        self._unsaved[key] = numbers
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
