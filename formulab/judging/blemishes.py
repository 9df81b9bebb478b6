"""What a referee would query in a formula. However many the rows, each must cut the error by some percent."""

from __future__ import annotations

from functools import lru_cache

from descriptors.tree import Call, Descriptor, Node, walk

from ..fitting.model import Model
from ..fitting.prototype import PLAIN
from ..shapes.recognition import recognised

_KINKS = ("abs", "|a-b|", "max", "min", "step")
_ARITHMETIC = ("+", "-", "*", "/", "1+", "1-")
_LARGEST_PLAIN_POWER = 4


def is_function(node: Descriptor) -> bool:
    """Whether it applies something other than arithmetic and powers."""
    return isinstance(node, Call) and node.operator.exponent is None and node.function not in _ARITHMETIC


def is_nested(node: Descriptor) -> bool:
    return is_function(node) and sum(map(is_function, walk(node))) > 1


def _is_power_law(node: Descriptor) -> bool:
    """Whether it is a product of powers of inputs, whose exponents may be any."""
    return all(
        not isinstance(part, Call) or part.function in "*/" or part.operator.exponent for part in walk(node)
    )


def is_known_product(node: Descriptor) -> bool:
    """Whether it is a power law, or a product of powers and shapes of which each has its own inputs."""
    if _is_power_law(node):
        return True
    if found := recognised(node):
        return isinstance(x := found[1]["x"], Node) and not isinstance(x, Call) and not blemishes(node)
    if not (isinstance(node, Call) and node.function == "*"):
        return False
    first, second = node.arguments
    return not first.names & second.names and is_known_product(first) and is_known_product(second)


def is_pure_product(model: Model) -> bool:
    """Whether the whole formula is a known product, which is then as familiar as any shape."""
    return model.prototype == PLAIN and len(model.terms) == 1 and is_known_product(model.terms[0].descriptor)


@lru_cache(maxsize=2**14)
def blemishes(node: Descriptor) -> int:
    """Its kinks, odd exponents and functions of functions. Those that make up a known shape do not count."""
    if not isinstance(node, Call):
        return 0
    if found := recognised(node):
        return sum(
            blemishes(part) + is_function(part) for part in found[1].values() if isinstance(part, Node)
        )
    exponent = node.operator.exponent
    is_odd = exponent is not None and (exponent.denominator > 2 or abs(exponent) > _LARGEST_PLAIN_POWER)
    return (is_odd or node.function in _KINKS) + is_nested(node) + sum(map(blemishes, node.arguments))
