import numpy as np
import pandas as pd
import pytest

from formulab.errors import FormulabError
from formulab.imfp import example
from formulab.imfp.gpr import PATH, GprModel, compare_learners, leave_one_out, material_errors
from formulab.imfp.materials import material
from formulab.imfp.mixture import virtual_crystal


@pytest.fixture(scope="module")
def elements():
    curves = example.table()
    names = [name for name in set(curves["material"]) if material(name).kind == "element"]
    return curves[curves["material"].isin(names)]


def test_left_out_elements_beat_the_papers_length_scales(elements):
    prediction = leave_one_out(elements)
    errors = material_errors(elements, prediction.imfp)
    assert len(errors) == 41
    assert errors["log"].mean() < errors["plain"].mean() < 0.102
    inside = np.abs(np.log(prediction.imfp / elements[PATH])) < 2 * prediction.deviation
    assert inside.mean() > 0.85


def test_an_uncalculated_metal_lies_near_its_neighbours(elements):
    model = GprModel(elements)
    assert model.process.method_ == "grid"
    dysprosium = elements[elements["material"] == "Dy"]
    holmium = model.predict("Ho", dysprosium["E [eV]"])
    assert holmium.imfp == pytest.approx(dysprosium[PATH], rel=0.1)
    # The table's Ep is rounded, and a Material's is computed.
    by_name = model.predict("Dy", dysprosium["E [eV]"])
    assert by_name.imfp == pytest.approx(model.predict_rows(dysprosium).imfp, rel=1e-3)
    assert (holmium.deviation < model.predict("NaCl", dysprosium["E [eV]"]).deviation).all()
    with pytest.raises(FormulabError, match="needs Ei of Ge3N4"):
        model.predict(material("Ge3N4", density=5.2, gap=5.25), [1000])


def test_the_two_measures():
    curves = pd.DataFrame({"material": ["b", "b", "a"], PATH: [1.0, 1.0, 10.0]})
    errors = material_errors(curves, [1.3, 0.6, 100.0])
    assert errors.loc["b", "plain"] == pytest.approx(0.125**0.5)
    assert errors.loc["a"].tolist() == pytest.approx([9.0, 0.5])


def test_the_process_interpolates_best(elements):
    errors = compare_learners(elements.iloc[::9], [0.3], repeats=1)["plain"]
    assert errors["Gaussian process", 0.3] < min(errors["linear", 0.3], errors["support vectors", 0.3])


def test_virtual_crystal():
    # By hand: SiC holds 0.0803 mol/cm^3 of each atom, silicon 0.0829 and graphite 0.1873.
    found = virtual_crystal("SiC", {"Si": [2.5, 5.0], "C-graphite": [1.8, 3.6]})
    assert found == pytest.approx(
        np.array([1, 2]) / (0.0803 / 0.0829 / 2.5 + 0.0803 / 0.1873 / 1.8), rel=1e-3
    )
    assert virtual_crystal("C-diamond", {"C-graphite": 1.0}) == pytest.approx(2.25 / 3.515)


@pytest.mark.parametrize(
    ("compound", "parts", "message"),
    [
        ("SiC", ["Si"], "also needs the paths of C"),
        ("SiC", ["Si", "C-glassy", "C-diamond"], "one solid form of each element"),
        ("SiGe", ["Si", "Ge"], "density of SiGe"),
    ],
)
def test_virtual_crystal_guesses_nothing(compound, parts, message):
    with pytest.raises(FormulabError, match=message):
        virtual_crystal(compound, dict.fromkeys(parts, 1.0))


def test_the_deviation_is_each_materials_own_and_grows_at_low_energies():
    curves = example.table(example.computed_curves())
    curves = curves[[material(name).kind == "element" for name in curves["material"]]]
    model = GprModel(curves)
    neighbour, stranger = (model.predict(name, [15, 1000]).deviation for name in ("Tc", "Cs"))
    assert neighbour[0] > 1.5 * neighbour[1]
    assert (stranger > 1.5 * neighbour).all()
