"""A model's prototype and terms as equations that an author would write."""

from __future__ import annotations

import math
from dataclasses import replace

import sympy

from descriptors.arrays import Array
from descriptors.quantity import Quantity
from descriptors.tree import ONE, Name, Node, Number, call, inline, map_leaves
from descriptors.units import Unit

from ..dataset import Dataset
from ..formula.arithmetic import operands, product, total
from ..formula.dimensions import from_absolute
from ..formula.parts import Equation, unused
from ..formula.symbolic import as_number, from_sympy
from .model import Model
from .prototype import EXPONENTIAL, PLAIN


class Writer:
    """Collects the definitions and terms of one formula, which may have several outputs.

    Attributes:
        definitions: A user's slots, then their prototype's definitions and any named constants.
        terms: The tree of each descriptor.
    """

    def __init__(self, data: Dataset) -> None:
        self.taken = {*data.columns, *(target.name for target in data.targets)}
        self.definitions: list[Equation] = []
        self.terms: list[Node] = []
        self._constants: dict[Quantity, Name] = {}
        offsets = {unit.offset for unit in data.units.values()}
        self._zeros = {Quantity(offset, Unit.of(K=1)) for offset in offsets if offset}

    def claim(self, name: str) -> str:
        """A name that nothing else in the formula has."""
        name = unused(name, self.taken)
        self.taken.add(name)
        return name

    def output(self, model: Model, errors: Array, unit: Unit) -> Node:
        """The tree that gives the model's prediction in `unit`."""
        prototype = model.prototype
        shape = prototype.shape(unit.absolute)
        slots = {
            name: self._slot(model, errors, k, shape.units[name]) for k, name in enumerate(prototype.slots)
        }
        if prototype == PLAIN:
            return _in_own_unit(self._sum(slots["slot"]), unit)
        if prototype == EXPONENTIAL and (tree := self._power_law(slots["slot"], unit.absolute)):
            return from_absolute(tree, unit)
        if prototype.converted:
            return from_absolute(self._merged(shape.tree, slots), unit)
        parts = {name: self._sum(terms) for name, terms in slots.items()}
        claimed = {name: self.claim(name) for name in (*parts, *shape.definitions)}

        def renamed(leaf: Name | Number) -> Node:
            return Name(claimed.get(leaf.name, leaf.name)) if isinstance(leaf, Name) else leaf

        parts |= {name: map_leaves(tree, renamed) for name, tree in shape.definitions.items()}
        self.definitions += [Equation(claimed[name], shape.units[name], tree) for name, tree in parts.items()]
        return from_absolute(map_leaves(shape.tree, renamed), unit)

    def _slot(self, model: Model, errors: Array, slot: int, unit: Unit) -> list[sympy.Expr]:
        """The slot's terms with their coefficients: the intercept, then the others in the model's order."""
        terms: list[sympy.Expr] = []
        for position, term in enumerate(model.terms):
            value, error = model.coefficients[position], float(errors[position])
            if term.slot != slot or value == 0:
                continue
            # An error of zero marks a fitted number whose error is not known.
            coefficient = model.exact.get(position, Quantity(value, unit / term.descriptor.unit, "", error))
            terms.insert(0 if term.descriptor == ONE else len(terms), coefficient * term.descriptor.form)
            if term.descriptor != ONE:
                self.terms.append(self._tree(term.descriptor.form))
        return terms

    def _sum(self, terms: list[sympy.Expr]) -> Node:
        return total(*map(self._tree, terms))

    def _power_law(self, terms: list[sympy.Expr], unit: Unit) -> Node | None:
        """exp(c + b ln(x) + ...) as y0 x^b exp(...), where y0 has the target's unit. None if y0 overflows."""
        factors: list[Node] = [Number(1.0, unit)]
        rest = []
        for term in terms:
            exponent, logarithm = term.as_independent(sympy.log, as_Add=False)
            if isinstance(term, Quantity):
                if abs(term.value) > 300:
                    return None
                size = math.exp(term.value)
                factors[0] = Number(size, unit, True, float(f"{size * (term.error or 0.0):.3g}"))
            elif isinstance(logarithm, sympy.log) and (exponent.is_number or isinstance(exponent, Quantity)):
                factors.append(call("^", self._tree(logarithm.args[0]), self._tree(exponent)))
            else:
                rest.append(term)
        return product(*factors, *[call("exp", self._sum(rest))] * bool(rest))

    def _merged(self, tree: Node, slots: dict[str, list[sympy.Expr]]) -> Node:
        """The slots written into the prototype. A single term merges with its factors."""
        single = {sympy.Symbol(name): terms[0] for name, terms in slots.items() if len(terms) == 1}
        apart = {name: self.claim(f"~{name}") for name in slots if len(slots[name]) != 1}
        single |= {sympy.Symbol(name): sympy.Symbol(mark) for name, mark in apart.items()}
        merged = self._tree(tree.form.xreplace(single))
        return inline(merged, {mark: self._sum(slots[name]) for name, mark in apart.items()})

    def _tree(self, expr: sympy.Expr) -> Node:
        return from_sympy(expr, self._constant)

    def _constant(self, quantity: Quantity) -> Node:
        if quantity in self._zeros:
            return Number(round(quantity.value, 9))
        number = as_number(quantity)
        if not quantity.label:
            return number
        if quantity not in self._constants:
            self._constants[quantity] = Name(self.claim(quantity.label))
            self.definitions.append(Equation(self._constants[quantity].name, quantity.unit, number))
        return self._constants[quantity]


def _in_own_unit(tree: Node, unit: Unit) -> Node:
    """A sum in kelvin, in Celsius. Its intercept takes up the offset."""
    first, *rest = operands(tree, "+")
    if unit.offset and unit.scale == 1 and isinstance(first, Number):
        return total(replace(first, value=first.value - unit.offset, unit=unit), *rest)
    return from_absolute(tree, unit)
