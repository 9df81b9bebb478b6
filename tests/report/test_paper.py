import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score

from descriptors.tree import inline
from formulab import Formula, discover
from formulab.formula.abridging import Abridged
from formulab.formula.infix import expression_text
from formulab.imfp import BUILT_IN
from formulab.report import plots
from formulab.report.facts import printed_terms

QUICK = {"depth": 1, "max_terms": 2, "n_jobs": 1}
NAMES = ["a", "rho2", "`Mean grain size before annealing`", "temperature", "1.2345", "6.78e-9"]
TEXTS = st.recursive(
    st.sampled_from(NAMES),
    lambda parts: (
        st.builds("({} {} {})".format, parts, st.sampled_from("+*/"), parts)
        | st.builds("{}({} + {})".format, st.sampled_from(["sqrt", "tanh"]), parts, parts)
    ),
    max_leaves=40,
)


def nested(seed, depth=6):
    random = np.random.default_rng(seed)
    if not depth or random.random() < 0.1:
        return random.choice(NAMES)
    left, right = (nested(random.integers(2**32), depth - 1) for _ in range(2))
    return f"{random.choice(['', '', 'sqrt', 'ln'])}({left} {random.choice([*'++*/'])} {right})"


def test_latex_fits_a_page(long_named, saturating, program, tmp_path):
    formulas = [Formula.from_text(f"y = {nested(seed)}") for seed in range(12)]
    formulas += [
        *(make() for make in BUILT_IN.values()),
        *(size.formula for size in long_named.sizes.values()),
    ]
    body = [f"\\[\n{formula.latex()}\n\\]" for formula in formulas] + [long_named.latex(), saturating.latex()]
    start, end = r"\documentclass{article}\usepackage{amsmath}\begin{document}", r"\end{document}"
    (tmp_path / "all.tex").write_text("\n\n".join([start, *body, end]), encoding="utf-8")
    command = [program("pdflatex"), "-halt-on-error", "-no-shell-escape", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert re.findall(r"Overfull \\hbox.*", done.stdout) == []


@given(TEXTS, TEXTS)
def test_abridged_equations_have_the_same_value(top, bottom):
    formula = Formula.from_text(f"y = a*({top} + {top}*{bottom})/({bottom} + {top}*{top})")
    equations, row = dict(Abridged(formula).equations), {one.name: np.array(1.7) for one in formula.inputs}
    assert inline(equations["y"], equations).evaluate(row) == pytest.approx(formula.predict(row))


def test_the_symbols_with_their_values_give_the_formula(long_named, saturating):
    for found in (long_named, saturating):
        values = {one.name: one.value for one in found.constants}
        assert set(values) <= found.symbolic.outputs[0].tree.names
        expected = found.formula.predict(found.data.columns)
        assert found.symbolic.predict(found.data.columns | values) == pytest.approx(expected)


def test_the_methods_state_what_was_measured(saturating):
    true = saturating.data.target.values
    assert saturating.r2["held-out"] == pytest.approx(
        r2_score(true, saturating.validation.score.predicted[0])
    )
    for words in (
        "14 rows",
        "2-fold",
        "χ² = ",
        "R² is",
        saturating.metric.format(saturating.heldout_error),
        "Liu",
    ):
        assert words in saturating.methods()


def test_the_first_figure_has_the_data_their_bars_the_curve_and_the_rivals(saturating):
    axes = plots.plot_fit(saturating).axes[0]
    lines, (bars, band) = {line.get_label(): line for line in axes.lines}, axes.collections
    x, y = lines["formula"].get_data()
    assert y == pytest.approx(saturating.formula.predict({"rho2": x}))
    assert lines["data"].get_ydata() == pytest.approx(saturating.data.target.values)
    assert [np.ptp(bar[:, 1]) for bar in bars.get_segments()] == pytest.approx([0.1] * 14)
    assert band.get_paths()[0].vertices[:, 0].max() > 3.5
    assert any(label.startswith("rival 1") for label in lines)
    assert axes.get_title("left") == ""


def test_many_inputs_collapse_onto_one_curve_on_logarithmic_axes():
    a, b, c = 10 ** np.random.default_rng(0).uniform(0, 2, (3, 50))
    found = discover(pd.DataFrame({"a": a, "b": b, "c": c, "y": 3 * a * b / c}), "y", cv=0, n_jobs=1)
    axes = plots.plot_fit(found).axes[0]
    assert (axes.get_xlabel(), axes.get_xscale(), axes.get_yscale()) == ("a*b/c", "log", "log")
    assert axes.lines[0].get_xdata() == pytest.approx(a * b / c)
    along, moved = plots.plot_slice(found, "c").axes[0].lines[0].get_data()
    assert np.ptp(along * moved) < 1e-6 * moved.max()


def test_each_experiment_has_its_curve():
    t, levels = np.tile(np.arange(1.0, 9), 3), np.repeat([1, 2, 5], 8)
    table = pd.DataFrame({"run": np.repeat(["_a", "b", "c"], 8), "t": t, "y": levels * np.exp(-t / 3)})
    found = discover(table, "y", prototype="A*exp(-t/tau); A per run", cv=0, n_jobs=1)
    axes = plots.plot_fit(found).axes[0]
    assert [text.get_text().strip() for text in axes.get_legend().get_texts()] == ["_a", "b", "c"]
    assert [line.get_ydata()[0] * np.exp(1 / 3) for line in axes.lines[2::3]] == pytest.approx(
        [1, 2, 5], 1e-3
    )


def test_terms_are_shown_as_the_formula_has_them():
    rho, noise = np.random.default_rng(0).uniform(2, 9, (2, 40))
    table = pd.DataFrame({"rho [g/cm^3]": rho, "y": 2 + 3 * np.log(rho) + noise / 500})
    found = discover(table, "y", cv=0, **QUICK | {"max_terms": 1})
    ((_, tree),) = printed_terms(found)
    assert found.formula.text(legend=False).endswith(f" + {expression_text(tree)}")
    assert printed_terms(found, with_symbols=True)[0][1].names & {one.name for one in found.constants}


def test_the_worst_rows_have_their_names_and_values(saturating):
    true, predicted = saturating.data.target.values, saturating.validation.score.predicted[0]
    at, worst = np.abs(true - predicted).argmax(), saturating.to_dict()["worst_rows"][0]
    assert f"s{at}" in worst["row"]
    assert (worst["true"], worst["predicted"]) == (true[at], predicted[at])


def test_figures_are_saved_beside_those_of_the_user(saturating, tmp_path):
    (tmp_path / "figures").mkdir()
    for name in ("mine.svg", "fit.svg"):
        (tmp_path / "figures" / name).write_text("the user's")
    first, second = saturating.save(tmp_path), saturating.save(tmp_path)
    assert (first.figures / "mine.svg").read_text() == (first.earlier / "figures/fit.svg").read_text()
    assert (second.earlier / "figures/parity.svg").exists()
    picture = ElementTree.parse(second.figures / "parity.svg").getroot()
    assert "Parity" not in "".join(picture.itertext())
    assert not picture.findall(".//{*}image")
