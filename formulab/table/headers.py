"""Splits a header into a name and a unit, using the name where the unit alone could be misread."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from descriptors.spelling import AmbiguousUnitError
from descriptors.symbols import PERCENTAGES, listed
from descriptors.units import DIMENSIONLESS, Unit
from formulab.errors import UnitError

from .names import tidy

_CLOSERS = {"]": "[", ")": "(", "）": "（", "］": "［"}


def _names(symbols: str, words: str) -> re.Pattern[str]:
    """Matches a quantity's usual symbols, with any subscript, and words that start as given."""
    return re.compile(rf"^Δ?(?:{symbols})(?:_.*|\d+|\(.*\))?$|(?i:(?<![a-z])(?:{words}))")


_TEMPERATURE = _names(
    "d?T[a-z]?|t|T(?:max|min|out|sat|amb|avg)|[mb]p", "temp|melting|boiling|dew ?point|温度"
)
_LENGTH = _names(
    "[rR][a-zAB]?|[abcdlLxyz]|λ", "radi[ui]|length|dist|wavel|lambda|diam|thick|lattice|bond|spacing"
)
_TIME = _names("t|dt|tau|τ", "time|duration|period|age|half.?life|lifetime")
_MASS = _names("m|M|[wW]", "mass|weight")
_DEGREES = {"C", "F", "c", "f", "k"}
# Beside these, or alone, a power of A is more likely one of Å.
_ATOMIC = {
    "eV",
    "meV",
    "kcal",
    "kJ",
    "mol",
    "hartree",
    "Ry",
    "u",
    "g",
    "e",
    "atom",
    "cell",
    "f.u.",
    "fs",
    "ps",
}
_CHANGE = re.compile(
    r"^[dδ] ?_?T(?![a-z]{2})|^[Δ∆]|(?i:^delta|(?<![a-z])(?:diff(?:erence)?|rise|drop|change)(?:$| in | of ))"
)
# In parentheses these are as often an atom, an argument or a remark: `r(A)`, `x(t)`, `M(H)`, `T (min)`.
# They count as units after a name that fits, and the rest of the single letters never do.
_DOUBTFUL = {
    "A": _names("[Ii][a-z]{0,2}", "current"),
    "C": _names("[Qq]", "charge"),
    "F": _names("C", "capacit"),
    "T": _names("B|[μµ]0H", "field|flux|induction"),
    "G": _names("B|H", "field|flux|induction"),
    "H": _names("L", "inductance"),
    "S": _names("G", "conductance"),
    "M": _names(r"c|C|\[.*\]", "conc|molarity"),
    "D": _names("mu|μ|µ", "dipole"),
    "P": _names("eta|η", "viscos"),
    "e": _names("[Qq]", "charge"),
    "b": _names("sigma|σ", "cross.?section"),
    "d": _TIME,
    "min": _TIME,
    "in": _names("[LDHWdhw]", "length|diam|height|width|depth|thick|radius|size|rain"),
    **dict.fromkeys(("t", "u", "Mg"), _names("m|M", "mass|weight|yield")),
}
_ARGUMENTS = {"t", "u", "b", "c", "d", "e", "D", "P", "Mg", "Ga", "site", "cell", "atom", "ion", "electron"}
# Words that pint knows as units, but that in parentheses are remarks.
_REMARKS = {"water", "mercury", "point", "grade", "second", "line", "link", "chain", "bag", "rod", "alpha"}

# After a slash, one letter is as often a quantity: `V/A`, `x/L`, `m/z`. It is a unit after a name that fits.
_FITTING = {
    **{letter: _DOUBTFUL[letter] for letter in "ATGHMF"},
    **dict.fromkeys(("K", "C"), _names("d?T[a-z]{0,3}|[θΘ]", "temp|melting|boiling")),
    "s": _names("[tT]|dt|tau|τ", "time|duration|period|half.?life|lifetime"),
    "h": _TIME,
    **dict.fromkeys(("m2", "m3"), _names("[ASV]", "area|vol")),
    "d": _names("t", "time|duration|age"),
    "m": _names("[dhHlLrRsxyzλ]", "radi[ui]|length|dist|diam|thick|height|width|depth|displace|exten|posit"),
    "g": _MASS,
    "L": _names("V", "vol"),
    "N": _names("F", "force|load|weight|tension"),
    "V": _names("[UVE][a-z]{0,2}", "volt|potential|emf"),
    "J": _names("[EQW]", "energy|work|heat"),
    "W": _names("P", "power"),
}
_NESTED = r"(?:[^()]|\([^()]*\))+"
# `counts/s` and `price/kg` are rates.
_PER = re.compile(r"(?i)[a-z]{2}[^\Wsuia]s$|price|cost|^[\d.^ ]+$")


def is_time(name: str) -> bool:
    return bool(_TIME.search(name))


def split_brackets(header: str) -> tuple[str, str, str]:
    """The text before the last pair of brackets, the opening bracket and the text within.

    The unit of `T/K` or `T, K` counts as one in brackets, with "/" for the bracket.
    """
    opener, depth = _CLOSERS.get(header[-1:]), 0
    for position in reversed(range(len(header) if opener else 0)):
        depth += (header[position] == header[-1]) - (header[position] == opener)
        if depth == 0:
            name = header[:position].strip()
            kind = "[" if opener in ("[", "［") else "("
            if kind == "(" and (slashed := _split_slash(header))[1]:
                return slashed
            return (name, kind, header[position + 1 : -1].strip()) if name else (header, "", "")
    return _split_slash(header)


def _split_slash(header: str) -> tuple[str, str, str]:
    for pattern in (r"(.+), ([^,]+)", r"(.+?) / (.+)", r"((?:[^/(]|\([^()]*\))+?) ?/ ?(.+)"):
        if len(header) < 200 and (parts := re.fullmatch(pattern, header)):
            name, text = parts[1].strip(), parts[2]
            text = text[1:-1] if re.fullmatch(rf"\({_NESTED}\)", text) else text
            if name and _follows_as_unit(name, text, after_comma=pattern.startswith("(.+),")):
                return name, "/", text
    return header, "", ""


def _follows_as_unit(name: str, text: str, after_comma: bool) -> bool:
    words = re.findall(r"[^\W\d_]+", text)
    if text in _FITTING:
        fits = _FITTING[text].search(name) and not (name.endswith(text[-1]) and text[-1].isdigit())
        return bool(fits or (after_comma and len(name) > 2 and text not in _DOUBTFUL))
    is_derivative = re.match("[d∂Δ]", name) and re.fullmatch(rf"{name[0]}\w", text) and len(name) < 4
    is_unit_itself = listed(name) and (len(name) > 1 or (name, text[:1]) in (("g", "c"), ("g", "m")))
    if not after_comma and (is_derivative or _PER.search(name) or is_unit_itself):
        return False
    # `a/b`, `P/P0`, `Fe/Mg`, `E/Eh`, `a/(b c)`: ratios of quantities.
    if re.fullmatch(r"[A-Za-zα-ω]_?\d*|[\d.^ ]+", text) or text in ("Eh", "E_h"):
        return False
    if words and all(word in _ARGUMENTS | {"Ma", "Ga", "cp", "db"} for word in words):
        return False
    if (
        not all(listed(word) or listed(f"°{word}") or _is_spelled_out(word) for word in words)
        and "%" not in text
    ):
        return False
    try:
        return bool(Unit.parse(text).powers)
    except UnitError as error:
        return isinstance(error, AmbiguousUnitError) and not text.isalpha()


def _is_spelled_out(word: str) -> bool:
    return len(word) > 3 and word.islower() and word not in _REMARKS


def with_dimensions(text: str, dimensions: Collection[str]) -> str:
    """The unit `text`, with each of the user's own `dimensions` written as one."""
    names = "|".join(map(re.escape, sorted(dimensions, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{names})(?!\w)", lambda name: str(Unit.own(name[0])), text) if names else text


def split_header(text: object) -> tuple[str, Unit]:
    """The name and unit of `name [unit]` or `name (unit)`. Parentheses that hold no unit are in the name."""
    header = tidy(text)
    name, bracket, inner = split_brackets(header)
    if not bracket or (inner.isdigit() and not header.endswith(" [1]")):
        return header, DIMENSIONLESS
    if bracket == "(" and inner.lower() in ("unitless", "dimensionless"):
        return name, DIMENSIONLESS
    if bracket != "(" or _holds_unit(header, name, inner):
        return name, column_unit(name, inner)
    return header, DIMENSIONLESS


def families(headers: Iterable[str]) -> list[str]:
    """The headers whose parentheses tell siblings apart: `r(A)` and `r(B)`, or `T (in)` and `T (out)`."""
    siblings = defaultdict(list)
    for header in set(headers):
        name, bracket, inner = split_brackets(header)
        if bracket == "(" and inner.isalpha():
            siblings[name].append((header, inner))
    return [
        header
        for members in siblings.values()
        if len(members) > 1 and not all(_has_unit(header) for header, _ in members)
        for header, inner in members
        if len(inner) == 1 or inner in _DOUBTFUL
    ]


def _has_unit(header: str) -> bool:
    try:
        return split_header(header)[0] != header
    except UnitError:
        return False


def _holds_unit(header: str, name: str, inner: str) -> bool:
    """Whether the text in parentheses is a unit."""
    if inner in _DOUBTFUL and _DOUBTFUL[inner].search(name):
        return True
    if inner in _DEGREES and inner.isupper() and _TEMPERATURE.search(name):
        return True
    if (
        not inner
        or name.endswith("/")
        or inner in _ARGUMENTS
        or inner.lower() in _REMARKS
        or re.fullmatch(r"[A-Z]\d|[\d.]+", inner)
    ):
        return False
    # `Ag`, `As` and `Sm` are elements before they are products of units.
    if re.fullmatch("[A-Z][a-z]", inner) and not listed(inner) and inner not in ("Nm", "Ns", "Js"):
        return False
    if inner in _DOUBTFUL:
        raise AmbiguousUnitError(
            f"in the header '{header}', '{inner}' may be a unit or a part of the name. "
            f"Write '{name} [UNIT]' with the unit, or '{header} [-]' for none"
        )
    try:
        Unit.parse(inner)
    except UnitError as error:
        # `(g/cm33x)` was meant as a unit; `(calculated)`, `(a/b)` and `(x, y)` were not.
        words = re.findall(r"[^\W\d]+", inner)
        is_compound = re.search(r"[/^]", inner) and any(listed(w) for w in words if w not in _ARGUMENTS)
        return isinstance(error, AmbiguousUnitError) or bool(is_compound and " (" in header)
    return not re.search(r"(?<!\w)(?:log|ln|log10|exp|sin|cos|tan|sqrt|abs)\(", header[: len(name) + 1])


def column_unit(name: str, text: str | Unit) -> Unit:
    """The unit `text` of the column `name`. A temperature's `C` is Celsius, and its difference is kelvin."""
    if isinstance(text, Unit):
        return text
    if text in _DEGREES and _TEMPERATURE.search(name):
        text = f"°{text.upper()}"
    if text == "Ha" and re.search("(?i)area|size|land|plot|farm|forest", name):
        text = "ha"
    try:
        unit = Unit.parse(text)
        _refuse_dropped_marks(name, text, unit)
    except UnitError as error:
        raise type(error)(f"column '{name}': {error}") from None
    return unit.difference if _CHANGE.search(name) else unit


def _refuse_dropped_marks(name: str, text: str, unit: Unit) -> None:
    """People type A for Å and C for °C. Where that is likely, neither is taken at its word."""
    letters, powers = set(re.findall(r"[^\W\d]+", text)), dict(unit.powers)
    beside = powers.keys() - {"A", "C", "F", "10"}
    is_current = powers.get("A") == 1 and beside <= {"g", "mol"} and not _LENGTH.search(name)
    if "A" in letters and beside <= _ATOMIC and not is_current:
        raise AmbiguousUnitError(f"in the unit '{text}', write 'angstrom' or 'ampere' for 'A'")
    for letter, word in (("C", "coulomb"), ("F", "farad")):
        is_heat = not beside or (len(beside) > 1 and beside & {"J", "kJ", "W", "cal", "kcal", "Btu"})
        if letter in letters and powers.get(letter, 0) < 0 and (is_heat or beside <= {"ppm", *PERCENTAGES}):
            raise AmbiguousUnitError(f"in the unit '{text}', write '°{letter}' or '{word}' for '{letter}'")


def join_header(name: str, unit: Unit) -> str:
    """The header that `split_header` reads as `name` and `unit`."""
    words = {"A": "ampere", "C": "coulomb", "F": "farad"}
    written_out = re.sub(r"(?<![\w°])[ACF]\b", lambda letter: words[letter[0]], str(unit))
    for header in (f"{name} [{unit}]" if unit.powers else name, f"{name} [{written_out or '-'}]"):
        try:
            if split_header(header) == (name, unit):
                break
        except UnitError:
            continue
    return header
