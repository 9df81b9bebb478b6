"""The symbols that units are made of, and their other spellings. `registry` holds what they mean.

pint reads any letters that it can, so that `ppt` is a picopint and `Nm` a yarn count. It is therefore asked
only about the symbols listed here and about whole words.
"""

import re


def _words(text: str) -> list[str]:
    return text.split()


# A dimension of the user's own. The symbol says so itself, so that it needs no declaration to be read.
OWN = re.compile(r"own_(\w{1,50})")
PERCENTAGES = ("%", "wt%", "at%", "mol%", "vol%")
_COUNTED = _words("atom molecule particle nucleon ion electron photon site cell f.u. count cycle rev")
_UNPREFIXED = _words(
    "m Å L g s min h day Hz rpm A K °C °F °R mol N Pa bar J eV W C V Ω T G Oe GOe emu rad deg gon 10 ‰ "
    "ppm ppb ppmw ppbw ppma ppmv ppbv mass_fraction mole_fraction volume_fraction "
    "S F H Wb M P St D Da u e c b mbarn t Bq Gy Sv Ci cd lm lx sr cal Wh Ah VA atm torr psi ksi au pc ly "
    "mHg inHg mH2O inH2O ftH2O Jy Msun Mx μB rps Nm3 NL Sm3 slpm sccm bbl MMBtu "
    "yr in ft yd mi mph lb lbf kgf oz gal Btu hp dyn erg ha Ry bit arcsec arcmin mas k_B m_e hartree bohr "
    "dB dBA dBm dBW Np pH mag dex decade octave a.u. psig barg HV HB HRC USD EUR GBP JPY CNY"
)

# Only the prefixes in use, so that `Gs`, `PM` and `am` do not pass for units.
_TAKES = {
    "m": "fpnμmcdk",
    "s": "afpnμm",
    "g": "fpnμmkM",
    "L": "fpnμmcdhk",
    "b": "fpnμ",
    "t": "MG",
    "ha": "kM",
    "Jy": "nμmkM",
    "Pa": "nμmhkMGT",
    "eV": "nμmkMGTP",
    **dict.fromkeys(("K", "M", "T", "H"), "fpnμm"),
    **dict.fromkeys(("P", "St", "mHg", "mH2O"), "mc"),
    **dict.fromkeys(("pc", "yr", "Da", "cal", "bit"), "kMG"),
    **dict.fromkeys(("Oe", "GOe"), "kM"),
    **dict.fromkeys(("G", "rad", "torr", "bar", "mol"), "fpnμmk"),
    **dict.fromkeys(_words("A N J W C V Ω S F Wb Hz Bq Gy Sv Ci Wh Ah VA"), "fpnμmkMGT"),
}
PREFIXED = {prefix + base: (prefix, base) for base, prefixes in _TAKES.items() for prefix in prefixes}
del PREFIXED["pH"]
SYMBOLS = frozenset({*_UNPREFIXED, *PERCENTAGES, *_COUNTED, *PREFIXED})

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
    "Nm3": "normal_cubic_metre",
    "Sm3": "standard_cubic_metre",
    "NL": "Nl",
    "slpm": "slm SLM SLPM",
    "ppmw": "wppm",
    "ppma": "appm",
    "gon": "gradian gradians",
    "Msun": "M_sun Msol",
    "mbarn": "millibarn",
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
    "rev": "revs turn",
}
ALIASES = {alias: symbol for symbol, aliases in _SPELLINGS.items() for alias in aliases.split()}


def listed(word: str) -> str | None:
    """The listed symbol that `word` spells, if any: `um` is μm, `kOhm` is kΩ and `Kg` is kg."""
    word = word.replace("µ", "μ")
    prefix, base = {"u": "μ", "K": "k"}.get(word[:1], word[:1]), word[1:]
    prefixed = prefix + (ALIASES.get(base, base) if base != "d" else base)
    return word if word in SYMBOLS else ALIASES.get(word, prefixed if prefixed in PREFIXED else None)


def unprefixed(word: str) -> str | None:
    """The listed symbol that `word` spells, without its prefix."""
    symbol = listed(word)
    return PREFIXED[symbol][1] if symbol in PREFIXED else symbol
