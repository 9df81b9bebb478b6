"""Finding a Dask client. Dask is optional, and is imported only when a scheduler is named."""

from __future__ import annotations

import asyncio
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..errors import FormulabError

if TYPE_CHECKING:
    from distributed import Client

# Seconds for a scheduler to answer.
PATIENCE = 5.0


class Answered(str):
    """The address of a scheduler that has answered in this run. Its loss must not cost the run."""


@contextmanager
def client_of(address: str | None) -> Iterator[Client | None]:
    """A client of the scheduler at `address`; without one, the active client. A worker passes on no work."""
    active = _active_client()
    if is_worker():
        yield None
    elif address is None or (active and address == active.scheduler.address):
        yield active
    else:
        client = _connect(address)
        try:
            yield client
        finally:
            if client:
                client.close()


def is_worker() -> bool:
    """Whether this runs as a task on a Dask worker."""
    distributed = sys.modules.get("distributed")
    try:
        return distributed is not None and distributed.get_worker() is not None
    except ValueError:
        return False


def warn_of_takeover(cause: str) -> None:
    warnings.warn(f"this machine takes over work from the Dask cluster: {cause}", stacklevel=2)


def _active_client() -> Any:
    """Nobody has one who has not imported Dask."""
    distributed = sys.modules.get("distributed")
    try:
        client = distributed and distributed.default_client()
    except ValueError:
        return None
    return client if client and client.status == "running" and not client.asynchronous else None


def _connect(address: str) -> Client | None:
    try:
        from distributed import Client
    except ImportError:
        raise FormulabError(
            'a scheduler needs Dask, which is not installed: pip install "dask[distributed]"'
        ) from None
    try:
        if not str(address).strip():
            raise ValueError("it is empty")
        # In a thread, since a notebook runs an event loop in this one.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _greet(str(address))).result()
        return Client(str(address), timeout=PATIENCE, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise FormulabError(
            f"cannot use {address!r} as a scheduler's address, such as tcp://host:8786: {error}"
        ) from None
    except Exception:
        if isinstance(address, Answered):
            warn_of_takeover("its scheduler no longer answers")
            return None
        raise FormulabError(
            f"no Dask scheduler answered at {address} within {PATIENCE:g} s. "
            "Check the address that `dask scheduler` printed, or leave it out to search on this machine"
        ) from None


async def _greet(address: str) -> None:
    """A Client would wait for ever on a port that accepts the connection and then says nothing."""
    from distributed import Security
    from distributed.comm import connect

    greeting = connect(address, timeout=PATIENCE, **Security().get_connection_args("client"))
    await (await asyncio.wait_for(greeting, PATIENCE)).close()
