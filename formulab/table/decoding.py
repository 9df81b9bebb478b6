"""The text of a file, which may be compressed."""

from __future__ import annotations

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from formulab.errors import TableError

from .limits import MAX_BYTES, check_size

PACKED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def read_text(path: Path, encoding: str | None) -> str:
    """With plain line ends. Without an `encoding`, it is UTF-8, UTF-16 or the cp1252 that Excel writes."""
    from bs4 import UnicodeDammit

    try:
        with PACKED.get(path.suffix.lower(), open)(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise TableError(f"cannot read '{path}': {getattr(error, 'strerror', None) or error}") from None
    check_size(size=len(data))
    try:
        if encoding or not data:
            text = data.decode(encoding or "utf-8")
        else:
            text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    except UnicodeError:
        raise TableError(f"the file is not {encoding} text. Set another `encoding`, or none") from None
    except LookupError:
        raise TableError(f"there is no encoding '{encoding}'") from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff").replace("\0", "")
