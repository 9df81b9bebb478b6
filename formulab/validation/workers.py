"""Shares independent tasks between this process and worker processes.

Parts of a search hold the GIL, so whole searches side by side use the cores better than threads within one.
"""

from __future__ import annotations

import importlib
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeAlias

from joblib.externals.loky import ProcessPoolExecutor

Task: TypeAlias = Callable[[], Any]

# Seconds. A job that ends sooner starts no process.
_HEAD_START = 0.3
# Seconds. Workers whose parent was killed leave after this long without a task.
_IDLE = 10


class Crew:
    """Workers take `tasks` in order as soon as they have started; `finish` does the rest in this process.

    `futures` holds the outcome of each task. Leaving the `with` block ends the workers at once.
    """

    def __init__(self, tasks: Sequence[Task], workers: int) -> None:
        self.futures: list[Future[Any]] = [Future() for _ in tasks]
        self._waiting = deque(zip(tasks, self.futures, strict=True))
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._executors: list[ProcessPoolExecutor] = []
        self._threads = [threading.Thread(target=self._feed, daemon=True) for _ in range(workers)]

    def __enter__(self) -> Crew:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed.set()
            self._waiting.clear()
        for executor in self._executors:
            executor.shutdown(kill_workers=True)

    def finish(self, stop: Callable[[], bool]) -> None:
        """Works or waits until all tasks are done, or `stop` says so."""
        while not stop() and not all(future.done() for future in self.futures):
            if not self._run_next(lambda task: task()):
                wait(self.futures, timeout=0.05)

    def _run_next(self, run: Callable[[Task], Any]) -> bool:
        try:
            task, future = self._waiting.popleft()
        except IndexError:
            return False
        try:
            future.set_result(run(task))
        except _WorkerLostError:
            self._waiting.appendleft((task, future))
            return False
        except Exception as error:
            future.set_exception(error)
        return True

    def _feed(self) -> None:
        if self._closed.wait(_HEAD_START):
            return
        with self._lock:
            if not self._waiting:
                return
            # Ctrl-C reaches every process of the terminal, but this one alone decides what to keep.
            ignore = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
            executor = ProcessPoolExecutor(1, timeout=_IDLE, **ignore)
            self._executors.append(executor)
            started = executor.submit(_warm_up)

        def run(task: Task) -> Any:
            try:
                return executor.submit(task).result()
            except Exception as error:
                # Whether the task failed or its worker did shows when this process tries it.
                raise _WorkerLostError from error

        if started.exception() is None:
            while self._run_next(run):
                pass


class _WorkerLostError(Exception):
    """A task did not come back from a worker."""


def _warm_up() -> None:
    """A worker takes no task while it is still importing, since this process might be done sooner."""
    importlib.import_module("formulab.validation.heldout")


@contextmanager
def noting_ctrl_c() -> Iterator[threading.Event]:
    """An event that Ctrl-C sets. A search catches the KeyboardInterrupt itself, so it would go unseen."""
    pressed = threading.Event()
    is_ours = threading.current_thread() is threading.main_thread()
    previous = signal.getsignal(signal.SIGINT)
    if not is_ours or not callable(previous):
        yield pressed
        return

    def note(*arguments: Any) -> None:
        pressed.set()
        previous(*arguments)

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)
