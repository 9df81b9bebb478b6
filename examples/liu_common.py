"""What the two papers' examples share: the command line, the curves and the look of the figures."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from formulab import FormulabError, Page
from formulab.imfp import example
from formulab.report.canvas import canvas

MATERIALS = example.bundled("materials").set_index(example.GROUP)
LEAST_MATERIALS = 12


def main(
    name: str, title: str, source: str, untested: str, write: Callable[[Page, pd.DataFrame], None]
) -> None:
    """Reads the curves, lets `write` fill the page, and saves it."""
    parser = argparse.ArgumentParser(
        description=f"{title}. Writes a report that sets our figures beside theirs."
    )
    parser.add_argument(
        "--curves", type=Path, help="your own table, with the columns material, E [eV], imfp [nm]"
    )
    parser.add_argument(
        "--out", type=Path, default=Path(f"{name}.html"), help="the report (default: %(default)s)"
    )
    options = parser.parse_args()
    page = Page(title, source)
    try:
        curves = example.table(options.curves).dropna().reset_index(drop=True)
        if options.curves is None:
            page.note(f"{example.NOTE} Pass them to this example with --curves. {untested}")
        else:
            page.note(f"The curves are those of {options.curves.name}. The paper's figures are for its own.")
        options.out.parent.mkdir(parents=True, exist_ok=True)
        write(page, curves)
        page.save(options.out)
    except (FormulabError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    print(options.out)


def require(curves: pd.DataFrame, what: str) -> None:
    if (count := curves[example.GROUP].nunique()) < LEAST_MATERIALS:
        raise FormulabError(
            f"this example needs curves of {LEAST_MATERIALS} {what}, and the table has {count}"
        )


def is_element(names: pd.Index | pd.Series) -> np.ndarray:
    return (MATERIALS["kind"][names] == "element").to_numpy()


def plot(
    title: str, x: str, y: str, logs: str = "", width: float = 4.7, height: float = 3.6
) -> tuple[Figure, Axes]:
    figure, axes = canvas(None, title, width, height)
    axes.set(xlabel=x, ylabel=y)
    axes.set(**{f"{axis}scale": "log" for axis in logs})
    return figure, axes


def legend(axes: Axes) -> None:
    axes.legend(fontsize=8)


def percent(share: float, digits: int = 1) -> str:
    return "none" if pd.isna(share) else f"{share:.{digits}%}"
