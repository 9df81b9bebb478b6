"""The bundled curves of a material, at any energies."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from . import catalogue

# The energies of the published tables, exp(k/10) eV, between round ends.
GRID = np.array([10, *np.exp(np.arange(24, 123) / 10).round(1), 200_000])


class Curve(NamedTuple):
    """Mean free paths in nm at rising energies in eV, and the standard deviations of their natural logs.

    `shape_error` is the part of `error` that would be left if the level from 200 eV up were known.
    """

    energies: Array
    imfp: Array
    error: Array
    shape_error: Array

    def at(self, energies: Array) -> Curve:
        """By power laws between the points. The paths are NaN past the ends."""
        goal, known = np.log(energies), np.log(self.energies)
        imfp = np.exp(np.interp(goal, known, np.log(self.imfp), left=np.nan, right=np.nan))
        return Curve(energies, imfp, *(np.interp(goal, known, e) for e in (self.error, self.shape_error)))


@cache
def computed(name: str) -> Curve | None:
    """The curve from the material's loss functions."""
    if not (rows := catalogue.rows("computed_curves", name)):
        return None
    energies, imfp, error, shape_error = np.array([list(row.values())[1:] for row in rows], dtype=float).T
    return Curve(energies, imfp, error / 100, shape_error / 100)


@cache
def reconstructed(name: str) -> Curve | None:
    """The curve from the errors that Liu 2019 prints. Only its level is known."""
    if not (rows := catalogue.rows("curves", name)):
        return None
    energies, imfp = np.array([list(row.values())[1:] for row in rows], dtype=float).T
    spread = float(catalogue.rows("curve_spreads", name)[0]["spread [%]"]) / 100
    return Curve(energies, imfp, np.full(len(imfp), spread), np.full(len(imfp), np.nan))


def has_curve(name: str) -> bool:
    return (computed(name) or reconstructed(name)) is not None


def levelled(curve: Curve, name: str) -> Curve:
    """`curve`, moved towards the level of the material's reconstructed curve as far as their errors say."""
    if (known := reconstructed(name)) is None:
        return curve
    own = curve.at(known.energies)
    variance, theirs = np.mean(own.error**2 - own.shape_error**2), known.error[0] ** 2
    weight = variance / (variance + theirs)
    shift = weight * np.nanmean(np.log(known.imfp / own.imfp))
    error = np.sqrt(weight * theirs + curve.shape_error**2)
    return curve._replace(imfp=curve.imfp * np.exp(shift), error=error)
