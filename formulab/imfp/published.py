"""The published formulas for the mean free path, and our own. Z, M and Nv are means per atom."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import as_file, files

from descriptors import Unit
from formulab import Formula

from .constants import AVOGADRO, PLASMON, REST_ENERGY

LASSO_S = (-0.0012, 0.046, -0.035, 0.0019, -0.07, 0.26, 0.066)
# Gries's k1 and k2 for each class of material.
GRIES = {
    "Ti to Cu": (0.0020, 1.30),
    "Zr to Ag": (0.0019, 1.35),
    "Hf to Au": (0.0019, 1.45),
    "element": (0.0014, 1.10),
    "inorganic": (0.0019, 1.30),
    "organic": (0.0018, 1.00),
}

_EV, _NM = Unit.of(eV=1), Unit.of(nm=1)
_UNITS = {
    **dict.fromkeys(("E", "Eg", "Ei", "Ep", "mc2"), _EV),
    **dict.fromkeys(("Z", "Zs", "Nv", "k1", "k2"), Unit()),
    **{"imfp": _NM, "a": _NM, "M": Unit.of(g=1, mol=-1), "rho": Unit.of(g=1, cm=-3)},
}
_SYMBOLS = {
    "imfp": r"\lambda",
    "Ep": "E_p",
    "Eg": "E_g",
    "Ei": "E_i",
    "Nv": "N_v",
    "Zs": "Z^*",
    "mc2": "m_e c^2",
}
_ALPHA = "alpha = (1 + E/(2*mc2))/(1 + E/mc2)^2"
_PLASMON = f"Ep = {PLASMON}*sqrt(Nv*rho/M)"
_REST = f"mc2 = {REST_ENERGY}"
_U = "U = Nv*rho/M"
_SPACING = f"a = (1e21*M/({AVOGADRO}*rho))^(1/3)"
_BETHE = "imfp = alpha*E/(Ep^2*(beta*ln(gamma*alpha*E) - C/E + D/E^2))"
_TPP = (
    "beta = -1.0 + 9.44/sqrt(Ep^2 + Eg^2) + 0.69*rho^0.1",
    "gamma = 0.191*rho^-0.5",
    "C = 19.7 - 9.1*U",
    "D = 534 - 208*U",
    _U,
)
_SEAH_DENCH = {
    "element": ("imfp = a*(538/E^2 + 0.41*sqrt(a*E))", _SPACING),
    "inorganic": ("imfp = a*(2170/E^2 + 0.72*sqrt(a*E))", _SPACING),
    "organic": ("imfp = (49/E^2 + 0.11*sqrt(E))/rho",),
}


def _formula(
    lines: Sequence[str], energies: tuple[float, float], source: str, notes: str = "", **units: Unit
) -> Formula:
    return Formula.from_text(
        "\n".join(lines),
        _UNITS | units,
        empirical=True,
        ranges={"E": energies},
        source=source,
        notes=notes,
        symbols=_SYMBOLS,
    )


@cache
def tpp_2m() -> Formula:
    source = "Tanuma, Powell and Penn, in relativistic form"
    return _formula([_BETHE, *_TPP, _ALPHA, _PLASMON, _REST], (50, 2e5), source)


@cache
def tpp_2m_nist() -> Formula:
    lines = ["imfp = E/(Ep^2*(beta*ln(gamma*E) - C/E + D/E^2))", *_TPP, "Ep = 28.8*sqrt(Nv*rho/M)"]
    return _formula(lines, (50, 2000), "Tanuma, Powell and Penn, as in NIST SRD 71", "Without relativity.")


@cache
def jtp() -> Formula:
    slots = [
        "beta = 0.0539 + 17.0/(Ep^2 + Eg^2)^0.639 - 0.252*rho^-0.463",
        "gamma = 0.115*rho^-0.253",
        "C = 9.76 + 2.09*U",
        "D = 97.5 + 223*U",
    ]
    notes = "The constants are taken from programs that implement it."
    lines = [_BETHE, *slots, _U, _ALPHA, _PLASMON, _REST]
    return _formula(lines, (50, 2e5), "Jablonski, Tanuma and Powell (2023)", notes)


@cache
def tpp_lasso_s(coefficients: tuple[float, ...] = LASSO_S) -> Formula:
    b0, b1, b2, b3, g0, g1, g2 = (f"{value:+}" for value in coefficients)
    lines = [
        "imfp = alpha*E/(Ep^2*beta*ln(gamma*alpha*E))",
        f"beta = {b0} {b1}*(M/(rho*Nv))^0.5 {b2}*(M/(rho*Nv))^0.4 {b3}*Z/Nv",
        f"gamma = {g0} {g1}*(rho*(Ei + Eg))^-0.2 {g2}*(Z*rho/M)^-0.8",
    ]
    source = "Liu et al., Sci. Technol. Adv. Mater. 20, 1090 (2019)"
    notes = "Fitted to elements and inorganic compounds."
    return _formula([*lines, _ALPHA, _PLASMON, _REST], (200, 2e5), source, notes, imfp=Unit.of(angstrom=1))


@cache
def g1() -> Formula:
    classes = "; ".join(f"{name} {k1}, {k2}" for name, (k1, k2) in GRIES.items())
    notes = f"Zs is the atoms' mean of sqrt(Z). k1, k2: {classes}."
    return _formula(["imfp = k1*(M/rho)*E/(Zs*(log10(E) - k2))"], (200, 2000), "Gries (1996)", notes)


@cache
def s1() -> Formula:
    lines = ["imfp = (4 + 0.44*Z^0.5 + 0.104*E^0.872)*a^1.7/(Z^0.3*(1 - W))", "W = 0.02*Eg", _SPACING]
    return _formula(lines, (200, math.inf), "Seah", "Give Eg = 0 for every element.")


@cache
def seah_dench(kind: str = "element") -> Formula:
    notes = f"An attenuation length, in the form for {kind} solids."
    return _formula(_SEAH_DENCH[kind], (0, 1e4), "Seah and Dench", notes.replace("element", "elemental"))


_OURS = files("formulab.data") / "imfp_formula.json"


@cache
def ours() -> Formula:
    with as_file(_OURS) as path:
        return Formula.load(path)


BUILT_IN: dict[str, Callable[[], Formula]] = {
    "jtp": jtp,
    "tpp-2m": tpp_2m,
    "tpp-2m-nist": tpp_2m_nist,
    "tpp-lasso-s": tpp_lasso_s,
    **({"formulab": ours} if _OURS.is_file() else {}),
    "g1": g1,
    "s1": s1,
    "seah-dench": seah_dench,
    "seah-dench-inorganic": lambda: seah_dench("inorganic"),
    "seah-dench-organic": lambda: seah_dench("organic"),
}
