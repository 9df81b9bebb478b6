"""Finds a name that the user typed, or says which one was probably meant."""

import difflib
import unicodedata
from collections.abc import Collection, Iterable
from itertools import count
from typing import Any

from formulab.errors import TableError

_LISTED = 20


def tidy(name: object) -> str:
    """A name without the differences that nobody sees: runs of white space, and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def whole(label: Any) -> Any:
    """A label that was read as 3.0, as 3."""
    return int(label) if isinstance(label, float) and label.is_integer() else label


def label_text(label: object) -> str:
    return tidy(whole(label))


def as_names(given: Iterable[str] | bool | None) -> list[str]:
    """An argument that holds one name, several or none."""
    if isinstance(given, str):
        return [given] if given else []
    return [] if given is None or isinstance(given, bool) else list(given)


def unused(name: str, taken: Collection[str]) -> str:
    """`name`, with a number if it is taken."""
    return next(
        choice for choice in (f"{name}_{n}" if n > 1 else name for n in count(1)) if choice not in taken
    )


def nearest_match(name: str, known: Iterable[str]) -> str | None:
    by_case = {other.casefold(): other for other in known}
    close = difflib.get_close_matches(name.casefold(), by_case, n=1)
    return by_case[close[0]] if close else None


def listing(items: Iterable[object], most: int = _LISTED) -> str:
    """`a, b, c and 17 more`."""
    words = list(map(str, items))
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def unknown_name(name: str, known: Iterable[str], what: str = "column") -> str:
    """The message for a name that is not among `known`."""
    known = list(known)
    close = nearest_match(name, known)
    hint = f" Did you mean '{close}'?" if close else ""
    return f"there is no {what} '{name}'.{hint} The choices are: {listing(known)}"


def find_name(name: str, known: Iterable[str], what: str = "column") -> str:
    """The one of `known` that `name` stands for. The header `E [eV]` finds `E`, and 3 finds `column 3`."""
    known, typed = list(known), tidy(name)
    for form in (typed, *(typed.rpartition(mark)[0].strip() for mark in "[(/,"), f"column {typed}"):
        if form in known:
            return form
    raise TableError(unknown_name(name, known, what))
