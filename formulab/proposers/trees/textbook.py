"""The forms in several inputs that a scientist tries first. Edits of one part at a time seldom reach them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import ONE, Name, Node, Number, call

from ...fitting.solver import solve_linear
from ...tuning import TUNING
from .edits import joined
from .parts import centred_power
from .sketch import Sketchbook, fitted

MOST_INPUTS = 4


def power_laws(book: Sketchbook) -> Iterator[Node]:
    """A product of powers; and the same with one input in an exponential, as a temperature often is."""
    columns = {name: values for name, values in book.columns.items() if values.min() > 0}
    sign = np.sign(np.median(book.true))
    if not 0 < len(columns) < TUNING.most_constants or not sign:
        return
    usable = sign * book.true > 0
    changes = itertools.product(columns, (-1.0, 1.0)) if 1 < len(columns) <= MOST_INPUTS else ()
    for changed, power in [("", 0.0), *changes]:
        powers = {name: power * (name == changed) for name in columns}
        logs = [stretched(columns[name], own) for name, own in powers.items()]
        design = np.array([np.ones(len(book.true)), *logs])
        level, *rates = solve_linear(design[:, usable], np.log(sign * book.true[usable]))
        factors = [log_linear(book, *pair, rate) for pair, rate in zip(powers.items(), rates, strict=True)]
        yield joined("*", fitted(sign * np.exp(level)), *factors)


def rate_laws(book: Sketchbook) -> Iterator[Node]:
    """An input, or a product of two, over 1 + a x + b z + ... or its square (Langmuir, Hinshelwood)."""
    columns = {name: values for name, values in book.columns.items() if values.min() >= 0}
    if not 1 < len(columns) <= MOST_INPUTS:
        return
    below = call("+", ONE, *(call("*", fitted(1 / v.mean()), Name(name)) for name, v in columns.items()))
    tops = [top for size in (1, 2) for top in itertools.combinations(map(Name, columns), size)]
    for top, bottom in itertools.product(tops, (below, call("^", below, Number(2.0)))):
        yield scaled(book, call("/", joined("*", *top), bottom))


def stretched(values: Array, power: float) -> Array:
    """x or 1/x, and for the power 0 the logarithm."""
    return values**power if power else np.log(values / values.mean())


def log_linear(book: Sketchbook, name: str, power: float, rate: float) -> Node:
    """The exponential of `rate` times the stretched input: a decay, an Arrhenius factor or a power."""
    x = Name(name)
    if not power:
        return centred_power(x, book.columns[name], rate)
    ratio = call("/", x, fitted(-1 / rate)) if power > 0 else call("/", fitted(-rate), x)
    return call("exp", call("neg", ratio))


def scaled(book: Sketchbook, *factors: Node) -> Node:
    """Their product, with the coefficient that fits best."""
    values: Array = book.weights * joined("*", *factors).evaluate(book.columns)
    return call("*", fitted(values @ (book.weights * book.true) / (values @ values)), *factors)
