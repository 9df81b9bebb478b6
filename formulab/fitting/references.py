"""Constants that a coefficient can take up: a term's own scale, and the reference value of a logarithm."""

from __future__ import annotations

import math
from dataclasses import replace

from descriptors.operators import DIVIDE, LOG, MULTIPLY
from descriptors.tree import ONE, Call, Descriptor, Number, walk

from .inner import is_fitted
from .model import Model, Term


def with_round_references(model: Model) -> Model:
    """The same predictions, with no fitted factor in a term, and each x0 of an ln(x/x0) a power of ten."""
    terms, coefficients = list(model.terms), model.coefficients.astype(float)
    for position, term in enumerate(model.terms):
        if position not in model.exact:
            scale, rest = _without_scale(term.descriptor, term.descriptor)
            if rest != term.descriptor and rest != ONE and 0 < abs(scale) < math.inf:
                terms[position] = term = Term(rest, term.slot)
                coefficients[position] *= scale
        intercept = Term(ONE, term.slot)
        if intercept not in terms or terms.index(intercept) in model.exact:
            continue
        match term.descriptor:
            case Call(operator=outer, arguments=(Call(operator=inner, arguments=(part, x0)),)) if (
                (outer, inner) == (LOG, DIVIDE) and isinstance(x0, Number) and is_fitted(x0) and x0.value > 0
            ):
                decades = round(math.log10(x0.value))
                value = 1.0 if abs(decades) <= 4 else 10.0**decades
                bare = value == 1 and not x0.unit.powers
                terms[position] = Term(LOG(part if bare else part / Number(value, x0.unit)), term.slot)
                coefficients[terms.index(intercept)] += coefficients[position] * math.log(value / x0.value)
    return replace(model, terms=tuple(terms), coefficients=coefficients)


def _without_scale(part: Descriptor, term: Descriptor) -> tuple[float, Descriptor]:
    """A number, and what it multiplies to give `part`. A constant that stands twice in `term` stays."""
    if isinstance(part, Number) and is_fitted(part) and sum(other == part for other in walk(term)) == 1:
        return part.value, ONE
    if not isinstance(part, Call) or part.factors:
        return 1.0, part
    if part.operator in (MULTIPLY, DIVIDE):
        (a, first), (b, second) = (_without_scale(argument, term) for argument in part.arguments)
        if part.operator is MULTIPLY:
            return a * b, first if second == ONE else second if first == ONE else MULTIPLY(first, second)
        return a / b if b else math.inf, first if second == ONE else DIVIDE(first, second)
    if part.operator.exponent is not None:
        scale, base = _without_scale(part.arguments[0], term)
        if 1e-15 < scale < 1e15 and abs(part.operator.exponent) < 20:
            return scale ** float(part.operator.exponent), ONE if base == ONE else part.operator(base)
    return 1.0, part
