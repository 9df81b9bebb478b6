import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formulab.errors import FormulabError
from formulab.table.prepare import from_arrays
from formulab.validation.folds import assign_folds


def dataset(rows, y=None, **options):
    x = np.random.default_rng(0).uniform(1, 2, (rows, 2))
    return from_arrays(x, np.sin(40 * x[:, 0]) if y is None else y, **options)


def test_rows_follow_the_benchmarks_rule():
    assert (assign_folds(dataset(23)) == np.random.RandomState(0).permutation(23) % 5).all()


@given(
    st.lists(st.integers(0, 11), min_size=6, max_size=60).filter(lambda g: len(set(g)) > 1), st.integers(2, 9)
)
def test_groups_stay_whole_and_no_fold_is_empty(groups, count):
    folds = assign_folds(dataset(len(groups), groups=groups), count)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(folds) == set(range(min(count, len(set(groups)))))


def test_a_rare_class_is_in_every_fold():
    labels = np.array(["common"] * 45 + ["rare"] * 5)
    folds = assign_folds(dataset(50, labels, classify=True))
    assert sorted(folds[labels == "rare"]) == [0, 1, 2, 3, 4]
    assert set(np.bincount(folds)) == {10}


@pytest.mark.parametrize(("count", "groups", "words"), [(1, None, "2 or more"), (5, [7] * 8, "one group")])
def test_what_cannot_be_split_is_refused(count, groups, words):
    with pytest.raises(FormulabError, match=words):
        assign_folds(dataset(8, groups=groups), count)
