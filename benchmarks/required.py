"""The error beyond the range of measured tables, given the requirements that each one's field would state."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from .common import Figure, chosen, in_processes, parts, show
from .measured import geometric_mean, held_beyond, held_out, index, load

REQUIRED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


class Outcome(NamedTuple):
    name: str
    beyond: float
    seconds: list[float]
    formulas: list[str]


def attempt(name: str) -> Outcome:
    return Outcome(name, *held_out(name, held_beyond(*load(name)[:2]), **REQUIRED[name]))


def attempts(names: Sequence[str], jobs: int = 2) -> list[Outcome]:
    return in_processes(attempt, [name for name in names if name in REQUIRED], jobs)


def figure(outcomes: Sequence[Outcome], part: str) -> Figure:
    ours = pd.DataFrame(outcomes).set_index("name").join(index())
    return Figure(
        f"Beyond the range, with requirements, over the expert's error: {part}",
        geometric_mean(ours.beyond / ours.expert_beyond),
        f"Operon, without: {geometric_mean(ours.operon_beyond / ours.expert_beyond)}",
    )


def run() -> list[Figure]:
    return [figure(attempts(names), part) for part, names in parts(list(index().index)).items()]


if __name__ == "__main__":
    found = attempts(*chosen(list(index().index)))
    for name, beyond, seconds, formulas in found:
        print(f"{name}: {max(seconds):.1f} s; beyond {beyond:.4g} (expert {index().expert_beyond[name]:.4g})")
        print("".join(f"    {' '.join(formula.split())}\n" for formula in formulas), end="")
    show([figure(found, "these tables")])
