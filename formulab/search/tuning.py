"""Fitting the numbers inside terms, exponents and constants, by variable projection.

All exponents are freed at once. Then each is snapped to the simplest fraction that the data cannot tell
from it; a factor whose exponent snaps to 0 is gone.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.descriptor import Applied, Constant, Descriptor
from descriptors.operators import DECAY, EXP

from .factors import factors, product
from .prices import exponent_price
from .problem import LinearProblem, Term
from .projection import Projection

# How far a number is expected to move. It only steadies the steps where the data say little.
_PRIOR_WIDTH = 1.5
_LARGEST_EXPONENT = 8
_STEP = 1e-7


def tune(
    problem: LinearProblem, held: Sequence[Term], terms: Sequence[Term], evidence: float, penalty: float = 1.0
) -> tuple[Term, ...]:
    """`terms` with their inner numbers fitted, beside the `held` terms, which stay as they are."""
    with np.errstate(all="ignore"):
        fit = _InnerFit(problem, held, terms, evidence)
        if not len(fit.numbers) or not fit.descend(8):
            return tuple(terms)
        exponents = fit.snap(penalty)
        fit.descend(6)
    tuned = (shape.rebuild(fit.numbers[span], exponents[span]) for shape, span in fit.shapes)
    return tuple(Term(descriptor, term.slot) for descriptor, term in zip(tuned, terms, strict=True))


def tuned_numbers(descriptor: Descriptor) -> int:
    """How many of its numbers were fitted: the constants, and exponents that are no simple fraction."""
    exponents = (part.operator.exponent for part in descriptor.walk() if isinstance(part, Applied))
    return len(set(_constants(descriptor))) + sum(
        bool(power and power.denominator > 3) for power in exponents
    )


class _Shape:
    """A descriptor as a function of its numbers: the free exponents, then a multiple of each constant."""

    def __init__(self, descriptor: Descriptor, columns: Columns) -> None:
        self.powers = factors(descriptor)
        self.constants = list(dict.fromkeys(_constants(descriptor)))
        self.bases = [self._compile(base, columns) for base in self.powers]
        ones = np.ones(len(self.constants))
        self.free = [
            position
            for position, (base, values) in enumerate(zip(self.powers, self.bases, strict=True))
            if values(ones).min() >= 0 and not _has_rate(base)
        ]
        self.exponents = np.array([float(exponent) for exponent in self.powers.values()])
        self.start = np.r_[self.exponents[self.free], ones]

    def _compile(self, part: Descriptor, columns: Columns) -> Callable[[Array], Array]:
        if isinstance(part, Constant):
            position = self.constants.index(part)
            return lambda multiples: part.value * multiples[position]
        if isinstance(part, Applied) and any(_constants(part)):
            arguments = [self._compile(argument, columns) for argument in part.arguments]
            return lambda multiples: part.combine(*(argument(multiples) for argument in arguments))
        values = part.evaluate(columns)
        return lambda _: values

    def values(self, numbers: Array) -> Array:
        exponents = self.exponents.copy()
        exponents[self.free] = numbers[: len(self.free)]
        values = np.ones(1)
        for base, exponent in zip(self.bases, exponents.tolist(), strict=True):
            values = values * base(numbers[len(self.free) :]) ** exponent
        return values

    def rebuild(self, numbers: Array, snapped: list[Fraction | None]) -> Descriptor:
        # A constant without effect, as in ln(x/x0) beside an intercept, drifts by rounding alone.
        moved = np.where(np.abs(numbers - 1) < 1e-5, 1.0, numbers)
        multiples = dict(zip(self.constants, moved[len(self.free) :].tolist(), strict=True))

        def rebuilt(part: Descriptor) -> Descriptor:
            if isinstance(part, Applied):
                return replace(part, arguments=tuple(map(rebuilt, part.arguments)))
            return replace(part, value=part.value * multiples[part]) if isinstance(part, Constant) else part

        exponents = dict(enumerate(self.powers.values())) | dict(zip(self.free, snapped, strict=False))
        return product({rebuilt(base): exponents[at] or Fraction() for at, base in enumerate(self.powers)})


def _constants(descriptor: Descriptor) -> Iterator[Constant]:
    # A labelled constant is the user's own.
    return (part for part in descriptor.walk() if isinstance(part, Constant) and not part.label)


def _has_rate(base: Descriptor) -> bool:
    """In exp(x/x0) the constant already does what an exponent would."""
    return isinstance(base, Applied) and base.operator in (EXP, DECAY) and any(_constants(base))


class _InnerFit:
    def __init__(
        self, problem: LinearProblem, held: Sequence[Term], terms: Sequence[Term], evidence: float
    ) -> None:
        self.problem, self.evidence = problem, evidence
        self.slots = [term.slot for term in (*held, *terms)]
        self.held = [problem.evaluate(term.descriptor) for term in held]
        shapes = [_Shape(term.descriptor, problem.columns) for term in terms]
        ends = np.cumsum([0, *(len(shape.start) for shape in shapes)])
        self.shapes = [(shape, slice(*ends[at : at + 2])) for at, shape in enumerate(shapes)]
        self.numbers = np.concatenate([np.empty(0), *(shape.start for shape in shapes)])
        self.is_exponent = np.array([at < len(s.free) for s in shapes for at in range(len(s.start))], bool)
        self.start, self.free = self.numbers.copy(), np.ones(len(self.numbers), dtype=bool)

    def _fit(self, numbers: Array) -> tuple[float, Projection | None]:
        rows = (*self.held, *(shape.values(numbers[span]) for shape, span in self.shapes))
        values = np.array(np.broadcast_arrays(*rows))
        if not np.abs(values).max() < 1e150 or (np.abs(numbers[self.is_exponent]) > _LARGEST_EXPONENT).any():
            return np.inf, None
        fit = Projection(self.problem, values, self.slots)
        prior = np.square((numbers - self.start)[self.free] / _PRIOR_WIDTH).sum() / 2
        return (self.evidence * fit.misfit(fit.squares) + prior, fit) if fit.is_determined else (np.inf, None)

    def _normal_equations(self, fit: Projection) -> tuple[Array, Array]:
        """The curvature and downhill slope of the score, by Kaufman's approximation."""
        columns = []
        for position, (shape, span) in enumerate(self.shapes, start=len(self.held)):
            numbers = self.numbers[span]
            values = shape.values(numbers)
            weight = fit.coefficients[:, position, None] * self.problem.weights[:, self.slots[position]]
            for step in np.eye(len(numbers))[self.free[span]]:
                columns.append(weight * (shape.values(numbers + _STEP * step) - values) / _STEP)
        slopes = fit.outside_span(np.nan_to_num(np.stack(columns, axis=1), posinf=0, neginf=0))
        scale = self.evidence * self.problem.shares / fit.squares
        curvature = np.einsum("t,tij->ij", scale, slopes @ slopes.mT) + np.eye(len(columns)) / _PRIOR_WIDTH**2
        downhill = np.einsum("t,tin,tn->i", scale, slopes, fit.residual)
        return curvature, downhill - (self.numbers - self.start)[self.free] / _PRIOR_WIDTH**2

    def descend(self, steps: int) -> bool:
        """Levenberg-Marquardt steps; more than `steps` only while each is large. False if there is no fit."""
        (score, fit), damping = self._fit(self.numbers), 1e-6
        for taken in range(10 * steps):
            if fit is None or not self.free.any():
                break
            self.curvature, downhill = self._normal_equations(fit)
            if not np.isfinite(self.curvature).all():
                return False
            for _ in range(7):
                trial = self.numbers.copy()
                damped = self.curvature + damping * np.diag(np.diag(self.curvature))
                trial[self.free] += np.linalg.solve(damped, downhill)
                trial_score, trial_fit = self._fit(trial)
                if trial_score < score:
                    break
                damping *= 8
            else:
                break
            gain, damping = score - trial_score, max(damping / 8, 1e-12)
            self.numbers, score, fit = trial, trial_score, trial_fit
            if gain < (0.05 if taken < steps else 0.02 * self.evidence):
                break
        return fit is not None

    def snap(self, penalty: float) -> list[Fraction | None]:
        """Fixes the exponents, the cheapest first, moving the other numbers to make up for each."""
        scale = np.sqrt(np.diag(self.curvature))
        correlated = self.curvature / np.outer(scale, scale) + 1e-13 * np.eye(len(scale))
        covariance = np.linalg.inv(correlated) / np.outer(scale, scale)
        snapped: list[Fraction | None] = [None] * len(self.numbers)
        options = {at: _fractions_near(self.numbers[at]) for at in np.flatnonzero(self.is_exponent)}
        while options:
            choices = []
            for at, (fractions, values, prices) in options.items():
                squared = (values - self.numbers[at]) ** 2 / max(covariance[at, at], 1e-300)
                costs = self.evidence / 2 * np.log1p(squared / self.evidence) + max(penalty, 0.05) * prices
                choices.append((costs.min(), at, fractions[costs.argmin()]))
            _, at, snapped[at] = min(choices)
            pull = covariance[:, at] / max(covariance[at, at], 1e-300)
            self.numbers = self.numbers + pull * self.free * (float(snapped[at] or 0) - self.numbers[at])
            self.numbers[at], self.free[at] = snapped[at], False
            covariance = covariance - np.outer(pull, covariance[at])
            del options[at]
            for moved in options:
                if (
                    np.abs(options[moved][1] - self.numbers[moved]).min() ** 2
                    > 0.1 * covariance[moved, moved]
                ):
                    options[moved] = _fractions_near(self.numbers[moved])
        return snapped


def _fractions_near(value: float) -> tuple[list[Fraction], Array, Array]:
    value = float(np.clip(np.nan_to_num(value), -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
    near = {Fraction(round(value * base), base) for base in (1, 2, 3, 4, 5, 10, 100, 1000, 10**4, 10**6)}
    fractions = sorted(near | {Fraction(-1), Fraction(0), Fraction(1)})
    # Exponent 0 also saves naming the factor; -1 is a division.
    prices = [-2.5 if not f else 0 if f == -1 else exponent_price(f) for f in fractions]
    return fractions, np.array(fractions, dtype=float), np.array(prices)
