"""A tree as a descriptor, made of the operators that a search uses wherever there is one."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import sympy

from descriptors.descriptor import Descriptor, as_descriptor, constant
from descriptors.operators import ADD, DISTANCE, DIVIDE, EXP, LOG, MULTIPLY, OPERATORS, SUBTRACT, Operator
from descriptors.units import Unit

from ..errors import LimitError
from .functions import FUNCTIONS
from .program import constant_value
from .tree import Call, Name, Node, Number, signed, walk

MAX_TERM_PARTS = 200
MAX_EXPONENT = 100


def to_descriptor(tree: Node, columns: Mapping[str, Descriptor]) -> Descriptor:
    if sum(1 for _ in walk(tree)) > MAX_TERM_PARTS:
        raise LimitError(f"the term is past the limit of {MAX_TERM_PARTS} parts")

    def build(node: Node) -> Descriptor:
        match node:
            case Name(name):
                return columns[name]
            case Number(value, unit):
                whole = value.is_integer() and abs(value) <= 1000 and not unit.powers
                return as_descriptor(int(value)) if whole else constant(value, unit)
            case Call("+" | "*" as function, (first, *rest)):
                result = build(first)
                for argument in rest:
                    minus, size = signed(argument) if function == "+" else (False, argument)
                    result = (SUBTRACT if minus else ADD if function == "+" else MULTIPLY)(
                        result, build(size)
                    )
                return result
            case Call("^", (base, exponent)):
                fixed = constant_value(exponent)
                if fixed is not None and not abs(fixed) <= MAX_EXPONENT:
                    raise LimitError(f"the exponent {fixed:g} is past the limit of {MAX_EXPONENT}")
                return EXP(build(exponent) * LOG(build(base))) if fixed is None else build(base) ** fixed
            case Call("abs", (Call("+", (first, second)),)) if signed(second)[0]:
                return DISTANCE(build(first), build(signed(second)[1]))
        return _apply(node.function, [build(argument) for argument in node.arguments])

    return build(tree)


def _apply(function: str, parts: list[Descriptor]) -> Descriptor:
    match function:
        case "pi":
            return as_descriptor(sympy.pi)
        case "neg":
            return -parts[0]
        case "/":
            return DIVIDE(*parts)
        case "sqrt":
            return parts[0] ** 0.5
        case "log10":
            return LOG(*parts) / sympy.log(10)
    name = FUNCTIONS[function].spelling("sympy")
    form = partial(_unary if len(parts) == 1 else _binary, name)
    other = Operator(name, form, _first, "alike" if FUNCTIONS[function].keeps_unit else "dimensionless")
    return OPERATORS.get(name, other)(*parts)


# These are named functions so that a term can be pickled for a worker process.
def _unary(name: str, x: sympy.Expr) -> sympy.Expr:
    return getattr(sympy, name)(x)


def _binary(name: str, a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    return getattr(sympy, name)(a, b)


def _first(*units: Unit) -> Unit:
    return units[0]
