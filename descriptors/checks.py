"""A ready property test for an operator of one's own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import sympy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from . import strategies
from .arrays import Array
from .operators import Operator, signature
from .strategies import Table
from .tree import Descriptor, variable
from .units import DIMENSIONLESS, Unit


def check_operator(operator: Operator, units: Sequence[str | Unit] | None = None, examples: int = 50) -> None:
    """Raises an AssertionError that names the rule which `operator` breaks, with a small example.

    Its result must not depend on the units of its arguments, must be what its sympy form says, and must at
    most change sign when a symmetric operator's arguments are swapped. The same examples are drawn each time.

    Args:
        units: Those of the arguments, for an operator whose unit rule refuses most.
    """
    defined = []

    @settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(_cases(operator, units))
    def holds(case: tuple[Table, list[Unit]]) -> None:
        table, other_units = case
        if signature(operator, *(member.unit for member in table.variables)) is None:
            return
        result = operator(*table.variables)
        defined.append(np.isfinite(result.evaluate(table.columns)).any())
        _check_form(result, table)
        _check_units(operator, table, table.converted(other_units))
        if operator.symmetric:
            _check_symmetry(operator, table)

    holds()
    if not any(defined):
        raise AssertionError(f"'{operator.name}' was defined on no example; pass the `units` that it accepts")


@st.composite
def _cases(
    draw: st.DrawFn, operator: Operator, units: Sequence[str | Unit] | None
) -> tuple[Table, list[Unit]]:
    if units is None:
        first = DIMENSIONLESS if operator.takes == "dimensionless" else draw(strategies.units(2))
        others = strategies.units(2) if operator.takes == "any" else strategies.units_like(first)
        units = [first, *(draw(others) for _ in range(operator.arity - 1))]
    arguments = [variable(f"x{position}", unit) for position, unit in enumerate(units)]
    table = draw(strategies.tables(arguments, rows=6, positive=draw(st.booleans())))
    return table, [draw(strategies.units_like(argument.column_unit)) for argument in arguments]


def _in_si(result: Descriptor, table: Table) -> Array:
    return result.evaluate(table.columns) * result.unit.scale


def _agree(first: Array, second: Array) -> bool:
    first, second = (np.where(np.isfinite(values), values, np.nan) for values in (first, second))
    size = np.max(np.abs(np.nan_to_num(first)))
    return np.allclose(first, second, rtol=1e-7, atol=1e-9 * size, equal_nan=True)


def _check_form(result: Descriptor, table: Table) -> None:
    values = np.broadcast_to(result.evaluate(table.columns), len(table.columns["x0"]))
    for row in np.flatnonzero(np.isfinite(values))[:2]:
        point = {sympy.Symbol(name): sympy.Float(column[row], 30) for name, column in table.columns.items()}
        exact = complex(result.expr.xreplace(point).evalf())
        if not np.isclose(
            values[row], exact, rtol=1e-7, atol=1e-9 * np.abs(values[np.isfinite(values)]).max()
        ):
            raise AssertionError(
                f"{result.expr} is {exact:.6g} in sympy but {values[row]:.6g} in numbers; give it a `domain`"
            )


def _check_units(operator: Operator, table: Table, converted: Table) -> None:
    first, second = (operator(*side.variables) for side in (table, converted))
    same = first.unit.dimension == second.unit.dimension and _agree(
        _in_si(first, table), _in_si(second, converted)
    )
    if not same:
        before, after = (
            ", ".join(f"[{member.column_unit}]" for member in side.variables) for side in (table, converted)
        )
        raise AssertionError(
            f"'{operator.name}' depends on the choice of units: the same quantities give one result in "
            f"{before} and another in {after}. Its `unit`, `domain` or `takes` does not fit its form"
        )


def _check_symmetry(operator: Operator, table: Table) -> None:
    straight, swapped = (_in_si(operator(*table.variables[::step]), table) for step in (1, -1))
    if not (_agree(straight, swapped) or _agree(straight, -swapped)):
        raise AssertionError(f"'{operator.name}' is not symmetric: swapping its arguments changes its values")
