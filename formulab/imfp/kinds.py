"""The classes of material that the formulas of Gries, Seah and Dench tell apart."""

from __future__ import annotations

from collections.abc import Mapping

KINDS = ("element", "inorganic", "organic")
TRACE = 0.05  # the share of the atoms up to which other elements are a host's dopants
_H, _C, _O = 1, 6, 8
_HALOGENS = {9, 17, 35, 53}
_NONMETALS = {1, 2, 5, 6, 7, 8, 10, 14, 15, 16, 18, 32, 33, 34, 36, 51, 52, 54, 85, 86, *_HALOGENS}
_SILICON_GERMANIUM = {14, 32}


def kind_of(shares: Mapping[int, float]) -> str:
    """The class of a solid, from each atomic number's share of its atoms.

    An alloy or a doped element scatters as an element does. A solid is organic if carbon binds hydrogen or
    halogens in it, and such molecules hold most of its electrons, as they do not in CH3NH3PbI3.
    """
    major = {number for number, share in shares.items() if round(share, 9) > TRACE}
    if max(shares.values()) >= 1 - TRACE - 1e-9 or (major and _is_alloy(major, shares)):
        return "element"
    carbon, metals = shares.get(_C, 0), shares.keys() - _NONMETALS
    is_carbonate = metals and shares.get(_O, 0) >= 3 * carbon - 1e-9
    if carbon <= TRACE or is_carbonate or not major & {_H, *_HALOGENS}:
        return "inorganic"
    light = sum(number * share for number, share in shares.items() if number <= 17 and number in _NONMETALS)
    electrons = sum(number * share for number, share in shares.items())
    return "organic" if not metals or light > electrons / 2 else "inorganic"


def _is_alloy(major: set[int], shares: Mapping[int, float]) -> bool:
    return major <= _SILICON_GERMANIUM or sum(shares[n] for n in shares.keys() & _NONMETALS) <= TRACE + 1e-9
