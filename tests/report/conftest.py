import numpy as np
import pandas as pd
import pytest

from formulab import discover

LONG = ["Mean grain size before annealing", "Cu content, wt% <ICP & XRF>", "試験温度", "price $ per kg #2"]


@pytest.fixture(scope="session")
def long_named():
    """A long sum in long names, under a long target."""
    a, b, c, d, noise = np.random.default_rng(0).uniform(1, 5, (5, 60))
    strength = -100 + 9 * a * b / (c + d) + 40 / np.sqrt(a) - 3 * b * c + 2 * d * d + noise / 10
    table = pd.DataFrame(dict(zip(LONG, (a, b, c, d), strict=True)))
    table["0.2% offset yield strength σ_y [MPa]"] = strength
    return discover(table, "0.2% offset yield strength σ_y", depth=2, max_terms=4, cv=2, n_jobs=1)


@pytest.fixture(scope="session")
def saturating():
    """The start of a saturation, with error bars, which other forms fit alike."""
    x = np.linspace(0.5, 3, 14)
    gap = 9 * x / (4 + x) + np.random.default_rng(1).normal(0, 0.05, len(x))
    table = pd.DataFrame(
        {"sample": [f"s{n}" for n in range(len(x))], "rho2 [g/cm^3]": x, "band gap [eV]": gap}
    )
    return discover(table.assign(**{"error [eV]": 0.05}), "band gap", sigma="error", cv=2, n_jobs=1)
