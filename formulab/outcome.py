"""What a selector returns, and how it reports on the way."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from .fitting.model import Model, Models, each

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
    """

    best: Models
    by_size: dict[int, Models]
    candidates: int
    interrupted: bool = False
    long_form: Model | None = None

    @property
    def size(self) -> int:
        """The number of terms of the recommended model."""
        return each(self.best)[0].size
