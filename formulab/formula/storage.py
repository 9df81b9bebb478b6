"""Reads and writes formula files. A write is whole or absent, and costs no earlier file."""

from __future__ import annotations

import os
import shutil
import warnings
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import ModelFileError
from .parts import Equations
from .schema import decode

MAX_BYTES = 10_000_000


def load(path: Path) -> Equations:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        hint = f"; did you mean {path / 'formula.json'}?" if path.is_dir() else ""
        raise ModelFileError(f"cannot read {path}: {error.strerror}{hint}") from None
    if len(content) > MAX_BYTES:
        raise ModelFileError(f"{path} is no saved formula: it is past the limit of {MAX_BYTES:,} bytes")
    return decode(content, str(path))


def save(text: str, path: Path, overwrite: bool) -> None:
    content, earlier = text.encode(), None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".saving-") as folder:
            draft = Path(folder) / "formula.json"
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if not overwrite and path.exists() and path.read_bytes() not in (content, b""):
                choices = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
                earlier = next(choice for choice in choices if not choice.exists())
                shutil.copy2(path, earlier)
            draft.replace(path)
    except OSError as error:
        raise ModelFileError(f"cannot write {path}: {error.strerror}") from None
    if earlier:
        warnings.warn(f"{path} held something else, which is kept as {earlier.name}", stacklevel=3)
