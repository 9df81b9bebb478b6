"""Liu et al. 2019: a formula for the electron mean free path, by a LASSO over a pool of descriptors.

python examples/liu2019.py [--curves TABLE] [--out FILE]
"""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from liu2019_comparison import formulas_compared, measured_values
from liu_common import MATERIALS, legend, main, percent, plot, require

from formulab import Page, Prototype
from formulab.fitting.finish import to_formula
from formulab.fitting.importance import importances
from formulab.fitting.linearise import linearise_groups
from formulab.fitting.loss import LOSSES
from formulab.fitting.model import Model, Term
from formulab.formula.symbolic import term_text
from formulab.imfp import BUILT_IN, estimates, example, material_errors
from formulab.imfp.constants import REST_ENERGY
from formulab.imfp.gpr import ENERGY, PATH
from formulab.report.canvas import BLUE, ORANGE, dots
from formulab.selection import select
from formulab.settings import Settings
from formulab.table.prepare import prepare
from formulab.validation.folds import assign_folds

LOSS = LOSSES["relative"]
SYMBOLS = {"imfp": r"\lambda", "Ep": "E_p", "Eg": "E_g", "Ei": "E_i", "Nv": "N_v", "mc2": "E_0"}
UNTESTED = (
    "They cannot test the straightness of a Fano plot, the error of the fits per material, or anything about "
    "gamma. They agree with the paper's errors for TPP-2M and TPP-LASSO-S by construction."
)


def alpha(energy: pd.Series) -> pd.Series:
    return (1 + energy / (2 * REST_ENERGY)) / (1 + energy / REST_ENERGY) ** 2


class Study:
    """The paper's pipeline on the curves from 200 eV up, and again without each fifth of the materials."""

    def __init__(self, curves: pd.DataFrame) -> None:
        self.curves = curves[curves[ENERGY].between(200, 2e5)].reset_index(drop=True)
        require(self.curves, "materials from 200 eV up")
        self.data = prepare(self.curves, example.TARGET, group=example.GROUP, ignore=["Ep"])
        self.prototype = Prototype.parse(example.PROTOTYPE, self.data.units)
        self.settings = Settings(method="lasso", prototype=self.prototype, **example.DEFAULTS)
        self.selection = select(self.data, self.settings)
        self.formula = to_formula(self.selection.best, self.data, LOSS)
        self.materials = MATERIALS.loc[self.curves[example.GROUP].unique()]
        self.slots = linearise_groups(self.data, self.prototype, LOSS)[1]

        folds = assign_folds(self.data, 5)
        self.refits = [select(self.data.take(folds != fold), self.settings) for fold in range(5)]
        self.held_out = np.empty((2, len(folds)))
        for fold, refit in enumerate(self.refits):
            columns = self.data.take(folds == fold).columns
            self.held_out[:, folds == fold] = refit.long_form.predict(columns), refit.best.predict(columns)

    def errors(self, predicted: np.ndarray) -> pd.Series:
        return material_errors(self.curves, predicted)["plain"]

    def published(self, name: str) -> np.ndarray:
        """As in the paper, the two formulas without relativity are taken at alpha E."""
        energies = self.curves[ENERGY] * (alpha(self.curves[ENERGY]) if name in ("g1", "s1") else 1)
        by_material = energies.groupby(self.curves[example.GROUP])
        return by_material.transform(lambda rows: estimates(rows.name, rows, [name])[0].imfp).to_numpy()

    def present(self, *names: str) -> list[str]:
        return [name for name in names if name in self.materials.index]

    def label(self, term: Term) -> str:
        return f"{self.prototype.slots[term.slot]}: {term_text(term.descriptor)}"


def the_formula(page: Page, study: Study) -> None:
    page.heading("The formula")
    short, long = study.selection.best, study.selection.long_form
    errors = [
        study.errors(each).mean(skipna=False) for each in (long.predict(study.data.columns), *study.held_out)
    ]
    training = study.errors(study.formula.predict(study.data.columns)).mean()
    page.table(
        ["", "Ours", "Paper"],
        [
            ["Descriptors in the pool", f"{study.selection.candidates:,}", "about 17,000"],
            ["Terms of the long form", long.size, 52],
            ["Its error in training", percent(errors[0]), "7.2%"],
            ["Its error on held-out materials", percent(errors[1]), "not given"],
            ["Terms of the short form", short.size, 5],
            ["Its error in training", percent(training), "8.0%"],
            ["Its error on held-out materials", percent(errors[2]), "not given"],
        ],
    )
    page.text(
        "An error is each material's RMS relative deviation, averaged. For a held-out error the whole "
        "selection is repeated without each fifth of the materials. Our pool follows the paper's Table 1, "
        "which gives its rules only in part, and counts each distinct descriptor once. Our short form is "
        "the best fit among the survivors, with up to five terms; the paper keeps the most important ones. "
        "Ours:"
    )
    page.formula(study.formula, SYMBOLS)
    page.text("The paper's TPP-LASSO-S:")
    page.formula(BUILT_IN["tpp-lasso-s"](), SYMBOLS)


def fits_per_material(page: Page, study: Study) -> None:
    page.heading("Fano plots, and beta and gamma for each material")
    figures = []
    for title, factor, name in (("Without relativity", np.ones_like, "E"), ("With relativity", alpha, "αE")):
        figure, axes = plot(title, f"{name} [eV]", f"{name}/λ [eV/nm]", "x")
        for material, colour in zip(
            study.present("Si", "GaN") or study.materials.index, (BLUE, ORANGE), strict=False
        ):
            curve = study.curves[study.curves[example.GROUP] == material]
            energy = factor(curve[ENERGY]) * curve[ENERGY]
            axes.plot(energy, energy / curve[PATH], "o", ms=3, color=colour, label=material)
        legend(axes)
        figures.append(figure)
    page.figures(*figures)
    errors = study.errors(study.prototype.value(study.data.columns, study.slots[study.data.blocks].T))
    page.text(
        "The Bethe equation is a straight line here; without the factor α the points bend upward past 10 "
        f"keV. With its own beta and gamma, a material is fitted to {percent(errors.mean())} on average and "
        f"{percent(errors.max())} at worst ({errors.idxmax()}). The paper has 1.8% and 3.0% (Ni). Curves "
        "that were built from formulas of this shape come out closer than calculated ones."
    )
    values = [
        f"{name}: {beta:.4f}, {gamma:.4f}"
        for name, (beta, gamma) in zip(errors.index, study.slots, strict=True)
    ]
    page.details("beta [1/(eV nm)] and gamma [1/eV] of each material", "\n".join(values))


def importance_of_terms(page: Page, study: Study) -> None:
    page.heading("Importances in the long form")
    long = study.selection.long_form
    shares = pd.Series(
        importances(long, study.data.columns), [term_text(term.descriptor) for term in long.terms]
    )
    figures = []
    for slot, name in enumerate(study.prototype.slots):
        top = shares[[term.slot == slot for term in long.terms]].nlargest(8).rename({"1": "intercept"})
        figure, axes = plot(f"Terms of {name}", "importance [%]", "")
        axes.barh(top.index[::-1], 100 * top[::-1], color=BLUE)
        axes.set_yticks(range(len(top)), top.index[::-1])
        figures.append(figure)
    page.figures(*figures)
    page.text(
        "A term's importance is its share of the summed sizes of its slot's terms, averaged over the "
        "materials (the paper's Eq. 6). The paper's leaders are (M/(rho Nv))^0.5 and ^0.4, then Z/Nv, for "
        "beta; and (rho (Ei + Eg))^-0.2, then (Z rho/M)^-0.8, for gamma. Powers of one quantity are "
        "near-twins, so which exponent survives is partly chance."
    )


def pool_sizes(page: Page, study: Study) -> None:
    page.heading("How large a pool is needed")
    found = [select(study.data, replace(study.settings, depth=depth)) for depth in range(3)] + [
        study.selection
    ]
    rows = []
    for name, selection, printed in zip("ABCD", found, (7, 68, 1204, 17728), strict=True):
        errors = study.errors(selection.best.predict(study.data.columns))
        sizes = f"{selection.candidates:,}", f"{printed:,}", selection.best.size
        rows.append([f"up to {name}", *sizes, percent(errors.mean()), f"{errors.var():.4f}"])
    errors = study.errors(study.published("tpp-2m"))
    rows.append(["TPP-2M", "", "", "", percent(errors.mean()), f"{errors.var():.4f}"])
    page.table(["Series", "Our pool", "Paper's pool", "Terms", "Training error", "Its variance"], rows)
    page.text(
        "The paper finds that only the pool with series D, the fractional powers, beats TPP-2M. A smaller "
        "pool can do better here than there, since the short form is chosen by fit."
    )


def stability(page: Page, study: Study) -> None:
    page.heading("Stability over training subsets")

    def labels(model: Model) -> list[str]:
        return [study.label(term) for term in model.terms if term.descriptor.names]

    short = Counter(label for refit in study.refits for label in labels(refit.best))
    long = Counter(label for refit in study.refits for label in labels(refit.long_form))
    ours = labels(study.selection.best)
    shown = dict.fromkeys([*ours, *(label for label, _ in (short + long).most_common(8))])
    page.table(
        ["Term", "In our formula", "In the long form", "In the short form"],
        [[label, "yes" * (label in ours), f"{long[label]} of 5", f"{short[label]} of 5"] for label in shown],
    )
    page.text(
        "Each of five subsets lacks a fifth of the materials. The paper reports, without figures, that its "
        "five terms recur. Read only a term that recurs as a finding; the others stand for a family of "
        "near-twins."
    )


def principal_descriptors(page: Page, study: Study) -> None:
    page.heading("The paper's principal descriptors against beta and gamma")
    table = study.materials.rename(columns=lambda header: header.split(" [")[0])
    alkali = table.index.isin(["Li", "Na", "K", "Rb", "Cs"]), "alkali metals"
    gapped = (table["Eg"] > 0).to_numpy(), "with a gap"
    figures = []
    for name, values, slot, (marked, kind) in (
        ("1/Ep [1/eV]", 1 / table["Ep"], 0, alkali),
        ("Z/Nv", table["Z"] / table["Nv"], 0, alkali),
        ("(rho (Ei + Eg))^-0.2", (table["rho"] * (table["Ei"] + table["Eg"])) ** -0.2, 1, gapped),
    ):
        title = f"r = {np.corrcoef(values, study.slots[:, slot])[0, 1]:.2f}"
        figure, axes = plot(title, name, ("beta [1/(eV nm)]", "gamma [1/eV]")[slot], width=3.1, height=3)
        dots(axes, values[~marked], study.slots[~marked, slot])
        dots(axes, values[marked], study.slots[marked, slot], ORANGE)
        axes.lines[-1].set_label(kind)
        legend(axes)
        figures.append(figure)
    page.figures(*figures)
    page.text(
        "The paper reads beta as proportional to 1/Ep, with Z/Nv as a correction in which the alkali metals "
        "follow a line of their own; and it finds one line for gamma, for metals and insulators alike."
    )


def write(page: Page, curves: pd.DataFrame) -> None:
    study = Study(curves)
    for section in (
        the_formula,
        fits_per_material,
        importance_of_terms,
        pool_sizes,
        stability,
        formulas_compared,
        measured_values,
        principal_descriptors,
    ):
        section(page, study)


if __name__ == "__main__":
    main(
        "liu2019",
        "Liu et al. 2019, reproduced",
        "A formula for the inelastic mean free path by LASSO. Sci. Technol. Adv. Mater. 20, 1090",
        f"{example.NOTE} {UNTESTED}",
        write,
    )
