"""Figures and phrases that the summary, the report and the plots share."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Call, Node, Number, inline

from ..errors import FormulabError
from ..fitting.loss import one_target
from ..fitting.sampling import sample
from ..formula.arithmetic import operands, signed
from ..formula.infix import expression_text, quote
from ..formula.parts import Equation
from ..formula.program import Program
from ..formula.symbolic import term_tree
from ..shapes.recognition import shapes_in
from ..validation.scores import Score, columns_for, mean_prediction, metric_of, score, target_scales
from ..validation.terms import TermSummary, correlation

if TYPE_CHECKING:
    from ..formula.formula import Formula
    from ..validation.findings import Findings

BASELINES = {"mean": "constant", "linear": "linear fit", "gpr": "Gaussian process"}
# Rounding leaves a printed term at least this well correlated with the fitted one.
_SAME = 0.9999


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def weight_text(weight: float) -> str:
    return f"{weight:.0%}" if 0.01 <= weight <= 0.99 else f"{weight:.1%}"


def scope(discovery: Findings) -> str:
    """What was searched, such as `82 rows, 7 inputs, 400,000 candidates, 3.1 s`."""
    data = discovery.data
    groups = "" if data.groups is None else f" in {counted(int(data.blocks.max()) + 1, 'group')}"
    parts = counted(len(data.inputs), "input"), counted(discovery.candidates, "candidate")
    return f"{counted(len(data), 'row')}{groups}, {', '.join(parts)}, {discovery.seconds:.1f} s"


def common_equations(discovery: Findings) -> list[Equation]:
    """What the formulas of all sizes share, such as a prototype. A list of the sizes need not repeat it."""
    first, *others = (size.formula.equations for size in discovery.sizes.values())
    return [part for part in first if others and all(part in each for each in others)]


def one_line(formula: Formula, omit: Collection[Equation] = ()) -> str:
    parts = [part for part in formula.equations if part not in omit]
    return "; ".join(
        f"{quote(part.name)} = " * (len(parts) > 1) + expression_text(part.tree) for part in parts
    )


def rival_texts(formula: Formula) -> list[tuple[float, str]]:
    """Each rival's weight and equation."""
    return [(one.weight, f"{quote(formula.name)} = {expression_text(one.tree)}") for one in formula.rivals]


def shape_names(discovery: Findings) -> list[str]:
    """The known shapes in the formula, such as `Gaussian peak in x`."""
    found = (pair for term in discovery.terms for pair in shapes_in(term.descriptor))
    return list(dict.fromkeys(f"{shape.name} in {', '.join(sorted(x.names))}" for shape, x in found))


def findings_in_words(discovery: Findings) -> list[str]:
    """The verdict, the shapes and the noise, a sentence each."""
    sentences = [discovery.verdict.text]
    if shapes := shape_names(discovery):
        sentences.append(f"Shape{'s' * (len(shapes) > 1)}: {'; '.join(shapes)}.")
    if discovery.noise.spares_misprints and discovery.verdict.kind in ("single", "several"):
        is_found = discovery.settings.loss == "auto" and not discovery.settings.is_curve_fit
        sentences.append(f"The noise is {'taken to be ' * (not is_found)}{discovery.noise.name}.")
    elif discovery.noise.name != "additive":
        sentences.append(f"The fit takes the noise to be {discovery.noise.name}.")
    return sentences


def cautions(discovery: Findings) -> list[str]:
    """What a reader must not miss."""
    terms = printed_terms(discovery) if any(term.is_unstable for term in discovery.terms) else []
    shaky = [tree for term, tree in terms if term.is_unstable]
    unstable = (
        f"Unstable terms, which fewer than half of the folds chose: {', '.join(map(expression_text, shaky))}"
    )
    return [*discovery.notes, *[unstable] * bool(shaky)]


@np.errstate(all="ignore")
def printed_terms(discovery: Findings, with_symbols: bool = False) -> list[tuple[TermSummary, Node]]:
    """Each term, with the part of the formula that it became. Writing may have scaled or shifted it."""
    formula, data = discovery.symbolic, sample(discovery.data, 200)
    shared = {
        one.name: Number(one.value, coefficient=True) for one in discovery.constants if one.label is None
    }
    parts = [part for part in _summands(formula) if part.names & data.columns.keys()]
    numbers = [inline(part, shared) for part in parts]
    values = Program(numbers, formula.defined | shared).tabulate(
        columns_for(discovery.formula, data), (len(data),)
    )
    found = []
    for term in discovery.terms:
        own = term.descriptor.evaluate(data.columns) + np.zeros(len(data))
        alike = np.nan_to_num([abs(correlation(own, each)) for each in values])
        is_printed = alike.max(initial=0) > _SAME
        tree = (
            (parts if with_symbols else numbers)[alike.argmax()] if is_printed else term_tree(term.descriptor)
        )
        found.append((term, signed(tree)[1] if is_printed and not with_symbols else tree))
    return found


def _summands(formula: Formula) -> Iterator[Node]:
    """The outermost terms of each equation, also within an exponential that closes it."""
    # The scores of all classes have the same terms.
    for equation in (*formula.outputs[: 1 if formula.classes else None], *formula.definitions):
        for term in operands(equation.tree, "+"):
            yield term
            last = operands(term, "*")[-1]
            if isinstance(last, Call) and last.function == "exp":
                yield from operands(last.arguments[0], "+")


def best_baseline(discovery: Findings) -> tuple[str, float] | None:
    errors = [(BASELINES[name], error) for name, error in discovery.baselines.items() if error == error]
    return min(errors, key=lambda pair: pair[1], default=None)


def r2_text(discovery: Findings) -> str:
    """With as many digits as tell it from 1."""

    def text(value: float) -> str:
        return f"{value:.{int(np.clip(2 - np.log10(max(1 - value, 1e-9)), 3, 6))}f}"

    return ", ".join(f"{text(value)} {kind}" for kind, value in discovery.r2.items() if np.isfinite(value))


def shown_score(discovery: Findings) -> Score:
    """Held out if there was a validation."""
    return discovery.validation.score if discovery.validation else discovery.train


def target_table(discovery: Findings) -> tuple[list[str], list[list[str]]]:
    """Each target's errors, in its own unit."""
    scores = {"training": discovery.train}
    if validation := discovery.validation:
        scores["held out"] = validation.score
        scores |= {BASELINES[name]: each for name, each in validation.baselines.items()}
    rows = []
    for position, target in enumerate(discovery.data.targets):
        metric = metric_of(one_target(discovery.data, position), discovery.noise.loss)
        rows.append([target.name, *(metric.format(each.by_target[target.name]) for each in scores.values())])
    return ["target", *scores], rows


def interval(discovery: Findings) -> str:
    """How far the truth lies from a prediction, nine times in ten. Empty if that is not known."""
    formula = discovery.formula
    if len(formula.calibrations) != 1:
        return ""
    (calibration,) = formula.calibrations
    if calibration.floor is not None:
        share = calibration.size(0.9)
        return f"±{100 * share:.3g}% (at least ±{discovery.metric.format(share * calibration.floor)})"
    centre = np.array(float(calibration.relative))
    low, high = (float(end - centre) for end in calibration.around(centre, formula.unit.absolute, 0.9))
    show = discovery.metric.format
    kelvin = " (in kelvin)" * bool(formula.unit.offset)
    return f"{show(low)} to +{show(high)}{kelvin}" if calibration.relative else f"±{show(high)}"


def group_errors(discovery: Findings) -> dict[str, float]:
    """Each group's error, the worst first."""
    data, loss = discovery.data, discovery.noise.loss
    if data.groups is None:
        raise FormulabError("the table has no groups")
    predicted, fallback, errors = shown_score(discovery).predicted, mean_prediction(data), {}
    order = np.argsort(data.groups, kind="stable")
    codes, starts = np.unique(data.groups[order], return_index=True)
    # Only the targets enter a score, and taking every column for each of many groups would be slow.
    bare, scales = replace(data, columns={}, groups=None, replicates=None), target_scales(data, loss)
    for code, rows in zip(codes, np.split(order, starts[1:]), strict=True):
        errors[data.group_labels[code]] = score(
            bare.take(rows), loss, predicted[:, rows], fallback, scales
        ).error
    return dict(sorted(errors.items(), key=lambda item: -item[1]))


def confusion(discovery: Findings) -> Array:
    """How many rows of each true class (rows) were given each class (columns)."""
    target, predicted = discovery.data.target, shown_score(discovery).predicted[0]
    counts, known = np.zeros((len(target.classes),) * 2, dtype=int), np.isfinite(predicted)
    np.add.at(counts, (target.values[known].astype(int), predicted[known].astype(int)), 1)
    return counts
