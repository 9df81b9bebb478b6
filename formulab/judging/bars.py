"""Which operators a search may use, after the user's additions and bars."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

from descriptors.operators import DIVIDE, FUNCTIONS, OPERATORS, POWER, Operator
from descriptors.tree import Call, Descriptor

from ..errors import FormulabError
from ..settings import Settings

_POWERS = {"square": Fraction(2), "cube": Fraction(3), "sqrt": Fraction(1, 2), "cbrt": Fraction(1, 3)}


def check_bars(settings: Settings) -> None:
    known = {name for operator in (*OPERATORS.values(), *settings.operators) for name in _names(operator)}
    listed = sorted(
        {*FUNCTIONS, *_POWERS, "-", "power", *(own.name for own in settings.operators)} - {"neg", "pi"}
    )
    for name in settings.bar:
        if name not in {*known, *_POWERS}:
            raise FormulabError(f"there is no operator {name!r} to bar; there are {', '.join(listed)}")


def _names(operator: Operator) -> set[str]:
    """Its own names, and those of what it is in disguise: exp(-x) is an exp, x^-1 a /, x^(-3/2) a sqrt."""
    names = {operator.name, *operator.aliases}
    if (exponent := operator.exponent) is not None:
        names |= _names(POWER) if abs(exponent) != 1 else set()
        names |= {DIVIDE.name} if exponent < 0 else set()
        for name, barred in _POWERS.items():
            if abs(exponent) == barred or exponent.denominator == barred.denominator > 1:
                names.add(name)
    return names


def is_barred(operator: Operator, settings: Settings) -> bool:
    return bool(settings.bar) and not _names(operator).isdisjoint(settings.bar)


def permitted(operators: Iterable[Operator], settings: Settings) -> list[Operator]:
    """`operators` and the user's own, less the barred ones."""
    return [operator for operator in (*operators, *settings.operators) if not is_barred(operator, settings)]


def is_permitted(descriptor: Descriptor, settings: Settings) -> bool:
    """Whether a descriptor keeps to the user's bars and depth. Their own descriptors count as inputs."""

    def fits(part: Descriptor, depth: float) -> bool:
        if not isinstance(part, Call) or part in settings.descriptors:
            return True
        if not part.is_scaling and (depth < 1 or is_barred(part.operator, settings)):
            return False
        return all(fits(argument, depth - (not part.is_scaling)) for argument in part.arguments)

    if settings.depth is None and not settings.bar:
        return True
    return fits(descriptor, float("inf") if settings.depth is None else settings.depth)
