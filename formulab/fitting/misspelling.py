"""A misspelt column in a prototype is a slot, which a fit would fill without complaint."""

from collections.abc import Sequence

from ..formula.infix import quote
from ..table.names import nearest_match
from ..table.notices import warn

# Shorter names resemble too many others: the slot `c` is no slip for the column `Tc`.
_TELLING_LENGTH = 3


def question_slots(slots: Sequence[str], unused_columns: Sequence[str]) -> None:
    for slot in slots:
        if column := _meant(slot, unused_columns):
            warn(
                f"{slot!r} is no column, so it is fitted as a slot. Did you mean the column {quote(column)}, "
                f"which the prototype does not use? If not, rename {slot!r} or give it a start value"
            )


def _meant(slot: str, columns: Sequence[str]) -> str | None:
    extended = [column for column in columns if column.casefold().startswith(slot.casefold())]
    if len(slot) < _TELLING_LENGTH:
        return nearest_match(slot, extended)
    return nearest_match(slot, columns) or next(iter(extended), None)
