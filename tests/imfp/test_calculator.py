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
        for name in ("GeO2", f"Ge{n}O{2 * n}")
    )
    assert one == pytest.approx(many)


def test_an_unknown_gap_is_not_zero():
    solid = material("Ge3N4", density=5.2)
    by_name = {estimate.formula: estimate for estimate in estimates(solid, 1000)}
    assert next(iter(by_name)) == "recommended"
    assert by_name["tpp-lasso-s"].lacks == ("Ei", "Eg")
    assert np.isnan(by_name["jtp"].imfp[0])
    in_range = [name for name, estimate in by_name.items() if estimate.in_range[0]]
    assert in_range == ["recommended", "g1", "seah-dench"]
    assert by_name["recommended"].imfp == by_name["g1"].imfp
    with pytest.raises(FormulabError, match="jtp needs the gap"):
        mean_free_path(solid, 1000, "jtp")


def test_ranges_of_energy_and_material_are_marked():
    (gries,) = estimates("Si", [199, 200, 2000, 2001], ["g1"])
    assert gries.in_range.tolist() == [False, True, True, False]
    polymer = material("C8H8", density=1.05, gap=4.5, ei=15)
    assert [e.in_range[0] for e in estimates(polymer, 1000, ["jtp", "tpp-lasso-s"])] == [True, False]
    with pytest.warns(UserWarning, match="from 50"):
        mean_free_path("Si", 40, "jtp")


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
        ("HfSiO4", {}, "give its density"),
        ("PuO2", {"density": 11}, "H to U"),
        ("Si", {"density": 2330}, "at most 30 g/cm"),
        ("Al203", {"density": 3.97}, "did you mean Al2O3"),
        ("polystyren", {}, "did you mean polystyrene"),
        ("SiO2", {"valence": 16}, "count per molecule"),
        ("GaAs", {"valence": 8}, "count per molecule"),
        ("SiO2", {"total_valence": 5.33}, "count per atom"),
        ("Li", {"valence": 4}, "at most 3"),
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


@pytest.mark.parametrize("name", ["PVP", "PEN", "ITO", "YBCO", "SI", "SIO2"])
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
    assert estimates(material("Ge3N4", density=5.2), [1000], ["formulab"])[0].lacks == ("Eg",)


def test_our_formula_covers_every_class_from_50_ev():
    for name in ("Cu", "HfO2", "water", "PTFE", "polystyrene"):
        (ours,) = estimates(name, [45, 50, 2e5], ["formulab"])
        assert ours.in_range.tolist() == [False, True, True]


def test_s1_is_marked_on_organics():
    (s1,) = estimates("PMMA", [1000], ["s1"])
    assert (s1.in_range[0], s1.remark) == (False, "was not fitted to organic materials")


def test_nists_count_of_valence_electrons_gives_the_usual_path():
    counted = material("SiO2", total_valence=16)
    assert mean_free_path(counted, 1000, "jtp") == pytest.approx(2.64, abs=0.005)


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("element", "Cu0.99Zn0.01 Cu3Au Fe0.7Cr0.2Ni0.1 Fe0.98C0.02 Si0.99B0.01 SiGe C60"),
        ("inorganic", "CH3NH3PbI3 (C8H12N)2PbI4 NaHCO3 Cu2CO3(OH)2 SiC SiCH0.01 InSb Mg2Si CuSO4.5H2O H2O"),
        ("organic", "C32H16CuN8 C27H18AlN3O3 C2H6OSi C2F4 CHI3 C26H54 C5H5N5O"),
    ],
)
def test_the_class_follows_the_bulk_of_the_solid(kind, names):
    assert {name: material(name, density=2).kind for name in names.split()} == dict.fromkeys(
        names.split(), kind
    )


@pytest.mark.parametrize(("host", "doped"), [("Cu", "Cu0.99Zn0.01"), ("Si", "Si0.999P0.001")])
def test_a_trace_moves_no_formula(host, doped):
    pure = material(host)
    mixed = material(doped, density=pure.rho, gap=pure.Eg)
    for one, other in zip(estimates(pure, 1000), estimates(mixed, 1000), strict=True):
        assert other.lacks or other.imfp == pytest.approx(one.imfp, rel=0.01), one.formula


def test_everyday_names():
    names = {
        "Water": "water",
        "H2O": "water",
        "pmma": "PMMA",
        "PS": "polystyrene",
        "Teflon": "PTFE",
        "lead": "Pb",
    }
    assert {name: material(name).name for name in names} == names


def test_radii_give_the_papers_means():
    # For SiO2 alone, the paper does not weigh the radii by the counts.
    for row in example.bundled("materials").query("material != 'SiO2'").to_dict("records"):
        assert pytest.approx(row["R [pm]"], abs=0.01) == material(f"({row['formula']})2", density=1).R


@pytest.mark.parametrize("name", ["Mn", "HfO2"])
def test_the_process_is_a_formula_with_an_uncertainty(name):
    learned, jtp = estimates(name, [30, 1000], ["gpr", "jtp"])
    assert learned.in_range.all()
    assert learned.imfp[1] == pytest.approx(jtp.imfp[1], rel=0.2)
    assert (learned.uncertainty > 0).all()
    assert estimates(material("GeO2", density=4.2, gap=5), [100], ["gpr"])[0].remark == "needs Ei"
