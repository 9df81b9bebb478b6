"""The penalty that predicts best, by cross-validation with each block of rows kept whole."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

from descriptors.arrays import Array

from ...parallel.resources import Resources
from .path import STRETCH, Lasso, Solution

FOLDS = 10
MOST_SURVIVORS = 60
_PENALTIES, _DEPTH = 150, 1e-5
# The path ends this many penalties, a factor of ten, after the best.
_PATIENCE = 30


def fold_numbers(blocks: Array) -> Array:
    """Each row's fold. Rows that are all of one block are dealt out singly."""
    codes = np.unique(blocks, return_inverse=True)[1] if np.ptp(blocks) else np.arange(len(blocks))
    return (np.random.default_rng(0).permutation(codes.max() + 1) % FOLDS)[codes]


def cross_validate(lasso: Lasso, blocks: Array, resources: Resources) -> Solution:
    """The solution on all rows at the penalty with the least held-out error.

    The folds go down the path side by side, so whenever it ends they have tried the same penalties.
    """
    penalties, folds = lasso.penalties(_PENALTIES, _DEPTH), fold_numbers(blocks)
    if not penalties.any():
        return Solution.empty()
    masks = [folds >= 0, *(folds != fold for fold in np.unique(folds))]
    paths = [lasso.path(penalties, rows) for rows in masks]
    best, least, since_best = Solution.empty(), math.inf, 0
    with ThreadPoolExecutor(resources.threads) as executor:
        try:
            for _ in range(_PENALTIES // STRETCH):
                whole, *parts = executor.map(lambda path: list(islice(path, STRETCH)), paths)
                errors = np.sum(list(map(lasso.held_out_squares, parts, masks[1:])), axis=0)
                for solution, error in zip(whole, errors, strict=True):
                    since_best += 1
                    if error < least:
                        best, least, since_best = solution, error, 0
                if resources.is_over() or since_best >= _PATIENCE or len(whole[-1].members) > MOST_SURVIVORS:
                    break
        except KeyboardInterrupt:
            resources.interrupted = True
    return best
