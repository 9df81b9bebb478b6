"""All small trees outright, for a table that was computed rather than measured.

It is the search for sums, with more functions and one more layer. Among so many trees one always fits
noise well, so only an exact formula is offered.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from descriptors.operators import ABS, COS, POWER, SIN, TANH, Operator
from descriptors.units import DIMENSIONLESS, Unit

from ...fitting.loss import observed
from ...fitting.prototype import EXPONENTIAL, PLAIN, RECIPROCAL
from ...fitting.sampling import sample
from ...judging.judge import Judge
from ...tuning import TUNING
from ..brief import Brief, Steps
from .attempt import Attempt
from .sharing import Sharing
from .space import Space


def _one_plus(x: Any) -> Any:
    return 1 + x


def _one_minus(x: Any) -> Any:
    return 1 - x


def _pure(_: Unit) -> Unit:
    return DIMENSIONLESS


_MORE = (
    *(SIN, COS, TANH, ABS, POWER),
    Operator("1+", _one_plus, _pure, "dimensionless", price=1.4),
    Operator("1-", _one_minus, _pure, "dimensionless", price=1.4),
)


def propose_small_trees(brief: Brief) -> Steps:
    if brief.front.is_law or len(brief.data.inputs) > TUNING.small_tree_inputs or not brief.may_be_exact:
        return
    data = sample(brief.data, TUNING.start_rows)
    judge = Judge(data, brief.settings)
    settings = replace(brief.settings, operators=(*brief.settings.operators, *_MORE))
    space = Space(data.variables, {name: data.columns[name] for name in data.inputs}, settings, deep=True)
    shapes = [
        PLAIN,
        *[RECIPROCAL] * bool(observed(data).all()),
        *[EXPONENTIAL] * bool(observed(data).min() > 0),
    ]
    searches = [Attempt(data, judge, shape, space, Sharing(brief.resources)) for shape in shapes]
    for step in range(TUNING.small_tree_steps):
        for search in searches:
            yield "Trying small trees", step / TUNING.small_tree_steps
            search.step()
            models = search.models(search.best.terms)
            if models and (entry := judge.entry(models)) and entry.error < TUNING.exact:
                if models := brief.front.judge.refit(models, brief.data, brief.loss):
                    brief.front.offer(models)
                if brief.front.is_law:
                    return
