"""Forms that may suit all experiments: what the one search finds in single ones, and in all at one level."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..dataset import Dataset
from ..errors import FormulabError
from ..fitting.finish import to_formula
from ..fitting.loss import observed
from ..fitting.model import Model, each
from ..fitting.prototype import EXPONENTIAL
from ..fitting.sampling import sample
from ..judging.blemishes import blemishes
from ..judging.judge import Judge
from ..outcome import Progress
from ..parallel.resources import Resources
from ..restarts import lengthen
from ..search import search
from ..settings import Settings
from ..shapes.recognition import recognised
from ..tuning import TUNING
from .form import Form

# From each search: its best formulas, and its best single shapes.
_BEST, _SHAPES = 6, 4
_SINGLES, _FEWEST_ROWS, _ROWS = 2, 6, 300


class Candidate(NamedTuple):
    """`price` is that of the form, with its constants shared. `model` is what the search found."""

    form: Form
    price: float
    model: Model


def candidates(
    data: Dataset, settings: Settings, resources: Resources, progress: Progress | None
) -> tuple[list[Candidate], int]:
    """The distinct forms, and how many descriptors were weighed."""
    found, prices, weighed = dict[object, Candidate](), dict[object, float](), 0
    taken = {*data.columns, data.target.name, data.per}
    for view, rows in enumerate(_views(data)):
        try:
            brief = search(rows, settings, resources, progress)
            lengthen(brief, progress)
        except FormulabError:
            continue
        weighed += brief.candidates
        models = [each(entry.models)[0] for entry in brief.front.entries]
        shapes = [m for m in models if m.size == 1 and any(recognised(term.descriptor) for term in m.terms)]
        leaders = [each(entry.models)[0] for entry in brief.front.leaders(3)]
        for model in dict.fromkeys([*models[:_BEST], *_distinct(shapes)[:_SHAPES], *leaders]):
            form = Form.of(to_formula(model, brief.data, brief.loss), taken, loosen=True)
            # An exponent that the search took for a plain fraction is a fitted number again.
            price = _price(model, brief.front.judge) + TUNING.constant * max(
                0, len(form.constants) - model.numbers
            )
            for one, extra in ((form, 0.0), (form.with_offset(taken), TUNING.term + _offset_price(model))):
                if one and 0 < len(one.constants) <= max(TUNING.most_constants, len(one.named)):
                    # A form may come twice, as a single experiment gives it other start values.
                    found.setdefault((one.tree, view > 0), Candidate(one, price + extra, model))
                    prices[one.tree] = min(price + extra, prices.get(one.tree, np.inf))
        if resources.is_over():
            break
    # A search may have reached a form by a dearer way of writing it.
    return [one._replace(price=prices[one.form.tree]) for one in found.values()], weighed


def _views(data: Dataset) -> Iterator[Dataset]:
    """All rows, with each experiment scaled to one level; and the experiments that vary most clearly."""
    assert data.experiments is not None
    codes, true = np.unique(data.experiments, return_inverse=True)[1], observed(data)
    counts, plain = np.bincount(codes), replace(data, experiments=None, groups=None, replicates=None)
    means = np.bincount(codes, true) / counts
    levels = np.sqrt(np.bincount(codes, true**2) / counts) * np.where(means < 0, -1, 1)
    scales = np.divide(np.median(np.abs(levels)), levels, out=np.ones(len(levels)), where=levels != 0)
    scaled = data.target.unit.absolute.convert(true * scales[codes], data.target.unit)
    yield _varying(sample(replace(plain, targets=(replace(data.target, values=scaled),)), _ROWS), data)
    signals = np.bincount(codes, data.weights * (true - means[codes]) ** 2) * (counts >= _FEWEST_ROWS)
    for code in np.argsort(-signals, kind="stable")[:_SINGLES]:
        if signals[code]:
            yield _varying(sample(plain.take(codes == code), _ROWS), data)


def _varying(rows: Dataset, data: Dataset) -> Dataset:
    """Without the inputs that only tell experiments apart, as their own constants do that."""
    assert data.experiments is not None
    first = np.unique(data.experiments, return_index=True, return_inverse=True)
    inputs = [
        name for name in data.inputs if (data.columns[name] != data.columns[name][first[1][first[2]]]).any()
    ]
    return replace(rows, inputs=tuple(name for name in inputs if np.ptp(rows.columns[name])) or data.inputs)


def _distinct(shapes: list[Model]) -> list[Model]:
    """The first of each shape, with and without an offset."""
    firsts: dict[object, Model] = {}
    for model in shapes:
        kinds = tuple(found[0].name if (found := recognised(term.descriptor)) else "" for term in model.terms)
        firsts.setdefault(frozenset(kinds), model)
    return list(firsts.values())


def _offset_price(model: Model) -> float:
    """Beside its coefficient. A known shape that starts at zero loses its meaning when it is shifted."""
    shapes = [found[0] for term in model.terms if (found := recognised(term.descriptor))]
    at_zero = [
        shape.tree.evaluate({name: np.array(float(name != "x")) for name in shape.tree.names})
        for shape in shapes
    ]
    return (
        2
        * TUNING.blemish
        * any(shape.from_zero and value == 0 for shape, value in zip(shapes, at_zero, strict=True))
    )


def _price(model: Model, judge: Judge) -> float:
    terms = [term.descriptor for term in model.terms if term.descriptor.names]
    is_shape = len(terms) == 1 and model.prototype != EXPONENTIAL and judge.prices.is_plain_shape(terms[0])
    price = judge.prices.of_model(replace(model, exact={}), judge.data.target.unit.absolute).sum()
    # A shape's exponent that came out as a half is no less fitted for that.
    parts = [part for term in terms if (found := recognised(term)) for part in found[1].values()]
    price += 2 * TUNING.constant * parts.count(Fraction(1, 2))
    price += _offset_price(model) * (len(terms) < len(model.terms))
    return float(price + 2 * TUNING.blemish * sum(map(blemishes, terms)) - TUNING.known_shape * is_shape)
