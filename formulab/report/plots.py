"""The report's plots. Each takes a Discovery, draws into `axes` if given, and returns the Figure."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..errors import FormulabError
from ..formula.infix import expression_text
from ..validation.terms import correlation
from .canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    canvas,
    dots,
    log_scale,
    outcome,
    plain,
    shown_rows,
    spans_widely,
    with_unit,
)
from .classes import plot_classes, plot_scores
from .curves import plot_collapse, plot_fit, plot_slice
from .facts import BASELINES, group_errors, printed_terms
from .worst import misses_of

if TYPE_CHECKING:
    from ..validation.findings import Findings

__all__ = [
    "plot_baselines", "plot_classes", "plot_collapse", "plot_correlations", "plot_fit", "plot_groups",
    "plot_parity", "plot_residuals", "plot_scores", "plot_sizes", "plot_slice", "plot_terms",
]  # fmt: skip
MOST_BARS = 20
MOST_INPUTS = 20
# A larger matrix gets a colour bar in place of its figures.
MOST_FIGURES = 6


def plot_parity(discovery: Findings, target: str | None = None, axes: Axes | None = None) -> Figure:
    """Predicted against true values: held out, or in training if there was no validation."""
    data, predicted, kind = outcome(discovery, target)
    figure, axes = canvas(axes, f"Parity, {kind} rows", name="parity")
    rows = shown_rows(misses_of(discovery, data, predicted))
    true, predicted = data.target.values[rows], predicted[rows]
    dots(axes, true, predicted)
    ends = [data.target.values.min(), data.target.values.max()]
    axes.plot(ends, ends, color=INK, lw=0.8)
    if spans_widely(true, predicted):
        log_scale(axes, "x", "y")
    name = with_unit(data.target.name, data.target.unit)
    axes.set(xlabel=f"true {name}", ylabel=f"predicted {name}")
    return figure


def plot_residuals(discovery: Findings, target: str | None = None, axes: Axes | None = None) -> Figure:
    """Each row's error against its prediction. The worst row is named."""
    data, predicted, kind = outcome(discovery, target)
    figure, axes = canvas(axes, f"Residuals, {kind} rows", name="residuals")
    misses = misses_of(discovery, data, predicted)
    rows = shown_rows(misses)
    dots(axes, predicted[rows], misses[rows])
    axes.axhline(0, color=INK, lw=0.8)
    if spans_widely(predicted[rows]):
        log_scale(axes, "x")
    if len(rows):
        worst = rows[np.abs(misses[rows]).argmax()]
        name = data.row_labels[worst] if data.groups is None else data.group_labels[data.groups[worst]]
        side, shift = ("right", -5) if predicted[worst] > np.median(predicted[rows]) else ("left", 5)
        place = predicted[worst], misses[worst]
        axes.annotate(plain(name, 24), place, (shift, 3), textcoords="offset points", ha=side, size=8)
    axes.set_xlabel(f"predicted {with_unit(data.target.name, data.target.unit)}")
    if discovery.noise.loss.is_relative:
        axes.set_ylabel("predicted / true − 1")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        axes.set_ylabel(with_unit("predicted − true", data.target.unit.difference))
    return figure


def plot_sizes(discovery: Findings, axes: Axes | None = None) -> Figure:
    """The training and held-out errors against the number of terms."""
    figure, axes = canvas(axes, "Error against size", height=3.2, name="sizes")
    sizes, scale = discovery.sizes, 100 if discovery.metric.is_fraction else 1
    curves = {"training": [size.train.error for size in sizes.values()]}
    if discovery.validation:
        curves["held out"] = [size.heldout.error for size in sizes.values() if size.heldout]
    for (name, errors), color in zip(curves.items(), (GREY, BLUE), strict=False):
        axes.plot(list(sizes), scale * np.array(errors), "o-", color=color, label=name, ms=5)
    axes.axvline(discovery.size, color=ORANGE, ls=":", label="chosen")
    # On a plain axis, the constant's error would flatten the differences that matter.
    if spans_widely(*map(np.array, curves.values()), ratio=6):
        log_scale(axes, "y")
    else:
        axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="terms", ylabel="error [%]" if scale > 1 else with_unit("error", discovery.metric.unit))
    axes.legend(frameon=False, fontsize=9)
    return figure


def plot_baselines(discovery: Findings, axes: Axes | None = None) -> Figure:
    """The formula's held-out error beside those of the baselines."""
    if discovery.heldout_error is None:
        raise FormulabError("there are no baselines without a validation")
    figure, axes = canvas(axes, "Held-out error beside the baselines", height=3.2, name="baselines")
    errors = {"formula": discovery.heldout_error}
    errors |= {BASELINES[name]: error for name, error in discovery.baselines.items()}
    texts = [discovery.metric.format(error) for error in errors.values()]
    _bars(axes, list(errors), list(errors.values()), texts, [BLUE, GREY, GREY, GREY])
    return figure


def plot_terms(discovery: Findings, axes: Axes | None = None) -> Figure:
    """Each term's importance and, after validation, the share of the folds that chose it."""
    terms = discovery.terms
    figure, axes = canvas(axes, "Terms", 7, 1.4 + 0.45 * len(terms), "terms")
    places = np.arange(len(terms))
    axes.barh(places - 0.18, [term.importance for term in terms], 0.36, color=BLUE, label="importance")
    if discovery.validation:
        axes.barh(places + 0.18, [term.stability or 0 for term in terms], 0.36, color=GREY, label="stability")
    names = [
        f"{term.slot}: " * bool(term.slot) + expression_text(tree) for term, tree in printed_terms(discovery)
    ]
    axes.set_yticks(places, list(map(plain, names)))
    axes.set(xlim=(0, 1), ylim=(max(len(terms), 1) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, fontsize=9, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    return figure


def plot_groups(discovery: Findings, axes: Axes | None = None) -> Figure:
    """The errors of the groups that are predicted worst."""
    errors = group_errors(discovery)
    worst = dict(list(errors.items())[:MOST_BARS])
    which = "by group" if len(worst) == len(errors) else f"of the {len(worst)} worst groups"
    title = f"{'Held-out' if discovery.validation else 'Training'} error {which}"
    figure, axes = canvas(axes, title, 7, 0.6 + 0.22 * len(worst), "groups")
    _bars(axes, list(worst), list(worst.values()), list(map(discovery.metric.format, worst.values())), [BLUE])
    return figure


def plot_correlations(discovery: Findings, axes: Axes | None = None) -> Figure:
    """Pearson's correlations among the inputs and targets. Of many inputs, the formula's are kept."""
    data = discovery.data.take(shown_rows(np.zeros(len(discovery.data))))
    used = {each.name for each in discovery.formula.inputs}
    kept = sorted(data.inputs, key=lambda name: name not in used)[:MOST_INPUTS]
    columns = {name: data.columns[name] for name in data.inputs if name in kept}
    columns |= {target.name: target.values for target in data.targets if len(target.classes) <= 2}
    matrix = np.array([[correlation(row, column) for column in columns.values()] for row in columns.values()])
    side = 2.6 + 0.22 * len(columns)
    figure, axes = canvas(axes, "Correlations", side + 1.2, side, "correlations")
    mesh = axes.pcolormesh(matrix, cmap="RdBu_r", vmin=-1, vmax=1, edgecolor="white", lw=0.5)
    places, names = np.arange(len(columns)) + 0.5, [plain(name, 18) for name in columns]
    axes.set_xticks(places, names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(places, names)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    for (row, column), value in np.ndenumerate(matrix if len(matrix) <= MOST_FIGURES else np.zeros((0, 0))):
        color = "white" if abs(value) > 0.6 else INK
        axes.text(column + 0.5, row + 0.5, f"{value:.2f}", ha="center", va="center", size=8, color=color)
    if len(matrix) > MOST_FIGURES:
        figure.colorbar(mesh, ax=axes, ticks=[-1, 0, 1], shrink=0.7, values=np.linspace(-1, 1, 21))
    return figure


def _bars(axes: Axes, names: list[str], values: list[float], texts: list[str], colors: list[str]) -> None:
    longest = max(filter(np.isfinite, values), default=1.0) or 1.0
    bars = axes.barh(range(len(names)), np.minimum(values, longest), 0.65, color=colors)
    axes.bar_label(bars, list(map(plain, texts)), padding=4, fontsize=9)
    axes.set_yticks(range(len(names)), [plain(name, 30) for name in names])
    axes.set(xticks=[], xlim=(0, 1.25 * longest), ylim=(len(names) - 0.4, -0.6))
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(length=0)
