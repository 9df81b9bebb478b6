"""How many new rows the 90% prediction intervals cover. A fifth of each table is kept from `discover`."""

from typing import Any

import numpy as np
import pandas as pd

from formulab import discover, read_table
from formulab.table.headers import split_header

from .common import Figure, reference, show

TABLES = {
    "octet_binaries": ("absolute", None),
    "superconductor_tc": ("relative", None),
    "airfoil": ("absolute", None),
    "nuclear_binding": ("absolute", None),
    "nikuradse": ("relative", "pipe"),
    "vapour_pressure": ("relative", "fluid"),
}


def covered(name: str, **settings: Any) -> np.ndarray:
    """For each row that was kept back, whether its interval holds the true value."""
    table, (loss, group) = read_table(reference() / "benchmarks" / "tables" / f"{name}.csv"), TABLES[name]
    blocks = pd.factorize(table[group])[0] if group else np.arange(len(table))
    new = (np.random.RandomState(0).permutation(blocks.max() + 1) % 5 == 0)[blocks]
    found = discover(table[~new], split_header(table.columns[-1])[0], group=group, loss=loss, **settings)
    low, high = found.formula.predict_interval(table[new])
    true = table[new].iloc[:, -1].to_numpy()
    return (low <= true) & (true <= high)


def run() -> list[Figure]:
    hits = {name: covered(name) for name in TABLES}
    hits["all six tables"] = np.concatenate(list(hits.values()))
    return [
        Figure(f"New rows within the 90% interval: {name}", f"{rows.mean():.1%} of {len(rows):,}")
        for name, rows in hits.items()
    ]


if __name__ == "__main__":
    show(run())
