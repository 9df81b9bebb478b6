from .errors import FormulabError as FormulabError
