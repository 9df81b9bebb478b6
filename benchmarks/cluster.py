"""A search on a Dask cluster of one worker and of two, on this machine, and what is sent to them."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import cloudpickle
import numpy as np
from distributed import Client

from descriptors.arrays import Array
from formulab import FormulaRegressor
from formulab.search import parcels, spans
from formulab.search.cluster import Cluster
from formulab.search.sweep import Screen

from .common import Figure, show, timed

_PRIVATE = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Loopback(NamedTuple):
    address: str
    client: Client
    workers: list[subprocess.Popen[bytes]]


@contextmanager
def loopback(workers: int) -> Iterator[Loopback]:
    """`dask scheduler` and `dask worker` as processes of their own, which only this machine can reach."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        meeting = str(Path(folder, "scheduler.json"))

        def start(*words: str) -> subprocess.Popen[bytes]:
            command = [sys.executable, "-m", "dask", *words, *_PRIVATE, "--scheduler-file", meeting]
            environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": folder}
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL, env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--preload", parcels.__name__)
        options = ("--nthreads", "1", "--no-nanny", "--preload", parcels.__name__)
        started = [start("worker", *options) for _ in range(workers)]
        client = Client(scheduler_file=meeting, set_as_default=False, timeout=60)
        stack.callback(client.close)
        client.wait_for_workers(workers, timeout=60)
        yield Loopback(client.scheduler.address, client, started)


class Run(NamedTuple):
    seconds: float
    in_sweeps: float
    formula: str
    facts: dict[str, float]


def _search(scheduler: str | None) -> Run:
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (100, 5))
    y = (
        X[:, 0] * X[:, 1] / (X[:, 2] + X[:, 3])
        - np.sqrt(X[:, 4] + X[:, 1] ** 2)
        + random.normal(0, 0.02, 100)
    )
    model = FormulaRegressor(max_terms=3, depth=3, n_jobs=1, scheduler=scheduler)
    waits, sweeps, screened = [], [], Cluster.screened

    def watched(
        cluster: Cluster, screen: Screen, parts: list[range], stop: Callable[[], bool]
    ) -> Iterator[Array]:
        start = time.perf_counter()
        sweeps.append((screen, parts))
        for finds in screened(cluster, screen, parts, stop):
            waits.append(time.perf_counter() - start)
            start += waits[-1]
            yield finds

    with patch.object(Cluster, "screened", watched):
        seconds, _ = timed(lambda: model.fit(X, y))
    facts = {}
    if sweeps:
        screen, parts = sweeps[-1]
        region = screen.sweep.region
        sent = {
            "table": parcels.space_parcel(region.space),
            "sweep": parcels.sweep_parcel(screen),
            "task": (parcels.screen_span, parts[-1]),
            "result": spans.screened(screen, parts[0]),
        }
        facts = {name: len(cloudpickle.dumps(value)) for name, value in sent.items()}
        facts |= {"pool": region.pool.probed.nbytes, "tasks": len(waits), "sweeps": len(sweeps)}
        facts["candidates"] = region.size
    return Run(seconds, sum(waits), model.formula_.text(), facts)


def run() -> list[Figure]:
    runs = []
    for workers in (1, 2):
        with loopback(workers) as cluster:
            runs.append(_search(cluster.address))
    (one, two), local = runs, _search(None)
    facts = two.facts
    job = f"100 rows, 5 inputs, depth 3: {facts['sweeps']} sweeps of {facts['candidates']:,} candidates"
    same = "the same formula" if local.formula == one.formula == two.formula else "DIFFERENT FORMULAS"
    return [
        Figure(f"One worker ({job})", f"{one.seconds:.1f} s", f"one core, no cluster: {local.seconds:.1f} s"),
        Figure("Two workers", f"{two.seconds:.1f} s, {one.seconds / two.seconds:.2f} times as fast", same),
        Figure(
            "The sweeps alone, one worker and two",
            f"{one.in_sweeps:.1f} s and {two.in_sweeps:.1f} s",
            f"not shared out: {two.seconds - two.in_sweeps:.1f} s",
        ),
        Figure(
            f"Payload of each of {facts['tasks']} tasks",
            f"{facts['task']:,} bytes out, {facts['result']:,} back",
        ),
        Figure(
            "Payload for each worker",
            f"{facts['table']:,} bytes once, {facts['sweep']:,} for each sweep",
            f"the pool that it builds: {facts['pool']:,} bytes",
        ),
    ]


if __name__ == "__main__":
    show(run())
