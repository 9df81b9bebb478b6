"""Which shape a descriptor is. Its x and its constants may be any parts."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, lru_cache
from typing import TypeAlias, cast

from descriptors.operators import ADD, DECAY, EXP, POWER, SUBTRACT
from descriptors.tree import Call, Descriptor, Name, Node, Number, walk

from ..formula.binding import bound
from .catalogue import SHAPES, Shape

Parts: TypeAlias = dict[str, Node | Fraction]


@cache
def _patterns() -> list[tuple[Shape, Node]]:
    """The largest first, since a Gaussian is also an exponential of something."""
    patterns = [(s, bound(s.tree, {name: Name(name) for name in ("x", *s.constants)})) for s in SHAPES]
    return sorted(patterns, key=lambda pair: -sum(1 for _ in walk(pair[1])))


@lru_cache(maxsize=2**14)
def recognised(descriptor: Descriptor) -> tuple[Shape, Parts] | None:
    """The shape, and what stands for each of its names. At least one constant is a fitted number."""
    if isinstance(descriptor, Call) and descriptor.operator is DECAY:
        inner = descriptor.arguments[0]
        if isinstance(inner, Call) and inner.function == "/":
            descriptor = EXP(-inner.arguments[0] / inner.arguments[1])
    for shape, pattern in _patterns() if isinstance(descriptor, Call) else ():
        parts: Parts = {}
        if _matches(pattern, descriptor, parts) and isinstance(x := parts["x"], Node) and x.names:
            constants = [parts[name] for name in shape.constants]
            if any(isinstance(part, Number) and part.coefficient for part in constants):
                return shape, parts
    return None


def merely_ends(descriptor: Descriptor) -> bool:
    """Whether it is a shape that falls to zero where it stops being defined, as at a critical point."""
    found = recognised(descriptor)
    return found is not None and isinstance(power := found[1].get("p"), Fraction) and power > 0


def shapes_in(descriptor: Descriptor) -> Iterator[tuple[Shape, Node]]:
    """The outermost shapes, each with its x."""
    if found := recognised(descriptor):
        yield found[0], cast("Node", found[1]["x"])
    elif isinstance(descriptor, Call):
        for argument in descriptor.arguments:
            yield from shapes_in(argument)


def _matches(pattern: Node, node: Node, parts: Parts) -> bool:
    if isinstance(pattern, Name):
        return parts.setdefault(pattern.name, node) == node
    if not (isinstance(pattern, Call) and isinstance(node, Call)):
        return isinstance(pattern, Number) and isinstance(node, Number) and pattern.value == node.value
    last = pattern.arguments[-1]
    if pattern.operator is POWER and isinstance(last, Name) and (exponent := node.operator.exponent):
        return parts.setdefault(last.name, exponent) == exponent and _matches(
            pattern.arguments[0], node.arguments[0], parts
        )
    # A negative constant turns the sign before it.
    is_shift = isinstance(last, Name) and {pattern.operator, node.operator} == {ADD, SUBTRACT}
    return (pattern.operator is node.operator or is_shift) and all(
        _matches(*pair, parts) for pair in zip(pattern.arguments, node.arguments, strict=True)
    )
