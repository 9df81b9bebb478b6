"""A move that no sweep holds: a term gains a factor with a small exponent, such as density^0.2.

To first order t·f^p is t + p·t·ln f, so one projection ranks every such factor for every term.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from descriptors.arrays import Array
from descriptors.factors import factors, product_of_powers
from descriptors.tree import Descriptor

from ...fitting.model import Term
from ...fitting.problem import LinearProblem
from ...fitting.projection import Projection

_FIRST_EXPONENT = Fraction(1, 1000)
_MOST_FACTORS = 5


@np.errstate(all="ignore")
def bent(
    problem: LinearProblem,
    held: Sequence[Term],
    terms: Sequence[Term],
    bases: dict[Descriptor, Array],
    count: int,
) -> tuple[Term, ...]:
    """`terms` with the `count` most promising `bases`, given with their logs, as factors for `tune`."""
    powers = [factors(term.descriptor) for term in terms]
    values = [problem.evaluate(term.descriptor) for term in (*held, *terms)]
    slots = [term.slot for term in (*held, *terms)]
    options = []
    for position, term in enumerate(terms):
        own = values[len(held) + position]
        if len(powers[position]) < _MOST_FACTORS:
            options += [
                (position, base, own * log) for base, log in bases.items() if base not in powers[position]
            ]
        # What the present exponents can do by moving is no merit of a new factor.
        slopes = [own * np.log(problem.evaluate(base)) for base in powers[position]]
        slopes = [slope for slope in slopes if np.isfinite(slope).all()]
        values, slots = [*values, *slopes], [*slots, *[term.slot] * len(slopes)]
    if not options or len(values) + count >= len(problem.blocks):
        return tuple(terms)
    fit = Projection(problem, np.array(values), slots)
    columns = np.array([column / np.abs(column).max() for *_, column in options])
    columns = problem.weights[:, [terms[position].slot for position, *_ in options]] * columns
    margins, columns = 1e-10 * np.square(columns).sum(axis=2), fit.outside_span(columns)
    for _ in range(count):
        norms = np.square(columns).sum(axis=2) + margins
        gains = (columns @ fit.residual[:, :, None])[..., 0] ** 2 / norms / fit.squares[:, None]
        best = int(np.argmax(np.nan_to_num(problem.shares @ gains)))
        position, base, _ = options[best]
        powers[position][base] = _FIRST_EXPONENT
        chosen = columns[:, best, None] / np.sqrt(norms[:, best, None, None])
        columns = columns - columns @ chosen.mT * chosen
    return tuple(Term(product_of_powers(found), term.slot) for found, term in zip(powers, terms, strict=True))
