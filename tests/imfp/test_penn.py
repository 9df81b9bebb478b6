import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import brentq

from formulab.errors import FormulabError, LimitError, TableError
from formulab.imfp import LossFunction, material, penn_imfp, read_loss, sum_rules
from formulab.imfp.constants import BOHR, HARTREE

ALUMINIUM = material("Al")
DRUDE = LossFunction.drude(ALUMINIUM.Ep, 0.6)


def cut(loss, low=0, high=np.inf):
    kept = (loss.energies >= low) & (loss.energies <= high)
    return LossFunction.of(loss.energies[kept], loss.values[kept])


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [("Au", 0.02), ("Cu", 0.02), ("Si", 0.02), ("SiO2", 0.02), ("Al", 0.035), ("Ge", 0.035)],
)
def test_published_curves_are_met(reference, name, tolerance):
    published = pd.read_csv(reference / "imfp/reference/fpa_published.csv").query("material == @name")
    loss = read_loss(reference / f"imfp/reference/elf/{name}.csv")
    curve = penn_imfp(loss, published["E [eV]"], material=name)
    np.testing.assert_allclose(curve.imfp, published["imfp [nm]"], rtol=tolerance)


def electron_gas_path(plasmon, energy):
    """One Lindhard gas without relativity, by root finding and adaptive quadrature. Hartree units."""
    kf = (0.75 * np.pi * plasmon**2) ** (1 / 3)
    k = np.sqrt(2 * energy + kf**2)

    def eps(q, w):
        z, u = q / (2 * kf), (w + 1e-13j) / (q * kf)
        logs = sum((1 - x**2) * np.log((x + 1) / (x - 1)) for x in (z - u, z + u))
        return 1 + (0.5 + logs / (8 * z)) / (np.pi * kf * z**2)

    def over_losses(q):
        ceiling, top = min(energy, k * q - q**2 / 2), q * kf + q**2 / 2
        bottom = max(0, top - 2 * q * kf)
        total = 0
        if ceiling > bottom:
            total = quad(lambda w: (-1 / eps(q, w)).imag, bottom, min(top, ceiling), epsrel=1e-4)[0]
        if ceiling > top and eps(q, top).real < 0 < eps(q, ceiling).real:
            line = brentq(lambda w: eps(q, w).real, top, ceiling)
            total += np.pi * 2e-6 / (eps(q, line + 1e-6) - eps(q, line - 1e-6)).real
        return total / q

    critical = brentq(lambda q: eps(q, q * kf + q**2 / 2).real, 0.1, 2)
    breaks = [plasmon / k, critical, k - kf]
    return np.pi * k**2 / 2 / quad(over_losses, 0.01, 2 * k, points=breaks, epsrel=1e-3, limit=100)[0]


def test_a_sharp_plasmon_gives_the_free_electron_gas():
    plasmon, energies = 15 / HARTREE, np.array([5.0, 40, 300])
    fermi = (0.75 * np.pi * plasmon**2) ** (2 / 3) / 2 * HARTREE
    curve = penn_imfp(LossFunction.drude(15, 0.001), energies, fermi=fermi)
    expected = [electron_gas_path(plasmon, energy / HARTREE) * BOHR for energy in energies]
    np.testing.assert_allclose(curve.imfp, expected, rtol=0.005)


def test_fast_electrons_follow_bethes_slope():
    energies = np.array([2e4, 2e5])
    alpha = (1 + energies / 1021997.8) / (1 + energies / 510998.9) ** 2
    fano = alpha * energies / penn_imfp(LossFunction.drude(15, 0.001), energies, fermi=1).imfp
    slope = np.diff(fano) / np.diff(np.log(alpha * energies))
    np.testing.assert_allclose(slope, 15 / (4 * BOHR), rtol=0.005)


@pytest.mark.parametrize("gap", [0, 6])
def test_finer_grids_change_little(gap):
    energies = [10, 25, 55, 1000, 2e5]
    coarse, fine = (penn_imfp(DRUDE, energies, fermi=11, gap=gap, refinement=r).imfp for r in (1, 2))
    np.testing.assert_allclose(coarse, fine, rtol=0.005)
    np.testing.assert_allclose(coarse[2:], fine[2:], rtol=0.0005)


@given(st.floats(0.01, 10))
def test_a_drude_function_meets_both_sum_rules(width):
    rules = sum_rules(LossFunction.drude(ALUMINIUM.Ep, width), ALUMINIUM)
    assert rules.z_eff == pytest.approx(3, rel=1e-3)
    assert rules.p_eff == pytest.approx(1, rel=1e-3)


def test_an_insulators_screening_rule_takes_its_static_term_from_n_and_k():
    w = np.geomspace(0.05, 1e4, 3000)
    index = np.sqrt(1 + 20**2 / (12**2 - w**2 - 3j * w))
    loss = LossFunction.from_nk(w, index.real, index.imag)
    assert sum_rules(loss, gap=8).p_eff == pytest.approx(1, rel=1e-3)
    assert "eps(0) = 3.78" in str(sum_rules(LossFunction.of(w, loss.values), gap=8))


def test_nothing_is_lost_below_the_gap():
    insulator, conductor = (penn_imfp(DRUDE, [5, 6, 9], fermi=11, gap=gap).imfp for gap in (6, 0))
    assert np.isnan(insulator[:2]).all()
    assert insulator[2] > 1.2 * conductor[2]


def test_a_short_table_is_extended_by_the_materials_atoms():
    curve = penn_imfp(cut(DRUDE, high=60), [100, 992.3], material="Al")
    assert curve.sum_rules.z_eff == pytest.approx(13, rel=0.05)
    assert 0 < curve.extension_share[0] < 0.03 < 0.1 < curve.extension_share[1] < 0.2
    # Shinotsuka, Tanuma, Powell and Penn, Surf. Interface Anal. 47, 871.
    assert curve.imfp[1] == pytest.approx(2.17, rel=0.08)


@pytest.mark.parametrize("name", ["Au", "Cu", "Si", "SiO2"])
def test_extension_recovers_what_was_cut(reference, name):
    loss = read_loss(reference / f"imfp/reference/elf/{name}.csv")
    whole, short = (penn_imfp(part, [100, 1e4], material=name).imfp for part in (loss, cut(loss, high=100)))
    np.testing.assert_allclose(short, whole, rtol=0.02)


def test_a_short_table_of_an_unknown_solid_serves_only_slow_electrons():
    short = cut(DRUDE, high=200)
    assert penn_imfp(short, 50, fermi=11).imfp == pytest.approx(penn_imfp(DRUDE, 50, fermi=11).imfp, rel=1e-3)
    with pytest.raises(TableError, match="too early for electrons of 1000 eV"):
        penn_imfp(short, [50, 1000], fermi=11)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (cut(DRUDE, high=6), "must reach 30 eV"),
        (cut(DRUDE, low=30), "no point between 0 and 30"),
        (LossFunction.of([1, 2, 4, 6, 40, 60, 100], [0.1] * 7), "no point between 6 and 40"),
        (LossFunction.of([1, 100], [0, 0]), "zero everywhere"),
    ],
)
def test_a_table_that_misses_the_valence_losses_is_refused(loss, message):
    with pytest.raises(TableError, match=message):
        penn_imfp(loss, 100, material="Al")


def test_a_wrongly_scaled_table_is_pointed_out():
    with pytest.warns(UserWarning, match="misses a sum rule"):
        penn_imfp(LossFunction.of(DRUDE.energies, DRUDE.values / 2), 100, fermi=11)


def oscillator(plasmon, resonance):
    w = np.geomspace(0.05, 60, 1500)
    return LossFunction.of(w, (-1 / (1 + plasmon**2 / (resonance**2 - w**2 - 3j * w))).imag)


@pytest.mark.parametrize("scale", [0.87, 1.13])
def test_a_miss_of_13_percent_is_pointed_out(scale):
    with pytest.warns(UserWarning, match="misses a sum rule"):
        curve = penn_imfp(LossFunction.of(DRUDE.energies, scale * DRUDE.values), 100, fermi=11)
    assert not curve.estimate.in_range.any()


def test_a_semiconductors_missing_strength_is_not_put_down_to_its_static_term():
    whole = oscillator(15.6, 5)
    assert penn_imfp(whole, 1000, material="GaAs").sum_rules.hold
    with pytest.warns(UserWarning, match="Solids with this gap have about 8.8"):
        penn_imfp(LossFunction.of(whole.energies, 0.8 * whole.values), 1000, material="GaAs")


def test_a_wide_gap_leaves_room_for_a_large_static_term():
    assert sum_rules(oscillator(22, 20.7), gap=9).hold


def test_bad_arguments():
    with pytest.raises(FormulabError, match="give the Fermi energy"):
        penn_imfp(DRUDE, 100)
    with pytest.raises(FormulabError, match="Fermi energy must be above 0"):
        penn_imfp(DRUDE, 100, fermi=-1)
    with pytest.raises(LimitError):
        penn_imfp(DRUDE, 2e6, fermi=11)
    with pytest.raises(TableError, match="index 1"):
        LossFunction.of([1, 2, 3], [1, -1, 1])
