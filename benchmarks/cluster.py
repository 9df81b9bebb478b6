"""A search on a Dask cluster of one worker and of two, on this machine, and what is sent to them."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import cloudpickle
import numpy as np
from distributed import Client

from descriptors.arrays import Array
from formulab import FormulaRegressor, restarts
from formulab.proposers.sums import parcels
from formulab.proposers.sums.sharing import Sharing
from formulab.proposers.sums.sweep import Screen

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
        options = ("--nthreads", "1", "--no-nanny", "--preload", restarts.__name__)
        started = [start("worker", *options) for _ in range(workers)]
        client = Client(scheduler_file=meeting, set_as_default=False, timeout=60)
        stack.callback(client.close)
        client.wait_for_workers(workers, timeout=60)
        yield Loopback(client.scheduler.address, client, started)


class Run(NamedTuple):
    seconds: float
    # The wait for each task's result. The first also covers the workers' building of the pool.
    waits: list[float]
    formula: str
    # Of the first task, in bytes; and its sweep's number of candidates.
    sizes: dict[str, int]

    @property
    def shared(self) -> float:
        return sum(self.waits[1:])


def _sizes(screen: Screen, span: range, finds: Array) -> dict[str, int]:
    region = screen.sweep.region
    sent = {
        "table": parcels.space_parcel(region.space),
        "sweep": parcels.sweep_parcel(screen),
        "task": (parcels.screen_span, span),
        "result": finds,
    }
    sizes = {name: len(cloudpickle.dumps(value)) for name, value in sent.items()}
    return sizes | {"pool": region.pool.probed.nbytes, "candidates": region.size}


def _search(scheduler: str | None) -> Run:
    random = np.random.default_rng(0)
    x = random.uniform(1, 3, (6, 100))
    y = x[0] * x[1] / (x[2] + x[3]) - np.sqrt(x[4] + x[5] ** 2) + random.normal(0, 0.02, 100)
    model = FormulaRegressor(max_terms=3, depth=3, n_jobs=1, scheduler=scheduler)
    waits, sizes, in_spans = [], {}, Sharing._spans

    def watched(sharing: Sharing, screen: Screen, done: int) -> Iterator[tuple[range, Array]]:
        start = time.perf_counter()
        for span, finds in in_spans(sharing, screen, done):
            waits.append(time.perf_counter() - start)
            start += waits[-1]
            if not sizes:
                sizes.update(_sizes(screen, span, finds))
            yield span, finds

    with patch.object(Sharing, "_spans", watched):
        seconds, _ = timed(lambda: model.fit(x.T, y))
    return Run(seconds, waits, model.formula_.text(), sizes)


def run() -> list[Figure]:
    runs = []
    for workers in (1, 2):
        with loopback(workers) as cluster:
            runs.append(_search(cluster.address))
    (one, two), local = runs, _search(None)
    sizes, unshared = two.sizes, one.seconds - one.shared
    same = "the same formula" if local.formula == one.formula == two.formula else "DIFFERENT FORMULAS"
    return [
        Figure(
            f"One worker: 100 rows, 3 terms, {sizes['candidates']:,} candidates in the first sweep",
            f"{one.seconds:.1f} s, of which {one.shared:.1f} s in shared sweeps",
            f"one core and no cluster: {local.seconds:.1f} s",
        ),
        Figure(
            "Two workers",
            f"{two.seconds:.1f} s: {one.seconds / two.seconds:.2f} times as fast, "
            f"and the sweeps {one.shared / two.shared:.2f} times",
            same,
        ),
        Figure(
            "100 workers, an estimate",
            f"{unshared + one.shared / 100:.1f} s at best",
            f"{unshared:.1f} s are not shared out",
        ),
        Figure(
            f"Payload of each of {len(two.waits)} tasks",
            f"{sizes['task']:,} bytes out, {sizes['result']:,} back",
        ),
        Figure(
            "Payload for each worker",
            f"{sizes['table']:,} bytes once, {sizes['sweep']:,} for each sweep",
            f"the pool that it builds: {sizes['pool']:,} bytes",
        ),
    ]


if __name__ == "__main__":
    show(run())
