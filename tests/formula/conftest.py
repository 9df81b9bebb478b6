"""Seeded random formulas with awkward names, beside the values that plain numpy gives them."""

import random
from typing import NamedTuple

import numpy as np
import pytest

from formulab.formula.formula import Formula
from formulab.formula.infix import quote

NAMES = [
    *[
        "E",
        "I",
        "N",
        "S",
        "e",
        "pi",
        "lambda",
        "gamma",
        "exp",
        "np",
        "int",
        "y0",
        "NAN",
        "M_PI",
        "where",
        "x",
        "x_1",
    ],
    *[
        "band gap",
        "band_gap",
        "% yield",
        "ρ",
        "ΔH_f",
        "µ",
        "温度",
        "圧力",
        "é",
        "x²",
        "2θ",
        "a'b",
        'say "hi"',
        "a`b",
    ],
    *["two\nlines", "*/", "??/", "=cmd", "\\input{x}", "$&#_^~{", "a\\", "__import__('os')", "-", "\u202e"],
]
UNITS = ["", "eV", "g/cm^3", "%", "degC", "Å", "μm^0.4"]
SHAPES = [
    ("({} + {})", lambda a, b: a + b),
    ("({} - {})", lambda a, b: a - b),
    ("({}*{})", lambda a, b: a * b),
    ("({}/{})", lambda a, b: a / b),
    ("(-{}^2 + -1*{})", lambda a, b: -(a**2) - b),
    ("(abs({})^(1/3)*-{})", lambda a, b: abs(a) ** (1 / 3) * -b),
    ("(abs({})^-0.4)^sin({})", lambda a, b: (abs(a) ** -0.4) ** np.sin(b)),
    ("(1/2*{} - (pi - {}))", lambda a, b: a / 2 - (np.pi - b)),
    ("(exp(-tanh({})^2)/sqrt(1 + {}^2))", lambda a, b: np.exp(-(np.tanh(a) ** 2)) / np.sqrt(1 + b**2)),
    ("(max({}, 1)*log10(2 + atan({})))", lambda a, b: np.maximum(a, 1) * np.log10(2 + np.arctan(b))),
]


class Case(NamedTuple):
    formula: Formula
    columns: dict
    expected: np.ndarray


def make_case(seed):
    chance = random.Random(seed)
    # The first name goes round, so that as many seeds as names cover them all.
    first = NAMES[seed % len(NAMES)]
    target, part, *others = chance.sample([name for name in NAMES if name != first], 4)
    columns = {name: np.array([chance.uniform(0.5, 2) for _ in range(3)]) for name in (first, *others)}

    def grow(depth):
        if depth == 0:
            name, number = chance.choice(list(columns)), chance.choice([1.5e-7, 0.046, -2.5, 3, 1])
            return f"({number}*{quote(name)} + 0.1)", number * columns[name] + 0.1
        (shape, value), (left, a), (right, b) = chance.choice(SHAPES), grow(depth - 1), grow(depth - 1)
        return f"({shape.format(left, right)})", value(a, b)

    (main, a), (defined, b) = grow(2), grow(1)
    text = f"{quote(target)} = -{quote(first)}^2 + {main} - {quote(part)}\n{quote(part)} = {defined}"
    units = {name: chance.choice(UNITS) for name in (target, *columns)}
    formula = Formula.from_text(text, units, empirical=True, source=first)
    used = {column.name: columns[column.name] for column in formula.inputs}
    return Case(formula, used, -(columns[first] ** 2) + a - b)


@pytest.fixture(scope="session")
def case_of():
    return make_case


@pytest.fixture(scope="session")
def cases():
    return [make_case(seed) for seed in range(len(NAMES))]
