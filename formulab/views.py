"""Other views of a table, on which a search takes another path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Call, Descriptor, Name, map_leaves, walk

from .dataset import Dataset
from .fitting.inner import fitted_parts
from .fitting.loss import observed
from .fitting.model import Models, Term, each, one_or_several
from .judging.front import Front
from .settings import Settings

_SHARE_OF_ROWS, _FEWEST_BLOCKS = 0.6, 12
_FORMULAS, _LONGEST_PART = 30, 3


def parts_of(front: Front) -> list[Descriptor]:
    """The short parts of the best formulas that hold no fitted number, the most frequent first."""
    terms = [term.descriptor for entry in front.entries[:_FORMULAS] for term in each(entry.models)[0].terms]
    parts = Counter(part for term in terms for part in walk(term) if isinstance(part, Call) and part.names)
    return [
        part
        for part, _ in parts.most_common()
        if 0 < part.complexity <= _LONGEST_PART and not fitted_parts(part)
    ]


@dataclass(frozen=True)
class View:
    """Some of the rows, perhaps with other weights, and with some `parts` as further inputs."""

    data: Dataset
    parts: dict[str, Descriptor]

    @staticmethod
    def of(data: Dataset, settings: Settings, parts: Sequence[Descriptor], number: int) -> View:
        """Three views in four have further inputs, and the earlier ones have the more frequent parts."""
        random = np.random.default_rng(number)
        is_number = len(data.targets) == 1 and not data.targets[0].classes
        rows = _some_rows(data, random, by_size=is_number and number % 3 == 1)
        if is_number and number % 2 == 0 and not settings.first_loss.is_relative and observed(rows).all():
            # A few huge values, as beside a pole, would hide all the rest.
            sizes = np.abs(observed(rows)) / np.quantile(np.abs(observed(rows)), random.uniform(0.05, 0.5))
            weights = rows.weights / np.hypot(1, sizes.clip(max=1e50)) ** 2
            rows = replace(rows, weights=weights / weights.mean())
        # What the user has prescribed is in terms of the table's own inputs.
        if (
            number % 4 == 1
            or not parts
            or settings.prototype
            or settings.require
            or settings.depth is not None
        ):
            return View(rows, {})
        among = min(len(parts), 1 + number)
        count = min(among, 1 + int(random.integers(1 + len(data.inputs) // 3)))
        # No column has such a name.
        chosen = {f"\0{at}": parts[at] for at in random.choice(among, count, replace=False)}
        columns = rows.columns | {name: part.evaluate(rows.columns) for name, part in chosen.items()}
        units = rows.units | {name: part.unit for name, part in chosen.items()}
        return View(replace(rows, columns=columns, units=units, inputs=(*rows.inputs, *chosen)), chosen)

    def restored(self, models: Models) -> Models:
        """In the table's own inputs."""

        def written_out(term: Term) -> Term:
            tree = map_leaves(
                term.descriptor,
                lambda leaf: self.parts.get(leaf.name, leaf) if isinstance(leaf, Name) else leaf,
            )
            return Term(tree, term.slot)

        return one_or_several(
            [replace(model, terms=tuple(map(written_out, model.terms))) for model in each(models)]
        )


def _some_rows(data: Dataset, random: np.random.Generator, by_size: bool) -> Dataset:
    """Whole groups: at random, or those whose targets are of middling size."""
    blocks = data.blocks
    order: Array = random.random(blocks.max() + 1)
    if by_size:
        ranks = np.argsort(np.argsort(np.abs(observed(data)))) / len(data)
        order = np.bincount(blocks, np.abs(ranks - random.uniform(0.3, 0.7))) / np.bincount(blocks)
    count = max(int(_SHARE_OF_ROWS * len(order)), _FEWEST_BLOCKS)
    return data.take(np.isin(blocks, np.argsort(order)[:count]))
