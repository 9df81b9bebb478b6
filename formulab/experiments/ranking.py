"""Forms compared on a few experiments, each with the constants that it best shares."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..dataset import Dataset
from ..fitting.loss import Loss, observed
from ..formula.formula import Formula
from ..requirements.rules import violated
from ..settings import Settings
from ..tuning import TUNING
from .candidates import Candidate
from .family import Family, Solution
from .sharing import best_sharing, evidence, score
from .writing import written

# The form is chosen on this many experiments, with at most about this many rows of each.
FEW, _ROWS_EACH = 12, 150
_SHORTLIST = 8
# A form that takes a sign which the target never has must cut the error by this share.
_DIP = 0.25


class Ranked(NamedTuple):
    score: float
    candidate: Candidate
    family: Family
    solution: Solution


@dataclass(frozen=True)
class Contest:
    data: Dataset
    settings: Settings
    loss: Loss

    @property
    def given(self) -> frozenset[str]:
        """The constants that the user's prototype gives to each experiment."""
        return frozenset(dict(self.settings.prototype.per)) if self.settings.prototype else frozenset()

    def family(self, candidate: Candidate, rows: Dataset) -> Family:
        return Family(
            candidate.form, rows, self.loss, self.settings.prototype.bounds if self.settings.prototype else {}
        )

    def broken(self, formula: Formula) -> str:
        """The first requirement that the formula breaks with some experiment's constants, or ""."""
        own = formula.experiments.constants if formula.experiments and self.settings.require else ()
        cases = [
            dict(zip((one.name for one in own), values, strict=True))
            for values in zip(*(one.values for one in own), strict=True)
        ]
        return next(
            filter(None, (violated(formula, self.data, self.settings, case) for case in cases or [{}])), ""
        )

    def some(self, count: int = FEW) -> Dataset:
        """At most `count` experiments, and a sample of the rows of long ones."""
        codes, random = self.data.experiments, np.random.default_rng(0)
        assert codes is not None
        chosen = np.isin(codes, random.permutation(np.unique(codes))[:count])
        return self.data.take(chosen & (random.random(len(codes)) < _ROWS_EACH / np.bincount(codes)[codes]))

    def ranked(self, candidates: Sequence[Candidate]) -> list[Ranked]:
        """Each form once, the best first."""
        rows = self.some()
        families = [(candidate, self.family(candidate, rows)) for candidate in candidates]
        if self.given:
            found = [self._entry(one, fits, fits.together(self.given, fits.apart)) for one, fits in families]
        else:
            # With all constants free a form's score is at its worst, and without their price at its best.
            worst = [self._entry(one, fits, fits.apart) for one, fits in families]
            best = [self._entry(one, fits, replace(fits.apart, own=frozenset())) for one, fits in families]
            # A form that breaks a requirement drops out later, so then all are worked out.
            most = len(families) if self.settings.require else _SHORTLIST
            hopeful = {one.family: one.candidate for side in (worst, best) for one in _distinct(side)[:most]}
            found = [self._entry(one, fits, best_sharing(fits)) for fits, one in hopeful.items()]
        if self.settings.require:
            found = [one for one in _distinct(found) if not self.broken(written(one.family, one.solution))]
        return _distinct(list(map(self._checked, found)))

    def _entry(self, candidate: Candidate, family: Family, solution: Solution) -> Ranked:
        rows = len(family.data)
        scarcity = rows / max(1, rows - len(family.names) - len(family.present))
        total = score(family, solution) + self.settings.penalty * scarcity * candidate.price
        return Ranked(total, candidate, family, solution)

    def _checked(self, entry: Ranked) -> Ranked:
        """A target that is never negative, such as a level or a count, speaks against a form that is."""
        family, true = entry.family, observed(entry.family.data)
        small = {
            name: values / 100
            for name, values in family.data.columns.items()
            if 0 < 10 * values.min() < values.max()
        }
        on_rows, near_zero = (
            true.min() >= 0 and family.predicted(entry.solution, moved).min() < -1e-9 * true.max()
            for moved in ({}, small)
        )
        return entry._replace(
            score=entry.score + on_rows * _DIP * evidence(family) + near_zero * TUNING.blemish
        )


def _distinct(entries: Sequence[Ranked]) -> list[Ranked]:
    firsts: dict[object, Ranked] = {}
    for entry in sorted((one for one in entries if math.isfinite(one.score)), key=lambda one: one.score):
        firsts.setdefault(entry.candidate.form.tree, entry)
    return list(firsts.values())
