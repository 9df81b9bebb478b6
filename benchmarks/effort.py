"""What a longer search finds, and how it gains from a second core or worker."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from formulab import FormulaRegressor

from . import curves, laws
from .cluster import loopback
from .common import Figure, in_processes, parts, show, timed
from .recovery import Outcome

EFFORT, SHARED_EFFORT = 10, 40


def _found(outcomes: list[Outcome]) -> str:
    found, seconds = sum(one.is_found for one in outcomes), sum(one.seconds for one in outcomes)
    return f"{found} of {len(outcomes)}, in {seconds:.0f} s of CPU"


def laws_found() -> Iterator[Figure]:
    """Only the laws that the default misses are searched again."""
    for part, every in parts(list(laws.problems("laws.csv").values())).items():
        default = in_processes(laws.attempt, every)
        missed = [(law, one) for law, one in zip(every, default, strict=True) if not one.is_found]
        longer = in_processes(partial(laws.attempt, effort=EFFORT), [law for law, _ in missed])
        yield Figure(
            f"Missed laws that effort {EFFORT} finds: {part}",
            _found(longer),
            f"effort 1: {_found([one for _, one in missed])}",
        )


def _fit(**options: object) -> tuple[float, str]:
    X, y = curves.noisy(laws.problems("curves.csv")["moving_peak"])
    seconds, model = timed(
        lambda: FormulaRegressor(effort=SHARED_EFFORT, **options).fit(X, pd.Series(y, name="y"))
    )
    return seconds, model.formula_.text()


def _on_workers(count: int) -> tuple[float, str]:
    with loopback(count) as cluster:
        return _fit(n_jobs=1, scheduler=cluster.address)


def gains() -> list[Figure]:
    runs = {"cores": [_fit(n_jobs=1), _fit(n_jobs=2)], "Dask workers": [_on_workers(1), _on_workers(2)]}
    formulas = {formula for pair in runs.values() for _, formula in pair}
    same = "the same formula" if len(formulas) == 1 else "DIFFERENT FORMULAS"
    return [
        Figure(
            f"Effort {SHARED_EFFORT} on two {kind}",
            f"{two:.1f} s: {one / two:.2f} times as fast; {same}",
            f"one: {one:.1f} s",
        )
        for kind, ((one, _), (two, _)) in runs.items()
    ]


def run() -> list[Figure]:
    return [*laws_found(), *gains()]


if __name__ == "__main__":
    show(run())
