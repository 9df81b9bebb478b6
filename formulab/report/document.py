"""The sections of report.html."""

from __future__ import annotations

import platform
from collections.abc import Callable, Sequence
from dataclasses import fields
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from descriptors.tree import Name

from ..errors import FormulabError
from ..formula.symbolic import term_tree
from ..formula.text import decision
from ..settings import Settings
from . import plots
from .canvas import MOST_POINTS
from .constants import error_text, goodness_text, shortened, value_text
from .facts import (
    BASELINES,
    common_equations,
    confusion,
    counted,
    findings_in_words,
    group_errors,
    interval,
    scope,
    target_table,
)
from .mathml import typeset, typeset_formula, typeset_unit
from .page import Page

if TYPE_CHECKING:
    from ..validation.constants import Constant
    from ..validation.findings import Findings

PACKAGES = ("formulab-discovery", "numpy", "scipy", "sympy", "pandas", "pint", "scikit-learn")
MOST_TARGETS = 6
MOST_EXPERIMENTS = 30


def report_page(discovery: Findings) -> Page:
    names = ", ".join(target.name for target in discovery.data.targets)
    page = Page(f"A formula for {names}", scope(discovery))
    found = _headline, _constants, _rivals, _predictions, _sizes, _terms, _groups
    for section in (*found, _inputs, _exports, _repeat):
        section(page, discovery)
    return page


def _headline(page: Page, discovery: Findings) -> None:
    formula, metric, validation = discovery.formula, discovery.metric, discovery.validation
    page.formula(formula)
    if formula.classes:
        page.text(f"{decision(formula)}.")
    named = [part for part in (*formula.outputs, *formula.inputs) if part.unit.powers]
    if named:
        units = [
            Markup("{} in {}").format(_symbol(discovery, part.name), typeset_unit(part.unit))
            for part in named
        ]
        page.text(Markup("with {}.").format(Markup(", ").join(units)))
    for name, meaning in formula.meanings.items():
        page.text(Markup("{} is {}.").format(_symbol(discovery, name), meaning))
    page.text(" ".join(findings_in_words(discovery)))
    errors = {"Held-out error": discovery.heldout_error, "Training error": discovery.train_error}
    errors["Gaussian process, held out"] = discovery.baselines.get("gpr")
    cards = [(name, metric.format(error)) for name, error in errors.items() if error is not None]
    page.cards([*cards, ("Terms", str(discovery.size))])
    if validation:
        unit = "rows" if discovery.data.groups is None else "groups"
        page.text(
            f"The measure is the {metric.name}. For the held-out error the {unit} were split into "
            f"{len(validation.terms)} folds, and the whole search was repeated without each of them."
        )
    else:
        page.note(
            f"No rows were held out. Expect a larger error on new rows. The measure is the {metric.name}."
        )
    if discovery.goodness:
        page.text(f"The error bars weigh the rows, and {goodness_text(discovery.goodness)}.")
    if discovery.data.grouping:
        page.text(discovery.data.grouping)
    if spread := interval(discovery):
        page.text(f"For nine new rows in ten, the true value should lie within {spread} of the prediction.")
    for note in discovery.notes:
        page.note(note)


def _constants(page: Page, discovery: Findings) -> None:
    if discovery.constants:
        page.heading("Constants")
        _constants_table(page, discovery, "Constant", discovery.constants)
        noise = "the error bars" if discovery.goodness else "the residuals"
        page.text(
            "The standard errors come from the covariance of all the constants, and take the form as given."
            + f" The size of the noise is that of {noise}." * (not discovery.formula.classes)
        )
    if discovery.derived:
        _constants_table(page, discovery, "Derived quantity", discovery.derived)


def _constants_table(page: Page, discovery: Findings, title: str, constants: Sequence[Constant]) -> None:
    shown, remark = shortened(constants, MOST_EXPERIMENTS)
    has_labels = any(one.label is not None for one in shown)
    rows = [
        [
            _symbol(discovery, one.name),
            *["all" if one.label is None else one.label] * has_labels,
            value_text(one),
            error_text(one),
            typeset_unit(one.unit),
        ]
        for one in shown
    ]
    page.table([title, *[discovery.data.per] * has_labels, "Value", "Standard error", "Unit"], rows)
    if remark:
        page.text(f"{remark} The saved formula has the constants of all.")


def _rivals(page: Page, discovery: Findings) -> None:
    if rivals := discovery.formula.rivals:
        symbols = dict(discovery.formula.symbols)
        page.heading("Rival forms")
        page.text(
            f"These fit about as well. The formula above has the weight {discovery.formula.weight:.0%}."
        )
        page.table(["Weight", "Form"], [[f"{one.weight:.0%}", typeset(one.tree, symbols)] for one in rivals])


def _predictions(page: Page, discovery: Findings) -> None:
    targets = discovery.data.targets
    page.heading("Held-out predictions" if discovery.validation else "Predictions on the training rows")
    if classes := targets[0].classes:
        rows = [
            [label, *(f"{count:,}" for count in row), f"{row[position] / max(row.sum(), 1):.1%}"]
            for position, (label, row) in enumerate(zip(classes, confusion(discovery), strict=True))
        ]
        page.table(["True class", *(f"predicted {label}" for label in classes), "Right"], rows)
        if discovery.terms:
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


def _sizes(page: Page, discovery: Findings) -> None:
    show, validation = discovery.metric.format, discovery.validation
    page.heading("Sizes and baselines" if discovery.baselines else "Sizes")
    page.figures(
        plots.plot_sizes(discovery), *([plots.plot_baselines(discovery)] if discovery.baselines else [])
    )
    if discovery.baselines:
        beside = ", ".join(f"{BASELINES[name]} {show(error)}" for name, error in discovery.baselines.items())
        page.text(f"The baselines, on the same folds: {beside}.")
    common = common_equations(discovery)
    rows = [
        [
            count,
            *(_whole(show(score.error)) for score in (train, heldout) if score),
            typeset_formula(formula, omit=common, named=len(formula.equations) > 1),
        ]
        for count, (formula, train, heldout) in discovery.sizes.items()
    ]
    header = ["Terms", "Training", *["Held out"] * bool(validation), "The best formula of this size"]
    page.table(header, rows, marked=list(discovery.sizes).index(discovery.size))
    if validation and "size" not in discovery.origin:
        page.text(
            "In this table every fold is held to the row's size. For the held-out error at the top, "
            "each fold also chose its size, so the two may differ. If you pick the lowest of these errors, "
            "it is a little too hopeful."
        )
    if discovery.comparisons:
        own = [
            [typeset_formula(each.formula), _whole(show(each.error)), each.kind]
            for each in discovery.comparisons
        ]
        page.table(["Your formula", "Error", "How it was scored"], own)


def _terms(page: Page, discovery: Findings) -> None:
    if discovery.terms:
        page.heading("Terms")
        folds = len(discovery.validation.terms) if discovery.validation else 0
        rows = []
        for descriptor, slot, importance, stability in discovery.terms:
            row = [_symbol(discovery, slot)] if slot else []
            row += [
                typeset(term_tree(descriptor), dict(discovery.formula.symbols)),
                _bar(importance, f"{importance:.0%}"),
            ]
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


def _inputs(page: Page, discovery: Findings) -> None:
    data = discovery.data
    page.heading("Columns and their roles")
    page.text(
        "The formula was tested only within these ranges. Correlated inputs can stand in for each other."
    )
    units = data.units | {target.name: target.unit for target in data.targets}
    numbers = data.columns | {target.name: target.values for target in data.targets if not target.classes}
    used = {each.name for each in discovery.formula.inputs}
    meanings = {reading.name: reading.meaning for reading in discovery.readings}
    rows = [
        [
            name,
            f"{role.name}: {role.reason}" if role.reason else role.name,
            typeset_unit(units[name]) if name in units else "",
            meanings.get(name, ""),
            f"{np.nanmin(numbers[name]):.4g} to {np.nanmax(numbers[name]):.4g}" if name in numbers else "",
            "✓" * (name in used),
        ]
        for name, role in data.roles.items()
    ]
    page.table(["Column", "Role", "Unit", "Read as" * bool(meanings), "Range", "In the formula"], rows)
    page.figures(plots.plot_correlations(discovery))


def _exports(page: Page, discovery: Findings) -> None:
    formula = discovery.formula
    page.heading("Take it with you")
    exports: dict[str, Callable[[], str]] = {"Text": formula.text, "LaTeX": formula.latex}
    exports |= {"Python": formula.python, "C": formula.c, "Excel": formula.excel}
    for name, export in exports.items():
        try:
            page.details(name, export())
        except FormulabError as error:
            page.text(f"No {name} form fits: {error}.")


def _repeat(page: Page, discovery: Findings) -> None:
    page.heading("Repeating this run")
    origin = dict(discovery.origin)
    if command := origin.pop("command", None):
        page.code(command)
    rows = {"target": ", ".join(target.name for target in discovery.data.targets), **origin}
    for name in (field.name for field in fields(Settings) if field.name != "checkpoint"):
        value = getattr(discovery.settings, name)
        if value not in (None, ()):
            rows[name] = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    rows["folds"] = str(len(discovery.validation.terms)) if discovery.validation else "none"
    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in PACKAGES)]
    page.table(["Setting", "Value"], [*rows.items(), ("versions", ", ".join(versions))])
    page.text("All other settings were left to their defaults.")


def _symbol(discovery: Findings, name: str) -> Markup:
    return typeset(Name(name), dict(discovery.formula.symbols))


def _bar(share: float, text: str) -> Markup:
    return Markup('<span class="bar"><i style="width: {:.0%}"></i></span>{}').format(share, text)


def _whole(text: str) -> Markup:
    return Markup('<span class="whole">{}</span>').format(text)
