"""From a data set and settings to the selector that serves them."""

from __future__ import annotations

from .dataset import Dataset
from .errors import FormulabError
from .fitting.loss import LOSSES, one_target
from .formula.own import check_own
from .outcome import Progress, Selection
from .search.operators import check_bars
from .search.sample import distinct
from .settings import Settings
from .table.names import find_name


def select(data: Dataset, settings: Settings, progress: Progress | None = None) -> Selection:
    """The best model of each size, and the one to recommend."""
    _check(data, settings)
    progress = progress or (lambda step, share: None)
    if any(target.classes for target in data.targets) and settings.method == "subset":
        from .search.classes import select_classes

        return select_classes(data, settings, progress)
    if settings.method == "lasso":
        from .lasso.selector import select_lasso

        # Copies of a row would sit on both sides of its folds.
        return select_lasso(distinct(data) if data.groups is None else data, settings, progress)
    from .search.selector import select_subset

    return select_subset(data, settings, progress)


def _check(data: Dataset, settings: Settings) -> None:
    check_bars(settings)
    if len(data.targets) > 1 and (labels := [target.name for target in data.targets if target.classes]):
        raise FormulabError(f"{labels[0]!r} holds classes, so it cannot share a search with other targets")
    for task in range(len(data.targets) * (not data.targets[0].classes)):
        LOSSES[settings.loss].check(one_target(data, task))
    for name in sorted(settings.asked_for):
        find_name(name, data.inputs, "input")
    if settings.max_terms is not None and len(settings.force) > settings.max_terms:
        raise FormulabError(
            f"{len(settings.force)} terms are forced, but at most {settings.max_terms} are allowed"
        )
    check_own(settings.operators, (*settings.force, *settings.descriptors), data.units)
