"""Warnings about a table that can still be used."""

import warnings


class TableWarning(UserWarning):
    """Something was left out of a table, or looks like a mistake."""


def warn(message: str) -> None:
    warnings.warn(message, TableWarning, stacklevel=3)
