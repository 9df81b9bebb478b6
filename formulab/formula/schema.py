"""A Formula as JSON: a tree of data, never code. docs/file-format.md describes it."""

from __future__ import annotations

import json
import math
import re
from fractions import Fraction
from typing import Any, TypeVar

from descriptors.units import Unit

from ..errors import FormulabError, ModelFileError
from .formula import Formula
from .functions import FUNCTIONS, takes
from .intervals import Calibration
from .parts import Equation, Input, TermRange
from .program import check_trees
from .tree import MAX_NESTING, Call, Name, Node, Number, names, total

FORMAT, VERSION = "formulab formula", 1
_SYMBOL = re.compile(r"10|[af]\.u\.|(?!\d)[\w%‰°]{1,60}")
_EXPONENT = re.compile(r"-?[0-9]{1,999}(/[1-9][0-9]{0,999})?")
Value = TypeVar("Value")


def encode(formula: Formula) -> str:
    def equation(part: Equation) -> dict[str, Any]:
        return {"name": part.name, "unit": _write_unit(part.unit), "tree": _write_tree(part.tree)}

    sections = {
        "format": FORMAT,
        "version": VERSION,
        "text": formula.text().split("\n"),
        "source": formula.source,
        "notes": formula.notes,
        "terms": formula.terms,
        "inputs": [{**vars(column), "unit": _write_unit(column.unit)} for column in formula.inputs],
        "outputs": list(map(equation, formula.outputs)),
        "definitions": list(map(equation, formula.definitions)),
        "classes": list(formula.classes),
        "label": formula.label,
        "threshold": formula.threshold,
        "symbols": dict(formula.symbols),
        "term_ranges": [{**vars(term), "tree": _write_tree(term.tree)} for term in formula.term_ranges],
        "calibrations": list(map(vars, formula.calibrations)),
    }

    def dumped(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def laid_out(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(f"    {dumped(item)}" for item in value) + "\n  ]"
        return dumped(value)

    return "{\n" + ",\n".join(f'  "{key}": {laid_out(value)}' for key, value in sections.items()) + "\n}\n"


def _write_unit(unit: Unit) -> dict[str, str]:
    # Not as text, whose reading rests on what people tend to mean: `deg K` is kelvin.
    return {symbol: str(exponent) for symbol, exponent in unit.powers}


def _write_tree(node: Node) -> Any:
    if isinstance(node, Name):
        return node.name
    if isinstance(node, Call):
        return [node.function, *map(_write_tree, node.arguments)]
    facts = {"unit": _write_unit(node.unit), "coefficient": node.coefficient, "error": node.error}
    facts = {key: fact for key, fact in facts.items() if fact}
    return {"value": node.value, **facts} if facts else node.value


def decode(content: bytes | str, origin: str = "the file") -> Formula:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ModelFileError(
            f"{origin} is damaged or is no saved formula: it is not JSON ({error})"
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ModelFileError(f"{origin} is no saved formula; `formulab discover` writes one as formula.json")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ModelFileError(
            f"{origin} is from a newer release (file version {version}; this one reads up to {VERSION}). "
            "Upgrade formulab to open it"
        )
    try:
        _require(version == VERSION, "its version is missing or unknown")
        return _checked(_read(document))
    except (FormulabError, OverflowError) as error:
        raise ModelFileError(f"{origin} is damaged: {error}") from None


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ModelFileError(fault)


def _field(record: Any, key: str, kind: type[Value]) -> Value:
    _require(isinstance(record, dict) and key in record, f"{key!r} is missing")
    return _typed(record[key], kind, key)


def _typed(value: Any, kind: type[Value], what: str) -> Value:
    value = float(value) if kind is float and type(value) is int else value
    sound = type(value) is kind and not (isinstance(value, float) and not math.isfinite(value))
    _require(sound, f"{what!r} cannot be {value!r:.40}")
    return value


def _read_tree(data: Any, depth: int = 0) -> Node:
    _require(depth <= 2 * MAX_NESTING, "a tree is nested too deeply")
    if isinstance(data, str):
        return Name(data)
    if isinstance(data, list) and data:
        function, *arguments = data
        _require(_typed(function, str, "function") in FUNCTIONS, f"{function!r:.40} is no function")
        _require(takes(function, len(arguments)), f"{function!r} has the wrong number of arguments")
        return Call(function, tuple(_read_tree(argument, depth + 1) for argument in arguments))
    record = {"unit": {}, "coefficient": False} | (data if isinstance(data, dict) else {"value": data})
    error = _field(record, "error", float) if "error" in record else None
    return Number(_field(record, "value", float), _unit(record), _field(record, "coefficient", bool), error)


def _unit(record: Any) -> Unit:
    powers = _field(record, "unit", dict)
    for symbol in powers:
        sound = _SYMBOL.fullmatch(symbol) and _EXPONENT.fullmatch(_field(powers, symbol, str))
        _require(sound and _is_known(symbol), f"{powers!r:.60} is no unit")
    return Unit.of(**{symbol: Fraction(exponent) for symbol, exponent in powers.items()})


def _is_known(symbol: str) -> bool:
    try:
        return Unit.of(**{symbol: 1}).scale > 0
    except Exception:  # pint raises errors of many kinds, even a bare TypeError.
        return False


def _read(document: dict[str, Any]) -> Formula:
    def records(key: str) -> list[dict[str, Any]]:
        return [_typed(record, dict, key) for record in _field(document, key, list)]

    def equations(key: str) -> tuple[Equation, ...]:
        return tuple(
            Equation(_field(r, "name", str), _unit(r), _read_tree(r.get("tree"))) for r in records(key)
        )

    def bounds(record: dict[str, Any]) -> tuple[float, float]:
        return _field(record, "low", float), _field(record, "high", float)

    def column(record: dict[str, Any]) -> Input:
        known = record.get("low") is not None or record.get("high") is not None
        return Input(_field(record, "name", str), _unit(record), *(bounds(record) if known else ()))

    def calibration(record: dict[str, Any]) -> Calibration:
        errors = tuple(_typed(error, float, "errors") for error in _field(record, "errors", list))
        _require(errors and list(errors) == sorted(map(abs, errors)), "its held-out errors are out of order")
        return Calibration(errors, _field(record, "relative", bool))

    symbols = _field(document, "symbols", dict)
    return Formula(
        outputs=equations("outputs"),
        inputs=tuple(map(column, records("inputs"))),
        definitions=equations("definitions"),
        terms=_field(document, "terms", int),
        classes=tuple(_field(document, "classes", list)),
        label=_field(document, "label", str),
        threshold=_field(document, "threshold", float),
        term_ranges=tuple(TermRange(_read_tree(r.get("tree")), *bounds(r)) for r in records("term_ranges")),
        calibrations=tuple(map(calibration, records("calibrations"))),
        symbols=tuple((name, _field(symbols, name, str)) for name in symbols),
        source=_field(document, "source", str),
        notes=_field(document, "notes", str),
    )


def _checked(formula: Formula) -> Formula:
    _require(formula.outputs, "it has no output")
    every = [part.name for part in (*formula.inputs, *formula.equations)]
    _require(all(every) and len(set(every)) == len(every), "a name is empty or given twice")
    known = {part.name for part in (*formula.inputs, *formula.definitions)}
    terms = [term.tree for term in formula.term_ranges]
    for name in names(*(equation.tree for equation in formula.equations), *terms):
        _require(name in known, f"{name!r} is neither an input nor a definition")
    check_trees({"": total(*terms)} | {equation.name: equation.tree for equation in formula.equations})
    classes, outputs = formula.classes, len(formula.outputs)
    for label in classes:
        _typed(label, type(label) if isinstance(label, int | float) else str, "classes")
    fitting = formula.label and len(classes) == max(outputs, 2) if classes else not formula.label
    _require(fitting, "its classes do not match its scores")
    _require(len(formula.calibrations) in (0, outputs), "its intervals do not match its outputs")
    return formula
