"""A sweep's tiles among threads or a cluster's workers, with a long sweep's progress saved on the way."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from descriptors.arrays import Array
from descriptors.blocks import Block

from ...parallel.checkpoint import digest
from ...parallel.cluster import UnavailableError
from ...parallel.resources import Resources
from .parcels import screen_span, space_parcel, sweep_parcel
from .spans import by_tile, cut, is_long, layout, merged, no_finds, screened
from .sweep import Screen

# Fewer tiles than this are done before threads have started.
_SHARED_FROM = 8
# Raise this when a screen's scores change their meaning.
_FORMAT = 3


class Sharing:
    """A `Mapper` that uses the search's cores, cluster and checkpoint."""

    def __init__(self, resources: Resources) -> None:
        self.resources = resources

    def __call__(self, screen: Callable[[Block], Array], tiles: Sequence[Block]) -> Iterator[Array]:
        if not (isinstance(screen, Screen) and is_long(screen.sweep)):
            return self.resources.map(screen, tiles, _SHARED_FROM)
        checkpoint, done, best = self.resources.checkpoint, 0, no_finds(screen.sweep)
        key = sweep_key(screen) if checkpoint.folder else ""
        if (saved := checkpoint.load(key)) is not None:
            done, best = int(saved[0]), saved[1:].reshape(*best.shape[:-1], -1)
        try:
            for span, finds in self._spans(screen, done):
                done, best = span.stop, merged(screen.sweep, [best, finds])
                checkpoint.note(key, np.r_[done, best.ravel()])
        except KeyboardInterrupt:
            self.resources.interrupted = True
        checkpoint.save()
        return by_tile(best, done)

    def _spans(self, screen: Screen, done: int) -> Iterator[tuple[range, Array]]:
        """The finds after the first `done` tiles: from the cluster while it delivers, and then from here."""
        resources, space = self.resources, screen.sweep.region.space
        if resources.cluster is not None and done < len(screen.sweep.tiles):
            with suppress(UnavailableError):
                spans = cut(screen.sweep, done, resources.cluster.cores())
                parcels = {
                    "table": resources.cluster.post(space_parcel(space), once_for=space.layers.pool),
                    "sweep": resources.cluster.post(sweep_parcel(screen)),
                }
                results = resources.cluster.map(screen_span, spans, resources.is_over, **parcels)
                for span, finds in zip(spans, results, strict=False):
                    done = span.stop
                    yield span, finds
                return
        spans = cut(screen.sweep, done, resources.threads)
        yield from zip(spans, resources.map(partial(screened, screen), spans), strict=False)


def sweep_key(screen: Screen) -> str:
    """A hash of all that the result depends on. Settings enter by their effects, so the cores may change."""
    sweep, fit = screen.sweep, screen.sweep.fit
    space, pool = sweep.region.space, sweep.pool
    return digest(
        (_FORMAT, layout(sweep), screen.precision.__name__),
        (sweep.held, sweep.keep, float(sweep.evidence), float(sweep.penalty)),
        [str(own.expr) for own in space.settings.operators],
        *(pool.columns[name] for name in sorted(pool.columns)),
        pool.values.sum(axis=1),
        pool.scales,
        *sweep.prices,
        fit.problem.target,
        fit.problem.weights,
        fit.basis,
        fit.coefficients,
    )
