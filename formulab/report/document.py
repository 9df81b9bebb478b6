"""report.html: its order, and the sections on what was found."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from markupsafe import Markup

from ..errors import FormulabError
from ..formula.text import decision
from ..suggestion.choice import suggest
from ..table.headers import join_header
from . import paper, plots
from .appendix import columns_section, repeat_section
from .blocks import MOST_TARGETS, add_choice, lettered, unbroken
from .constants import error_text, shortened, value_text
from .curves import first_figures
from .evidence import groups_section, predictions_section, sizes_section, terms_section, worst_section
from .exports import exports
from .facts import (
    best_baseline,
    cautions,
    findings_in_words,
    r2_text,
    scope,
    weight_text,
)
from .mathml import typeset_name, typeset_unit
from .page import Export, Page

if TYPE_CHECKING:
    from ..validation.constants import Constant
    from ..validation.findings import Findings

SUGGESTED = 4


def report_page(discovery: Findings) -> Page:
    names = ", ".join(target.name for target in discovery.data.targets)
    page = Page(f"A formula for {names}", scope(discovery))
    found = _verdict, _fit, _constants, _rivals, _next
    evidence = predictions_section, worst_section, sizes_section, terms_section, groups_section
    for section in (*found, *evidence, _paper, _exports, columns_section, repeat_section):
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
    symbols = dict(lettered(formula).symbols)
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
        page.formula(discovery.symbolic, dict(lettered(discovery.formula).symbols))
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
            unbroken(value_text(one)),
            unbroken(error_text(one)),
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
        add_choice(page, discovery, f"Rival {at}, weight {weight_text(weight)}", formula)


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
    texts = [[unbroken(f"{cell:.5g}") if isinstance(cell, float) else cell for cell in row] for row in cells]
    page.table([*rows.columns, *(f"predicted {name}" for name in outputs)], texts)
    page.text(
        "These rows would tell most: the formula and its rivals are least sure there, against the noise. "
        "To say where you can measure, run formulab suggest with --over or --among."
    )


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
