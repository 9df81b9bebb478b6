"""Liu et al. 2019: a formula for the electron mean free path, by a LASSO over a pool of descriptors.

python examples/liu2019.py [--curves TABLE] [--out FILE]
"""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from liu_common import MATERIALS, is_element, legend, main, percent, plot, reference, require

from formulab import Page, Prototype
from formulab.fitting.finish import to_formula
from formulab.fitting.importance import importances
from formulab.fitting.linearise import linearise_groups
from formulab.fitting.loss import LOSSES
from formulab.fitting.model import Model, Term
from formulab.formula.symbolic import term_text
from formulab.imfp import BUILT_IN, GprModel, estimates, example, leave_one_out, material_errors
from formulab.imfp.constants import REST_ENERGY
from formulab.imfp.gpr import ENERGY, PATH
from formulab.report.canvas import BLUE, GREY, INK, ORANGE, dots
from formulab.selection import select
from formulab.settings import Settings
from formulab.table.prepare import prepare
from formulab.validation.folds import assign_folds

LOSS = LOSSES["relative"]
PRINTED = example.bundled("formula_errors").set_index(example.GROUP) / 100
SYMBOLS = {"imfp": r"\lambda", "Ep": "E_p", "Eg": "E_g", "Ei": "E_i", "Nv": "N_v", "mc2": "E_0"}
# Section 3.6: the RMS deviations of TPP-2M and TPP-LASSO-S from measured values, in percent.
PRINTED_MEASURED = {
    "C-graphite": (14.0, 15.2),
    "Si": (11.2, 9.4),
    "Cr": (14.3, 15.5),
    "Fe": (9.3, 12.3),
    "Cu": (5.2, 8.2),
    "Mo": (18.8, 16.1),
    "Ag": (11.3, 15.5),
    "Ta": (29.3, 11.0),
    "W": (29.7, 21.6),
    "Pt": (11.7, 16.7),
    "Au": (7.6, 8.7),
}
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


def formulas_compared(page: Page, study: Study) -> None:
    page.heading("The formulas, for elements and for compounds")
    predictions = {
        name.upper(): study.published(name) for name in ("s1", "g1", "tpp-2m", "jtp", "tpp-lasso-s")
    }
    predictions["our long form"] = study.selection.long_form.predict(study.data.columns)
    predictions["our short form"] = study.formula.predict(study.data.columns)
    predictions["our short form, held out"] = study.held_out[1]
    predictions["Gaussian process"] = GprModel(study.curves).predict_rows(study.curves).imfp
    predictions["Gaussian process, held out"] = leave_one_out(study.curves).imfp
    errors = pd.DataFrame({name: study.errors(values) for name, values in predictions.items()})
    printed = {"TPP-2M": "TPP-2M [%]", "TPP-LASSO-S": "TPP-LASSO-S [%]", "our long form": "TPP-LASSO [%]"}

    def by_kind(values: pd.Series) -> list[str]:
        return [percent(values[is_element(values.index) == kind].mean()) for kind in (True, False)]

    page.table(
        ["Formula", "Elements", "Compounds", "Variance", "Paper: elements", "Paper: compounds"],
        [
            [name, *by_kind(values), f"{values.var():.4f}"]
            + (by_kind(PRINTED[printed[name]]) if name in printed else ["", ""])
            for name, values in errors.items()
        ],
    )
    page.text(
        "Unless held out, these are errors on curves that the method was fitted to, or on earlier versions "
        "of them. The paper's Table 2 gives no figures for S1 and G1, and JTP is later than the paper. Its "
        "text calls S1 poor for compounds; we give S1 the means per atom, which covers compounds of any "
        "number of elements."
    )
    means_and_variances(page, errors)
    hard_materials(page, study, predictions)
    page.heading("Every material (Table 2)")
    shown = errors[["TPP-2M", "our long form", "TPP-LASSO-S", "our short form"]].join(PRINTED)
    shown.loc["Mean"] = shown.mean()
    header = ["Training error", *shown.columns[:4], *(f"Paper: {name[:-4]}" for name in PRINTED)]
    page.table(header, [[name, *map(percent, row)] for name, row in shown.iterrows()])
    wins = (errors[["our long form", "our short form"]].lt(errors["TPP-2M"], axis=0)).sum()
    page.text(
        f"Our long and short forms beat TPP-2M on {wins.iloc[0]} and {wins.iloc[1]} of {len(errors)} "
        "materials; the paper's on 50 and 52 of 83."
    )


def means_and_variances(page: Page, errors: pd.DataFrame) -> None:
    figures, places = [], np.arange(errors.shape[1])
    for title, statistic, scale in (("Mean error [%]", "mean", 100), ("Its variance", "var", 1)):
        figure, axes = plot(f"{title} (Fig. 5)", "", "")
        for kind, name, shift, colour in ((True, "elements", -0.2, ORANGE), (False, "compounds", 0.2, BLUE)):
            values = scale * errors[is_element(errors.index) == kind].agg(statistic)
            axes.barh(places + shift, values, 0.4, color=colour, label=name)
        axes.set_yticks(places, errors.columns)
        axes.invert_yaxis()
        legend(axes)
        figures.append(figure)
    page.figures(*figures)


def hard_materials(page: Page, study: Study, predictions: dict[str, np.ndarray]) -> None:
    styles = {
        "S1": (GREY, ":"),
        "G1": (GREY, "-."),
        "TPP-2M": (GREY, "-"),
        "TPP-LASSO-S": (ORANGE, "-"),
        "our long form": (BLUE, "--"),
        "our short form": (BLUE, "-"),
        "Gaussian process, held out": (INK, "--"),
    }
    figures = []
    for material in study.present("C-graphite", "C-diamond", "C-glassy", "c-BN", "h-BN"):
        figure, axes = plot(material, "E [eV]", "formula / curve", "x", width=3.1, height=2.7)
        rows = study.curves[example.GROUP] == material
        for name, (colour, line) in styles.items():
            ratio = predictions[name][rows] / study.curves[PATH][rows]
            axes.plot(study.curves[ENERGY][rows], ratio, line, color=colour, label=name)
        axes.axhline(1, color=INK, lw=0.6)
        axes.set_ylim(0.5, 1.9)
        figures.append(figure)
    if figures:
        key, blank = plot("", "", "", width=3.1, height=2.7)
        blank.legend(*axes.get_legend_handles_labels(), loc="center", frameon=False, fontsize=9)
        blank.set_axis_off()
        page.heading("The carbons and boron nitrides (Fig. 6)")
        page.figures(*figures, key)
        page.text("The paper adds measured values for graphite, which it does not print, and we do not have.")


def measured_values(page: Page, study: Study) -> None:
    page.heading("Against measured values (section 3.6)")
    table = pd.DataFrame(PRINTED_MEASURED, ["Paper: TPP-2M", "Paper: TPP-LASSO-S"]).T / 100
    measured = reference("epes_measured")
    remark = (
        "The paper's measured values are not printed, and no others are bundled. If FORMULAB_REFERENCE_DATA "
        "names a folder with imfp/reference/epes_measured.csv, this table adds the deviations from those."
    )
    if measured is not None:
        measured = measured[measured[example.GROUP].isin(table.index) & (measured[ENERGY] >= 200)]
        rows = example.table(measured[[example.GROUP, ENERGY, PATH]])
        by_material = rows[ENERGY].groupby(rows[example.GROUP])
        for name in ("tpp-2m", "tpp-lasso-s"):
            values = by_material.transform(lambda e, name=name: estimates(e.name, e, [name])[0].imfp)
            table[name.upper()] = material_errors(rows, values)["plain"]
        table["our short form"] = material_errors(rows, study.formula.predict(rows))["plain"]
        remark = (
            "The paper's measured values are not printed. Ours are NIST SRD 71's fits to elastic-peak "
            "measurements, from 200 eV up, from several laboratories. They lack some of its elements, "
            "differ among themselves by up to 50%, and for Ta and W lie far below every calculation. So "
            "they can rank the formulas only roughly."
        )
    table.loc["Mean, where all are known"] = table.dropna().mean()
    page.table(
        ["RMS deviation", *table.columns], [[name, *map(percent, row)] for name, row in table.iterrows()]
    )
    page.text(remark)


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
