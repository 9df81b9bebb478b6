"""Finds the rows that belong together, from the labels and the inputs. The target has no say."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from .limits import MIN_ROWS
from .names import label_text, listing
from .partitions import by_all, by_either, by_value, count, cross, first_rows, is_constant_within

# One for each of the usual folds.
MIN_GROUPS = 5
# Inputs change together if each tells apart this share of what both do. The rest are ties, as rounding makes.
_TOGETHER = 0.75
# Rounded to three digits, a restated quantity still correlates better than this with its source.
_RESTATED = 0.9999
# Pairs are sought among this many inputs, and first tried on this many rows.
_MOST_PAIRED, _TRIAL_ROWS = 40, 5000


class Grouping(NamedTuple):
    """Which rows are held out together. The arrays are those of `Dataset`.

    Attributes:
        column: The labels that the groups go by, if any.
        text: The same in words, with any caution.
    """

    groups: Array | None = None
    labels: tuple[str, ...] = ()
    replicates: Array | None = None
    column: str = ""
    text: str = ""


class _Factor(NamedTuple):
    """A split of the rows, the inputs that are constant within its parts, and its column of labels."""

    parts: Array
    fixed: list[str]
    column: str = ""

    @property
    def title(self) -> str:
        return repr(self.column) if self.column else f"the values of ({_names(self.fixed)})"


def named_groups(name: str, values: Array) -> Grouping:
    parts = by_value(values)
    return Grouping(
        parts, label_texts(values, parts), None, name, f"Rows that share {name!r} are held out together."
    )


def find_groups(inputs: Mapping[str, Array], labels: Mapping[str, Array]) -> Grouping:
    """Groups such as the curve of one material; or else the rows whose inputs are identical.

    A column may be among both `inputs` and `labels`, as the number of a specimen is.
    """
    levels = {name: len(np.unique(values)) for name, values in inputs.items()}
    rows = len(next(iter(inputs.values())))
    # Most tables end here, at little cost: no input ever repeats.
    if min(levels.values()) == rows:
        return Grouping()
    inputs = {name: inputs[name] for name in sorted(inputs, key=lambda name: (-levels[name], name))}
    repeating = {name: values for name, values in inputs.items() if 1 < levels[name] < rows}
    factors = [factor for name in labels if (factor := _of_label(name, labels[name], repeating))]
    points = by_all([values for name, values in inputs.items() if name not in labels])
    paired = [name for name in repeating if name not in labels and 2 * levels[name] <= count(points)]
    factors += [
        block
        for block in _blocks(repeating, {name: levels[name] for name in paired[:_MOST_PAIRED]}, points)
        if all(cross(block.parts, factor.parts) or not _can_fold(factor.parts) for factor in factors)
    ]
    usable = [factor for factor in factors if _can_fold(factor.parts)]
    axes = axes_of_labels(labels) if usable else []
    # Splits that cross are the axes of a grid, unless one of them accounts for far more of the inputs.
    leading = [
        factor
        for factor in usable
        if all(
            len(factor.fixed) >= 2 * len(rival.fixed) for rival in usable if cross(factor.parts, rival.parts)
        )
        and (factor.column not in axes or 2 * len(factor.fixed) >= len(inputs))
    ]
    if leading:
        best = min(leading, key=lambda factor: (count(factor.parts), factor.title))
        return _grouped(best, points, inputs, labels)
    found = replicated(points, max(levels.values()))
    grid = dict.fromkeys([*map(repr, axes), *(factor.title for factor in usable)])
    caution = _grid_caution(grid) if usable else _few_caution(factors)
    return found._replace(text=f"{found.text} {caution}".strip())


def label_texts(values: Array, parts: Array) -> tuple[str, ...]:
    return tuple(map(label_text, values[first_rows(parts)].tolist()))


def _can_fold(parts: Array) -> bool:
    return int(np.count_nonzero(np.bincount(parts) > 1)) >= MIN_GROUPS


def _fixed_by(parts: Array, inputs: Mapping[str, Array]) -> list[str]:
    return sorted(name for name, values in inputs.items() if is_constant_within(values, parts))


def _of_label(name: str, values: Array, inputs: Mapping[str, Array]) -> _Factor | None:
    parts = by_value(values)
    fixed = [other for other in _fixed_by(parts, inputs) if other != name]
    return _Factor(parts, fixed, name) if fixed and count(parts) < len(parts) else None


def _blocks(inputs: Mapping[str, Array], levels: Mapping[str, int], points: Array) -> Iterator[_Factor]:
    """For each set of inputs that only change together, the blocks of rows in which they stay the same."""
    families = {name: {name} for name in levels}
    for one, other in combinations(levels, 2):
        if families[one] is families[other] or levels[other] < _TOGETHER * levels[one]:
            continue
        pair = inputs[one], inputs[other]
        if _change_together(*(values[:_TRIAL_ROWS] for values in pair)) and _change_together(*pair):
            family = families[one] | families[other]
            families |= dict.fromkeys(family, family)
    for names in sorted({tuple(sorted(family)) for family in families.values() if len(family) > 1}):
        parts = by_all([inputs[name] for name in names])
        values = [inputs[name][first_rows(parts)] for name in names]
        is_one_quantity = any(all(_restates(own, source) for own in values) for source in values)
        if 2 * count(parts) <= count(points) and not is_one_quantity:
            yield _Factor(parts, _fixed_by(parts, inputs))


def _change_together(one: Array, other: Array) -> bool:
    return min(count(by_value(one)), count(by_value(other))) >= _TOGETHER * count(by_all([one, other]))


def _restates(one: Array, other: Array) -> bool:
    """Whether two columns are one quantity, in another unit or as a power or a logarithm, like T and 1/T."""
    with np.errstate(all="ignore"):
        correlations = np.corrcoef([one, np.log(np.abs(one))], [other, np.log(np.abs(other))])[:2, 2:]
    return bool(np.any(np.abs(correlations) > _RESTATED))


def axes_of_labels(labels: Mapping[str, Array]) -> list[str]:
    """The repeated labels, if each row is a combination of its own, as a compound is of its elements."""
    splits = {name: parts for name, values in labels.items() if _can_fold(parts := by_value(values))}
    if len(splits) < 2:
        return []
    together = by_all([*splits.values()])
    return [*splits] if count(together) == len(together) else []


def _grouped(
    factor: _Factor, points: Array, inputs: Mapping[str, Array], labels: Mapping[str, Array]
) -> Grouping:
    parts = by_either(factor.parts, points)
    if count(parts) == count(points):
        # Nothing changes within a group, so its rows are no curve, but repeats of one measurement.
        return replicated(points, count(points))._replace(column=factor.column)
    if count(parts) < MIN_GROUPS:
        parts = factor.parts
    members: list[list[str]] = [[] for _ in range(count(parts))]
    for row in first_rows(factor.parts):
        label = labels[factor.column][row] if factor.column else None
        values = ", ".join(f"{name} = {inputs[name][row]:.15g}" for name in factor.fixed[:2])
        members[parts[row]].append(f"{values} (row {row + 1})" if label is None else label_text(label))
    text = f"Rows that share {factor.title} are held out together"
    text += (
        f": within each label, {_names(factor.fixed)} never change{'s' * (len(factor.fixed) == 1)}."
        if factor.column
        else "."
    )
    return Grouping(parts, tuple(listing(names, 3) for names in members), None, factor.column, text)


def replicated(points: Array, most_levels: int, where: str = "") -> Grouping:
    """The rows that share a point, as one observation. `most_levels` is that of any one input."""
    if count(points) == len(points):
        return Grouping()
    # Three corners of a square say nothing about the fourth, and there is no other setting to predict.
    if count(points) < MIN_ROWS or (count(points) == MIN_ROWS and most_levels == 2):
        return Grouping(
            text=f"The inputs have too few different settings to hold one out: {count(points)}. "
            "The errors are for new rows at those same settings."
        )
    text = f"Rows with identical inputs{where} are held out together"
    return Grouping(replicates=points, text=f"{text}, and count as {count(points):,} observations.")


def _grid_caution(axes: Iterable[str]) -> str:
    return (
        f"The rows form a grid, of {' by '.join(axes)}. The errors are for new combinations of "
        "known ones; to hold out one of these whole, name it as the group."
    )


def _few_caution(factors: list[_Factor]) -> str:
    few = [factor for factor in factors if count(factor.parts) < MIN_GROUPS]
    if not few:
        return ""
    factor = max(few, key=lambda factor: len(factor.fixed))
    return (
        f"By {factor.title} the rows form only {count(factor.parts)} groups, too few to hold out unasked. "
        "The errors are for new rows of those same groups."
    )


def _names(names: Iterable[str]) -> str:
    return listing(map(repr, names), 4)
