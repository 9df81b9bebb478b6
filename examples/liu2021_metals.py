"""The sections of liu2021.py on the metals that have no published curve: Figs. 3 to 6."""

import warnings

import numpy as np
import pandas as pd
from liu_common import MATERIALS, percent, plot, reference
from matplotlib.figure import Figure

from formulab import Page
from formulab.imfp import (
    Estimate,
    GprModel,
    attenuation_length,
    estimates,
    example,
    penn_imfp,
    plot_penn,
    read_loss,
    transport_mean_free_path,
)
from formulab.imfp.estimate import DEVIATIONS
from formulab.imfp.gpr import ENERGY, PATH
from formulab.report.canvas import BLUE, INK, ORANGE


def without(elements: pd.DataFrame, name: str) -> GprModel:
    return GprModel(elements[elements[example.GROUP] != name])


def panel(name: str, elements: pd.DataFrame, model: GprModel, caption: str = "") -> Figure:
    """The process with its 90% band, beside TPP-2M and the element's curve if there is one."""
    energies = np.geomspace(elements[ENERGY].min(), min(elements[ENERGY].max(), 3e4), 80)
    figure, axes = plot(f"{name} {caption}", "E [eV]", "λ [nm]", "xy", width=3.1, height=2.8)
    imfp, deviation = model.predict(name, energies)
    band = imfp * np.exp(DEVIATIONS * np.outer([-1, 1], deviation))
    axes.fill_between(energies, *band, color=BLUE, alpha=0.2, lw=0)
    axes.plot(energies, imfp, color=BLUE, label="Gaussian process")
    (tpp,) = estimates(name, energies, ["tpp-2m"])
    axes.plot(energies[tpp.in_range], tpp.imfp[tpp.in_range], "--", color=ORANGE, label="TPP-2M")
    curve = elements[(elements[example.GROUP] == name) & (elements[ENERGY] <= energies[-1])]
    if len(curve):
        axes.plot(curve[ENERGY], curve[PATH], ".", ms=4, markevery=0.03, color=INK, label="its curve")
    axes.legend(fontsize=7, frameon=False)
    return figure


def uncalculated_metals(page: Page, elements: pd.DataFrame) -> None:
    page.heading("The 18 metals without published curves")
    energies, printed = (
        np.geomspace(elements[ENERGY].min(), elements[ENERGY].max(), 40),
        reference("gpr_predictions"),
    )
    figure, axes = plot("At 1,000 eV, with two predictive deviations", "", "λ [nm]", width=9.4)
    metals, rows = MATERIALS.index[MATERIALS["calculated"] == "no"], []
    for metal in metals:
        model = without(elements, metal)
        values, deviation = model.predict(metal, [200, 1000, 10_000])
        rows.append([metal, *(f"{value:#.3g}" for value in values), percent(deviation[1], 0)])
        bounds = values[1] * np.exp(2 * deviation[1] * np.array([-1, 1]))
        axes.plot([metal, metal], bounds, color=BLUE, lw=1)
        axes.plot(metal, values[1], "o", color=BLUE, label="ours")
        axes.plot(metal, estimates(metal, [1000], ["tpp-2m"])[0].imfp, "_", ms=12, color=INK, label="TPP-2M")
        if printed is not None:
            curve = np.log(
                printed[printed[example.GROUP] == metal][[ENERGY, "imfp [Å]"]].dropna().to_numpy().T
            )
            theirs = np.exp(np.interp(np.log([1000, *energies]), *curve)) / 10
            axes.plot(metal, theirs[0], "s", color=ORANGE, mfc="none", label="the paper's Table A1")
            apart = np.sqrt(np.mean((model.predict(metal, energies).imfp / theirs[1:] - 1) ** 2))
            rows[-1] += [f"{theirs[0]:#.3g}", percent(apart, 0)]
    axes.set_xticks(range(len(metals)), metals)
    labelled = {line.get_label(): line for line in axes.lines if not line.get_label().startswith("_")}
    figure.legend(labelled.values(), labelled, frameon=False, fontsize=8, loc="outside lower center", ncols=3)
    page.figures(figure)
    header = ["Metal", "200 eV [nm]", "1 keV [nm]", "10 keV [nm]", "Deviation"]
    page.table(header + ["Table A1, 1 keV [nm]", "RMS distance from it"] * (printed is not None), rows)
    page.text(
        "Both sets are predictions, so neither judges the other. The paper's length scales are short, so its "
        "values can swing between neighbours in the table; ours vary about a power law and stay closer to it."
    )
    page.figures(
        *(panel(name, elements, without(elements, name)) for name in ["Mn", "Zn", "Zr", "Tc", "Cd", "Hg"])
    )
    page.text("Fig. 3. Where a metal has a curve here, the process has not seen it.")


def penn_check(page: Page, elements: pd.DataFrame) -> None:
    page.heading("The check by the Penn algorithm (Figs. 4 and 5)")
    energies, rows = np.geomspace(10, 3e4, 50), []
    for name, table in example.bundled("metal_losses").groupby(example.GROUP, sort=False):
        with warnings.catch_warnings(action="ignore"):
            curve = penn_imfp(read_loss(table), energies, material=name)
        imfp, deviation = without(elements, name).predict(name, energies)
        seen = energies >= elements[ENERGY].min()
        learned = Estimate(
            "Gaussian process", energies, imfp, seen, uncertainty=DEVIATIONS * deviation * imfp
        )
        beside = [learned, *estimates(name, energies, ["tpp-2m", "tpp-lasso-s", "g1", "s1"])]
        page.figures(plot_penn(curve, beside))
        misses = [(e.imfp / curve.imfp - 1)[energies >= 200] for e in beside]
        sums = curve.sum_rules.f_miss, curve.sum_rules.screening_miss
        rows.append([name, *(f"{s:+.1%}" for s in sums), *(percent(np.sqrt(np.mean(m**2))) for m in misses)])
    rows.append(["Zr, the paper", "-6.9%", "+1.6%", "5.9%", "", "12.4%", "19.6%", "27.5%"])
    rows.append(["Mn, the paper", "-14.1%", "-1.6%", "5.7%", "", "11.9%", "18.7%", "26.2%"])
    page.table(["", "f-sum", "Screening sum", *(e.formula for e in beside)], rows)
    page.text(
        "Errors are RMS deviations from 200 eV up; ours are in the plain measure. The paper's loss functions "
        "of Mn and Zr are not to be had in the database. Our Zr is from Windt et al. and Querry, and misses "
        "the screening sum, so it is no part of the training curves. For Mn there is no table, and Zn, from "
        "Werner et al., takes its place."
    )


def lanthanides(page: Page, elements: pd.DataFrame) -> None:
    page.heading("The lanthanides (Fig. 6)")
    figures, rows, energies = [], [], np.array([100, 200, 1000])
    for name in ["Er", "Tm", "Pr", "Nd", "Lu", "Yb", "Ho"]:
        model = without(elements, name)
        figures.append(panel(name, elements, model))
        lengths = attenuation_length(
            model.predict(name, energies).imfp, transport_mean_free_path(name, energies)
        )
        rows.append([name, *(f"{length:#.3g}" for length in lengths)])
    page.figures(*figures)
    page.table(["Attenuation length [nm]", *(f"{energy} eV" for energy in energies)], rows)
    page.text(
        "The paper's dots come from measured ratios of surface to bulk emission, which it does not print, "
        "so they are missing here. Ours are the metals' own curves, if any, which the process has not seen. "
        "The table gives the attenuation lengths that such a measurement should find; overlayer_attenuation "
        "and imfp_from_attenuation go the other way, as the paper's Eqs. 12 to 15 do."
    )
