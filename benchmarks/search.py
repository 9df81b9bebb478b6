"""The search's speed on the octet binaries, and its judgement on noise and on the perovskite classes."""

import resource
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pandas as pd

from benchmarks.common import Figure, reference, show, timed
from benchmarks.tables import load
from descriptors.blocks import Block
from descriptors.operators import MULTIPLY
from descriptors.tree import ONE
from formulab import FormulaClassifier, FormulaRegressor
from formulab.fitting.problem import LinearProblem
from formulab.fitting.projection import Projection
from formulab.parallel.resources import Resources
from formulab.proposers.sums.sharing import Sharing
from formulab.proposers.sums.space import Region, Space
from formulab.proposers.sums.sweep import Sweep
from formulab.settings import Settings
from formulab.table.prepare import from_arrays

SAMPLED_ONE_IN = 64


def best_fit() -> Figure:
    X, y, _ = load("octet_binaries")
    seconds, model = timed(lambda: FormulaRegressor(max_terms=3, complexity_penalty=0, n_jobs=1).fit(X, y), 2)
    error = np.sqrt(np.mean((model.predict(X) - y) ** 2))
    beside = "SISSO 0.0725 eV in 10.1 s (another run)"
    return Figure("Plain best fit of 3 terms, training RMSE", f"{error:.4f} eV in {seconds:.1f} s", beside)


def distinct(region: Region) -> float:
    """Estimates how many candidates differ by more than a factor, from their values on a few rows.

    Repeats share a fingerprint, so a sample chosen by fingerprint holds all the copies of what it holds.
    """
    rows, prints = region.pool.values[:, ::11], []
    directions = np.random.default_rng(0).normal(size=(rows.shape[1], 3))
    for tile in (tile for block in region.blocks for tile in block.tiles(64, 512)):
        with np.errstate(all="ignore"):
            values = tile.operator.evaluate(*rows[tile.combinations()])
            projections = values @ directions
            first, second = np.log(np.abs(projections[:, :2] / projections[:, 2:])).T
            chosen = np.floor(first * 1e3) % SAMPLED_ONE_IN == 0
            prints.append(np.round(first[chosen], 7) + 1j * np.round(second[chosen], 7))
    return len(np.unique(np.concatenate(prints))) * SAMPLED_ONE_IN


def rates(region: Region, problem: LinearProblem) -> tuple[float, float, float]:
    """Candidates a second on one core, distinct ones a second, and the gain from a second core."""
    sweep = Sweep(
        region, Projection(problem, problem.evaluate(ONE)[None], [0]), 1, len(problem.blocks), 1, 400
    )
    seconds = []
    for jobs in (1, 2):
        resources = Resources(Settings(n_jobs=jobs))
        with resources.spent():
            seconds.append(timed(lambda resources=resources: sweep.survivors(Sharing(resources)), 2)[0])
    return region.size / seconds[0], distinct(region) / seconds[0], seconds[0] / seconds[1]


def screening() -> list[Figure]:
    X, y, _ = load("octet_binaries")
    data = from_arrays(X, y)
    space = Space.of(data, Settings(max_terms=1, depth=3))
    problem = LinearProblem(data.columns, data.target.values[None], np.ones((1, 1, len(y))), data.blocks)
    # Descriptors of atom A times descriptors of atom B: a layer in which no product repeats another.
    sides = []
    for other in "BA":
        uses = space.layers.pool.total(
            lambda given, other=other: any(n[-1] == other for n in given.names), lambda _: 0
        )
        sides.append(np.flatnonzero(uses == 0))
    regions = {
        "products of a descriptor of each atom": replace(
            space.layers, blocks=[Block(MULTIPLY, tuple(sides))]
        ),
        "the whole sweep of depth 3, all operators": space.layers,
    }
    figures = []
    for name, region in regions.items():
        all_rate, distinct_rate, gain = rates(region, problem)
        rate = (
            f"{distinct_rate / 1e6:.0f} M/s ({all_rate / 1e6:.0f} M/s with repeats); {gain:.2f}× on two cores"
        )
        figures.append(
            Figure(f"Distinct descriptors screened on one core: {name}", rate, "SISSO 1.2 M/s (another run)")
        )
    return figures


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
