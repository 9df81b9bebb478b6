"""A model's prototype and terms as equations that an author would write."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import sympy

from descriptors.arrays import Array
from descriptors.quantity import Quantity
from descriptors.tree import ONE, Name, Node, Number, call, inline, map_leaves
from descriptors.units import DIMENSIONLESS, Unit

from ..dataset import Dataset
from ..formula.arithmetic import operands, product, total
from ..formula.dimensions import from_absolute
from ..formula.parts import Equation
from ..formula.symbolic import as_number, from_sympy
from ..table.names import unused
from .folding import folded, worth_naming
from .model import Model
from .prototype import EXPONENTIAL, PLAIN


class Writer:
    """Collects the definitions and terms of one formula, which may have several outputs.

    Attributes:
        definitions: A dimensionless group, a user's slots and definitions, and any named constants.
        terms: The tree of each descriptor.
    """

    def __init__(self, data: Dataset, models: Sequence[Model]) -> None:
        self.taken = {*data.columns, *(target.name for target in data.targets)}
        self.definitions: list[Equation] = []
        self.terms: list[Node] = []
        self._constants: dict[Quantity, Name] = {}
        offsets = {unit.offset for unit in data.units.values()}
        self._zeros = {Quantity(offset, Unit.of(K=1)) for offset in offsets if offset}
        self._group: tuple[sympy.Expr, sympy.Symbol] | None = None
        terms = list(dict.fromkeys(term.descriptor for model in models for term in model.terms))
        used = [one for one in data.variables if any(one.names <= term.names for term in terms)]
        positive = [one for one in used if data.columns[one.name].min() > 0 and not one.column_unit.offset]
        if group := worth_naming(positive, [term.form for term in terms]):
            name, unit = self.claim("Pi"), DIMENSIONLESS if group.unit.scale == 1 else group.unit
            self.definitions.append(Equation(name, unit, self._tree(group.form)))
            self._group = group.form, sympy.Symbol(name, positive=True)

    def claim(self, name: str) -> str:
        """A name that nothing else in the formula has."""
        name = unused(name, self.taken)
        self.taken.add(name)
        return name

    def output(self, model: Model, errors: Array, unit: Unit) -> Node:
        """The tree that gives the model's prediction in `unit`. Its coefficients carry `errors`."""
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
                factors[0] = Number(math.exp(term.value), unit, True, term.error)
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
        expr = expr.replace(_is_idle_reference, lambda _: sympy.S.One)
        expr = expr.replace(_divides_by_negative, lambda part: -1 / _moved(part.base, -part.base.value))
        expr = expr.replace(lambda part: part.is_Add and self._zeros & set(part.args), self._with_one_offset)
        return from_sympy(folded(expr, *self._group) if self._group else expr, self._constant)

    def _with_one_offset(self, total: sympy.Expr) -> sympy.Expr:
        """T + 273.15 - 300, for T in Celsius, as T - 26.85."""
        zero = next(part for part in total.args if part in self._zeros)
        for sign, level in (part.as_coeff_Mul() for part in total.args if part != zero):
            if isinstance(level, Quantity) and level.unit == zero.unit and abs(sign) == 1 and not level.label:
                return total - zero - sign * level + _moved(level, round(zero.value + sign * level.value, 9))
        return total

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


def _is_idle_reference(part: sympy.Expr) -> bool:
    """A unit such as Hz s, in which a pure number is measured."""
    is_unit = isinstance(part, Quantity) and part.value == 1 and part.error is None and not part.label
    return is_unit and not part.unit.dimension and part.unit.scale == 1


def _divides_by_negative(part: sympy.Expr) -> bool:
    is_division = part.is_Pow and part.exp == -1 and isinstance(part.base, Quantity)
    return is_division and part.base.value < 0 and not part.base.label


def _moved(quantity: Quantity, value: float) -> Quantity:
    return Quantity(value, quantity.unit, error=quantity.error)


def _in_own_unit(tree: Node, unit: Unit) -> Node:
    """A sum in kelvin, in Celsius. Its intercept takes up the offset."""
    first, *rest = operands(tree, "+")
    if unit.offset and unit.scale == 1 and isinstance(first, Number):
        return total(replace(first, value=first.value - unit.offset, unit=unit), *rest)
    return from_absolute(tree, unit)
