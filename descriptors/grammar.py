"""Grammars: which operators a pool applies to which of its members, series by series."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from .errors import FormulabError
from .operators import ADD, DECAY, DISTANCE, DIVIDE, EXP, LOG, MULTIPLY, SUBTRACT, Operator, power

FIRST = "A"


@dataclass(frozen=True, init=False)
class Rule:
    """An operator, and for each of its arguments the series that it is drawn from.

    `Rule(DIVIDE, "A", ["A", "B"])` divides each member of A by each member of A and B.
    """

    operator: Operator
    operands: tuple[tuple[str, ...], ...]

    def __init__(self, operator: Operator, *operands: str | Sequence[str]) -> None:
        if len(operands) != operator.arity or operator.arity not in (1, 2):
            raise FormulabError(
                f"'{operator.name}' takes {operator.arity} arguments and its rule names {len(operands)}; "
                "a pool applies operators of one or two"
            )
        object.__setattr__(self, "operator", operator)
        names = tuple((names,) if isinstance(names, str) else tuple(names) for names in operands)
        object.__setattr__(self, "operands", names)


@dataclass(frozen=True)
class Series:
    """One step of a pool's growth. No member has more than `max_complexity` operators."""

    name: str
    rules: Sequence[Rule]
    max_complexity: int | None = None


# The descriptors that a pool starts from are series A.
Grammar: TypeAlias = Sequence[Series]

_EXPONENTS = ("-1", "2", "1/2", "3", "1/3", "-2", "-1/2")
DEFAULT_OPERATORS = (
    *(power(Fraction(exponent)) for exponent in _EXPONENTS),
    *(LOG, EXP, DECAY, MULTIPLY, DIVIDE, ADD, SUBTRACT, DISTANCE),
)


def layer(name: str, operators: Sequence[Operator], newest: Sequence[str], older: Sequence[str]) -> Series:
    """Every application of `operators` that has an argument from the `newest` series."""
    rules = []
    for operator in operators:
        if operator.arity == 1:
            rules.append(Rule(operator, newest))
            continue
        rules.append(Rule(operator, newest, [*older, *newest]))
        if older and not operator.symmetric:
            rules.append(Rule(operator, older, newest))
    return Series(name, rules)


def layers(depth: int, operators: Sequence[Operator] = DEFAULT_OPERATORS) -> Grammar:
    """Series B, C, ...: all descriptors of up to `depth` layers of operators, as SISSO's rungs are."""
    names = [chr(ord(FIRST) + index) for index in range(depth + 1)]
    return [layer(names[top], operators, [names[top - 1]], names[: top - 1]) for top in range(1, depth + 1)]


SQUARE_SUM = Operator("a^2+b^2", lambda a, b: a**2 + b**2, lambda a, _: a**2, "alike", symmetric=True)
SQUARE_DIFFERENCE = Operator("a^2-b^2", lambda a, b: a**2 - b**2, lambda a, _: a**2, "alike", symmetric=True)


def paper_series() -> Grammar:
    """Series B to D of Liu et al. 2019 (Sci. Technol. Adv. Mater. 20, 1090), Table 1."""
    pairs = (ADD, SUBTRACT, MULTIPLY, DIVIDE, SQUARE_SUM, SQUARE_DIFFERENCE)
    tenths = [Fraction(tenth, 10) for tenth in range(-9, 10) if tenth]
    return [
        Series("B", [Rule(operator, "A", "A") for operator in pairs]),
        Series("C", [Rule(MULTIPLY, "A", "B"), Rule(DIVIDE, ["A", "B"], ["A", "B"])]),
        Series("D", [Rule(power(exponent), ["A", "B", "C"]) for exponent in tenths]),
    ]
