import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import spherical_jn, spherical_yn

from formulab.errors import FormulabError
from formulab.imfp import (
    attenuation_length,
    effective_attenuation_length,
    imfp_from_attenuation,
    kinetic_energy,
    mean_free_path,
    overlayer_attenuation,
    overlayer_thickness,
    transport_path,
)
from formulab.imfp.constants import BOHR, HARTREE
from formulab.imfp.elastic import transport_cross_section

lengths = st.floats(0.01, 1000)


def test_known_values():
    assert attenuation_length([2, 2], [2, 1e12]) == pytest.approx([1.262, 2])
    assert transport_path(50, 0.004) == pytest.approx(5)


@given(lengths, lengths)
def test_the_inverse_returns_the_path(imfp, transport):
    shorter = attenuation_length(imfp, transport)
    assert shorter < imfp
    assert imfp_from_attenuation(shorter, transport) == pytest.approx(imfp)


def test_an_overlayer_gives_back_the_length_that_damped_it():
    thickness = np.array([0.3, 1, 4])
    bulk = np.exp(-thickness / 1.7)
    assert overlayer_attenuation(thickness, 1 - bulk, bulk) == pytest.approx(1.7)


def test_a_length_must_be_positive():
    with pytest.raises(FormulabError, match="transport must be finite and above 0, not -1"):
        attenuation_length(2, [3, -1])


def by_partial_waves(number, energy):
    """The transport cross section from Schrödinger's equation, by Numerov's method in ln(r)."""
    k = np.sqrt(2 * energy / HARTREE)
    waves, r = np.arange(int(10 * k)), np.geomspace(1e-4, 16, 10_000)
    step = np.log(r[1] / r[0])
    screening = np.exp(-np.outer(r, [0.3, 1.2, 6]) * np.cbrt(number) / 0.8853) @ [0.35, 0.55, 0.1]
    c = 1 + step**2 / 12 * np.subtract.outer((k * r) ** 2 + 2 * number * r * screening, (waves + 0.5) ** 2)
    growth = np.exp((waves + 0.5) * step)
    for before, here, after in zip(c, c[1:], c[2:], strict=False):
        growth = (12 - 10 * here - before / growth) / after
    growth *= np.exp(-step / 2)
    sine, cosine = (growth * f(waves, k * r[-2]) - f(waves, k * r[-1]) for f in (spherical_jn, spherical_yn))
    return 4 * np.pi * (BOHR / k) ** 2 * np.sum(waves[1:] * np.sin(np.diff(np.arctan(sine / cosine))) ** 2)


@pytest.mark.parametrize(("number", "energy"), [(6, 100), (14, 500), (29, 200), (79, 1400)])
def test_the_transport_cross_section_is_that_of_the_partial_waves(number, energy):
    assert transport_cross_section(number, energy) == pytest.approx(
        by_partial_waves(number, energy), rel=0.03
    )


def test_heavy_atoms_and_slow_electrons_attenuate_most():
    energies = [1000, 3000, 10_000]
    ratios = np.array(
        [
            effective_attenuation_length(m, energies) / mean_free_path(m, energies)
            for m in ("Au", "SiO2", "PMMA")
        ]
    )
    assert (np.diff(ratios, axis=0) > 0).all()
    assert (np.diff(ratios, axis=1) > 0).all()
    with pytest.warns(UserWarning, match="rough guide"):
        effective_attenuation_length("Au", 60)


@given(st.floats(0.1, 8), st.floats(0, 60), st.floats(1, 4), st.floats(1, 4))
def test_a_thickness_is_found_from_the_intensities_that_it_gives(thickness, angle, own, other):
    path = thickness / np.cos(np.radians(angle))
    layer, substrate = 0.9 * (1 - np.exp(-path / own)), np.exp(-path / other)
    found = overlayer_thickness(
        own, layer, substrate, angle=angle, bulk_ratio=0.9, substrate_attenuation=other
    )
    assert found == pytest.approx(thickness)


def test_grazing_emission_is_pointed_out():
    with pytest.warns(UserWarning, match="past 60 degrees"):
        overlayer_thickness(3, 1, 1, angle=75)
    with pytest.raises(FormulabError, match="under 90"):
        overlayer_thickness(3, 1, 1, angle=90)


@pytest.mark.parametrize("source", ["Al", "Al Kα", "al-k-alpha", "AlKa", 1486.6, "1486.6"])
def test_a_source_and_a_binding_energy(source):
    assert kinetic_energy(source, [99.4, 0]).tolist() == [1387.2, 1486.6]
