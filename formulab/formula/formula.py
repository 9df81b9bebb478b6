"""One frozen value from which prediction, every export and the saved file derive."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from descriptors.arrays import Array
from descriptors.operators import Operator
from descriptors.tree import inline
from descriptors.units import Unit

from ..errors import FormulabError
from ..table.notices import warn
from . import code, domain, excel, latex, reading, text
from .doubt import doubt
from .experiments import unknown
from .intervals import Calibration
from .parts import Equations
from .program import Program

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True, repr=False)
class Formula(Equations):
    """Equations that predict, print and save themselves.

    `X` in the methods is a DataFrame with `name [unit]` headers, a mapping of names to values, or an array.
    """

    @staticmethod
    def from_text(
        text: str,
        units: Mapping[str, Unit | str] | None = None,
        *,
        empirical: bool = False,
        target: str = "y",
        ranges: Mapping[str, tuple[float, float]] | None = None,
        symbols: Mapping[str, str] | None = None,
        source: str = "",
        notes: str = "",
        operators: Sequence[Operator] = (),
    ) -> Formula:
        """Your own formula: one `name = expression` to a line, the output first.

        `units` gives the unit of each input, and may give that of the output and of any definition.
        Dimensions are checked and units converted. With `empirical`, the equations hold for the readings as
        they stand, and each number takes the unit that it needs. `target` names a bare expression.
        The text may call your own `operators`.
        """
        from .parser import parse_formula

        formula = Formula.of(parse_formula(text, units, empirical, target, ranges or {}, operators))
        return replace(formula, symbols=tuple((symbols or {}).items()), source=source, notes=notes)

    @staticmethod
    def of(equations: Equations) -> Formula:
        return Formula(*(getattr(equations, field.name) for field in fields(Equations)))

    @staticmethod
    def load(path: str | Path) -> Formula:
        from .storage import load

        return Formula.of(load(Path(path)))

    @staticmethod
    def from_json(text: str | bytes) -> Formula:
        from .schema import decode

        return Formula.of(decode(text))

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Writes JSON, atomically. Without `overwrite`, an earlier file is kept under a new name."""
        from .storage import save

        save(self.to_json(), Path(path), overwrite)

    def to_json(self) -> str:
        from .schema import encode

        return encode(self)

    @cached_property
    def expr(self) -> sympy.Expr:
        """The output in the inputs' symbols and plain numbers; a `sympy.Tuple` if there are several."""
        import sympy

        exprs = [inline(output.tree, self.defined).expr for output in self.outputs]
        return exprs[0] if len(exprs) == 1 else sympy.Tuple(*exprs)

    def read(self, X: Any) -> tuple[dict[str, Array], tuple[int, ...]]:
        """The inputs in the formula's units, with each row's own constants, and their shape."""
        columns, shape, strangers = reading.read(self, X)
        if self.experiments and (new := dict.fromkeys(filter(None, strangers.values()))):
            warn(unknown(self.experiments, new))
        return columns, shape

    def scores(self, X: Any) -> Array:
        """The outputs at each row, on a last axis if there are several. NaN where undefined."""
        values = self.program.tabulate(*self.read(X))
        return values[0] if len(values) == 1 else np.moveaxis(values, 0, -1)

    def evaluate(self, X: Any) -> dict[str, Array]:
        """Every output and definition at each row, by name."""
        values = Program([equation.tree for equation in self.equations], self.defined).tabulate(*self.read(X))
        return {equation.name: row for equation, row in zip(self.equations, values, strict=True)}

    def predict(self, X: Any) -> Array:
        """The target in its own unit, NaN where undefined. With classes, the label, or None."""
        if not self.classes:
            return self.scores(X)
        scores = self._class_scores(X)
        mixed = len(set(map(type, self.classes))) > 1
        labels = np.array(self.classes, dtype=object if mixed else None)[scores.argmax(axis=-1)]
        undefined = np.isnan(scores).any(axis=-1)
        return np.where(undefined, np.array(None), labels) if undefined.any() else labels

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes`: the softmax of the scores."""
        if not self.classes:
            raise FormulabError(f"{self.name!r} is a number, so it has no classes to give probabilities of")
        scores = self._class_scores(X)
        odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def _class_scores(self, X: Any) -> Array:
        scores = self.scores(X)
        if len(self.outputs) > 1:
            return scores
        return np.stack([np.full_like(scores, self.threshold), scores], axis=-1)

    def calibrated(self, true: Array, predicted: Array, relative: bool = False) -> Formula:
        """This formula with intervals, from held-out predictions that are shaped as `predict` gives them."""
        sides = [np.asarray(side, dtype=float).reshape(-1, len(self.outputs)).T for side in (true, predicted)]
        blank, cases = Calibration((), relative), zip(*sides, self.outputs, strict=True)
        found = [blank.with_errors(blank.misses(a, b, out.unit)[np.isfinite(a)]) for a, b, out in cases]
        return replace(self, calibrations=tuple(found))

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Array, Array]:
        """The bounds that held that share of the held-out rows; wider where the formula is loose."""
        if not self.calibrations:
            raise FormulabError("this formula has no intervals; `discover` and `validate` add them")
        table = self.read(X)
        loose = doubt(self, *table) if len(self.outputs) == 1 else 0.0
        cases = zip(self.calibrations, self.program.tabulate(*table), self.outputs, strict=True)
        bounds = [one.around(values, output.unit, level, loose) for one, values, output in cases]
        low, high = bounds[0] if len(bounds) == 1 else np.moveaxis(np.array(bounds), 0, -1)
        return low, high

    def check(self, X: Any) -> list[domain.Problem]:
        """The rows that lack an input, have a new label, are undefined or lie outside the domain, and why."""
        return domain.problems(self, reading.read(self, X))

    def in_domain(self, X: Any) -> Array:
        """True for each row in which `check` finds nothing."""
        return domain.inside(self, *reading.read(self, X)[:2])

    def text(self, legend: bool = True) -> str:
        """The equations, and a legend of units. `from_text` reads it back."""
        return text.formula_text(self, legend)

    def latex(
        self, symbols: Mapping[str, str] | None = None, legend: bool = True, document: bool = False
    ) -> str:
        """For math mode, with amsmath; or a whole `document`. `symbols` gives names their own LaTeX."""
        body = latex.Typesetter(self, symbols).block(legend)
        return latex.as_document(body) if document else body

    def latex_lines(self, symbols: Mapping[str, str] | None = None, legend: bool = True) -> list[str]:
        """The same line by line, in the subset of LaTeX that matplotlib can draw."""
        return [left + right for left, right in latex.Typesetter(self, symbols).lines(legend)]

    def python(self, name: str | None = None) -> str:
        """The source of a function that needs only numpy."""
        return code.python_source(self, name)

    def c(self, name: str | None = None) -> str:
        """The source of a C99 function."""
        return code.c_source(self, name)

    def excel(self, cells: Mapping[str, str] | None = None) -> str:
        """A spreadsheet formula, or a line for each target. By default the inputs are in A2, B2 and so on."""
        return excel.cell_formulas(self, cells)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Formula {self.text(legend=False)}>"

    def _repr_latex_(self) -> str:
        return f"$$\n{latex.Typesetter(self, None, unicode=True).block(legend=True)}\n$$"

    def __reduce__(self) -> tuple[type[Formula], tuple[Any, ...]]:
        # Leaves out what is cached.
        return Formula, tuple(getattr(self, field.name) for field in fields(self))
