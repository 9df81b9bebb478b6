import numpy as np
import pandas as pd
import pytest
from formulab.data.reconstruct import reconstruct

from formulab.errors import TableError
from formulab.imfp import example


def test_the_script_makes_the_bundled_curves():
    curves, spreads = reconstruct()
    pd.testing.assert_frame_equal(curves, example.bundled("curves"), rtol=3e-3)
    pd.testing.assert_frame_equal(spreads, example.bundled("curve_spreads"), rtol=0.05, atol=0.11)


def test_the_curves_are_near_the_published_ones(reference):
    published = pd.read_csv(reference / "imfp/reference/fpa_published.csv")
    both = published.merge(example.bundled("curves"), on=["material", "E [eV]"])
    assert len(both) == (published["E [eV]"] >= 200).sum()
    squares = (both["imfp [nm]_y"] / both["imfp [nm]_x"] - 1) ** 2
    deviations = np.sqrt(squares.groupby(both["material"]).mean())
    assert len(deviations) == 10
    assert deviations.mean() < 0.02
    assert deviations.max() < 0.035


def test_the_example_joins_every_curve_to_its_material():
    table = example.table()
    assert table.shape == (83 * 70, 11)
    assert table.notna().all(axis=None)
    assert set(table.query("material == 'Si'")["rho [g/cm^3]"]) == {2.33}


def test_a_users_curves_replace_the_bundled_ones(tmp_path):
    path = tmp_path / "curves.csv"
    path.write_text("material,E [keV],imfp [angstrom]\nSi,1,24\nAu,2,22\n")
    table = example.table(path)
    assert table[["Z", "E [eV]", "imfp [nm]"]].to_numpy() == pytest.approx(
        np.array([[14, 1000, 2.4], [79, 2000, 2.2]])
    )
    path.write_text("material,E [eV],imfp [nm]\nSi,1000,2.4\nGold,1000,1.3\n")
    with pytest.raises(TableError, match="Gold"):
        example.table(path)
