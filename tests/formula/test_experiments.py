import json
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from matplotlib.mathtext import MathTextParser

from formulab import Formula, ModelFileError, TableError, TableWarning
from formulab.formula.parts import Experiments, OwnConstant
from formulab.table.prepare import prepare
from formulab.validation.scores import columns_for, predictions

AWKWARD = ["a", "A", "a*", "3", 'say "hi"', "*/", "??/", "=cmd", "\\input{x}", "$&#_^~{", "温度", "é\\"]


def decay(labels, **more):
    """y = A*exp(-t/2), where A is 1 for the first label, 2 for the second and so on."""
    formula = Formula.from_text("y = A*exp(-t/2)", {"y": "V", "A": "V", "t": "s"}, empirical=True)
    amplitude, time = formula.inputs
    own = OwnConstant(
        "A", amplitude.unit, tuple(range(1, len(labels) + 1)), (0.25, *[None] * (len(labels) - 1))
    )
    return replace(formula, inputs=(time,), experiments=Experiments("run", tuple(labels), (own,), **more))


def test_a_row_takes_the_constants_of_its_label():
    formula = decay(["b", "3", "1.1", "1.10"])
    table = pd.DataFrame({"t [ms]": 2000.0, "run": [" b", 3, 3.0, "3.0", "1.10", "1.1"]})
    np.testing.assert_allclose(formula.predict(table), np.array([1, 2, 2, 2, 4, 3]) / np.e)
    assert formula.predict({"t": [0, 0], "run": "b"}).tolist() == [1, 1]
    assert formula.predict([[0, 3]]).tolist() == [2]
    with pytest.raises(TableError, match="no column 'run'"):
        formula.predict({"t": 0})


def test_labels_with_a_unit_are_converted():
    formula = decay(["298.15", "300"], unit=Formula.from_text("y = x", {"x": "K"}).unit)
    assert formula.predict(pd.DataFrame({"t [s]": [0], "run [degC]": [25]})).tolist() == [1]


def test_a_new_label_gets_a_remark_and_no_number():
    formula = decay(["a", "b"]).calibrated([1, 2, 3], [1.1, 2.1, 2.8])
    table = {"t": 0, "run": ["b", "c", None]}
    with pytest.warns(TableWarning, match="'c'.*formulab refit"):
        values = [formula.predict(table), *formula.predict_interval(table), formula.evaluate(table)["y"]]
    assert np.isnan(values).tolist() == [[False, True, True]] * 4
    assert [problem[:3] for problem in formula.check(table)] == [(1, "new", "run"), (2, "missing", "run")]
    assert formula.in_domain(table).tolist() == [True, False, False]


def test_a_datasets_rows_find_their_constants():
    table = pd.DataFrame({"run": list("baab"), "t [s]": [0, 0, 1, 1], "y [V]": [2, 1, 0.5, 1.5]})
    formula, data = decay(["a", "b"]), prepare(table, "y", per="run")
    assert columns_for(formula, data)["A"].tolist() == [2, 1, 1, 2]
    np.testing.assert_array_equal(predictions(formula, data)[0], formula.predict(table))


def test_the_file_keeps_the_table():
    formula = decay(AWKWARD)
    assert Formula.from_json(formula.to_json()) == formula


@pytest.mark.parametrize(
    "damage",
    [
        lambda table: table["labels"].pop(),
        lambda table: table.update(labels=["a", "a"]),
        lambda table: table.update(labels=["a", 3]),
        lambda table: table.update(constants=[]),
        lambda table: table["constants"].append(table["constants"][0]),
        lambda table: table["constants"][0].update(values=[1, None]),
        lambda table: table["constants"][0].update(errors=[1, -1]),
        lambda table: table["constants"][0].update(errors=[]),
    ],
)
def test_a_damaged_table_is_refused(damage):
    file = json.loads(decay(["a", "b"]).to_json())
    damage(file["experiments"])
    with pytest.raises(ModelFileError, match="damaged"):
        Formula.from_json(json.dumps(file))


def test_print_cuts_a_long_table():
    formula = decay([*AWKWARD, "x", "y"])
    assert "1 ± 0.25" in formula.text()
    assert formula.text().endswith("and 2 more")
    assert Formula.from_text(formula.text()).predict({"A": 3, "t": 0}) == 3
    assert r"(1 \pm 0.25)" in formula.latex()
    for line in formula.latex_lines():
        MathTextParser("path").parse(f"${line}$")


def test_latex_compiles(program, tmp_path):
    (tmp_path / "f.tex").write_text(decay(AWKWARD).latex(document=True))
    command = [program("pdflatex"), "-halt-on-error", "-no-shell-escape", "f.tex"]
    assert (
        subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL).returncode == 0
    )


def test_python_carries_the_table():
    space = {}
    exec(decay(AWKWARD).python("f"), space)
    np.testing.assert_array_equal(space["f"](0, [*AWKWARD, 3.0, "new"]), [*range(1, 13), 4, np.nan])
    assert space["f"](0, "A") == 2


def test_c_carries_the_table(program, tmp_path):
    main = 'int main(int n, char **words) { for (int i = 1; i < n; i++) printf("%g ", f(0, words[i])); }'
    (tmp_path / "f.c").write_text(f"#include <stdio.h>\n{decay(AWKWARD).c('f')}{main}\n", encoding="utf-8")
    subprocess.run([program("cc"), "-std=c99", "-Wall", "-Werror", "f.c", "-lm"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "a.out", *AWKWARD, "new"], text=True)
    assert printed.split() == [*map(str, range(1, 13)), "nan"]


def test_a_spreadsheet_carries_short_and_long_tables(program, tmp_path):
    book, long = openpyxl.Workbook(), decay([*AWKWARD, *(f"run {n}" for n in range(900))])
    sheet = book.create_sheet("constants")
    for line in long.excel().split("\n")[3:]:
        sheet.append([cell if cell[:1] in "=" else float(cell) for cell in line.split("\t")])
    for row, label in enumerate([*AWKWARD, "new"], 1):
        cells = {"t": f"A{row}", "run": f"B{row}"}
        book.active.append([0, label, *(one.excel(cells).split("\n")[0] for one in (decay(AWKWARD), long))])
        book.active[f"B{row}"].data_type = "s"
    book.save(tmp_path / "f.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program("soffice", "libreoffice"), profile, "--headless", "--convert-to", "csv", "f.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    found = pd.read_csv(tmp_path / "f.csv", header=None, encoding="latin-1")
    np.testing.assert_array_equal(found[[2, 3]].T, [[*range(1, 13), np.nan]] * 2)
