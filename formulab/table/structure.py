"""How the rows belong together: as groups, as replicates and as experiments."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from descriptors.arrays import Array
from formulab.errors import TableError

from .columns import Column
from .experiments import Split, find_category, within_experiments
from .groups import Grouping, find_groups, named_groups
from .targets import is_classified
from .wishes import Wishes


def find_structure(
    columns: Mapping[str, Column],
    wishes: Wishes,
    inputs: Collection[Column],
    labels: Collection[Column],
    keep: Array,
) -> tuple[Grouping, Split]:
    """Which rows are held out together, and which are one experiment."""
    rows = slice(None) if keep.all() else keep
    numbers, texts = ({column.name: column.values[rows] for column in some} for some in (inputs, labels))
    if wishes.composition:
        # One number stands for the compound. All of them would group the compounds that share an element.
        mass = next(name for name, key in wishes.properties.items() if key == "molar_mass")
        numbers = {name: values for name, values in numbers.items() if name not in wishes.properties}
        numbers[mass] = columns[mass].values[rows]
        texts[wishes.composition] = columns[wishes.composition].values[rows]
    is_one_number = len(wishes.targets) == 1 and not is_classified(
        columns[wishes.targets[0]], wishes.classify
    )
    settled = Grouping() if wishes.group is False else None
    if isinstance(wishes.group, str):
        settled = named_groups(wishes.group, columns[wishes.group].values[rows])
    if isinstance(wishes.per, str):
        if not is_one_number:
            raise TableError(f"constants for each '{wishes.per}' need one target, which must hold numbers")
        split = Split.by(wishes.per, columns[wishes.per].values[rows])
        return within_experiments(split, numbers, settled), split
    grouping = settled or find_groups(numbers, texts)
    if wishes.per is False or not is_one_number:
        return grouping, Split()
    texts = {
        name: values for name, values in texts.items() if name not in (grouping.column, wishes.composition)
    }
    split = find_category(texts, numbers, grouping.groups)
    if not split.column:
        return grouping, split
    return within_experiments(split, numbers, settled if grouping.groups is None else grouping), split
