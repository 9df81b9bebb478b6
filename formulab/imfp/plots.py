"""Figures of mean free paths and of sum rules."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from descriptors.arrays import Array

if TYPE_CHECKING:
    from .estimate import Estimate
    from .penn import PennCurve


def plot_estimates(estimates: Sequence[Estimate], title: str = "") -> Figure:
    """The formulas' curves side by side."""
    figure = Figure(figsize=(7, 4.8), layout="constrained")
    axes = figure.subplots()
    _draw_paths(axes, estimates)
    axes.set_title(title)
    return figure


def plot_penn(curve: PennCurve, beside: Sequence[Estimate] = ()) -> Figure:
    """The loss function, the curve beside any estimates, and the running sum rules."""
    rules = curve.sum_rules
    figure = Figure(figsize=(11, 8), layout="constrained")
    panels = figure.subplot_mosaic([["loss", "paths"], ["P" if rules.electrons is None else "Z", "P"]])
    figure.suptitle(curve.material.name if curve.material else "")
    order = np.argsort(curve.energies)
    panels["paths"].plot(curve.energies[order], curve.imfp[order], "k.-", label="full Penn", zorder=3)
    _draw_paths(panels["paths"], beside)

    _draw_running(panels["loss"], curve, curve.loss(rules.energies), "Im[−1/ε]", "Loss function")
    peak = curve.loss.values.max()
    panels["loss"].set(yscale="log", ylim=(peak * 1e-9, peak * 3))
    panels["loss"].legend()
    if rules.electrons is not None and rules.Z:
        title = f"f-sum rule: {rules.z_eff:.4g} of {rules.Z:.4g}"
        _draw_running(panels["Z"], curve, rules.electrons, "Zeff [electrons per atom]", title)
        panels["Z"].axhline(rules.Z, color="grey", linestyle=":")
    lacking = " + 1/ε(0)" if rules.static is None else ""
    title = f"Perfect-screening sum rule: {rules.p_eff:.3f}{lacking} of 1"
    _draw_running(panels["P"], curve, rules.screening, "Peff", title)
    panels["P"].axhline(1, color="grey", linestyle=":")
    return figure


def _draw_running(axes: Axes, curve: PennCurve, values: Array, label: str, title: str) -> None:
    w = curve.sum_rules.energies
    shown, given = w > 0.1, w <= curve.measured_to
    axes.plot(w[shown & given], values[shown & given], label="given")
    if not given.all():
        axes.plot(w[~given], values[~given], "--", label="from scattering factors")
    axes.set(xscale="log", xlabel="Energy loss [eV]", ylabel=label, title=title)


def _draw_paths(axes: Axes, estimates: Sequence[Estimate]) -> None:
    drawn = [estimate for estimate in estimates if np.isfinite(estimate.imfp).any()]
    trusted = [path for line in axes.lines for path in np.ravel(line.get_ydata()) if np.isfinite(path)]
    for estimate in drawn:
        order = np.argsort(estimate.energies)
        energies, imfp, valid = estimate.energies[order], estimate.imfp[order], estimate.in_range[order]
        marker = "o" if len(energies) < 10 else ""
        label = estimate.formula + (" (attenuation length)" if estimate.is_attenuation else "")
        (line,) = axes.plot(energies, np.where(valid, imfp, np.nan), marker=marker, label=label)
        trusted += imfp[valid].tolist()
        if estimate.uncertainty is not None:
            doubt = np.where(valid, estimate.uncertainty[order], np.nan)
            axes.fill_between(energies, imfp - doubt, imfp + doubt, color=line.get_color(), alpha=0.2, lw=0)
        axes.plot(energies, imfp, ":", marker=marker, color=line.get_color(), fillstyle="none")
    if not all(estimate.in_range.all() for estimate in drawn):
        axes.plot([], [], ":", marker=marker, color="grey", fillstyle="none", label="out of range")
    axes.set(xscale="log", yscale="log", xlabel="Kinetic energy [eV]", ylabel="Inelastic mean free path [nm]")
    if trusted:
        # Below their range the formulas run off to zero or infinity, which would flatten the rest.
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, min(trusted) / 2), min(high, max(trusted) * 2))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(_PlainTicks(minor_thresholds=(1.5, 0.5)))
    axes.grid(alpha=0.3)
    if axes.lines:
        axes.legend(fontsize="small")


class _PlainTicks(LogFormatter):
    """Labels the ticks that `LogFormatter` would, as 0.6 rather than 6e-01."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""
