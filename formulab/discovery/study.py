"""One run on a Dataset: the final search, with the folds and the baselines beside it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import inline

from ..dataset import Dataset
from ..errors import FormulabError
from ..experiments.choice import select
from ..fitting.model import each
from ..fitting.solver import warm_up
from ..formula.formula import Formula
from ..formula.lettering import assign_symbols
from ..formula.parts import Rival
from ..judging.rivals import Doubt
from ..outcome import Progress, Selection
from ..parallel.cluster import on_cluster
from ..parallel.workers import Workers, noting_ctrl_c
from ..search import is_vast
from ..settings import Settings
from ..table.names import listing
from ..validation.budget import Budget
from ..validation.calibration import with_covariance, with_intervals, with_survey
from ..validation.constants import Estimates, goodness_of_fit
from ..validation.derived import check_derivations, derived
from ..validation.findings import Size
from ..validation.folds import assign_folds
from ..validation.heldout import Fold, Validation, nearest_size, run_baselines, tasks
from ..validation.misprints import Misprints
from ..validation.own import Comparison
from ..validation.resuming import SavedFolds
from ..validation.scores import Score, mean_prediction, metric_of, predictions, score
from ..validation.terms import summarise_terms
from ..validation.verdict import verdict_on
from .result import Discovery

# A held-out error below this share of the training error says little about the formula that is shown.
_SUSPICIOUS = 0.8


class _Searches(NamedTuple):
    """What the searches gave. `folds` is empty unless all of them ran their course."""

    final: Selection
    folds: list[Fold]
    baselines: dict[str, Array]
    notes: list[str]
    interrupted: bool


def study(
    data: Dataset,
    settings: Settings,
    *,
    cv: int = 5,
    size: int | None = None,
    compare: Sequence[Formula | str] = (),
    symbols: Mapping[str, str] | None = None,
    derive: Sequence[str] = (),
    progress: Progress | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> Discovery:
    """Finds the formula and validates it in `cv` folds. `discover` explains the arguments."""
    warm_up()
    start = time.monotonic()
    if size is not None and not 0 <= size <= (size if settings.max_terms is None else settings.max_terms):
        raise FormulabError(f"the size must be from 0 to the most terms that the search may use, not {size}")
    derive = [derive] if isinstance(derive, str) else derive
    check_derivations(derive, data, settings.operators)
    folds = assign_folds(data, cv) if cv else None
    symbols = assign_symbols(symbols or {}, symbols or {})[0]
    own_formulas = [compare] if isinstance(compare, str | Formula) else compare
    comparisons = [Comparison.of(own, data, settings.first_loss, settings.operators) for own in own_formulas]
    found = _search(data, settings, folds, progress or (lambda step, share: None), meanwhile)
    final, loss = found.final, found.final.noise.loss
    if loss != settings.first_loss:
        comparisons = [Comparison.of(own, data, loss, settings.operators) for own in own_formulas]

    models = {count: each(model) for count, model in sorted(found.final.by_size.items())}
    picked = None if size is None else nearest_size(models, size)
    best = each(found.final.best) if picked is None else models[picked]
    count = max(model.size for model in best)
    models = dict(sorted({**models, count: best}.items()))
    validation = None
    if folds is not None and found.folds:
        validation = Validation.of(data, loss, folds, found.folds, found.baselines, models, picked)
        comparisons = [own.across(folds, data, loss) for own in comparisons]
    formulas = {
        number: replace(final.formula(model), symbols=tuple(symbols.items()))
        for number, model in models.items()
    }
    sizes = {
        number: _scored(formula, data, settings, final, validation.by_size[number] if validation else None)
        for number, formula in formulas.items()
    }
    doubt = final.doubt if count == final.size else Doubt()
    rivals = [(weight, replace(one, symbols=tuple(symbols.items()))) for weight, one in final.rivals()]
    rivals *= count == final.size
    # A form with constants for each experiment is no single tree.
    plain = [(weight, one) for weight, one in rivals if not one.experiments]
    trees = [Rival(weight, inline(one.outputs[0].tree, one.defined)) for weight, one in plain]
    shown = replace(formulas[count], rivals=tuple(trees))
    formula, train, heldout = _scored(shown, data, settings, final, validation.score if validation else None)
    misprints = Misprints.of(final.misprints, data, loss, train, heldout)
    notes = [*final.notes, *found.notes, *_cautions(data, count, train, validation, comparisons)]
    notes += [misprints.note(metric_of(data, loss))] if misprints else []
    estimates = Estimates.of(formula, best, final.rows, loss)
    quantities, failures = derived(derive, estimates, settings.operators)
    goodness = goodness_of_fit(formula, best, data.take(_kept(data, final)), loss)
    notes += [*failures, *(goodness.cautions() if goodness else ())]
    if size is not None and picked != size:
        notes.append(f"The search gave no formula of {size} terms; this one has {picked}.")
    terms = summarise_terms(best, data, validation.terms if validation else ())
    return Discovery(
        data=data,
        settings=settings,
        formula=formula,
        size=count,
        train=train,
        sizes=sizes,
        terms=terms,
        validation=validation,
        comparisons=comparisons,
        candidates=found.final.candidates,
        interrupted=found.interrupted,
        seconds=time.monotonic() - start,
        verdict=verdict_on(formula, doubt, validation, terms, settings.is_curve_fit),
        noise=final.noise,
        misprints=misprints,
        symbolic=estimates.symbolic,
        rivals=tuple(rivals),
        constants=estimates.listed(),
        derived=quantities,
        goodness=goodness,
        notes=tuple(notes),
    )


def _search(
    data: Dataset,
    settings: Settings,
    folds: Array | None,
    progress: Progress,
    meanwhile: Callable[[], object],
) -> _Searches:
    def sends_folds() -> bool:
        """Else a cluster is better used for the parts of each search, of which there are more."""
        return folds is not None and settings.effort == 1 and not is_vast(data, settings)

    with on_cluster(settings, sends_folds) as (settings, remote):
        budget = Budget.of(settings, 0 if folds is None else int(folds.max()) + 1)
        saved = SavedFolds(data, settings, np.full(1, -1) if folds is None else folds)
        work = [] if folds is None else saved.resumed(tasks(data, settings, folds, budget))
        with noting_ctrl_c() as pressed, Workers(work, budget.workers, remote) as workers:
            saved.keep(workers.futures)

            def stop() -> bool:
                progress("Validating", sum(future.done() for future in workers.futures) / len(work))
                # A fold that gets less time than the final search needed would count for nothing.
                is_hopeless = final.interrupted and workers.waiting > 1 and budget.left < spent
                return pressed.is_set() or not budget.left or is_hopeless

            progress("Searching", 0.0)
            start = time.monotonic()
            final = select(data, budget.for_search(settings), progress)
            spent = time.monotonic() - start
            with suppress(KeyboardInterrupt):
                if folds is not None and final.noise.loss != settings.first_loss:
                    workers.replace_last(partial(run_baselines, data, final.noise.loss, folds, budget))
                if work:
                    meanwhile()
                    workers.finish(stop)
            return _gather(final, workers.futures, pressed.is_set())


def _gather(final: Selection, futures: list[Future[Any]], pressed: bool) -> _Searches:
    """Keeps the folds only if every one of them repeated the search in full."""
    cause = "Ctrl-C" if pressed else "The time limit"
    notes = [f"{cause} ended the search early; this is the best formula so far."] * final.interrupted
    if not futures:
        return _Searches(final, [], {}, notes, final.interrupted)
    *searches, last = futures
    only_training = "so there is no held-out error and no interval; every error here is a training error."
    if failure := next(filter(None, map(_refusal, searches)), None):
        notes.append(f"The search fails without the rows of one fold ({failure}), {only_training}")
        return _Searches(final, [], {}, notes, final.interrupted)
    folds: list[Fold] = [future.result() for future in searches if future.done()]
    stopped = sum(fold.stopped for fold in folds)
    if len(folds) < len(searches) or any(fold.starved for fold in folds) or (pressed and stopped):
        return _Searches(final, [], {}, [*notes, f"{cause} cut the validation short, {only_training}"], True)
    if pressed and final.interrupted:
        notes.append(f"The folds searched for longer than the final search did, {only_training}")
        return _Searches(final, [], {}, notes, True)
    if stopped:
        notes.append(
            f"The time limit ended {stopped} of the {len(folds)} folds' searches, each after the same time "
            "that the final search was given. Another run may differ."
        )
    lacking = _refusal(last) if last.done() else "the run ended before they were done"
    notes += [f"There are no baselines: {lacking}."] if lacking else []
    interrupted = final.interrupted or bool(stopped or lacking)
    return _Searches(final, folds, {} if lacking else last.result(), notes, interrupted)


def _refusal(future: Future[Any]) -> str:
    """Why a task refused its rows. That costs the user the validation, but not the formula."""
    error = future.exception() if future.done() else None
    return str(error) if isinstance(error, FormulabError) else ""


def _kept(data: Dataset, final: Selection) -> Array:
    return np.setdiff1d(np.arange(len(data)), final.misprints)


def _scored(
    formula: Formula, data: Dataset, settings: Settings, final: Selection, heldout: Score | None
) -> Size:
    train = score(data, final.noise.loss, predictions(formula, data), mean_prediction(data))
    if heldout and not formula.classes:
        # The folds may have found better formulas than this one, which will not beat its own training error.
        worse = [[train.by_target[name] > error] for name, error in heldout.by_target.items()]
        predicted = np.where(worse, train.predicted, heldout.predicted)
        # With no held-out prediction that is defined there is no interval, and a note names the rows.
        with suppress(FormulabError):
            kept = _kept(data, final)
            formula = with_intervals(formula, data.take(kept), predicted[:, kept], final.noise)
            if len(data.targets) == 1:
                formula = with_covariance(formula, final.rows, final.doubt.dependence, settings.is_curve_fit)
    return Size(with_survey(formula, data, train.predicted, final.noise), train, heldout)


def _cautions(
    data: Dataset, size: int, train: Score, validation: Validation | None, own: list[Comparison]
) -> Iterator[str]:
    scores = [("your formula", one.refitted or one.score) for one in own]
    if validation:
        scores.insert(0, ("the formula of their fold", validation.score))
        constant = validation.baselines.get("mean")
        if size and constant and validation.score.error >= constant.error:
            yield "On held-out rows the formula does no better than a constant. Do not rely on it."
        if validation.score.error < _SUSPICIOUS * train.error:
            yield (
                "The folds found formulas that do better on held-out rows than this one does in training. "
                "Expect at least the training error from it."
            )
    for whose, result in scores:
        if len(rows := result.undefined):
            yield (
                f"On {len(rows):,} of {len(data):,} rows {whose} is undefined: "
                f"{listing(data.row_labels[rows])}. They count as if it had predicted the mean."
            )
