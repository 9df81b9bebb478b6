"""The errors that bad input causes. All derive from `FormulabError`."""

from descriptors.errors import DimensionError, FormulabError, LimitError, UnitError

__all__ = [
    "DimensionError",
    "FormulabError",
    "LimitError",
    "ModelFileError",
    "PrototypeError",
    "TableError",
    "UnitError",
]


class TableError(FormulabError):
    """A table cannot be read, or lacks what the job needs."""


class PrototypeError(FormulabError):
    """A prototype or a term cannot be parsed or fitted."""


class ModelFileError(FormulabError):
    """A saved formula is missing, damaged or from a newer release."""
