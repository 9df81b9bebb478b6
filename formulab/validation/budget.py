"""How the final search and the folds share the cores and the time limit."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace

from joblib import effective_n_jobs

from ..settings import Settings

# Seconds. Rather than give each search less than this, the validation is left unfinished.
_LEAST_SHARE = 2.0


@dataclass(frozen=True)
class Budget:
    """Every search gets the same time, so that the folds repeat what found the formula.

    Attributes:
        workers: The processes beside this one.
        threads: The cores for each search.
        share: The seconds for each search.
        deadline: On the clock of `time.time`, which the machines of a cluster share.
    """

    workers: int
    threads: int
    share: float = math.inf
    deadline: float = math.inf

    @staticmethod
    def of(settings: Settings, folds: int) -> Budget:
        cores, searches = effective_n_jobs(settings.n_jobs or -1), folds + 1
        processes = min(cores, searches)
        budget = Budget(processes - 1, cores // processes)
        if (seconds := settings.max_seconds) is None:
            return budget
        # One more round leaves time for the baselines, and for workers to start.
        rounds = math.ceil(searches / processes) + bool(folds)
        share = max(seconds / rounds, min(seconds, _LEAST_SHARE))
        return replace(budget, share=share, deadline=time.time() + seconds)

    @property
    def left(self) -> float:
        return max(self.deadline - time.time(), 0.0)

    def for_search(self, settings: Settings) -> Settings:
        """The settings of a search that starts now."""
        seconds = None if settings.max_seconds is None else min(self.share, self.left)
        return replace(settings, n_jobs=self.threads, max_seconds=seconds)
