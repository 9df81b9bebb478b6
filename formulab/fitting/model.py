"""A prototype whose slots are sums of descriptors, with their coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.tree import ONE, Descriptor, Name, Node, walk

from ..dataset import Dataset
from ..formula.arithmetic import operands, signed
from .inner import fitted_parts
from .loss import Loss
from .prototype import Prototype

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True)
class Term:
    """A descriptor in one slot of a prototype. `ONE` is that slot's intercept."""

    descriptor: Descriptor
    slot: int = 0


@dataclass(frozen=True, eq=False)
class Model:
    """What a search works on. It predicts the target in its absolute unit: kelvin for Celsius.

    Attributes:
        coefficients: One for each term. A slot without terms is zero.
        exact: By position, the coefficients that are exact numbers such as 1/2 or 4*pi.
    """

    prototype: Prototype
    terms: tuple[Term, ...]
    coefficients: Array
    exact: dict[int, sympy.Expr] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The number of terms, without the intercepts."""
        return sum(term.descriptor != ONE for term in self.terms)

    @property
    def numbers(self) -> int:
        """How many numbers the data have set: coefficients, inner constants and odd exponents."""
        return sum(1 + len(fitted_parts(term.descriptor)) for term in self.terms) - len(self.exact)

    def slot_values(self, columns: Columns) -> Array:
        """Each slot at each row: slots x rows."""
        with np.errstate(all="ignore"):
            shares = membership(self.terms, self.prototype) * self.coefficients
            return shares @ term_values(self.terms, columns)

    def predict(self, columns: Columns) -> Array:
        return self.prototype.value(columns, self.slot_values(columns))

    def on(self, data: Dataset) -> Array:
        """The prediction at each row, also where the model reads no column."""
        return np.broadcast_to(self.predict(data.columns), len(data))

    def columns_read(self, data: Dataset) -> set[str]:
        """Those of its terms and of its prototype."""
        names = {name for term in self.terms for name in term.descriptor.names}
        return names | (self.prototype.program.inputs.keys() & data.columns.keys())

    def error(self, data: Dataset, loss: Loss) -> float:
        unit = data.target.unit
        return loss.error(data, unit.absolute.convert(self.predict(data.columns), unit))


# One model, or one for each of several targets or classes. Those share their terms.
Models: TypeAlias = Model | tuple[Model, ...]


def each(models: Models) -> tuple[Model, ...]:
    return models if isinstance(models, tuple) else (models,)


def one_or_several(models: Sequence[Model]) -> Models:
    return models[0] if len(models) == 1 else tuple(models)


def intercepts(prototype: Prototype) -> tuple[Term, ...]:
    """The terms that make each slot a constant."""
    return tuple(Term(ONE, slot) for slot in range(len(prototype.slots)))


def distinct_intercepts(prototype: Prototype) -> tuple[Term, ...]:
    """Slots that only add up, as in f(a) + g(b), need one intercept between them."""
    parts = list(walk(prototype.written))
    idle: set[Node] = set()
    for part in parts:
        terms = [signed(term)[1] for term in operands(part, "+")]
        slots = [
            t for t in terms if isinstance(t, Name) and t.name in prototype.slots and parts.count(t) == 1
        ]
        reading = [slot for slot in slots if dict(prototype.reads).get(slot.name)]
        idle.update(reading[len(reading) == len(slots) :])
    return tuple(term for term in intercepts(prototype) if Name(prototype.slots[term.slot]) not in idle)


def term_values(terms: Sequence[Term], columns: Columns, rows: int | None = None) -> Array:
    """Each term's descriptor at each row: terms x rows."""
    if rows is None:
        rows = max((np.size(column) for column in columns.values()), default=1)
    values = np.empty((len(terms), rows))
    for position, term in enumerate(terms):
        values[position] = 1.0 if term.descriptor is ONE else term.descriptor.evaluate(columns)
    return values


def membership(terms: Sequence[Term], prototype: Prototype) -> Array:
    """One where a term is in a slot: slots x terms."""
    return np.eye(len(prototype.slots))[:, [term.slot for term in terms]]
