"""The short forms: for each size, the survivors that fit best together.

Keeping the most important survivors instead would keep near-twins, and lose the term that corrects them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...fitting.model import Term
from ...fitting.problem import LinearProblem
from ...judging.criterion import Criterion
from ...judging.judge import Judge
from ...judging.probes import probes
from ..beam import Beam, Candidates
from ..exponents import tune

# The linear problem is an approximation, so this many of its best subsets of each size go to the judge.
_PER_SIZE = 3


def short_forms(
    problem: LinearProblem, terms: Sequence[Term], held: int, most: int, judge: Judge
) -> Iterator[tuple[Term, ...]]:
    """The first `held` terms with up to `most` of the others."""
    rows, beside = len(problem.blocks), probes(problem.columns)
    criterion = Criterion(judge.criterion.evidence, judge.settings.penalty)
    values = np.array([problem.evaluate(term.descriptor) for term in terms])
    charges = np.zeros(len(terms))
    for at, term in list(enumerate(terms))[held:]:
        probed = np.r_[values[at], term.descriptor.evaluate(beside)]
        charges[at] = criterion.charges(np.array(judge.prices.of_term(term.descriptor)), probed[None], rows)[
            0
        ]
    beam = Beam(
        problem, Candidates(values, np.array([term.slot for term in terms]), charges, held), criterion
    )
    # At least two rows stay over, to show what the coefficients are worth.
    for subsets in beam.search(max(0, min(most, rows - held - 2))).values():
        choices = [tuple(terms[member] for member in subset.members) for subset in subsets[:_PER_SIZE]]
        # A survivor may have the right base and a neighbouring exponent.
        for chosen in dict.fromkeys([*choices, tune(problem, terms[:held], choices[0], criterion)]):
            yield (*terms[:held], *(term for term in chosen if term.descriptor.names))
