"""What a result amounts to, in one sentence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..formula.formula import Formula
from ..judging.rivals import Doubt
from .heldout import Validation
from .terms import TermSummary

# A formula that keeps this share of a constant's error explains next to nothing.
_IDLE = 0.95
# Beyond this multiple of the best baseline's error, or this many rows to a residual, much is unexplained.
_BEHIND, _MISFIT = 2.0, 5.0
# Below this multiple, a formula is level with the best baseline.
_LEVEL = 1.25
# Beyond this multiple of the linear fit's error, that fit is itself a form to reckon with.
_OUTDONE = 1.02
# The weight from which a form stands out among its rivals.
_LEADING = 0.6


class Verdict(NamedTuple):
    kind: Literal["exact", "single", "several", "none"]
    text: str

    def __str__(self) -> str:
        return self.text


def verdict_on(
    formula: Formula, doubt: Doubt, validation: Validation | None, terms: Sequence[TermSummary], is_own: bool
) -> Verdict:
    """`is_own` says that the user gave the whole form, so that no other was tried."""
    errors = {name: score.error for name, score in validation.baselines.items()} if validation else {}
    heldout = validation.score.error if validation else 0.0
    if not formula.inputs:
        return Verdict("none", "No good formula: none that was tried does better than a constant.")
    if errors and heldout > _IDLE * errors["mean"]:
        return Verdict(
            "none", "No good formula: on held-out rows this one hardly beats a constant, if at all."
        )
    if doubt.is_exact:
        return Verdict("exact", "An exact law: it is short, and leaves no more than the table's rounding.")
    if doubt.dependence > _MISFIT and errors and heldout < _LEVEL * min(errors.values()):
        return Verdict(
            "several", "An approximation, one of several: it predicts about as well as any baseline."
        )
    if doubt.dependence > _MISFIT or (errors and heldout > _BEHIND * min(errors.values())):
        return Verdict(
            "none", "No law was found: this is an approximation, and it leaves misfit as well as noise."
        )
    if is_own:
        return Verdict("single", "Your form fits the rows down to their noise; no other form was tried.")
    is_shaky = bool(terms) and all(term.is_unstable for term in terms)
    is_outdone = heldout > _OUTDONE * errors.get("linear", heldout)
    if formula.weight >= _LEADING and not (formula.classes or doubt.is_contested or is_shaky or is_outdone):
        return Verdict("single", "The data single out this form among those that were tried.")
    return Verdict("several", "One of several forms that fit alike. They may part beyond the data.")
