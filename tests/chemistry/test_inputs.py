import json
import random
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from matplotlib.mathtext import MathTextParser

from formulab import (
    Formula,
    FormulabError,
    FormulaRegressor,
    ModelFileError,
    TableError,
    TableWarning,
    discover,
)
from formulab.chemistry.properties import PROPERTIES
from formulab.table.compositions import read_properties
from formulab.table.prepare import prepare

pytestmark = pytest.mark.filterwarnings("ignore::formulab.TableWarning")
SALTS = [
    f"{metal}{rest}"
    for metal in ("Li", "Na", "K", "Rb", "Cs", "Ag")
    for rest in ("F", "Br", "2O", "2SO4", "NO3")
]


def properties(*formulas):
    return pd.DataFrame(read_properties({"formula": formulas}, "formula"))


def salts():
    known = properties(*SALTS)
    return pd.DataFrame({"formula": SALTS, "V [cm^3/mol]": 3 * known["n_atoms"] * known["r_mean"]})


@pytest.fixture(scope="module")
def formula():
    return discover(salts(), "V", composition="formula", cv=0, depth=1, max_terms=1, n_jobs=1).formula


def test_the_properties_of_quartz():
    expected = {"n_atoms": 3, "molar_mass": 60.08, "Z_mean": 10, "Z_range": 6, "m_min": 16.0, "r_max": 1.11}
    expected |= {"chi_range": 1.54, "IE_max": 13.618, "Nv_mean": 16 / 3, "m_geomean": 19.30}
    assert dict(properties("SiO2").iloc[0][list(expected)]) == pytest.approx(expected, rel=1e-3)


def test_special_elements():
    found = properties("He", "Eu", "Cu", "D2O", "CuSO4·5H2O", None)
    assert found["Nv_max"].tolist()[:3] == [2, 3, 11]
    assert np.isnan(found["chi_mean"][0])
    assert 1.17 < found["chi_mean"][1] < 1.2
    assert found["molar_mass"].tolist()[3:5] == pytest.approx([20.03, 249.68], abs=0.01)
    assert found.iloc[-1].isna().all()


def test_the_column_becomes_inputs_with_units():
    data = prepare(salts(), "V", composition="formula")
    assert {name: role.name for name, role in data.roles.items()} == {"formula": "composition", "V": "target"}
    assert (str(data.units["IE_mean"]), data.groups, data.replicates) == ("eV", None, None)
    assert {"n_atoms", "molar_mass", "chi_range"} <= set(data.inputs)


def test_elements_have_no_extremes_and_the_users_columns_keep_their_names():
    table = pd.DataFrame(
        {"el": ["Li", "Fe", "Au", "Si", "Pb"], "Z_mean": [2, 1, 4, 4, 9], "y": [1, 2, 4, 3, 7]}
    )
    data = prepare(table, "y", composition="el", ignore=["r_mean"])
    assert data.inputs == ("Z_mean", "molar_mass", "Z_mean_2", "chi_mean", "IE_mean", "Nv_mean")
    assert data.columns["Z_mean_2"].tolist() == [3, 26, 79, 14, 82]


@pytest.mark.parametrize("group", [None, "formula"])
def test_the_curve_of_a_compound_is_a_group(group):
    table = salts().merge(pd.DataFrame({"T [K]": [300, 400, 500]}), how="cross")
    data = prepare(table, "V", composition="formula", group=group)
    assert (list(data.group_labels), data.roles["formula"].name, data.per) == (SALTS, "composition", "")


def test_two_spellings_of_a_compound_are_replicates():
    table = pd.concat([salts(), pd.DataFrame({"formula": ["O4SNa2"], "V [cm^3/mol]": [20.0]})])
    assert prepare(table, "V", composition="formula").blocks[-1] == SALTS.index("Na2SO4")


def test_a_missing_formula_costs_its_row():
    with pytest.warns(TableWarning, match=r"values in formula \(1\): data row 1$"):
        assert len(prepare(salts().assign(formula=[None, *SALTS[1:]]), "V", composition="formula")) == 29


@pytest.mark.parametrize(
    ("composition", "message"),
    [(None, "'formula' holds chemical formulas, name it with --composition"), ("V", "holds numbers")],
)
def test_the_option_is_asked_for(composition, message):
    with pytest.raises(TableError, match=message):
        prepare(salts(), "V", composition=composition)


def test_a_saved_formula_predicts_from_the_chemical_formula(formula):
    saved = Formula.from_json(formula.to_json())
    expected = 3 * (1.11 + 2 * 0.66)
    numbers = {"n_atoms": 3, "r_mean": expected / 9}
    for X in (pd.DataFrame({"formula": ["SiO2"]}), {"formula": "SiO2"}, ["SiO₂"], "O2Si", numbers):
        np.testing.assert_allclose(saved.predict(X), expected, rtol=1e-3)
    assert [problem.kind for problem in saved.check({"formula": ["KF", None]})] == ["missing"] * 2
    with pytest.raises(TableError, match="no column 'formula'"):
        saved.predict({"compound": ["KF"]})
    with pytest.raises(FormulabError, match=r"(?s)data row 3: .*Xx is no element.* \^\^$"):
        saved.predict(["KF", "KF", "NaXx"])


def test_each_export_defines_the_properties(formula):
    assert formula.meanings["r_mean"] == "the mean covalent radius of the atoms"
    for text in (formula.text(), formula.python(), formula.c(), formula.latex()):
        letters = re.sub(r"\\(mathrm|quad)|\W", "", text)
        assert all(re.sub(r"\W", "", meaning) in letters for meaning in formula.meanings.values())
    assert Formula.from_text(formula.text()).text(legend=False) == formula.text(legend=False)
    for line in formula.latex_lines():
        MathTextParser("path").parse(f"${line}$")


@pytest.mark.parametrize("keys", [{"r_mean": "colour"}, {"r_mean": "IE_mean"}, {"other": "r_mean"}, {}])
def test_damaged_properties_are_refused(formula, keys):
    file = json.loads(formula.to_json())
    file["composition"]["properties"] = keys
    with pytest.raises(ModelFileError, match="damaged"):
        Formula.from_json(json.dumps(file))


def test_the_estimator_takes_the_column_in_x():
    X, y = salts()[["formula"]], salts()["V [cm^3/mol]"]
    model = FormulaRegressor(composition="formula", depth=1, max_terms=1, n_jobs=1).fit(X[:20], y[:20])
    assert model.score(X[20:], y[20:]) > 0.9999


def test_fuzzed_cells_give_properties_or_our_errors():
    chance, read = random.Random(0), 0
    pieces = [*"()[]·.*/ 01259-+xn²₂", "9" * 60, "H", "D", "O", "Si", "Og", "He", "Xx", "H2O", "0.0"]
    for _ in range(3000):
        with suppress(FormulabError):
            found = read_properties({"f": ["".join(chance.choices(pieces, k=chance.randint(1, 6)))]}, "f")
            assert found.keys() == PROPERTIES.keys()
            assert not np.isinf([*found.values()]).any()
            read += 1
    assert read > 100
