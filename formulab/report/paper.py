"""What a paper needs: the formula in symbols beside a table of its constants, and a paragraph of methods."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING

from ..formula.latex import Typesetter
from ..formula.latex_printer import number_latex
from ..formula.lettering import as_text, assign_symbols
from ..formula.text import error_digits
from ..table.names import listing
from .constants import goodness_text, shortened, value_text
from .facts import best_baseline, counted, r2_text

if TYPE_CHECKING:
    from ..validation.constants import Constant
    from ..validation.findings import Findings

MOST_EXPERIMENTS = 30
_LONGEST_LABEL = 24
LIU_2019 = (
    'Liu, Hou, Lu, Da, Yoshikawa, Tanuma, Sun and Ding, "Unveiling the principle descriptor for predicting '
    'the electron inelastic mean free path based on a machine learning framework", Sci. Technol. Adv. Mater. '
    "20, 1090 (2019)"
)


def equation_and_table(discovery: Findings) -> str:
    """LaTeX for text mode, which needs only amsmath."""
    typesetter = Typesetter(discovery.symbolic, None)
    equation = f"\\begin{{equation}}\n{typesetter.block(legend=True)}\n\\end{{equation}}"
    if not discovery.constants:
        return equation
    shown = [
        *shortened(discovery.constants, MOST_EXPERIMENTS)[0],
        *shortened(discovery.derived, MOST_EXPERIMENTS)[0],
    ]
    symbols = assign_symbols(dict.fromkeys(one.name for one in discovery.derived), {})[0] | typesetter.symbols
    labels = list(dict.fromkeys(one.label for one in shown if one.label is not None))
    header = ["Constant", *["Experiment"] * bool(labels), "Value", "Standard error", "Unit"]
    rows = [
        " & ".join(cell and f"${cell}$" for cell in _cells(one, symbols[one.name], labels)) for one in shown
    ]
    lines = [
        rf"\begin{{tabular}}{{l{'l' * bool(labels)}rrl}}",
        r"\hline",
        rf"{' & '.join(header)} \\",
        r"\hline",
    ]
    lines += [*(rf"{row} \\" for row in rows), r"\hline", r"\end{tabular}"]
    remark = shortened(discovery.constants, MOST_EXPERIMENTS)[1]
    return "\n".join([equation, "", r"\begin{center}", *lines, r"\end{center}", *[remark] * bool(remark)])


def _cells(constant: Constant, symbol: str, labels: list[str]) -> Iterator[str]:
    yield symbol
    if (label := constant.label) is not None:
        short = len(label) <= _LONGEST_LABEL and as_text(label)
        yield short or rf"\mathrm{{no.}}\ {labels.index(label) + 1}"
    elif labels:
        yield r"\mathrm{all}"
    yield number_latex(value_text(constant))
    yield "" if constant.error is None else number_latex(error_digits(constant.error))
    yield constant.unit.latex() if constant.unit.powers else ""


def methods(discovery: Findings) -> str:
    return " ".join([*_search(discovery), *_tests(discovery)]) + f"\n\nCite: {_citations(discovery)}."


def _search(discovery: Findings) -> Iterator[str]:
    data, settings = discovery.data, discovery.settings
    program = f"formulab {version('formulab-discovery')}"
    table = (
        f"{counted(len(data), 'row')} of {counted(len(data.inputs), 'input')} ({listing(data.inputs, 10)})"
    )
    if settings.is_curve_fit:
        yield f"The constants of a prescribed form were fitted with {program} to {table}."
    else:
        how = "the LASSO" if settings.method == "lasso" else "their error and a price on their length"
        yield f"The formula was found with {program} from {table}."
        within = " within a prescribed outer shape" * bool(settings.prototype)
        yield f"Dimensionally consistent forms{within} were chosen by {how}."
    if settings.require:
        yield f"It was required that {'; '.join(settings.require)}."
    if experiments := discovery.formula.experiments:
        own = listing(one.name for one in experiments.constants)
        yield f"Each of the {len(experiments.labels):,} experiments ({experiments.column}) has its own {own}."
    if discovery.formula.classes:
        yield "The constants were fitted by logistic regression."
    else:
        weighed = ", weighted by the error bars" * bool(discovery.goodness)
        yield f"The constants were fitted by least squares{weighed}."
        yield f"The noise was taken to be {discovery.noise.name}."
    yield "Their standard errors take the form as given."
    if discovery.misprints:
        rows = listing(discovery.misprints.rows)
        yield f"Left out of the fit as misprints, but counted in the errors: {rows}."


def _tests(discovery: Findings) -> Iterator[str]:
    show, validation = discovery.metric.format, discovery.validation
    yield f"The training error ({discovery.metric.name}) is {show(discovery.train_error)}."
    if validation:
        whole = "" if discovery.data.groups is None else ", with each group of rows held out whole"
        yield (
            f"In {len(validation.terms)}-fold cross-validation{whole}, the whole selection was repeated "
            f"without each fold, and the held-out error is {show(validation.score.error)}."
        )
    else:
        yield "No rows were held out."
    if best := best_baseline(discovery):
        yield f"The best baseline on the same folds, a {best[0]}, has {show(best[1])}."
    if r2 := r2_text(discovery):
        yield f"R² is {r2}."
    if discovery.goodness:
        yield f"The fit has {goodness_text(discovery.goodness)}."
    if discovery.formula.rivals:
        others = counted(len(discovery.formula.rivals), "other form")
        yield f"The search also found {others}, with {1 - discovery.formula.weight:.0%} of the weight."


def _citations(discovery: Findings) -> str:
    part = "the LASSO's pipeline" if discovery.settings.method == "lasso" else "the method that it grows from"
    return f"formulab {version('formulab-discovery')} (software); and for {part}, {LIU_2019}"
