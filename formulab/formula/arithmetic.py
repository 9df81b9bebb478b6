"""Sums, products and signs of written trees, in the order in which their author wrote them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from descriptors.tree import ONE, Call, Name, Node, Number, call

from ..errors import LimitError, PrototypeError

MAX_NESTING = 50
MAX_PARTS = 50_000
PI = call("pi")


def operands(node: Node, function: str) -> tuple[Node, ...]:
    """The terms of a sum or the factors of a product, through any brackets. Anything else stands alone."""
    if isinstance(node, Call) and node.function == function:
        return tuple(part for argument in node.arguments for part in operands(argument, function))
    return (node,)


def is_coefficient(node: Node) -> bool:
    """Whether it is a number that a fit may move."""
    return isinstance(node, Number) and node.coefficient


def total(*terms: Node) -> Node:
    flat = tuple(part for term in terms for part in operands(term, "+"))
    return call("+", *flat) if len(flat) > 1 else flat[0] if flat else Number(0.0)


def product(*factors: Node) -> Node:
    flat = tuple(part for factor in factors for part in operands(factor, "*") if part != ONE)
    return call("*", *flat) if len(flat) > 1 else flat[0] if flat else ONE


def quotient(top: Node, bottom: Node) -> Node:
    return top if bottom == ONE else call("/", top, bottom)


def as_fraction(node: Node) -> tuple[Node, Node]:
    if isinstance(node, Call) and node.function == "/":
        return node.arguments[0], node.arguments[1]
    return node, ONE


def times(left: Node, right: Node) -> Node:
    """The product, over one fraction bar, with leading whole numbers multiplied out."""

    def merged(*factors: Node) -> Node:
        match operands(product(*factors), "*"):
            case (Number(a), Number(b), *rest) as parts if parts[:2] == (Number(a // 1), Number(b // 1)):
                return product(Number(a * b), *rest) if abs(a * b) < 1e15 else product(*parts)
        return product(*factors)

    top, bottom = zip(as_fraction(left), as_fraction(right), strict=True)
    return quotient(merged(*top), merged(*bottom))


def negative(node: Node) -> Node:
    """Minus `node`, with the sign on its leading number if it has one."""
    match node:
        case Number():
            return replace(node, value=-node.value)
        case Call("neg", (inner,)):
            return inner
        case Call("*" | "/" as function, (first, *rest)):
            return call(function, negative(first), *rest)
    return call("neg", node)


def signed(node: Node) -> tuple[bool, Node]:
    """Whether `node` opens with a minus sign, and what is left without it."""
    match node:
        case Number(value) if value < 0:
            return True, negative(node)
        case Call("neg", (inner,)):
            minus, rest = signed(inner)
            return not minus, rest
        case Call("*" | "/" as function, (first, *others)):
            minus, rest = signed(first)
            return minus, product(rest, *others) if function == "*" else call(function, rest, *others)
    return False, node


def replaced(node: Node, part: Node, other: Node) -> Node:
    """`node` with `other` wherever it has `part`."""
    if node == part:
        return other
    return (
        node.on(*(replaced(one, part, other) for one in node.arguments)) if isinstance(node, Call) else node
    )


def check_size(equations: Mapping[str, Node]) -> None:
    """Refuses circular definitions, and trees past the limits once their definitions are written out."""
    parts = 0

    def visit(node: Node, depth: int, within: tuple[str, ...]) -> None:
        nonlocal parts
        parts += 1
        if depth > 2 * MAX_NESTING:
            raise LimitError(f"the formula's operations are nested past the limit of {2 * MAX_NESTING}")
        if parts > MAX_PARTS:
            raise LimitError(f"written out, the formula is past the limit of {MAX_PARTS:,} parts")
        if isinstance(node, Call):
            for argument in node.arguments:
                visit(argument, depth + 1, within)
        elif isinstance(node, Name) and node.name in equations:
            if node.name in within:
                raise PrototypeError(f"{node.name!r} is defined in terms of itself")
            visit(equations[node.name], depth + 1, (*within, node.name))

    for name, tree in equations.items():
        visit(tree, 0, (name,))
