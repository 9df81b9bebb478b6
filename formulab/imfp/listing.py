"""Estimates as text for a terminal, as CSV and as JSON."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

from descriptors.arrays import Array

from . import elastic
from .attenuation import attenuation_length
from .estimate import COVERAGE, Estimate
from .materials import HEADERS, Material
from .recommendation import RECOMMENDED

_SUFFIXES = {"imfp": "", "uncertainty": " ±", "eal": " EAL"}


def as_text(
    material: Material, estimates: Sequence[Estimate], transport: Array, all_attenuations: bool = False
) -> str:
    """The recommended value, and a column for each formula; under each table, what its marks mean."""
    parts = [describe(material)]
    parts += [_answer(estimate, transport) for estimate in estimates if estimate.formula == RECOMMENDED]
    if others := [estimate for estimate in estimates if estimate.formula != RECOMMENDED]:
        title = "The formulas, for comparison [nm]" if len(parts) > 1 else "Inelastic mean free path [nm]"
        parts.append(f"{title}\n\n{_side_by_side(others, transport if all_attenuations else None)}")
    return "\n".join([parts[0], "\n\n".join(parts[1:])])


def _answer(estimate: Estimate, transport: Array) -> str:
    lengths = attenuation_length(estimate.imfp, transport)
    is_fast = estimate.energies >= elastic.LOWEST
    doubts = ("-" if math.isnan(value) else f"± {value:#.2g}".rstrip(".") for value in _doubts(estimate))
    columns = [
        ["IMFP [nm] ", *map(_cell, estimate.imfp, estimate.in_range)],
        [f"{COVERAGE:.0%} interval", *doubts],
        ["attenuation length [nm] ", *map(_cell, lengths, estimate.in_range & is_fast)],
    ]
    notes = [f"* {estimate.remark}"] * bool(estimate.remark) + [f"* {elastic.TOO_SLOW}"] * (not is_fast.all())
    return f"Recommended, from {estimate.basis}\n\n{_table(estimate.energies, columns, notes)}"


def _side_by_side(estimates: Sequence[Estimate], transport: Array | None) -> str:
    columns = []
    for estimate in estimates:
        for name, values in _lengths(estimate, transport):
            cells = map(_cell, values, estimate.in_range)
            columns.append([f"{estimate.formula}{_SUFFIXES[name]} ", *cells])
    notes = [f"{'-' if e.lacks else '*'} {e.formula}: {e.remark}" for e in estimates if e.remark]
    notes += [f"{e.formula} gives an attenuation length" for e in estimates if e.is_attenuation]
    return _table(estimates[0].energies, columns, notes)


def _table(energies: Array, columns: list[list[str]], notes: list[str]) -> str:
    columns = [["E [eV]", *(f"{energy:.10g}" for energy in energies)], *columns]
    widths = [max(map(len, column)) for column in columns]
    rows = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in zip(*columns, strict=True)]
    return "\n".join([*rows, "", *notes]).rstrip()


def _doubts(estimate: Estimate) -> Array:
    return estimate.imfp * math.nan if estimate.uncertainty is None else estimate.uncertainty


def describe(material: Material) -> str:
    units = {name: header.partition("[")[2].rstrip("]") for name, header in HEADERS.items()}
    known = [f"{name} {value:.4g} {units[name]}".strip() for name, value in material.properties.items()]
    return f"{material.name} ({material.kind}): {', '.join(known)}"


def as_records(estimates: Sequence[Estimate], transport: Array | None = None) -> list[dict[str, Any]]:
    """One record for each formula and energy. A length that cannot be given is None."""
    records = []
    for estimate in estimates:
        lengths = dict(_lengths(estimate, transport))
        for row, energy in enumerate(estimate.energies):
            valid = bool(estimate.in_range[row])
            record = {"formula": estimate.formula, "energy_eV": float(energy)}
            record |= {f"{name}_nm": _number(values[row]) for name, values in lengths.items()}
            record |= {"in_range": valid, "remark": None if valid else estimate.remark}
            record |= {"is_attenuation_length": estimate.is_attenuation}
            records.append(record | ({"basis": estimate.basis} if estimate.basis else {}))
    return records


def as_csv(estimates: Sequence[Estimate], transport: Array | None = None) -> str:
    """The records as a table, with units in the headers."""
    headers = {"formula": "formula", "energy_eV": "E [eV]", "imfp_nm": "imfp [nm]"}
    headers |= ({} if transport is None else {"eal_nm": "eal [nm]"}) | {"in_range": "in_range"}
    if any(estimate.uncertainty is not None for estimate in estimates):
        headers["uncertainty_nm"] = "uncertainty [nm]"
    text = io.StringIO()
    writer = csv.DictWriter(text, list(headers), extrasaction="ignore", lineterminator="\n")
    writer.writerows([headers, *as_records(estimates, transport)])
    return text.getvalue().rstrip()


def _lengths(estimate: Estimate, transport: Array | None) -> Iterator[tuple[str, Array]]:
    yield "imfp", estimate.imfp
    if estimate.uncertainty is not None:
        yield "uncertainty", estimate.uncertainty
    if transport is not None and not estimate.is_attenuation:
        yield "eal", attenuation_length(estimate.imfp, transport)


def _cell(value: float, in_range: bool) -> str:
    return "- " if math.isnan(value) else f"{value:#.4g}".rstrip(".") + (" " if in_range else "*")


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
