"""The LASSO's pool: series A to D of Liu et al. (2019), cut to a size that any table can afford."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.grammar import FIRST, SQUARE_DIFFERENCE, SQUARE_SUM, Grammar, Rule, Series, paper_series
from descriptors.operators import ADD, SUBTRACT, Operator, power
from descriptors.pool import Pool
from descriptors.tree import Descriptor

from ...judging.bars import is_barred
from ...settings import Settings

# The most that one series may bring.
MOST_CANDIDATES = 60_000
MOST_VALUES = 6_000_000
_PARTS = {SQUARE_SUM: (ADD, power(2)), SQUARE_DIFFERENCE: (SUBTRACT, power(2))}


def lasso_grammar(settings: Settings) -> Grammar:
    """`depth` series after A, without the barred operators. The user's own operators join series B."""

    def allowed(operator: Operator) -> bool:
        return not any(is_barred(part, settings) for part in _PARTS.get(operator, (operator,)))

    second, *later = paper_series()
    own = [Rule(operator, *[FIRST] * operator.arity) for operator in settings.operators]
    grammar = [replace(second, rules=[*second.rules, *own]), *later][: settings.depth]
    return [replace(series, rules=[r for r in series.rules if allowed(r.operator)]) for series in grammar]


def grow_pool(
    leaves: Sequence[Descriptor], columns: Columns, grammar: Grammar, promise: Callable[[Pool], Array]
) -> Pool:
    """The grammar's pool. A series that would be too large grows from the members of most `promise` only."""
    # On a probe, a member with a pole between the rows shows itself as NaN.
    pool = Pool(leaves, columns, probes={name: values[:1] for name, values in columns.items()})
    budget = min(MOST_CANDIDATES, MOST_VALUES // pool.rows)
    for series in grammar:
        whole = pool.series
        if _size(pool, series) > budget:
            scores = promise(pool)
            ranked = {name: each[np.argsort(-scores[each], kind="stable")] for name, each in whole.items()}
            keep = max(map(len, whole.values()))
            while _size(pool, series) > budget:
                keep = keep * 9 // 10
                pool.series = {name: np.sort(members[:keep]) for name, members in ranked.items()}
        pool.grow(series)
        pool.series |= whole
    return pool


def _size(pool: Pool, series: Series) -> int:
    return sum(block.size for block in pool.blocks(series))
