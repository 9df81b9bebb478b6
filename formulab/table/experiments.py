"""Finds the experiments: the rows of one label, which may have constants of their own."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from .groups import Grouping, axes_of_labels, label_texts, replicated
from .limits import MIN_ROWS
from .notices import warn
from .partitions import by_all, by_value, count, first_rows

# More labels than this name things, and are no kinds of thing. The user can still name the column.
MOST_CATEGORIES = 20
# Such a name says that the rows repeat one experiment.
_REPEATS = re.compile(r"(?i)(?:rep|repeat|repetition|replicate)[ _]?(?:id|no\.?|nr\.?|number|#)?")


class Split(NamedTuple):
    """Each row's position in the `labels` of `column`; None without experiments."""

    column: str = ""
    experiments: Array | None = None
    labels: tuple[str, ...] = ()

    @staticmethod
    def by(column: str, values: Array) -> Split:
        # 3 and "3" are one label, since a saved formula could not tell them apart.
        parts = by_value(values)
        texts = np.array(label_texts(values, parts), dtype=object)
        _warn_of_misspelling(column, texts)
        return Split(column, by_value(texts)[parts], tuple(dict.fromkeys(texts)))


def _warn_of_misspelling(column: str, labels: Iterable[str]) -> None:
    """Only the user knows whether `Co` and `CO` are one label."""
    seen: dict[str, str] = {}
    for label in labels:
        other = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
        if other != label:
            warn(f"'{other}' and '{label}' in '{column}' are two labels; if they are one, spell them alike")
            return


def find_category(labels: Mapping[str, Array], inputs: Mapping[str, Array], groups: Array | None) -> Split:
    """The finest of the columns with a few labels, each at enough settings or in enough groups to be fitted.

    A gap is a label of one row, so it rules its column out: a guess must not cost rows.
    """
    few = {
        name: parts
        for name, values in labels.items()
        if 1 < count(parts := by_value(values)) <= MOST_CATEGORIES and not _REPEATS.fullmatch(name)
    }
    # The elements of compounds are described by the inputs, so that the formula holds for new ones.
    axes = axes_of_labels(labels) if few else []
    for name in sorted(few.keys() - axes, key=lambda name: (-count(few[name]), name)):
        apart = [values for other, values in inputs.items() if other != name] if groups is None else [groups]
        if np.bincount(few[name][first_rows(by_all([few[name], *apart]))]).min() >= MIN_ROWS:
            return Split.by(name, labels[name])
        _warn_of_misspelling(name, label_texts(labels[name], few[name]))
    return Split()


def within_experiments(split: Split, inputs: Mapping[str, Array], grouping: Grouping | None) -> Grouping:
    """`grouping`, or else that of the identical inputs within an experiment, with what the error is for."""
    assert split.experiments is not None
    if grouping is None:
        points = by_all([split.experiments, *inputs.values()])
        grouping = replicated(points, count(points), " in one experiment")
    scope = f"The held-out error is for new rows of known experiments, the labels in {split.column!r}."
    return grouping._replace(text=f"{grouping.text} {scope}".strip())
