"""A quick part of the benchmarks of known laws."""

import pytest

from benchmarks import recovery, textbook

QUICK = "arrhenius antoine van-der-waals orifice ranz-marshall richardson second-order hall-petch rocket"


@pytest.mark.parametrize(
    "law", [law for law in textbook.LAWS if law.name in QUICK.split()], ids=lambda law: law.name
)
def test_a_textbook_law_comes_back(law):
    outcome = recovery.attempt(law, 200, noise=0)
    assert outcome.is_found, outcome.formula
