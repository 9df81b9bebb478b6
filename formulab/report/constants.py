"""The constants and χ², as the summary and the report show them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from ..formula.infix import digits
from ..formula.text import error_digits
from ..validation.constants import Constant, Goodness


def shortened(constants: Sequence[Constant], most: int) -> tuple[list[Constant], str]:
    """Those of the first `most` experiments, and a sentence if there are more."""
    seen, shown = Counter[str](), []
    for constant in constants:
        seen[constant.name] += 1
        shown += [constant] * (seen[constant.name] <= most)
    count = max(seen.values(), default=0)
    return shown, f"Of {count:,} experiments, the first {most} are shown." * (count > most)


def value_text(constant: Constant) -> str:
    """With zeros up to the place of its error."""
    if not math.isfinite(constant.value):
        return "undefined"
    text = digits(constant.value)
    places = -math.floor(math.log10(constant.error)) if constant.error else 0
    is_short = "e" not in text and len(text.partition(".")[2]) < places <= 9
    return f"{constant.value:.{places}f}" if is_short else text


def error_text(constant: Constant) -> str:
    return "not determined" if constant.error is None else f"± {error_digits(constant.error)}"


def goodness_text(goodness: Goodness) -> str:
    chi2 = f"{goodness.chi2:,.1f}" if 1 <= goodness.chi2 < 1e7 else f"{goodness.chi2:.3g}"
    text = f"χ² = {chi2} on {goodness.dof:,} degree{'s' * (goodness.dof != 1)} of freedom"
    if goodness.dof < 1:
        return text
    return f"{text} (p {'< 0.001' if goodness.chance < 0.001 else f'= {goodness.chance:.2g}'})"
