import json
import socket
import subprocess
import sys
import time
from dataclasses import replace

import cloudpickle
import numpy as np
import pytest
from typer.testing import CliRunner

from descriptors import variable
from formulab import FormulabError, FormulaRegressor
from formulab.cli import app
from formulab.parallel import client as connection
from formulab.parallel.resources import Resources
from formulab.proposers.sums import parcels, spans
from formulab.proposers.sums.sharing import Sharing
from formulab.proposers.sums.sweep import Screen
from formulab.settings import Settings
from formulab.validation import heldout

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("error:this machine takes over")


def start(workers):
    from benchmarks.cluster import loopback

    return loopback(workers)


@pytest.fixture(scope="module")
def cluster():
    with start(2) as running:
        yield running


def swept(sweep, **options):
    resources = Resources(Settings(**options))
    with resources.spent():
        return sweep.survivors(Sharing(resources))


def command(folder, *options):
    words = ["discover", str(folder / "table.csv"), "--target", "y", "--out", str(folder / "out"), *options]
    return CliRunner().invoke(app, words, catch_exceptions=False)


def tasks_done(cluster):
    return cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_two_workers_share_the_tiles_and_find_the_local_formula(cluster, fit, unbroken, tiles_here):
    before = tasks_done(cluster)
    assert fit(scheduler=cluster.address) == unbroken
    assert not tiles_here
    assert [count - before[worker] > 5 for worker, count in tasks_done(cluster).items()] == [True, True]


def test_an_active_client_is_used_and_stays_open(cluster, sweep, survivors, tiles_here):
    with distributed.Client(cluster.address) as client:
        assert swept(sweep) == survivors
        assert client.submit(abs, -1).result() == 1
    assert not tiles_here


def test_a_default_discover_sends_its_folds(cluster, table, tmp_path, monkeypatch):
    table[["a", "b"]].head(30).assign(y=table.a / table.b).to_csv(tmp_path / "table.csv", index=False)
    local = json.loads(command(tmp_path, "--json", "--jobs", "1").stdout)
    monkeypatch.setattr(heldout, "select", lambda *_: pytest.fail("a fold ran in this process"))
    before = sum(tasks_done(cluster).values())
    remote = json.loads(command(tmp_path, "--json", "--scheduler", cluster.address).stdout)
    # Five folds and the baselines.
    assert sum(tasks_done(cluster).values()) - before == 6
    for name in ("formula", "heldout_error", "baselines"):
        assert remote[name] == local[name] is not None


def test_workers_share_the_restarts_and_find_the_local_formula(cluster):
    X = np.random.default_rng(0).uniform(1, 3, (40, 3))
    options, before = {"effort": 9, "depth": 1, "max_terms": 2, "n_jobs": 1}, tasks_done(cluster)
    here, there = (
        FormulaRegressor(scheduler=address, **options)
        .fit(X[:, :2], np.sin(3 * X[:, 0]) + X[:, 2] / 9)
        .formula_
        for address in (None, cluster.address)
    )
    assert here == there
    assert all(count > before[worker] for worker, count in tasks_done(cluster).items())


def test_a_worker_that_builds_other_candidates_is_not_trusted(cluster, sweep, survivors, monkeypatch):
    monkeypatch.setattr(parcels, "layout", lambda sweep: "that of another release")
    with pytest.warns(UserWarning, match="takes over .* same versions"):
        assert swept(sweep, scheduler=cluster.address) == survivors


def test_workers_killed_midway_change_no_formula(fit, unbroken, sweep, survivors, tiles_here, monkeypatch):
    with start(2) as cluster:
        results, merged = [], spans.merged

        def killing(*arguments):
            results.append(None)
            if len(results) == 2:
                cluster.workers.pop().kill()
            return merged(*arguments)

        monkeypatch.setattr("formulab.proposers.sums.sharing.merged", killing)
        assert fit(scheduler=cluster.address) == unbroken
        assert len(cluster.client.nthreads()) == 1
        assert not tiles_here

        results.clear()
        with pytest.warns(UserWarning, match="takes over .* no workers"):
            assert swept(sweep, scheduler=cluster.address) == survivors
        assert 0 < len(tiles_here) < len(sweep.tiles)


@pytest.mark.parametrize("listens", [True, False])
def test_a_silent_scheduler_is_an_error_before_any_search(listens, table, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 0.5)
    table.to_csv(tmp_path / "table.csv", index=False)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address, started = f"tcp://127.0.0.1:{silent.getsockname()[1]}", time.monotonic()
        result = command(tmp_path, "--scheduler", address)
    assert result.exit_code == 2
    assert f"no Dask scheduler answered at {address}" in result.stderr
    assert "..." not in result.stderr
    assert time.monotonic() - started < 10


def test_a_scheduler_that_is_lost_later_costs_no_search(cluster, sweep, survivors, monkeypatch):
    resources = Resources(Settings(scheduler=cluster.address))

    async def gone(address):
        raise ConnectionRefusedError

    monkeypatch.setattr(connection, "_greet", gone)
    with pytest.warns(UserWarning, match="no longer answers"), resources.spent():
        assert sweep.survivors(Sharing(resources)) == survivors


@pytest.mark.parametrize("address", ["", "pigeon://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_a_malformed_address_is_named(address, fit):
    with pytest.raises(FormulabError, match="as a scheduler's address"):
        fit(scheduler=address)


def test_a_scheduler_without_dask_says_what_to_install(fit, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(FormulabError, match=r"pip install .dask\[distributed\]"):
        fit(scheduler="tcp://127.0.0.1:1")


def test_a_local_search_imports_no_dask():
    script = """
import sys, pandas, formulab
formulab.discover(pandas.DataFrame({"x": range(1, 9), "y": range(2, 18, 2)}), "y", cv=0)
sys.exit("dask" in sys.modules or "distributed" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("centre", [None, (variable("a") * variable("b"),)])
def test_parcels_rebuild_a_sweep_without_its_pool(sweep, centre):
    sweep = replace(sweep, region=sweep.region.space.around(centre)) if centre else sweep
    screen, span = Screen(sweep, np.float64), range(len(sweep.tiles) - 5, len(sweep.tiles))
    sent = cloudpickle.dumps((parcels.space_parcel(sweep.region.space), parcels.sweep_parcel(screen)))
    opened = cloudpickle.loads(sent)
    np.testing.assert_array_equal(parcels.screen_span(span, *opened), spans.screened(screen, span))
    assert max(len(sent), len(cloudpickle.dumps(opened))) < sweep.pool.values.nbytes / 20
