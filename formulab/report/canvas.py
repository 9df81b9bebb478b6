"""What the plots share: their look, their labels, and which rows they show."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from descriptors.arrays import Array
from descriptors.units import Unit

from ..dataset import Dataset
from ..fitting.loss import one_target
from ..table.names import find_name

if TYPE_CHECKING:
    from ..validation.findings import Findings

BLUE, ORANGE, GREY, INK = "#1f66b0", "#d9731f", "#9aa5b1", "#1c2733"
MOST_POINTS = 3000


def canvas(axes: Axes | None, label: str, width: float = 4.7, height: float = 3.8) -> tuple[Figure, Axes]:
    """The caller's axes, or new ones. Without pyplot, no window opens and nothing needs closing."""
    if axes is None:
        figure = Figure(figsize=(width, height), layout="constrained")
        figure.set_label(label)
        axes = figure.add_subplot()
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(color=GREY, labelsize=9)
        axes.locator_params(nbins=6)
    axes.set_title(plain(label, 60), loc="left", fontsize=11, color=INK, y=1.02)
    whole = axes.get_figure(root=True)
    assert whole is not None
    return whole, axes


def plain(text: object, most: int = 40) -> str:
    """Users' text, shortened, and kept from matplotlib's reading of `$` as mathematics."""
    words = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return (words if len(words) <= most else f"{words[: most - 1]}…").replace("$", r"\$")


def with_unit(name: str, unit: Unit) -> str:
    return plain(name) + (f" [{plain(unit)}]" if unit.powers else "")


def outcome(discovery: Findings, target: str | None) -> tuple[Dataset, Array, str]:
    """The rows that have a target, by default the first; their predictions; and what kind those are."""
    names = [each.name for each in discovery.data.targets]
    position = 0 if target is None else names.index(find_name(target, names, "target"))
    score = discovery.validation.score if discovery.validation else discovery.train
    present = np.isfinite(discovery.data.targets[position].values)
    kind = "held-out" if discovery.validation else "training"
    return one_target(discovery.data, position), score.predicted[position, present], kind


def shown_rows(misses: Array) -> Array:
    """All rows with a prediction or, of very many, a sample and the worst."""
    rows = np.flatnonzero(np.isfinite(misses))
    if len(rows) <= MOST_POINTS:
        return rows
    worst = rows[np.argsort(-np.abs(misses[rows]))[: MOST_POINTS // 100]]
    return np.union1d(worst, np.random.default_rng(0).choice(rows, MOST_POINTS - len(worst), replace=False))


def dots(axes: Axes, x: Array, y: Array, color: str = BLUE, marker: str = "o", among: int = 0) -> None:
    """`among` counts all dots of the plot. Many become one bitmap, which keeps a vector file small."""
    many = max(len(x), among) > 600
    size, alpha = (2.8, 0.5) if many else (5, 0.75)
    axes.plot(x, y, marker, color=color, ms=size, mew=0, alpha=alpha, rasterized=many)


def spans_widely(*values: Array, ratio: float = 100) -> bool:
    low, high = min(each.min(initial=np.inf) for each in values), max(each.max(initial=0) for each in values)
    return bool(low > 0 and high > ratio * low)


def log_scale(axes: Axes, *names: str) -> None:
    """With plain tick labels and no minor ticks, which would take most of the time that a plot needs."""
    for name in names:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        low, high = axis.get_data_interval()
        if high < 100 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.minorticks_off()
