"""Names as LaTeX. A name is only ever text: nothing in it becomes a command."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, count

from ..errors import FormulabError

_LETTERS = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
    "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _LETTERS.split(), strict=True))
_LIKE_LATIN = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΧος−–—’", "ABEZHIKMNOPTXoσ---'")
_ACCENTS = {
    **{"\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"},
    **{"\u0306": "breve", "\u0307": "dot", "\u0308": "ddot", "\u030a": "mathring", "\u030c": "check"},
}
_SIGNS = {
    **{sign: rf"\{sign}" for sign in "%#${}_ "},
    **{sign: f"{{{sign}}}" for sign in "+*/=<>,.;:!?|()[]@"},
    **{letter: f"{{\\{name}}}" for letter, name in _GREEK.items()},
    **dict.fromkeys("'`", r"{}^{\prime}{}"),
    '"': r"{}^{\prime\prime}{}",
    "-": r"\text{-}",
    "&": r"\ and\ ",
    "\\": r"{\backslash}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "°": r"{}^{\circ}{}",
    "∞": r"{\infty}",
    "ß": "ss",
}
_HARMLESS = """varepsilon vartheta varphi varrho varsigma varpi mathrm mathit mathbf mathsf mathtt mathcal
boldsymbol text textrm rm operatorname vec overline widehat widetilde frac sqrt langle rangle left right prime
ast star dagger circ infty partial nabla hbar ell perp parallel odot oplus pm mp cdot times to uparrow
downarrow max min log ln exp"""
_COMMANDS = {*_GREEK.values(), *_ACCENTS.values(), *_HARMLESS.split()}


def as_text(text: str, unicode: bool = False) -> str | None:
    """Upright text for math mode; None if pdflatex has no letters for it."""
    pieces: list[str] = []
    for character in unicodedata.normalize("NFKD", " ".join(text.split())).translate(_LIKE_LATIN):
        if character in _ACCENTS and pieces:
            pieces[-1] = f"\\{_ACCENTS[character]}{{{pieces[-1]}}}"
        elif character in _SIGNS or (character.isascii() and character.isalnum()):
            pieces.append(_SIGNS.get(character, character))
        elif unicode and character.isprintable():
            pieces.append(character)
        elif not "\u0300" <= character <= "\u036f":
            return None
    return rf"\mathrm{{{''.join(pieces)}}}" if pieces else None


def _letter(word: str) -> str | None:
    if re.fullmatch("[A-Za-z]", word):
        return word
    if re.fullmatch("Δ[A-Za-z]", word):
        return rf"\Delta{{}}{word[1]}"
    name = _GREEK.get(unicodedata.normalize("NFKC", word), word)
    return f"\\{name}" if name in _GREEK.values() else None


def _typeset(name: str, unicode: bool) -> str | None:
    """`rho` as a Greek letter; `r_A`, `rp_A`, `x2` and `Eg` with a subscript; all else as upright text."""
    if letter := _letter(name):
        return letter
    for pattern in (r"([^\W_]+)_(\w+)", r"([^\W\d_]+)(\d+)", r"([A-Z])([a-z])"):
        if not (parts := re.fullmatch(pattern, name)):
            continue
        is_abbreviation = "_" in name and len(parts[1]) <= 3 and len(parts[2]) <= 2
        base = _letter(parts[1]) or (is_abbreviation and as_text(parts[1], unicode))
        if base and (below := as_text(parts[2].replace("_", ","), unicode)):
            return f"{base}_{{{_letter(parts[2]) if parts[2] in _GREEK.values() else below}}}"
    return as_text(name, unicode)


def free_symbol(name: str, letter: str, taken: Collection[str]) -> str:
    """The symbol that ends `name`, as in `yield strength σ_y`; or else `letter`, with a number."""
    last = _typeset(name.rpartition(" ")[2], unicode=False) or ""
    own = [last] * bool(re.match(r"(?!\\mathrm)(\\|\w_)", last) and len(last) < 30)
    numbered = (_typeset(f"{letter}{number}", unicode=False) or "" for number in count(1))
    return next(symbol for symbol in chain(own, ["y"] * (letter == "y"), numbered) if symbol not in taken)


def _checked(name: str, symbol: str) -> str:
    """A user's symbol. Symbols are saved with a formula, so they may only typeset."""
    symbol = symbol.strip().strip("$")
    if not set(symbol) & set("\\{}^") and (typeset := _typeset(symbol, unicode=False)):
        return typeset
    bare = re.sub(r"\\[,;! %#&_{}]", "", symbol)
    unknown = set(re.findall(r"\\([A-Za-z]*)", bare)) - _COMMANDS
    unpaired = re.sub("[^{}]", "", bare)
    while "{}" in unpaired:
        unpaired = unpaired.replace("{}", "")
    if unknown or unpaired or not re.fullmatch(r"[ -~]{1,200}", symbol) or re.search(r"[%#&$]|\^\^", bare):
        raise FormulabError(
            f"the symbol {symbol!r} for {name!r} is not one that can be typeset; "
            r"use letters, Greek letters, accents and scripts, as in E_\mathrm{g} or \bar{\rho}"
        )
    return symbol


def assign_symbols(
    names: Iterable[str], chosen: Mapping[str, str], unicode: bool = False
) -> tuple[dict[str, str], list[str]]:
    """A different symbol for each name, and the names that had to be given a stand-in such as x_1."""
    names = list(names)
    symbols = {name: _checked(name, chosen[name]) for name in names if name in chosen}
    stand_ins, taken = [], {None, *symbols.values()}
    for name in (name for name in names if name not in chosen):
        choices = (_typeset(name, unicode), as_text(name, unicode))
        symbols[name] = next((choice for choice in choices if choice not in taken), None) or ""
        taken.add(symbols[name])
        stand_ins += [name] * (not symbols[name])
    for name in stand_ins:
        symbols[name] = free_symbol(name, "x", symbols.values())
    return symbols, stand_ins
