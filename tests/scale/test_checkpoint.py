import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formulab.fitting.projection import Projection
from formulab.parallel import checkpoint
from formulab.parallel.resources import Resources
from formulab.proposers.sums import sharing, spans
from formulab.proposers.sums.sharing import Sharing
from formulab.proposers.sums.sweep import Screen
from formulab.settings import Settings

# The search of the `fit` fixture. It saves without delay, and then idles so that the kill comes midway.
_VICTIM = """
import sys, time, pandas, formulab
from formulab.parallel import checkpoint
checkpoint.INTERVAL, note = 0, checkpoint.Checkpoint.note
def note_and_idle(self, *progress):
    note(self, *progress)
    if len(list(self.folder.glob("*.sweep"))) == 3:
        time.sleep(600)
checkpoint.Checkpoint.note = note_and_idle
table = pandas.read_csv(sys.argv[1], float_precision="round_trip")
formulab.FormulaRegressor(2, 2, n_jobs=2, checkpoint=sys.argv[2]).fit(table.drop(columns="y"), table.y)
"""


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)


def swept(sweep, folder, **options):
    spending = Resources(Settings(checkpoint=folder, n_jobs=1, **options))
    with spending.spent():
        return sweep.survivors(Sharing(spending))


def test_a_killed_search_resumes_to_the_unbroken_formula(table, fit, tmp_path, tiles_here, eager):
    table.to_csv(tmp_path / "table.csv", index=False)
    folder = tmp_path / "progress"
    with subprocess.Popen([sys.executable, "-c", _VICTIM, tmp_path / "table.csv", folder]) as victim:
        try:
            while len(list(folder.glob("*.sweep"))) < 3 and victim.poll() is None:
                time.sleep(0.02)
        finally:
            victim.send_signal(signal.SIGKILL)
    assert victim.returncode == -signal.SIGKILL

    resumed, after_kill = fit(checkpoint=folder), list(tiles_here)
    tiles_here.clear()
    assert resumed == fit()
    # Two sweeps were saved whole, and the third in part.
    assert after_kill.count(0) == tiles_here.count(0) - 3
    assert 0 < len(after_kill) < len(tiles_here)


@pytest.mark.parametrize("cause", ["time limit", "Ctrl-C"])
def test_a_stopped_sweep_goes_on_where_it_was(cause, sweep, survivors, tmp_path, tiles_here, eager):
    def interrupt_the_second(sweep, finds):
        if finds[0].size:
            raise KeyboardInterrupt
        return spans.merged(sweep, finds)

    with pytest.MonkeyPatch.context() as patch:
        if cause == "Ctrl-C":
            patch.setattr(sharing, "merged", interrupt_the_second)
        swept(sweep, tmp_path, max_seconds=0 if cause == "time limit" else None)
    tiles_here.clear()
    assert swept(sweep, tmp_path) == survivors
    assert tiles_here == list(range(spans.cut(sweep, 0, 1)[0].stop, len(sweep.tiles)))


def test_a_damaged_or_foreign_file_is_not_trusted(sweep, survivors, tmp_path, tiles_here, eager):
    swept(replace(sweep, penalty=0.1), tmp_path / "other")
    swept(sweep, tmp_path / "own")
    (own,), (foreign,) = (tmp_path / "own").iterdir(), (tmp_path / "other").iterdir()
    whole, screen = own.read_bytes(), Screen(sweep, np.float64)
    assert checkpoint.Checkpoint(own.parent).load(sharing.sweep_key(screen))[0] == len(sweep.tiles)
    flipped = whole[:100] + bytes([whole[100] ^ 1]) + whole[101:]
    for content in (b"", whole[:-8], whole + bytes(8), flipped, foreign.read_bytes()):
        own.write_bytes(content)
        assert checkpoint.Checkpoint(own.parent).load(sharing.sweep_key(screen)) is None
    assert swept(sweep, own.parent) == survivors
    assert own.read_bytes() == whole


def test_one_changed_value_starts_afresh(sweep, tmp_path, eager):
    swept(sweep, tmp_path, max_seconds=0)
    problem = sweep.fit.problem
    values = np.array([np.ones(len(problem.blocks)), problem.columns["a"] * problem.columns["b"]])
    for change, resumes in ((0, True), (1e-9, False)):
        target = problem.target.copy()
        target[0, 7] += change
        other = replace(sweep, fit=Projection(replace(problem, target=target), values, [0, 0]))
        assert (
            checkpoint.Checkpoint(tmp_path).load(sharing.sweep_key(Screen(other, np.float64))) is not None
        ) == resumes


def test_short_searches_write_nothing(sweep, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "INTERVAL", 1000)
    swept(sweep, tmp_path / "progress")
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    swept(replace(sweep, region=replace(sweep.region, blocks=sweep.region.blocks[:1])), tmp_path / "progress")
    assert not list(tmp_path.iterdir())


def test_a_folder_that_cannot_be_written_costs_only_the_checkpoint(sweep, survivors, tmp_path, eager):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="cannot save the progress") as caught:
        assert swept(sweep, tmp_path / "file") == survivors
    assert len(caught) == 1


@settings(max_examples=5)
@given(st.data())
def test_survivors_do_not_depend_on_the_spans(sweep, survivors, data):
    count = len(sweep.tiles)
    cuts = sorted({0, count, *data.draw(st.lists(st.integers(0, count), max_size=6))})

    def in_spans(screen, tiles):
        finds = [spans.screened(screen, span) for span in map(range, cuts, cuts[1:])]
        return spans.by_tile(spans.merged(sweep, finds), count)

    assert sweep.survivors(in_spans) == survivors
