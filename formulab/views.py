"""Other views of a table, on which a search takes another path."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from descriptors.tree import Call, Descriptor, Name, map_leaves, walk

from .dataset import Dataset
from .fitting.inner import fitted_parts
from .fitting.model import Models, each, one_or_several
from .judging.front import Front
from .settings import Settings

_PART = "\0part"


def parts_of(front: Front) -> list[Descriptor]:
    """The short parts of the best formulas that hold no fitted number, the most frequent first."""
    terms = [term.descriptor for entry in front.entries[:30] for term in each(entry.models)[0].terms]
    parts = [
        part
        for term in terms
        for part in walk(term)
        if isinstance(part, Call) and 0 < part.complexity <= 3 and not fitted_parts(part)
    ]
    return sorted(dict.fromkeys(parts), key=lambda part: -parts.count(part))


@dataclass(frozen=True)
class View:
    """Some of the rows, perhaps with a descriptor as one more input."""

    data: Dataset
    part: Descriptor | None = None

    @staticmethod
    def of(data: Dataset, settings: Settings, parts: Sequence[Descriptor], number: int) -> View:
        random = np.random.default_rng(number)
        kind = KINDS[number % len(KINDS)]
        blocks = data.blocks
        count = max(int(0.6 * (blocks.max() + 1)), min(blocks.max() + 1, 12))
        order = random.random(blocks.max() + 1)
        if "w" in kind:
            ranks = np.array([np.argsort(np.argsort(data.columns[name])) / len(data) for name in data.inputs])
            far = np.square(ranks - random.random((len(ranks), 1))).sum(axis=0)
            order = np.bincount(blocks, far) / np.bincount(blocks)
            count = max(int(0.4 * (blocks.max() + 1)), min(blocks.max() + 1, 12))
        if "y" in kind:
            rank = np.argsort(np.argsort(np.abs(data.target.values))) / len(data)
            order = np.bincount(blocks, np.abs(rank - random.uniform(0.3, 0.7))) / np.bincount(blocks)
        rows = data.take(np.isin(blocks, np.argsort(order)[:count]))
        if "p" in kind and parts:
            part = parts[number // len(KINDS) % len(parts)]
            values = part.evaluate(rows.columns)
            if np.isfinite(values).all():
                rows = replace(
                    rows,
                    columns=rows.columns | {_PART: values},
                    units=rows.units | {_PART: part.unit},
                    inputs=(*rows.inputs, _PART),
                )
                return View(rows, part)
        return View(rows)

    def restored(self, models: Models) -> Models:
        """In the table's own inputs."""

        def written_out(descriptor: Descriptor) -> Descriptor:
            return map_leaves(
                descriptor, lambda leaf: self.part if isinstance(leaf, Name) and leaf.name == _PART else leaf
            )

        return one_or_several(
            [
                replace(
                    model,
                    terms=tuple(
                        replace(term, descriptor=written_out(term.descriptor)) for term in model.terms
                    ),
                )
                for model in each(models)
            ]
        )


KINDS = ["r", "w", "y", "p"]
