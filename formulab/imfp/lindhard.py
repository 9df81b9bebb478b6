"""Lindhard's loss function of free-electron gases, tabulated so that it integrates quickly. Hartree units."""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array


def permittivity(q: Array, w: Array, fermi_momentum: Array) -> tuple[Array, Array]:
    """The real and imaginary parts of Lindhard's dielectric function at momentum q and energy w."""
    z, u = q / (2 * fermi_momentum), w / (q * fermi_momentum)
    (real_minus, inside_minus), (real_plus, inside_plus) = _branch(z - u), _branch(z + u)
    scale = 1 / (8 * np.pi * fermi_momentum * z**3)
    return 1 + scale * (4 * z + real_minus + real_plus), np.pi * scale * (inside_minus - inside_plus)


def _branch(x: Array) -> tuple[Array, Array]:
    # The logarithm diverges at |x| = 1, where its factor vanishes.
    tiny = 1e-100
    factor = 1 - x * x
    return factor * np.log((np.abs(x + 1) + tiny) / (np.abs(x - 1) + tiny)), np.maximum(factor, 0)


class Gases:
    """Im[-1/eps(q, w)] of one gas for each plasmon energy: an electron-hole continuum and a plasmon line.

    Arrays have a row for each gas and a column for each of its momenta `q`.
    """

    def __init__(self, plasmons: Array, momenta: int, steps: int) -> None:
        plasmons = plasmons[:, None]
        # Everything happens near q^2/2 = wp. Below, the line is flat; above, the loss falls as 1/q^2.
        log_q = 0.7 * np.sinh(np.linspace(-3.2, 2.8, momenta)) - 0.5
        self.q = q = np.sqrt(2 * plasmons) * np.exp(log_q)
        self._cells = np.diff(log_q)

        fermi_momentum = np.cbrt(0.75 * np.pi * plasmons**2)
        top = q * (q / 2 + fermi_momentum)
        self._bottom = np.maximum(q * (q / 2 - fermi_momentum), 0)
        self._width = top - self._bottom
        # Nodes crowd at both edges: slow electrons see only the lower, and the plasmon enters at the upper.
        self._nodes = np.sin(np.linspace(0, np.pi / 2, steps + 1)) ** 2
        w = self._bottom[..., None] + self._width[..., None] * self._nodes
        real, imaginary = permittivity(q[..., None], w, fermi_momentum[..., None])
        self._density = self._width[..., None] * imaginary / (real**2 + imaginary**2)
        areas = (self._density[..., 1:] + self._density[..., :-1]) * (np.diff(self._nodes) / 2)
        self._cumulative = np.cumsum(areas, axis=-1) - areas

        # The line holds what the continuum leaves of two sum rules, so no root need be found. Past the
        # critical momentum it holds only the quadrature's error, which arises at the continuum's top.
        middles = (w[..., 1:] + w[..., :-1]) / 2
        static, _ = permittivity(q, np.zeros(1), fermi_momentum)
        times_w = np.pi / 2 * plasmons**2 - (areas * middles).sum(axis=-1)
        over_w = np.pi / 2 * (1 - 1 / static) - (areas / middles).sum(axis=-1)
        undamped = (real[..., -1] < 0) & (over_w > 0)
        self._line = np.sqrt(np.maximum(top**2, times_w / np.where(undamped, over_w, np.inf)))
        self._strength = times_w / self._line

    def integral(self, ceiling: Array) -> Array:
        """Each gas's integral of Im[-1/eps] dw dq/q, over the losses below `ceiling` at each of its `q`."""
        continuum = self._continuum_below(ceiling)
        continuum = continuum[:, 1:] + continuum[:, :-1]
        return (continuum + self._line_below(ceiling)) @ self._cells / 2

    def _continuum_below(self, ceiling: Array) -> Array:
        steps = len(self._nodes) - 1
        position = np.clip((ceiling - self._bottom) / self._width, 0, 1)
        step = np.minimum((np.arcsin(np.sqrt(position)) * (2 * steps / np.pi)).astype(np.intp), steps - 1)
        point = np.arange(step.size).reshape(step.shape)
        left, right = (self._density.take(point * (steps + 1) + step + side) for side in (0, 1))
        into = position - self._nodes[step]
        slope = (right - left) / np.diff(self._nodes)[step]
        return self._cumulative.take(point * steps + step) + into * (left + slope * into / 2)

    def _line_below(self, ceiling: Array) -> Array:
        """Twice the line's mean strength in each cell of q, counting only the part under the ceiling."""
        room = np.log(np.maximum(ceiling / self._line, 1e-3))
        left, right = np.maximum(room[:, :-1], 0), np.maximum(room[:, 1:], 0)
        share = (left + right) / (np.abs(room[:, :-1]) + np.abs(room[:, 1:]) + 1e-100)
        return share * (self._strength[:, :-1] + self._strength[:, 1:])
