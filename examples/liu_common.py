"""What the two papers' examples share: the command line, the curves and the look of the figures."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from formulab import FormulabError, Page
from formulab.imfp import catalogue, example, material
from formulab.imfp.materials import HEADERS
from formulab.report.canvas import canvas

PAPERS = example.bundled("materials").set_index(example.GROUP)
_OTHERS = [material(name) for name in catalogue.bundled_materials() if name not in PAPERS.index]
_ROWS = {m.name: {"kind": m.kind} | {HEADERS[k]: v for k, v in m.properties.items()} for m in _OTHERS if m.Ei}
MATERIALS = pd.concat([PAPERS, pd.DataFrame.from_dict(_ROWS, orient="index")])
LEAST_MATERIALS = 12


def main(
    name: str,
    title: str,
    source: str,
    note: str,
    write: Callable[[Page, pd.DataFrame], None],
    own: pd.DataFrame | None = None,
) -> None:
    """Reads the curves, lets `write` fill the page, and saves it.

    Without --curves they are `own`, or else the reconstructed ones, and `note` says what they can show.
    """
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
        if options.curves is None:
            curves = example.table(own)
            page.note(f"{note} Pass your own curves to this example with --curves.")
        else:
            curves = example.table(_with_properties(page, example.read_curves(options.curves)))
            page.note(f"The curves are those of {options.curves.name}. The paper's figures are for its own.")
        curves = curves.dropna().reset_index(drop=True)
        options.out.parent.mkdir(parents=True, exist_ok=True)
        write(page, curves)
        page.save(options.out)
    except (FormulabError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    print(options.out)


def _with_properties(page: Page, points: pd.DataFrame) -> pd.DataFrame:
    known = points[example.GROUP].isin(MATERIALS.index)
    if not known.all():
        others = ", ".join(points[example.GROUP][~known].unique())
        page.note(f"Left out, since the paper's eight properties of them are not bundled: {others}.")
    return points[known]


def reference(name: str) -> pd.DataFrame | None:
    """A table of published values that may not be bundled, if FORMULAB_REFERENCE_DATA leads to it."""
    path = Path(os.environ.get("FORMULAB_REFERENCE_DATA", "")) / "imfp" / "reference" / f"{name}.csv"
    return pd.read_csv(path) if path.is_file() else None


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
    for axis in logs:
        getattr(axes, f"{axis}axis").set_major_formatter("{x:g}")
    return figure, axes


def legend(axes: Axes) -> None:
    axes.legend(fontsize=8)


def percent(share: float, digits: int = 1) -> str:
    return "none" if pd.isna(share) else f"{share:.{digits}%}"
