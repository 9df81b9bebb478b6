"""A product with one shape for each input, as a rate is a saturation times an Arrhenius factor.

In the logarithm it is a sum, so the factors can be chosen in turn, each beside the others (backfitting).
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Call, Name, Node

from ...fitting.problem import LinearProblem
from ...fitting.projection import Projection
from ...fitting.solver import finite, solve_linear
from ...tuning import TUNING
from .edits import promised
from .parts import Parts
from .sketch import Sketch, Sketchbook
from .textbook import log_linear, scaled, stretched


class Products:
    """With its weights, a residual of the target's logarithm is about that of the target."""

    def __init__(self, book: Sketchbook, catalogue: Parts) -> None:
        self.book, self.catalogue = book, catalogue
        self.usable = np.sign(np.median(book.true)) * book.true > 0
        self.weights = self.usable * book.weights * np.abs(book.true)
        self.target = finite(np.log(np.abs(book.true))) * self.weights

    def best(self, names: list[str]) -> Sketch | None:
        """Starts from a power law in the inputs of these `names`, and exchanges one factor at a time."""
        if len(names) < 2 or self.usable.mean() < 0.9:
            return None
        columns = self.book.columns
        powers = {name: float(columns[name].min() <= 0) for name in names}
        _, *rates = solve_linear(self._design([stretched(columns[n], powers[n]) for n in names]), self.target)
        factors = [log_linear(self.book, n, powers[n], rate) for n, rate in zip(names, rates, strict=True)]
        best: Sketch | None = None
        for _ in range(TUNING.exchange_rounds):
            before = best
            for at, name in enumerate(names):
                ahead, behind = factors[:at], factors[at + 1 :]
                held = [finite(np.log(np.abs(other.evaluate(columns)))) for other in (*ahead, *behind)]
                for factor in (*self._plain(name, held), *self._shapes(name, held)):
                    sketch = self.book.consider(scaled(self.book, *ahead, factor, *behind))
                    if sketch and (best is None or sketch.score < best.score):
                        best = sketch
                if best and isinstance(best.tree, Call):
                    factors = list(best.tree.arguments[1:])
            if best is before:
                break
        return best

    def _design(self, logs: list[Array]) -> Array:
        return np.array([np.ones(len(self.target)), *logs]) * self.weights

    def _plain(self, name: str, held: list[Array]) -> Iterator[Node]:
        """The input itself, and the factors whose one constant a linear fit gives."""
        yield Name(name)
        for power in (0.0, 1.0, -1.0) if (values := self.book.columns[name]).min() > 0 else (1.0,):
            rate = solve_linear(self._design([*held, stretched(values, power)]), self.target)[-1]
            yield log_linear(self.book, name, power, rate)

    def _shapes(self, name: str, held: list[Array]) -> Iterator[Node]:
        """Those whose logarithms explain most beside the `held` columns. A guess may be off by a power."""
        parts, (positive, logs, squares) = self.catalogue, self.catalogue.logs
        own = np.array([read == {name} for read in parts.reads])[parts.family[positive]]
        problem = LinearProblem({}, self.target[None], self.weights[None, None], np.arange(len(self.target)))
        fit = Projection(problem, np.array([np.ones(len(self.target)), *held]), [0] * (1 + len(held)))
        costs = np.full(len(parts.values), np.inf)
        if own.any() and fit.is_determined:
            costs[positive[own]] = promised(self.book, fit, [0], logs[own], squares[own])[0]
        return map(parts.tree, parts.best_of_families(costs + parts.prices, TUNING.exchanges))
