"""A formula as a function in Python or in C. Names become safe identifiers, and appear only in comments."""

from __future__ import annotations

import json
import keyword
import re
import unicodedata
from collections.abc import Collection, Iterator
from graphlib import TopologicalSorter

from descriptors.operators import FUNCTIONS
from descriptors.tree import Node, Number, names

from ..errors import FormulabError
from ..table.names import unused
from .infix import ATOM, POWER, Printed, Printer, digits, wrap
from .parts import Equation, Equations, Experiments, Input, Named
from .text import error_digits

_PYTHON_WORDS = {*keyword.kwlist, "np", "special", "float", "object", "scores", "labels"}
_PYTHON_WORDS |= {"constants", "keys", "rows", "str", "isinstance"}
_C_KEYWORDS = """alignas alignof asm auto bool break case char const constexpr continue default do double else
enum extern false float for goto if inline int long nullptr register restrict return short signed sizeof
static static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile
while class new delete this linux unix i386 NAN NULL INFINITY MAXFLOAT math_errhandling"""
_C_WORDS = {
    *_C_KEYWORDS.split(),
    *("pow", "isfinite", "isnan", "out", "best", "scores", "FORMULAB_EXTREMES"),
    *("constants", "row", "strcmp", "size_t"),
    *(function.spellings.c for function in FUNCTIONS.values() if function.spellings),
}
# The key of the argument that holds a label. No name is empty, and its column may be an input too.
_LABEL = ""
_C_MACRO = re.compile(r"FP_|HUGE|MATH_|M_(?:E|PI|LN\d|LOG\d|SQRT\d|[12]_)")
# fmin, fmax and a comparison would drop a NaN. The guard lets several exports share a file.
_C_EXTREMES = """#ifndef FORMULAB_EXTREMES
#define FORMULAB_EXTREMES
static inline double formulab_min(double a, double b) { return isnan(a) || a < b ? a : b; }
static inline double formulab_max(double a, double b) { return isnan(a) || a > b ? a : b; }
static inline double formulab_step(double x) { return isnan(x) ? x : x > 0; }
#endif
"""


class CodePrinter(Printer):
    """Code works on readings, so numbers lose their units."""

    shows_units = False
    language = ""

    def number(self, number: Number) -> Printed:
        # Whole numbers have an arithmetic of their own: 1/2 is 0 in C, and numpy has no logarithm of 10**30.
        text = digits(number.value)
        return f"{text}.0" if text.isdigit() else text, ATOM

    def function(self, name: str, arguments: tuple[Node, ...]) -> Printed:
        spelled = getattr(FUNCTIONS[name].spellings, self.language)
        if "{}" in spelled:
            return spelled.format(*map(self, arguments)), ATOM
        return super().function(spelled, arguments)


class PythonPrinter(CodePrinter):
    language = "python"
    times, over = " * ", " / "

    def power(self, base: Node, exponent: Node) -> Printed:
        return f"{self.within(base, ATOM)} ** {self.within(exponent, ATOM)}", POWER


class CPrinter(CodePrinter):
    language = "c"
    times, over = " * ", " / "

    def power(self, base: Node, exponent: Node) -> Printed:
        return f"pow({self(base)}, {self(exponent)})", ATOM


def _identifier(name: str) -> str:
    """`name` in ASCII letters, with Greek ones spelt out."""

    def spelt(letter: str) -> str:
        greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, ""))
        if greek is None:
            return "" if unicodedata.combining(letter) else letter
        word = greek[2].replace("LAMDA", "LAMBDA")
        return word.lower() if greek[1] == "SMALL" else word.title()

    words = re.findall("[A-Za-z0-9]+", "".join(map(spelt, unicodedata.normalize("NFKD", name))))
    text = "_".join(words)
    return text if text[:1].isalpha() and not _C_MACRO.match(text) else f"x_{text}".rstrip("_")


def _identifiers(formula: Equations, reserved: Collection[str]) -> dict[str, str]:
    chosen: dict[str, str] = {}
    # Names that need no change choose first.
    every = [part.name for part in formula.named]
    for name in sorted(every, key=lambda name: _identifier(name) != name):
        word = _identifier(name)
        chosen[name] = unused(f"{word}_" if word in reserved else word, chosen.values())
    if formula.experiments:
        word = _identifier(formula.experiments.column)
        chosen[_LABEL] = unused(f"{word}_" if word in reserved else word, chosen.values())
    return chosen


def _function_name(formula: Equations, name: str | None, reserved: Collection[str]) -> str:
    if name is None:
        return f"predict_{_identifier(formula.name)}"
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) or name in reserved:
        raise FormulabError(f"{name!r} cannot name a function; use letters, digits and underscores")
    return name


def _in_order(formula: Equations) -> list[Equation]:
    """Each equation after those that it uses."""
    equations = {equation.name: equation for equation in (*formula.definitions, *formula.outputs)}
    order = TopologicalSorter({name: names(equation.tree) for name, equation in equations.items()})
    return [equations[name] for name in order.static_order() if name in equations]


def _quoted(text: object) -> str:
    """One line that ends in a quote, so that nothing in it can leave a comment."""
    return json.dumps(str(text), ensure_ascii=not str(text).isprintable()).replace("*/", r"*\/")


def _comments(formula: Equations, symbols: dict[str, str]) -> list[str]:
    def described(part: Named) -> str:
        facts = [_quoted(part.name)] * (symbols[part.name] != part.name)
        facts += [formula.meanings[part.name]] if part.name in formula.meanings else []
        facts.append(f"in {part.unit}" if part.unit.powers else "no unit")
        if isinstance(part, Input) and part.low is not None and part.high is not None:
            facts.append(f"from {part.low:.6g} to {part.high:.6g}")
        return f"{symbols[part.name]}: {', '.join(facts)}"

    lines = [f"Source: {_quoted(formula.source)}"] * bool(formula.source) + list(
        map(described, formula.inputs)
    )
    if table := formula.experiments:
        unit = f" in {table.unit}" * bool(table.unit.powers)
        lines.append(f"{symbols[_LABEL]}: a label of {_quoted(table.column)}{unit}. A new one gives NaN")
        lines += [f"Constant {described(own)}" for own in table.constants]
    if formula.classes:
        return [*lines, *(f"Class {n}: {_quoted(label)}" for n, label in enumerate(formula.classes))]
    return [*lines, *(f"Returns {described(output)}" for output in formula.outputs)]


def _rows(table: Experiments) -> Iterator[tuple[str, str, str]]:
    """Each experiment's label, its values, and their standard errors."""
    for n, label in enumerate(table.labels):
        values = ", ".join(repr(float(own.values[n])) for own in table.constants)
        errors = (own.errors[n] for own in table.constants)
        yield label, values, ", ".join(f"+/- {error_digits(one)}" if one else "no error" for one in errors)


def _python_lookup(table: Experiments, symbols: dict[str, str]) -> list[str]:
    label, count = symbols[_LABEL], len(table.constants)
    return [
        "constants = {",
        *(f"    {text!r}: [{values}],  # {errors}" for text, values, errors in _rows(table)),
        "}",
        f"keys = np.ravel(np.asarray({label}, dtype=object))",
        'keys = [str(key).removesuffix(".0") if isinstance(key, float) else str(key) for key in keys]',
        f"rows = [constants.get(key, [np.nan] * {count}) for key in keys]",
        f"rows = np.reshape(rows, (*np.shape({label}), {count}))",
        *(f"{symbols[own.name]} = rows[..., {n}]" for n, own in enumerate(table.constants)),
    ]


def _c_lookup(table: Experiments, symbols: dict[str, str]) -> list[str]:
    def literal(text: str) -> str:
        plain = re.sub(rb"[^\w .,:+-]", lambda byte: b"\\%03o" % byte[0][0], text.encode())
        return f'"{plain.decode()}"'

    count, width = len(table.labels), len(table.constants)
    return [
        f"static const struct {{ const char *label; double values[{width}]; }} constants[] = {{",
        *(f"    {{{literal(text)}, {{{values}}}}},  // {errors}" for text, values, errors in _rows(table)),
        "};",
        "int row = 0;",
        f"while (row < {count} && strcmp({symbols[_LABEL]}, constants[row].label) != 0) row++;",
        f"if (row == {count}) return NAN;",
        *(
            f"const double {symbols[own.name]} = constants[row].values[{n}];"
            for n, own in enumerate(table.constants)
        ),
    ]


def python_source(formula: Equations, name: str | None) -> str:
    symbols = _identifiers(formula, _PYTHON_WORDS)
    printer, arguments = PythonPrinter(symbols), [symbols[column.name] for column in formula.inputs]
    body = [f"# {comment}" for comment in _comments(formula, symbols)]
    body += [f"{argument} = np.asarray({argument}, dtype=float)" for argument in arguments]
    if formula.experiments:
        arguments.append(symbols[_LABEL])
        body += _python_lookup(formula.experiments, symbols)
    uses_special = False
    for equation in _in_order(formula):
        lines = wrap(printer.terms(equation.tree), 88, "")
        uses_special |= any("special." in line for line in lines)
        head = f"{symbols[equation.name]} = "
        body += (
            [head + lines[0]] if len(lines) == 1 else [f"{head}(", *(f"    {line}" for line in lines), ")"]
        )
    results = ", ".join(symbols[output.name] for output in formula.outputs)
    if formula.classes:
        scores = results if len(formula.outputs) > 1 else f"{digits(formula.threshold)}, {results}"
        body.append(f"scores = np.array(np.broadcast_arrays({scores}))")
        body.append(f"labels = np.array({[*formula.classes, None]!r}, dtype=object)")
        results = "labels[np.where(np.isfinite(scores).all(axis=0), scores.argmax(axis=0), -1)]"
    head = f"def {_function_name(formula, name, _PYTHON_WORDS)}({', '.join(arguments)}):"
    imports = ["import numpy as np", *["from scipy import special"] * uses_special]
    return "\n".join([*imports, "", "", head, *(f"    {line}" for line in (*body, f"return {results}")), ""])


def c_source(formula: Equations, name: str | None) -> str:
    symbols = _identifiers(formula, _C_WORDS)
    printer, comments = CPrinter(symbols), _comments(formula, symbols)
    arguments = [f"double {symbols[column.name]}" for column in formula.inputs]
    body, headers = [], ["#include <math.h>"]
    if formula.experiments:
        arguments.append(f"const char *{symbols[_LABEL]}")
        body += _c_lookup(formula.experiments, symbols)
        headers.append("#include <string.h>")
    for equation in _in_order(formula):
        first, *rest = printer.terms(equation.tree)
        body += wrap([f"const double {symbols[equation.name]} = {first}", *rest], 96)
        body[-1] += ";"
    results = [symbols[output.name] for output in formula.outputs]
    if formula.classes:
        kind, scores = "int", results if len(results) > 1 else [digits(formula.threshold), *results]
        comments.append("Returns the number of the class, or -1 where a score is undefined.")
        body += [
            f"const double scores[] = {{{', '.join(scores)}}};",
            "int best = 0;",
            f"for (int i = 0; i < {len(scores)}; i++) {{",
            "    if (!isfinite(scores[i])) return -1;",
            "    if (scores[i] > scores[best]) best = i;",
            "}",
            "return best;",
        ]
    elif len(results) > 1:
        kind = "void"
        arguments.append(f"double out[{len(results)}]")
        body += [f"out[{position}] = {result};" for position, result in enumerate(results)]
    else:
        kind = "double"
        body.append(f"return {results[0]};")
    head = f"{kind} {_function_name(formula, name, _C_WORDS)}({', '.join(arguments) or 'void'})"
    helpers = [_C_EXTREMES] * any("formulab_" in line for line in body)
    lines = [*headers, "", *helpers, *(f"// {comment}" for comment in comments), head, "{"]
    return "\n".join([*lines, *(f"    {line}" for line in body), "}", ""])
