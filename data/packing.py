"""A crystal of one molecule, which stands for an organic solid of the same bonds and density."""

from __future__ import annotations

from itertools import product

import numpy as np
from ase import Atoms, units
from ase.data import vdw_radii
from rdkit import Chem
from rdkit.Chem import AllChem
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

_NEIGHBOURS = np.array([shift for shift in product(range(-2, 3), repeat=3) if shift > (0, 0, 0)])
# Two stretches, three shears and a turn. In a more skewed cell, `_NEIGHBOURS` would miss close images.
_LIMITS = np.array([0.5, 0.5, 0.5, 0.5, 0.5, 4, 4, 4])
STARTS = 6


def packed_molecule(smiles: str, density: float) -> Atoms:
    """The molecule in the cell of that density in which it overlaps least with its images."""
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    AllChem.EmbedMolecule(molecule, randomSeed=1)
    AllChem.MMFFOptimizeMolecule(molecule)
    positions = molecule.GetConformer().GetPositions()
    atoms = Atoms([atom.GetSymbol() for atom in molecule.GetAtoms()], positions, pbc=True)
    volume = atoms.get_masses().sum() / (density * units.mol * 1e-24)
    radii = vdw_radii[atoms.numbers]
    contact = np.tile(radii[:, None] + radii, len(_NEIGHBOURS))

    def cell(numbers: np.ndarray) -> np.ndarray:
        (a, b), (ba, ca, cb), turn = np.split(numbers, [2, 5])
        sides = np.cbrt(volume) * np.exp([a, b, -a - b])
        return Rotation.from_rotvec(turn).apply(np.array([[1, 0, 0], [ba, 1, 0], [ca, cb, 1]]) * sides)

    def overlap(numbers: np.ndarray) -> float:
        images = ((_NEIGHBOURS @ cell(numbers))[:, None] + positions).reshape(-1, 3)
        return float(np.log(np.exp(12 * (1 - cdist(positions, images) / contact)).sum()))

    starts = np.random.default_rng(0).uniform(-1, 1, (STARTS, len(_LIMITS))) * _LIMITS / 2
    fits = [minimize(overlap, start, bounds=np.c_[-_LIMITS, _LIMITS], tol=1e-4) for start in starts]
    best = min(fits, key=lambda fit: fit.fun)
    atoms.set_cell(cell(best.x))
    atoms.set_cell(atoms.cell.minkowski_reduce()[0])
    atoms.wrap()
    return atoms
