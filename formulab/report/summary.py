"""A result in plain text, to be read in ten seconds."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len

from ..formula.infix import expression_text, wrap
from ..table.names import listing
from .constants import error_text, goodness_text, shortened, value_text
from .facts import (
    BASELINES,
    cautions,
    common_equations,
    confusion,
    counted,
    findings_in_words,
    interval,
    one_line,
    r2_text,
    rival_texts,
    scope,
    target_table,
    weight_text,
)
from .worst import worst_rows

if TYPE_CHECKING:
    from ..validation.constants import Constant
    from ..validation.findings import Findings

WIDTH = 100
SHOWN_RIVALS = SHOWN_WORST = 3
SHOWN_EXPERIMENTS = 8


def summary(discovery: Findings) -> str:
    parts = [
        [f"Formula of {counted(discovery.size, 'term')} ({scope(discovery)})"],
        _equations(discovery),
        _constants("Constants, with their standard errors", discovery.constants),
        _constants("Derived from them", discovery.derived),
        textwrap.wrap(" ".join(findings_in_words(discovery)), WIDTH),
        _rivals(discovery),
        _roles(discovery),
        _errors(discovery),
        _by_target(discovery),
        _worst(discovery),
        _sizes(discovery),
        [
            textwrap.fill(f"Note: {note}", WIDTH, subsequent_indent="  ", break_long_words=False)
            for note in cautions(discovery)
        ],
    ]
    return "\n\n".join(text for lines in parts if (text := "\n".join(lines)))


def aligned(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> list[str]:
    """Indented columns. Those at the positions in `right` end flush."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(position: int, cell: str) -> str:
        space = " " * (widths[position] - cell_len(cell))
        return space + cell if position in right else cell + space

    return ["  " + "  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]


def _equations(discovery: Findings) -> list[str]:
    """With the units of their names. The constants have a table of their own."""
    equations, legend = discovery.formula.text(legend=False), discovery.formula.text()
    units = re.split(r"\n(?:coefficients:|# )", legend.removeprefix(equations))[0]
    meanings = [f"{name} is {meaning}" for name, meaning in discovery.formula.meanings.items()]
    return [f"  {line}" for line in (*(equations + units).splitlines(), *meanings)]


def _constants(title: str, constants: Sequence[Constant]) -> list[str]:
    shown, remark = shortened(constants, SHOWN_EXPERIMENTS)
    rows = [
        [
            one.name if one.label is None else f"{one.name} ({_cut(one.label, 40)})",
            value_text(one),
            error_text(one),
            str(one.unit),
        ]
        for one in shown
    ]
    return [title, *aligned(rows, right=[1]), *[f"  {remark}"] * bool(remark)] if rows else []


def _rivals(discovery: Findings) -> Iterator[str]:
    if rivals := rival_texts(discovery.formula):
        yield f"Rival forms, by weight (the formula above has {weight_text(discovery.formula.weight)})"
        for weight, text in rivals[:SHOWN_RIVALS]:
            yield f"  {weight_text(weight):>4}  " + f"\n{'':12}".join(_wrapped(text, WIDTH - 12))


def _roles(discovery: Findings) -> Iterator[str]:
    by_role: dict[str, list[str]] = {role: [] for role in ("target", "input")}
    for name, role in discovery.data.roles.items():
        by_role.setdefault(role.name, []).append(f"{name} ({role.reason})" if role.reason else name)
    yield "Roles of the columns"
    width = 2 + max(map(len, by_role))
    for title, names in by_role.items():
        yield from textwrap.wrap(
            listing(names), WIDTH, initial_indent=f"  {title:{width}}", subsequent_indent=" " * (2 + width)
        )
    yield from textwrap.wrap(discovery.data.grouping, WIDTH, initial_indent="  ", subsequent_indent="  ")


def _errors(discovery: Findings) -> Iterator[str]:
    show, validation = discovery.metric.format, discovery.validation
    rows = [("training", show(discovery.train_error), "" if validation else "no rows were held out")]
    if validation:
        folds = f"the whole search repeated in {len(validation.terms)} folds"
        rows.insert(0, ("held out", show(validation.score.error), folds))
    for name, error in reversed(discovery.baselines.items()):
        rows.append((BASELINES[name], show(error), "baseline, held out"))
    for own in discovery.comparisons:
        first, *rest = _wrapped(expression_text(own.formula.outputs[0].tree), 64)
        rows += [
            ("your formula", show(own.error), first),
            *(("", "", line) for line in (*rest, f"({own.kind})")),
        ]
    yield f"Error, as {discovery.metric.name}"
    yield from aligned(rows, right=[1])
    if r2 := r2_text(discovery):
        yield f"  R²: {r2}"
    if discovery.goodness:
        yield f"  {goodness_text(discovery.goodness)}; the error bars weigh the rows"
    if spread := interval(discovery):
        yield f"  90% prediction interval: {spread}"


def _by_target(discovery: Findings) -> list[str]:
    targets = discovery.data.targets
    if len(targets) > 1:
        header, rows = target_table(discovery)
    elif 0 < len(labels := list(map(str, targets[0].classes))) <= 8:
        header = [f"true \\ {'held-out' if discovery.validation else 'training'} prediction", *labels]
        rows = [[label, *map(str, row)] for label, row in zip(labels, confusion(discovery), strict=True)]
    else:
        return []
    return aligned([header, *rows], right=range(1, len(header)))


def _worst(discovery: Findings) -> list[str]:
    rows = [[_cut(one.row, 44), *one.texts] for one in worst_rows(discovery)[:SHOWN_WORST]]
    kind = "held out" if discovery.validation else "in training"
    return [f"The worst rows, {kind}", *aligned([["", "true", "predicted"], *rows], right=(1, 2))] * bool(
        rows
    )


def _sizes(discovery: Findings) -> Iterator[str]:
    if len(discovery.sizes) < 2:
        return
    show, common = discovery.metric.format, common_equations(discovery)
    rows = [["terms", "training", *["held out"] * bool(discovery.validation), ""]]
    for count, (formula, train, heldout) in discovery.sizes.items():
        errors = [show(score.error) for score in (train, heldout) if score]
        mark = "* " * (count == discovery.size)
        first, *rest = _wrapped(one_line(formula, common), WIDTH - 32)
        rows += [
            [f"{mark}{count}", *errors, first],
            *([""] * (1 + len(errors)) + [f"  {line}"] for line in rest),
        ]
    yield "The best formula of each size (* is shown above)"
    yield from aligned(rows, right=range(len(rows[0]) - 1))


def _wrapped(formula: str, width: int) -> list[str]:
    """Lines that break before a sign."""
    return wrap(re.split(r"(?<=;) | (?=[+-] )", formula), width, "")


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."
