"""The sizes of table that are accepted."""

from formulab.errors import LimitError

# Beyond this, or its inverse, sums of squares leave the range of floats.
MAX_TARGET = 1e120
MIN_ROWS = 4
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
MAX_BYTES = 1_000_000_000


def check_size(rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuses a table past a limit. `size` is that of its file, unpacked."""
    for count, limit, what in (
        (size, MAX_BYTES, "bytes"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise LimitError(f"the table has {count:,} {what}; the limit is {limit:,}")
