import csv
import ctypes
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

from formulab.errors import FormulabError
from formulab.formula.formula import Formula
from formulab.formula.infix import quote
from formulab.formula.lettering import assign_symbols

SAVED = Path(__file__).parent / "saved"
ROWS = np.array([-2.0, 0.4, 3.0])


def other_kinds():
    """Formulas of one input x with classes or several outputs."""
    return [Formula.load(SAVED / f"{kind}.json") for kind in ("two_classes", "three_classes", "two_targets")]


def in_python(formula):
    namespace = {}
    exec(formula.python("function"), namespace)
    return namespace["function"]


@given(st.integers(0, 10**6))
def test_text_python_sympy_and_file_reproduce_predict(case_of, seed):
    formula, columns, expected = case_of(seed)
    agrees = pytest.approx(expected, rel=1e-9)
    assert formula.predict(columns) == agrees
    assert Formula.from_text(formula.text()).predict(columns) == agrees
    assert in_python(formula)(*columns.values()) == agrees
    assert Formula.from_json(formula.to_json()) == formula
    point = {symbol: columns[symbol.name][0] for symbol in formula.expr.free_symbols}
    assert float(formula.expr.xreplace(point)) == pytest.approx(expected[0], rel=1e-9)


@given(st.text(min_size=1, max_size=8).filter(lambda name: name.strip() and name != "y"))
def test_any_text_is_a_name(name):
    formula = Formula.from_text(f"2*{quote(name)}^2")
    assert [column.name for column in Formula.from_text(formula.text()).inputs] == [name]
    assert in_python(Formula.from_json(formula.to_json().encode()))(3) == 18
    assert formula.latex_lines()[0].isascii()


def test_python_gives_classes_and_several_outputs():
    for formula in other_kinds():
        assert np.transpose(in_python(formula)(ROWS)).tolist() == formula.predict({"x": ROWS}).tolist()


@pytest.mark.parametrize("text", ["x*ln(10^30)", "x*sqrt(10^40)", "x*abs(2)^-1", "x*max(2, 3)^50"])
def test_python_computes_with_floats(text):
    formula = Formula.from_text(text)
    assert in_python(formula)(ROWS) == pytest.approx(formula.predict({"x": ROWS}))


def in_c(formulas, program, tmp_path):
    """A library with the functions f0, f1 and so on."""
    sources = [formula.c(f"f{n}") for n, formula in enumerate(formulas)]
    (tmp_path / "all.c").write_text("\n".join(sources), encoding="utf-8")
    flags = ["-std=c99", "-Wall", "-Werror", "-shared", "-fPIC", "-o", "all.so", "all.c", "-lm"]
    subprocess.run([program("cc", "gcc"), *flags], cwd=tmp_path, check=True)
    return ctypes.CDLL(str(tmp_path / "all.so"))


def test_c_keeps_what_is_undefined(program, tmp_path):
    texts = ["max(sqrt(x), 1)", "max(1, sqrt(x))", "min(sqrt(x), 1)", "min(1, max(ln(x), -0.5))"]
    formulas = [Formula.from_text(text) for text in texts]
    library = in_c(formulas, program, tmp_path)
    for n, formula in enumerate(formulas):
        function = library[f"f{n}"]
        function.restype = ctypes.c_double
        values = [function(ctypes.c_double(x)) for x in ROWS]
        assert np.isnan(values[0])
        assert values == pytest.approx(formula.predict({"x": ROWS}), nan_ok=True)


def test_c_compiles_and_agrees(cases, program, tmp_path):
    kinds = other_kinds()
    library = in_c([*kinds, *(case.formula for case in cases)], program, tmp_path)
    for n, (_, columns, expected) in enumerate(cases, len(kinds)):
        function = library[f"f{n}"]
        function.restype = ctypes.c_double
        values = [function(*map(ctypes.c_double, row)) for row in zip(*columns.values(), strict=True)]
        assert values == pytest.approx(expected, rel=1e-9)
    for n, formula in enumerate(kinds[:2]):
        labels = [formula.classes[library[f"f{n}"](ctypes.c_double(x))] for x in ROWS]
        assert labels == formula.predict({"x": ROWS}).tolist()
    library.f2(ctypes.c_double(3), out := (ctypes.c_double * 2)())
    assert list(out) == pytest.approx(kinds[2].predict({"x": 3}))


@pytest.mark.parametrize(
    "cell",
    ["'My sheet'!A2", "'Bob''s (2)'!$A$2", "[a.xlsx]Run.1!B$2", "A2:A9", "mass", "T[@m]", "[@[band gap]]"],
)
def test_excel_takes_any_reference(cell):
    assert Formula.from_text("2*x").excel({"x": cell}) == f"=2*{cell}"


@pytest.mark.parametrize("cell", ["", "A2+1", "My sheet!A2", "'a'+'b'!A2", "SUM(A2)", "[a]+[b]"])
def test_excel_takes_nothing_but_a_reference(cell):
    with pytest.raises(FormulabError, match="needs a cell"):
        Formula.from_text("2*x").excel({"x": cell})


def test_excel_agrees_in_libreoffice(cases, program, tmp_path):
    jobs = [(case.formula, {name: values[0] for name, values in case.columns.items()}) for case in cases]
    jobs += [(formula, {"x": x}) for formula in other_kinds()[:2] for x in ROWS]
    book = openpyxl.Workbook()
    for row, (formula, point) in enumerate(jobs, 1):
        cells = {name: f"{letter}{row}" for name, letter in zip(point, "BCD", strict=False)}
        book.active.append([formula.excel(cells), *point.values()])
    book.save(tmp_path / "all.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program("soffice", "libreoffice"), profile, "--headless", "--convert-to", "csv", "all.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=180)
    with (tmp_path / "all.csv").open(newline="") as file:
        for (formula, point), (cell, *_) in zip(jobs, csv.reader(file), strict=True):
            expected = formula.predict(point)
            assert cell == expected if formula.classes else float(cell) == pytest.approx(expected, rel=1e-8)


def test_latex_compiles_with_pdflatex(cases, program, tmp_path):
    first, *others = [*(case.formula for case in cases), *other_kinds()]
    more = "".join(f"\\[\n{formula.latex()}\n\\]\n" for formula in others)
    document = first.latex(document=True).replace("\\end{document}", more + "\\end{document}")
    (tmp_path / "all.tex").write_text(document, encoding="utf-8")
    command = [
        program("pdflatex"),
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-no-shell-escape",
        "all.tex",
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120)
    assert run.returncode == 0, run.stdout[-1500:]
    assert "Missing character" not in (tmp_path / "all.log").read_text(errors="replace")


def test_matplotlib_draws_the_latex(cases):
    names = [symbol for case in cases for symbol in assign_symbols([case.formula.source], {})[0].values()]
    formulas = [cases[0].formula, cases[1].formula, *other_kinds()]
    for line in [*names, *(line for formula in formulas for line in formula.latex_lines())]:
        assert MathTextParser("path").parse(f"${line}$").width > 0


def test_users_name_their_symbols():
    formula = Formula.from_text("y = 2*`band gap`^2/rho")
    assert (
        formula.latex({"band gap": r"E_\mathrm{g}", "y": "eta"}) == r"\eta = \frac{2\,E_\mathrm{g}^{2}}{\rho}"
    )
    for symbol in (r"\input{x}", "{a", "a^^5cinput", "a^{%}"):
        with pytest.raises(FormulabError, match="symbol"):
            formula.latex({"rho": symbol})


def test_letters_that_pdflatex_lacks_get_a_stand_in_but_show_in_jupyter():
    formula = Formula.from_text("y = 温度/圧力")
    assert formula.latex_lines() == [r"y = \frac{x_{\mathrm{1}}}{x_{\mathrm{2}}}"]
    assert "is 温度\n" in formula.latex()
    assert r"\frac{\mathrm{温度}}" in formula._repr_latex_()
