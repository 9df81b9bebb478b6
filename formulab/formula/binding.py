"""A written tree bound to columns with units: a descriptor, of the operators that a search would use."""

from __future__ import annotations

from collections.abc import Mapping

import sympy

from descriptors.operators import ADD, DISTANCE, MULTIPLY, POWER, SUBTRACT
from descriptors.tree import Call, Descriptor, Name, Node, Number, as_descriptor, constant, walk

from ..errors import LimitError
from .arithmetic import signed
from .program import constant_value

MAX_TERM_PARTS = 200
MAX_EXPONENT = 100


def bound(tree: Node, columns: Mapping[str, Descriptor]) -> Descriptor:
    """Raises a DimensionError where the units of `columns` do not allow `tree`."""
    if sum(1 for _ in walk(tree)) > MAX_TERM_PARTS:
        raise LimitError(f"the term is past the limit of {MAX_TERM_PARTS} parts")

    def build(node: Node) -> Descriptor:
        match node:
            case Name(name):
                return columns[name]
            case Number(value, unit):
                whole = value.is_integer() and abs(value) <= 1000 and not unit.powers
                return node if whole or node.coefficient or not value else constant(value, unit)
            case Call("+" | "*" as function, (first, *rest)):
                result = build(first)
                for argument in rest:
                    minus, size = signed(argument) if function == "+" else (False, argument)
                    operator = SUBTRACT if minus else ADD if function == "+" else MULTIPLY
                    result = operator(result, build(size))
                return result
            case Call("^", (base, exponent)):
                fixed = constant_value(exponent)
                if fixed is not None and not abs(fixed) <= MAX_EXPONENT:
                    raise LimitError(f"the exponent {fixed:g} is past the limit of {MAX_EXPONENT}")
                return POWER(build(base), build(exponent)) if fixed is None else build(base) ** fixed
            case Call("abs", (Call("+", (first, second)),)) if signed(second)[0]:
                return DISTANCE(build(first), build(signed(second)[1]))
            case Call("pi"):
                return as_descriptor(sympy.pi)
            case Call("neg", (inner,)):
                return -build(inner)
            case Call("sqrt", (inner,)):
                return build(inner) ** 0.5
        assert isinstance(node, Call)
        return node.operator(*map(build, node.arguments))

    return build(tree)
