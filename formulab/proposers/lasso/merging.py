"""Merging similar terms: a term that the others can stand in for is folded into them."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from descriptors.arrays import Array


def merge(values: Array, coefficients: Array, order: Iterable[int], tolerance: float = 0.0) -> Array:
    """New coefficients, 0 for merged terms, whose predictions lie within `tolerance` of the old ones.

    Args:
        values: Each term's weighted values, with shape (terms, rows).
        order: The terms that may go, in the order in which they are tried.
        tolerance: The greatest length of the change in the vector of predictions, beyond rounding.
    """
    norms = np.linalg.norm(values, axis=1)
    norms[norms == 0] = 1.0
    # The triangular factor has the same lengths and angles, on no more rows than there are terms.
    design = np.linalg.qr((values / norms[:, None]).T).R
    merged = coefficients * norms
    predictions, allowed = design @ merged, tolerance + 1e-12 * np.abs(merged).sum()
    kept = np.ones(len(values), dtype=bool)
    for term in order:
        kept[term] = False
        trial = np.zeros_like(merged)
        trial[kept] = np.linalg.lstsq(design[:, kept], predictions, rcond=1e-10)[0]
        if np.linalg.norm(design @ trial - predictions) <= allowed:
            merged = trial
        else:
            kept[term] = True
    return merged / norms
