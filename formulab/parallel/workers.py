"""Shares independent tasks between this process and worker processes.

Parts of a search hold the GIL, so whole searches side by side use the cores better than threads within one.
"""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import Pipe, get_context, resource_tracker
from multiprocessing.connection import Connection
from typing import Any, TypeAlias

from joblib.externals.loky import ProcessPoolExecutor

Task: TypeAlias = Callable[[], Any]
Job: TypeAlias = tuple[Task, Future[Any]]
Runner: TypeAlias = Callable[[Task], Any]

# Seconds. A job that ends sooner starts no new interpreter.
_HEAD_START = 0.3


class Workers:
    """Workers take `tasks` in order as soon as they have started; `finish` does the rest in this process.

    With `remote`, which runs a task elsewhere and waits for it, all tasks go there at once instead.
    `futures` holds the outcome of each task. Leaving the `with` block ends the workers at once, and so
    does the death of this process.
    """

    def __init__(self, tasks: Sequence[Task], workers: int, remote: Runner | None = None) -> None:
        self.futures: list[Future[Any]] = [Future() for _ in tasks]
        self._waiting = deque(zip(tasks, self.futures, strict=True))
        self._count, self._remote = min(workers, len(tasks)), remote
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._executors: list[ProcessPoolExecutor] = []
        # Nothing is ever sent. The system closes our end however this process dies, and the workers see that.
        self._lifeline, self._our_end = Pipe(duplex=False)

    def __enter__(self) -> Workers:
        feeders: list[Callable[[], object]]
        if self._remote:
            feeders = [partial(self._send, job, self._remote) for job in self._waiting]
            self._waiting.clear()
        else:
            forked = self._forked()
            feeders = [partial(self._feed, forked) if forked else self._spawn_and_feed] * self._count
        for feeder in feeders:
            threading.Thread(target=feeder, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed.set()
        for executor in self._executors:
            executor.shutdown(kill_workers=True)
        self._our_end.close()
        self._lifeline.close()

    @property
    def waiting(self) -> int:
        """How many tasks nobody has begun."""
        return len(self._waiting)

    def replace_last(self, task: Task) -> None:
        """Puts `task` in the place of the last one, whose result is not wanted any more."""
        with self._lock:
            if self._waiting and self._waiting[-1][1] is self.futures[-1]:
                self._waiting.pop()
            self.futures[-1] = Future()
            self._waiting.append((task, self.futures[-1]))

    def finish(self, stop: Callable[[], bool]) -> None:
        """Works or waits until all tasks are done, or `stop` says so."""
        while not stop() and not all(future.done() for future in self.futures):
            if (job := self._take()) is None:
                wait(self.futures, timeout=0.05)
                continue
            task, future = job
            try:
                future.set_result(task())
            except Exception as error:
                future.set_exception(error)

    def _take(self) -> Job | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting and not self._closed.is_set() else None

    def _send(self, job: Job, run: Runner) -> bool:
        """Whether the task came back."""
        task, future = job
        try:
            future.set_result(run(task))
        except Exception:
            # Whether the task failed or its worker did shows when this process tries it.
            self._waiting.appendleft(job)
        return future.done()

    def _feed(self, executor: ProcessPoolExecutor) -> None:
        while (job := self._take()) and self._send(job, lambda task: executor.submit(task).result()):
            pass

    def _forked(self) -> ProcessPoolExecutor | None:
        """Copies of this process need to import nothing. Beside other threads, a copy could deadlock."""
        if self._count < 1 or sys.platform != "linux" or threading.active_count() > 1:
            return None
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            ends = self._lifeline, self._our_end
            executor = ProcessPoolExecutor(
                self._count, context=get_context("fork"), initializer=_serve, initargs=ends
            )
            self._executors.append(executor)
            executor.submit(int)
        except Exception:
            return None
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return executor

    def _spawn_and_feed(self) -> None:
        self._closed.wait(_HEAD_START)
        # If a worker cannot start, as on a full disk, its tasks are done in this process.
        with suppress(Exception):
            with self._lock:
                if self._closed.is_set() or not self._waiting:
                    return
                executor = ProcessPoolExecutor(1, initializer=_serve, initargs=(self._lifeline,))
                self._executors.append(executor)
                if hasattr(signal, "pthread_sigmask"):
                    # The worker inherits this thread's mask, which shields it until its initializer runs.
                    # Starting the tracker lifts the mask, so that comes first.
                    resource_tracker.ensure_running()
                    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
                started = executor.submit(_warm_up, self._waiting[0][0])
            started.result()
            self._feed(executor)


def _serve(lifeline: Connection, inherited: Connection | None = None) -> None:
    """Sets up a worker, which ends as soon as its parent has, even in the middle of a task."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    if inherited:
        inherited.close()
    # Ctrl-C reaches every process of the terminal, but the parent alone decides what to keep.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _warm_up(task: Task) -> None:
    """A worker takes no task while it is still importing, since this process might be done sooner.

    Unpickling one has imported all that it needs.
    """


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
