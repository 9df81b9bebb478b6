import os

import numpy as np


def evidence(problem):
    n = problem.weights.any(axis=1).sum()
    g = len(np.unique(problem.blocks))
    rows = problem.blocks.size
    n = n / (rows / g) ** float(os.environ.get("GP", 0.5))
    return float(os.environ.get("EV", 1)) / (1 / n + 1 / float(os.environ.get("N0", 1000)))
