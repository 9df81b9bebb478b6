"""Saved progress. A search is deterministic, so a resumed one replays its steps and looks up their results.

A file is named by its key. It holds a SHA-256 checksum, and then little-endian doubles.
"""

from __future__ import annotations

import hashlib
import threading
import time
import uuid
import warnings
from contextlib import suppress
from dataclasses import fields, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..settings import Settings

# Seconds. A search that ends sooner writes nothing, and a kill loses about this much.
INTERVAL = 2.0
_CHECKSUM = hashlib.sha256().digest_size


class Checkpoint:
    """The progress of sweeps, restarts or folds. Several searches and processes may share the folder."""

    def __init__(self, folder: str | Path | None) -> None:
        self.folder = None if folder is None else Path(folder).expanduser()
        self._started = self._written = time.monotonic()
        self._unsaved: dict[str, Array] = {}
        self._lock = threading.Lock()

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

    def keep(self, key: str, numbers: Array) -> None:
        """Notes and saves, from any thread."""
        with self._lock:
            self._unsaved[key] = numbers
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
    """The checksum covers the key, so that another step's file fails it too."""
    return hashlib.sha256(key.encode() + content).digest() + content


def digest(*parts: object) -> str:
    """A hash of arrays and plain values."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            total.update(repr(part.shape).encode() + part.tobytes())
        else:
            total.update(repr(part).encode())
    return total.hexdigest()


def job_key(data: Dataset, settings: Settings) -> str:
    """A hash of all that a search's result depends on. The cores, the cluster and the time may change."""
    plain = replace(settings, n_jobs=None, max_seconds=None, scheduler=None, checkpoint=None, prototype=None)
    prototype = (
        [getattr(settings.prototype, one.name) for one in fields(settings.prototype)]
        if settings.prototype
        else []
    )
    return digest(
        (version("formulab-discovery"), plain, prototype, [str(own.expr) for own in settings.operators]),
        (data.units, data.inputs, data.per, data.experiment_labels, data.groups_are_named),
        *(data.columns[name] for name in data.units if name in data.columns),
        *(part for target in data.targets for part in vars(target).values()),
        *(data.weights, data.groups, data.replicates, data.experiments),
    )
