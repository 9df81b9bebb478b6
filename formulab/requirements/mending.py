"""The nearest Model that meets the requirements: with other terms where it must, and then other constants."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from descriptors.factors import sort_key
from descriptors.operators import ADD
from descriptors.tree import ONE, Call, Descriptor, Name, Number, variable, walk

from ..dataset import Dataset
from ..fitting.fit import refit
from ..fitting.loss import Loss
from ..fitting.model import Model, Term, term_values
from ..fitting.objective import Objective, written
from ..fitting.prototype import EXPONENTIAL, PLAIN, RECIPROCAL, Prototype
from ..formula.program import Program
from ..formula.symbolic import written_out
from .kinds import Purity, Requirement, Symmetry, Use
from .pressing import Press
from .rules import Rules

_STANDARD = (PLAIN, EXPONENTIAL, RECIPROCAL)


class Mender:
    """For one target.

    Args:
        kept: The terms that must stay. With None, all must, and none is added.
    """

    def __init__(self, rules: Rules, kept: Collection[Descriptor] | None) -> None:
        self.rules, self._kept = rules, kept
        self._unsuited: dict[Descriptor, list[Requirement]] = {}

    def broken(self, model: Model) -> list[Requirement]:
        impure = not all(self._is_pure(term, model.prototype) for term in model.terms)
        return [*self.rules.of_kind(Purity) * impure, *self.rules.broken(*written(model))]

    def suits(self, term: Term, prototype: Prototype) -> bool:
        """Whether a search should try a term. An asymmetric one may get its mirror image later."""
        return self._is_pure(term, prototype) and not (prototype == PLAIN and self._at_odds(term.descriptor))

    @np.errstate(all="ignore")
    def mended(self, model: Model, data: Dataset, loss: Loss) -> Model | None:
        """The model itself if it meets them, and None if nothing like it does."""
        if not (broken := self.broken(model)):
            return model
        may_change = self._kept is not None and model.prototype in _STANDARD
        if may_change and (changed := self._with_other_terms(model, data, broken)).terms != model.terms:
            if (fitted := refit(data, changed, loss)) is None:
                return None
            model = fitted
        if not all(self._is_pure(term, model.prototype) for term in model.terms):
            return None
        objective, (tree, constants) = Objective(data, model, loss, inner=True), written(model)
        if not Press(self.rules, objective.fit, tree, list(constants)).meet(objective.movable):
            return None
        model = objective.model()
        return _with_terms(model, np.flatnonzero(self._stays(model)).tolist() or [0]) if may_change else model

    def _stays(self, model: Model) -> list[bool]:
        pairs = zip(model.terms, model.coefficients, strict=True)
        return [bool(size) or term.descriptor in (self._kept or ()) for term, size in pairs]

    def _with_other_terms(self, model: Model, data: Dataset, broken: list[Requirement]) -> Model:
        """Without the terms that cannot stay, with mirror images, and with the inputs that it lacks."""
        kept, prototype = self._kept or (), model.prototype
        stays = [
            at
            for at, term in enumerate(model.terms)
            if term.descriptor in kept
            or (
                self._is_pure(term, prototype)
                and (prototype != PLAIN or set(broken).isdisjoint(self._at_odds(term.descriptor)))
            )
        ]
        model = _with_terms(model, stays) if stays else Model(prototype, (Term(ONE),), np.zeros(1))
        for symmetry in (one for one in broken if isinstance(one, Symmetry)):
            columns = [variable(name, data.units[name]) for name in symmetry.columns]
            terms = [
                term if term.descriptor in kept else Term(self._mirrored(term.descriptor, symmetry, columns))
                for term in model.terms
            ]
            model = _without_repeats(replace(model, terms=tuple(terms), exact={}), data)
        for use in (one for one in broken if isinstance(one, Use) and one.column in data.inputs):
            if not any(use.column in term.descriptor.names for term in model.terms):
                longer = (*model.terms, Term(variable(use.column, data.units[use.column])))
                model = replace(model, terms=longer, coefficients=np.r_[model.coefficients, 0.0])
        return model

    def _mirrored(self, descriptor: Descriptor, symmetry: Symmetry, columns: list[Name]) -> Descriptor:
        """The sum of its images under all swaps."""
        if symmetry not in self.rules.broken(written_out(descriptor), {}):
            return descriptor
        images = {
            _swapped(descriptor, dict(zip(columns, order, strict=True)))
            for order in itertools.permutations(columns)
        }
        return reduce(ADD, sorted(images, key=sort_key))

    @np.errstate(all="ignore")
    def _at_odds(self, descriptor: Descriptor) -> list[Requirement]:
        """The requirements that a sum with this term cannot meet."""
        if descriptor not in self._unsuited:
            seen = self.rules.seen(Program([written_out(descriptor)], {}), {})
            self._unsuited[descriptor] = [
                one for one, there in seen if not one.suits(there._replace(size=self._size(descriptor)))
            ]
        return self._unsuited[descriptor]

    def _size(self, descriptor: Descriptor) -> float:
        return float(np.abs(descriptor.evaluate(self.rules.region.data.columns)).max())

    def _is_pure(self, term: Term, prototype: Prototype) -> bool:
        """Whether its constants are pure numbers, if they have to be. Those that the user named are given."""
        if not self.rules.of_kind(Purity):
            return True
        unit, parts = self.rules.unit.absolute, walk(term.descriptor)
        if any(isinstance(part, Number) and part.unit.dimension and not part.label for part in parts):
            return False
        if prototype == EXPONENTIAL:
            return not (unit.dimension or term.descriptor.unit.dimension)
        return (
            prototype.shape(unit).units[prototype.slots[term.slot]].dimension
            == term.descriptor.unit.dimension
        )


def _swapped(descriptor: Descriptor, swaps: Mapping[Descriptor, Descriptor]) -> Descriptor:
    if not (isinstance(descriptor, Call) and descriptor.names):
        return swaps.get(descriptor, descriptor)
    parts = [_swapped(part, swaps) for part in descriptor.arguments]
    return descriptor.operator(*(sorted(parts, key=sort_key) if descriptor.function in "+*" else parts))


def _with_terms(model: Model, positions: list[int]) -> Model:
    exact = {new: model.exact[old] for new, old in enumerate(positions) if old in model.exact}
    return Model(
        model.prototype, tuple(model.terms[at] for at in positions), model.coefficients[positions], exact
    )


def _without_repeats(model: Model, data: Dataset) -> Model:
    """Without each term that only repeats those before it."""
    values = np.nan_to_num(term_values(model.terms, data.columns, len(data)))
    pivots = np.abs(
        np.linalg.qr((values / (np.linalg.norm(values, axis=1)[:, None] + 1e-300)).T).R.diagonal()
    )
    return _with_terms(model, np.flatnonzero(pivots > 1e-9).tolist() or [0])
