"""The bundled materials and their names. Tables are read without pandas, for a quick start."""

from __future__ import annotations

import csv
from difflib import get_close_matches
from functools import cache
from importlib.resources import files

import periodictable

Row = dict[str, str]
_PAPERS_WORDS = {
    "alumina": "Al2O3",
    "aluminium": "Al",
    "diamond": "C-diamond",
    "graphite": "C-graphite",
    "sapphire": "Al2O3",
    "silica": "SiO2",
}


def rows(table: str, material: str | None = None) -> list[Row]:
    """The rows of a table in `formulab.data`; or only those of one material."""
    header, *lines = (files("formulab.data") / f"{table}.csv").read_text(encoding="utf-8").splitlines()
    wanted = lines if material is None else [line for line in lines if line.startswith(f"{material},")]
    return list(csv.DictReader([header, *wanted]))


@cache
def bundled_materials() -> dict[str, Row]:
    """The papers' materials, then the others."""
    return {row["material"]: row for table in ("materials", "more_materials") for row in rows(table)}


@cache
def radii() -> dict[int, float]:
    """Atomic radii in pm, by atomic number."""
    return {int(row["Z"]): float(row["R [pm]"]) for row in rows("radii")}


def find(name: str) -> Row | None:
    """The material of that name. Case matters only where it may make another formula, as in Co and CO."""
    names = _names()
    key = names.get(name) or (_words().get(name.lower()) if len(name) > 2 else None)
    return bundled_materials()[key] if key else None


def suggestion(name: str) -> str | None:
    """A bundled name that `name` may be a slip for."""
    names = {known.lower(): known for known in (*_words(), *_names())}
    close = get_close_matches(name.lower(), names, n=1, cutoff=0.75)
    return names[close[0]] if close else None


@cache
def _names() -> dict[str, str]:
    return {
        name: key
        for key, row in bundled_materials().items()
        for name in (key, *filter(None, row.get("other names", "").split(";")))
    }


@cache
def _words() -> dict[str, str]:
    """The names that are no chemical formula, in lower case."""
    materials = bundled_materials()
    words = {name.lower(): key for name, key in _names().items() if name != materials[key]["formula"]}
    words |= {
        element.name: element.symbol for element in periodictable.elements if element.symbol in materials
    }
    return words | _PAPERS_WORDS
