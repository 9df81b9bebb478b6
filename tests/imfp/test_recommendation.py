import numpy as np
import pytest

from benchmarks.imfp import computed, coverage, error, formula, published_curves, values
from formulab.imfp import catalogue, estimates, example, material, mean_free_path, recommended

ENERGIES = np.geomspace(50, 2e5, 40)


def test_pythons_default_is_the_stored_curve():
    curve = example.bundled("curves").query("material == 'SiO2' and `E [eV]` > 900")
    assert mean_free_path("SiO2", curve["E [eV]"]) == pytest.approx(curve["imfp [nm]"], rel=0.03)


def test_every_bundled_material_has_an_answer():
    for name in catalogue.bundled_materials():
        answer = recommended(name, ENERGIES)
        assert answer.in_range.all(), name
        assert (np.diff(answer.imfp[ENERGIES > 200]) > 0).all(), name
        assert (answer.uncertainty > 0.01 * answer.imfp).all(), name
        assert (answer.uncertainty < 0.4 * answer.imfp).all(), name


def test_a_computed_curve_reaches_10_ev_and_no_further():
    answer = recommended("Cu", [9, 10, 60, 1000])
    assert answer.in_range.tolist() == [False, True, True, True]
    assert np.isnan(answer.imfp[0])
    assert (np.diff((answer.uncertainty / answer.imfp)[1:]) < 0).all()


def test_another_density_scales_the_curve_and_widens_its_interval():
    glass, dense = (recommended(material("SiO2", density=rho), 1000) for rho in (None, 2.65))
    assert dense.basis.startswith("the curve of SiO2, scaled")
    assert 0.85 < dense.imfp / glass.imfp < 0.97
    assert dense.uncertainty / dense.imfp > glass.uncertainty / glass.imfp


def test_another_spelling_finds_the_same_curve():
    spelt = material("O4Si2", density=2.19, gap=9.1)
    assert mean_free_path(spelt, ENERGIES) == pytest.approx(mean_free_path("SiO2", ENERGIES), rel=2e-3)


def test_a_new_material_gets_a_formula_and_its_error():
    solid = material("ZnGa2O4", density=6.15, gap=4.6)
    answer, ours = estimates(solid, [60, 1000], ["recommended", "formulab"])
    assert answer.basis == "the formula formulab"
    assert answer.imfp == pytest.approx(ours.imfp)
    assert (answer.uncertainty / answer.imfp > [0.08, 0.05]).all()


def test_below_the_formulas_the_process_answers_if_it_can():
    answer, learned = estimates("Mn", [20, 1000], ["recommended", "gpr"])
    assert answer.in_range.all()
    assert answer.imfp[0] == learned.imfp[0]
    unknown = recommended(material("ZnGa2O4", density=6.15, gap=4.6), [20, 1000])
    assert np.isnan(unknown.imfp[0])
    assert "needs Ei" in unknown.remark


@pytest.mark.parametrize("gap", [2, None])
def test_a_value_does_not_depend_on_the_other_energies(gap):
    solid = material("C6H6", density=1.3, gap=gap)
    energies = [60, 1000, 5000]
    alone = [recommended(solid, energy).imfp[0] for energy in energies]
    assert recommended(solid, energies).imfp == pytest.approx(alone)


@pytest.mark.parametrize(("low", "high", "most"), [(200, 2e5, 0.035), (50, 199.9, 0.06)])
def test_the_computed_curves_are_near_the_published_ones(reference, low, high, most):
    curves = published_curves()
    paths = values(curves, computed)
    assert error(curves[paths.notna() & curves["E [eV]"].between(low, high)], paths) < most


def test_our_formula_beats_the_others_on_the_published_organics(reference):
    curves = published_curves().query("formula.notna() and material != 'water' and `E [eV]` >= 200")
    ours, *others = (error(curves, values(curves, formula(name))) for name in ("formulab", "jtp", "tpp-2m"))
    assert ours < min(others)


def test_the_interval_holds_about_nine_in_ten_published_values(reference):
    assert 0.8 <= coverage(published_curves()) <= 0.97
