"""A model's weighted residuals on one table: sqrt(weight) times the loss's residual, for each row."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Name, Node, call, map_leaves

from ..dataset import Dataset
from ..formula.arithmetic import total
from .inner import InnerNumbers
from .loss import Loss, observed
from .model import Model, term_values
from .prototype import PLAIN, Prototype
from .solver import Fit, finite, with_derivatives

# No column has such a name.
_TRUE, _SCALE = "\0true", "\0scale"


def _columns(data: Dataset, prototype: Prototype) -> dict[str, Array]:
    prototype.require(data.columns)
    return {**data.columns, _TRUE: observed(data), _SCALE: np.sqrt(data.weights)}


@lru_cache(maxsize=256)
def _residual(tree: Node, loss: Loss) -> Node:
    return call("*", Name(_SCALE), loss.residual(tree, Name(_TRUE)))


@lru_cache(maxsize=1024)
def _filled(tree: Node, slots: tuple[str, ...], terms: tuple[tuple[int, Node], ...]) -> Node:
    """The prototype with a sum of coefficients times terms in each slot."""
    parts = [(slot, call("*", Name(f"\0coefficient{at}"), term)) for at, (slot, term) in enumerate(terms)]
    sums = {Name(name): total(*(part for slot, part in parts if slot == at)) for at, name in enumerate(slots)}
    return map_leaves(tree, lambda leaf: sums.get(leaf, leaf))


def tangent(data: Dataset, prototype: Prototype, loss: Loss, slots: Sequence[Any] | Array) -> Any:
    """The target and weights with which weights·slots - target are the residuals, to first order.

    `slots` has a number or an array for each slot. Rows on which the residual is undefined get zeros.
    """
    columns = _columns(data, prototype) | dict(zip(prototype.slots, slots, strict=True))
    residuals, weights = with_derivatives(_residual(prototype.written, loss), columns, prototype.slots)
    weights = finite(weights)
    with np.errstate(all="ignore"):
        target = sum(weight * slot for weight, slot in zip(weights, slots, strict=True)) - residuals
    present = np.isfinite(target)
    return np.where(present, target, 0.0), weights * present


def slot_fit(data: Dataset, prototype: Prototype, loss: Loss) -> Fit:
    """The residuals as a function of one constant for each slot."""
    tree = _residual(prototype.written, loss)
    fit = Fit.of(tree, _columns(data, prototype), dict.fromkeys(prototype.slots, 1.0))
    fit.limits = prototype.limits
    return fit


def tree_fit(data: Dataset, tree: Node, constants: Mapping[str, float], loss: Loss) -> Fit:
    """The residuals of a written tree, as a function of the names that are `constants`."""
    return Fit.of(_residual(tree, loss), _columns(data, PLAIN), constants)


def written(model: Model) -> tuple[Node, dict[str, float]]:
    """The model as one written tree, and its numbers by name, in the order of an inner `Objective`."""
    inner, prototype = InnerNumbers([term.descriptor for term in model.terms]), model.prototype
    slots = tuple((term.slot, inner.lifted(at)) for at, term in enumerate(model.terms))
    constants = {f"\0coefficient{at}": value for at, value in enumerate(model.coefficients)}
    constants |= zip(inner.names, inner.values, strict=True)
    return _filled(prototype.written, prototype.slots, slots), constants


class Objective:
    """The residuals as a function of the coefficients and then, with `inner`, of the numbers in the terms.

    Attributes:
        fitted: Marks the numbers that the data have set: all but the exact coefficients.
        movable: Marks those of them that a refit may move.
    """

    def __init__(self, data: Dataset, model: Model, loss: Loss, inner: bool = False) -> None:
        self._model, prototype, terms = model, model.prototype.giving(data.target.unit.absolute), model.terms
        self._inner = InnerNumbers([term.descriptor for term in terms] if inner else [])
        columns = _columns(data, prototype)
        if self._inner.names:
            parts = [self._inner.lifted(at) for at in range(len(terms))]
        else:
            parts = [Name(f"\0term{at}") for at in range(len(terms))]
            columns |= {
                f"\0term{at}": row for at, row in enumerate(term_values(terms, data.columns, len(data)))
            }
        slots = tuple((term.slot, part) for term, part in zip(terms, parts, strict=True))
        constants = {f"\0coefficient{at}": value for at, value in enumerate(model.coefficients)}
        constants |= zip(self._inner.names, self._inner.values, strict=True)
        self.fit = Fit.of(
            _residual(_filled(prototype.written, prototype.slots, slots), loss), columns, constants
        )
        if (limits := prototype.limits) is not None:
            self.fit.limits = np.tile([[-np.inf], [np.inf]], len(constants))
            self.fit.limits[:, : len(terms)] = limits[:, [term.slot for term in terms]]
        self.fitted = np.ones(len(constants), dtype=bool)
        self.fitted[list(model.exact)] = False
        self.movable = self.fitted & np.r_[np.ones(len(terms), dtype=bool), self._inner.is_constant]

    def model(self, errors: Array | None = None) -> Model:
        """The model at the present numbers. Its inner constants carry their `errors`, if those are given."""
        values, terms = self.fit.values, self._model.terms
        if self._inner.names:
            inner = values[len(terms) :], None if errors is None else errors[len(terms) :]
            terms = tuple(
                replace(t, descriptor=self._inner.rebuilt(at, *inner)) for at, t in enumerate(terms)
            )
        return replace(self._model, terms=terms, coefficients=values[: len(terms)])
