"""The forms that fit about as well as the best, and how far each is to be believed."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..fitting.loss import observed
from ..fitting.model import Model, each
from ..tuning import TUNING
from .front import Front
from .neighbours import dependence
from .probes import probes

# Odds from which a rival is one to reckon with.
_SERIOUS = 0.05


class Doubt(NamedTuple):
    """What the data leave open.

    Attributes:
        rivals: Other forms with their weights. What is left of one is the best formula's.
        dependence: How many rows amount to one independent residual. It is 1 where only noise is left.
        is_exact: The best formula is short, and leaves no more than the digits of a table.
        is_contested: Another form, with no more constants, fits alike.
    """

    rivals: tuple[tuple[float, Model], ...] = ()
    dependence: float = 1.0
    is_exact: bool = False
    is_contested: bool = False


@np.errstate(all="ignore")
def doubt_of(front: Front) -> Doubt:
    """A form's weight falls exponentially with its score, and more slowly where the residuals are misfit."""
    data, loss, best = front.judge.data, front.judge.loss, each(front.best.models)[0]
    if len(data.targets) > 1 or data.target.classes or not best.numbers:
        return Doubt(is_exact=front.is_exact)
    if front.is_exact_throughout:
        return Doubt(dependence=1.0 if front.is_law else math.inf, is_exact=front.is_law)
    residuals = loss.residuals(observed(data), best.on(data))
    rows = dependence(data, np.sqrt(data.weights) * residuals, best.columns_read(data))
    beside = probes(data.columns)
    columns = {name: np.r_[values, beside[name]] for name, values in data.columns.items()}
    centre = best.predict(columns) + np.zeros(len(data) + len(next(iter(beside.values()), ())))
    # Two formulas are one form if they agree to a fraction of the noise, also beside the rows.
    alike = TUNING.alike * np.median(np.abs(residuals))
    alike += (
        TUNING.alike_beyond
        * np.abs(loss.residuals(np.median(centre, keepdims=True), centre))
        * (np.arange(len(centre)) >= len(data))
    )
    forms, odds, is_contested = [(best, centre)], [1.0], False
    for entry in front.entries[1:]:
        share = np.exp((front.best.score - entry.score) / (TUNING.temperature * rows))
        if share < TUNING.least_odds or len(forms) > TUNING.rivals:
            break
        model = each(entry.models)[0]
        values = model.predict(columns)
        if all((np.abs(loss.residuals(other, values)) > alike).any() for _, other in forms):
            forms.append((model, values))
            odds.append(float(share))
            # Where only its price keeps a form behind, it is not the data that decide.
            behind = front.judge.criterion.evidence * np.log(entry.error / front.best.error)
            is_contested |= bool(model.numbers <= best.numbers and behind < rows and share > _SERIOUS)
    return Doubt(
        tuple((one / sum(odds), form) for one, (form, _) in zip(odds, forms, strict=True))[1:],
        rows,
        False,
        is_contested,
    )
