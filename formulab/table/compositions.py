"""A column of chemical formulas as columns of numbers."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from descriptors.arrays import Array
from formulab.chemistry.properties import PROPERTIES, tabulate

from .match import match_labels

if TYPE_CHECKING:
    from formulab.chemistry.composition import Composition

# A column is taken for one of chemical formulas if most of this many cells are.
_TRIED = 20


def read_properties(X: Any, name: str, keys: Collection[str] = PROPERTIES) -> dict[str, Array]:
    """The properties of the chemical formulas in the column `name` of `X`, with NaN for its gaps."""
    from formulab.chemistry.composition import CompositionError, parse_composition

    codes, texts = match_labels(X, name)
    compositions: list[Composition | None] = []
    for position, text in enumerate(texts):
        try:
            compositions.append(parse_composition(text) if text else None)
        except CompositionError as error:
            row = int(np.argmax(codes == position)) + 1
            raise CompositionError(f"column '{name}', data row {row}: {error}") from None
    return {key: values[codes] for key, values in tabulate(compositions, keys).items()}


def redundant(properties: Mapping[str, Array]) -> list[str]:
    """Those that never change or repeat an earlier one, as the extremes do in a table of elements."""
    kept: list[Array] = []
    found = []
    for name, values in properties.items():
        known = values[np.isfinite(values)]
        is_constant = np.allclose(known, known[:1], rtol=1e-12)
        if is_constant or any(np.allclose(values, other, rtol=1e-12, equal_nan=True) for other in kept):
            found.append(name)
        else:
            kept.append(values)
    return found


def holds_formulas(cells: Sequence[Any] | Array) -> bool:
    from formulab.chemistry.composition import CompositionError, parse_composition

    def is_formula(cell: Any) -> bool:
        try:
            return bool(parse_composition(str(cell)))
        except CompositionError:
            return False

    return 2 * sum(map(is_formula, cells[:_TRIED])) > len(cells[:_TRIED])
