"""Folds and long sweeps on a Dask cluster. Whatever the cluster fails to do is done in this process."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..errors import FormulabError
from ..settings import Settings
from .client import Answered, client_of, warn_of_takeover

if TYPE_CHECKING:
    from distributed import Client, Future

# Seconds between looks at the clock and the workers while a result is due.
_POLL = 0.25
# Seconds. A scheduler that has answered before may be busy for this long; after that it is given up.
_SILENCE = 60


class UnavailableError(Exception):
    """The cluster did not deliver a result."""


class Parcel:
    """A recipe. What a worker builds from it stays with that worker's copy, and goes when Dask frees it."""

    def __init__(self, build: Callable[..., Any]) -> None:
        self._build, self._lock = build, threading.Lock()
        self._built: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self._build,)

    def deliver(self) -> Parcel:
        return self

    def open(self, *arguments: Any) -> Any:
        with self._lock:
            if self._built is None:
                self._built = self._build(*arguments)
            return self._built


class Cluster:
    """A connection. Dask itself repeats the tasks of a worker that dies."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._posted: dict[object, Future] = {}
        self._closed = self._warned = False

    def close(self) -> None:
        self._closed = True
        self._posted.clear()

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

    def post(self, parcel: Parcel, once_for: object = None) -> Future:
        """Sends a parcel ahead. Unlike scattered data, a task's result outlives the workers that hold it."""
        with self._delivering():
            future = self._posted.get(once_for) or self.client.submit(
                Parcel.deliver, parcel, key=_key("parcel")
            )
            return future if once_for is None else self._posted.setdefault(once_for, future)

    def map(
        self, task: Callable[..., Any], parts: Sequence[Any], stop: Callable[[], bool], **parcels: Any
    ) -> Iterator[Any]:
        """The result for each part in order, until `stop` says so."""
        with self._delivering():
            name, _ = _key("tiles")
            for future in self.client.map(
                task, parts, key=[(name, at) for at in range(len(parts))], **parcels
            ):
                if (result := self._await(future, stop)) is None:
                    return
                yield result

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
    settings: Settings, sends_folds: Callable[[], bool]
) -> Iterator[tuple[Settings, Callable[[Callable[[], Any]], Any] | None]]:
    """Settings that lead any process to the cluster, and what runs a fold there, if folds should go there."""
    with connected(settings) as cluster:
        if cluster is None:
            yield settings, None
            return
        import dask

        # A fold's task holds its table, however large.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            yield leading_to(cluster, settings), cluster.run if sends_folds() else None
