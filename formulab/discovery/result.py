"""A formula together with the evidence for it."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ..dataset import Dataset
from ..fitting.loss import LOSSES
from ..formula.formula import Formula
from ..formula.terms_of import term_text
from ..settings import Settings
from ..table.columns import Reading
from ..validation.heldout import Validation
from ..validation.own import Comparison
from ..validation.scores import Metric, Score, metric_of
from ..validation.terms import TermSummary

if TYPE_CHECKING:
    from .files import Saved


class Size(NamedTuple):
    """The best formula of some number of terms, and its errors."""

    formula: Formula
    train: Score
    heldout: Score | None


@dataclass(frozen=True, eq=False, repr=False)
class Discovery:
    """What `discover` and `validate` return. Errors are in the measure that `metric` names.

    Attributes:
        formula: Fitted to all rows. After validation it carries prediction intervals.
        size: Its number of terms.
        sizes: The best formula of each size.
        validation: None if it was skipped or cut short.
        comparisons: The scores of the user's own formulas.
        candidates: How many descriptors the final search weighed.
        interrupted: The time limit or Ctrl-C ended something early.
        notes: What a reader of the result must know.
        readings: How the table's columns were read.
        origin: What else repeats the run, such as the command.
    """

    data: Dataset
    settings: Settings
    formula: Formula
    size: int
    train: Score
    sizes: dict[int, Size]
    terms: list[TermSummary]
    validation: Validation | None
    comparisons: list[Comparison]
    candidates: int
    interrupted: bool
    seconds: float
    notes: tuple[str, ...] = ()
    readings: tuple[Reading, ...] = ()
    origin: Mapping[str, str] = field(default_factory=dict)

    @property
    def metric(self) -> Metric:
        return metric_of(self.data, LOSSES[self.settings.loss])

    @property
    def train_error(self) -> float:
        return self.train.error

    @property
    def heldout_error(self) -> float | None:
        return self.validation.score.error if self.validation else None

    @property
    def baselines(self) -> dict[str, float]:
        """The held-out error of "mean", "linear" and "gpr"."""
        scores = self.validation.baselines if self.validation else {}
        return {name: score.error for name, score in scores.items()}

    @property
    def roles(self) -> dict[str, str]:
        """Each column's role: target, input, group, sigma, weight or unused."""
        return {name: role.name for name, role in self.data.roles.items()}

    def report(self) -> str:
        """The text of report.html."""
        from ..report.document import report_page

        return report_page(self).html()

    def save(self, folder: str | os.PathLike[str]) -> Saved:
        """Writes formula.json, report.html and sizes/. An earlier result moves to a folder beside them."""
        from .files import save

        return save(self, folder)

    def to_dict(self) -> dict[str, Any]:
        """What `formulab discover --json` prints."""
        validation = self.validation
        return {
            "formula": self.formula.text(legend=False),
            "latex": self.formula.latex(),
            "terms": self.size,
            "candidates": self.candidates,
            "metric": self.metric.name,
            **_errors(self.train, validation.score if validation else None),
            "baselines": {name: _finite(error) for name, error in self.baselines.items()},
            "rows": len(self.data),
            "roles": self.roles,
            "grouping": self.data.grouping,
            "folds": len(validation.terms) if validation else 0,
            "heldout_undefined": len(validation.score.undefined) if validation else None,
            "interrupted": self.interrupted,
            "targets": {target.name: self._of_target(target.name) for target in self.data.targets},
            "descriptors": [
                {**term._asdict(), "descriptor": term_text(term.descriptor)} for term in self.terms
            ],
            "sizes": [
                {"terms": size, "formula": formula.text(legend=False), **_errors(train, heldout)}
                for size, (formula, train, heldout) in self.sizes.items()
            ],
            "compared": [
                {"formula": own.formula.text(legend=False), "error": _finite(own.error), "kind": own.kind}
                for own in self.comparisons
            ],
            "notes": list(self.notes),
        }

    def _of_target(self, name: str) -> dict[str, Any]:
        validation = self.validation
        baselines = validation.baselines if validation else {}
        return {
            "train_error": _finite(self.train.by_target[name]),
            "heldout_error": _finite(validation.score.by_target[name]) if validation else None,
            "baselines": {key: _finite(score.by_target[name]) for key, score in baselines.items()},
        }

    def __repr__(self) -> str:
        from ..report.summary import summary

        return summary(self)

    def _repr_latex_(self) -> str:
        return self.formula._repr_latex_()


def _errors(train: Score, heldout: Score | None) -> dict[str, float | None]:
    return {"train_error": _finite(train.error), "heldout_error": _finite(heldout.error) if heldout else None}


def _finite(error: float) -> float | None:
    """JSON has no infinity."""
    return error if math.isfinite(error) else None
