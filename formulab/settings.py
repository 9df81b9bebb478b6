"""What a user may say about a search. None means that it is chosen for them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from descriptors import Descriptor, Operator, variable

from .dataset import Dataset
from .errors import FormulabError, LimitError
from .fitting.loss import LOSSES, Loss
from .fitting.prototype import Prototype
from .formula.parser import parse_descriptor
from .requirements.parser import read_ranges, read_requirements, texts_of
from .tuning import TUNING

MAX_TERMS = 30
MAX_DEPTH = 3
MAX_EFFORT = 1000


@dataclass(frozen=True)
class Settings:
    """The options of a search.

    Attributes:
        max_terms: The most descriptors in all slots together. Intercepts are not counted.
        depth: The most layers of operators in a descriptor.
        method: "subset" or "lasso".
        loss: "auto" finds the noise; "robust" is for additive noise with heavy tails; or one of `LOSSES`.
        complexity_penalty: Scales the price of complexity. 0 asks for the plain best fit.
        max_seconds: After this long, the search returns the best so far.
        n_jobs: Cores to use. The result does not depend on it.
        prototype: The outer shape whose slots the search fills.
        force: Terms that every formula holds.
        bar: Names of operators that no term may use.
        operators: The user's own operators, beside the built-in ones.
        descriptors: The user's own descriptors, which the search treats as it does the inputs.
        scheduler: The address of a Dask scheduler. Left out, an active Dask client is used if there is one.
        checkpoint: A folder in which a long search saves its progress, and from which it resumes.
        require: What the formula must do, such as "y increasing in x".
        over: Where it must do it, such as "x = 0..20". A mapping such as {"x": (0, 20)} becomes such texts.
        effort: How many searches to run, each on another view of the table.
    """

    max_terms: int | None = None
    depth: int | None = None
    method: str = "subset"
    loss: str = "auto"
    complexity_penalty: float | None = None
    max_seconds: float | None = None
    n_jobs: int | None = None
    prototype: Prototype | None = None
    force: tuple[Descriptor, ...] = ()
    bar: tuple[str, ...] = ()
    operators: tuple[Operator, ...] = ()
    descriptors: tuple[Descriptor, ...] = ()
    scheduler: str | None = None
    checkpoint: str | Path | None = None
    require: tuple[str, ...] = ()
    over: tuple[str, ...] = ()
    effort: int = 1

    @staticmethod
    def for_data(data: Dataset, **options: Any) -> Settings:
        """Settings whose prototype, forced terms and descriptors may be text in the data's column names."""
        for name in {"force", "bar", "operators", "descriptors"} & set(options):
            given = options[name]
            options[name] = (
                tuple(given) if isinstance(given, list | tuple | set) else (given,) if given else ()
            )
        own = [operator for operator in options.get("operators", ()) if isinstance(operator, Operator)]
        if isinstance(options.get("prototype"), str):
            options["prototype"] = Prototype.parse(options["prototype"], data.units, own)
        columns = [variable(name, unit) for name, unit in data.units.items()]
        for name in {"force", "descriptors"} & set(options):
            options[name] = tuple(
                parse_descriptor(d, columns, own) if isinstance(d, str) else d for d in options[name]
            )
        settings = Settings(**options)
        read_requirements(settings.require, data)
        read_ranges(settings.over, data)
        return settings

    @property
    def penalty(self) -> float:
        return TUNING.penalty if self.complexity_penalty is None else self.complexity_penalty

    @property
    def first_loss(self) -> Loss:
        """The loss of a search before anything is known of the noise."""
        return LOSSES.get(self.loss, LOSSES["absolute"])

    @property
    def is_curve_fit(self) -> bool:
        """Whether the user gave the whole form, and only its constants are sought."""
        return self.prototype is not None and self.max_terms == 0

    @property
    def asked_for(self) -> set[str]:
        """The columns that the user's forced terms and own descriptors read."""
        return {name for descriptor in (*self.force, *self.descriptors) for name in descriptor.names}

    def __post_init__(self) -> None:
        for name in ("require", "over"):
            object.__setattr__(self, name, texts_of(getattr(self, name), name))
        if self.over and not self.require:
            raise FormulabError("`over` says where the requirements hold, but there are none")
        for name, choices in (("method", ("subset", "lasso")), ("loss", ("auto", *LOSSES, "robust"))):
            if getattr(self, name) not in choices:
                raise FormulabError(f"{name} must be {' or '.join(choices)}, not {getattr(self, name)!r}")
        _check("the number of terms", self.max_terms, Integral, MAX_TERMS)
        _check("the depth", self.depth, Integral, MAX_DEPTH)
        _check("the complexity penalty", self.complexity_penalty, Real)
        _check("the time limit", self.max_seconds, Real)
        _check("the effort", self.effort, Integral, MAX_EFFORT)
        if not self.effort or (self.effort > 1 and self.method == "lasso"):
            raise FormulabError(
                "the effort must be 1 or more, and 1 for the LASSO, which has nothing more to try"
            )
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise FormulabError(
                f"the number of jobs must be a whole number other than 0, not {self.n_jobs!r}"
            )


def _check(what: str, value: float | None, kind: type, limit: float = math.inf) -> None:
    if value is None:
        return
    if not isinstance(value, kind) or not 0 <= value < math.inf:
        number = "whole number" if kind is Integral else "number"
        raise FormulabError(f"{what} must be a {number}, 0 or more, not {value!r}")
    if value > limit:
        raise LimitError(f"{what} is {value}, past the limit of {limit}")
