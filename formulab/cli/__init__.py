"""The `formulab` command."""

import gc
import io
import sys

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"commands": ["app"]})

# The libraries' imports make many lasting objects, which the default would scan again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Names in any script must reach a file whole, whatever the locale.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        from .commands import app

        app(prog_name="formulab")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        # Spares the interpreter its last collections, which take longer than a small search.
        gc.freeze()
