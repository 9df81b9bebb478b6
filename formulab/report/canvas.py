"""What the plots share: their look, their labels, and which rows they show."""

from __future__ import annotations

import re
import textwrap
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
# They can be told apart with any colour vision; markers tell the rest.
COLORS = (BLUE, ORANGE, "#2e9e73", "#b8508f", "#56a9dc", "#8a6d1d", "#6a51a3", INK)
MARKERS = "os^Dv"
MOST_POINTS = 3000
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def canvas(
    axes: Axes | None, label: str, width: float = 4.7, height: float = 3.8, name: str = ""
) -> tuple[Figure, Axes]:
    """The caller's axes with a title, or a new figure whose label is its caption.

    Without pyplot, no window opens and nothing needs closing.
    """
    if axes is None:
        figure = Figure(figsize=(width, height), layout="constrained")
        figure.set(label=label, gid=name)
        axes = figure.add_subplot()
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(color=GREY, labelsize=9)
        axes.locator_params(nbins=6)
    else:
        axes.set_title(plain(label, 60), loc="left", fontsize=11, color=INK, y=1.02)
    whole = axes.get_figure(root=True)
    assert whole is not None
    return whole, axes


def plain(text: object, most: int = 40) -> str:
    """Users' text, shortened, and kept from matplotlib's reading of `$` as mathematics."""
    words = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return (words if len(words) <= most else f"{words[: most - 1]}…").replace("$", r"\$")


def with_unit(name: str, unit: Unit, width: int = 32) -> str:
    """An axis's label, on up to three lines."""
    lines = textwrap.wrap(name, width, max_lines=3, placeholder="…", break_on_hyphens=False)
    return "\n".join(plain(line, width) for line in lines) + (
        f" [{plain(_raised(str(unit)))}]" if unit.powers else ""
    )


def _raised(unit: str) -> str:
    return re.sub(r"\^(-?\d+)(?![\d.])", lambda power: power[1].translate(_RAISED), unit)


def target_position(discovery: Findings, target: str | None) -> int:
    names = [each.name for each in discovery.data.targets]
    return 0 if target is None else names.index(find_name(target, names, "target"))


def outcome(discovery: Findings, target: str | None) -> tuple[Dataset, Array, str]:
    """The rows that have a target, by default the first; their predictions; and what kind those are."""
    position = target_position(discovery, target)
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
    many = max(len(x), among) > 1000
    size, alpha = (2.8, 0.5) if many else (5, 0.75)
    axes.plot(x, y, marker, color=color, ms=size, mew=0, alpha=alpha, rasterized=many)


def spans_widely(*values: Array, ratio: float = 100) -> bool:
    low, high = min(each.min(initial=np.inf) for each in values), max(each.max(initial=0) for each in values)
    return bool(low > 0 and high > ratio * low)


def _tick(value: float) -> str:
    mantissa, _, exponent = f"{value:g}".partition("e")
    power = f"10{str(int(exponent or 0)).translate(_RAISED)}"
    return mantissa if not exponent else power if mantissa == "1" else f"{mantissa}×{power}"


def log_scale(axes: Axes, *names: str) -> None:
    """With plain tick labels and no minor ticks, which would take most of the time that a plot needs."""
    for name in names:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        low, high = axis.get_view_interval()
        if high < 100 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(lambda tick, _: _tick(tick))
        axis.minorticks_off()
