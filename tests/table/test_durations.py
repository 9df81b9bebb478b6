from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from formulab import FormulaRegressor

SECONDS = 137 * np.arange(1, 21)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("t", pd.to_timedelta(SECONDS, "s")),
        ("t [min]", pd.to_timedelta(SECONDS, "s")),
        ("t", [f"{n // 3600}:{n // 60 % 60:02}:{n % 60:02}" for n in SECONDS]),
        ("t [mm:ss]", [f"{n // 60}:{n % 60:02}" for n in SECONDS]),
    ],
)
def test_predict_reads_the_durations_that_fit_does(header, cells):
    table = pd.DataFrame({header: cells})
    model = FormulaRegressor(max_terms=1, depth=1).fit(table, 1000 / SECONDS)
    assert model.predict(table) == pytest.approx(1000 / SECONDS, rel=1e-4)
    assert model.formula_.predict({"t": timedelta(minutes=2)}) == pytest.approx(1000 / 120, rel=1e-4)
