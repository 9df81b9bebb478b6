import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = {"depth": 1, "max_terms": 2, "cv": 2, "n_jobs": 1}


def test_nuclear_masses():
    example = runpy.run_path(str(EXAMPLES / "nuclear_masses.py"))
    # AME2020 gives 8790.36 keV per nucleon.
    assert example["table"]().set_index("nuclide").loc["Fe-56", "B [MeV]"] == pytest.approx(492.26, abs=0.01)
    found = example["find"](**QUICK)
    assert found.heldout_error < found.baselines["mean"] / 10
    assert 2 < found.comparisons[0].error < 5


def test_heat_of_vaporisation():
    pytest.importorskip("chemicals")
    found = runpy.run_path(str(EXAMPLES / "heat_of_vaporisation.py"))["find"](**QUICK)
    trouton, riedel = (own.error for own in found.comparisons)
    assert found.heldout_error < found.baselines["mean"] / 2
    assert riedel < trouton < 0.1
    assert r"\Delta H" in found.formula.latex()
