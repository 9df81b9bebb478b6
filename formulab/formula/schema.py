"""A formula as JSON: a tree of data, never code. docs/file-format.md describes it."""

from __future__ import annotations

import json
import math
from fractions import Fraction
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from descriptors.operators import FUNCTIONS
from descriptors.symbols import listed
from descriptors.tree import Call, Name, Node, Number, call, names
from descriptors.units import Unit

from ..chemistry.properties import PROPERTIES
from ..errors import FormulabError, ModelFileError
from .arithmetic import MAX_NESTING, total
from .doubt import constants
from .intervals import Calibration
from .parts import Equation, Equations, Experiments, Input, OwnConstant, Rival, TermRange
from .program import check_trees
from .survey import Axis, Survey
from .text import formula_text

FORMAT, VERSION = "formulab formula", 2

_Symbol = Annotated[str, Meta(pattern=r"^(10|(?!\d)[\w%‰°.]{1,60})$")]
_Exponent = Annotated[str, Meta(pattern=r"^-?[0-9]{1,999}(/[1-9][0-9]{0,999})?$")]
_Powers: TypeAlias = dict[_Symbol, _Exponent]


class _Number(Struct, omit_defaults=True):
    value: float
    unit: _Powers = {}
    coefficient: bool = False
    error: float | None = None


class _Input(Struct):
    name: str
    unit: _Powers
    low: float | None = None
    high: float | None = None


class _Equation(Struct):
    name: str
    unit: _Powers
    tree: Any


class _Range(Struct):
    tree: Any
    low: float
    high: float


class _Rival(Struct):
    weight: Annotated[float, Meta(gt=0, lt=1)]
    tree: Any


class _OwnConstant(Struct):
    name: str
    unit: _Powers
    values: list[float]
    errors: list[Annotated[float, Meta(ge=0)] | None]


class _Experiments(Struct):
    column: Annotated[str, Meta(min_length=1)]
    labels: Annotated[list[Annotated[str, Meta(min_length=1)]], Meta(min_length=1)]
    constants: list[_OwnConstant]
    unit: _Powers = {}


class _Composition(Struct):
    column: Annotated[str, Meta(min_length=1)]
    properties: Annotated[dict[str, str], Meta(min_length=1)]


class _Axis(Struct):
    name: str
    unit: _Powers
    low: float
    high: float
    counts: list[Annotated[int, Meta(ge=0, le=10**12)]]
    logarithmic: bool
    whole: bool


class _Survey(Struct):
    axes: list[_Axis]
    noise: list[Calibration]


class _File(Struct):
    source: str
    notes: str
    terms: int
    inputs: list[_Input]
    outputs: Annotated[list[_Equation], Meta(min_length=1)]
    definitions: list[_Equation]
    classes: list[str | int | float | bool]
    label: str
    threshold: float
    symbols: dict[str, str]
    term_ranges: list[_Range]
    calibrations: list[Calibration]
    rivals: list[_Rival] = []
    experiments: _Experiments | UnsetType = UNSET
    composition: _Composition | UnsetType = UNSET
    survey: _Survey | UnsetType = UNSET


def encode(formula: Equations) -> str:
    def equations(parts: tuple[Equation, ...]) -> list[_Equation]:
        return [_Equation(part.name, _write_unit(part.unit), _write_tree(part.tree)) for part in parts]

    file = _File(
        formula.source,
        formula.notes,
        formula.terms,
        [_Input(part.name, _write_unit(part.unit), part.low, part.high) for part in formula.inputs],
        equations(formula.outputs),
        equations(formula.definitions),
        list(formula.classes),
        formula.label,
        formula.threshold,
        dict(formula.symbols),
        [_Range(_write_tree(term.tree), term.low, term.high) for term in formula.term_ranges],
        list(formula.calibrations),
        [_Rival(rival.weight, _write_tree(rival.tree)) for rival in formula.rivals],
        _write_experiments(formula.experiments) if formula.experiments else UNSET,
        _Composition(formula.composition, dict(formula.properties)) if formula.properties else UNSET,
        _write_survey(formula.survey) if formula.survey else UNSET,
    )
    head = {"format": FORMAT, "version": VERSION, "text": formula_text(formula, legend=True).split("\n")}

    def dumped(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def laid_out(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(f"    {dumped(item)}" for item in value) + "\n  ]"
        return dumped(value)

    sections = (head | msgspec.to_builtins(file, enc_hook=float)).items()
    return "{\n" + ",\n".join(f'  "{key}": {laid_out(value)}' for key, value in sections) + "\n}\n"


def _write_experiments(table: Experiments) -> _Experiments:
    own = [_OwnConstant(c.name, _write_unit(c.unit), list(c.values), list(c.errors)) for c in table.constants]
    return _Experiments(table.column, list(table.labels), own, _write_unit(table.unit))


def _read_experiments(table: _Experiments) -> Experiments:
    own = [OwnConstant(c.name, _read_unit(c.unit), tuple(c.values), tuple(c.errors)) for c in table.constants]
    _require(len(set(table.labels)) == len(table.labels), "an experiment is given twice")
    lengths = {len(part) for constant in own for part in (constant.values, constant.errors)}
    _require(lengths <= {len(table.labels)}, "its table of constants does not match its experiments")
    return Experiments(table.column, tuple(table.labels), tuple(own), _read_unit(table.unit))


def _write_survey(survey: Survey) -> _Survey:
    axes = [
        _Axis(
            one.name, _write_unit(one.unit), one.low, one.high, list(one.counts), one.logarithmic, one.whole
        )
        for one in survey.axes
    ]
    return _Survey(axes, list(survey.noise))


def _read_survey(survey: _Survey) -> Survey:
    for axis in survey.axes:
        is_range = 0 < axis.low < axis.high if axis.logarithmic else axis.low <= axis.high
        _require(is_range and any(axis.counts), f"its survey of {axis.name!r:.40} is no range of rows")
    axes = [
        Axis(one.name, _read_unit(one.unit), one.low, one.high, tuple(one.counts), one.logarithmic, one.whole)
        for one in survey.axes
    ]
    return Survey(tuple(axes), tuple(survey.noise))


def _write_unit(unit: Unit) -> _Powers:
    # Not as text, whose reading rests on what people tend to mean: `deg K` is kelvin.
    return {symbol: str(exponent) for symbol, exponent in unit.powers}


def _write_tree(node: Node) -> Any:
    if isinstance(node, Call):
        return [node.function, *map(_write_tree, node.arguments)]
    if isinstance(node, Number):
        number = _Number(node.value, _write_unit(node.unit), node.coefficient, node.error or None)
        return node.value if number == _Number(node.value) else number
    return names(node)[0]


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"a number cannot be {value}")
    return value


def _whole(text: str) -> int:
    """msgspec cannot report one that no float holds."""
    _finite(text)
    return int(text)


def decode(content: bytes | str, origin: str = "the file") -> Equations:
    try:
        document = json.loads(content, parse_float=_finite, parse_int=_whole, parse_constant=_finite)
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
        _require(version in range(1, VERSION + 1), "its version is missing or unknown")
        return _checked(_read(msgspec.convert(document, _File)))
    except (FormulabError, msgspec.ValidationError, OverflowError, UnicodeError) as error:
        raise ModelFileError(f"{origin} is damaged: {error}") from None


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ModelFileError(fault)


def _read_tree(data: Any, depth: int = 0) -> Node:
    _require(depth <= 2 * MAX_NESTING, "a tree is nested too deeply")
    if isinstance(data, str):
        return Name(data)
    if isinstance(data, list) and data:
        function, *arguments = data
        _require(isinstance(function, str) and function in FUNCTIONS, f"{function!r:.40} is no function")
        _require(
            FUNCTIONS[function].accepts(len(arguments)), f"{function!r} has the wrong number of arguments"
        )
        return call(function, *(_read_tree(argument, depth + 1) for argument in arguments))
    number = msgspec.convert(data if isinstance(data, dict) else {"value": data}, _Number)
    return Number(number.value, _read_unit(number.unit), number.coefficient, number.error)


def _read_unit(powers: _Powers) -> Unit:
    _require(all(map(_is_known, powers)), f"{powers!r:.60} is no unit")
    return Unit.of(**{symbol: Fraction(exponent) for symbol, exponent in powers.items()})


def _is_known(symbol: str) -> bool:
    try:
        return listed(symbol) == symbol or Unit.of(**{symbol: 1}).scale > 0
    except Exception:  # pint raises errors of many kinds, even a bare TypeError.
        return False


def _read(file: _File) -> Equations:
    def equations(parts: list[_Equation]) -> tuple[Equation, ...]:
        return tuple(Equation(part.name, _read_unit(part.unit), _read_tree(part.tree)) for part in parts)

    composition = _Composition("", {}) if file.composition is UNSET else file.composition
    return Equations(
        outputs=equations(file.outputs),
        inputs=tuple(Input(part.name, _read_unit(part.unit), part.low, part.high) for part in file.inputs),
        definitions=equations(file.definitions),
        terms=file.terms,
        classes=tuple(file.classes),
        label=file.label,
        threshold=file.threshold,
        term_ranges=tuple(TermRange(_read_tree(term.tree), term.low, term.high) for term in file.term_ranges),
        calibrations=tuple(file.calibrations),
        symbols=tuple(file.symbols.items()),
        source=file.source,
        notes=file.notes,
        rivals=tuple(Rival(rival.weight, _read_tree(rival.tree)) for rival in file.rivals),
        experiments=None if file.experiments is UNSET else _read_experiments(file.experiments),
        composition=composition.column,
        properties=tuple(composition.properties.items()),
        survey=None if file.survey is UNSET else _read_survey(file.survey),
    )


def _checked(formula: Equations) -> Equations:
    every = [part.name for part in formula.named]
    _require(all(every) and len(set(every)) == len(every), "a name is empty or given twice")
    known = {part.name for part in (*formula.inputs, *formula.own_constants, *formula.definitions)}
    terms = [term.tree for term in formula.term_ranges]
    for name in names(*(equation.tree for equation in formula.equations), *terms):
        _require(name in known, f"{name!r} is neither an input nor a definition")
    check_trees({"": total(*terms)} | {equation.name: equation.tree for equation in formula.equations})
    classes, outputs = formula.classes, len(formula.outputs)
    fitting = formula.label and len(classes) == max(outputs, 2) if classes else not formula.label
    _require(fitting, "its classes do not match its scores")
    _require(not formula.experiments or (outputs == 1 and not classes), "its experiments need one target")
    noise = formula.survey.noise if formula.survey else ()
    _require(
        {len(formula.calibrations), len(noise)} <= {0, outputs}, "its intervals do not match its outputs"
    )
    surveyed = {part.name for part in (formula.survey.axes if formula.survey else formula.inputs)}
    _require(surveyed >= {part.name for part in formula.inputs}, "its survey lacks an input")
    for errors in (calibration.errors for calibration in (*formula.calibrations, *noise)):
        _require(errors and list(errors) == sorted(map(abs, errors)), "its held-out errors are out of order")
    widths = {len(row) for calibration in formula.calibrations for row in calibration.covariance_root}
    _require(widths <= {len(constants(formula))}, "its covariance does not match its constants")
    units = {part.name: part.unit for part in formula.inputs}
    for name, key in formula.properties:
        _require(key in PROPERTIES, f"{key!r:.40} is no property of a chemical formula")
        _require(
            units.get(name) == Unit.parse(PROPERTIES[key].unit), f"{name!r} is no input in the unit of {key}"
        )
    _require(formula.weight > 0, "its rivals' weights leave nothing for it")
    for rival in formula.rivals:
        check_trees({"": rival.tree})
    return formula
