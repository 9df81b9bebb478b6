"""The model of Liu 2021: a Gaussian process for ln(imfp) over eight material properties and the energy.

A table of curves is what `example.table` gives.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from descriptors.arrays import Array
from formulab import FormulabError, GaussianProcess

from . import example, materials
from .energies import checked_energies
from .materials import HEADERS, Material

ENERGY, PATH = "E [eV]", "imfp [nm]"
INPUTS = [*HEADERS.values(), ENERGY]
_ANGSTROMS_PER_NM = 10


class Prediction(NamedTuple):
    """Mean free paths in nm, and the predictive standard deviation of their natural log."""

    imfp: Array
    deviation: Array


class GprModel:
    """The process, fitted to a table of curves; by default the bundled ones."""

    def __init__(self, curves: pd.DataFrame | None = None) -> None:
        curves = example.table() if curves is None else curves
        self.process = GaussianProcess(trend=True).fit(*_training_rows(curves), curves[example.GROUP])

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
        return Prediction(np.exp(self.process.predict(features)), self.process.deviation(features))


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
