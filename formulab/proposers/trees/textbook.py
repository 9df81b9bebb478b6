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

_MOST_INPUTS = 4


def power_laws(book: Sketchbook) -> Iterator[Node]:
    """A product of powers; and the same with one input in an exponential, as a temperature often is."""
    columns = {name: values for name, values in book.columns.items() if values.min() > 0}
    sign = np.sign(np.median(book.true))
    if not 0 < len(columns) < TUNING.most_constants or not sign:
        return
    usable = sign * book.true > 0
    changes = itertools.product(columns, (-1.0, 1.0)) if 1 < len(columns) <= _MOST_INPUTS else ()
    for changed, power in [("", 0.0), *changes]:
        logs = [v**power if name == changed else np.log(v / v.mean()) for name, v in columns.items()]
        design = np.array([np.ones(len(book.true)), *logs])
        level, *rates = solve_linear(design[:, usable], np.log(sign * book.true[usable]))
        factors = [
            _exponential(Name(name), rate, power)
            if name == changed
            else centred_power(Name(name), values, rate)
            for (name, values), rate in zip(columns.items(), rates, strict=True)
        ]
        yield joined("*", fitted(sign * np.exp(level)), *factors)


def rate_laws(book: Sketchbook) -> Iterator[Node]:
    """An input, or a product of two, over 1 + a x + b z + ... or its square (Langmuir, Hinshelwood)."""
    columns = {name: values for name, values in book.columns.items() if values.min() >= 0}
    if not 1 < len(columns) <= _MOST_INPUTS:
        return
    below = call("+", ONE, *(call("*", fitted(1 / v.mean()), Name(name)) for name, v in columns.items()))
    tops = [top for size in (1, 2) for top in itertools.combinations(map(Name, columns), size)]
    for top, bottom in itertools.product(tops, (below, call("^", below, Number(2.0)))):
        yield _scaled(call("/", joined("*", *top), bottom), book)


def _exponential(x: Name, rate: float, power: float) -> Node:
    ratio = call("/", x, fitted(-1 / rate)) if power > 0 else call("/", fitted(-rate), x)
    return call("exp", call("neg", ratio))


def _scaled(tree: Node, book: Sketchbook) -> Node:
    values: Array = book.weights * tree.evaluate(book.columns)
    return call("*", fitted(values @ (book.weights * book.true) / (values @ values)), tree)
