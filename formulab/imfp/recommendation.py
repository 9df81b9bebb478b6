"""One answer: a stored curve where there is one, and else the formula that has done best on such solids."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from descriptors.arrays import Array
from formulab.chemistry.composition import parse_composition

from . import catalogue, materials, stored
from .estimate import DEVIATIONS, Estimate
from .formulas import by_formula
from .materials import Material
from .stored import Curve

RECOMMENDED = "recommended"
NEAR = 0.02  # the share of the atoms in which a material may differ from one whose curve it borrows
SCALING_ERROR = 0.5  # the part of a change in density, gap or composition that a formula may get wrong
LOWEST = 50.0  # eV; below, the formulas run off to zero or infinity
# Methods are compared at one energy, so that a value does not depend on which others are asked for.
_PROBE = np.array([1000.0])


def recommend(material: Material, energies: Array) -> Estimate:
    """The recommended values, whose uncertainty is their likely distance from the full Penn algorithm."""
    if stored.has_curve(material.name) and material == materials.material(material.name):
        best = _stored(material, energies)
    else:
        methods: list[Callable[[Array], Estimate]] = [
            *_borrowings(material),
            partial(_best_formula, material),
        ]
        best = min(methods, key=lambda method: _doubt(method(_PROBE)))(energies)
    is_open = (energies < LOWEST) & ~best.in_range
    return (
        _with_process(best, material, is_open)
        if is_open.any() and not stored.computed(material.name)
        else best
    )


def _with_process(best: Estimate, material: Material, rows: Array) -> Estimate:
    """`best`, with the Gaussian process in `rows`, where no formula holds."""
    from .gpr import by_process

    learned = by_process(material, best.energies)
    if learned.lacks:
        return replace(best, remark=f"{best.remark}; below that, the Gaussian process {learned.remark}")
    rows = rows & learned.in_range
    valid = best.in_range | rows
    return replace(
        best,
        imfp=np.where(rows, learned.imfp, best.imfp),
        uncertainty=np.where(rows, np.asarray(learned.uncertainty), np.asarray(best.uncertainty)),
        in_range=valid,
        remark="" if valid.all() else best.remark,
        basis=best.basis + f", and below {LOWEST:g} eV the Gaussian process" * bool(rows.any()),
    )


def _doubt(probe: Estimate) -> tuple[bool, float]:
    return not probe.in_range[0], float((np.asarray(probe.uncertainty) / probe.imfp)[0])


def _stored(material: Material, energies: Array) -> Estimate:
    own, name = stored.computed(material.name), material.name
    if own is None:
        grid, formula = np.r_[LOWEST, stored.GRID[stored.GRID > LOWEST]], _ranked(material.kind)[0]
        own = Curve(grid, by_formula(formula, material, grid).imfp, *_errors(formula, material.kind, grid))
        basis = f"the reconstructed curve, with the slope of {formula}"
    else:
        basis = (
            "the computed and the reconstructed curve" if stored.reconstructed(name) else "the computed curve"
        )
    curve = stored.levelled(own, name).at(energies)
    valid = np.isfinite(curve.imfp)
    remark = "" if valid.all() else f"holds for E from {own.energies[0]:g} up to {own.energies[-1]:g} eV"
    uncertainty = DEVIATIONS * curve.error * curve.imfp
    return Estimate(RECOMMENDED, energies, curve.imfp, valid, remark, uncertainty=uncertainty, basis=basis)


def _borrowings(material: Material) -> Iterator[Callable[[Array], Estimate]]:
    """A method for each stored curve of the same composition, or nearly."""
    shares = dict(material.atoms)
    for name, row in catalogue.bundled_materials().items():
        theirs = parse_composition(row["formula"]).shares
        apart = sum(abs(shares.get(z, 0) - theirs.get(z, 0)) for z in shares | theirs) / 2
        if apart <= NEAR and stored.has_curve(name):
            host = materials.material(name)
            usable = (f for f in _ranked(host.kind) if by_formula(f, material, _PROBE).in_range[0])
            if formula := next(usable, None):
                yield partial(_borrowed, material, host, formula, apart)


def _borrowed(material: Material, host: Material, formula: str, apart: float, energies: Array) -> Estimate:
    """The host's curve, scaled by the formula to a material that differs in a share `apart` of the atoms."""
    scaled_at = np.clip(energies, 200, stored.GRID[-1])
    here, there = (by_formula(formula, solid, scaled_at).imfp for solid in (material, host))
    ratio, curve = here / there, _stored(host, energies)
    added = DEVIATIONS * np.hypot(SCALING_ERROR * np.log(ratio), apart) * curve.imfp
    return replace(
        curve,
        imfp=ratio * curve.imfp,
        uncertainty=ratio * np.hypot(np.asarray(curve.uncertainty), added),
        basis=f"the curve of {host.name}, scaled by {formula}",
    )


def _best_formula(material: Material, energies: Array) -> Estimate:
    """At each energy, the best formula that is in its range; failing that, the best that gives a value."""
    found = [by_formula(name, material, energies) for name in _ranked(material.kind)]
    choice = np.argmax([2 * e.in_range + np.isfinite(e.imfp) for e in found], axis=0)
    errors = [_errors(e.formula, material.kind, energies)[0] for e in found]
    imfp = np.where(energies >= LOWEST, np.choose(choice, [e.imfp for e in found]), np.nan)
    valid, error = (
        np.choose(choice, [e.in_range for e in found]) & np.isfinite(imfp),
        np.choose(choice, errors),
    )
    used, beyond = ([found[i] for i in np.unique(choice[rows])] for rows in (np.isfinite(imfp), ~valid))
    remarks = [f"{e.formula} {e.remark}" for e in beyond if e in used and e.remark]
    remark = "; ".join(remarks + [f"no formula holds below {LOWEST:g} eV"] * bool(energies.min() < LOWEST))
    basis = f"the formula {' and '.join(e.formula for e in used or found[:1])}"
    if material.Eg is None:
        basis += "; with the gap, a better one applies"
    uncertainty = DEVIATIONS * error * imfp
    return Estimate(RECOMMENDED, energies, imfp, valid, remark, uncertainty=uncertainty, basis=basis)


@cache
def _accuracy() -> dict[tuple[str, str], Array]:
    """By formula and class: energies, and its RMS log errors there, whole and in shape alone."""
    table: dict[tuple[str, str], list[list[float]]] = {}
    for row in catalogue.rows("formula_accuracy"):
        formula, kind, *numbers = row.values()
        table.setdefault((formula, kind), []).append(list(map(float, numbers)))
    return {key: np.array(rows).T for key, rows in table.items()}


def _errors(formula: str, kind: str, energies: Array) -> list[Array]:
    known, *percents = _accuracy()[formula, kind]
    return [np.interp(np.log(energies), np.log(known), values) / 100 for values in percents]


@cache
def _ranked(kind: str) -> list[str]:
    """One order for all energies, so that the curve jumps only where a formula's range ends."""
    energies = np.geomspace(100, 10_000, 12)
    names = [formula for formula, of_kind in _accuracy() if of_kind == kind]
    return sorted(names, key=lambda name: _errors(name, kind, energies)[0].mean())
