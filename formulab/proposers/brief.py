"""What a proposer is given."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import TypeAlias

from ..dataset import Dataset
from ..fitting.loss import Loss
from ..fitting.model import Model
from ..judging.front import Front
from ..parallel.effort import Effort
from ..settings import Settings


@dataclass
class Brief:
    """The rows to search, the front to offer formulas to, and the time and cores to use.

    Attributes:
        candidates: How many descriptors the proposers have weighed. Each adds its own.
        long_form: The LASSO's model before it was shortened.
    """

    data: Dataset
    settings: Settings
    front: Front
    effort: Effort
    candidates: int = 0
    long_form: Model | None = field(default=None)

    @property
    def loss(self) -> Loss:
        return self.front.judge.loss


# Pauses wherever the search may end, with the name of its step and the share of it that is done.
# By the time that it is closed, it has offered its best to the front.
Steps: TypeAlias = Generator[tuple[str, float], None, None]
Proposer: TypeAlias = Callable[[Brief], Steps]
