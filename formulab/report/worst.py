"""The rows that are predicted worst."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..fitting.loss import observed, one_target
from ..validation.scores import columns_for
from .facts import shown_score

if TYPE_CHECKING:
    from ..validation.findings import Findings

MOST_WORST = 8


class Miss(NamedTuple):
    """A row's name, with its group and target if there are several; and its true and predicted value."""

    row: str
    true: Any
    predicted: Any

    @property
    def texts(self) -> list[str]:
        """Numbers get enough digits to differ."""
        if not isinstance(self.true, float):
            return [str(self.true), str(self.predicted)]
        gap = abs(self.true - self.predicted) / max(abs(self.true), 1e-300)
        digits = int(np.clip(2 - np.log10(gap + 1e-12), 4, 10))
        return [f"{self.true:.{digits}g}", f"{self.predicted:.{digits}g}"]


def worst_rows(discovery: Findings) -> list[Miss]:
    """Held out if there was a validation. Wrong labels go by how far the formula's score is from them."""
    found = []
    for at, target in enumerate(discovery.data.targets):
        data = one_target(discovery.data, at)
        true, predicted = data.target.values, shown_score(discovery).predicted[at, np.isfinite(target.values)]
        if target.classes:
            sizes = (predicted != true) * (np.pi - np.arctan(np.nan_to_num(margins(discovery))))
        else:
            sizes = np.abs(misses_of(discovery, data, predicted)) / (
                1 if target.sigma is None else data.target.sigma
            )
            sizes /= np.nanmean(np.r_[sizes, 1e-300])
        sizes = np.where(np.isfinite(predicted), sizes, 0)
        for row in np.argsort(-sizes, kind="stable")[: min(MOST_WORST, np.count_nonzero(sizes))]:
            name = _name(data, row) + f", {target.name}" * (len(discovery.data.targets) > 1)
            values = [
                target.classes[int(one[row])] if target.classes else float(one[row])
                for one in (true, predicted)
            ]
            found.append((sizes[row], Miss(name, *values)))
    return [miss for _, miss in sorted(found, key=lambda pair: -pair[0])[:MOST_WORST]]


def _name(data: Dataset, row: int) -> str:
    name = str(data.row_labels[row])
    for codes, labels in ((data.experiments, data.experiment_labels), (data.groups, data.group_labels)):
        if codes is not None and (data.groups_are_named or codes is data.experiments):
            return name if labels[codes[row]] in name else f"{name} ({labels[codes[row]]})"
    return name


def misses_of(discovery: Findings, data: Dataset, predicted: Array) -> Array:
    """Predicted less true values; as a share of the true ones if the loss is relative."""
    differences, unit = predicted - data.target.values, data.target.unit
    if discovery.noise.loss.is_relative:
        return differences * unit.difference.factor_to(unit.absolute) / observed(data)
    return differences


def class_scores(discovery: Findings) -> Array:
    """Classes x rows. The first of two classes has the threshold for its score."""
    formula, data = discovery.formula, discovery.data
    scores = formula.program.tabulate(columns_for(formula, data), (len(data),))
    return scores if len(scores) > 1 else np.r_[np.full_like(scores, formula.threshold), scores]


def margins(discovery: Findings) -> Array:
    """By how much the score of each row's true class leads all others."""
    scores = class_scores(discovery)
    is_true = np.arange(len(scores))[:, None] == discovery.data.target.values
    return np.where(is_true, scores, 0).sum(axis=0) - np.where(is_true, -np.inf, scores).max(axis=0)
