import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from formulab import Formula, Page, discover
from formulab.imfp import BUILT_IN
from formulab.report import plots
from formulab.report.facts import group_errors
from formulab.report.mathml import typeset_formula, typeset_unit

SCRIPT, COST, TARGET = "<script>alert(1)</script>", r"$\frac$ & 5%", "ΔG 密度"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def found():
    random = np.random.default_rng(0)
    a, b = random.uniform(1, 5, (2, 48))
    table = {"lot": [f"<b>${n % 8}_$" for n in range(48)], f"{SCRIPT} [m]": a, COST: b}
    table[f"{TARGET} [eV]"] = 2 * a / b + random.normal(0, 0.05, 48)
    return discover(pd.DataFrame(table), TARGET, group="lot", depth=1, max_terms=2, cv=3, n_jobs=1)


@pytest.fixture(scope="module")
def html(found):
    return found.report()


def test_the_report_is_whole_and_needs_nothing_else(found, html):
    page = Parsed(html)
    assert len(page.links) >= 6
    assert all(link.startswith("data:image/svg+xml") for link in page.links)
    assert all(url.startswith("data:") for url in re.findall(r"url\((.{5})", html))
    for words in (found.metric.format(found.heldout_error), "Gaussian process", "Importance", "numpy 2"):
        assert words in page.text


def test_names_stay_text_in_the_plots(html):
    pictures = [ElementTree.fromstring(base64.b64decode(link.split(",")[1])) for link in Parsed(html).links]
    texts = "".join(text for picture in pictures for text in picture.itertext())
    for name in (COST, TARGET, "<b>$3_$"):
        assert name in texts


def test_names_stay_text_in_the_page(html):
    page = Parsed(html)
    assert page.tags.count("script") == 1
    assert all(name in page.text for name in (SCRIPT, COST, TARGET))


def test_parity_shows_the_heldout_predictions_in_the_callers_axes(found):
    axes = Figure().add_subplot()
    assert plots.plot_parity(found, axes=axes) is axes.figure
    true, predicted = axes.lines[0].get_data()
    assert np.sqrt(np.mean((predicted - true) ** 2)) == pytest.approx(found.heldout_error)


def test_terms_plot_and_group_errors(found):
    widths = [bar.get_width() for bar in plots.plot_terms(found).axes[0].patches]
    assert widths == [*(term.importance for term in found.terms), *(term.stability for term in found.terms)]
    errors = np.array(list(group_errors(found).values()))
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(found.heldout_error)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("y = (a + b)*rho_s", "y=(a+b)ρs"),
        ("y = a - (b - 2e-7*Eg)", "y=a−(b−2×10−7Eg)"),
        ("y = abs(a)*band_gap*2", "y=|a|⋅band_gap⋅2"),
        ("y = rho2*rp_A", "y=ρ2rpA"),
        ("y = (-a)^2", "y=(−a)2"),
    ],
)
def test_typesetting_keeps_the_meaning(text, shown):
    assert Parsed(typeset_formula(Formula.from_text(text))).text.replace(" ", "") == shown


def test_a_page_escapes_all_that_it_is_given():
    page = Page(SCRIPT, SCRIPT)
    for add in (page.heading, page.text, page.note, page.code):
        add(SCRIPT)
    page.details(SCRIPT, SCRIPT)
    page.cards([(SCRIPT, SCRIPT)])
    page.table([SCRIPT], [[SCRIPT]])
    page.formula(Formula.from_text("y = x"), {"x": "<script>_<script>"})
    assert Parsed(page.html()).tags.count("script") == 1


def test_the_symbols_of_a_built_in_formula_are_typeset():
    shown = re.sub("<[^>]*>", "", typeset_formula(BUILT_IN["jtp"]()))
    assert "mec2" in shown
    assert not set(shown) & set("_^\\")


def test_the_exponents_of_units_are_raised():
    assert typeset_unit("g^0.2/(eV^(1/2) cm^3)") == "g<sup>0.2</sup>/(eV<sup>1/2</sup> cm<sup>3</sup>)"
    assert "g/cm<sup>3</sup>" in typeset_formula(Formula.from_text("y = ln(x/(2 [g/cm^3]))", {"x": "g/cm^3"}))
