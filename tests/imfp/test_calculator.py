import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formulab.errors import FormulabError
from formulab.imfp import BUILT_IN, estimates, example, material, mean_free_path


def test_reference_values_are_met_to_their_last_digit(reference):
    rows = pd.read_csv(reference / "imfp/reference/formula_values.csv", dtype={"imfp [nm]": str})
    for name, formula, rho, _, _, gap, energy, expected in rows.itertuples(index=False):
        solid = material(formula, density=rho, gap=None if np.isnan(gap) else gap)
        path = mean_free_path(solid, energy, name.replace(" non-relativistic", "-nist"))
        assert path == pytest.approx(float(expected), abs=10.0 ** -len(expected.partition(".")[2]))


@pytest.mark.parametrize(("name", "expected"), [("tpp-2m", 2.380), ("tpp-lasso-s", 2.453), ("jtp", 2.290)])
def test_silicon_at_one_kiloelectronvolt(name, expected):
    assert mean_free_path("Si", 1000, name) == pytest.approx(expected, abs=5e-4)


def test_the_formulas_of_gries_and_seah_follow_the_class_of_material():
    a = (1e21 * 28.09 / 2.33 / 6.02214076e23) ** (1 / 3)
    s1 = (4 + 0.44 * 14**0.5 + 0.104 * 1000**0.872) * a**1.7 / 14**0.3
    assert mean_free_path("Si", 1000, "s1") == pytest.approx(s1)
    assert mean_free_path("Si", 1000, "seah-dench") == pytest.approx(a * (538e-6 + 0.41 * (1000 * a) ** 0.5))
    assert mean_free_path("Si", 1000, "g1") == pytest.approx(1.4 * 28.09 / 2.33 / 14**0.5 / 1.9)
    assert mean_free_path("Au", 1000, "g1") == pytest.approx(1.9 * 196.97 / 19.32 / 79**0.5 / 1.55)
    assert mean_free_path(material("C8H8", density=1.05), 100, "seah-dench") == pytest.approx(1.1049 / 1.05)


def test_arrays_keep_their_shape():
    energies = np.array([[100, 200], [300, 400]])
    assert mean_free_path("Cu", energies)[1, 0] == mean_free_path("Cu", 300)


def test_formulas_give_the_bundled_means_per_atom():
    for row in example.bundled("materials").to_dict("records"):
        solid = material(f"({row['formula']})2", density=row["rho [g/cm^3]"])
        expected = [row["Z"], row["M [g/mol]"], row["Nv"], row["Ep [eV]"]]
        assert [solid.Z, solid.M, solid.Nv, solid.Ep] == pytest.approx(expected, rel=0.005), row["material"]


@given(st.integers(1, 9), st.floats(1, 9), st.floats(200, 2000))
def test_the_size_of_the_formula_unit_does_not_matter(n, density, energy):
    one, many = (
        [e.imfp[0] for e in estimates(material(name, density=density, gap=5, ei=15), energy)]
        for name in ("HfO2", f"Hf{n}O{2 * n}")
    )
    assert one == pytest.approx(many)


def test_an_unknown_gap_is_not_zero():
    solid = material("Si3N4", density=3.44)
    by_name = {estimate.formula: estimate for estimate in estimates(solid, 1000)}
    assert next(iter(by_name)) == "jtp"
    assert by_name["tpp-lasso-s"].lacks == ("Ei", "Eg")
    assert np.isnan(by_name["jtp"].imfp[0])
    assert [name for name, estimate in by_name.items() if estimate.in_range[0]] == ["g1", "seah-dench"]
    with pytest.raises(FormulabError, match="jtp needs the gap"):
        mean_free_path(solid, 1000)


def test_ranges_of_energy_and_material_are_marked():
    (gries,) = estimates("Si", [199, 200, 2000, 2001], ["g1"])
    assert gries.in_range.tolist() == [False, True, True, False]
    polymer = material("C8H8", density=1.05, gap=4.5, ei=15)
    assert [e.in_range[0] for e in estimates(polymer, 1000, ["jtp", "tpp-lasso-s"])] == [True, False]
    with pytest.warns(UserWarning, match="from 50"):
        mean_free_path("Si", 40)


def test_no_length_is_negative():
    for estimate in estimates("Au", np.geomspace(0.1, 100, 50)):
        assert not (estimate.imfp <= 0).any()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("C", {}, "C-graphite, C-diamond, C-glassy"),
        ("BN", {}, "c-BN, h-BN"),
        ("sio2", {}, "did you mean SiO2"),
        ("", {}, "neither"),
        ("HfO2", {}, "give its density"),
        ("PuO2", {"density": 11}, "H to U"),
        ("Si", {"density": 2330}, "at most 30 g/cm"),
        ("Si", {"gap": float("nan")}, "band gap"),
    ],
)
def test_what_is_unknown_is_asked_for(name, options, message):
    with pytest.raises(FormulabError, match=message):
        estimates(material(name, **options), 1000)


def test_every_built_in_compiles_with_pdflatex(program, tmp_path):
    body = "\n".join(rf"\[{make().latex()}\]" for make in BUILT_IN.values())
    head = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "page.tex").write_text(f"{head}\n{body}\n\\end{{document}}\n", encoding="utf-8")
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("name", ["PS", "PVC", "PMMA", "ITO", "YBCO", "SI", "SIO2"])
def test_an_abbreviation_is_not_read_as_a_compound(name):
    with pytest.raises(FormulabError, match=r"abbreviation|did you mean Si"):
        material(name, density=2, gap=3)


def test_a_polymer_is_its_repeat_unit():
    polymer = material("(C2F4)n", density=2.2)
    assert (polymer.kind, polymer.Z, polymer.Nv) == ("organic", pytest.approx(8), pytest.approx(6))
    assert [material(name, density=2).kind for name in ("KOH", "P1N1", "CaCO3")] == ["inorganic"] * 3


def test_our_formula_needs_only_composition_density_and_gap():
    ours, jtp = estimates(material("Si3N4", density=3.44, gap=5.25), [200, 1000, 2e5], ["formulab", "jtp"])
    assert ours.in_range.all()
    assert ours.imfp == pytest.approx(jtp.imfp, rel=0.15)
    assert estimates(material("Si3N4", density=3.44), [1000], ["formulab"])[0].lacks == ("Eg",)


@pytest.mark.parametrize(("name", "reason"), [("C8H8", "organic"), ("C2F4", "organic"), ("H2O", "hydrogen")])
def test_our_formula_is_out_of_range_for_what_it_never_saw(name, reason):
    (ours,) = estimates(material(name, density=1.05, gap=5), [1000], ["formulab"])
    assert not ours.in_range.any()
    assert reason in ours.remark
