"""The proposer of general trees: shapes and small trees outright, then edits of the best formulas."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from descriptors.tree import Name, Node, call

from ...fitting.fit import refit
from ...fitting.model import each
from ...judging.judge import Entry
from ...tuning import TUNING
from ..brief import Brief, Steps
from .conversion import from_model, to_model, to_tree
from .edits import Edits, outright
from .grafts import grafts
from .parts import shapes, small_trees
from .products import Products
from .sketch import Sketch, Sketchbook, fitted
from .textbook import MOST_INPUTS, power_laws, rate_laws
from .tidying import plainer, rearranged


def propose_trees(brief: Brief) -> Steps:
    with np.errstate(all="ignore"):
        book = Sketchbook(brief)
        if len(book.data) < 4 or not book.columns or not np.ptp(book.true):
            return
        try:
            yield from _steps(book, brief)
        finally:
            brief.candidates += len(book.sketches)
            for sketch in dict.fromkeys([*_finalists(book), *book.shapes]):
                model = to_model(sketch, book)
                refitted = model and refit(brief.data, model, brief.loss)
                # Without the requirements, a refit may stray to where they can no longer be met.
                if not (refitted and brief.front.offer(refitted)) and model and book.demands.rules:
                    brief.front.offer(model)


def _steps(book: Sketchbook, brief: Brief) -> Steps:
    def consider(trees: Iterable[Node | None]) -> None:
        for tree in filter(None, trees):
            book.consider(tree)

    def graft(count: int) -> None:
        waiting = [sketch for sketch in book.sketches if not sketch.is_admissible and sketch not in grafted]
        for sketch in sorted(waiting, key=_score)[:count]:
            grafted.add(sketch)
            consider(grafts(book, sketch.tree, book.demands.broken(sketch.tree)))

    grafted, width = set[Sketch](), TUNING.wider if book.demands.rules else 1
    small, catalogue = small_trees(book), shapes(book, _arguments(book, brief), brief.settings.operators)
    consider(outright(book, catalogue, TUNING.shapes_outright, 2))
    book.shapes = sorted(book.sketches, key=_score)[: TUNING.seeds]
    book.shapes += filter(None, [Products(book, catalogue).best(_inputs_that_matter(book, brief))])
    consider(outright(book, small, 4, 1))
    consider(
        [*power_laws(book), *rate_laws(book), *(from_model(each(e.models)[0], book) for e in _seeds(brief))]
    )
    if book.demands.rules:
        level = fitted(book.level)
        consider([level, *grafts(book, level, list(book.demands.rules.requirements))])
        consider(from_model(each(seed)[0], book) for seed in brief.seeds[: TUNING.seeds])
        graft(TUNING.grafted)
        graft(TUNING.grafted)
    has_misfit = brief.dependence > TUNING.misfit
    most, patience = TUNING.edits if has_misfit else TUNING.edits_in_noise
    if brief.may_be_exact or (has_misfit and book.evidence > TUNING.long_evidence):
        most, patience = TUNING.long_edits
    edited: set[Sketch] = set()
    record, since = np.inf, 0
    for step in range(most):
        yield "Editing formulas", step / most
        best = min(book.sketches, key=_score, default=None)
        if best is None:
            return
        record, since = (best.score, 0) if best.score < record - 1 else (record, since + 1)
        is_solved = book.is_exact(best)
        if (
            since > patience
            or (is_solved and best in edited)
            or not (parent := _parent(book, edited, step * (not is_solved)))
        ):
            return
        edited.add(parent)
        if not parent.constants:
            return
        if parent is best:
            consider(rearranged(parent.tree))
        edits = Edits(book, parent)
        consider(edits.smaller())
        if book.is_exact(parent):
            consider(plainer(parent.tree))
        else:
            consider(edits.with_powers(3 * width))
            consider(edits.with_small_trees(small, 3 * width))
            consider(edits.with_shapes(catalogue, 2 * width))
            consider(edits.with_own_parts(1))
            graft(1)


def _seeds(brief: Brief) -> list[Entry]:
    """The front's best, and its shortest, in which a missing part is still plain to see."""
    leaders = [entry for entry in brief.front.leaders(len(brief.front.entries)) if entry.size]
    return [*leaders[:2], *sorted(leaders[2:], key=lambda entry: entry.size)[: TUNING.seeds - 1]]


def _inputs_that_matter(book: Sketchbook, brief: Brief) -> list[str]:
    """Those that the closest formula reads, if they are few."""
    read = brief.columns_read
    names = [name for name, leaf in book.leaves.items() if leaf.names <= read]
    return names if len(names) <= MOST_INPUTS else []


def _score(sketch: Sketch) -> float:
    return sketch.score


def _parent(book: Sketchbook, edited: set[Sketch], step: int) -> Sketch | None:
    """In turn the best that is left, and the best with few constants, whose faults are still plain to see."""
    waiting = [sketch for sketch in book.sketches if sketch not in edited]
    best = min(waiting, key=_score, default=None)
    if best is None or step % 2 == 0:
        return best
    most = 1 + (1 + step // 2) % max(1, len(best.constants) - 1)
    return min((sketch for sketch in waiting if len(sketch.constants) <= most), key=_score, default=best)


def _finalists(book: Sketchbook) -> Iterator[Sketch]:
    """The best of all, and the best few with each number of constants up to theirs."""
    ranked, counts = sorted(book.sketches, key=_score), dict[int, int]()
    for rank, sketch in enumerate(ranked):
        size = len(sketch.constants)
        counts[size] = counts.get(size, 0) + 1
        is_close = sketch.score < ranked[0].score + TUNING.close
        if (is_close and rank < TUNING.finalists) or (
            size <= len(ranked[0].constants) and counts[size] <= 1 + 2 * is_close
        ):
            yield sketch


def _arguments(book: Sketchbook, brief: Brief) -> list[Node]:
    """What shapes are taken of: the inputs that the front uses most, groups, and its leading terms."""
    terms = [t.descriptor for entry in brief.front.leaders(TUNING.seeds) for t in each(entry.models)[0].terms]
    uses = {name: sum(leaf.names <= term.names for term in terms) for name, leaf in book.leaves.items()}
    inputs: list[Node] = [Name(name) for name in sorted(uses, key=lambda name: -uses[name])]
    mixed = [term for term in terms if len(term.names) > 1 and term.complexity <= 2]
    groups = [to_tree(descriptor, book) for descriptor in (*brief.front.judge.leaves.groups[:2], *mixed[:1])]
    ratios = [call("/", *pair) for pair in itertools.permutations(inputs, 2)] if len(inputs) <= 3 else []
    trees = [*groups[:2], *inputs[:2], *groups[2:], *inputs[2:], *ratios]
    usable = {tree: tree.evaluate(book.columns) for tree in trees if tree.names <= book.columns.keys()}
    varied = [
        tree for tree, values in usable.items() if np.isfinite(values).all() and len(np.unique(values)) > 3
    ]
    return varied[: int(np.clip(TUNING.shape_values // len(book.data), 3, 8))] or inputs[:1]
