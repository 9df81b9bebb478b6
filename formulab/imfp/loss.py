"""The optical energy-loss function, Im[-1/eps(w)]."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from descriptors.arrays import Array
from formulab import TableError

SAMPLES_PER_E_FOLD = 400


@dataclass(frozen=True, eq=False)
class LossFunction:
    """A loss function at rising energies in eV. Build one with `of`, `from_nk`, `drude` or `read_loss`.

    Attributes:
        static: Re[1/eps] at the lowest energy, where the source gives it.
    """

    energies: Array
    values: Array
    static: float | None = None

    @staticmethod
    def of(energies: ArrayLike, values: ArrayLike) -> LossFunction:
        """From points in any order. Values at one energy are averaged, as spliced experiments need."""
        return LossFunction(*_averaged(*_checked(energy=energies, loss=values)))

    @staticmethod
    def from_nk(energies: ArrayLike, n: ArrayLike, k: ArrayLike) -> LossFunction:
        """From the refractive index n and the extinction coefficient k."""
        energies, n, k = _checked(energy=energies, n=n, k=k)
        if (void := (n == 0) & (k == 0)).any():
            raise TableError(f"n and k are both zero at {energies[void][0]:g} eV")
        inverse = (n + 1j * k) ** -2.0
        static = _averaged(energies, inverse.real)[1][0]
        return LossFunction(*_averaged(energies, np.abs(inverse.imag)), float(static))

    @staticmethod
    def drude(plasmon: float, width: float) -> LossFunction:
        """A free-electron metal's: wp^2 g w / ((w^2 - wp^2)^2 + g^2 w^2), up to 1 MeV."""
        w = np.union1d(np.geomspace(1e-3, 1e6, 1000), plasmon + width * np.sinh(np.linspace(-8, 8, 801)))
        w = w[w > 0]
        return LossFunction.of(w, plasmon**2 * width * w / ((w**2 - plasmon**2) ** 2 + (width * w) ** 2))

    def __call__(self, energies: ArrayLike) -> Array:
        """Power laws between points, since tails are sparse; a line to the origin below; zero above."""
        w, known = np.asarray(energies, dtype=float), self.energies
        positive = self.values > 0
        linear = np.interp(w, np.r_[0, known], np.r_[0, self.values], right=0)
        power = np.exp(np.interp(np.log(w), np.log(known), np.log(np.where(positive, self.values, 1))))
        return np.where(np.interp(w, known, positive, left=0, right=0) == 1, power, linear)

    def slices(self) -> tuple[Array, Array]:
        """Thin slices, for any integral over the function: each one's middle energy and its area."""
        low, high = self.energies[0] / 1000, self.energies[-1]
        lattice = np.geomspace(low, high, int(SAMPLES_PER_E_FOLD * np.log(high / low)))
        edges = np.union1d(lattice, self.energies)
        middles = (edges[1:] + edges[:-1]) / 2
        return middles, self(middles) * np.diff(edges)


def _checked(**columns: ArrayLike) -> list[Array]:
    arrays = [np.asarray(values, dtype=float) for values in columns.values()]
    if any(array.shape != (arrays[0].size,) for array in arrays):
        raise TableError(f"{', '.join(columns)} must be lists of one length")
    for name, array in zip(columns, arrays, strict=True):
        if (bad := np.flatnonzero(~np.isfinite(array) | (array < 0))).size:
            raise TableError(f"{name} is {array[bad[0]]:g} at index {bad[0]}; it must be a number, 0 or more")
    return [array[arrays[0] > 0] for array in arrays]


def _averaged(energies: Array, values: Array) -> tuple[Array, Array]:
    distinct, positions, counts = np.unique(energies, return_inverse=True, return_counts=True)
    if len(distinct) < 2:
        raise TableError(f"a loss function needs at least 2 energies above zero, not {len(distinct)}")
    return distinct, np.bincount(positions, values) / counts
