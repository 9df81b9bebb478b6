"""The search as scikit-learn estimators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, column_or_1d

from descriptors import Descriptor, Operator
from descriptors.arrays import Array

from .dataset import Dataset
from .errors import TableError
from .experiments.choice import select
from .fitting.prototype import Prototype
from .job import mentions, per_column, with_settings, with_sources
from .settings import Settings
from .table.frames import input_frame, target_columns
from .table.headers import join_header, split_header
from .table.match import match_columns
from .table.prepare import from_arrays
from .table.quantities import unpack, without_quantities


def _flat(y: Any) -> Array:
    """`y` with one axis. scikit-learn alone would drop its mask."""
    return column_or_1d(unpack(y, "y")[0], warn=True)


class FormulaEstimator(BaseEstimator):
    """What the regressor and the classifier share. Their parameters are the roles and `Settings`."""

    # Without its groups, a search under cross-validation would take the rows of one group as independent.
    __metadata_request__fit: ClassVar = {"groups": True}

    def job(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None, sigma: Any = None
    ) -> tuple[Dataset, Settings]:
        """The data and settings that `fit` searches with."""
        options = self.get_params(deep=False)
        group, inputs = options.pop("group"), options.pop("inputs")
        per = per_column(options.pop("per"), options)
        options.pop("class_weight", None)
        data = from_arrays(
            X,
            y,
            groups=group if groups is None else groups,
            per=per,
            composition=options.pop("composition"),
            sample_weight=sample_weight,
            sigma=sigma,
            inputs=inputs,
            classify=is_classifier(self),
            mentions=mentions(options),
        )
        return with_settings(data, options, inputs)

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None, sigma: Any = None) -> Self:
        """Finds the formula. `formulab.validate` adds its held-out error, stability and intervals.

        Args:
            groups: A label for each row. It overrides the parameter `group`.
            sigma: The standard deviations of y, or the name of their column in X.
        """
        data, settings = self.job(X, y, groups, sample_weight, sigma)
        self.roles_ = {name: role.name for name, role in data.roles.items()}
        selection = select(data, settings)
        self.formulas_ = {
            size: with_sources(selection.formula(model), data) for size, model in selection.by_size.items()
        }
        self.noise_ = selection.noise.name
        self.formula_ = self.formulas_[selection.size]
        self.n_candidates_ = selection.candidates
        frame = input_frame(X)
        self._headers, self.n_features_in_ = list(without_quantities(frame).columns), frame.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if frame is X:
            self.feature_names_in_ = np.array(list(frame.columns), dtype=object)
        return self

    def predict(self, X: Any) -> Array:
        """A DataFrame's columns are matched by name and converted; an array's keep the fitted order."""
        table = self._table(X)
        return self.formula_.predict(table)

    def _table(self, X: Any) -> Any:
        check_is_fitted(self)
        frame = input_frame(X)
        if frame is X or isinstance(X, Mapping):
            return X
        if frame.shape[1] != self.n_features_in_:
            raise TableError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        # Quantities bring their own units, and bare numbers are in those of the fit.
        units = (split_header(header)[1] for header in frame.columns)
        headers = [
            join_header(split_header(fitted)[0], unit) if unit.powers else fitted
            for fitted, unit in zip(self._headers, units, strict=True)
        ]
        return frame.set_axis(headers, axis="columns")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class FormulaRegressor(RegressorMixin, FormulaEstimator):
    """Finds a short, dimensionally sound formula for a number. None means that it is chosen for you.

    X is a DataFrame with headers such as `density [g/cm^3]`, or an array. `Settings` describes the
    parameters; `prototype`, `force` and `descriptors` may also be given as text. `group`, `per`,
    `composition` and `inputs` are those of `discover`. Groups and experiments are found from labels in X too.

    Attributes:
        roles_: What each column was taken for.
        formula_: The recommended `Formula`.
        formulas_: The best formula for each number of terms.
        noise_: The kind of noise that was found or assumed, in words.
        n_candidates_: How many descriptors the search weighed.
    """

    def __init__(
        self,
        max_terms: int | None = None,
        depth: int | None = None,
        method: str = "subset",
        loss: str = "auto",
        complexity_penalty: float | None = None,
        max_seconds: float | None = None,
        n_jobs: int | None = None,
        *,
        effort: int = 1,
        group: str | bool | None = None,
        per: str | bool | None = None,
        composition: str | None = None,
        inputs: Sequence[str] = (),
        prototype: Prototype | str | None = None,
        require: Sequence[str] = (),
        over: Mapping[str, tuple[float, float]] | None = None,
        force: Sequence[Descriptor | str] = (),
        bar: Sequence[str] = (),
        operators: Sequence[Operator] = (),
        descriptors: Sequence[Descriptor | str] = (),
        scheduler: str | None = None,
        checkpoint: str | Path | None = None,
    ) -> None:
        self.max_terms = max_terms
        self.depth = depth
        self.method = method
        self.loss = loss
        self.complexity_penalty = complexity_penalty
        self.max_seconds = max_seconds
        self.n_jobs = n_jobs
        self.effort = effort
        self.group = group
        self.per = per
        self.composition = composition
        self.inputs = inputs
        self.prototype = prototype
        self.require = require
        self.over = over
        self.force = force
        self.bar = bar
        self.operators = operators
        self.descriptors = descriptors
        self.scheduler = scheduler
        self.checkpoint = checkpoint

    def job(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None, sigma: Any = None
    ) -> tuple[Dataset, Settings]:
        if self.method == "lasso" and isinstance(y, np.ndarray):
            y = _flat(y)
        return super().job(X, y, groups, sample_weight, sigma)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R². A `y` that states its unit is converted to the formula's."""
        predicted, outputs = self.predict(X), self.formula_.outputs
        columns = target_columns(y, len(predicted), (), classify=False)
        if len(columns) != len(outputs):
            raise TableError(f"y has {len(columns)} columns, but the formula predicts {len(outputs)}")
        by_name = {column.name: column for column in columns}
        if by_name.keys() == {output.name for output in outputs}:
            columns = [by_name[output.name] for output in outputs]
        true = {
            join_header(output.name, column.unit) if column.unit and column.unit.powers else output.name: (
                column.values
            )
            for output, column in zip(outputs, columns, strict=True)
        }
        converted = match_columns(true, {output.name: output.unit for output in outputs})
        return float(r2_score(np.transpose([*converted.values()]), predicted, sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self.method == "subset"
        return tags


class FormulaClassifier(ClassifierMixin, FormulaEstimator):
    """Finds a short formula whose sign tells two classes apart, or one score for each of more classes.

    The scores are logits, which give the probabilities. Parameters and attributes are the regressor's.
    `class_weight="balanced"` lets each class count the same, however rare.
    """

    def __init__(
        self,
        max_terms: int | None = None,
        depth: int | None = None,
        complexity_penalty: float | None = None,
        max_seconds: float | None = None,
        n_jobs: int | None = None,
        *,
        effort: int = 1,
        group: str | bool | None = None,
        per: str | bool | None = None,
        composition: str | None = None,
        inputs: Sequence[str] = (),
        class_weight: str | dict[Any, float] | None = None,
        force: Sequence[Descriptor | str] = (),
        bar: Sequence[str] = (),
        operators: Sequence[Operator] = (),
        descriptors: Sequence[Descriptor | str] = (),
        scheduler: str | None = None,
        checkpoint: str | Path | None = None,
    ) -> None:
        self.max_terms = max_terms
        self.depth = depth
        self.complexity_penalty = complexity_penalty
        self.max_seconds = max_seconds
        self.n_jobs = n_jobs
        self.effort = effort
        self.group = group
        self.per = per
        self.composition = composition
        self.inputs = inputs
        self.class_weight = class_weight
        self.force = force
        self.bar = bar
        self.operators = operators
        self.descriptors = descriptors
        self.scheduler = scheduler
        self.checkpoint = checkpoint

    def job(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None, sigma: Any = None
    ) -> tuple[Dataset, Settings]:
        labels = y if y is None or isinstance(y, pd.Series | pd.DataFrame) else _flat(y)
        data, settings = super().job(X, labels, groups, sample_weight, sigma)
        if (wanted := self.class_weight) is not None:
            codes, classes = data.target.values.astype(int), np.array(data.target.classes)
            factors = compute_class_weight(
                wanted, classes=classes, y=classes[codes], sample_weight=data.weights
            )
            data = replace(data, weights=data.weights * factors[codes])
        return data, settings

    @property
    def classes_(self) -> Array:
        return np.array(self.formula_.classes)

    def predict(self, X: Any) -> Array:
        """The likeliest class. A row without a score gets NaN among numbers, and None among other labels."""
        labels = super().predict(X)
        numeric = labels.dtype == object and self.classes_.dtype.kind in "iuf"
        return labels.astype(float) if numeric else labels

    def predict_proba(self, X: Any) -> Array:
        table = self._table(X)
        return self.formula_.predict_proba(table)

    def decision_function(self, X: Any) -> Array:
        """The logits: one for two classes, else one for each."""
        table = self._table(X)
        return self.formula_.scores(table)
