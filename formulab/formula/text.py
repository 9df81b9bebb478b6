"""A formula as plain text, which `Formula.from_text` reads back."""

from __future__ import annotations

from descriptors.tree import Number

from .experiments import MOST_SHOWN, shown
from .infix import digits, expression_text, quote, with_unit, wrap
from .parts import Equations, Experiments

WIDTH = 96


def formula_text(formula: Equations, legend: bool) -> str:
    lines = []
    for equation in formula.equations:
        head = f"{quote(equation.name)} = "
        first, *rest = expression_text.terms(equation.tree)
        lines += wrap([head + first, *rest], WIDTH, " " * min(len(head), 12))
    if formula.classes:
        lines.append(f"# {decision(formula)}")
    if legend:
        named = [
            *formula.outputs,
            *formula.inputs,
            *formula.own_constants,
            *(part for part in formula.definitions if part.unit.powers),
        ]
        # Unless it is listed, e is read as Euler's number.
        if any(part.unit.powers or part.name == "e" for part in named):
            lines += _listed("where", [with_unit(quote(part.name), part.unit) for part in named])
        if any(number.unit.powers or number.error for number in formula.coefficients):
            lines += _listed("coefficients:", [_coefficient(number) for number in formula.coefficients])
        lines += [f"# {quote(name)} is {meaning}" for name, meaning in formula.meanings.items()]
        if formula.experiments:
            lines += [f"# {line}" for line in _table(formula.experiments)]
    return "\n".join(lines)


def _table(experiments: Experiments) -> list[str]:
    count = min(len(experiments.labels), MOST_SHOWN)
    columns = [[shown(text) for text in (experiments.column, *experiments.labels[:count])]]
    columns[0][0] = with_unit(columns[0][0], experiments.unit)
    for own in experiments.constants:
        cells = map(with_error, own.values[:count], own.errors)
        columns.append([with_unit(quote(own.name), own.unit), *cells])
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    left = len(experiments.labels) - count
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)] + [f"and {left:,} more"] * bool(
        left
    )


def decision(formula: Equations) -> str:
    """How a classifier's scores give its label."""
    labels, scores = formula.classes, [quote(output.name) for output in formula.outputs]
    if len(scores) == 1:
        rule = f"{labels[1]!r} if {scores[0]} > {digits(formula.threshold)}, else {labels[0]!r}"
    else:
        pairs = zip(labels, scores, strict=True)
        rule = (
            f"the class of the largest score: {', '.join(f'{label!r} ({score})' for label, score in pairs)}"
        )
    return f"{quote(formula.name)} is {rule}"


def error_digits(error: float) -> str:
    return digits(float(f"{error:.2g}"))


def with_error(value: float, error: float | None) -> str:
    return digits(value) + (f" ± {error_digits(error)}" if error else "")


def _coefficient(number: Number) -> str:
    return with_unit(with_error(number.value, number.error), number.unit)


def _listed(title: str, items: list[str]) -> list[str]:
    first, *rest = [f"{item}," for item in items[:-1]] + items[-1:]
    return wrap([f"{title} {first}", *rest], WIDTH)
