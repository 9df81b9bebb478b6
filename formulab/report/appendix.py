"""The report's last sections: how the table was read, and how to repeat the run."""

from __future__ import annotations

import platform
from dataclasses import fields
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from ..settings import Settings
from .mathml import typeset_unit
from .page import Page
from .plots import plot_correlations

if TYPE_CHECKING:
    from ..validation.findings import Findings

PACKAGES = ("formulab-discovery", "numpy", "scipy", "sympy", "pandas", "pint", "scikit-learn")


def columns_section(page: Page, discovery: Findings) -> None:
    data = discovery.data
    page.heading("Columns and their roles")
    page.text(
        "The formula was tested only within these ranges. Correlated inputs can stand in for each other."
    )
    units = data.units | {target.name: target.unit for target in data.targets}
    numbers = data.columns | {target.name: target.values for target in data.targets if not target.classes}
    used = {each.name for each in discovery.formula.inputs}
    meanings = {reading.name: reading.meaning for reading in discovery.readings}
    rows = [
        [
            name,
            f"{role.name}: {role.reason}" if role.reason else role.name,
            typeset_unit(units[name]) if name in units else "",
            meanings.get(name, ""),
            f"{np.nanmin(numbers[name]):.4g} to {np.nanmax(numbers[name]):.4g}" if name in numbers else "",
            "✓" * (name in used),
        ]
        for name, role in data.roles.items()
    ]
    page.table(["Column", "Role", "Unit", "Read as" * bool(meanings), "Range", "In the formula"], rows)
    if len(data.inputs) > 1:
        page.figures(plot_correlations(discovery))


def repeat_section(page: Page, discovery: Findings) -> None:
    page.heading("Repeating this run")
    origin = dict(discovery.origin)
    if command := origin.pop("command", None):
        page.code(command)
    rows = {"target": ", ".join(target.name for target in discovery.data.targets), **origin}
    for name in (field.name for field in fields(Settings) if field.name != "checkpoint"):
        value = getattr(discovery.settings, name)
        if value not in (None, ()):
            rows[name] = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    rows["folds"] = str(len(discovery.validation.terms)) if discovery.validation else "none"
    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in PACKAGES)]
    page.table(["Setting", "Value"], [*rows.items(), ("versions", ", ".join(versions))])
    page.text("All other settings were left to their defaults.")
