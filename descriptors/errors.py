"""The root of every error that bad input causes, and the errors of the algebra."""


class FormulabError(ValueError):
    """Bad input. The message names the cause in the user's terms."""


class UnitError(FormulabError):
    """A unit is unknown or ambiguous."""


class DimensionError(FormulabError):
    """Quantities were combined in a way that their dimensions forbid."""


class LimitError(FormulabError):
    """The input is past a stated limit."""
