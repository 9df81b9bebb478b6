"""The model of Liu 2021: a Gaussian process for ln(imfp) over eight material properties and the energy.

A table of curves is what `example.table` gives.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from descriptors.arrays import Array
from formulab import FormulabError, GaussianProcess

from . import example, materials
from .energies import checked_energies
from .estimate import COVERAGE, DEVIATIONS, Estimate
from .example import ENERGY, PATH
from .formulas import LEAST_DENSITY, lacking
from .materials import HEADERS, Material
from .penn import HIGHEST

INPUTS = [*HEADERS.values(), ENERGY]
_ANGSTROMS_PER_NM = 10
_FOLDS = 8


class Prediction(NamedTuple):
    """Mean free paths in nm, and the predictive standard deviation of their natural log."""

    imfp: Array
    deviation: Array


class GprModel:
    """The process, fitted to a table of curves; by default the reconstructed ones."""

    def __init__(self, curves: pd.DataFrame | None = None) -> None:
        curves = example.table() if curves is None else curves
        self._rows, self._names = _training_rows(curves), curves[example.GROUP].to_numpy()
        self.process = GaussianProcess(trend=True).fit(*self._rows, self._names)

    @cached_property
    def _widening(self) -> tuple[Array, Array]:
        """ln(E), and the factor by which held-out materials' misses there exceed the process's deviation.

        The process gives each material a deviation of its own, but the same at every energy, whereas curves
        differ several times more below 50 eV than above 200 eV.
        """
        (features, target), codes = self._rows, np.unique(self._names, return_inverse=True)[1]
        if codes.max() < _FOLDS:
            return np.zeros(1), np.ones(1)
        misses = np.empty(len(target))
        for fold in range(_FOLDS):
            out = codes % _FOLDS == fold
            process = GaussianProcess(self.process.kernel_, trend=True)
            process.fit(features[~out], target[~out], codes[~out])
            misses[out] = (process.predict(features[out]) - target[out]) / process.deviation(features[out])
        factors = pd.Series(np.abs(misses)).groupby(features[:, -1].round()).quantile(COVERAGE) / DEVIATIONS
        return factors.index.to_numpy(), factors.to_numpy()

    @property
    def length_scales(self) -> dict[str, float]:
        """By input: in eV for the gap, and in the natural log for the others."""
        return dict(zip(INPUTS, self.process.kernel_.length_scales.tolist(), strict=True))

    def predict(self, material: Material | str, energies: ArrayLike) -> Prediction:
        """For a material that the model has not seen, at energies in eV."""
        material = materials.material(material) if isinstance(material, str) else material
        known = material.properties
        if lacks := [name for name in HEADERS if name not in known]:
            raise FormulabError(f"the Gaussian process needs {', '.join(lacks)} of {material.name}")
        rows = {header: known[name] for name, header in HEADERS.items()}
        return self.predict_rows(pd.DataFrame({**rows, ENERGY: checked_energies(energies)}))

    def predict_rows(self, rows: pd.DataFrame) -> Prediction:
        features = _features(rows)
        deviation = self.process.deviation(features) * np.interp(features[:, -1], *self._widening)
        return Prediction(np.exp(self.process.predict(features)), deviation)


def by_process(material: Material, energies: Array) -> Estimate:
    """From the computed curves: the elements' for an element, as in Liu 2021, and else all of them."""
    if lacks := tuple(name for name in HEADERS if name not in material.properties):
        return lacking("gpr", energies, lacks)
    model, lowest = _shipped_model(material.kind == "element")
    imfp, deviation = model.predict(material, energies)
    valid = (energies >= lowest) & (energies <= HIGHEST) & ((material.rho or 0) >= LEAST_DENSITY)
    limits = f"holds for E from {lowest:g} up to {HIGHEST:g} eV, and from {LEAST_DENSITY} g/cm^3"
    remark = "" if valid.all() else limits
    return Estimate("gpr", energies, imfp, valid, remark, uncertainty=DEVIATIONS * deviation * imfp)


@cache
def _shipped_model(of_elements: bool) -> tuple[GprModel, float]:
    curves = example.table(example.computed_curves())
    # An insulator's curve starts at its gap, and the process is quick only on energies that all curves share.
    lowest = 10.0 if of_elements else 20.0
    names = [
        n for n in set(curves[example.GROUP]) if not of_elements or materials.material(n).kind == "element"
    ]
    return GprModel(curves[curves[example.GROUP].isin(names) & (curves[ENERGY] >= lowest)]), lowest


def leave_one_out(curves: pd.DataFrame) -> Prediction:
    """Each row, from a model whose hyperparameters and fit never saw its material."""
    names = curves[example.GROUP].to_numpy()
    if len(set(names)) < 2:
        raise FormulabError("leaving one material out needs at least two")
    predictions = np.empty((2, len(curves)))
    for name in set(names):
        predictions[:, names == name] = GprModel(curves[names != name]).predict_rows(curves[names == name])
    return Prediction(*predictions)


def material_errors(curves: pd.DataFrame, imfp: ArrayLike) -> pd.DataFrame:
    """Each material's RMS deviation in two measures.

    "plain" is that of Liu 2019, on the ratio of the paths. "log" is that of Liu 2021, on the ratio of their
    logs in ångström, which reads about four times smaller.
    """
    return (deviations(curves, imfp) ** 2).groupby(curves[example.GROUP], sort=False).agg(
        lambda x: x.mean(skipna=False)
    ) ** 0.5


def deviations(curves: pd.DataFrame, imfp: ArrayLike) -> pd.DataFrame:
    """Each row's deviation, in the measures of `material_errors`."""
    true, predicted = _ANGSTROMS_PER_NM * curves[PATH], _ANGSTROMS_PER_NM * np.asarray(imfp)
    return pd.DataFrame({"plain": predicted / true - 1, "log": np.log(predicted) / np.log(true) - 1})


def compare_learners(curves: pd.DataFrame, test_ratios: Iterable[float], repeats: int = 3) -> pd.DataFrame:
    """The mean RMS deviation of three learners on random splits of the points, by learner and test ratio.

    Every test material is then also in training, so this measures interpolation along known curves only.
    """
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import ShuffleSplit
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVR

    learners = {
        "linear": LinearRegression(),
        "support vectors": make_pipeline(StandardScaler(), SVR(C=10, epsilon=0.02)),
        "Gaussian process": GaussianProcess(trend=True),
    }
    features, target = _training_rows(curves)
    errors = {}
    for ratio in test_ratios:
        splits = ShuffleSplit(repeats, test_size=ratio, random_state=0).split(features)
        for repeat, (train, test) in enumerate(splits):
            for name, learner in learners.items():
                predicted = np.exp(learner.fit(features[train], target[train]).predict(features[test]))
                errors[name, ratio, repeat] = (deviations(curves.iloc[test], predicted) ** 2).mean() ** 0.5
    return (
        pd.DataFrame(errors)
        .T.rename_axis(["learner", "test ratio", None])
        .groupby(level=[0, 1], sort=False)
        .mean()
    )


def _features(rows: pd.DataFrame) -> Array:
    """Paths follow powers of the properties, so these enter in the log; all but the gap, which may be 0."""
    gap = HEADERS["Eg"]
    return np.column_stack([rows[name] if name == gap else np.log(_positive(rows, name)) for name in INPUTS])


def _training_rows(curves: pd.DataFrame) -> tuple[Array, Array]:
    return _features(curves), np.log(_positive(curves, PATH))


def _positive(rows: pd.DataFrame, name: str) -> Array:
    values = rows[name].to_numpy(dtype=float)
    if not (values > 0).all():
        raise FormulabError(f"every {name} must be a positive number, not {values[~(values > 0)][0]:g}")
    return values
