"""Runs of `formulab discover` on long and on wide tables: time, memory, and whether the law is found."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from formulab import Formula

from .common import Figure, show

UNITS = ("m", "s", "kg")
NOISE = 0.05


class Run(NamedTuple):
    seconds: float
    megabytes: float
    # The RMS distance from the planted formula on fresh rows, as a share of the noise.
    miss: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def _planted(rows: int, inputs: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    x = np.random.default_rng(seed).uniform(1, 5, (inputs, rows))
    table = pd.DataFrame({f"x{k} [{UNITS[k % len(UNITS)]}]": x[k] for k in range(inputs)})
    return table, 2.3 * x[1] * x[-1] / x[2] + 4.1 * np.sqrt(x[0] + x[3])


def _discover(rows: int, inputs: int) -> Run:
    table, law = _planted(rows, inputs, 0)
    table["y"] = law + np.random.default_rng(1).normal(0, NOISE, rows)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False, float_format="%.7g")
        line = [sys.executable, "-m", "formulab", "discover", "table.csv", "--target", "y", "--cv", "0"]
        start = time.perf_counter()
        with subprocess.Popen(
            [*line, "--out", "."], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - start
        formula = Formula.load(Path(folder, "formula.json"))
    fresh, law = _planted(1000, inputs, 2)
    # The peak is in bytes on macOS, and in kilobytes on Linux.
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Run(seconds, megabytes, float(np.sqrt(np.mean((formula.predict(fresh) - law) ** 2))) / NOISE)


def _figure(rows: int, inputs: int, found: Run, beside: str = "") -> Figure:
    ours = f"{found}; off the planted formula by {found.miss:.0%} of the noise"
    return Figure(f"`discover --cv 0` on {rows:,} rows of {inputs} inputs", ours, beside)


def run() -> list[Figure]:
    figures = []
    for inputs in (4, 10):
        short, long = _discover(20_000, inputs), _discover(200_000, inputs)
        beside = f"{long.seconds / short.seconds:.1f} times as long as 20,000 rows ({short})"
        figures.append(_figure(200_000, inputs, long, beside))
    return figures + [_figure(rows, 100, _discover(rows, 100)) for rows in (60, 500, 20_000)]


if __name__ == "__main__":
    show(run())
