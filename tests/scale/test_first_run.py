import os
import pty
import subprocess
import sys

FIT = "from formulab.fitting.solver import warm_up; warm_up()"
SLOW = """
import time
from formulab.cli.console import waiting

with waiting("Quick"):
    pass
with waiting("Slow"):
    time.sleep(2)
"""


def test_only_the_run_that_compiles_says_so(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run(
            [sys.executable, "-c", FIT], env=environment, capture_output=True, text=True, check=True
        )
        for _ in range(2)
    )
    assert first.stderr.count("compiling") == 1
    assert second.stderr == ""


def test_a_bar_shows_on_a_terminal_for_slow_work_alone():
    screen, terminal = pty.openpty()
    subprocess.run(
        [sys.executable, "-c", SLOW], stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True
    )
    shown = os.read(screen, 10_000)
    assert b"Slow" in shown
    assert b"Quick" not in shown
