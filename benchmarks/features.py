"""Each feature's time through Python and through the CLI, on a small and a large table."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from formulab import discover, refit, suggest

from .common import Figure, show, timed

SIZES = (120, 30_000)
HEADER = ("Feature", "Python, 120 and 30,000 rows", "CLI, 120 and 30,000 rows")
METALS, PARTNERS = (
    ["Li", "Na", "K", "Mg", "Ca", "Sr", "Ba", "Al", "Ga", "Zn", "Cd", "Ti", "Fe", "Ni", "Cu"],
    ["O", "S", "Se", "F", "Cl", "Br", "N", "P"],
)


def tables(rows: int) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Each feature with its table and its options."""
    random = np.random.default_rng(rows)
    (p, T, d), noise = random.uniform(1, 5, (3, rows)), random.normal(1, 0.02, rows)
    inputs = pd.DataFrame({"p [bar]": p, "T [K]": 100 * T, "d [mm]": d})
    y = 4 * p / (1.5 + p) * np.exp(2 / T) * noise
    yield "Plain", inputs.assign(y=y), {}
    yield "Requirements", inputs.assign(y=y), {"require": ["y = 0 at p = 0", "y increasing in p"]}
    yield "Error bars", inputs.assign(y=y, u=0.02 * y), {"sigma": "u"}
    runs = random.integers(max(4, rows // 100), size=rows)
    heights = random.uniform(1, 3, runs.max() + 1)[runs]
    table = pd.DataFrame(
        {"run": [f"r{n}" for n in runs], "t [s]": p, "y": heights * p * np.exp(-p / 2) * noise}
    )
    yield "Experiments", table, {"per": "run"}
    metal, partner, count = random.integers([15, 8, 9], size=(rows, 3)).T
    names = [f"{METALS[a]}{PARTNERS[b]}{n + 1}" for a, b, n in zip(metal, partner, count, strict=True)]
    table = pd.DataFrame({"salt": names, "y": (20 + metal + 3 * partner) * np.sqrt(count + 2) * noise})
    yield "Compositions", table, {"composition": "salt"}
    yield (
        "Three classes",
        inputs.assign(y=np.array(["low", "mid", "high"])[np.digitize(p / d * noise, [0.8, 1.4])]),
        {},
    )
    yield (
        "Two targets",
        inputs.assign(y=(p / d + T) * noise, z=(3 * p / d - T) * noise),
        {"target": ["y", "z"]},
    )


def _command(*words: object) -> float:
    line = [sys.executable, "-m", "formulab", *map(str, words)]
    return timed(lambda: subprocess.run(line, check=True, capture_output=True))[0]


def _flags(options: dict[str, Any]) -> list[str]:
    return [
        word for name, given in options.items() for one in np.atleast_1d(given) for word in (f"--{name}", one)
    ]


def times(rows: int, folder: Path) -> Iterator[tuple[str, float, float]]:
    """Python times the search alone. The CLI's time includes start-up, validation and the report."""
    path, results = folder / "table.csv", folder / "results"
    for name, table, own in tables(rows):
        options = {"target": "y"} | own
        table.to_csv(path, index=False)
        seconds, found = timed(partial(discover, table, cv=0, **options))
        yield name, seconds, _command("discover", path, *_flags(options), "--out", results)
        if name == "Plain":
            uses: dict[str, tuple[Callable[[], object], list[object]]] = {
                "`refit`": (
                    partial(refit, found.formula, table),
                    ["refit", results, path, "--out", folder / "new.json"],
                ),
                "`suggest --among`": (
                    partial(suggest, found.formula, among=table),
                    ["suggest", results, "--among", path],
                ),
                "`predict`": (partial(found.formula.predict, table), ["predict", results, path]),
            }
            yield from ((use, timed(call, 2)[0], _command(*words)) for use, (call, words) in uses.items())
            yield "The report", timed(found.report, 2)[0], np.nan


def _seconds(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds > 0.1 else f"{1000 * seconds:.0f} ms"


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        small, large = (list(times(rows, Path(folder))) for rows in SIZES)
    return [
        Figure(
            name,
            *(f"{_seconds(a)} and {_seconds(b)}" if a > 0 else "" for a, b in zip(few, many, strict=True)),
        )
        for (name, *few), (_, *many) in zip(small, large, strict=True)
    ]


if __name__ == "__main__":
    show(run())
