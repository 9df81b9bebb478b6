"""The `formulab` command."""

import errno
import gc
import io
import os
import sys

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"commands": ["app"]})

# The libraries' imports make many lasting objects, which the default would scan again and again.
_SELDOM = (500_000, 100)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main() -> None:
    gc.set_threshold(*_SELDOM)
    # The work is shared out above BLAS, whose idle threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Names in any script must reach a file whole, whatever the locale.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        # Spares the interpreter its last collections, which take longer than a small search.
        gc.freeze()


def _run() -> None:
    from .commands import app
    from .console import abandon, say

    try:
        try:
            app(prog_name="formulab")
        finally:
            # A short output meets the disk only here. Unlike flush(), this allows for a closed stdout.
            print(end="", flush=True)
    except BrokenPipeError:
        abandon(sys.stdout)
        sys.exit(1)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        abandon(sys.stdout)
        say(f"Error: cannot write {error.filename or 'the output'}: {error.strerror}")
        sys.exit(2)
