import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    """Positive inputs: two energies, two lengths in different units, and a count."""
    random = np.random.default_rng(1)
    headers = ["a [eV]", "b [eV]", "r [nm]", "s [angstrom]", "n"]
    return pd.DataFrame(random.uniform(1, 4, (60, 5)), columns=headers)
