import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

from formulab.parallel.workers import Workers
from formulab.settings import Settings
from formulab.validation.budget import Budget


def wait_for(path):
    deadline = time.monotonic() + 120
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.02)


def test_the_task_of_a_lost_worker_is_done_here(tmp_path):
    mark, parent = tmp_path / "taken", os.getpid()

    def fatal():
        if os.getpid() != parent:
            mark.touch()
            os._exit(1)
        return "done"

    with Workers([os.getpid, fatal, partial(int, "x")], workers=1) as crew:
        wait_for(mark)
        crew.finish(lambda: False)
    first, second, third = crew.futures
    assert first.result() != parent
    assert second.result() == "done"
    assert isinstance(third.exception(), ValueError)


def test_remote_tasks_that_fail_are_done_here():
    def remote(task):
        return f"{1 / task()} there"

    with Workers([lambda: 0, lambda: 2], workers=0, remote=remote) as crew:
        crew.futures[1].result(timeout=60)
        crew.finish(lambda: False)
    assert [future.result() for future in crew.futures] == [0, "0.5 there"]


def test_searches_share_the_cores_and_the_time():
    budget = Budget.of(Settings(n_jobs=2, max_seconds=100), folds=5)
    assert (budget.workers, budget.threads, budget.share) == (1, 1, 25)
    alone = Budget.of(Settings(n_jobs=2, max_seconds=100), folds=0)
    assert (alone.workers, alone.threads) == (0, 2)
    assert alone.for_search(Settings(max_seconds=100)).max_seconds == pytest.approx(100, abs=5)


@pytest.mark.skipif(not hasattr(signal, "pthread_sigmask"), reason="no signal masks")
def test_a_worker_is_deaf_to_ctrl_c_from_its_start():
    with Workers([partial(signal.pthread_sigmask, signal.SIG_BLOCK, ())], workers=1) as crew:
        assert signal.SIGINT in crew.futures[0].result(timeout=60)
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, ())


BUSY_CREW = """
import os, time
from formulab.parallel.workers import Workers

def busy():
    os.write(1, b"%d" % os.getpid() + os.linesep.encode())
    end = time.monotonic() + 120
    while time.monotonic() < end:
        pass

with Workers([busy, busy], workers=2):
    time.sleep(120)
"""


@pytest.mark.parametrize("end", [subprocess.Popen.kill, subprocess.Popen.terminate])
def test_no_busy_worker_outlives_a_killed_run(end):
    with subprocess.Popen([sys.executable, "-c", BUSY_CREW], stdout=subprocess.PIPE) as run:
        workers = {int(run.stdout.readline()) for _ in range(2)}
        end(run)
        # Every process of the run holds the pipe, so it closes only when the last has gone.
        run.communicate(timeout=10)
    assert len(workers - {run.pid}) == 2


def test_tasks_are_done_here_if_no_worker_can_start(monkeypatch):
    tried, failures = threading.Event(), []

    def full(*_, **__):
        tried.set()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("formulab.parallel.workers.ProcessPoolExecutor", full)
    monkeypatch.setattr(threading, "excepthook", failures.append)
    with Workers([os.getpid], workers=1) as crew:
        assert tried.wait(60)
        crew.finish(lambda: False)
    assert (crew.futures[0].result(), failures) == (os.getpid(), [])
