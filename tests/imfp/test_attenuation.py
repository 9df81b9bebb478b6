import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formulab.errors import FormulabError
from formulab.imfp import attenuation_length, imfp_from_attenuation, overlayer_attenuation, transport_path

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
