"""Properties of the algebra and the pool, against oracles that share no code with them."""

import itertools

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from descriptors import DimensionError, variable
from descriptors.grammar import DEFAULT_OPERATORS, layers, paper_series
from descriptors.operators import ADD, DIVIDE, LOG, MULTIPLY, SUBTRACT, power
from descriptors.pool import Pool
from descriptors.quantity import Quantity
from descriptors.strategies import descriptors, tables, units, units_like, variables

SMALL = (ADD, SUBTRACT, MULTIPLY, DIVIDE, power(0.5), LOG)
GRAMMARS = st.sampled_from([layers(1), layers(2, SMALL), paper_series()[:2]])
SMALL_TABLES = variables(2, 3).flatmap(tables)


def dimension_of(form, table):
    """The dimension of a sympy expression, worked out from its tree. Fails where it is inhomogeneous."""
    if isinstance(form, Quantity):
        return dict(form.unit.dimension)
    if form.is_Symbol:
        return dict(next(member for member in table.variables if member.name == form.name).unit.dimension)
    parts = [dimension_of(argument, table) for argument in form.args]
    if form.is_Add or isinstance(form, sympy.Abs):
        assert all(part == parts[0] for part in parts), form
        return parts[0]
    if form.is_Mul:
        total = {base: sum(part.get(base, 0) for part in parts) for base in set().union(*parts)}
        return {base: exponent for base, exponent in total.items() if exponent}
    if form.is_Pow and form.exp.is_Rational:
        return {base: exponent * form.exp for base, exponent in parts[0].items()}
    assert not any(parts), form
    return {}


def lambdified(descriptor, table):
    function = sympy.lambdify([sympy.Symbol(name) for name in table.columns], descriptor.expr, "numpy")
    with np.errstate(all="ignore"):
        return function(*table.columns.values())


def directions(rows):
    """Each row scaled to length 1, so that multiples are equal up to their sign."""
    rows = np.array(rows) / np.abs(rows).max(axis=1, keepdims=True)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def missing_from(pool_values, others):
    """The positions of the `others` of which the pool holds no multiple."""
    ours, theirs = directions(pool_values), directions(others)
    nearest = ours[np.abs(theirs @ ours.T).argmax(axis=1)]
    sign = np.sign(np.sum(nearest * theirs, axis=1, keepdims=True))
    return np.flatnonzero(np.abs(theirs - sign * nearest).max(axis=1) > 1e-6).tolist()


def some(pool, count):
    return np.unique(np.linspace(0, len(pool) - 1, count).astype(int))


@given(units(), units())
def test_a_sum_needs_one_dimension(first, second):
    a, b = variable("a", first), variable("b", second)
    if first.dimension == second.dimension:
        assert (a + b).unit == a.unit
    else:
        with pytest.raises(DimensionError, match=r"a.* and .*b"):
            a + b


@given(tables(), st.data())
def test_a_descriptor_is_homogeneous_and_equals_its_expression(table, data):
    descriptor = data.draw(descriptors(table.variables))
    values = descriptor.evaluate(table.columns)
    if np.isfinite(values).all() and descriptor.expr.free_symbols:
        assert dimension_of(descriptor.form, table) == dict(descriptor.unit.dimension)
        np.testing.assert_allclose(lambdified(descriptor, table), values, rtol=1e-6)


@settings(max_examples=15)
@given(SMALL_TABLES, GRAMMARS)
def test_members_are_homogeneous_and_equal_their_expressions(table, grammar):
    pool = Pool(table.variables, table.columns, grammar)
    for position in some(pool, 15):
        member = pool[position]
        assert dimension_of(member.form, table) == dict(member.unit.dimension)
        np.testing.assert_allclose(pool.values[position], lambdified(member, table), rtol=1e-6)


@given(SMALL_TABLES, GRAMMARS, st.data())
def test_the_choice_of_units_only_rescales_members_as_their_units_say(table, grammar, data):
    other = table.converted([data.draw(units_like(member.column_unit)) for member in table.variables])
    first, second = (Pool(side.variables, side.columns, grammar) for side in (table, other))
    assert first.counts == second.counts
    in_si = [pool.values * pool.scales[:, None] for pool in (first, second)]
    np.testing.assert_allclose(*in_si, rtol=1e-6)
    for position in some(first, 5):
        assert first[position].unit.dimension == second[position].unit.dimension
        assert first.scales[position] == first[position].unit.scale


@given(SMALL_TABLES, GRAMMARS, st.data())
def test_the_order_of_columns_changes_nothing(table, grammar, data):
    shuffled = data.draw(st.permutations(table.variables))
    columns = {member.name: table.columns[member.name] for member in shuffled}
    first, second = Pool(table.variables, table.columns, grammar), Pool(shuffled, columns, grammar)
    np.testing.assert_array_equal(first.values, second.values)
    assert [first[at] for at in some(first, 10)] == [second[at] for at in some(second, 10)]


def enumerate_all(table, operators, depth):
    """Every lawful tree of up to `depth` layers that is defined and varies, one at a time."""
    found = {member: member.evaluate(table.columns) for member in table.variables}
    for _ in range(depth):
        for operator, members in itertools.product(operators, [list(found)]):
            for arguments in itertools.product(members, repeat=operator.arity):
                # a + a is a multiple of a, which a pool neither keeps nor builds on.
                if operator is ADD and arguments[0] is arguments[1]:
                    continue
                try:
                    candidate = operator(*arguments)
                except DimensionError:
                    continue
                values = operator.evaluate(*candidate.converted([found[argument] for argument in arguments]))
                cancels = operator in (ADD, SUBTRACT)
                size = np.abs(found[arguments[0]] if cancels else values).max()
                if np.isfinite(values).all() and np.ptp(values) > 1e-9 * size:
                    found[candidate] = values
    return found


@pytest.mark.parametrize(("operators", "depth", "inputs"), [(DEFAULT_OPERATORS, 1, 4), (SMALL, 2, 2)])
@settings(max_examples=8)
@given(data=st.data())
def test_the_pool_equals_a_brute_force_enumeration(operators, depth, inputs, data):
    table = data.draw(variables(2, inputs).flatmap(tables))
    pool = Pool(table.variables, table.columns, layers(depth, operators))
    expected = enumerate_all(table, operators, depth)
    assert [list(expected)[at] for at in missing_from(pool.values, list(expected.values()))] == []
    assert [pool[at] for at in missing_from(list(expected.values()), pool.values)] == []
    likeness = np.abs(directions(pool.values) @ directions(pool.values).T) - np.eye(len(pool))
    assert likeness.max() < 1 - 1e-14


@given(SMALL_TABLES)
def test_the_size_is_known_before_the_pool_is_built(table):
    pool = Pool(table.variables, table.columns, layers(1))
    assert Pool.size(table.variables, layers(1)) == len(pool) + sum(pool.dropped.values())
