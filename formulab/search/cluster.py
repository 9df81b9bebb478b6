"""Folds and long sweeps on a Dask cluster. Whatever the cluster fails to do is done in this process."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from descriptors.arrays import Array
from descriptors.pool import Pool

from ..dataset import Dataset
from ..errors import FormulabError
from ..settings import Settings
from .client import Answered, client_of, warn_of_takeover
from .parcels import Parcel, screen_span, space_parcel, sweep_parcel
from .sample import sample
from .space import Space
from .sweep import Screen

if TYPE_CHECKING:
    from distributed import Client, Future

# Seconds between looks at the clock and the workers while a result is due.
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
                warn_of_takeover(" ".join(str(error).split()) or type(error).__name__)
            raise UnavailableError from error


def _key(name: str) -> tuple[str, int]:
    """Dask spreads a group of tasks evenly if it depends on few others. Keys of this form make new groups."""
    return f"{name}-{uuid.uuid4().hex}", 0


@contextmanager
def connected(settings: Settings) -> Iterator[Cluster | None]:
    """The cluster that the settings name, or else the active client's."""
    with client_of(settings.scheduler) as client:
        if client is None:
            yield None
            return
        with closing(Cluster(client)) as cluster:
            yield cluster


def leading_to(cluster: Cluster | None, settings: Settings) -> Settings:
    """Settings with which any process finds `cluster`, and does without it once it is gone."""
    return replace(
        settings, scheduler=None if cluster is None else Answered(cluster.client.scheduler.address)
    )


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

        # A fold's task holds its table, however large.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            sends_folds = has_folds and not _is_vast(data, settings)
            yield leading_to(cluster, settings), cluster.run if sends_folds else None


def _is_vast(data: Dataset, settings: Settings) -> bool:
    return settings.method == "subset" and bool(settings.depth) and Space.of(sample(data), settings).is_vast
