"""The report's sections on how well the formula does."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from descriptors.tree import Node

from ..formula.formula import Formula
from ..formula.parts import Equation
from . import plots
from .blocks import MOST_TARGETS, add_choice, lettered
from .canvas import MOST_POINTS
from .constants import goodness_text
from .facts import (
    BASELINES,
    common_equations,
    confusion,
    counted,
    group_errors,
    interval,
    printed_terms,
    r2_text,
    target_table,
)
from .mathml import typeset_formula, typeset_name, typeset_unit
from .page import Page
from .worst import worst_rows

if TYPE_CHECKING:
    from ..validation.findings import Findings


def predictions_section(page: Page, discovery: Findings) -> None:
    targets = discovery.data.targets
    page.heading("Held-out predictions" if discovery.validation else "Predictions on the training rows")
    _how_measured(page, discovery)
    if classes := targets[0].classes:
        rows = [
            [label, *(f"{count:,}" for count in row), f"{row[position] / max(row.sum(), 1):.1%}"]
            for position, (label, row) in enumerate(zip(classes, confusion(discovery), strict=True))
        ]
        page.table(["True class", *(f"predicted {label}" for label in classes), "Right"], rows)
        if len(discovery.terms) > 1:
            page.figures(plots.plot_classes(discovery))
    else:
        if len(targets) > 1:
            page.table(*target_table(discovery))
        for target in targets[:MOST_TARGETS]:
            page.figures(
                plots.plot_parity(discovery, target.name), plots.plot_residuals(discovery, target.name)
            )
        if len(targets) > MOST_TARGETS:
            page.text(f"The plots show the first {MOST_TARGETS} targets.")
    if len(discovery.data) > MOST_POINTS:
        sample = f"The plots show a sample of about {MOST_POINTS:,} rows"
        page.text(f"{sample}{'' if classes else ', the worst among them'}. The errors count all rows.")


def _how_measured(page: Page, discovery: Findings) -> None:
    sentences = [f"The measure is the {discovery.metric.name}."]
    if validation := discovery.validation:
        unit = "rows" if discovery.data.groups is None else "groups"
        sentences.append(
            f"For the held-out error the {unit} were split into {len(validation.terms)} folds, and the whole "
            "search was repeated without each of them."
        )
    sentences.append(discovery.data.grouping)
    if r2 := r2_text(discovery):
        sentences.append(f"R² is {r2}.")
    if discovery.goodness:
        sentences.append(f"The error bars weigh the rows, and {goodness_text(discovery.goodness)}.")
    if spread := interval(discovery):
        sentences.append(
            f"For nine new rows in ten, the true value should lie within {spread} of the prediction."
        )
    page.text(" ".join(sentences))


def worst_section(page: Page, discovery: Findings) -> None:
    if rows := worst_rows(discovery):
        page.heading("The worst rows")
        first, *others = discovery.data.targets
        unit = Markup(" [{}]").format(typeset_unit(first.unit)) if first.unit.powers and not others else ""
        kind = "held out" if discovery.validation else "in training"
        page.table(
            ["Row", "True" + unit, f"Predicted, {kind}" + unit], [[one.row, *one.texts] for one in rows]
        )


def sizes_section(page: Page, discovery: Findings) -> None:
    show, validation = discovery.metric.format, discovery.validation
    page.heading("Sizes and baselines" if discovery.baselines else "Sizes")
    if discovery.baselines:
        beside = ", ".join(f"{BASELINES[name]} {show(error)}" for name, error in discovery.baselines.items())
        page.text(f"The baselines, held out in the same folds: {beside}.")
    if len(discovery.sizes) > 2:
        page.figures(plots.plot_sizes(discovery))
    common = common_equations(discovery)
    for count, (formula, train, heldout) in discovery.sizes.items():
        errors = [
            f"{show(one.error)} {kind}"
            for kind, one in (("in training", train), ("held out", heldout))
            if one
        ]
        is_chosen = count == discovery.size
        caption = f"{counted(count, 'term')}{' (the formula above)' * is_chosen}: {', '.join(errors)}"
        add_choice(page, discovery, caption, formula, common)
    if validation and "size" not in discovery.origin:
        page.text(
            "In this list every fold is held to the formula's size. For the held-out error at the top, "
            "each fold also chose its size, so the two may differ. If you pick the lowest of these errors, "
            "it is a little too hopeful."
        )
    for own in discovery.comparisons:
        caption = f"Your formula: {show(own.error)} ({own.kind})"
        add_choice(page, discovery, caption, own.formula)


def terms_section(page: Page, discovery: Findings) -> None:
    if discovery.terms:
        page.heading("Terms")
        folds = len(discovery.validation.terms) if discovery.validation else 0
        rows, symbolic = [], lettered(discovery.symbolic)
        for (_, slot, importance, stability), tree in printed_terms(discovery, with_symbols=True):
            row = [typeset_name(slot, dict(discovery.formula.symbols))] if slot else []
            row += [_term(symbolic, tree), _bar(importance, f"{importance:.0%}")]
            rows.append(
                row if stability is None else [*row, _bar(stability, f"{stability * folds:.0f} of {folds}")]
            )
        slotted = bool(discovery.terms[0].slot)
        page.table([*["In"] * slotted, "Term", "Importance", *["Folds that chose it"] * bool(folds)], rows)
        page.text(
            "Importance is a term's mean share of the sum that it stands in; the constant has the rest."
            + " A term that few folds chose has rivals that do as well: read no meaning into it."
            * bool(folds)
        )


def _term(formula: Formula, tree: Node) -> Markup:
    """In the symbols that the whole formula has."""
    alone = replace(formula, outputs=(Equation(formula.outputs[0].name, formula.unit, tree),))
    return typeset_formula(alone, omit=formula.definitions, named=False)


def groups_section(page: Page, discovery: Findings) -> None:
    if discovery.data.groups is None:
        return
    errors, show = group_errors(discovery), discovery.metric.format
    page.heading("Errors by group")
    page.text(
        f"The median of {counted(len(errors), 'group')} is {show(float(np.median([*errors.values()])))}."
    )
    page.figures(plots.plot_groups(discovery))
    if len(errors) > plots.MOST_BARS:
        listed = list(errors.items())[:1000]
        which = "All groups" if len(listed) == len(errors) else f"The {len(listed):,} worst groups"
        page.details(which, "\n".join(f"{show(error):>12}  {name}" for name, error in listed))


def _bar(share: float, text: str) -> Markup:
    return Markup('<span class="bar"><i style="width: {:.0%}"></i></span>{}').format(share, text)
