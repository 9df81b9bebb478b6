import csv
import io
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from formulab import Formula


@pytest.fixture(autouse=True)
def saved(formulab):
    formula = Formula.from_text("v = 3*d/t", {"d": "m", "t": "s", "v": "m/s"}, ranges={"d": (1, 5)})
    formula.calibrated(np.zeros(99), np.arange(1, 100) / 100).save("speed.json")


def predicted(formulab, text, options=""):
    Path("new.csv").write_text(text, encoding="utf-8")
    result = formulab(f"predict speed.json new.csv {options}")
    return list(csv.reader(io.StringIO(result.stdout))), result.stderr


def test_columns_match_by_name_and_unit(formulab):
    (header, row), warnings = predicted(formulab, "t [ms],name,d [cm]\n500,a,200\n", "--level 0.5")
    assert header[-3:] == ["50% low v [m/s]", "50% high v [m/s]", "predicted v [m/s]"]
    assert row == ["500", "a", "200", "", "11.5", "12.5", "12"]
    assert not warnings


def test_every_row_stays_and_says_what_is_wrong(formulab):
    (_, *rows), warnings = predicted(formulab, "d [m],t [s]\n2,1\n9,1\n2,0\n,1\n")
    assert [row[-1] for row in rows] == ["6", "27", "", ""]
    for row, words in zip(rows[1:], ["d = 9 is outside", "undefined", "d has no value"], strict=True):
        assert words in row[2]
    assert warnings.count("1 of 4 rows") == 3


def test_text_stays_text_in_a_spreadsheet(formulab):
    (header, *rows), _ = predicted(formulab, "=name,d [m],t [s]\n=1+1,2,-1\n@SUM(A1),2,1\n-x,2,1\n")
    assert [header[0], *(row[0] for row in rows)] == ["'=name", "'=1+1", "'@SUM(A1)", "'-x"]
    assert rows[0][-1] == "-6"


def test_an_earlier_prediction_is_kept(formulab):
    (header, row), _ = predicted(formulab, "predicted v [m/s],d [m],t [s]\n7,2,1\n")
    assert (header[0], row[0], row[-1]) == ("earlier predicted v [m/s]", "7", "6")


@pytest.mark.parametrize("form", ["text", "latex", "python", "c", "excel"])
def test_show_prints_the_export_alone(formulab, form):
    assert (
        formulab(f"show speed.json --format {form}").stdout.strip()
        == getattr(Formula.load("speed.json"), form)().strip()
    )


def test_show_a_built_in_formula_with_a_symbol(formulab):
    assert r"\varrho" in formulab(r"show tpp-lasso-s --format latex --symbol 'rho=\varrho'").stdout


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("show tpp-laso-s", "Did you mean 'tpp-lasso-s'"),
        ("show gone.json", "gone.json"),
        ("show runs.csv", "runs.csv"),
        ("show speed.json --document", "--format latex"),
        ("predict tpp-2m runs.csv", "no column"),
        ("predict speed.json runs.csv --level 90", "between 0 and 1"),
    ],
)
def test_bad_input(formulab, line, words):
    result = formulab(line, status=2)
    assert words in result.stderr
    assert not result.stdout


@pytest.mark.parametrize(
    ("line", "barred"), [("--help", {"numpy", "sympy"}), ("show tpp-lasso-s --format latex", set())]
)
def test_light_commands_load_no_heavy_library(line, barred):
    command = [sys.executable, "-X", "importtime", "-m", "formulab", *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {row.split("|")[-1].strip() for row in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"pandas", "pint", "scipy", "sklearn", "matplotlib", *barred}


def test_labels_come_last_after_their_probabilities(formulab):
    score = Formula.from_text("score = d - 2", {"d": "m"}, empirical=True)
    replace(score, classes=("=short", "long"), label="kind").save("speed.json", overwrite=True)
    (header, *rows), _ = predicted(formulab, "name,d [m]\na,1\nb,5\nc,\n")
    assert header[-3:] == ["probability of =short", "probability of long", "predicted kind"]
    assert [row[-1] for row in rows] == ["'=short", "long", ""]
    assert float(rows[1][-2]) == pytest.approx(1 / (1 + np.exp(-3)))


def test_cells_that_the_formula_does_not_read_come_back_as_written(formulab):
    formulab("discover runs.csv --target v --depth 1 --terms 1 --cv 0")
    cells = ["007,1.10,-2.50,12345678901234567890", "12,1.1,n.d.,1e3"]
    Path("new.csv").write_text(f"id,lot,dH [kJ/mol],code,d [m],t [s]\n{cells[0]},1,2\n{cells[1]},2,2\n")
    lines = formulab("predict formulab-results new.csv").stdout.splitlines()
    assert [line[: len(own)] for line, own in zip(lines[1:], cells, strict=True)] == cells


def test_predictions_never_mix_decimal_marks(formulab):
    formulab("discover runs.csv --target v --depth 1 --terms 1 --cv 0")
    Path("new.csv").write_text("id;m [g];d [m];t [s]\n007;1,234;1,5;2\n008;2;2,5;2\n")
    lines = formulab("predict formulab-results new.csv").stdout.splitlines()
    assert lines[1].startswith("007,1.234,1.5,2,")


def test_summaries_notes_and_empty_rows_stay(formulab):
    text = "id,d [m],t [s]\n#A,2,1\n,,\n\nb,4,1\nTotal,6,2\nMean,mean,1\n,,\n"
    (_, *rows), _ = predicted(formulab, text)
    assert [(row[0], row[-1]) for row in rows] == [
        ("#A", "6"),
        ("", ""),
        ("b", "12"),
        ("Total", "9"),
        ("Mean", ""),
        ("", ""),
    ]
    assert "not data: 'Total'" in rows[3][3]


def test_a_file_without_a_header_is_named_by_options(formulab):
    (_, *rows), _ = predicted(formulab, "1,1\n200,1\n400,2\n", "--skip 1 --names 'd [cm],t [s]'")
    assert [row[-1] for row in rows] == ["6", "6"]


def test_errors_limits_and_durations_come_back_as_written(formulab):
    (header, *rows), _ = predicted(
        formulab, "a,b,c,d [m],t [s]\n1 ± 2,<0.1,0:01:00,2,1\n3 ± 1,5,0:02:00,2,1\n"
    )
    assert [header[:3], rows[0][:3]] == [["a", "b", "c"], ["1 ± 2", "<0.1", "0:01:00"]]


def test_a_formula_knows_its_own_dimensions_and_its_names_with_slashes(formulab):
    units = {"Z": "own_charge", "T/K": ""}
    Formula.from_text("v = 2*Z*`T/K`", units, empirical=True).save("speed.json", overwrite=True)
    (_, row), _ = predicted(formulab, "Z (charge),T/K\n2,3\n")
    assert row[-1] == "12"
