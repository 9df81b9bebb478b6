"""The sections of liu2019.py that compare the formulas: Figs. 5 and 6, Table 2 and the measured values."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from liu_common import is_element, legend, percent, plot, reference

from formulab import Page
from formulab.imfp import GprModel, estimates, example, leave_one_out, material_errors
from formulab.imfp.gpr import ENERGY, PATH
from formulab.report.canvas import BLUE, GREY, INK, ORANGE

if TYPE_CHECKING:
    from liu2019 import Study

PRINTED = example.bundled("formula_errors").set_index(example.GROUP) / 100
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
