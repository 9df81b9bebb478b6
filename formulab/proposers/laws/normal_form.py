"""The normal form in which laws are grown and rewritten: a sum of products, whose factors hold sums again.

All numbers are plain floats and refer to SI units. Any of them can be fitted, which a descriptor's exact
exponents do not allow; `export` turns the result into descriptors.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from descriptors.operators import FUNCTIONS


class Factor(NamedTuple):
    """function(sum of terms) ^ exponent. Without a function it is a bracket."""

    function: str
    terms: Sum
    exponent: float = 1.0


class Product(NamedTuple):
    """coefficient · Π input^power · Π factor."""

    coefficient: float
    powers: tuple[float, ...]
    factors: tuple[Factor, ...] = ()

    @property
    def is_constant(self) -> bool:
        return not self.factors and not any(self.powers)

    def constant(self, value: float = 1.0) -> Product:
        """A number, over the same inputs."""
        return Product(value, (0.0,) * len(self.powers))

    def scaled(self, multiple: float) -> Product:
        return Product(self.coefficient * multiple, self.powers, self.factors)

    def holding(self, *factors: Factor) -> Product:
        return Product(self.coefficient, self.powers, self.factors + factors)

    def times(self, other: Product) -> Product:
        powers = tuple(round(a + b, 14) for a, b in zip(self.powers, other.powers, strict=True))
        return Product(self.coefficient * other.coefficient, powers, self.factors + other.factors)

    def raised(self, exponent: float) -> Product:
        factors = tuple(factor._replace(exponent=factor.exponent * exponent) for factor in self.factors)
        coefficient = float(np.float64(self.coefficient) ** exponent)
        return Product(coefficient, tuple(power * exponent for power in self.powers), factors)


Sum: TypeAlias = tuple[Product, ...]


def products(tree: Sum) -> Iterator[Product]:
    """Every product, each before those inside it. A product's position is its place in this order."""
    for product in tree:
        yield product
        for factor in product.factors:
            yield from products(factor.terms)


def size(tree: Sum) -> int:
    """The number of terms and functions. The first term of a bracket adds nothing to its product."""
    return sum(1 - sum(not factor.function for factor in product.factors) for product in products(tree))


def rebuilt(tree: Sum, change: Callable[[int, Product], Sum]) -> Sum:
    """`tree` with each product replaced by the terms that `change` makes of its position and itself."""
    count = 0

    def visit(terms: Sum) -> Sum:
        nonlocal count
        result: Sum = ()
        for product in terms:
            position, count = count, count + 1
            factors = tuple(Factor(f.function, visit(f.terms), f.exponent) for f in product.factors)
            result += change(position, Product(product.coefficient, product.powers, factors))
        return result

    return visit(tree)


def replaced(tree: Sum, position: int, *terms: Product) -> Sum:
    return rebuilt(tree, lambda at, product: terms if at == position else (product,))


def outline(terms: Sum, digits: int = 7) -> tuple[object, ...]:
    """Equal for sums that differ only in order and in rounding."""
    return tuple(sorted([(_kind(product, digits), f"{product.coefficient:.{digits}g}") for product in terms]))


def _kind(product: Product, digits: int = 7) -> tuple[object, ...]:
    factors = [(f.function, outline(f.terms, digits), f.exponent) for f in product.factors]
    return product.powers, tuple(sorted(factors))


def tidy(tree: Sum) -> Sum:
    """The same function without empty factors and needless brackets, and with like parts merged."""
    merged: dict[object, Product] = {}
    for product in map(_tidy_product, tree):
        if len(product.factors) == 1 and not any(product.powers):
            (factor,) = product.factors
            is_bracket = (
                not factor.function and factor.exponent == 1 and (len(tree) > 1 or product.coefficient == 1)
            )
            terms = [term.scaled(product.coefficient) for term in factor.terms] if is_bracket else [product]
        else:
            terms = [product]
        for term in terms:
            like = merged.get(kind := _kind(term))
            total = term.coefficient + (like.coefficient if like else 0)
            merged[kind] = Product(0.0 if abs(total) < 1e-9 * abs(term.coefficient) else total, *term[1:])
    return tuple(product for product in merged.values() if product.coefficient)


def _tidy_product(product: Product) -> Product:
    if not product.factors:
        return product
    outer, rates = Product(product.coefficient, product.powers), []
    bases: dict[object, Factor] = {}
    waiting = [Factor(one.function, tidy(one.terms), one.exponent) for one in product.factors if one.exponent]
    while waiting:
        function, terms, exponent = factor = waiting.pop(0)
        if function == "exp":
            rates += [term.scaled(exponent) for term in terms]
        elif (not function or function in FUNCTIONS) and all(term.is_constant for term in terms):
            value = sum(term.coefficient for term in terms)
            value = float(FUNCTIONS[function].evaluate(np.float64(value))) if function else value
            outer = outer.times(outer.constant(value).raised(exponent))
        elif not function and len(terms) == 1:
            inner = terms[0].raised(exponent)
            outer, waiting = outer.times(inner._replace(factors=())), waiting + list(inner.factors)
        else:
            like = bases.get(key := (function, outline(terms)))
            bases[key] = factor._replace(exponent=exponent + like.exponent) if like else factor
    factors = [factor for factor in bases.values() if factor.exponent]
    if varying := tidy(tuple(term for term in rates if not term.is_constant)):
        factors.append(Factor("exp", varying))
    level = float(np.exp(sum(term.coefficient for term in rates if term.is_constant)))
    return outer.scaled(level).holding(*factors)
