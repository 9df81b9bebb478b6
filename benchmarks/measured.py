"""Errors on 30 public tables of measurements, within their range and beyond it."""

import time
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from descriptors.arrays import Array
from formulab import FormulaRegressor

from .common import Figure, chosen, in_processes, parts, reference, show
from .tables import operon_seconds


class Outcome(NamedTuple):
    """`beyond` is NaN where the reference has no such figure."""

    name: str
    within: float
    beyond: float
    seconds: float
    operon_seconds: float
    formulas: list[str]


def index() -> pd.DataFrame:
    return pd.read_csv(reference() / "benchmarks" / "measured" / "index.csv", index_col="name")


def load(name: str) -> tuple[pd.DataFrame, pd.Series, Array | None]:
    table = pd.read_csv(reference() / "benchmarks" / "measured" / f"{name}.csv")
    groups = table.pop("group").to_numpy() if "group" in table else None
    return table.iloc[:, :-1].select_dtypes("number"), table.iloc[:, -1], groups


def held_within(rows: int, groups: Array | None) -> list[Array]:
    blocks = np.arange(rows) if groups is None else pd.factorize(groups)[0]
    folds = (np.random.RandomState(0).permutation(blocks.max() + 1) % 5)[blocks]
    return [folds == fold for fold in np.unique(folds)]


def held_beyond(X: pd.DataFrame, y: pd.Series) -> list[Array]:
    """The top and the bottom fifth of the input that the target follows most closely."""
    varied = X.loc[:, X.nunique() >= 5]
    leading = varied[varied.corrwith(y, method="spearman").abs().idxmax()]
    ends = (leading > leading.quantile(0.8), leading < leading.quantile(0.2))
    return [end.to_numpy() for end in ends if end.any()]


def held_out(name: str, masks: list[Array], **settings: Any) -> tuple[float, list[float], list[str]]:
    """The error over the rows of all masks, each held out in turn; and each fit's seconds and formula."""
    X, y, groups = load(name)
    scale, loss = (np.log, "relative") if index().relative[name] else (np.asarray, "absolute")
    true, seconds, formulas = scale(y.to_numpy()), [], []

    def misses(held: Array) -> Array:
        start, model = time.process_time(), FormulaRegressor(loss=loss, n_jobs=1, **settings)
        model.fit(X[~held], y[~held], None if groups is None else groups[~held])
        seconds.append(time.process_time() - start)
        formulas.append(model.formula_.text(legend=False))
        with np.errstate(all="ignore"):
            predicted = scale(model.predict(X[held]))
        return np.where(np.isfinite(predicted), predicted, true[~held].mean()) - true[held]

    return float(np.sqrt(np.mean(np.concatenate([misses(held) for held in masks]) ** 2))), seconds, formulas


def attempt(name: str) -> Outcome:
    (X, y, groups), facts = load(name), index().loc[name]
    true, beyond = np.log(y.to_numpy()) if facts.relative else y.to_numpy(), np.nan
    within, seconds, formulas = held_out(name, held_within(len(y), groups))
    if pd.notna(facts.v010_beyond):
        beyond, more_seconds, more_formulas = held_out(name, held_beyond(X, y))
        seconds, formulas = seconds + more_seconds, formulas + more_formulas
    fitted = ~held_within(len(y), groups)[0]
    peer = operon_seconds(X[fitted], true[fitted]) if find_spec("pyoperon") else np.nan
    return Outcome(name, within, beyond, float(np.median(seconds)), peer, formulas)


def geometric_mean(ratios: pd.Series) -> str:
    return f"{np.exp(np.log(ratios.dropna().clip(1 / 3, 3)).mean()):.2f}"


def figures(outcomes: Sequence[Outcome], part: str) -> list[Figure]:
    ours = pd.DataFrame(outcomes).set_index("name").join(index())
    peer = ours[["operon_within", "pysr_within"]].min(axis=1)

    operon = float(ours.operon_seconds.median())

    def compared(measure: str, column: str, other: pd.Series, how: str) -> Figure:
        both = ours[column] / other, ours[f"operon_{column}"] / other
        texts = [geometric_mean(ratios) if how == "mean" else f"{ratios.max():.3g}" for ratios in both]
        return Figure(f"{measure}, {how}: {part}", texts[0], f"Operon: {texts[1]}")

    return [
        compared("Within the range, over the better peer's error", "within", peer, "mean"),
        compared("Within the range, over the linear fit's error", "within", ours.linear_within, "worst"),
        compared("Beyond the range, over the expert's error", "beyond", ours.expert_beyond, "mean"),
        compared("Beyond the range, over the target's spread", "beyond", ours.spread, "worst"),
        Figure(
            f"Median fit: {part}",
            f"{ours.seconds.median():.2f} s of CPU",
            f"Operon: {operon:.2f} s" * (operon > 0),
        ),
    ]


def run() -> list[Figure]:
    split = parts(list(index().index))
    return [row for part, names in split.items() for row in figures(in_processes(attempt, names), part)]


if __name__ == "__main__":
    names, jobs = chosen(list(index().index))
    found = in_processes(attempt, names, jobs)
    for name, within, beyond, seconds, _, formulas in found:
        known = index().loc[name]
        print(f"{name}: {seconds:.1f} s; within {within:.4g} (Operon {known.operon_within:.4g}); ", end="")
        print(f"beyond {beyond:.4g} (Operon {known.operon_beyond:.4g}, expert {known.expert_beyond:.4g})")
        print("".join(f"    {' '.join(formula.split())}\n" for formula in formulas), end="")
    show(figures(found, "these tables"))
