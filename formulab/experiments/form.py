"""A formula without the values of its constants, so that they can be fitted anew."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from descriptors.tree import Call, Name, Node, Number, call, inline, walk
from descriptors.units import Unit

from ..fitting.numbers import unsigned
from ..formula.arithmetic import as_fraction, is_coefficient, negative, operands, signed, times, total
from ..formula.formula import Formula
from ..formula.parts import Equation
from ..table.names import unused


@dataclass(frozen=True, eq=False)
class Form:
    """`formula` calls each of `constants` by its name, and defines none of them.

    Attributes:
        constants: Each with its unit, and a value at which a fit may start.
        named: Those that the user named. They keep a line of their own.
    """

    formula: Formula
    constants: dict[str, Number]
    named: tuple[str, ...] = ()

    @staticmethod
    def of(formula: Formula, taken: set[str], loosen: bool = False) -> Form:
        """New names avoid those that are `taken`. To `loosen` also frees odd exponents and exact factors."""
        constants = {part.name: part.tree for part in formula.definitions if is_coefficient(part.tree)}
        for own in formula.experiments.constants if formula.experiments else ():
            constants[own.name] = Number(own.values[0], own.unit, True)
        named, names = tuple(constants), dict[Node, str]()
        taken = taken | {*named, *(part.name for part in (*formula.inputs, *formula.equations))}
        units = {part.name: part.unit for part in (*formula.inputs, *formula.definitions)}

        def name_of(number: Number, wish: str) -> Node:
            """Writing may have turned a constant's sign in one of its places."""
            if (key := unsigned(number)) not in names:
                names[key] = unused(wish, taken | constants.keys())
                constants[names[key]] = number
            return Name(names[key]) if constants[names[key]] == number else call("neg", Name(names[key]))

        def in_sum(part: Node) -> Node:
            """`x - 3` is x less a place."""
            is_place = isinstance(part, Number) and part.coefficient and part.value < 0
            return call("neg", lifted(negative(part), "x0")) if is_place else lifted(part, "K")

        def lifted(node: Node, wish: str = "k") -> Node:
            match node:
                case Number(_, _, True):
                    return name_of(node, wish)
                case Call("^", (base, exponent)) if _is_free(exponent, loosen) and _is_pure(base, units):
                    return node.on(
                        lifted(base), name_of(Number(float(exponent.evaluate({})), coefficient=True), "n")
                    )
                case Call("^", (base, exponent)):
                    return node.on(lifted(base), lifted(exponent, "n"))
                case Call("*" | "/" | "neg", (first, *rest)):
                    return node.on(lifted(first, wish), *map(lifted, rest))
                case Call("+", parts):
                    return node.on(*map(in_sum, parts))
                case Call():
                    return node.on(*map(lifted, node.arguments))
            return node

        (output,) = formula.outputs
        terms = operands(output.tree, "+")
        terms = tuple(map(_with_factor, terms, range(len(terms)))) if loosen and not named else terms
        tree = total(*(lifted(term, "A" if term.names else "offset") for term in terms))
        rest = [replace(one, tree=lifted(one.tree)) for one in formula.definitions if one.name not in named]
        bare = Formula((replace(output, tree=tree),), formula.inputs, tuple(rest), formula.terms)
        return Form(bare, {name: one for name, one in constants.items() if isinstance(one, Number)}, named)

    @cached_property
    def tree(self) -> Node:
        return inline(self.formula.outputs[0].tree, self.formula.defined)

    def with_offset(self, taken: set[str]) -> Form | None:
        """None if it has one."""
        (output,) = self.formula.outputs
        if self.named or any(term.names <= self.constants.keys() for term in operands(output.tree, "+")):
            return None
        name = unused("offset", taken | self.constants.keys())
        outputs = (replace(output, tree=total(Name(name), output.tree)),)
        offset = Number(0.0, output.unit.difference, True)
        return Form(replace(self.formula, outputs=outputs), {name: offset} | self.constants)

    def filled(self, shared: Mapping[str, Number]) -> Formula:
        """With these constants back in their places. The others stay names."""
        unnamed: dict[str, Node] = {name: one for name, one in shared.items() if name not in self.named}
        own = [Equation(name, one.unit, one) for name, one in shared.items() if name in self.named]
        output, *rest = (replace(part, tree=inline(part.tree, unnamed)) for part in self.formula.equations)
        return replace(self.formula, outputs=(output,), definitions=(*own, *rest))


def _is_free(exponent: Node, loosen: bool) -> bool:
    """Whether it is no coefficient, but was fitted or, to `loosen`, is not whole."""
    if exponent.names or any(map(is_coefficient, walk(exponent))):
        return False
    return (loosen and bool(float(exponent.evaluate({})) % 1)) or getattr(exponent, "error", None) is not None


def _is_pure(base: Node, units: Mapping[str, Unit]) -> bool:
    """Whether its exponent can change without changing any unit: it has none, or is x over a constant."""
    top, bottom = as_fraction(base)
    if isinstance(top, Name) and isinstance(bottom, Number) and units.get(top.name) == bottom.unit:
        return True
    return not any(units[name].dimension for name in base.names if name in units)


def _with_factor(term: Node, position: int) -> Node:
    """A term whose coefficient was exact gets one. Equal numbers are one constant, hence the `position`."""
    top = as_fraction(signed(term)[1])[0]
    if any(map(is_coefficient, operands(top, "*"))):
        return term
    if not term.names:
        return Number(float(term.evaluate({})), getattr(term, "unit", Unit()), True)
    minus, size = signed(term)
    return times(Number((1 + 1e-12 * position) * (-1 if minus else 1), coefficient=True), size)
