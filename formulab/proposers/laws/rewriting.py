"""Writing a law as briefly as it can be: what to take out of each bracket, and what to multiply in."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np

from descriptors.arrays import Array
from descriptors.operators import Operator

from .algebra import expanded, gatherings, multiplied_out, with_joined_brackets, with_squares
from .lengths import input_price, sum_price
from .network import Network
from .normal_form import Factor, Product, Sum, products, tidy
from .observations import Observations


def shortest(tree: Sum, sample: Observations, wanted: Array | None = None) -> Sum:
    """An equal sum, in which the first term of each bracket has the coefficient 1 or -1."""
    due = sample.target_dimension if wanted is None else wanted
    options = []
    for terms in dict.fromkeys([tidy(tree), expanded(tidy(tree))]):
        written = tuple(_shortest_product(with_joined_brackets(product), sample, due) for product in terms)
        options += [written, with_squares(written), *multiplied_out(written)]
        for group, rest in gatherings(written):
            options.append((*rest, _shortest_product(group, sample, due)))
    return min(map(tidy, options), key=lambda terms: _length(terms, sample, due))


def _length(terms: Sum, sample: Observations, wanted: Array) -> float:
    """The price, with ties settled as people write: few symbols, and no needless nesting."""
    inner = [product for term in terms for factor in term.factors for product in factor.terms]
    brackets = [factor for term in terms for factor in term.factors if not factor.function]
    powers = np.array([product.powers for product in products(terms)]).reshape(-1, sample.inputs)
    return (
        sum_price(terms, sample, wanted)
        + 0.5 * np.count_nonzero(powers)
        + 0.3 * len(inner)
        + 4 * sum(not factor.function for bracket in brackets for t in bracket.terms for factor in t.factors)
        + 0.05 * sum(bracket.terms[0].coefficient < 0 for bracket in brackets)
        + input_price(sample) * (sum(map(_stacking, brackets)) + 1.5 * sum(map(_cancelling, terms)))
        + 20 * np.count_nonzero(powers[:, sample.has_zero] < 0)
    )


def _cancelling(product: Product) -> int:
    """How often a bracket divides by what the product multiplies it by, as in T·(S - H/T)."""
    return sum(
        inner < 0 < outer * factor.exponent
        for factor in product.factors
        if not factor.function
        for term in factor.terms
        for inner, outer in zip(term.powers, product.powers, strict=True)
    )


def _stacking(bracket: Factor) -> float:
    """How much a bracket would gain by losing its fractions, as 1 - 1/x does, and 1/(1 + K/x)."""
    fractions = [term for term in bracket.terms if min(term.powers) < 0]
    reciprocals = sum(max(term.powers) <= 0 for term in fractions)
    is_stacked = bracket.exponent == -1 and len(fractions) < len(bracket.terms)
    # Other things being equal, T + C is better than 1 + c·T.
    is_shift = bracket.terms[0].is_constant and sum(map(abs, bracket.terms[-1].powers)) == 1
    return 1.5 * (reciprocals == 1) + 1.2 * len(fractions) * is_stacked + 0.7 * is_shift


def _shortest_product(product: Product, sample: Observations, wanted: Array) -> Product:
    for at in range(len(product.factors)):
        factor = product.factors[at]
        if factor.function:
            terms = shortest(factor.terms, sample, sample.inside(factor))
            product = _oriented(product, at, terms, _parity(sample.operators[factor.function]))
        else:
            terms = tuple(_shortest_product(term, sample, sample.inside(factor)) for term in factor.terms)
            terms = min(
                [terms, with_squares(terms), *multiplied_out(terms)],
                key=lambda t: _length(t, sample, sample.dimension(t[0])),
            )
            product = _with_terms(product, at, terms)
            product = min(_extractions(product, at, sample), key=lambda p: _length((p,), sample, wanted))
    return product


def _with_terms(product: Product, at: int, terms: Sum) -> Product:
    factors = (*product.factors[:at], product.factors[at]._replace(terms=terms), *product.factors[at + 1 :])
    return product._replace(factors=factors)


@cache
def _parity(operator: Operator) -> int:
    """1 for an even function, -1 for an odd one, and else 0."""
    (x,) = operator.symbols
    return {operator.expr: 1, -operator.expr: -1}.get(operator.expr.subs(x, -x), 0)


def _oriented(product: Product, at: int, terms: Sum, parity: int) -> Product:
    """An odd or even function starts with a positive term."""
    exponent = product.factors[at].exponent
    if not parity or not terms or terms[0].coefficient > 0 or exponent % 1:
        return _with_terms(product, at, terms)
    sign = parity ** int(exponent)
    return _with_terms(product.scaled(sign), at, tuple(term.scaled(-1) for term in terms))


def _extractions(product: Product, at: int, sample: Observations) -> Iterator[Product]:
    """The product with each likely monomial moved out of its bracket `at`, and each term leading it."""
    _, terms, exponent = product.factors[at]
    powers = np.array([term.powers for term in terms])
    values = Network(terms, sample).predicted
    low, high = powers.min(axis=0), powers.max(axis=0)
    absorbing = -np.array(product.powers) / exponent
    shifts = [low, np.clip(0, low, high), *powers, high, absorbing, np.where(low < high, absorbing, low)]
    movable = sample.positive if exponent % 1 else np.ones(sample.inputs, bool)
    rounded = (np.round(shift * movable, 12) + 0.0 for shift in shifts)
    for shift in dict.fromkeys(tuple(s.tolist()) for s in rounded if not (s[~sample.positive] % 1).any()):
        moved = Product(1.0, shift)
        inside = [term.times(moved.raised(-1)) for term in terms]
        # A bracket is turned so that it is mostly positive.
        sign = -1 if np.median(values * sample.signs(np.array(shift))) < 0 else 1
        for lead in _leads(inside, sample):
            size = abs(inside[lead].coefficient) or 1.0
            size *= 1 if exponent % 1 else sign
            ordered = (inside[lead], *inside[:lead], *inside[lead + 1 :])
            divided = tuple(term._replace(coefficient=term.coefficient / size) for term in ordered)
            yield _with_terms(product, at, divided).times(moved.scaled(size).raised(exponent))


def _leads(terms: list[Product], sample: Observations) -> list[int]:
    """One term of each dimension and coefficient, the simplest first."""
    order = sorted(range(len(terms)), key=lambda at: (len(terms[at].factors), np.abs(terms[at].powers).sum()))
    kinds = {
        (*sample.dimension(terms[at]).round(6), f"{abs(terms[at].coefficient):.2g}"): at for at in order[::-1]
    }
    return sorted(kinds.values(), key=order.index)
