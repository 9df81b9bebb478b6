"""The result of a run, as users hold it."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from typing import Any

from ..formula.symbolic import term_text
from ..report import paper
from ..report.facts import rival_texts, shape_names
from ..report.page import Page
from ..report.worst import worst_rows
from ..validation.constants import Constant
from ..validation.findings import Findings
from ..validation.scores import Score
from .files import Saved, save


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(Findings):
    """What `discover` and `validate` return: findings that print, report and save themselves."""

    def report(self) -> str:
        """The text of report.html."""
        return self._page().html()

    def latex(self) -> str:
        """For a paper: the formula with symbols for its constants, and a table of their values."""
        return paper.equation_and_table(self)

    def methods(self) -> str:
        """For a paper: how the formula was found and tested, and what to cite."""
        return paper.methods(self)

    def save(self, folder: str | os.PathLike[str]) -> Saved:
        """Writes formula.json, report.html, figures/ and sizes/. An earlier result moves aside."""
        return save(self, self._page, folder)

    def _page(self) -> Page:
        from ..report.document import report_page

        return report_page(self)

    def to_dict(self) -> dict[str, Any]:
        """What `formulab discover --json` prints."""
        validation = self.validation
        return {
            "formula": self.formula.text(legend=False),
            "latex": self.formula.latex(),
            "terms": self.size,
            "length": self.formula.length,
            "verdict": self.verdict.text,
            "verdict_kind": self.verdict.kind,
            "shapes": shape_names(self),
            "weight": round(self.formula.weight, 4),
            "rivals": [{"formula": text, "weight": weight} for weight, text in rival_texts(self.formula)],
            "constants": list(map(_constant, self.constants)),
            "derived": list(map(_constant, self.derived)),
            "chi2": None if self.chi2 is None else _finite(self.chi2),
            "dof": self.dof,
            "r2": {kind.replace("-", ""): _finite(value) for kind, value in self.r2.items()},
            "worst_rows": [row._asdict() for row in worst_rows(self)],
            "noise": self.noise.name,
            "misprints": self.misprints and {**self.misprints._asdict(), "rows": list(self.misprints.rows)},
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


def _constant(constant: Constant) -> dict[str, Any]:
    name, value, error, unit, label = constant
    fields = {"name": name, "value": _finite(value), "error": error, "unit": str(unit)}
    return fields if label is None else fields | {"label": label}


def _errors(train: Score, heldout: Score | None) -> dict[str, float | None]:
    return {"train_error": _finite(train.error), "heldout_error": _finite(heldout.error) if heldout else None}


def _finite(error: float) -> float | None:
    """JSON has no infinity."""
    return error if math.isfinite(error) else None
