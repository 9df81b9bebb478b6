"""The search takes an input that is always negative as -x. Here that sign goes back into the coefficients."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from descriptors.operators import ADD, DECAY, DISTANCE, DIVIDE, EXP, MULTIPLY, SUBTRACT
from descriptors.tree import Call, Descriptor, Name

from ...fitting.model import Model, Term


def with_plain_signs(model: Model) -> Model:
    """The same model, with -x only where a root or a function needs it, and exp(x)^p as exp(p x)."""
    if model.exact or not model.terms:
        return model
    signs, descriptors = zip(*(_signed(term.descriptor) for term in model.terms), strict=True)
    pairs = zip(signs * model.coefficients, signs, descriptors, strict=True)
    signs, descriptors = zip(
        *(_turned(sign, part) if c < 0 else (sign, part) for c, sign, part in pairs), strict=True
    )
    terms = tuple(
        Term(descriptor, term.slot) for descriptor, term in zip(descriptors, model.terms, strict=True)
    )
    return replace(model, terms=terms, coefficients=model.coefficients * np.array(signs))


def _turned(sign: int, part: Descriptor) -> tuple[int, Descriptor]:
    """A difference of two like functions the other way round, so that its coefficient is positive."""
    match part:
        case Call("-", (Call() as first, Call() as second)) if first.operator is second.operator:
            return -sign, second - first
    return sign, part


def _signed(part: Descriptor) -> tuple[int, Descriptor]:
    """A sign and a descriptor whose product is `part`."""
    if not isinstance(part, Call):
        return 1, part
    operator, last = part.operator, part.arguments[-1]
    if operator is MULTIPLY and isinstance(last, Name) and part == -last:
        return -1, last
    signs, plain = zip(*map(_signed, part.arguments), strict=True)
    if operator in (MULTIPLY, DIVIDE):
        return signs[0] * signs[1], operator(*plain)
    if operator.exponent is not None and isinstance(last, Call) and last.operator in (EXP, DECAY):
        rate = operator.exponent if last.operator is EXP else -operator.exponent
        return 1, (EXP if rate > 0 else DECAY)(float(abs(rate)) * last.arguments[0])
    if operator.exponent is not None and operator.exponent.denominator == 1:
        return signs[0] ** abs(int(operator.exponent)), operator(*plain)
    if operator in (ADD, SUBTRACT):
        adds = (operator is ADD) == (signs[0] == signs[1])
        return signs[0], (ADD if adds else SUBTRACT)(*plain)
    if operator is DISTANCE and signs[0] == signs[1]:
        return 1, operator(*plain)
    return 1, part
