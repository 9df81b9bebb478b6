import contextlib
import copy
import json
import random
from pathlib import Path

import pytest

from descriptors import Unit, variable
from formulab.errors import FormulabError, ModelFileError
from formulab.fitting.prototype import Prototype
from formulab.formula.formula import Formula
from formulab.formula.parser import parse_descriptor
from formulab.formula.symbolic import term_text

SAVED = Path(__file__).parent / "saved"


# These files stand for those that users have saved. Never rewrite them.
@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("number", pytest.approx([0.0, 1.5 * 2**0.5 + 0.25])),
        ("two_targets", pytest.approx([0.0, 1.0, 4.0, -3.0])),
        ("two_classes", ["=no", 'say "yes"']),
        ("three_classes", ["mid", "high"]),
    ],
)
def test_files_of_version_1_open_whole(kind, expected):
    formula = Formula.load(SAVED / f"{kind}.json")
    assert formula.predict({"x": [0, 2]}).ravel().tolist() == expected
    written, original = json.loads(formula.to_json()), json.loads((SAVED / f"{kind}.json").read_bytes())
    assert all(written[key] == original[key] for key in original.keys() - {"text", "version"})


def test_a_unit_is_saved_as_it_is_and_not_as_it_reads():
    formula = Formula.from_text("T*angle", {"T": "K", "angle": "deg"})
    assert Formula.from_json(formula.to_json()).unit == Unit.of(deg=1, K=1)


def test_an_earlier_file_is_kept(tmp_path):
    first, second, path = Formula.from_text("x"), Formula.from_text("2*x"), tmp_path / "new" / "f.json"
    first.save(path)
    first.save(path)
    with pytest.warns(UserWarning, match="f.1.json"):
        second.save(path)
    assert [Formula.load(file) for file in sorted(path.parent.iterdir())] == [first, second]
    first.save(path, overwrite=True)
    assert len(list(path.parent.iterdir())) == 2


def test_a_failed_write_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "f.json").write_text("earlier")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(ModelFileError, match="No space"):
        Formula.from_text("x").save(path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: text.replace('"nm":', '"nmm":'), "is no unit"),
        (lambda text: "{}", "no saved formula"),
        (lambda text: text.replace('"version": ', '"version": 9'), "newer release"),
        (lambda text: text.replace('["sqrt"', '["eval"'), "'eval' is no function"),
        (lambda text: text.replace('{"name": "x"', '{"name": "z"'), "'x' is neither"),
        (lambda text: text.replace('"value": 1.5', '"value": NaN'), "cannot be nan"),
    ],
)
def test_bad_files_get_a_clear_message(tmp_path, change, message):
    (tmp_path / "f.json").write_text(change((SAVED / "number.json").read_text("utf-8")), "utf-8")
    with pytest.raises(ModelFileError, match=message):
        Formula.load(tmp_path / "f.json")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ModelFileError, match=r"absent\.json"):
        Formula.load(tmp_path / "absent.json")


def exercise(formula):
    formula.text(), formula.latex(), formula.python(), formula.c(), formula.excel(), formula.expr
    columns = {column.name: [0.5, -2.0] for column in formula.inputs}
    formula.predict(columns), formula.check(columns)
    assert Formula.from_json(formula.to_json()).text() == formula.text()


def test_fuzzed_files_raise_only_our_errors():
    chance, opened = random.Random(0), 0
    documents = [json.loads(path.read_bytes()) for path in sorted(SAVED.glob("*.json"))]
    junk = [
        None,
        True,
        -1,
        0,
        1e308,
        10**400,
        "",
        "x",
        "\ud800",
        "m^1e99",
        [],
        {},
        [[]],
        ["+"],
        ["^", 9, ["^", 9, 99]],
    ]

    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
            yield node, key
            yield from places(node[key])

    for _ in range(1000):
        document = copy.deepcopy(chance.choice(documents))
        parent, key = chance.choice(list(places(document)))
        parent[key] = chance.choice(junk)
        if chance.random() < 0.2:
            del parent[key]
        with contextlib.suppress(FormulabError):
            exercise(Formula.from_json(json.dumps(document)))
            opened += 1
    assert 20 < opened < 600


def test_fuzzed_text_raises_only_our_errors():
    chance, read = random.Random(0), 0
    units = {"x": "", "E": "eV", "T": "degC", "d": "km"}
    atoms = [
        *units,
        "a",
        "b",
        "e",
        "pi",
        "0",
        "9",
        "99",
        "0.5",
        "1e308",
        "1e-320",
        "2 [m]",
        "5 [degF]",
        "`a b`",
    ]
    shapes = [
        "{}+{}",
        "{}-{}",
        "{}*{}",
        "{}/{}",
        "{}**{}",
        "({})^({})",
        "exp({})*{}",
        "min({},{})",
        "{};b={}",
        "-gamma({})/{}",
    ]
    junk = [*"()[]`'\"\\=,;.#\n\0²温", ":=", "9**9**9", "where ", "lambda:"]

    def grow(depth):
        return (
            chance.choice(shapes).format(grow(depth - 1), grow(chance.randrange(depth)))
            if depth
            else chance.choice(atoms)
        )

    readers = [
        lambda text: Prototype.parse(text, units).giving(Unit.parse("m")).expr,
        lambda text: exercise(Formula.from_text(text, units)),
        lambda text: exercise(Formula.from_text(text, empirical=True)),
        lambda text: term_text(parse_descriptor(text, [variable(*pair) for pair in units.items()])),
    ]
    for _ in range(500):
        text = grow(chance.randrange(5))
        cut = chance.randrange(len(text) + 1)
        text = text[:cut] + chance.choice(junk) * (chance.random() < 0.3) + text[cut:]
        for reader in readers:
            with contextlib.suppress(FormulabError):
                reader(text)
                read += 1
    assert 200 < read < 1500
