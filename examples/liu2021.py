"""Liu et al. 2021: a Gaussian process that predicts electron mean free paths.

python examples/liu2021.py [--curves TABLE] [--out FILE]

The paper's Table A1 is drawn too if FORMULAB_REFERENCE_DATA names a folder that holds it.
"""

import numpy as np
import pandas as pd
import periodictable
from liu2021_metals import lanthanides, panel, penn_check, uncalculated_metals, without
from liu_common import MATERIALS, is_element, legend, main, percent, plot, require

from formulab import GaussianProcess, Page
from formulab.imfp import (
    GprModel,
    compare_learners,
    deviations,
    estimates,
    example,
    leave_one_out,
    material_errors,
    virtual_crystal,
)
from formulab.imfp.estimate import DEVIATIONS
from formulab.imfp.gpr import ENERGY, INPUTS, PATH, Prediction
from formulab.report.canvas import BLUE, GREY, INK, ORANGE, dots

PRINTED = example.bundled("gpr_errors").set_index(example.GROUP)["log RMSD [%]"] / 100
# The paper's Tables II and III.
PRINTED_LEARNERS = {
    "linear": {0.1: 0.3798, 0.3: 0.3792, 0.5: 0.3787},
    "support vectors": {0.1: 0.0490, 0.3: 0.0492, 0.5: 0.0497},
    "Gaussian process": {0.1: 0.0069, 0.3: 0.0078, 0.5: 0.0093},
}
PRINTED_SCALES = (15970, 103, 1220, 8.95, 6.24, 11.8, 76.5, 11.4)
NOTE = (
    "The paper trains on tables that it does not print. These curves are ours, by the same Penn algorithm, "
    "from 10 eV up and from other optical data; formulab/data/README.md gives their sources. They cover "
    "other elements than the paper's 41, so the errors compare only in size."
)
CARBONS = ("C-graphite", "C-diamond", "C-glassy")
NOBLE_GASES = (0, 2, 10, 18, 36, 54, 86)


def correlations(page: Page, elements: pd.DataFrame) -> None:
    page.heading("Correlations between the eight properties")
    table = elements.drop_duplicates(example.GROUP)[INPUTS[:-1]].rename(
        columns=lambda name: name.split(" [")[0]
    )
    matrix = table.corr()
    figure, axes = plot("Pearson's r over the elements", "", "", width=5, height=4.4)
    axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
    axes.set_xticks(range(8), matrix.columns)
    axes.set_yticks(range(8), matrix.columns)
    for (row, column), value in np.ndenumerate(matrix.to_numpy()):
        axes.text(
            column,
            row,
            f"{value:.2f}",
            ha="center",
            va="center",
            size=8,
            color="w" if abs(value) > 0.6 else INK,
        )
    page.figures(figure)
    page.text(
        "These are over our elements; the paper's EF is our Ei. The paper calls them almost "
        f"independent, but Ep follows from Nv, rho and M; and Z and M, at r = {matrix.loc['Z', 'M']:.3f}, "
        "are in effect one input."
    )


def learners(page: Page, elements: pd.DataFrame) -> None:
    page.heading("Three learners on random splits of the points")
    errors = compare_learners(elements, (0.1, 0.3, 0.5, 0.7, 0.9))
    figure, axes = plot("Error on the test points", "test ratio", "RMS deviation, log measure [%]", "y")
    rows = []
    for (name, printed), colour in zip(PRINTED_LEARNERS.items(), (GREY, ORANGE, BLUE), strict=True):
        ours = errors.loc[name]
        axes.plot(100 * ours["log"], "o-", color=colour, label=name)
        axes.plot(list(printed), 100 * np.array(list(printed.values())), "s:", color=colour, mfc="w")
        rows.append(
            [name, percent(ours["plain"][0.3], 2), percent(ours["log"][0.3], 2), percent(printed[0.3], 2)]
        )
    axes.plot([], "s:", color=INK, mfc="w", label="the paper's")
    figure.legend(frameon=False, fontsize=8, loc="outside lower center", ncols=4)
    page.figures(figure)
    page.table(["At a test ratio of 30%", "Plain measure", "Log measure", "Paper, log measure"], rows)
    page.text(
        "Each point is the mean of three splits; the paper takes 100. Every test material is also in "
        "training, so this shows interpolation along known curves, and says nothing about a new material. A "
        "straight line cannot follow the minimum near 50 eV, which is why the linear learner does so much "
        "worse on curves that include it."
    )


def known_curves(page: Page, elements: pd.DataFrame) -> None:
    page.heading("Points of known curves (Figs. 1c and 1d)")
    is_test = np.random.default_rng(0).random(len(elements)) < 0.3
    features = np.log(elements[INPUTS] + np.eye(len(INPUTS))[INPUTS.index("Eg [eV]")]).to_numpy()
    process = GaussianProcess(trend=True).fit(features[~is_test], np.log(elements[PATH][~is_test]))
    true, predicted = elements[PATH][is_test], np.exp(process.predict(features[is_test]))
    figure, axes = plot("The 30% of points left out", "curve [nm]", "predicted [nm]", "xy", 3.1, 2.8)
    axes.plot(*[[true.min(), true.max()]] * 2, color=GREY, lw=1)
    dots(axes, true, predicted)
    model, names = GprModel(elements), set(elements[example.GROUP])
    page.figures(
        figure, *(panel(name, elements, model, "" if name in names else "(unseen)") for name in CARBONS)
    )
    missing = " and ".join(name for name in CARBONS if name not in names)
    page.text(
        "In the paper all three carbons are in training, so the process follows them where TPP-2M cannot. "
        + f"There is no curve of {missing} here; their panels are predictions. " * bool(missing)
        + "Bands hold 90%, and are those for a material that the process has not seen."
    )


def length_scales(page: Page, elements: pd.DataFrame, model: GprModel) -> None:
    page.heading("Length scales")
    rows = []
    for name, printed in zip(INPUTS, PRINTED_SCALES, strict=False):
        values = elements[name] if name.startswith("Eg") else np.log(elements[name])
        theirs = MATERIALS[name][PRINTED.index[is_element(PRINTED.index)]]
        ours = f"{model.length_scales[name] / values.std():.1f}" if values.nunique() > 1 else "constant"
        rows.append([name, ours, f"{printed / theirs.std():.1f}", f"{printed:g}"])
    page.table(["Input", "Ours, in spreads", "Paper, in spreads", "Paper, as printed"], rows)
    page.text(
        "A long scale means that the process hardly uses the input. Scales are given in standard deviations "
        "of the input, since ours enter in the log, all but the gap. Our process also varies about a fitted "
        "power law, so its scales tell only what that law misses. Among inputs that nearly repeat each "
        "other, which one gets the short scale is chance."
    )


def place(number: int) -> tuple[int, float]:
    """An element's column and row in the periodic table, with the lanthanides below it."""
    if 57 <= number <= 71:
        return number - 54, 7.4
    period = sum(number > gas for gas in NOBLE_GASES)
    first = number - NOBLE_GASES[period - 1]
    return (first if first <= 2 else 18 - (NOBLE_GASES[period] - number)), period


def by_range(page: Page, elements: pd.DataFrame, prediction: Prediction) -> None:
    by_name = elements[ENERGY].groupby(elements[example.GROUP])
    tpp = by_name.transform(lambda energies: estimates(energies.name, energies, ["tpp-2m"])[0].imfp)
    inside = np.abs(np.log(prediction.imfp / elements[PATH])) < DEVIATIONS * prediction.deviation
    rows = []
    for name, low, high in (("Below 50 eV", 0, 50), ("50 to 200 eV", 50, 200), ("From 200 eV", 200, np.inf)):
        if (kept := elements[ENERGY].between(low, high, "left")).any():
            ours, theirs = (material_errors(elements[kept], v[kept]) for v in (prediction.imfp, tpp))
            formula = percent(theirs["plain"].mean()) if low else "out of range"
            rows.append([name, *map(percent, ours.mean()), formula, percent(inside[kept].mean(), 0)])
    page.table(["Mean error", "Plain measure", "Log measure", "TPP-2M, plain", "Within the 90% band"], rows)


def left_out(page: Page, elements: pd.DataFrame) -> None:
    page.heading("Leaving one element out")
    prediction = leave_one_out(elements)
    errors = material_errors(elements, prediction.imfp)
    number = MATERIALS["Z"]
    is_metal = number.between(21, 30) | number.between(39, 48) | number.between(57, 80)
    metals = errors.index[is_metal[errors.index]]
    page.table(
        ["Mean error", "Plain measure", "Log measure", "Paper, log measure"],
        [
            [name, *map(percent, errors.loc[names].mean()), percent(PRINTED.reindex(names).mean())]
            for name, names in (("All elements", errors.index), ("Transition metals and lanthanides", metals))
        ],
    )
    by_range(page, elements, prediction)
    page.text(
        "The hyperparameters are fitted anew each time. The plain measure is the RMS of predicted/true - 1. "
        "The paper takes that ratio between the logs of the paths, here in ångström, which reads about four "
        "times smaller. The deviation is each element's own, and is widened at each energy by the misses "
        "of held-out training elements."
    )

    figure, axes = plot("Log measure in %: ours, and the paper's below it", "", "", width=9.4, height=4.2)
    both = (
        pd.DataFrame({"ours": errors["log"], "paper": PRINTED}).loc[errors.index].groupby(number).mean() * 100
    )
    for z, (ours, paper) in both.iterrows():
        (x, y), shade = place(int(z)), 0.05 + 0.75 * ours / both["ours"].max()
        axes.fill_between([x - 0.47, x + 0.47], y - 0.47, y + 0.47, color=ORANGE, alpha=shade, lw=0)
        text = f"{periodictable.elements[int(z)].symbol}\n{ours:.1f}\n" + (
            "" if np.isnan(paper) else f"{paper:.1f}"
        )
        axes.text(x, y, text, ha="center", va="center", size=8)
    axes.set(xlim=(0.4, 17.6), ylim=(8, 1.4))
    axes.set_axis_off()
    page.figures(figure)
    page.text(
        f"Carbon is the mean of its forms. Our worst are {', '.join(errors['log'].nlargest(3).index)}; the "
        "paper's are Bi, Cs and Ge, which have few neighbours in the table."
    )

    ranked = errors.loc[metals, "log"].sort_values()
    shown = ranked.iloc[[0, len(ranked) // 2, -1]] if len(ranked) else ranked
    page.figures(*(panel(n, elements, without(elements, n), f"({percent(e)})") for n, e in shown.items()))
    page.text(
        "Fig. 2b: the best, the median and the worst of these metals, each left out, with errors in the log "
        "measure. The paper shows Ir (1.36%), Gd (4.49%) and Fe (7.88%)."
    )

    figure, axes = plot("Error against energy", "E [eV]", "RMS deviation [%]", "x")
    squares = deviations(elements, prediction.imfp) ** 2
    for rows, kind, colour in ((errors.index, "all", INK), (metals, "transition metals, lanthanides", BLUE)):
        chosen = elements[example.GROUP].isin(rows)
        bands = np.exp(np.log(elements[ENERGY][chosen]).round(1))
        by_energy = 100 * squares[chosen].groupby(bands).mean() ** 0.5
        axes.plot(by_energy["plain"], color=colour, label=f"{kind}: plain")
        axes.plot(by_energy["log"], "--", color=colour, label=f"{kind}: log")
    axes.set_ylim(bottom=0)
    figure.legend(frameon=False, fontsize=8, loc="outside lower center", ncols=2)
    page.figures(figure)
    page.text(
        "The paper's error peaks at 22% near 30 eV and falls with energy. Much of that fall belongs to the "
        "log measure, whose denominator grows with the path. These are RMS values over the elements, so "
        f"the worst one, {errors['plain'].idxmax()}, shapes the curve for all."
    )


def compounds_from_elements(page: Page, compounds: pd.DataFrame, model: GprModel) -> None:
    page.heading("Compounds, from a model of the elements")
    errors = material_errors(compounds, model.predict_rows(compounds).imfp)
    gaps, printed = MATERIALS["Eg [eV]"][errors.index], PRINTED.reindex(errors.index)
    figure, axes = plot("Error against the band gap", "Eg [eV]", "RMS deviation, log measure [%]")
    for values, colour, name in ((printed, ORANGE, "the paper's"), (errors["log"], BLUE, "ours")):
        dots(axes, gaps, 100 * values, colour)
        axes.lines[-1].set_label(f"{name}: r = {gaps.corr(values):.2f}")
    legend(axes)
    page.figures(figure)
    page.text(
        f"Our mean error is {percent(errors['log'].mean())} in the log measure and "
        f"{percent(errors['plain'].mean())} in the plain one; the paper's is {percent(printed.mean())} in "
        f"the log measure. Our worst are {', '.join(errors['log'].nlargest(4).index)}; the paper's are the "
        "halides. Few of the elements have a gap, so neither model can know much about wide ones."
    )


def silicon_carbide(page: Page, curves: pd.DataFrame) -> None:
    carbon = "C-graphite" if (curves[example.GROUP] == "C-graphite").any() else "C-diamond"
    paths = curves.pivot_table(PATH, ENERGY, example.GROUP).reindex(columns=["SiC", "Si", carbon]).dropna()
    if paths.empty:
        return
    page.heading("The virtual crystal")
    paths["mixture"] = virtual_crystal("SiC", {name: paths[name] for name in ("Si", carbon)})
    figure, axes = plot("Beside the curve of SiC", "E [eV]", "λ / λ of SiC", "x")
    for name, colour in (("Si", GREY), (carbon, ORANGE), ("mixture", BLUE)):
        axes.plot(paths[name] / paths["SiC"], color=colour, label=name)
    axes.axhline(1, color=INK, lw=0.6)
    legend(axes)
    page.figures(figure)
    errors = (deviations(pd.DataFrame({PATH: paths["SiC"]}), paths["mixture"]) ** 2).mean() ** 0.5
    page.text(
        f"Adding the cross sections of Si and {carbon} misses SiC by {percent(errors['plain'])}, or "
        f"{percent(errors['log'])} in the log measure; the paper has 14.2% with graphite. "
        "The mixture need not lie between "
        "its elements, since SiC packs its silicon as densely as silicon does and adds the carbon."
    )


def write(page: Page, curves: pd.DataFrame) -> None:
    kinds = is_element(curves[example.GROUP])
    elements, compounds = curves[kinds], curves[~kinds]
    require(elements, "elements")
    model = GprModel(elements)
    correlations(page, elements)
    learners(page, elements)
    known_curves(page, elements)
    length_scales(page, elements, model)
    left_out(page, elements)
    uncalculated_metals(page, elements)
    penn_check(page, elements)
    lanthanides(page, elements)
    compounds = compounds[compounds[example.GROUP].isin(PRINTED.index)]
    if len(compounds):
        compounds_from_elements(page, compounds, model)
    silicon_carbide(page, curves)


if __name__ == "__main__":
    main(
        "liu2021",
        "Liu et al. 2021, reproduced",
        "Machine learning approach for the prediction of electron inelastic mean free paths",
        NOTE,
        write,
        example.computed_curves(),
    )
