"""What a selector returns, and how it reports on the way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from descriptors.arrays import Array

from .dataset import Dataset
from .fitting.finish import to_formula
from .fitting.loss import Loss
from .fitting.model import Model, Models, each
from .fitting.numbers import given_numbers
from .fitting.sampling import sample
from .formula.formula import Formula
from .judging.noise import Noise
from .judging.rivals import Doubt
from .requirements.digits import meeting, within_bounds
from .requirements.rules import Rules
from .tuning import TUNING

# Called with the name of a step and the share of it that is done.
Progress: TypeAlias = Callable[[str, float], None]


@dataclass(frozen=True)
class Selection:
    """The models that a selector found.

    Attributes:
        best: The one that it recommends.
        by_size: The best for each number of terms.
        candidates: How many descriptors it weighed.
        interrupted: The time limit or Ctrl-C ended the search early.
        long_form: The LASSO's model before it was shortened.
        rows: Those that the models were fitted to, with the weights that the noise gives them.
        misprints: The positions of the rows that are not among them.
        notes: What a reader of the result must know about the search.
        rules: Each target's requirements, if there are any.
    """

    best: Models
    by_size: dict[int, Models]
    candidates: int
    rows: Dataset
    noise: Noise
    misprints: Array
    doubt: Doubt
    interrupted: bool = False
    long_form: Model | None = None
    notes: tuple[str, ...] = ()
    rules: tuple[Rules, ...] = ()

    @property
    def size(self) -> int:
        """The number of terms of the recommended model."""
        return each(self.best)[0].size

    def formula(self, models: Models) -> Formula:
        """One of the models, as it is printed."""
        return printed(models, self.rows, self.noise.loss, self.rules)

    def rivals(self) -> list[tuple[float, Formula]]:
        """Each other form with its weight."""
        few = replace(self, rows=sample(self.rows, TUNING.search_rows)) if self.doubt.rivals else self
        return [(round(weight, 4), few.formula(model)) for weight, model in self.doubt.rivals]


def printed(models: Models, rows: Dataset, loss: Loss, rules: Sequence[Rules]) -> Formula:
    """With its constants rounded, but not so as to break a requirement or a bound."""
    formula = to_formula(models, rows, loss)
    for own in rules:
        formula = meeting(formula, own, rows, loss, given_numbers(each(models)))
    return within_bounds(formula, each(models)[0].prototype)
