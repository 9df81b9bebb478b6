"""Folds and long sweeps on a Dask cluster. Whatever the cluster fails to do is done in this process."""

from __future__ import annotations

import asyncio
import sys
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from descriptors.arrays import Array
from descriptors.pool import Pool

from ..dataset import Dataset
from ..errors import FormulabError
from ..settings import Settings
from .parcels import Parcel, screen_span, space_parcel, sweep_parcel
from .sample import sample
from .space import Space
from .sweep import Screen

if TYPE_CHECKING:
    from distributed import Client, Future

# Seconds: for a scheduler to answer, and between looks at the clock and the workers while a result is due.
PATIENCE = 5.0
_POLL = 0.25
# Seconds. A scheduler that has answered before may be busy for this long; after that it is given up.
_SILENCE = 60


class UnavailableError(Exception):
    """The cluster did not deliver a result."""


class Cluster:
    """A connection. Dask itself repeats the tasks of a worker that dies."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._tables: dict[Pool, Future] = {}
        self._closed = self._warned = False

    def close(self) -> None:
        self._closed = True
        self._tables.clear()

    def cores(self) -> int:
        """The threads of all workers, of which there is at least one."""
        with self._delivering():
            if not (cores := sum(self.client.nthreads(callback_timeout=_SILENCE).values())):
                raise UnavailableError("it has no workers")
            return cores

    def run(self, task: Callable[[], Any]) -> Any:
        """The result of `task` on a worker."""
        with self._delivering():
            future = self.client.submit(Parcel.open, Parcel(task), key=_key("fold"))
            return self._await(future, lambda: self._closed)

    def screened(self, screen: Screen, spans: Sequence[range], stop: Callable[[], bool]) -> Iterator[Array]:
        """The finds of each span in order, until `stop` says so."""
        with self._delivering():
            space = screen.sweep.region.space
            if (pool := space.layers.pool) not in self._tables:
                self._tables[pool] = self._post("table", space_parcel(space))
            table, sweep = self._tables[pool], self._post("sweep", sweep_parcel(screen))
            name, _ = _key("tiles")
            keys = [(name, span.start) for span in spans]
            for future in self.client.map(screen_span, spans, key=keys, table=table, sweep=sweep):
                if (finds := self._await(future, stop)) is None:
                    return
                yield finds

    def _post(self, name: str, parcel: Parcel) -> Future:
        """Unlike scattered data, a task's result outlives the workers that hold it."""
        return self.client.submit(Parcel.deliver, parcel, key=_key(name))

    def _await(self, future: Future, stop: Callable[[], bool]) -> Any:
        while not stop():
            try:
                return future.result(timeout=_POLL)
            except TimeoutError:
                if future.status == "error":
                    raise
                self.cores()
        return None

    @contextmanager
    def _delivering(self) -> Iterator[None]:
        try:
            yield
        except FormulabError:
            raise
        except Exception as error:
            if not (self._warned or self._closed):
                self._warned = True
                cause = " ".join(str(error).split()) or type(error).__name__
                warnings.warn(f"this machine takes over work from the Dask cluster: {cause}", stacklevel=2)
            raise UnavailableError from error


def _key(name: str) -> tuple[str, int]:
    """Dask spreads a group of tasks evenly if it depends on few others. Keys of this form make new groups."""
    return f"{name}-{uuid.uuid4().hex}", 0


def is_worker() -> bool:
    """Whether this runs as a task on a Dask worker."""
    distributed = sys.modules.get("distributed")
    try:
        return distributed is not None and distributed.get_worker() is not None
    except ValueError:
        return False


@contextmanager
def connected(settings: Settings) -> Iterator[Cluster | None]:
    """The cluster that the settings name, or else the active client's. A worker passes on no work."""
    address, active = settings.scheduler, _active_client()
    if is_worker() or (address is None and active is None):
        yield None
        return
    is_active = active is not None and address in (None, active.scheduler.address)
    cluster = Cluster(active if is_active else _connect(str(address)))
    try:
        yield cluster
    finally:
        cluster.close()
        if not is_active:
            cluster.client.close()


@contextmanager
def on_cluster(
    data: Dataset, settings: Settings, has_folds: bool = True
) -> Iterator[tuple[Settings, Callable[[Callable[[], Any]], Any] | None]]:
    """Settings that lead any process to the cluster, and what runs a fold there, if folds should go there.

    The folds of a vast search stay here and send their tiles, which can keep any number of workers busy.
    """
    with connected(settings) as cluster:
        if cluster is None:
            yield settings, None
            return
        import dask

        settings = replace(settings, scheduler=cluster.client.scheduler.address)
        # A fold's task holds its table, however large.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            yield settings, cluster.run if has_folds and not _is_vast(data, settings) else None


def _is_vast(data: Dataset, settings: Settings) -> bool:
    return settings.method == "subset" and bool(settings.depth) and Space.of(sample(data), settings).is_vast


def _active_client() -> Any:
    """Nobody has one who has not imported Dask."""
    distributed = sys.modules.get("distributed")
    try:
        client = distributed and distributed.default_client()
    except ValueError:
        return None
    return client if client and client.status == "running" and not client.asynchronous else None


def _connect(address: str) -> Client:
    try:
        from distributed import Client
    except ImportError:
        raise FormulabError(
            'a scheduler needs Dask, which is not installed: pip install "dask[distributed]"'
        ) from None
    try:
        if not address.strip():
            raise ValueError("it is empty")
        # In a thread, since a notebook runs an event loop in this one.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _greet(address)).result()
        return Client(address, timeout=PATIENCE, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise FormulabError(
            f"cannot use {address!r} as a scheduler's address, such as tcp://host:8786: {error}"
        ) from None
    except Exception:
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
