"""Round reference values for logarithms."""

from __future__ import annotations

import math
from dataclasses import replace

from descriptors.operators import DIVIDE, LOG
from descriptors.tree import ONE, Call, Number

from .inner import is_fitted
from .model import Model, Term


def with_round_references(model: Model) -> Model:
    """The same predictions, with the x0 of each ln(x/x0) a power of ten. The intercept takes up the rest."""
    terms, coefficients = list(model.terms), model.coefficients.astype(float)
    for position, term in enumerate(model.terms):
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
