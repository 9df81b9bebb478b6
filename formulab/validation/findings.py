"""A formula together with the evidence for it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..dataset import Dataset
from ..formula.formula import Formula
from ..judging.noise import Noise
from ..settings import Settings
from ..table.columns import Reading
from .constants import Constant, Goodness
from .heldout import Validation
from .misprints import Misprints
from .own import Comparison
from .scores import Metric, Score, metric_of, r_squared
from .terms import TermSummary
from .verdict import Verdict


class Size(NamedTuple):
    """The best formula of some number of terms, and its errors."""

    formula: Formula
    train: Score
    heldout: Score | None


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """Errors are in the measure that `metric` names.

    Attributes:
        formula: Fitted to all rows. After validation it carries prediction intervals.
        size: Its number of terms.
        sizes: The best formula of each size.
        verdict: What the result amounts to, in a sentence.
        noise: The kind that was found, or that the loss assumes.
        misprints: The rows that the fit left out, and the errors without them; None if there are none.
        validation: None if it was skipped or cut short.
        comparisons: The scores of the user's own formulas.
        candidates: How many descriptors the final search weighed.
        interrupted: The time limit or Ctrl-C ended something early.
        symbolic: The formula with names in place of its constants, for printing.
        rivals: The other forms with their weights, each as a whole formula.
        constants: The fitted ones, each with its name and standard error.
        derived: The user's quantities, computed from them.
        goodness: χ² and its degrees of freedom; None without error bars.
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
    verdict: Verdict
    noise: Noise
    misprints: Misprints | None
    symbolic: Formula
    rivals: tuple[tuple[float, Formula], ...] = ()
    constants: tuple[Constant, ...] = ()
    derived: tuple[Constant, ...] = ()
    goodness: Goodness | None = None
    notes: tuple[str, ...] = ()
    readings: tuple[Reading, ...] = ()
    origin: Mapping[str, str] = field(default_factory=dict)

    @property
    def metric(self) -> Metric:
        return metric_of(self.data, self.noise.loss)

    @property
    def train_error(self) -> float:
        return self.train.error

    @property
    def heldout_error(self) -> float | None:
        return self.validation.score.error if self.validation else None

    @property
    def r2(self) -> dict[str, float]:
        """The "training" and "held-out" R², as the mean over the targets. Classes have none."""
        scores = {"training": self.train} | ({"held-out": self.validation.score} if self.validation else {})
        if self.formula.classes:
            return {}
        return {kind: r_squared(self.data, score.predicted) for kind, score in scores.items()}

    @property
    def chi2(self) -> float | None:
        return self.goodness.chi2 if self.goodness else None

    @property
    def dof(self) -> int | None:
        return self.goodness.dof if self.goodness else None

    @property
    def baselines(self) -> dict[str, float]:
        """The held-out error of "mean", "linear" and "gpr"."""
        scores = self.validation.baselines if self.validation else {}
        return {name: score.error for name, score in scores.items()}

    @property
    def roles(self) -> dict[str, str]:
        """Each column's role: such as target, input, group, sigma or unused."""
        return {name: role.name for name, role in self.data.roles.items()}
