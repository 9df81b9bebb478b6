"""The plots of a target of labels."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from descriptors.arrays import Array

from ..errors import FormulabError
from ..formula.survey import is_logarithmic
from ..formula.symbolic import term_text
from .canvas import COLORS, INK, MARKERS, MOST_POINTS, canvas, dots, log_scale, outcome, plain, with_unit
from .worst import class_scores, margins

if TYPE_CHECKING:
    from ..validation.findings import Findings

MOST_CLASSES = 30


def plot_scores(discovery: Findings, axes: Axes | None = None) -> Figure:
    """The formula's score against its threshold, with a strip for each class, so that none hides another."""
    formula, true = discovery.formula, discovery.data.targets[0].values
    if not formula.classes:
        raise FormulabError("a plot of the scores needs a target of labels")
    classes, is_one = discovery.data.target.classes[:MOST_CLASSES], len(formula.outputs) == 1
    label = "The score of the training rows. Orange rows lie on the wrong side of the threshold"
    figure, axes = canvas(axes, label, 7.5, 1.2 + len(classes) * (1.0 if len(classes) < 5 else 0.3), "scores")
    leads = margins(discovery)
    scores, threshold = (class_scores(discovery)[1], formula.threshold) if is_one else (leads, 0.0)
    heights = true + np.random.default_rng(0).uniform(-0.33, 0.33, len(true))
    shown = _of_each_class(true, len(classes))
    for rows, color in ((shown & (leads > 0), COLORS[0]), (shown & (leads <= 0), COLORS[1])):
        dots(axes, scores[rows], heights[rows], color, among=shown.sum())
    axes.axvline(threshold, color=INK, lw=1)
    # A few far rows would squeeze all that lie near the threshold.
    usual = np.nanquantile(np.abs(scores), 0.75)
    if np.nanmax(np.abs(scores)) > 10 * usual > 0:
        axes.set_xscale("symlog", linthresh=10 ** np.round(np.log10(usual)), linscale=2)
        axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(range(len(classes)), [plain(label, 20) for label in classes])
    name = plain(formula.outputs[0].name) if is_one else "lead of the true class's score over the next"
    axes.set(xlabel=name, ylabel=plain(formula.label, 24), ylim=(-0.5, len(classes) - 0.5))
    return figure


def plot_classes(discovery: Findings, axes: Axes | None = None) -> Figure:
    """The classes over the two leading descriptors. Rings mark the rows that are predicted wrongly."""
    data, predicted, kind = outcome(discovery, None)
    if not data.target.classes or not discovery.terms:
        raise FormulabError("a map of the classes needs a target of labels and a formula with a term")
    figure, axes = canvas(axes, "Classes over the leading descriptors", 7.5, 4.6, "classes")
    leading = [term.descriptor for term in sorted(discovery.terms, key=lambda term: -term.importance)[:2]]
    true, classes = data.target.values, data.target.classes
    places = [descriptor.evaluate(data.columns) for descriptor in leading]
    if len(places) == 1:
        places.append(true + np.random.default_rng(0).uniform(-0.25, 0.25, len(true)))
        axes.set_yticks(range(len(classes)), [plain(label, 20) for label in classes])
    (x, y), shown = places, _of_each_class(true, len(classes))
    for at in range(len(classes)):
        # Open markers let the class below show through.
        rows, color = shown & (true == at), COLORS[at % len(COLORS)]
        axes.plot(x[rows], y[rows], MARKERS[at % len(MARKERS)], mfc="none", mec=color, mew=0.8, ms=4)
    wrong = shown & (predicted != true)
    axes.plot(x[wrong], y[wrong], "o", mfc="none", mec=INK, mew=0.6, ms=9)
    for name, descriptor, values in zip("xy", leading, places, strict=False):
        axes.set(**{f"{name}label": with_unit(term_text(descriptor), descriptor.unit)})
        if is_logarithmic(values):
            log_scale(axes, name)
    names = [*(plain(label, 20) for label in classes), f"wrong, {kind}"]
    handles = axes.lines[-len(names) :]
    axes.legend(handles, names, frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)
    return figure


def _of_each_class(true: Array, count: int) -> Array:
    """A mark on the rows to show. Each class is sampled by itself, so that a rare one shows."""
    shown = np.zeros(len(true), dtype=bool)
    for at in range(count):
        rows = np.flatnonzero(true == at)
        shown[rows[:: 1 + len(rows) * count // MOST_POINTS]] = True
    return shown
