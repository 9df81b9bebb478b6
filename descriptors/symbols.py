"""The symbols that units are made of: which there are, and what each means.

pint reads any letters that it can, so that `ppt` is a picopint and `Nm` a yarn count. It is therefore asked
only about the symbols listed here and about whole words. Loading it takes half a second, which the SI
symbols spare.
"""

from __future__ import annotations

import math
import re
from functools import cache
from typing import Any, NamedTuple


class Meaning(NamedTuple):
    """A reading x is `scale * x + offset` in SI base units."""

    dimension: dict[str, float]
    scale: float = 1.0
    offset: float = 0.0


def _si(scale: float, *exponents: int, offset: float = 0.0) -> Meaning:
    bases = ("[length]", "[mass]", "[time]", "[current]", "[temperature]", "[substance]")
    return Meaning(dict(zip(bases, exponents, strict=False)), scale, offset)


def _words(text: str) -> list[str]:
    return text.split()


_COUNTED = _words("atom molecule particle nucleon ion electron photon site cell f.u. count cycle")
# Logarithmic, arbitrary or tied to a convention: each is a dimension of its own, and converts to nothing.
_OPAQUE = _words("dB dBA dBm dBW Np pH mag dex decade octave a.u. psig barg HV HB HRC USD EUR GBP JPY CNY")
# A dimension of the user's own. The symbol says so itself, so that it needs no declaration to be read.
OWN = re.compile(r"own_(\w{1,50})")
PERCENTAGES = ("%", "wt%", "at%", "mol%", "vol%")

# The exponents are those of m, kg, s, A, K and mol.
KNOWN = {
    "m": _si(1, 1),
    "Å": _si(1e-10, 1),
    "L": _si(1e-3, 3),
    "g": _si(1e-3, 0, 1),
    "s": _si(1, 0, 0, 1),
    "min": _si(60, 0, 0, 1),
    "h": _si(3600, 0, 0, 1),
    "day": _si(86400, 0, 0, 1),
    "Hz": _si(1, 0, 0, -1),
    "rpm": _si(1 / 60, 0, 0, -1),
    "A": _si(1, 0, 0, 0, 1),
    "K": _si(1, 0, 0, 0, 0, 1),
    "°C": _si(1, 0, 0, 0, 0, 1, offset=273.15),
    "°F": _si(5 / 9, 0, 0, 0, 0, 1, offset=459.67 * 5 / 9),
    "°R": _si(5 / 9, 0, 0, 0, 0, 1),
    "mol": _si(1, 0, 0, 0, 0, 0, 1),
    "N": _si(1, 1, 1, -2),
    "Pa": _si(1, -1, 1, -2),
    "bar": _si(1e5, -1, 1, -2),
    "J": _si(1, 2, 1, -2),
    "eV": _si(1.602176634e-19, 2, 1, -2),
    "W": _si(1, 2, 1, -3),
    "C": _si(1, 0, 0, 1, 1),
    "V": _si(1, 2, 1, -3, -1),
    "Ω": _si(1, 2, 1, -3, -2),
    "T": _si(1, 0, 1, -2, -1),
    # pint keeps these three in the Gaussian system, where they do not convert to SI.
    "G": _si(1e-4, 0, 1, -2, -1),
    "Oe": _si(250 / math.pi, -1, 0, 0, 1),
    "emu": _si(1e-3, 2, 0, 0, 1),
    "rad": _si(1),
    "deg": _si(math.pi / 180),
    "10": _si(10),
    "‰": _si(1e-3),
    "ppm": _si(1e-6),
    "ppb": _si(1e-9),
    **dict.fromkeys(PERCENTAGES, _si(0.01)),
    **dict.fromkeys(_COUNTED, _si(1)),
    **{symbol: Meaning({f"[{symbol}]": 1}) for symbol in _OPAQUE},
}
_FROM_PINT = _words(
    "S F H Wb M P St D Da u e c b t Bq Gy Sv Ci cd lm lx sr cal Wh Ah VA atm torr mmHg inHg psi ksi au pc ly "
    "yr in ft yd mi mph lb lbf kgf oz gal Btu hp dyn erg ha Ry bit arcsec arcmin mas k_B m_e hartree bohr"
)
_PINT_NAMES = {"μB": "bohr_magneton", **{symbol: symbol for symbol in _FROM_PINT}}

_PREFIXES = dict(zip("afpnμmcdhkMGTP", (-18, -15, -12, -9, -6, -3, -2, -1, 2, 3, 6, 9, 12, 15), strict=True))
# Only the prefixes in use, so that `Gs`, `PM` and `am` do not pass for units.
_TAKES = {
    "m": "fpnμmcdk",
    "s": "afpnμm",
    "g": "fpnμmkM",
    "L": "fpnμmcdh",
    "Pa": "nμmhkMGT",
    "eV": "nμmkMGTP",
    **dict.fromkeys(("K", "M", "T", "H", "b"), "fpnμm"),
    **dict.fromkeys(("P", "St"), "mc"),
    **dict.fromkeys(("pc", "yr", "Da", "cal", "Oe", "bit"), "kMG"),
    **dict.fromkeys(("G", "rad", "torr", "bar", "mol"), "fpnμmk"),
    **dict.fromkeys(_words("A N J W C V Ω S F Wb Hz Bq Gy Sv Ci Wh Ah VA"), "fpnμmkMGT"),
}
PREFIXED = {prefix + base: (prefix, base) for base, prefixes in _TAKES.items() for prefix in prefixes}
del PREFIXED["pH"]
SYMBOLS = frozenset({*KNOWN, *_PINT_NAMES, *PREFIXED})

_SPELLINGS = {
    "Å": "angstrom angstroms Angstrom Angstroms Ang ang AA ångström Ångström",
    "°C": "degC celsius Celsius degree_Celsius",
    "°F": "degF fahrenheit Fahrenheit degree_Fahrenheit",
    "°R": "degR Δ°F delta_degF",
    "K": "°K degK Δ°C delta_degC kelvin",
    "deg": "° degree degrees Deg",
    "%": "percent pct",
    "Ω": "ohm Ohm ohms Ohms",
    "s": "sec secs",
    "min": "mins",
    "h": "hr hrs",
    "day": "d days",
    "yr": "year years",
    "Myr": "Ma",
    "Gyr": "Ga",
    "L": "l",
    "mL": "cc",
    "μg": "mcg",
    "lb": "lbs lbm",
    "u": "amu",
    "mol": "mole",
    "au": "AU",
    "hartree": "Ha Eh E_h",
    "bohr": "a_0",
    "μB": "muB uB mu_B μ_B",
    "torr": "Torr",
    "psi": "psia PSI",
    "Btu": "BTU",
    "rpm": "RPM",
    "dB": "decibel decibels db",
    "cP": "cp",
    "USD": "$",
    "EUR": "€",
    "f.u.": "fu",
    "eV": "ev",
    "Hz": "hz",
    "MPa": "Mpa",
    "GPa": "Gpa gpa GPA",
    "kJ": "kj",
    "kW": "kw",
    "kg": "KG",
    "kPa": "Kpa kpa",
    "mK": "millikelvin",
    "ms": "millisecond",
    **{name: f"{name}s" for name in _COUNTED if name != "f.u."},
}
ALIASES = {alias: symbol for symbol, aliases in _SPELLINGS.items() for alias in aliases.split()}


@cache
def registry() -> Any:
    import pint

    return pint.UnitRegistry()


def listed(word: str) -> str | None:
    """The listed symbol that `word` spells, if any: `um` is μm, `kOhm` is kΩ and `Kg` is kg."""
    word = word.replace("µ", "μ")
    prefix, base = {"u": "μ", "K": "k"}.get(word[:1], word[:1]), word[1:]
    prefixed = prefix + (ALIASES.get(base, base) if base != "d" else base)
    return word if word in SYMBOLS else ALIASES.get(word, prefixed if prefixed in PREFIXED else None)


def named(word: str) -> str | None:
    """The symbol of a unit that is written out, such as `kilometres`; pint's name where none is listed."""
    if len(word) < 4 or word == "mass" or not word.isascii() or not word.replace("_", "").isalpha():
        return None
    for spelling in (word, word.lower()):
        for prefix, name, _ in registry().parse_unit_name(spelling):
            if spelling.startswith(prefix) and _is_plain(prefix + name):
                return _shortest(prefix + name)
    return None


def _shortest(name: str) -> str:
    """The listed symbol for one of pint's names, unless it means something else here, as `pH` does."""
    short = listed(name) or listed(registry().get_symbol(name))
    agrees = short in ("G", "Oe", "rpm") or (short and math.isclose(meaning(short).scale, _ask(name).scale))
    return short if short and agrees else name


def _is_plain(name: str) -> bool:
    """Whether a unit is a multiple of SI units, without an offset or a logarithm."""
    try:
        zero, one = (registry().Quantity(value, name).to_base_units().magnitude for value in (0.0, 1.0))
    except (TypeError, AttributeError):  # What pint's errors derive from, as for a prefix on a decibel.
        return False
    return zero == 0 and one > 0


@cache
def meaning(symbol: str) -> Meaning:
    if symbol in KNOWN:
        return KNOWN[symbol]
    if OWN.fullmatch(symbol):
        return Meaning({f"[{symbol}]": 1})
    if symbol in PREFIXED:
        prefix, base = PREFIXED[symbol]
        return Meaning(
            meaning(base).dimension, float(f"{meaning(base).scale * 10 ** _PREFIXES[prefix]:.15g}")
        )
    return _ask(_PINT_NAMES.get(symbol, symbol))


def _ask(name: str) -> Meaning:
    one = registry().Quantity(1.0, name).to_base_units()
    return Meaning(dict(one.dimensionality), one.magnitude)
