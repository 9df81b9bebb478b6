"""The records that a formula is made of."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count

from descriptors.units import Unit

from .tree import Node


@dataclass(frozen=True)
class Named:
    name: str
    unit: Unit


@dataclass(frozen=True)
class Input(Named):
    """A column that a formula reads, and the range in which the formula was fitted, if that is known."""

    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Equation(Named):
    """`name = tree`. The tree gives a reading in `unit`, from the readings of the names in it."""

    tree: Node


@dataclass(frozen=True)
class TermRange:
    """The values that a term took in training."""

    tree: Node
    low: float
    high: float


def unused(name: str, taken: Collection[str]) -> str:
    """`name`, with a number if it is taken."""
    return next(
        choice for choice in (f"{name}_{n}" if n > 1 else name for n in count(1)) if choice not in taken
    )
