"""Everything that a formula may call: its values, its calculus and its name in each language."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from descriptors.arrays import Array

Rule = Callable[..., Any]


@dataclass(frozen=True)
class Function:
    """One allowed function.

    Attributes:
        value: Takes `out`, as a ufunc does.
        slopes: The derivative in each argument, from the result and the arguments.
        inverses: Each argument, from the result and the other argument. Empty if there is no inverse.
        spellings: Its names in sympy, Python, C and Excel. Printers know the arithmetic themselves.
        keeps_unit: It takes quantities of one dimension. The others take and give pure numbers.
    """

    value: Rule
    slopes: tuple[Rule, ...]
    inverses: tuple[Rule, ...] = ()
    spellings: str = ""
    keeps_unit: bool = False

    def spelling(self, language: str) -> str:
        return self.spellings.split()[("sympy", "python", "c", "excel").index(language)]


def _special(name: str) -> Rule:
    def evaluate(x: Array, out: Array | None = None) -> Array:
        import scipy.special

        return getattr(scipy.special, name)(x, out=out)

    return evaluate


def _unary(value: Rule, slope: Rule, inverse: Rule | None, spellings: str) -> Function:
    return Function(value, (slope,), (inverse,) if inverse else (), spellings)


def _bell(x: Array) -> Array:
    return 2 / math.sqrt(math.pi) * np.exp(-x * x)


FUNCTIONS: dict[str, Function] = {
    "+": Function(np.add, (lambda *_: 1.0,) * 2, (operator.sub,) * 2, keeps_unit=True),
    "*": Function(np.multiply, (lambda r, a, b: b, lambda r, a, b: a), (operator.truediv,) * 2),
    "/": Function(
        np.divide,
        (lambda r, a, b: 1 / b, lambda r, a, b: -r / b),
        (operator.mul, lambda r, a: a / r),
    ),
    "^": Function(
        np.power,
        (lambda r, a, b: b * a ** (b - 1), lambda r, a, b: r * np.log(np.where(a == 0, 1.0, a))),
        (lambda r, b: r ** (1 / b), lambda r, a: np.log(r) / np.log(a)),
    ),
    "neg": Function(np.negative, (lambda *_: -1.0,), (operator.neg,), keeps_unit=True),
    "pi": Function(partial(np.positive, math.pi), ()),
    "sqrt": _unary(np.sqrt, lambda r, x: 0.5 / r, np.square, "sqrt np.sqrt sqrt SQRT"),
    "exp": _unary(np.exp, lambda r, x: r, np.log, "exp np.exp exp EXP"),
    "ln": _unary(np.log, lambda r, x: 1 / x, np.exp, "log np.log log LN"),
    "log10": _unary(
        np.log10, lambda r, x: 1 / (x * math.log(10)), lambda r: 10.0**r, "log np.log10 log10 LOG10"
    ),
    "sin": _unary(np.sin, lambda r, x: np.cos(x), np.arcsin, "sin np.sin sin SIN"),
    "cos": _unary(np.cos, lambda r, x: -np.sin(x), np.arccos, "cos np.cos cos COS"),
    "tan": _unary(np.tan, lambda r, x: 1 + r * r, np.arctan, "tan np.tan tan TAN"),
    "asin": _unary(np.arcsin, lambda r, x: 1 / np.cos(r), np.sin, "asin np.arcsin asin ASIN"),
    "acos": _unary(np.arccos, lambda r, x: -1 / np.sin(r), np.cos, "acos np.arccos acos ACOS"),
    "atan": _unary(np.arctan, lambda r, x: 1 / (1 + x * x), np.tan, "atan np.arctan atan ATAN"),
    "sinh": _unary(np.sinh, lambda r, x: np.cosh(x), np.arcsinh, "sinh np.sinh sinh SINH"),
    "cosh": _unary(np.cosh, lambda r, x: np.sinh(x), np.arccosh, "cosh np.cosh cosh COSH"),
    "tanh": _unary(np.tanh, lambda r, x: 1 - r * r, np.arctanh, "tanh np.tanh tanh TANH"),
    "asinh": _unary(np.arcsinh, lambda r, x: 1 / np.cosh(r), np.sinh, "asinh np.arcsinh asinh ASINH"),
    "acosh": _unary(np.arccosh, lambda r, x: 1 / np.sinh(r), np.cosh, "acosh np.arccosh acosh ACOSH"),
    "atanh": _unary(np.arctanh, lambda r, x: 1 / (1 - x * x), np.tanh, "atanh np.arctanh atanh ATANH"),
    "erf": _unary(_special("erf"), lambda r, x: _bell(x), _special("erfinv"), "erf special.erf erf ERF"),
    "erfc": _unary(
        _special("erfc"), lambda r, x: -_bell(x), _special("erfcinv"), "erfc special.erfc erfc ERFC"
    ),
    "gamma": _unary(
        _special("gamma"), lambda r, x: r * _special("psi")(x), None, "gamma special.gamma tgamma GAMMA"
    ),
    "abs": Function(np.abs, (lambda r, x: np.sign(x),), (np.abs,), "Abs np.abs fabs ABS", keeps_unit=True),
    "min": Function(
        np.minimum,
        (lambda r, a, b: a <= b, lambda r, a, b: a > b),
        (),
        "Min np.minimum formulab_min MIN",
        True,
    ),
    "max": Function(
        np.maximum,
        (lambda r, a, b: a >= b, lambda r, a, b: a < b),
        (),
        "Max np.maximum formulab_max MAX",
        True,
    ),
}


def takes(function: str, count: int) -> bool:
    """Whether `function` can be called on that many arguments."""
    return count >= 2 if function in ("+", "*") else count == len(FUNCTIONS[function].slopes)
