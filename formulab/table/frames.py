"""scikit-learn's arguments as columns, with the errors that its conventions ask for."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_array

from descriptors.arrays import Array
from descriptors.units import DIMENSIONLESS
from formulab.errors import TableError

from .columns import Column, read_columns
from .headers import join_header
from .quantities import as_rows, has_quantities_in_rows, headed, unpack


def input_frame(X: Any) -> pd.DataFrame:
    """`X` with a header on every column. The unit of a pint quantity goes into the header."""
    if isinstance(X, Mapping) and not issparse(X):
        X = pd.DataFrame(dict(headed(header, values) for header, values in X.items()))
    if isinstance(X, pd.DataFrame) and any(isinstance(header, str) for header in X.columns):
        return X
    if has_quantities_in_rows(X):
        return input_frame({f"x{position}": column for position, column in enumerate(as_rows(X).T)})
    X, unit = unpack(X, "X")
    try:
        values = check_array(X, dtype=float, ensure_all_finite=False, input_name="X")
    except ValueError as error:
        raise TableError(str(error)) from None
    headers = [join_header(f"x{position}", unit or DIMENSIONLESS) for position in range(values.shape[1])]
    return pd.DataFrame(values, columns=headers)


def one_column(values: Any, name: str, rows: int) -> Array:
    column = np.asarray(unpack(values, name)[0])
    if column.shape != (rows,):
        raise TableError(f"{name} has the shape {column.shape}, but X has {rows} rows")
    return column


def target_columns(y: Any, rows: int, inputs: Collection[str], classify: bool) -> list[Column]:
    """The columns of `y`. Without names they are y, or y0, y1... Classes keep their type."""
    if y is None:
        raise TableError("fitting requires y to be passed, but the target y is None")
    unit = None
    if not isinstance(y, pd.Series | pd.DataFrame):
        y, unit = unpack(y, "y")
        y = np.asarray(y)
    if y.ndim not in (1, 2) or len(y) != rows or 0 in y.shape[1:]:
        raise TableError(f"y has the shape {y.shape}, but X has {rows} rows")
    frame = pd.DataFrame(y)
    if not all(isinstance(header, str) for header in frame.columns):
        stem = "target" if {"y", "y0", "y1"} & set(inputs) else "y"
        count = frame.shape[1]
        names = [f"{stem}{position if count > 1 else ''}" for position in range(count)]
        frame.columns = [join_header(name, unit or DIMENSIONLESS) for name in names]
    if classify:
        labels = frame.astype(object).where(frame.notna() & ~frame.isin([np.inf, -np.inf]), None)
        targets = [Column(name, None, cells.to_numpy()) for name, cells in labels.items()]
    else:
        targets = list(read_columns(frame).values())
    for target in targets:
        if target.name in inputs:
            raise TableError(f"the target '{target.name}' is also a column of X; drop it from X")
    return targets
