"""What every benchmark shares: its figures, its clock and the reference data."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


class Figure(NamedTuple):
    """One row of a benchmark's table."""

    measure: str
    ours: str
    beside: str = ""


def timed(job: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The shortest wall time of `job`, in seconds, and its result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def reference() -> Path:
    folder = os.environ.get("FORMULAB_REFERENCE_DATA")
    if not folder:
        raise FileNotFoundError("this benchmark needs the folder that FORMULAB_REFERENCE_DATA names")
    return Path(folder)


def markdown(figures: list[Figure]) -> str:
    rows = [("Measure", "formulab", "Beside it"), ("---",) * 3, *figures]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def show(figures: list[Figure]) -> None:
    print(markdown(figures))
