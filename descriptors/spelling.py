"""Reads a unit as scientists write it. The text is tokenised here, and nothing evaluates it."""

from __future__ import annotations

import re
import unicodedata
from fractions import Fraction
from typing import Any

from .errors import UnitError
from .meant import AMBIGUOUS, AmbiguousUnitError, Power, in_context, symbol_meant, symbol_spelt
from .symbols import listed, unprefixed

__all__ = ["MAX_EXPONENT", "AmbiguousUnitError", "read_unit"]

MAX_LENGTH = 300
MAX_NESTING = 8
MAX_EXPONENT = 100

_NO_UNIT = {"", "-", "--", "1", "none", "n/a", "dimensionless", "unitless", "no unit", "fraction", "ratio"}
_CHARACTERS = str.maketrans("−–—‐⁄∕·⋅•∙{}[]", "----//....()()")
# The sign in `wt% mol` has its basis already, and takes none from the next word.
_BARE_PERCENT = "(?<!wt|at|ol)% ?"


def _compiled(phrases: dict[str, Any]) -> list[tuple[re.Pattern[str], Any]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in phrases.items()]


_PHRASES = _compiled(
    {
        r"\b([mc]?m|in|ft)(?: of)?[ .]?(?i:(hg)|h2o|wc)\b": lambda match: (
            match[1] + ("Hg" if match[2] else "H2O")
        ),
        r"(?:\b(?i:deg(?:rees?)?)[ ._]?|° ?|\bo)(?i:(c)(?:elsius|entigrade)?|(f)(?:ahrenheit)?|(k)(?:elvin)?)"
        r"(?![^\W\d])": lambda match: "°" + (match[1] or match[2] or match[3]).upper(),
        rf"\b(?:wt|weight|mass)\.? ?%|{_BARE_PERCENT}\(?(?:w/w|wt\b\.?)\)?": "wt%",
        rf"\b(?:at|atom|atomic)\.? ?%|{_BARE_PERCENT}at\b\.?": "at%",
        rf"\b(?:vol|volume)\.? ?%|{_BARE_PERCENT}\(?(?:v/v|vol\b\.?)\)?": "vol%",
        rf"\bmole?\.? ?%|{_BARE_PERCENT}mol\b": "mol%",
        r"\ba\. ?u\b\.?|\barb(?:itrary|\.)? ?(?:units?|u\b\.?)?": "a.u.",
        r"\bf\.u\b\.?|\bformula units?": "f.u.",
        r"\bunit cells?": "cell",
        r"\bdB ?\(A\)": "dBA",
        r"\b([kM])G[ .*-]Oe\b": r"\1GOe",
        r"\b(?i:(metric|short|long)[ -]ton(?:ne)?s?)\b": lambda match: f"{match[1].lower()}_ton",
        r"^r ?/ ?(?=min$|s$)": "rev/",
        r"\ba0(?![\d.])": "a_0",
        r"\bper\b": "/",
        r"\bsqrt": "√",
        r"^[x×] ?(?=1)": "",
        r"×": ".",
    }
)
# Letter by letter these are products, such as N m^3 and g mol, which nobody means.
_IDIOMS = _compiled(
    {
        r"\b([kM])(?=[NS]m\^?3(?!\d))": lambda match: {"k": "10^3 ", "M": "10^6 "}[match[1]],
        r"\bNm\^?3(?!\d)|(?<=[ .*])Nm(?=\^?-3(?!\d))\^?-3": lambda match: (
            "normal_cubic_metre" + "^-1" * ("-" in match[0])
        ),
        r"\bSm\^?3(?!\d)": "standard_cubic_metre",
        r"(?!^k?gmol[\^(]*-)\b(k?)g-?mole?(?![^\W\d])": r"\1mol",
        r"\bmÅ": "(10^-3 Å)",
    }
)
_WORD = re.compile(
    r"own_\w+|(?:[mc]?m|in|ft)H2O|a\.u\.|f\.u\.|a_0|(?:wt|at|mol|vol)%|Δ?°[CFKR]?|[%‰$€]|[^\W\d]+"
)
_POWER_OF_TEN = re.compile(r"1(?:\.0)?[eE]([+-]?\d{1,2})(?!\d)|1(0*)(?!\.?\d)|0\.(0*)1(?!\d)")
_NUMBER = r"[+-]?\d{1,20}(?:\.\d{1,20})?"
_EXPONENT = re.compile(
    rf" ?(?:\^|\*\*) ?\( ?({_NUMBER}(?:/[1-9]\d{{0,19}})?) ?\)"
    rf"|(?: ?(?:\^|\*\*) ?| (?=-)|)({_NUMBER}(?:/[2-9](?!\d))?)(?!\d)"
)
_JOINT = re.compile(r" ?([/*.]|-(?!\d)|) ?")

# Symbols that people run together, as in `Nm`, `mPas` and `kJmol-1`.
_LEADING = {"m", "g", "mol", "N", "Pa", "J", "eV", "cal", "W", "V", "A", "Ω", "S"}
_TRAILING = {"m", "cm", "mm", "s", "K", "mol", "kg", "g", "L", "Å"}


def read_unit(text: str, literal: bool = False) -> list[Power]:
    """The symbols in `text`, each with its exponent. All that follows a slash is below it.

    A `literal` reading takes each word as it is spelt, however unlikely that is.
    """
    if len(text) > MAX_LENGTH:
        raise UnitError(f"the unit '{text[:30]}...' is longer than {MAX_LENGTH} characters")
    plain = re.sub(r"[⁺⁻]?[⁰¹²³⁴-⁹]+", r"^\g<0>", text.replace("º", "°").replace("˚", "°"))
    plain = re.sub(r"(?<=[⁰¹²³⁴-⁹])([./⁄])\^", r"\1", plain)
    plain = " ".join(unicodedata.normalize("NFKC", plain).translate(_CHARACTERS).split())
    if plain.lower() in _NO_UNIT:
        return []
    for pattern, replacement in _PHRASES + ([] if literal else _IDIOMS):
        plain = pattern.sub(replacement, plain)
    reader = _Reader(plain, text)
    factors = reader.product(depth=0)
    if reader.rest:
        raise reader.stuck()
    if literal:
        return [Power(symbol_spelt(word, text), exponent) for word, exponent in factors]
    return [Power(symbol_meant(word, text), exponent) for word, exponent in in_context(factors, plain, text)]


class _Reader:
    """Recursive descent over what is left of the text."""

    def __init__(self, plain: str, text: str) -> None:
        self.rest, self.text = plain, text

    def take(self, pattern: re.Pattern[str] | str) -> re.Match[str] | None:
        match = re.match(pattern, self.rest)
        if match:
            self.rest = self.rest[match.end() :]
        return match

    def stuck(self) -> UnitError:
        where = f"at '{self.rest}'" if self.rest else "to its end"
        return UnitError(f"cannot read the unit '{self.text}' {where}")

    def product(self, depth: int) -> list[Power]:
        factors = [] if self.rest.startswith("/") else self.power(depth)
        below = False
        while self.rest.strip() and not self.rest.lstrip().startswith(")"):
            joint = (self.take(_JOINT) or " ")[0].strip()
            below |= joint == "/"
            part = self.power(depth)
            # Programmers read `a/b*c` as (a/b)*c, but nobody means that by `J/mol*K`.
            starred = joint == "*" and not all(listed(word) in ("K", "°C", "°F") for word, _ in part)
            if below and joint != "/" and (starred or any(exponent < 0 for _, exponent in part)):
                raise AmbiguousUnitError(
                    f"in the unit '{self.text}' it is unclear what is below the slash; add parentheses"
                )
            factors += [Power(word, -exponent if below else exponent) for word, exponent in part]
        return factors

    def power(self, depth: int) -> list[Power]:
        root = Fraction(1, 2) if self.take("√ ?") else Fraction(1)
        before: list[Power] = []
        if depth < MAX_NESTING and self.take(r"\( ?"):
            base = self.product(depth + 1)
            if not self.take(r" ?\)"):
                raise self.stuck()
        elif ten := self.take(_POWER_OF_TEN):
            zeros = int(ten[1]) if ten[1] else len(ten[2]) if ten[3] is None else -len(ten[3]) - 1
            base = [Power("10", Fraction(zeros))]
        elif word := self.take(_WORD):
            *before, last = (Power(part, Fraction(1)) for part in _run_together(word[0]))
            base = [last]
        else:
            raise self.stuck()
        exponent = self.exponent() * root
        return before + [Power(word, power * exponent) for word, power in base]

    def exponent(self) -> Fraction:
        match = self.take(_EXPONENT)
        numerator, _, denominator = (match[1] or match[2] if match else "1").partition("/")
        exponent = Fraction(numerator) / int(denominator or 1)
        if not 0 < abs(exponent) <= MAX_EXPONENT:
            raise UnitError(f"an exponent in the unit '{self.text}' is 0 or beyond ±{MAX_EXPONENT}")
        return exponent


def _run_together(word: str) -> list[str]:
    """`word` as two symbols, where it is not one and splits in one way only."""
    if listed(word) or word in AMBIGUOUS:
        return [word]
    splits = [
        [word[:cut], word[cut:]]
        for cut in range(1, len(word))
        if word[cut:] in _TRAILING and unprefixed(word[:cut]) in _LEADING - {unprefixed(word[cut:])}
    ]
    # `Wmm` is W mm and `Scm` is S cm; `amps` and `moles` are words.
    is_word = len(word) > 3 and word.endswith("s") and word[1:].islower() and not word.endswith("Pas")
    return splits[0] if len(splits) == 1 and not is_word else [word]
