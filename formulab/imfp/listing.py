"""Estimates as text for a terminal, as CSV and as JSON."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

from descriptors.arrays import Array

from .attenuation import attenuation_length
from .estimate import Estimate
from .materials import HEADERS, Material


def as_text(material: Material, estimates: Sequence[Estimate], transport: Array | None = None) -> str:
    """A column for each formula, under the material's inputs, and then what each mark means."""
    columns = [["E [eV]", *(f"{energy:.10g}" for energy in estimates[0].energies)]]
    for estimate in estimates:
        for name, values in _lengths(estimate, transport):
            cells = map(_cell, values, estimate.in_range)
            columns.append([f"{estimate.formula}{' EAL' if name == 'eal' else ''} ", *cells])
    widths = [max(map(len, column)) for column in columns]
    rows = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in zip(*columns, strict=True)]
    notes = [f"{'-' if e.lacks else '*'} {e.formula}: {e.remark}" for e in estimates if e.remark]
    notes += [f"{e.formula} gives an attenuation length" for e in estimates if e.is_attenuation]
    return "\n".join([describe(material), "Inelastic mean free path [nm]", "", *rows, "", *notes]).rstrip()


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
            records.append(record | {"is_attenuation_length": estimate.is_attenuation})
    return records


def as_csv(estimates: Sequence[Estimate], transport: Array | None = None) -> str:
    """The records as a table, with units in the headers."""
    headers = {"formula": "formula", "energy_eV": "E [eV]", "imfp_nm": "imfp [nm]"}
    headers |= ({} if transport is None else {"eal_nm": "eal [nm]"}) | {"in_range": "in_range"}
    text = io.StringIO()
    writer = csv.DictWriter(text, list(headers), extrasaction="ignore", lineterminator="\n")
    writer.writerows([headers, *as_records(estimates, transport)])
    return text.getvalue().rstrip()


def _lengths(estimate: Estimate, transport: Array | None) -> Iterator[tuple[str, Array]]:
    yield "imfp", estimate.imfp
    if transport is not None and not estimate.is_attenuation:
        yield "eal", attenuation_length(estimate.imfp, transport)


def _cell(value: float, in_range: bool) -> str:
    return "- " if math.isnan(value) else f"{value:#.4g}".rstrip(".") + (" " if in_range else "*")


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
