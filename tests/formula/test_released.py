"""Files that release 0.1.0 saved, beside what it gave for them. Never rewrite either."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from formulab import Formula

FOLDER = Path(__file__).parent / "saved" / "0.1.0"
GIVEN = json.loads((FOLDER / "given.json").read_bytes())
each_kind = pytest.mark.parametrize("kind", GIVEN)


@each_kind
def test_it_opens_whole(kind):
    path = FOLDER / f"{kind}.json"
    written, original = json.loads(Formula.load(path).to_json()), json.loads(path.read_bytes())
    kept = original.keys() - {"version"}
    assert {key: written[key] for key in kept} == {key: original[key] for key in kept}


@each_kind
def test_it_prints_the_same(kind):
    formula = Formula.load(FOLDER / f"{kind}.json")
    assert formula.text() == GIVEN[kind]["text"]
    unbroken = [re.sub(r"\\quad|\\[\\ ]|[&\s]", "", text) for text in (formula.latex(), GIVEN[kind]["latex"])]
    assert unbroken[0] == unbroken[1]


@each_kind
def test_it_predicts_the_same(kind):
    formula, given = Formula.load(FOLDER / f"{kind}.json"), GIVEN[kind]
    rows = pd.DataFrame(given["rows"])
    assert formula.in_domain(rows).tolist() == given["in_domain"]
    if formula.classes:
        assert formula.predict(rows).tolist() == given["predicted"]
        np.testing.assert_allclose(formula.predict_proba(rows), given["probabilities"], atol=1e-12)
    else:
        np.testing.assert_allclose(formula.predict(rows), given["predicted"], rtol=1e-11)
    for level, bounds in given["intervals"].items():
        np.testing.assert_allclose(formula.predict_interval(rows, float(level)), bounds, rtol=1e-11)


def test_a_file_of_eight_rows_still_gives_the_default_interval():
    formula, given = Formula.load(FOLDER / "eight_rows.json"), GIVEN["eight_rows"]
    low, high = formula.predict_interval(pd.DataFrame(given["rows"]))
    largest = formula.calibrations[0].errors[-1]
    assert np.all((largest < (high - low) / 2) & ((high - low) / 2 < 1.1 * largest))
