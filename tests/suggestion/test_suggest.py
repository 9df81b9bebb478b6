import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from formulab import Formula, FormulabError, discover, suggest
from formulab.cli import app
from formulab.formula.parts import Rival
from formulab.imfp import BUILT_IN

QUICK = {"cv": 0, "n_jobs": 1}


@pytest.fixture(scope="module")
def line():
    x = np.linspace(1, 3, 12)
    table = pd.DataFrame({"x [cm]": x, "y": 2 * x + np.random.default_rng(0).normal(0, 0.05, 12)})
    return discover(table, "y", depth=1, max_terms=1, **QUICK).formula


def test_rows_lie_apart_in_the_range_and_away_from_the_data(line):
    x = suggest(line, 4, over="x = 0..0.2 [m]")["x [cm]"]
    assert x.between(5, 20).all()
    assert np.diff(np.sort(x)).min() > 2


def test_the_first_row_is_where_a_rival_differs(line):
    bump = Formula.from_text("y = 2*x + 30*exp(-(x - 7)^2)").outputs[0].tree
    torn = replace(line, rivals=(Rival(0.4, bump),))
    assert suggest(torn, 1, over={"x": (1, 9)}).iloc[0, 0] == pytest.approx(7, abs=1)
    assert suggest(replace(line, rivals=()), 1, over={"x": (1, 9)}).iloc[0, 0] == 9


def test_a_gap_between_the_rows_is_filled_first():
    x = np.r_[np.linspace(1, 2, 10), np.linspace(9, 10, 10)]
    formula = discover(pd.DataFrame({"x": x, "y": x + np.cos(9 * x) / 20}), "y", depth=0, **QUICK).formula
    assert suggest(Formula.from_json(formula.to_json()), 1, over={"x": (1, 10)}).iloc[0, 0] == pytest.approx(
        5.5, abs=1
    )


def test_the_command_chooses_among_candidates_in_any_unit(line, tmp_path):
    line.save(tmp_path / "f.json")
    (tmp_path / "c.csv").write_text("name,x [mm]\nnear,20\n=far,190\ngap,\nmid,100\ntoo far,900\n")
    words = [
        "suggest",
        tmp_path / "f.json",
        "--among",
        tmp_path / "c.csv",
        "--count",
        "2",
        "--over",
        "x = 0..20",
    ]
    done = CliRunner().invoke(app, list(map(str, words)))
    assert pd.read_csv(io.StringIO(done.stdout)).to_dict("list") == {
        "name": ["'=far", "mid"],
        "x [mm]": [190, 100],
    }


def test_labels_are_sought_near_their_border():
    a, b = np.random.default_rng(0).uniform(0, 1, (2, 80))
    table = pd.DataFrame({"a": a, "b": b, "kind": np.where(a > b, "up", "down")})
    rows = suggest(discover(table, "kind", depth=0, **QUICK).formula, over={"a": (0, 1), "b": (0, 1)})
    assert (rows["a"] - rows["b"]).abs().max() < 0.15


def test_experiments_are_named():
    t = np.tile(np.arange(1.0, 9), 2)
    table = pd.DataFrame(
        {"run": np.repeat(["a", "b"], 8), "t": t, "y": np.repeat([1, 2], 8) * np.exp(-t / 3)}
    )
    formula = discover(table, "y", prototype="A*exp(-t/tau); A per run", **QUICK).formula
    assert np.isfinite(formula.predict(suggest(formula))).all()


def test_a_formula_without_rows_needs_ranges_and_avoids_where_it_is_undefined():
    formula = Formula.from_text("y = sqrt(x - 2)")
    with pytest.raises(FormulabError, match="'x' needs a finite range"):
        suggest(formula)
    assert suggest(formula, 9, over={"x": (0, 5)})["x"].between(2, 5).all()
    with pytest.raises(FormulabError, match="undefined at every"):
        suggest(formula, over={"x": (0, 1)})


@pytest.mark.parametrize(
    ("options", "message"),
    [({"count": 0}, "1 or more"), ({"count": 999}, "limit of 200"), ({"over": "z = 1..2"}, "no input 'z'")],
)
def test_bad_wishes_are_refused(line, options, message):
    with pytest.raises(FormulabError, match=message):
        suggest(line, **options)


def test_a_built_in_formula_chooses_among_materials():
    formula = BUILT_IN["tpp-2m"]()
    table = pd.DataFrame({f"{one.name} [{one.unit}]": [1.0, 2.0, 3.0] for one in formula.inputs})
    table["E [eV]"] = [200, 500, 900]
    assert len(suggest(formula, 2, among=table)) == 2
