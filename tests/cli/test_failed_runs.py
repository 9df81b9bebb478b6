"""A run that fails costs neither the earlier result nor its own formula, and says why."""

import errno
import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from formulab import Formula, Page
from formulab.discovery.result import Discovery
from formulab.errors import LimitError
from formulab.parallel import checkpoint

RUN = "discover runs.csv --target v --depth 1 --terms 1 --cv 0 --jobs 1 --out o"
FULL = OSError(errno.ENOSPC, "No space left on device")
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path("o").rglob("*")}


def outside_unfinished():
    return {path: content for path, content in contents().items() if "unfinished-1" not in path.parts}


def fail(monkeypatch, owner, name, error, turn=0):
    """Makes one call of a function raise `error`."""
    real, turns = getattr(owner, name), itertools.count()

    def failing(*arguments, **options):
        if next(turns) == turn:
            raise error
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, failing)


@pytest.fixture
def earlier(formulab, monkeypatch):
    monkeypatch.setattr(Discovery, "_page", lambda found: Page(f"{found.size} terms"))
    formulab(f"{RUN} --size 0")
    return contents()


@pytest.mark.parametrize(
    ("owner", "name", "error", "turn"),
    [
        (Discovery, "_page", LimitError("too long"), 0),
        (Discovery, "_page", KeyboardInterrupt(), 0),
        (os, "fsync", FULL, 1),
        (Path, "write_text", FULL, 0),
        *((Path, "rename", FULL, turn) for turn in range(6)),
    ],
)
def test_the_earlier_result_stays_and_the_formula_is_kept(
    formulab, earlier, monkeypatch, owner, name, error, turn
):
    fail(monkeypatch, owner, name, error, turn)
    said = formulab(RUN, status=130 if isinstance(error, KeyboardInterrupt) else 2).stderr
    assert outside_unfinished() == earlier
    kept = Path("o/unfinished-1/formula.json")
    assert f"kept as {kept}" in said
    assert Formula.load(kept).terms == 1


def test_with_no_room_at_all_the_formula_is_printed(formulab, earlier, monkeypatch):
    fail(monkeypatch, os, "fsync", FULL)
    said = formulab(RUN, status=2).stderr
    assert "No space left" in said
    assert "*d/t" in said
    assert contents() == earlier


def test_a_checkpoint_on_a_full_disk_warns_and_frees_its_room(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    fail(monkeypatch, Path, "replace", FULL)
    with pytest.warns(UserWarning, match="No space left"):
        checkpoint.Checkpoint(tmp_path).note("key", np.ones(3))
    assert not list(tmp_path.iterdir())


def in_a_process(line, **streams):
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    command = [sys.executable, "-m", "formulab", *line.split()]
    return subprocess.run(command, env=environment, text=True, timeout=120, **streams)


@needs_full_device
@pytest.mark.parametrize("line", ["--help", "show f.json", "predict f.json runs.csv"])
def test_output_to_a_full_disk_gives_a_message(formulab, line):
    Formula.from_text("d/t", {"d": "m", "t": "s"}).save("f.json")
    with Path("/dev/full").open("w") as full:
        run = in_a_process(line, stdout=full, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (2, "Error: cannot write the output: No space left on device\n")


@needs_full_device
def test_a_log_on_a_full_disk_does_not_cost_the_search(formulab):
    with Path("/dev/full").open("w") as full:
        assert in_a_process(RUN, stdout=subprocess.PIPE, stderr=full).returncode == 0
    assert Formula.load("o/formula.json").terms == 1
