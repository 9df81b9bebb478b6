"""Equal ways to write a sum: multiplied out, gathered into brackets, and with squares completed."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations

from .normal_form import Factor, Product, Sum, outline, tidy

_MOST_TERMS = 8


def multiplied_out(terms: Sum) -> Iterator[Sum]:
    """The sum with one of its brackets, or squares of a bracket, written out."""
    for place, product in enumerate(terms):
        for at, (function, inside, exponent) in enumerate(product.factors):
            if not function and exponent in (1, 2):
                parts: Sum = (product._replace(factors=product.factors[:at] + product.factors[at + 1 :]),)
                for _ in range(int(exponent)):
                    parts = tuple(part.times(term) for part in parts for term in inside)
                yield tidy(terms[:place] + parts + terms[place + 1 :]) or terms


def _gathered(terms: Sum) -> Product:
    """The terms in a bracket, behind the factors that all of them have."""

    def key(factor: Factor) -> object:
        return factor.function, outline(factor.terms), factor.exponent

    shared = set.intersection(*({key(factor) for factor in term.factors} for term in terms))
    inside = tuple(t._replace(factors=tuple(f for f in t.factors if key(f) not in shared)) for t in terms)
    return terms[0].constant().holding(*(f for f in terms[0].factors if key(f) in shared), Factor("", inside))


def expanded(terms: Sum) -> Sum:
    """The sum with all its brackets written out, unless that gets long."""
    written = terms
    while len(written) <= _MOST_TERMS:
        if (further := next(multiplied_out(written), written)) == written:
            return written
        written = further
    return terms


def with_joined_brackets(product: Product) -> Product:
    """The product with two brackets of one exponent as one, where terms cancel: (a - b)(a + b)."""
    for first, second in combinations(product.factors, 2):
        if not (first.function or second.function) and first.exponent == second.exponent and first != second:
            terms = tidy(tuple(a.times(b) for a in first.terms for b in second.terms))
            if len(terms) == 2:
                others = tuple(factor for factor in product.factors if factor not in (first, second))
                return product._replace(factors=(*others, first._replace(terms=terms)))
    return product


def gatherings(terms: Sum) -> Iterator[tuple[Product, Sum]]:
    """All terms in one bracket, or those with the same factors; each with the terms that stay outside."""
    alike: dict[object, Sum] = {}
    for term in terms:
        kind = outline((term.constant().holding(*term.factors),))
        alike[kind] = (*alike.get(kind, ()), term)
    for group in dict.fromkeys([terms, *alike.values()]):
        if len(group) > 1:
            yield _gathered(group), tuple(term for term in terms if term not in group)


def with_squares(terms: Sum) -> Sum:
    """The sum with each c·a² ± 2c·a·b + c·b² written as c·(a ± b)²."""
    plain = {term.powers: term for term in terms if not term.factors}
    for first, second in combinations(plain.values(), 2):
        a, b = (Product(1.0, term.powers).raised(0.5) for term in (first, second))
        cross, size = plain.get(a.times(b).powers), first.coefficient
        if cross and not any(power % 1 for power in a.powers + b.powers):
            others = (second.coefficient, math.copysign(cross.coefficient / 2, size))
            if all(math.isclose(size, other, rel_tol=1e-7) for other in others):
                square = Factor("", (a, b.scaled(math.copysign(1, cross.coefficient / size))), 2.0)
                rest = tuple(term for term in terms if term not in (first, second, cross))
                return with_squares((*rest, first.constant(size).holding(square)))
    return terms
