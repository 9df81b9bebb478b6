"""The proposer of Liu et al. (2019): a LASSO over a pool of descriptors, whose survivors are shortened."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from descriptors.pool import Pool
from descriptors.tree import ONE

from ...errors import PrototypeError
from ...fitting.fit import fit
from ...fitting.linearise import (
    linearise,
    linearise_at_target,
)
from ...fitting.model import Model, Term, distinct_intercepts, each
from ...fitting.problem import LinearProblem
from ...fitting.prototype import PLAIN
from ...judging.bars import is_permitted
from ...judging.groups import GroupJudge
from ...judging.judge import Entry
from ...tuning import TUNING
from ..brief import Brief, Steps
from .series import grow_pool, lasso_grammar
from .shortening import short_forms
from .slots import slot_problems
from .stand_ins import stand_ins
from .survivors import Regression

_LINEARISATIONS = 3


def propose_lasso(brief: Brief) -> Steps:
    data, loss, prototype = brief.data, brief.loss, brief.settings.prototype
    forced = [Term(term) for term in dict.fromkeys(brief.settings.force) if term != ONE]
    for shape in [prototype] if prototype else dict.fromkeys([PLAIN, loss.linear_shape or PLAIN]):
        start = fit(data, shape, (*distinct_intercepts(shape), *forced), loss)
        if isinstance(judge := brief.front.judge, GroupJudge):
            _round(brief, start, judge.of_groups, slot_problems(judge.of_groups, judge.slots))
            return
        # All slots in one LASSO, linearised anew at its result for as long as that helps.
        problem, score = linearise_at_target(data, shape, loss) or linearise(data, [start], loss), np.inf
        for done in range(_LINEARISATIONS):
            best = _round(brief, start, problem, [problem])
            yield "LASSO path", (1 + done) / _LINEARISATIONS
            if best is None or best.score > score - 1:
                break
            tangent = linearise(data, each(best.models), loss)
            if np.allclose(tangent.weights, problem.weights, 0.1, 0):
                break
            problem, score = tangent, best.score


def _round(brief: Brief, start: Model, joint: LinearProblem, parts: Sequence[LinearProblem]) -> Entry | None:
    """A LASSO for each of the parts, and the best short form of all their survivors on the joint problem."""
    held, settings, judge = start.terms, brief.settings, brief.front.judge
    suits = partial(judge.suits, prototype=start.prototype)
    is_restricted = judge.menders or start.prototype.reads or start.prototype.bounded

    def regressions(pool: Pool) -> Iterator[Regression]:
        for part in parts:
            if own := [term for term in held if part.weights[0, term.slot].any()]:
                yield Regression(part, pool, own, suits if is_restricted else None)

    pool = grow_pool(
        [leaf for leaf in (*brief.data.variables, *settings.descriptors) if leaf.names <= set(joint.columns)],
        parts[0].columns,
        lasso_grammar(settings),
        lambda pool: np.max([each.promise() for each in regressions(pool)], axis=0),
    )
    found = dict(zip(held, start.coefficients, strict=True))
    for regression in regressions(pool) if len(pool) else ():
        found |= regression.survivors(brief.resources)

    plain = stand_ins(found, pool, start.prototype, joint)
    terms = list(
        dict.fromkeys(
            [*found, *(term for term in plain if is_permitted(term.descriptor, settings) and suits(term))]
        )
    )
    most = (TUNING.lasso_terms if settings.max_terms is None else settings.max_terms) - start.size
    entries = [brief.front.offer(start)]
    for chosen in short_forms(joint, terms, len(held), most, judge):
        with suppress(PrototypeError):
            model = fit(brief.data, start.prototype, chosen, brief.loss, _long_form(start, found))
            entries.append(brief.front.offer(model))
    best = min(filter(None, entries), key=lambda entry: entry.score, default=None)
    if best and best is brief.front.best:
        brief.long_form, brief.candidates = _long_form(start, found), len(pool)
    return best


def _long_form(start: Model, found: dict[Term, float]) -> Model:
    kept = tuple(term for term, coefficient in found.items() if coefficient or term in start.terms)
    return Model(start.prototype, kept, np.array([found[term] for term in kept]))
