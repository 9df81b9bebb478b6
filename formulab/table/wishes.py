"""What the user says of the columns."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Wishes:
    """The roles that the user gave, by the columns' names.

    Attributes:
        group: False takes all rows as independent, and None has the groups found.
        per: The column of the experiments. None has a category found, and False does not.
        mentions: The user's own formulas and terms. A column that they name stays, however many gaps it has.
        composition, properties: As in `Dataset`.
    """

    targets: tuple[str, ...]
    group: str | bool | None = None
    per: str | bool | None = None
    classify: bool | None = None
    weight: str | None = None
    sigma: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    mentions: str = ""
    composition: str = ""
    properties: dict[str, str] = field(default_factory=dict)
