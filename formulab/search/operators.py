"""Which operators a search may use, after the user's additions and bars."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

from descriptors.descriptor import Applied, Descriptor
from descriptors.operators import DECAY, DIVIDE, OPERATORS, Operator

from ..errors import FormulabError
from ..settings import Settings

_POWERS = {"square": Fraction(2), "cube": Fraction(3), "sqrt": Fraction(1, 2), "cbrt": Fraction(1, 3)}
_SYNONYMS = {"ln": "log", "^": "power", "**": "power", "pow": "power", "|a-b|": "abs"}


def check_bars(settings: Settings) -> None:
    known = {*OPERATORS, *_POWERS, "power", *(operator.name for operator in settings.operators)} - {
        DECAY.name
    }
    for name in settings.bar:
        if _SYNONYMS.get(name, name) not in known:
            raise FormulabError(f"there is no operator {name!r} to bar; there are {', '.join(sorted(known))}")


def is_barred(operator: Operator, settings: Settings) -> bool:
    """A bar also covers the operator's disguises: exp(-x) for exp, x^-1 for /, x^(-3/2) for sqrt."""
    names = {"exp" if operator is DECAY else operator.name}
    if (exponent := operator.exponent) is not None:
        names |= {"power"} if abs(exponent) != 1 else set()
        names |= {DIVIDE.name} if exponent < 0 else set()
        for name, barred in _POWERS.items():
            if abs(exponent) == barred or exponent.denominator == barred.denominator > 1:
                names.add(name)
    return any(_SYNONYMS.get(name, name) in names for name in settings.bar)


def permitted(operators: Iterable[Operator], settings: Settings) -> list[Operator]:
    """`operators` and the user's own, less the barred ones."""
    return [operator for operator in (*operators, *settings.operators) if not is_barred(operator, settings)]


def is_permitted(descriptor: Descriptor, settings: Settings) -> bool:
    """Whether a descriptor keeps to the user's bars and depth. Their own descriptors count as inputs."""

    def fits(part: Descriptor, depth: float) -> bool:
        if not isinstance(part, Applied) or part in settings.descriptors:
            return True
        if not part.is_scaling and (depth < 1 or is_barred(part.operator, settings)):
            return False
        return all(fits(argument, depth - (not part.is_scaling)) for argument in part.arguments)

    if settings.depth is None and not settings.bar:
        return True
    return fits(descriptor, float("inf") if settings.depth is None else settings.depth)
