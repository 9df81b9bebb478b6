"""The last word on requirements and bounds: what may be returned, and what a reader must be told."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NoReturn

import numpy as np

from descriptors.tree import ONE

from .dataset import Dataset
from .errors import FormulabError
from .fitting.loss import Loss, one_target
from .fitting.model import Model, Models, each, one_or_several
from .formula.infix import quote
from .judging.front import Front
from .outcome import printed
from .requirements.hints import has_dimension_of, symmetric_leaves
from .requirements.kinds import Bounded, Purity, Requirement, Use, Value
from .requirements.mending import Mender
from .requirements.proof import Prover
from .requirements.rules import Rules
from .settings import Settings
from .tuning import TUNING


class Assurance:
    """Holds a search's formulas, as they will be printed, to the requirements on a fine grid."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        self.rules, self._settings = tuple(rules.fine for rules in Rules.of(data, settings)), settings
        self._verdicts: dict[Models, list[tuple[Requirement, bool | None]]] = {}
        # The user's terms may hold constants of their own, and a prototype's slots take the units it needs.
        given = (*data.variables, *settings.descriptors, *settings.force)
        for rules in self.rules if settings.prototype is None else ():
            for purity in rules.of_kind(Purity) * (not has_dimension_of(given, rules.unit)):
                raise FormulabError(
                    f"no formula meets '{purity.text}': no product of powers of the inputs has the dimension "
                    f"of {data.targets[rules.target].name!r} [{rules.unit}]. Add the missing quantity as a "
                    "column, or drop that requirement"
                )

    @property
    def settings(self) -> Settings:
        """Those of the search. The region is that of all rows, whichever of them it sees."""
        ranges = self.rules[0].region.ranges
        own = (*self._settings.descriptors, *symmetric_leaves(self.rules[0]))
        return replace(self._settings, over=ranges, descriptors=tuple(dict.fromkeys(own)))  # type: ignore[arg-type]

    def admitted(self, models: Models, data: Dataset, loss: Loss, is_result: bool = True) -> Models | None:
        """The models, with their constants moved if they must be; None if they fail even so.

        A proof is tried only for a result.
        """
        if not self.rules:
            return models
        kept = self._settings.force if len(self.rules) == 1 else None
        mended = [
            Mender(rules, kept).mended(model, one_target(data, rules.target), loss)
            for rules, model in zip(self.rules, each(models), strict=True)
        ]
        if None in mended:
            return None
        models = one_or_several([model for model in mended if model])
        formula = printed(models, data, loss, self.rules)
        if any(rules.broken_by(formula) for rules in self.rules):
            return None
        if not is_result:
            return models
        provers = [(rules, Prover(rules.tree_of(formula), rules)) for rules in self.rules]
        verdicts = [(one, prover.verdict(one)) for rules, prover in provers for one in rules.requirements]
        self._verdicts[models] = verdicts
        return None if any(verdict is False for _, verdict in verdicts) else models

    def notes(self, best: Models, front: Front, data: Dataset, loss: Loss, was_cut: bool) -> Iterator[str]:
        """`best` must have been admitted. A search that was cut short does not show what they cost."""
        if not self.rules:
            return
        verdicts = self._verdicts[best]
        unproved = [one for one, verdict in verdicts if not verdict]
        texts = {one.text for one in unproved}
        if proved := [one for one, _ in verdicts if one.text not in texts]:
            yield f"Proved for this formula{self._where(proved, best)}: {_listed(proved)}."
        if unproved:
            how = "at far points" if all(isinstance(one, Bounded) for one in unproved) else "on a grid"
            yield f"Checked only {how}{self._where(unproved, best)}: {_listed(unproved)}."
        if not was_cut:
            yield from self._cost(best, front, data, loss)

    def refuse(self, front: Front) -> NoReturn:
        every = [one for rules in self.rules for one in rules.requirements]
        broken = (front.closest and self._broken(front.closest.models)) or every
        others = [one for one in every if one.text not in {other.text for other in broken}]
        together = f" together with {_listed(others)}" if others else ""
        raise FormulabError(
            f"no formula was found that meets {_listed(broken)}{together}. Check that the requirements agree "
            "with each other and with any prototype, or narrow their region with `over`"
        )

    def _broken(self, models: Models, rules: Iterable[Rules] = ()) -> list[Requirement]:
        pairs = zip(rules or self.rules, each(models), strict=True)
        return [one for own, model in pairs for one in Mender(own, None).broken(model)]

    def _where(self, requirements: list[Requirement], best: Models) -> str:
        if all(isinstance(one, Bounded | Purity | Use | Value) for one in requirements):
            return ""
        first = each(best)[0]
        used = {*first.prototype.columns, *(name for term in first.terms for name in term.descriptor.names)}
        ranges = [
            f"{quote(name)} = {low:g}..{high:g}"
            for name, (low, high) in self.rules[0].region.ranges.items()
            if name in used
        ]
        return f", over {', '.join(ranges)}" if ranges else ""

    def _cost(self, best: Models, front: Front, data: Dataset, loss: Loss) -> Iterator[str]:
        """What they cost, if a formula that breaks them is better by more than chance."""
        closest = front.closest
        if closest is None or closest.score > front.best.score - TUNING.close:
            return
        if not (free := front.judge.refit(closest.models, data, loss)) or not (broken := self._broken(free)):
            return
        spans = {name: (float(x.min()), float(x.max())) for name, x in data.columns.items() if np.ptp(x)}
        narrow = [
            Rules(one.requirements, replace(one.region, ranges=one.region.ranges | spans), one.target)
            for one in self.rules
        ]
        # The rows say nothing of what lies beyond them.
        among_rows = [
            one
            for one in self._broken(free, narrow)
            if one in broken and not isinstance(one, Bounded | Value | Use | Purity)
        ]
        task = (among_rows or broken)[0].target or 0
        # The errors that are shown are those of the report, without the weights of the noise.
        rows = one_target(self.rules[task].region.data, task)
        with_them, without = (each(models)[task].error(rows, loss) for models in (best, free))
        if with_them > TUNING.dear * without:
            errors = (
                f"the {loss.metric(rows)} is {with_them:.3g}, against {without:.3g} "
                "for the best formula without requirements"
            )
            is_contradicted = among_rows and with_them > TUNING.contradiction * without
            start = "The data contradict {}" if is_contradicted else "The data speak against {}"
            yield f"{start.format(_listed(among_rows or broken))}: {errors}."


def bound_notes(model: Model) -> Iterator[str]:
    """Which of a prototype's constants end at a bound."""
    for term, value in zip(model.terms, model.coefficients.tolist(), strict=True):
        name = model.prototype.slots[term.slot]
        ends = model.prototype.bounds.get(name, ()) if term.descriptor == ONE else ()
        for side, end in zip(("lower", "upper"), ends, strict=False):
            if math.isclose(value, end, rel_tol=1e-9):
                yield (
                    f"The constant {quote(name)} ends at its {side} bound, {end:g}: the data would take it "
                    "further, so its standard error means little."
                )


def _listed(requirements: Iterable[Requirement]) -> str:
    return ", ".join(dict.fromkeys(f"'{one.text}'" for one in requirements))
