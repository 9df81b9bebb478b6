"""From a fit with loose numbers to a law: exponents become fractions, and coefficients pure numbers."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from ...fitting.projection import Projection
from ...fitting.snapping import Snapper
from ...judging.criterion import Criterion
from ...judging.prices import exponent_price
from ...judging.pure_numbers import number_price, simplest_near
from ...tuning import TUNING
from .lengths import input_price, law_price
from .network import Network
from .normal_form import Sum, replaced, size, tidy
from .observations import Observations
from .rewriting import shortest


class Finished(NamedTuple):
    """A law with its price. `score` adds the misfit, so a lower one is better."""

    score: float
    price: float
    error: float
    is_exact: bool
    constants: int
    tree: Sum


def finish(tree: Sum, sample: Observations) -> Finished | None:
    """The simplest law that the rows cannot tell from `tree`; None if that leaves nothing."""
    for _ in range(3):
        network = _pruned(Network(tree, sample))
        if not (tree := tidy(_with_fractions(network))):
            return None
        if (snapped := Network(tree, sample)).error == math.inf:
            return None
        if len(snapped.numbers) == len(network.numbers):
            break
    # Once numbers are exact, more parts may turn out to be equal.
    for _ in range(2):
        if not (tree := shortest(_pruned(Network(tree, sample), rigid=True).tree(), sample)):
            return None
        tree = tidy(_with_pure_numbers(Network(tree, sample)).tree())
        if size(tree) <= 2:
            break
    return _judged(Network(tree, sample)) if tree else None


def fitted_coefficients(network: Network) -> Array:
    """Marks the coefficients that are not exact numbers."""
    sample, free = network.sample, network.coefficients.copy()
    for at, (product, due) in enumerate(zip(network.products, sample.due(network.tree()), strict=True)):
        free[at] &= number_price(product.coefficient) == math.inf or not sample.is_pure(product, due)
    return free


def _judged(network: Network) -> Finished | None:
    sample, tree = network.sample, network.tree()
    angles = [
        a for link, a in zip(network.links, network.arguments, strict=True) if link.function in ("sin", "cos")
    ]
    # A wave with a cycle for every few rows can pass through any of them.
    if network.error == math.inf or (not network.is_exact and any(np.ptp(a) > sample.rows for a in angles)):
        return None
    slopes = network.jacobian(fitted_coefficients(network))
    problem = sample.problem(network.weight * (sample.target - network.predicted), np.ones(sample.rows))
    fit, price = Projection(problem, slopes, [0] * len(slopes)), law_price(tree, sample)
    is_rounding = network.error < TUNING.rounding * np.std(network.weight * sample.target)
    caution = 0 if is_rounding else Criterion(1, penalty=1).misfit(fit) - Criterion(1).misfit(fit)
    score = sample.misfit(network.error, network.weighting) + sample.evidence * caution + price
    return Finished(score, price, network.error, network.is_exact, len(slopes), tree)


def _pruned(network: Network, rigid: bool = False) -> Network:
    """The fit without the terms that change the result by less than its noise."""
    network.fit(fitted_coefficients(network) if rigid else network.loose, 20, 1e-4)
    effects = np.linalg.norm(network.slopes()[1], axis=1)
    bound = network.error * (1.2 if network.is_exact else 1 + 2 / network.sample.rows)
    for position in np.flatnonzero(effects < 10 * network.error)[:4]:
        if tree := tidy(replaced(network.tree(), int(position))):
            smaller = Network(tree, network.sample)
            if smaller.fit(fitted_coefficients(smaller) if rigid else smaller.loose).error < bound:
                return _pruned(smaller, rigid)
    return network


def _with_fractions(network: Network) -> Sum:
    sample, free, dues = network.sample, network.loose, network.sample.due(network.tree())
    if not (free & network.exponents).any() or network.error == math.inf:
        return network.tree() if network.error < math.inf else ()

    def with_dimensions(numbers: Array, covariance: Array) -> tuple[Array, Array]:
        for position, due in enumerate(dues):
            numbers, covariance = _with_dimension(network, position, due, numbers, covariance)
        return numbers, covariance

    price = partial(exponent_price, factor=input_price(sample))
    snapper = Snapper(sample.evidence, price, sample.floor(network.weighting), with_dimensions)
    snapper.snap(network.problem(free), free, network.exponents)
    network.update()
    return network.tree() if network.error < math.inf else ()


def _with_dimension(
    network: Network, position: int, due: Array, numbers: Array, covariance: Array
) -> tuple[Array, Array]:
    """The numbers given that this product's coefficient is a pure number, if the data allow that."""
    sample = network.sample
    rule = np.zeros((len(numbers), len(due)))
    first = len(network.products) + position * sample.inputs
    rule[first : first + sample.inputs] = sample.dimensions
    for at, (host, function, members) in enumerate(network.links):
        if host == position and not function:
            rule[network.first_exponent + at] = sample.dimension(network.products[members[0]])
    gap, pull = due - numbers @ rule, covariance @ rule
    spread = rule.T @ pull
    precision = np.linalg.inv(spread + (1e-18 + 1e-10 * np.abs(spread).max()) * np.eye(len(due)))
    if not gap @ precision @ gap < 8 + 2 * sample.rank:
        return numbers, covariance
    return numbers + pull @ precision @ gap, covariance - pull @ precision @ pull.T


def _with_pure_numbers(network: Network) -> Network:
    """Snaps coefficients, the best-known first. One with a unit may stand for anything, so it stays."""
    sample, free = network.sample, network.coefficients.copy()
    dues = sample.due(network.tree())
    waiting = [at for at, due in enumerate(dues) if free[at] and sample.is_pure(network.products[at], due)]
    while True:
        network = Network(network.fit(free, 15, 1e-6).tree(), sample)
        if not waiting or network.error == math.inf:
            return network
        noise = network.error**2 * sample.rows / max(1, sample.rows - free.sum())
        spreads = np.sqrt(np.diag(network.problem(free).covariance(free, noise, TUNING.prior_width))) + 1e-13
        for at in sorted(waiting, key=lambda at: spreads[at]):
            product = network.products[at]
            number = spreads[at] < 0.25 and simplest_near(product.coefficient, spreads[at])
            # Unless units say that a number is pure, only a sharp value is taken for a fraction or pi.
            if number and (sample.rank or spreads[at] < TUNING.rounding or abs(number) == 1):
                network = Network(replaced(network.tree(), at, product._replace(coefficient=number)), sample)
                free[at] = False
                waiting.remove(at)
                break
        else:
            return network
