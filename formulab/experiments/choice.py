"""The selection for any table: one formula, or one form with constants for each experiment."""

from __future__ import annotations

from .. import selection
from ..dataset import Dataset
from ..outcome import Progress, Selection
from ..settings import Settings


def select(data: Dataset, settings: Settings, progress: Progress | None = None) -> Selection:
    return selection.select(data, settings, progress)
