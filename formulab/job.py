"""Where the user's settings and the roles of the columns bear on each other."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from .dataset import Dataset
from .fitting.error_bars import weighed
from .settings import Settings
from .table.names import as_names, find_name
from .table.suspects import without_constants


def mentions(options: Mapping[str, Any], compare: Any = ()) -> str:
    """The user's own shape, terms and formulas as one text, in which the columns that they need stand."""
    given = [compare, *map(options.get, ("prototype", "force", "descriptors"))]
    return " ".join(
        str(one) for own in given if own for one in (own if isinstance(own, list | tuple | set) else [own])
    )


def with_settings(
    data: Dataset, options: Mapping[str, Any], inputs: Collection[str]
) -> tuple[Dataset, Settings]:
    """The settings, and the data without the constant inputs that neither they nor `inputs` ask for."""
    settings = Settings.for_data(data, **options)
    asked_for = settings.asked_for | {find_name(name, data.inputs) for name in as_names(inputs)}
    return weighed(without_constants(data, keep=asked_for), settings.first_loss), settings
