"""Which constants the experiments share. Each further value has to pay for itself."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from ..tuning import TUNING
from .family import Family, Solution

# One more value costs this share of ln(rows of an experiment), beside its degree of freedom.
_VALUE_PRICE = 0.35


def evidence(family: Family) -> float:
    """As for the one judge, repeats of a measurement count for less."""
    rows, blocks = len(family.data), len(np.unique(family.data.blocks))
    return float(1 / ((rows / blocks) ** TUNING.group_discount / rows + 1 / TUNING.most_evidence))


def score(family: Family, solution: Solution) -> float:
    """In nats, without the price of the form."""
    rows, experiments = len(family.data), len(family.present)
    if (spare := rows - family.numbers(solution.own)) < 2:
        return math.inf
    values = (experiments - 1) * _VALUE_PRICE * math.log(1 + rows / experiments) * rows / spare
    constants = len(family.names) * _VALUE_PRICE * math.log(rows)
    misfit = math.log((solution.cost + family.floor + 1e-300) / spare) / 2
    return evidence(family) * (misfit + len(solution.own) * values / rows + constants / rows) + len(
        solution.own
    )


def best_sharing(family: Family) -> Solution:
    """From all constants own and from all shared, one is changed at a time for as long as that gains."""
    apart = family.apart
    pooled = family.together(frozenset(), apart)
    alike = Solution(frozenset(), family.start + 0 * apart.values, math.inf)
    pooled = min(pooled, family.together(frozenset(), alike), key=lambda one: one.cost)

    @cache
    def solved(own: frozenset[str]) -> Solution:
        return min((family.together(own, start) for start in (apart, pooled)), key=lambda one: one.cost)

    def scored(solution: Solution) -> float:
        return score(family, solution)

    def improved(solution: Solution) -> Solution:
        other = min((solved(solution.own ^ {name}) for name in family.names), key=scored, default=solution)
        return improved(other) if scored(other) < scored(solution) else solution

    return min(improved(pooled), improved(apart), key=scored)
