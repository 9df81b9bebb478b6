"""Reading a table, beside pandas, which finds no header, reads no unit and checks nothing."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from formulab.table.prepare import prepare
from formulab.table.read import read_table

from .common import Figure, show, timed


def sample(rows: int, inputs: int) -> pd.DataFrame:
    values = np.random.default_rng(0).lognormal(size=(rows, inputs + 1)).round(6)
    table = pd.DataFrame(values, columns=[*(f"x{column} [g/cm3]" for column in range(inputs)), "y [eV]"])
    return table.assign(batch=np.char.add("batch", (np.arange(rows) % 50).astype(str)))


def compare(name: str, path: Path, with_pandas: partial[pd.DataFrame], repeats: int) -> Figure:
    ours, table = timed(partial(read_table, path), repeats)
    checks, _ = timed(partial(prepare, table, "y"), repeats)
    theirs, _ = timed(with_pandas, repeats)
    return Figure(name, f"{ours:.3g} s, and {checks:.2g} s to check it", f"pandas: {theirs:.3g} s")


def run() -> list[Figure]:
    figures = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows, inputs, style in (
            (100, 10, {}),
            (200_000, 10, {}),
            (200_000, 10, {"sep": ";", "decimal": ","}),
            (200_000, 100, {}),
        ):
            # Writing is slower than reading, so a block of rows is repeated.
            header, _, block = sample(min(rows, 20_000), inputs).to_csv(index=False, **style).partition("\n")
            path.write_text(f"{header}\n{block * max(rows // 20_000, 1)}")
            name = f"Read a CSV of {rows:,} x {inputs}" + (", decimal commas" if style else "")
            figures.append(compare(name, path, partial(pd.read_csv, path, **style), repeats=3))
        path = path.with_suffix(".xlsx")
        sample(10_000, 10).to_excel(path, index=False)
        figures.append(compare("Read an xlsx of 10,000 x 10", path, partial(pd.read_excel, path), repeats=1))
    return figures


if __name__ == "__main__":
    show(run())
