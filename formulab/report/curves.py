"""The data, with the formula's curve through them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from descriptors.arrays import Array
from descriptors.tree import Name
from descriptors.units import DIMENSIONLESS

from ..errors import FormulabError
from ..formula.infix import expression_text
from ..formula.infix import with_unit as with_bracketed_unit
from ..formula.survey import Axis, is_logarithmic
from ..table.names import find_name
from .canvas import (
    BLUE,
    COLORS,
    INK,
    MARKERS,
    ORANGE,
    canvas,
    dots,
    log_scale,
    plain,
    target_position,
    with_unit,
)
from .facts import weight_text
from .surface import MOST_CURVES, Surface, clothed

if TYPE_CHECKING:
    from ..validation.findings import Findings

# How far the curve goes beyond the data, and the axis beyond the target's range, as shares of them.
_BEYOND, _HEADROOM = 0.25, 0.4
_STEPS, _RIVALS, _SLICES, _LONGEST_LABEL = 400, 3, 6, 70


def first_figures(discovery: Findings, target: str) -> tuple[Figure | None, list[Figure]]:
    """The fit, and the slices that many inputs need beside it."""
    surface = Surface(discovery, target_position(discovery, target))
    if not surface.inputs:
        return None, []
    if series := surface.series():
        return _curves(discovery, surface, *series, None), []
    slices = [_slice(discovery, surface, name, None) for name in surface.inputs[:_SLICES]]
    return _collapse(discovery, surface, None), slices


def plot_fit(discovery: Findings, target: str | None = None, axes: Axes | None = None) -> Figure:
    """The rows and the formula: a curve for each experiment or series, or else the collapse."""
    surface = _surface(discovery, target)
    series = surface.series()
    return _curves(discovery, surface, *series, axes) if series else _collapse(discovery, surface, axes)


def plot_collapse(discovery: Findings, target: str | None = None, axes: Axes | None = None) -> Figure:
    """All rows over the formula's dimensionless group, or over its leading descriptor."""
    return _collapse(discovery, _surface(discovery, target), axes)


def plot_slice(discovery: Findings, name: str, target: str | None = None, axes: Axes | None = None) -> Figure:
    """The formula along one input, with the others at a typical row. Each row keeps its residual."""
    return _slice(discovery, _surface(discovery, target), find_name(name, discovery.data.columns), axes)


def _surface(discovery: Findings, target: str | None) -> Surface:
    if discovery.formula.classes or not discovery.data.columns:
        raise FormulabError("a curve needs a target and an input of numbers; for labels, use plot_scores")
    return Surface(discovery, target_position(discovery, target))


def _curves(discovery: Findings, surface: Surface, name: str, codes: Array, axes: Axes | None) -> Figure:
    data, count = surface.data, min(int(codes.max()) + 1, MOST_CURVES)
    label = "The data and the formula" + f", for {count} of the experiments" * (count <= int(codes.max()))
    figure, axes = canvas(axes, f"{label}. {_key(discovery)}", 7.5, 4.3, "fit")
    x, y, sigma = data.columns[name], data.target.values, data.target.sigma
    for code in range(count):
        rows, color = np.flatnonzero(codes == code), COLORS[code % len(COLORS)]
        marker = MARKERS[code % len(MARKERS)]
        _points(axes, x[rows], y[rows], None if sigma is None else sigma[rows], color, marker, len(x))
        axes.lines[-1].set_label("data" if count == 1 else _series_name(surface, name, rows[0]))
        _curve(axes, discovery, surface, name, rows[0], x[rows], INK if count == 1 else color, count == 1)
    left_out = np.isin(data.row_labels.astype(str), discovery.misprints.rows if discovery.misprints else ())
    if left_out.any():
        axes.plot(x[left_out], y[left_out], "x", color=ORANGE, ms=9, label="left out of the fit")
    _frame(axes, surface, with_unit(name, data.units[name]), x[codes < count], y[codes < count])
    lines = [one for one in (*axes.lines, *axes.collections) if not str(one.get_label()).startswith("_")]
    axes.legend(handles=lines, frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _slice(discovery: Findings, surface: Surface, name: str, axes: Axes | None) -> Figure:
    figure, axes = canvas(axes, f"Slice along {name}", 3.1, 2.7, "slice")
    x = surface.columns[name]
    y, sigma = surface.moved_to(surface.along(Name(name), x))
    _points(axes, x, y, sigma, size=0.7)
    _curve(axes, discovery, surface, name, surface.typical, x, INK, True)
    _frame(axes, surface, with_unit(name, surface.data.units[name], 24), x, y)
    return figure


def _collapse(discovery: Findings, surface: Surface, axes: Axes | None) -> Figure:
    part = surface.leading_part()
    text = part.name if isinstance(part, Name) else expression_text(clothed(part))
    x = surface.on(surface.columns, len(surface.data), part)
    on_curve = surface.along(part, x)
    y, sigma = surface.moved_to(on_curve)
    is_whole, is_long = np.allclose(on_curve, surface.fitted, 1e-9, 0), len(text) > _LONGEST_LABEL
    moved = "" if is_whole else ", with all else in the formula moved to a typical row's values"
    label = f"Collapse onto {'u = ' * is_long}{text}{moved}. {_key(discovery, beyond=False)}"
    figure, axes = canvas(axes, label, 6.5, 4.3, "collapse")
    _points(axes, x, y, sigma)
    grid = Axis.of("", DIMENSIONLESS, x[np.isfinite(x)]).at(np.linspace(0, 1, _STEPS))
    values = surface.along(part, grid)
    axes.fill_between(grid, *surface.band(values), color=BLUE, alpha=0.13, lw=0)
    axes.plot(grid, values, color=INK, lw=1.3)
    unit = surface.data.units[part.name] if isinstance(part, Name) else DIMENSIONLESS
    _frame(
        axes,
        surface,
        with_unit("u" if is_long else text.replace("`", ""), unit, _LONGEST_LABEL),
        x,
        y,
        beyond=0.03,
    )
    return figure


def _key(discovery: Findings, beyond: bool = True) -> str:
    band = (
        "the 90% prediction interval"
        if discovery.formula.calibrations
        else "where 90% of the training rows lie"
    )
    return f"The band is {band}" + "; beyond the data the curve is dotted" * beyond


def _series_name(surface: Surface, along: str, row: int) -> str:
    data = surface.data
    if surface.formula.experiments and data.experiments is not None:
        own = surface.formula.experiments
        # A legend passes over a label that opens with an underscore.
        return plain(" " + with_bracketed_unit(data.experiment_labels[data.experiments[row]], own.unit), 28)
    others = (name for name in surface.inputs if name != along)
    return plain(
        " "
        + ", ".join(f"{name} = {data.columns[name][row]:.4g} {data.units[name]}".strip() for name in others)
    )


def _points(
    axes: Axes,
    x: Array,
    y: Array,
    sigma: Array | None,
    color: str = BLUE,
    marker: str = "o",
    among: int = 0,
    size: float = 1,
) -> None:
    if sigma is not None:
        axes.vlines(x, y - sigma, y + sigma, color=color, lw=0.8, alpha=0.7)
    dots(axes, x, y, color, marker, among)
    axes.lines[-1].set_markersize(size * axes.lines[-1].get_markersize())


def _curve(
    axes: Axes,
    discovery: Findings,
    surface: Surface,
    name: str,
    row: int,
    x: Array,
    color: str,
    is_alone: bool,
) -> None:
    """Through `row`, along the input `name`, whose rows lie at `x`."""
    grid = np.union1d(_grid(surface.columns[name], _BEYOND), [x.min(), x.max()])
    columns = surface.beside(row, name, grid)
    values, inside = surface.on(columns, len(grid)), (x.min() <= grid) & (grid <= x.max())
    band = "90% interval" if discovery.formula.calibrations else "90% of the rows"
    shade = BLUE if is_alone else color
    axes.fill_between(
        grid, *surface.band(values, columns), color=shade, alpha=0.13, lw=0, label=band if is_alone else None
    )
    axes.plot(grid, values, ":", color=color, lw=1.3, zorder=3)
    axes.plot(
        grid[inside], values[inside], color=color, lw=1.3, zorder=3, label="formula" if is_alone else None
    )
    for at, rival in enumerate(discovery.formula.rivals[: _RIVALS * is_alone], 1):
        label = f"rival {at} ({weight_text(rival.weight)})"
        axes.plot(
            grid, surface.on(columns, len(grid), rival.tree), "--", color=COLORS[at], lw=0.9, label=label
        )


def _grid(x: Array, beyond: float) -> Array:
    axis = Axis.of("", DIMENSIONLESS, x[np.isfinite(x)])
    return (np.geomspace if axis.logarithmic else np.linspace)(*axis.widened(beyond), _STEPS)


@np.errstate(all="ignore")
def _frame(axes: Axes, surface: Surface, label: str, x: Array, y: Array, beyond: float = _BEYOND) -> None:
    """The limits follow the data, so that no pole or wild rival flattens them."""
    target, y = surface.data.target, y[np.isfinite(y)]
    axes.set(xlabel=label, ylabel=with_unit(target.name, target.unit, 22))
    # Additive noise hides on a logarithmic axis, so that needs a wider span.
    ratios = {"x": 30, "y": 10 if surface.is_relative else 100}
    for name, values, share in (("x", x, beyond), ("y", y, _HEADROOM)):
        if len(values := values[np.isfinite(values)]) and np.ptp(values):
            axis = Axis(
                "", DIMENSIONLESS, values.min(), values.max(), (), is_logarithmic(values, ratios[name])
            )
            log_scale(axes, *[name] * axis.logarithmic)
            low, high = axis.at(np.array([-0.04, 1.04]))
            drawn = getattr(axes.dataLim, f"interval{name}")
            widest = axis.widened(share) if name == "x" else axis.at(np.array([-share, 1 + share]))
            ends = min(low, max(drawn[0], widest[0])), max(high, min(drawn[1], widest[1]))
            axes.set(**{f"{name}lim": ends})
