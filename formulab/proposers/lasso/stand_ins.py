"""Plain terms that a short form may take beside the LASSO's survivors.

The LASSO charges all members alike, so an intricate one that fits a little better drives out the plain one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from descriptors.factors import factors, product_of_powers
from descriptors.grammar import FIRST
from descriptors.pool import Pool
from descriptors.tree import Descriptor

from ...fitting.model import Term
from ...fitting.problem import LinearProblem
from ...fitting.prototype import EXPONENTIAL, Prototype
from ..features import logarithm


def stand_ins(
    survivors: Iterable[Term], pool: Pool, prototype: Prototype, problem: LinearProblem
) -> Iterator[Term]:
    """Each survivor less one factor or as one power, the inputs, and under an exponential their logs."""
    for survivor in survivors:
        plainer = _plainer(survivor.descriptor)
        yield from (
            Term(each, survivor.slot) for each in plainer if np.isfinite(problem.evaluate(each)).all()
        )
    inputs = [(pool[member], pool.values[member]) for member in pool.series[FIRST]]
    logs = [logarithm(*each) for each in inputs if prototype == EXPONENTIAL and each[1].min() > 0]
    for descriptor in (*logs, *(descriptor for descriptor, _ in inputs)):
        yield from (Term(descriptor, slot) for slot in range(len(prototype.slots)))


def _plainer(descriptor: Descriptor) -> Iterator[Descriptor]:
    powers = factors(descriptor)
    for base, exponent in powers.items():
        if len(powers) > 1:
            yield product_of_powers({other: power for other, power in powers.items() if other != base})
        elif len(inner := factors(base)) == 1:
            # The pool knows x^1.2 only as (x*x)^0.6.
            yield product_of_powers({root: power * exponent for root, power in inner.items()})
