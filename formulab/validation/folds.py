"""Which rows each fold holds out."""

from __future__ import annotations

from numbers import Integral

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..errors import FormulabError, TableError
from ..table.partitions import first_rows


def assign_folds(data: Dataset, count: int = 5) -> Array:
    """Each row's fold, the same on every run. Groups stay whole; each class or experiment is spread evenly.

    There are fewer folds than `count` if there are fewer groups or rows.
    """
    if not isinstance(count, Integral) or count < 2:
        raise FormulabError(f"the number of folds must be 2 or more, or 0 for no validation, not {count!r}")
    blocks = data.blocks
    total = int(blocks.max()) + 1
    if total < 2:
        raise TableError(
            "all rows are in one group, so none can be held out; leave out the group, or the validation"
        )
    places = np.random.RandomState(0).permutation(total)
    target = data.targets[0]
    if target.classes:
        members = np.zeros((total, len(target.classes)))
        known = np.isfinite(target.values)
        np.add.at(members, (blocks[known], target.values[known].astype(int)), 1)
        places = np.argsort(np.lexsort((places, members.argmax(axis=1))))
    elif data.experiments is not None:
        places = np.argsort(np.lexsort((places, data.experiments[first_rows(blocks)])))
    return (places % count)[blocks]
