import numpy as np
import pandas as pd
import pytest

from formulab.errors import TableError
from formulab.imfp import read_loss

W = np.geomspace(0.5, 2000, 60)
EPS = 1 - 15**2 / (W * (W + 2j))
N, K, ELF = np.sqrt(EPS).real, np.sqrt(EPS).imag, (-1 / EPS).imag


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "loss.csv").write_text(text, encoding="utf-8")
        return read_loss(tmp_path / "loss.csv")

    return from_text


@pytest.mark.parametrize(
    "columns",
    [
        {"loss [eV]": W, "elf": ELF},
        {"ELF": ELF, "Energy (keV)": W / 1000},
        {"E [eV]": W, "Im(-1/eps)": ELF},
        {"wavelength [um]": 1.239842 / W, "n": N, "k": K},
        {"wavelength [Å]": 12398.42 / W, "k": K, "n": N, "source": "Palik"},
        {"wavenumber [1/cm]": 8065.544 * W, "eps1": EPS.real, "eps2": EPS.imag},
    ],
)
def test_every_form_gives_one_loss_function(read, columns):
    loss = read(pd.DataFrame(columns).sample(frac=1, random_state=0).to_csv(index=False))
    np.testing.assert_allclose(loss.energies, W, rtol=1e-6)
    np.testing.assert_allclose(loss.values, ELF, rtol=1e-6)


def test_a_repeated_energy_is_averaged(read):
    loss = read("loss [eV],elf\n5,1\n0,0\n2,0.5\n5,2\n5,6\n9,0\n")
    assert loss.energies.tolist() == [2, 5, 9]
    assert loss([1, 2, 5, 7, 10]) == pytest.approx([0.25, 0.5, 3, 1.5, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("loss [eV],elf\n1,1\n2,-1\n3,1\n", "'elf' is negative in data row 2"),
        ("loss [eV],elf\n1,1\n2,1\n-3,1\n", "negative in data row 3"),
        ("loss [eV],elf\n1,1\n2,\n3,1\n", "not a number in data row 2"),
        ("loss [eV],elf\n1,1\n2,1\n3,high\n4,1\n", "row [34]"),
        ("wavelength [nm],n,k\n0,1,1\n2,1,1\n", "zero in data row 1"),
        ("wl,n,k\n1,1,1\n2,1,1\n", "with its unit"),
        ("E [eV],n\n1,1\n2,1\n", "'n' and 'k'"),
        ("E [eV],elf\n1,1\n1,2\n", "at least 2 energies"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(TableError, match=message):
        read(text)
