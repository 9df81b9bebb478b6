"""The search's speed on the octet binaries, and its judgement on noise and on the perovskite classes."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd

from benchmarks.common import Figure, reference, show, timed
from benchmarks.tables import load
from descriptors.descriptor import ONE
from formulab import FormulaClassifier, FormulaRegressor
from formulab.search.effort import Effort
from formulab.search.problem import LinearProblem
from formulab.search.projection import Projection
from formulab.search.space import Region, Space
from formulab.search.sweep import Sweep
from formulab.settings import Settings
from formulab.table.prepare import from_arrays

# Of all candidates, those whose fingerprint falls in this share of its range are compared.
SAMPLED = 1 / 256


def best_fit() -> Figure:
    X, y, _ = load("octet_binaries")
    seconds, model = timed(lambda: FormulaRegressor(max_terms=3, complexity_penalty=0, n_jobs=1).fit(X, y), 2)
    error = np.sqrt(np.mean((model.predict(X) - y) ** 2))
    beside = "SISSO 0.0725 eV in 10.1 s (another run)"
    return Figure("Plain best fit of 3 terms, training RMSE", f"{error:.4f} eV in {seconds:.1f} s", beside)


def distinct(region: Region) -> float:
    """Estimates how many candidates differ by more than a factor, from their values on three made-up rows.

    Repeats share a fingerprint, so a sample chosen by fingerprint holds all the copies of what it holds.
    """
    pool, prints = region.pool, []
    rows = pool.probed[:, [-1, -2, -3]]
    for tile in (tile for block in region.blocks if block.is_rectangle for tile in block.tiles(512, 512)):
        if tile.operator.takes != "any":
            continue
        with np.errstate(all="ignore"):
            left, right = (rows[side].T for side in tile.operands)
            values = tile.operator.evaluate(left[:, :, None], right[:, None])
            first, second = np.log(np.abs(values[:2] / values[2])).reshape(2, -1)
        chosen = first * 1e3 % 1 < SAMPLED
        prints.append(np.round(first[chosen], 8) + 1j * np.round(second[chosen], 8))
    return len(np.unique(np.concatenate(prints))) / SAMPLED


def screening() -> list[Figure]:
    X, y, _ = load("octet_binaries")
    data = from_arrays(X, y)
    space = Space.of(data, Settings(max_terms=1, depth=3))
    problem = LinearProblem(data.columns, data.target.values[None], np.ones((1, 1, len(y))), data.blocks)
    sweep = Sweep(space.layers, Projection(problem, problem.evaluate(ONE)[None], [0]), 1, len(y), 1, 400)
    seconds = []
    for jobs in (1, 2):
        effort = Effort(Settings(n_jobs=jobs))
        with effort.spent():
            seconds.append(timed(lambda effort=effort: sweep.survivors(effort.map), 2)[0])
    count = distinct(space.layers)
    rate = f"{count / seconds[0] / 1e6:.0f} M/s ({space.layers.size / seconds[0] / 1e6:.0f} M/s with repeats)"
    return [
        Figure("Distinct descriptors screened, 82 rows, one core", rate, "SISSO 1.2 M/s (another run)"),
        Figure("The same on two cores", f"{seconds[0] / seconds[1]:.2f} times as fast"),
    ]


def planted() -> Figure:
    X, _, _ = load("octet_binaries")
    X.columns, headers = [header.split()[0] for header in X], X.columns
    y = 1 + 2 * (X.IP_A - X.EA_B) * X.rs_A / (X.rp_A + X.rp_B) ** 2
    seconds, model = timed(lambda: FormulaRegressor(max_terms=1, depth=3).fit(X.set_axis(headers, axis=1), y))
    exact = np.allclose(model.predict(X.to_numpy()), y, rtol=1e-9)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    result = f"{'exact' if exact else 'missed'}, in {seconds:.1f} s and {peak:.0f} MB"
    return Figure("A planted descriptor of five operators, depth 3", result)


def noise() -> Figure:
    randoms = [np.random.default_rng(seed) for seed in range(100, 160)]
    inputs = [
        random.normal(size=(50, 7)) if k % 2 else random.uniform(1, 5, (50, 7))
        for k, random in enumerate(randoms)
    ]
    models = [
        FormulaRegressor().fit(X, random.normal(size=50)) for X, random in zip(inputs, randoms, strict=True)
    ]
    constant = sum(model.formula_.terms == 0 for model in models)
    return Figure("Pure noise, 50 rows of 7 inputs: a constant", f"{constant} of {len(models)}")


def perovskites() -> Figure:
    table = pd.read_csv(reference() / "benchmarks" / "tables" / "perovskite_stability.csv")
    X, train = table.select_dtypes("number"), table["split"] == "train"
    y = X.pop("is_perovskite")
    right = FormulaClassifier(max_terms=3).fit(X[train], y[train]).score(X[~train], y[~train])
    return Figure("Perovskites, 3 terms: test rows right", f"{right:.1%}", "Bartel's factor 94.0%")


def run() -> list[Figure]:
    # In a process of its own, so that the peak of memory is that search's.
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        deep = process.submit(planted).result()
    return [best_fit(), *screening(), deep, noise(), perovskites()]


if __name__ == "__main__":
    show(run())
