"""Writes a unit as text and as LaTeX."""

from collections.abc import Sequence
from fractions import Fraction

from .meant import megagram_is_unlikely
from .symbols import OWN, PREFIXED

# The customary order: `kg m`, `N m`, `mol K`, `m s`. The angle is last, since `deg K` is a temperature.
_LAST = ("g", "mol", "m", "Å", "s", "K", "deg")
# Beside other symbols these would read as `m K` and `m s`.
_WRITTEN_OUT = {"mK": "millikelvin", "ms": "millisecond"}
_FRACTIONS = {"mass_fraction": "g/g", "mole_fraction": "mol/mol", "volume_fraction": "L/L"}
_LATEX = str.maketrans(
    {
        "Å": r"\mathring{A}",
        "μ": r"\mu{}",
        "Ω": r"\Omega{}",
        "°": r"{}^{\circ}",
        "%": r"\%",
        "‰": r"permille",
        "_": r"\_",
    }
)


def _ordered(powers: Sequence[tuple[str, Fraction]]) -> list[tuple[str, Fraction]]:
    def place(power: tuple[str, Fraction]) -> tuple[bool, bool, int]:
        symbol, exponent = power
        base = PREFIXED[symbol][1] if symbol in PREFIXED else symbol
        return symbol != "10", exponent < 0, _LAST.index(base) if base in _LAST else -1

    return sorted(powers, key=place)


def _number(exponent: Fraction) -> str:
    """A decimal where that is exact and the fraction is unfamiliar: 1/2 and 2/3, but 0.2 and 0.35."""
    decimal = exponent.denominator > 4 and 10**4 % exponent.denominator == 0
    return str(float(exponent)) if decimal else str(exponent)


def as_text(powers: Sequence[tuple[str, Fraction]]) -> str:
    if len(powers) == 1 and powers[0][0] in _FRACTIONS and powers[0][1] == 1:
        return _FRACTIONS[powers[0][0]]
    above: list[str] = []
    below: list[str] = []
    # `% mol` would read as mol%.
    written_out = _WRITTEN_OUT | ({"%": "percent"} if "mol" in dict(powers) else {})
    # `Mg/L` would read as a slip for mg/L.
    written_out |= {"Mg": "megagram"} if megagram_is_unlikely(powers) else {}
    for symbol, exponent in _ordered(powers):
        word = written_out.get(symbol, symbol) if len(powers) > 1 else symbol
        is_above = exponent > 0 or symbol == "10"
        number = _number(exponent if is_above else -exponent)
        raised = "" if number == "1" else f"^({number})" if "/" in number else f"^{number}"
        (above if is_above else below).append(word + raised)
    if not below:
        return " ".join(above)
    # `N/A` would read as "not applicable".
    bare = len(below) == 1 and (above, below) != (["N"], ["A"])
    return f"{' '.join(above) or 1}/" + (below[0] if bare else f"({' '.join(below)})")


def _latex_name(symbol: str) -> str:
    name = own[1] if (own := OWN.fullmatch(symbol)) else symbol
    # pdflatex stops at a letter that it has no glyph for.
    return name.translate(_LATEX).encode("ascii", "replace").decode()


def as_latex(powers: Sequence[tuple[str, Fraction]]) -> str:
    return r"\,".join(
        rf"\mathrm{{{_latex_name(symbol)}}}" + ("" if exponent == 1 else f"^{{{_number(exponent)}}}")
        for symbol, exponent in _ordered(powers)
    )
