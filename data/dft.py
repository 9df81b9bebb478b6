"""Optical loss functions by density-functional theory: LDA, and the RPA with local fields. It needs GPAW."""

from __future__ import annotations

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from ase import Atoms, units
from ase.build import bulk
from ase.formula import Formula
from ase.spacegroup import crystal
from gpaw import GPAW, PW, FermiDirac
from gpaw.response.df import DielectricFunction

from .packing import packed_molecule

CUTOFF, MOLECULE_CUTOFF, LOCAL_FIELDS, BROADENING = 400, 300, 60, 0.5  # eV
K_LENGTH = 11.0  # Å; the k-points stand for a crystal at least this thick
# Cells that ASE's `bulk` lacks: the space group, the shape, and the sites from the rarest element on.
_PROTOTYPES: dict[str, tuple[int, list[float], list[tuple[float, float, float]]]] = {
    "rutile": (136, [4.6, 4.6, 3, 90, 90, 90], [(0, 0, 0), (0.305, 0.305, 0)]),
    "perovskite": (221, [4, 4, 4, 90, 90, 90], [(0, 0, 0), (0.5, 0.5, 0.5), (0.5, 0.5, 0)]),
    "beta-nitride": (
        176,
        [7.61, 7.61, 2.91, 90, 90, 120],
        [(0.174, 0.768, 0.25), (0.322, 0.025, 0.25), (1 / 3, 2 / 3, 0.25)],
    ),
}


def calculate(cell: str, formula: str, density: float, highest: float, file: Path) -> None:
    """Saves the dielectric function along three axes, and the ground state's levels, in an .npz file."""
    atoms = _atoms(cell, formula, density)
    is_molecule = cell.startswith("molecule")
    thickness = 1 / np.linalg.norm(atoms.cell.reciprocal(), axis=1)
    # The bands of large molecules are nearly flat, and light atoms need fewer plane waves.
    points = (
        np.full(3, 2) if is_molecule and len(atoms) > 3 else 2 * np.ceil(K_LENGTH / thickness / 2).astype(int)
    )
    atoms.calc = GPAW(
        mode=PW(MOLECULE_CUTOFF if is_molecule else CUTOFF),
        xc="LDA",
        kpts=tuple(points),
        occupations=FermiDirac(0.05),
        convergence={"energy": 1e-2, "density": 1e-2, "eigenstates": 1e-2},
        txt=None,
    )
    atoms.get_potential_energy()
    ground = atoms.calc
    # Free electrons have this many bands up to the highest loss, in eV, from a valence band 20 eV wide.
    momentum = math.sqrt(2 * (highest + 20) / units.Hartree) / units.Bohr
    bands = round(ground.get_number_of_electrons() / 2 + atoms.get_volume() * momentum**3 / (6 * math.pi**2))
    ground.diagonalize_full_hamiltonian(nbands=bands)
    weights = ground.get_k_point_weights()
    with TemporaryDirectory() as folder:
        ground.write(saved := f"{folder}/ground.gpw", mode="all")
        response = DielectricFunction(
            saved,
            frequencies={"type": "nonlinear", "domega0": 0.1, "omega2": 15},
            ecut=LOCAL_FIELDS,
            eta=BROADENING,
            rate="eta",
            txt=None,
        )
        axes = "xyz" if is_molecule or cell in ("rutile", "beta-nitride") else "x"
        permittivity = [response.get_dielectric_function(direction=axis, filename=None)[1] for axis in axes]
    np.savez(
        file,
        energies=response.get_frequencies(),
        permittivity=permittivity,
        levels=[ground.get_eigenvalues(k) for k in range(len(weights))],
        electrons=[ground.get_occupation_numbers(k) for k in range(len(weights))],
        atoms=len(atoms),
    )


def _atoms(cell: str, formula: str, density: float) -> Atoms:
    """The cell, at the size that gives the density."""
    if cell.startswith("molecule"):
        return packed_molecule(cell.split()[1], density)
    counts = Formula(formula).count()
    symbols = sorted(counts, key=counts.get)
    if cell in _PROTOTYPES:
        group, shape, sites = _PROTOTYPES[cell]
        occupants = [*symbols, symbols[-1]][: len(sites)]
        atoms = crystal(occupants, sites, spacegroup=group, cellpar=shape)
    else:
        atoms = bulk("".join(symbol * counts[symbol] for symbol in symbols), cell, a=5)
    volume = atoms.get_masses().sum() / (density * units.mol * 1e-24)
    atoms.set_cell(atoms.cell * np.cbrt(volume / atoms.get_volume()), scale_atoms=True)
    return atoms
