"""Where the user's settings and the roles of the columns bear on each other."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from .dataset import Dataset
from .errors import PrototypeError
from .fitting.error_bars import weighed
from .formula.formula import Formula
from .formula.syntax import split_per
from .settings import Settings
from .table.columns import is_named
from .table.names import as_names, find_name
from .table.suspects import without_constants


def mentions(options: Mapping[str, Any], compare: Any = ()) -> str:
    """All that the user wrote in the columns' names, as one text."""
    given = [compare, *map(options.get, ("prototype", "force", "descriptors", "require"))]
    return " ".join(
        str(one) for own in given if own for one in (own if isinstance(own, list | tuple | set) else [own])
    )


def per_column(per: str | bool | None, options: Mapping[str, Any]) -> str | bool | None:
    """`per`, or the column that a prototype's `A per run` names."""
    prototype = options.get("prototype")
    slots = split_per(prototype)[1] if isinstance(prototype, str) else dict(getattr(prototype, "per", ()))
    named = list(dict.fromkeys(slots.values()))
    if not named:
        return per
    if per is False:
        raise PrototypeError(
            f"the prototype has constants per {named[0]!r}, but --no-per (per=False) is given"
        )
    if others := [name for name in (*named, *as_names(per)) if not is_named(name, named[:1])]:
        raise PrototypeError(f"experiments go by one column, not by both {named[0]!r} and {others[0]!r}")
    return named[0]


def with_sources(formula: Formula, data: Dataset) -> Formula:
    """The formula, told how the table's text became its numbers, so that it can read such a table itself."""
    if (experiments := formula.experiments) and experiments.column in data.units:
        formula = replace(formula, experiments=replace(experiments, unit=data.units[experiments.column]))
    used = tuple(
        (one.name, data.properties[one.name]) for one in formula.inputs if one.name in data.properties
    )
    return replace(formula, composition=data.composition, properties=used) if used else formula


def with_settings(
    data: Dataset, options: Mapping[str, Any], inputs: Collection[str]
) -> tuple[Dataset, Settings]:
    """The settings, and the data without the constant inputs that neither they nor `inputs` ask for."""
    settings = Settings.for_data(data, **options)
    asked_for = settings.asked_for | {find_name(name, data.inputs) for name in as_names(inputs)}
    return weighed(without_constants(data, keep=asked_for), settings.first_loss), settings
