from collections import Counter

import numpy as np
import pandas as pd
import pytest
from formulab.data.accuracy import accuracy
from formulab.data.reconstruct import reconstruct

from formulab.errors import TableError
from formulab.imfp import example, material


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
    path.write_text("material,E [eV],imfp [nm]\nSi,1000,2.4\nGlod,1000,1.3\n")
    with pytest.raises(TableError, match="Glod"):
        example.table(path)


def test_a_users_curves_may_be_of_any_material(tmp_path):
    path = tmp_path / "curves.csv"
    head = "material,formula,rho [kg/m^3],Eg [eV],E [eV],imfp [nm]\n"
    path.write_text(
        f"{head}Si,,,,1000,2.4\nPMMA,,,,1000,3\ncytosine,C4H5N3O,1350,4.7,1000,2.9\nGeO2,,4200,5,1000,2\n"
    )
    with pytest.warns(UserWarning, match=r"Ei \[eV\] is left out, since cytosine lacks it"):
        table = example.table(path)
    assert table["rho [g/cm^3]"].tolist() == pytest.approx([2.33, 1.19, 1.35, 4.2])
    assert table["Z"].tolist() == pytest.approx([14, 3.6, 58 / 13, 16])
    assert table.notna().all(axis=None)
    path.write_text(f"{head}GeO2,,4200,,1000,2\n")
    with pytest.raises(TableError, match="need its Eg"):
        example.table(path)


def test_the_computed_set_spans_the_classes_and_the_energies():
    curves = example.bundled("computed_curves").groupby("material")["E [eV]"]
    solids = [material(name) for name in curves.groups]
    kinds = Counter(solid.kind for solid in solids)
    assert len(solids) >= 80
    assert min(kinds[kind] for kind in ("element", "inorganic", "organic")) >= 5
    assert (curves.max() == 200_000).all()
    assert all(curves.min()[solid.name] <= max(10, 1.11 * solid.Eg) for solid in solids)


def test_each_computed_curve_rests_on_tables_that_meet_the_sum_rules():
    used = example.bundled("computed_sources").query("weight > 0")
    weights = used.groupby("material")["weight"].sum()
    assert set(weights.index) == set(example.bundled("computed_curves")["material"])
    assert weights.to_numpy() == pytest.approx(1, abs=0.02)
    assert (used[["f-sum [%]", "screening sum [%]"]].abs() <= 10).all(axis=None)


def test_each_density_and_gap_has_a_source():
    more = example.bundled("more_materials")
    assert more[["rho source", "Eg source"]].notna().all(axis=None)
    assert (more["band [eV]"].isna() == more["band source"].isna()).all()


def test_the_script_makes_the_bundled_accuracies():
    pd.testing.assert_frame_equal(accuracy(), example.bundled("formula_accuracy"), atol=0.11)
