"""What every benchmark shares: its figures, its clock and the reference data."""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

Case = TypeVar("Case")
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


def markdown(figures: list[Figure], header: tuple[str, ...] | None = None) -> str:
    rows = [header or ("Measure", "formulab", "Beside it"), ("---",) * 3, *figures]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def show(figures: list[Figure]) -> None:
    print(markdown(figures))


def in_processes(job: Callable[[Case], Result], cases: Sequence[Case], jobs: int = 2) -> list[Result]:
    with ProcessPoolExecutor(jobs) as executor:
        return list(executor.map(job, cases))


def parts(cases: Sequence[Case]) -> dict[str, list[Case]]:
    """Every third case is set aside: nothing may be tuned on it."""
    tuning = [case for position, case in enumerate(cases) if position % 3 != 2]
    return {"tuning": tuning, "set aside": list(cases[2::3])}


def chosen(names: Sequence[str]) -> tuple[list[str], int]:
    """The cases that the command line names, by default those for tuning; and the number of processes."""
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", help="the cases to run; by default, those for tuning")
    parser.add_argument("--aside", action="store_true", help="run the cases that are set aside")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    return options.names or parts(names)["set aside" if options.aside else "tuning"], options.jobs
