"""Decides which symbol a scientist means by a word, or refuses the word where that is in doubt."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from .errors import UnitError
from .registry import pint_name, registry, symbol_of
from .symbols import OWN, PREFIXED, SYMBOLS, listed, unprefixed


class AmbiguousUnitError(UnitError):
    """The text is a unit, but scientists use it for more than one."""


class Power(NamedTuple):
    word: str
    exponent: Fraction


# pint's names stand for all their spellings: `ton` also for `Tons` and `kilotons`.
AMBIGUOUS = {
    "ppt": "parts per thousand (‰) or per trillion (10^-12)",
    "ton": "a metric ton (t), a short_ton or a long_ton",
    "force_ton": "a metric_ton_force, a short_ton_force or a long_ton_force",
    "hundredweight": "a short_hundredweight or a long_hundredweight",
    "barrel": "a barrel of oil (bbl), a beer_barrel or an imperial_barrel",
    "mil": "a thousandth of an inch (thou) or an angle (mrad)",
    "rads": "an angle (rad) or a dose (centigray)",
    "grade": "a degree (deg), a slope (%) or a 400th of a turn (gon)",
    "kt": "a knot or a kilotonne",
    "mb": "a millibar (mbar), a millibarn (mbarn) or a megabyte",
    "gm": "a gram (g) or a gram metre (g m)",
    "mpa": "mPa or MPa",
    **dict.fromkeys(("Cal", "Calorie", "Calories", "CALORIES"), "cal or kcal"),
}
# To pint, a shot is 44 mL and a pole is 5 m. In a table they are things that somebody counted.
_EVERYDAY = {
    *("shot", "point", "rod", "chain", "link", "bag", "quarter", "fifth", "hand", "shake", "slinch", "jute"),
    *(
        "square_survey_mile",
        "gamma",
        "lambda",
        "zeta",
        "fine_structure_constant",
        "stefan_boltzmann_constant",
    ),
}
# Beside any other symbol, `Ha` is a hectare.
_BESIDE_HARTREE = {"10", "bohr", "Å", "nm", "e", "K", "mol", "eV", "rad", "u", "hartree", "V", "fs", "μB"}
_COUNTED = {"atom", "molecule", "particle", "electron", "ion", "site", "cell", "f.u."}
_FRACTIONS: dict[tuple[str | None, Fraction | int], str] = {
    ("g", 1): "mass_fraction",
    ("mol", 1): "mole_fraction",
    ("L", 1): "volume_fraction",
    ("m", 3): "volume_fraction",
}


def in_context(factors: list[Power], plain: str, text: str) -> list[Power]:
    """`factors`, with the words settled whose meaning depends on their neighbours in the tidied text."""
    above = {unprefixed(word) for word, exponent in factors if exponent > 0} - {"10"}
    below = {unprefixed(word) for word, exponent in factors if exponent < 0}

    def unclear(word: str, choices: str) -> AmbiguousUnitError:
        return AmbiguousUnitError(f"in the unit '{text}', write {choices} for '{word}'")

    if fraction := _fraction([factor for factor in factors if factor.word != "10"]):
        return [Power(fraction, Fraction(1)), *(factor for factor in factors if factor.word == "10")]
    if megagram_is_unlikely(factors):
        raise unclear("Mg", "'mg' or 'megagram'")
    # Only an exponent tells the kg s of `kgs-1` from a plural.
    if plural := re.match(r"(kg|mg|km|cm|mm|gm|mL|ml|kJ)s(?![\w^(*-]| -)", plain):
        raise unclear(plural[0], f"'{plural[1]}' or '{plural[1]} s'")
    settled = []
    for word, exponent in factors:
        if word in ("mK", "Km") and exponent < 0 and "W" in above:
            if word == "Km":
                raise unclear(word, "'km' or 'm K'")
            settled += [Power("m", Fraction(-1)), Power("K", exponent)]
            continue
        if word == "mK" and (above if exponent < 0 else "W" in below):
            raise unclear(word, "'m K' or 'millikelvin'")
        if word == "ms" and exponent < 0 and ("g" in above or re.search(r"ms[ ^*(]*-", plain)):
            raise unclear(word, "'m s' or 'millisecond'")
        if word == "Mpa" and exponent > 0 and "s" in above:
            raise unclear(word, "'mPa' or 'MPa'")
        if word == "Ha" and not {listed(other) for other, _ in factors} <= _BESIDE_HARTREE | _COUNTED:
            word = "ha"
        if word == "mb" and below & {"sr", "eV"}:
            word = "mbarn"
        settled.append(Power(word, exponent))
    return settled


def megagram_is_unlikely(factors: Sequence[tuple[str, Fraction]]) -> bool:
    """Whether the unit holds `Mg` where a concentration's `mg` would stand."""
    is_above = any(word == "Mg" and exponent > 0 for word, exponent in factors)
    return is_above and any(exponent < 0 and unprefixed(word) in ("g", "L") for word, exponent in factors)


def _fraction(factors: list[Power]) -> str | None:
    """The symbol for `g/g` and the like, which would else cancel and forget what it is a share by."""
    if len(factors) != 2 or factors[0].exponent < 0 or factors[1] != (factors[0].word, -factors[0].exponent):
        return None
    return _FRACTIONS.get((unprefixed(factors[0].word), factors[0].exponent))


def symbol_meant(word: str, text: str) -> str:
    """The symbol for `word`, unless scientists would doubt it."""
    if choices := AMBIGUOUS.get(word) or _by_case(word):
        raise _ambiguous(word, choices)
    if listed(word) or OWN.fullmatch(word) or not (name := pint_name(word)):
        return symbol_spelt(word, text)
    stem = registry().parse_unit_name(name)[0][1]
    is_doubted = stem in AMBIGUOUS or stem in _EVERYDAY
    # With an underscore a word says which it is, as `short_ton` does.
    if is_doubted and "_" not in word:
        if stem in AMBIGUOUS:
            raise _ambiguous(word, AMBIGUOUS[stem])
        raise UnitError(f"unknown unit '{word}'; for a thing that is counted, write 'count'")
    symbol = symbol_of(name)
    if listed(symbol) or (pint_name(symbol) and not is_doubted):
        return symbol
    # pint's own name, such as `ton` or `cup`, would not read back.
    return word if word in registry() else word.lower()


def _ambiguous(word: str, choices: str) -> AmbiguousUnitError:
    return AmbiguousUnitError(f"the unit '{word}' may be {choices}; write one of those")


def _by_case(word: str) -> str | None:
    """Whoever writes `mhz` or `mev` shows that the case of the prefix cannot be trusted either."""
    symbol = listed(word)
    if symbol in PREFIXED and word != symbol and word == symbol.lower():
        other = symbol[0].swapcase() + symbol[1:]
        return f"{symbol} or {other}" if other in PREFIXED else None
    return None


def symbol_spelt(word: str, text: str) -> str:
    """The symbol for `word`, however unlikely."""
    if OWN.fullmatch(word):
        return word
    if symbol := listed(word):
        return symbol
    if word in ("mb", "mil", "ton"):
        return word
    if name := pint_name(word):
        return symbol_of(name)
    by_case = sorted(symbol for symbol in SYMBOLS if symbol.lower() == word.lower())
    close = by_case or difflib.get_close_matches(word, sorted(SYMBOLS), n=1, cutoff=0.75)
    hint = f"; did you mean {' or '.join(map(repr, close))}?" if close else ""
    raise UnitError(f"unknown unit '{word}'" + (f" in '{text}'" if word != text else "") + hint)
