"""From a data set and settings to the selector that serves them."""

from __future__ import annotations

from .dataset import Dataset
from .errors import FormulabError
from .fitting.loss import LOSSES
from .outcome import Progress, Selection
from .search.operators import check_bars
from .settings import Settings


def select(data: Dataset, settings: Settings, progress: Progress | None = None) -> Selection:
    """The best model of each size, and the one to recommend."""
    _check(data, settings)
    progress = progress or (lambda step, share: None)
    if settings.method == "lasso":
        from .lasso.selector import select_lasso

        return select_lasso(data, settings, progress)
    from .search.selector import select_subset

    return select_subset(data, settings, progress)


def _check(data: Dataset, settings: Settings) -> None:
    check_bars(settings)
    LOSSES[settings.loss].check(data)
    if settings.max_terms is not None and len(settings.force) > settings.max_terms:
        raise FormulabError(
            f"{len(settings.force)} terms are forced, but at most {settings.max_terms} are allowed"
        )
