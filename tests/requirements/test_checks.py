"""Reading requirements, and checking and proving them for given formulas."""

import contextlib
import pickle
import random

import numpy as np
import pytest

from formulab import Formula, Prototype
from formulab.errors import FormulabError
from formulab.requirements import violated
from formulab.requirements.proof import Prover
from formulab.requirements.rules import Rules
from formulab.settings import Settings


@pytest.fixture(scope="module")
def data(table):
    x, z = np.random.default_rng(0).uniform(1, 10, (2, 30))
    return table({"x": x, "z": z, "t [s]": x * z + 1, "y": x + z})


JUNK = "y x z t n 0 1 -1 1e308 1e999 inf -inf ∞ [s] [degC] < >= = -> ~ .. , ; ( ) ^ / in at as and `` pi f("
CASES = [
    ("3/x^3", "y > 0; y decreasing in x; y convex in x", "y <= 100"),
    ("3/x^3", "y -> 0 as x -> inf; y -> inf as x -> 0; y ~ x^-3 as x -> 0", "y ~ x^-2 as x -> 0"),
    ("x/(2 + x)", "0 <= y < 1, y = 0 at x = 0, y concave in x", "y = 0.5 at x = 1"),
    ("x/(2 + x)", "y -> 1 as x -> inf; y ~ x as x -> 0; y uses x", "y uses z"),
    ("z*(1 - exp(-x))", "y increasing in x, z; y bounded as x -> inf", "y -> 1 as x -> inf"),
    ("ln(1 + x)", "y increasing in x; y = 0 at x = 0", "y bounded as x -> inf"),
    ("x*z + x + z", "y symmetric in x, z; y = 3 at x = 1 and z = 1", "y = 0 at x = 0"),
    ("x^2*z", "y >= 0", "y symmetric in x, z"),
    ("1/(x - 15.01)^2", "y uses x", "y > 0"),
    ("sqrt(12 - x)", "y uses x", "y decreasing in x"),
    ("max(5 - x, 0)", "y >= 0", "y > 0"),
]


@pytest.mark.parametrize(("text", "met", "broken"), CASES)
def test_a_formula_is_checked_on_the_grid_and_proved(data, text, met, broken):
    formula = Formula.from_text(text)
    assert violated(formula, data, Settings(require=[met, broken])) == broken
    (rules,) = Rules.of(data, Settings(require=met))
    assert all(map(Prover(rules.tree_of(formula), rules).verdict, rules.requirements))


def test_intervals_refute_a_dip_between_the_points_of_the_grid(data):
    formula = Formula.from_text("(x - 7.0001)^2 - 0.000001")
    (rules,) = Rules.of(data, Settings(require="y >= 0"))
    assert not rules.broken_by(formula)
    assert Prover(rules.tree_of(formula), rules).verdict(rules.requirements[0]) is False


def test_over_sets_the_region_and_constants_fill_names(data):
    formula = Formula.from_text("a - x")
    assert violated(formula, data, Settings(require="y > 0"), {"a": 12}) == "y > 0"
    for over in ({"x": (0, 11)}, "x = 0..11"):
        settings = pickle.loads(pickle.dumps(Settings(require="y > 0", over=over)))
        assert hash(settings) and not violated(formula, data, settings, {"a": 12})
    (rules,) = Rules.of(data, Settings(require="y > 0", over="t = 1..2 [min]"))
    assert rules.region.ranges["t"] == (60, 120)


@pytest.mark.parametrize(
    ("option", "text", "message", "place"),
    [
        ("require", "y rising in x", "increasing", 2),
        ("require", "y increasing in w", "no input 'w'", 16),
        ("require", "x > 0", "no target 'x'", 0),
        ("require", "y = 0", "`at` should stand here", 5),
        ("require", "y > x", "a number should stand here", 4),
        ("require", "y > 1 [m]", "cannot convert", 4),
        ("require", "y ~ ln(x) as x -> 0", "a power such as", 4),
        ("require", "y symmetric in x, t", "one dimension", 15),
        ("over", "x = 5..1", "lower end", 4),
        ("over", "x = 0 to 1", "`..` should stand here", 6),
    ],
)
def test_a_message_points_at_the_fault(data, option, text, message, place):
    with pytest.raises(FormulabError, match=message) as caught:
        Settings.for_data(data, **{"require": "y > 0", option: text})
    assert str(caught.value).endswith(f"\n  {text}\n  {' ' * place}^")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a*x^n; 1 < n < 0", "no room"),
        ("a*x^n; 0 < m < 1", "no slot 'm'"),
        ("a*x^n; n = 2; n < 1", "outside its bounds"),
        ("f(x) + g(w)", "no column 'w'"),
        ("f(x) + f(z)", "same columns"),
        ("a*expp(x)", "no function"),
        ("f(x); f > 0", "cannot read columns"),
    ],
)
def test_a_prototype_with_a_bad_clause_is_refused(text, message):
    with pytest.raises(FormulabError, match=message):
        Prototype.parse(text, {"x": "", "z": ""})


def test_a_prototype_keeps_its_clauses_in_text_and_in_a_pickle():
    units = {"t": "s", "z": ""}
    prototype = Prototype.parse("A(z)*exp(-t/tau); tau = 2 [min]; 30 [s] <= tau < 1 [h]; A per run", units)
    assert prototype.bounds == {"tau": pytest.approx((0.5, 60))}
    assert Prototype.parse(str(prototype), units) == prototype == pickle.loads(pickle.dumps(prototype))


@pytest.mark.filterwarnings("ignore::formulab.table.notices.TableWarning")
def test_fuzzed_requirements_and_clauses_raise_only_our_errors(data):
    chance, formula, read = random.Random(0), Formula.from_text("x/(1 + z)"), 0
    junk = JUNK.split()
    seeds = [("require", text) for case in CASES for text in case[1:]] + [("require", "pure constants")]
    seeds += [("over", "x = 0 .. 20"), ("over", "t = 1 .. 2 [s] ; x = -1 .. inf")] * 3
    seeds += [("prototype", "a * x ^ n ; 0 < n < 1"), ("prototype", "f( x , z ) + g( t ) ; c > 1 [s]")] * 3
    for _ in range(1500):
        option, text = chance.choice(seeds)
        words = text.split()
        at = chance.randrange(len(words))
        words[at : at + chance.randrange(2)] = chance.sample(junk, chance.randrange(3))
        with contextlib.suppress(FormulabError):
            settings = Settings.for_data(data, **{"require": "y > 0", option: " ".join(words)})
            read += isinstance(violated(formula, data, settings), str)
    assert 100 < read < 1000
