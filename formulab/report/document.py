"""The sections of report.html."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from descriptors.tree import Node

from ..errors import FormulabError
from ..formula.abridging import Abridged
from ..formula.formula import Formula
from ..formula.parts import Equation
from ..formula.text import decision
from ..suggestion.choice import suggest
from ..table.headers import join_header
from . import paper, plots
from .appendix import columns_section, repeat_section
from .canvas import MOST_POINTS
from .constants import error_text, goodness_text, shortened, value_text
from .curves import first_figures
from .exports import exports
from .facts import (
    BASELINES,
    best_baseline,
    cautions,
    common_equations,
    confusion,
    counted,
    findings_in_words,
    group_errors,
    interval,
    printed_terms,
    r2_text,
    scope,
    target_table,
    weight_text,
)
from .mathml import typeset_formula, typeset_name, typeset_unit
from .page import Export, Page
from .worst import worst_rows

if TYPE_CHECKING:
    from ..validation.constants import Constant
    from ..validation.findings import Findings

MOST_TARGETS = 6
SUGGESTED = 4


def report_page(discovery: Findings) -> Page:
    names = ", ".join(target.name for target in discovery.data.targets)
    page = Page(f"A formula for {names}", scope(discovery))
    result = _verdict, _fit, _constants, _rivals, _next, _predictions, _worst, _sizes, _terms, _groups
    for section in (*result, _paper, _exports, columns_section, repeat_section):
        section(page, discovery)
    return page


def _verdict(page: Page, discovery: Findings) -> None:
    formula, metric, validation = discovery.formula, discovery.metric, discovery.validation
    words = [*findings_in_words(discovery), *_beside_baseline(discovery)]
    page.verdict(Markup(" ").join(words), discovery.verdict.kind)
    if not validation:
        page.note("No rows were held out, so every error here is a training error. Expect more on new rows.")
    for note in cautions(discovery):
        page.note(note)
    page.formula(formula)
    if formula.classes:
        page.text(f"{decision(formula)}.")
    symbols = dict(_lettered(formula).symbols)
    named = [part for part in (*formula.outputs, *formula.inputs) if part.unit.powers]
    if units := [
        Markup("{} in {}").format(typeset_name(one.name, symbols), typeset_unit(one.unit)) for one in named
    ]:
        page.text(Markup("with {}.").format(Markup(", ").join(units)))
    for name, meaning in formula.meanings.items():
        page.text(Markup("{} is {}.").format(typeset_name(name, symbols), meaning))
    errors = {"Held-out error": discovery.heldout_error, "Training error": discovery.train_error}
    if best := best_baseline(discovery):
        errors[f"{best[0][0].upper()}{best[0][1:]}, held out"] = best[1]
    cards = [
        (name, typeset_unit(metric.format(error))) for name, error in errors.items() if error is not None
    ]
    if r2 := r2_text(discovery):
        value, kind = r2.split(", ")[-1].split()
        cards.append((f"R², {kind}", Markup.escape(value)))
    page.cards(cards)


def _beside_baseline(discovery: Findings) -> list[str]:
    if not (best := best_baseline(discovery)) or discovery.heldout_error is None:
        return []
    ours, theirs = (typeset_unit(discovery.metric.format(one)) for one in (discovery.heldout_error, best[1]))
    return [
        Markup("Its held-out error is {}; the best baseline, a {}, has {}.").format(ours, best[0], theirs)
    ]


def _fit(page: Page, discovery: Findings) -> None:
    if discovery.formula.classes:
        page.figures(plots.plot_scores(discovery))
        return
    for target in discovery.data.targets[:MOST_TARGETS]:
        first, slices = first_figures(discovery, target.name)
        page.figures(*[first] if first else [])
        if slices:
            page.text(
                "In a slice, the other inputs are those of a typical row, and each row keeps its residual."
                + " Dashed curves are the first rivals." * bool(discovery.formula.rivals)
            )
            page.figures(*slices)


def _constants(page: Page, discovery: Findings) -> None:
    if discovery.constants:
        page.heading("Constants")
        page.formula(discovery.symbolic, dict(_lettered(discovery.formula).symbols))
        _constants_table(page, discovery, "Constant", discovery.constants)
        noise = "the error bars" if discovery.goodness else "the residuals"
        page.text(
            "The standard errors come from the covariance of all the constants, and take the form as given."
            + f" The size of the noise is that of {noise}." * (not discovery.formula.classes)
        )
    if discovery.derived:
        _constants_table(page, discovery, "Derived quantity", discovery.derived)


def _constants_table(page: Page, discovery: Findings, title: str, constants: Sequence[Constant]) -> None:
    shown, remark = shortened(constants, paper.MOST_EXPERIMENTS)
    has_labels = any(one.label is not None for one in shown)
    rows = [
        [
            typeset_name(one.name, dict(discovery.formula.symbols)),
            *["all" if one.label is None else one.label] * has_labels,
            _whole(value_text(one)),
            _whole(error_text(one)),
            typeset_unit(one.unit),
        ]
        for one in shown
    ]
    page.table([title, *[discovery.data.per] * has_labels, "Value", "Standard error", "Unit"], rows)
    if remark:
        page.text(f"{remark} The saved formula has the constants of all.")


def _rivals(page: Page, discovery: Findings) -> None:
    if discovery.rivals:
        page.heading("Rival forms")
        left = 1 - sum(weight for weight, _ in discovery.rivals)
        page.text(f"These come next. The formula above has the weight {weight_text(left)}.")
    for at, (weight, formula) in enumerate(discovery.rivals, 1):
        _choice(page, discovery, f"Rival {at}, weight {weight_text(weight)}", formula)


def _choice(
    page: Page, discovery: Findings, caption: str, formula: Formula, omit: Collection[Equation] = ()
) -> None:
    """In the symbols of the formula at the top."""
    symbols, is_chosen = (
        dict(_lettered(discovery.formula).symbols),
        formula.outputs == discovery.formula.outputs,
    )
    is_chosen &= formula.definitions == discovery.formula.definitions
    page.choice(caption, typeset_formula(formula, symbols, omit), exports(formula), is_chosen)


def _next(page: Page, discovery: Findings) -> None:
    page.heading("What to measure next")
    try:
        rows = suggest(discovery.formula, SUGGESTED)
    except FormulabError as error:
        page.text(f"No rows are suggested: {error}.")
        return
    formula, predicted = discovery.formula, discovery.formula.predict(rows).reshape(len(rows), -1)
    outputs = (
        [formula.label] if formula.classes else [join_header(one.name, one.unit) for one in formula.outputs]
    )
    cells = [
        [*inputs, *own] for inputs, own in zip(rows.to_numpy(dtype=object), predicted.tolist(), strict=True)
    ]
    texts = [[_whole(f"{cell:.5g}") if isinstance(cell, float) else cell for cell in row] for row in cells]
    page.table([*rows.columns, *(f"predicted {name}" for name in outputs)], texts)
    page.text(
        "These rows would tell most: the formula and its rivals are least sure there, against the noise. "
        "To say where you can measure, run formulab suggest with --over or --among."
    )


def _predictions(page: Page, discovery: Findings) -> None:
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


def _worst(page: Page, discovery: Findings) -> None:
    if rows := worst_rows(discovery):
        page.heading("The worst rows")
        first, *others = discovery.data.targets
        unit = Markup(" [{}]").format(typeset_unit(first.unit)) if first.unit.powers and not others else ""
        kind = "held out" if discovery.validation else "in training"
        page.table(
            ["Row", "True" + unit, f"Predicted, {kind}" + unit], [[one.row, *one.texts] for one in rows]
        )


def _sizes(page: Page, discovery: Findings) -> None:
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
        _choice(page, discovery, caption, formula, common)
    if validation and "size" not in discovery.origin:
        page.text(
            "In this list every fold is held to the formula's size. For the held-out error at the top, "
            "each fold also chose its size, so the two may differ. If you pick the lowest of these errors, "
            "it is a little too hopeful."
        )
    for own in discovery.comparisons:
        caption = f"Your formula: {show(own.error)} ({own.kind})"
        _choice(page, discovery, caption, own.formula)


def _terms(page: Page, discovery: Findings) -> None:
    if discovery.terms:
        page.heading("Terms")
        folds = len(discovery.validation.terms) if discovery.validation else 0
        rows = []
        for (_, slot, importance, stability), tree in printed_terms(discovery, with_symbols=True):
            row = [typeset_name(slot, dict(discovery.formula.symbols))] if slot else []
            row += [_term(discovery.symbolic, tree), _bar(importance, f"{importance:.0%}")]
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


def _lettered(formula: Formula) -> Formula:
    """With the short symbols that its long names get when it is printed whole."""
    short = Abridged(formula)
    return replace(
        formula, symbols=(*formula.symbols, *((name, short.symbols[name]) for name in short.stand_ins))
    )


def _term(formula: Formula, tree: Node) -> Markup:
    """In the symbols that the whole formula has."""
    alone = replace(_lettered(formula), outputs=(Equation(formula.outputs[0].name, formula.unit, tree),))
    return typeset_formula(alone, omit=formula.definitions, named=False)


def _groups(page: Page, discovery: Findings) -> None:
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


def _paper(page: Page, discovery: Findings) -> None:
    page.heading("For a paper")
    latex = Export(
        "LaTeX", paper.equation_and_table(discovery), "With symbols, and a table of the constants."
    )
    page.exports([latex, Export("Methods", paper.methods(discovery))])
    page.text("Each figure is also saved in the folder figures, as SVG without its caption.")


def _exports(page: Page, discovery: Findings) -> None:
    page.heading("Take it with you")
    page.exports(exports(discovery.formula))


def _bar(share: float, text: str) -> Markup:
    return Markup('<span class="bar"><i style="width: {:.0%}"></i></span>{}').format(share, text)


def _whole(text: str) -> Markup:
    return Markup('<span class="whole">{}</span>').format(text)
