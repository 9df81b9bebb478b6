"""The size of a pool, counted from units alone."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from .grammar import FIRST, Grammar, Rule
from .operators import signature
from .tree import Descriptor
from .units import Unit

# Members of one series with the same unit and number of operators are counted together.
_Kind = tuple[str, Unit, int]


def count_candidates(descriptors: Sequence[Descriptor], grammar: Grammar) -> int:
    """The descriptors that `grammar` makes from `descriptors`, repeats included."""
    kinds: Counter[_Kind] = Counter((FIRST, member.unit, member.complexity) for member in descriptors)
    for position, series in enumerate(grammar, start=1):
        made: Counter[_Kind] = Counter()
        for rule in series.rules:
            last = position == len(grammar)
            for operands, count in _combinations(rule, _merged(kinds, rule) if last else kinds):
                complexity = 1 + sum(kind[2] for kind in operands)
                found = signature(rule.operator, *(kind[1] for kind in operands))
                if found and complexity <= (series.max_complexity or complexity):
                    made[series.name, found[0], complexity] += count
        kinds += made
    return kinds.total()


def _merged(kinds: Counter[_Kind], rule: Rule) -> Counter[_Kind]:
    """Nothing draws on the last series, so units that an operator does not check need not be told apart."""
    if rule.operator.takes != "any":
        return kinds
    merged: Counter[_Kind] = Counter()
    for (series, _, complexity), count in kinds.items():
        merged[series, Unit(), complexity] += count
    return merged


def _combinations(rule: Rule, kinds: Counter[_Kind]) -> Iterator[tuple[tuple[_Kind, ...], int]]:
    classes: dict[object, list[_Kind]] = {}
    for kind in kinds:
        classes.setdefault(rule.operator.takes == "any" or kind[1].dimension, []).append(kind)
    seen = set()
    for alike in classes.values():
        for operands in itertools.product(*([k for k in alike if k[0] in names] for names in rule.operands)):
            count = math.prod(kinds[kind] for kind in operands)
            if rule.operator.symmetric:
                if operands[::-1] in seen:
                    continue
                seen.add(operands)
                count = (count + kinds[operands[0]]) // 2 if operands[0] == operands[1] else count
            yield operands, count
