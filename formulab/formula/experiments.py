"""The constants that belong to each row's experiment, looked up by its label."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from descriptors.arrays import Array

from ..table.names import label_text, listing
from .parts import Experiments

# A printed formula shows this many experiments. The file and the code have them all.
MOST_SHOWN = 12
REFIT = "`formulab refit` fits the constants of a new experiment"


def positions(experiments: Experiments, labels: Iterable[Any]) -> Array:
    """Where each label stands in the table, or -1. A number may be spelt otherwise, as 3.0 for 3."""

    def number(text: str) -> float | None:
        try:
            # A conversion of units leaves the last digits in doubt.
            return float(f"{float(text):.12g}" if experiments.unit.powers else text)
        except ValueError:
            return None

    exact = {label: position for position, label in enumerate(experiments.labels)}
    numbers = [number(label) for label in experiments.labels]
    spellings = Counter(numbers)
    alike: dict[float | None, int] = {
        one: position for position, one in enumerate(numbers) if one is not None and spellings[one] == 1
    }
    texts = list(map(label_text, labels))
    found = {text: exact[text] if text in exact else alike.get(number(text), -1) for text in set(texts)}
    return np.array([found[text] for text in texts], dtype=int)


def own_values(experiments: Experiments, at: Array) -> dict[str, Array]:
    """Each own constant at these `positions`, with NaN at -1."""
    return {constant.name: np.array([*constant.values, np.nan])[at] for constant in experiments.constants}


def unknown(experiments: Experiments, labels: Iterable[str]) -> str:
    """The remark on labels that the formula was not fitted to."""
    return f"there are no constants for {experiments.column} = {listing(map(repr, labels), 5)}; {REFIT}"


def shown(label: str) -> str:
    """A label on one line."""
    return label if label.isprintable() else json.dumps(label)
