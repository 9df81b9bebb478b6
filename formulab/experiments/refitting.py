"""A formula's form, with its constants fitted to another table."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..dataset import Dataset
from ..errors import FormulabError
from ..fitting.loss import Loss
from ..formula.formula import Formula
from ..formula.parts import Experiments
from .family import Family
from .form import Form
from .writing import written


@np.errstate(all="ignore")
def refitted(formula: Formula, data: Dataset, loss: Loss) -> Formula:
    """`data` is in the formula's units. If it lacks some of its experiments, the shared constants stay."""
    form, before = Form.of(formula, {*data.columns}), formula.experiments
    own = frozenset(constant.name for constant in before.constants) if before else frozenset()
    keeps_shared = before is not None and not set(before.labels) <= set(data.experiment_labels)
    if not form.constants:
        raise FormulabError("the formula has no fitted constants; fit it as a prototype, with names for them")
    if keeps_shared:
        form = Form(
            form.filled({n: c for n, c in form.constants.items() if n not in own}),
            {n: form.constants[n] for n in form.constants if n in own},
        )
    family = Family(form, data, loss)
    if len(data) < family.numbers(own) or np.diff(family.edges).min() < len(own):
        raise FormulabError(f"the table has too few rows to fit {family.numbers(own)} constants")
    known = np.tile(family.start, (len(before.labels) if before else 1, 1))
    for constant in before.constants if before else ():
        known[:, family.names.index(constant.name)] = constant.values
    free = own or frozenset(family.names)
    solution = family.together(own, family.one_by_one(free, family.start, known[:12] if own else None))
    if solution.cost == math.inf:
        raise FormulabError(
            "the formula is undefined on some rows of the table, at every start that was tried"
        )
    new = replace(
        written(family, solution),
        symbols=formula.symbols,
        composition=formula.composition,
        properties=formula.properties,
    )
    if before and new.experiments and keeps_shared:
        spans = zip(formula.inputs, new.inputs, strict=True)
        inputs = [
            replace(old, low=min(old.low or 0, one.low or 0), high=max(old.high or 0, one.high or 0))
            for old, one in spans
        ]
        return replace(formula, inputs=tuple(inputs), experiments=_merged(before, new.experiments))
    return new


def _merged(old: Experiments, new: Experiments) -> Experiments:
    kept = [at for at, label in enumerate(old.labels) if label not in new.labels]
    fresh = {constant.name: constant for constant in new.constants}
    constants = [
        replace(
            one,
            values=(*(one.values[at] for at in kept), *fresh[one.name].values),
            errors=(*(one.errors[at] for at in kept), *fresh[one.name].errors),
        )
        for one in old.constants
    ]
    return Experiments(old.column, (*(old.labels[at] for at in kept), *new.labels), tuple(constants))
