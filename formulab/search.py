"""One search under one loss: the proposers take their turns, and offer what they find to the front."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice, takewhile

from .dataset import Dataset
from .errors import FormulabError
from .fitting.linearise import fits_each_group
from .fitting.model import Models, each
from .fitting.sampling import sample, sample_groups
from .judging.classes import ClassJudge
from .judging.front import Front
from .judging.groups import GroupJudge
from .judging.judge import Judge
from .judging.outliers import with_wild_rows_tamed
from .outcome import Progress
from .parallel.resources import Resources
from .proposers.brief import Brief, Proposer, Steps
from .proposers.lasso.rounds import propose_lasso
from .proposers.laws.stages import propose_laws
from .proposers.sums.race import propose_sums
from .proposers.sums.small_trees import propose_small_trees
from .proposers.sums.space import Space
from .proposers.trees.search import propose_trees
from .requirements.kinds import Use
from .settings import Settings
from .tuning import TUNING

# These choose the whole form, so they run only if the user has prescribed none: before the sums, and after.
FIRST_FORMS: list[Proposer] = [propose_laws]
FREE_FORMS: list[Proposer] = [propose_trees, propose_small_trees]


def search(
    data: Dataset,
    settings: Settings,
    resources: Resources,
    progress: Progress | None,
    seeds: Sequence[Models] = (),
    is_first_half: bool = False,
    is_misled: Callable[[Brief], bool] | None = None,
) -> Brief:
    """`seeds` are formulas that an earlier search found. The first half leaves time for another search.

    `is_misled` is asked of each new best formula that leaves only noise, and may end the search.
    The front is empty if nothing meets the requirements.
    """
    front = Front(_judge(data, settings))
    brief = Brief(front.judge.data, settings, front, resources, seeds=seeds)
    for seed in seeds:
        if models := front.judge.refit(seed, brief.data, settings.first_loss):
            front.offer(models)
    seen = None
    with resources.spent(), closing(_steps(brief)) as steps:
        for step, share in steps:
            if progress:
                progress(step, share)
            if is_misled and brief.is_free and seen is not (seen := front.closest) and brief.leaves_noise:
                brief.is_abandoned = is_misled(brief)
            if brief.is_abandoned or (resources.is_half_over() if is_first_half else resources.is_over()):
                break
    if not (front.entries or settings.require):
        raise FormulabError("the rows are too few to fit even the terms and slots that were asked for")
    return brief


def is_vast(data: Dataset, settings: Settings) -> bool:
    """Whether one sweep takes seconds, so that a cluster is better used for its tiles than for folds."""
    asked = settings.method == "subset" and bool(settings.depth)
    return asked and Space.of(sample(data, TUNING.search_rows), settings).is_vast


def _judge(data: Dataset, settings: Settings) -> Judge:
    """The judge for this kind of table, on the rows that the search sees."""
    if fits_each_group(data, settings.prototype, settings.force):
        return GroupJudge(sample_groups(data, TUNING.search_groups), settings)
    is_lasso = settings.method == "lasso"
    rows = sample(data, TUNING.lasso_rows if is_lasso else TUNING.search_rows)
    if data.targets[0].classes:
        return ClassJudge(rows, settings)
    is_tamed = len(data.targets) == 1 and settings.penalty and not (settings.prototype or is_lasso)
    return Judge(with_wild_rows_tamed(rows, settings.first_loss) if is_tamed else rows, settings)


def _steps(brief: Brief) -> Steps:
    if brief.settings.method == "lasso":
        yield from propose_lasso(brief)
        return
    yield from _round(brief)
    # Among many inputs a search finds those that matter, but cannot reach far with each of them.
    data, front = brief.data, brief.front
    if len(data.inputs) >= TUNING.wide and not front.is_exact:
        leaders = front.leaders(len(front.entries))
        terms = (term.descriptor for entry in leaders for term in each(entry.models)[0].terms)
        used = {name for descriptor in (*terms, *brief.settings.descriptors) for name in descriptor.names}
        used |= {use.column for mender in front.judge.menders for use in mender.rules.of_kind(Use)}
        if 0 < len(used) <= len(data.inputs) / 2:
            brief.data = replace(data, inputs=tuple(name for name in data.inputs if name in used))
            yield from _round(brief)


def _round(brief: Brief) -> Steps:
    is_free = brief.is_free
    with closing(propose_sums(brief)) as sums:
        # A step of the sums comes first, so that a run that ends early has more than a constant.
        yield from islice(sums, 2)
        for proposer in FIRST_FORMS if is_free else ():
            with closing(proposer(brief)) as steps:
                yield from takewhile(lambda _: not brief.resources.is_half_over(), steps)
        if not (is_free and brief.front.is_exact):
            yield from sums
    for proposer in FREE_FORMS if is_free else ():
        if not brief.front.is_settled:
            yield from proposer(brief)
    # On a computed table every further term gains, and none of them is the law.
    is_missed = is_free and brief.front.entries and brief.front.best.error > TUNING.computed
    if is_missed and brief.has_digits(11) and brief.may_be_exact and brief.dependence > TUNING.misfit:
        brief.front.keep_short()
