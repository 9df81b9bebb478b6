"""Text to trees. Only arithmetic and the functions in `FUNCTIONS` are read, and nothing is executed."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, NoReturn

from descriptors.operators import FUNCTIONS, Operator
from descriptors.tree import Call, Name, Node, Number, call, walk
from descriptors.units import Unit

from ..errors import DimensionError, LimitError, PrototypeError
from .arithmetic import MAX_NESTING, PI, negative
from .program import check_trees, constant_value

MAX_LENGTH = 20_000

_TOKEN = re.compile(
    r"""(?P<space>\s+|\#[^\n]*)
    |(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>[^\W\d]\w*)
    |(?P<quoted>`[^`]*`|'[^']*'|"(?:[^"\\]|\\.)*")
    |(?P<unit>\[[^\[\]\n]*\])
    |(?P<sign>\*\*|:=|->|<=|>=|\.\.|[-+*/^(),;=<>~−×·≤≥→∞])
    |(?P<other>.)""",
    re.VERBOSE,
)
_SIGNS = {"**": "^", "−": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">=", "→": "->"}
COMPARISONS = ("<", "<=", ">", ">=")
_CALLABLE = [name for name, function in FUNCTIONS.items() if function.spellings and function.spellings.c]
_CALLABLE.remove("pi")
_BY_WORD = {word: FUNCTIONS[name] for name in (*_CALLABLE, "^") for word in (name, *FUNCTIONS[name].aliases)}
_QUOTING = "put a name with spaces or signs in backticks, as in `band gap`"


class Token(NamedTuple):
    kind: str
    text: str
    start: int


class Statement(NamedTuple):
    """`name [unit] = tree`. The first may have no name. `fixed` says that it was written with `:=`."""

    name: str | None
    unit: Unit | None
    tree: Node
    fixed: bool


def read_statements(
    text: str, columns: Collection[str], operators: Iterable[Operator] = (), keep_own: bool = False
) -> list[Statement]:
    """The statements of `text`, which new lines, semicolons or commas keep apart.

    It may call the user's `operators`. They are written out as their forms, unless `keep_own` is set.
    """
    return Parser(text, columns, operators).read(keep_own)


def split_per(text: str) -> tuple[str, dict[str, str]]:
    """The text without its statements such as `A, t0 per run`, and the column that each such slot follows."""
    tokens, per = Parser(text, ()).tokens, dict[str, str]()
    kinds = "".join(
        "p" if token[:2] == ("name", "per") else "n" if token.kind in ("name", "quoted") else token.kind[0]
        for token in (token._replace(kind="0") if token.kind == "number" else token for token in tokens)
    )
    for found in reversed(list(re.finditer(r";n(?:,n)*pn|,?npn", kinds))):
        *slots, _, column = (token for token in tokens[slice(*found.span())] if token.kind not in ";,")
        per = dict.fromkeys((slot.text for slot in slots), column.text) | per
        text = f"{text[: tokens[found.start()].start]} {text[tokens[found.end()].start :]}"
    return text, per


def split_legend(text: str) -> tuple[str, dict[str, Unit] | None]:
    """The equations of a printed formula, and the units that its `where` lines give, if it has them."""
    equations = text.partition("\ncoefficients:")[0]
    found = re.search(r"^where\s(.*)", equations, re.MULTILINE | re.DOTALL)
    if found is None:
        return equations, None
    return text[: found.start()], Parser(found[1], ()).legend()


class Parser:
    """The one tokenizer, and arithmetic. Prototypes and requirements add their own statements."""

    def __init__(self, text: str, columns: Collection[str], operators: Iterable[Operator] = ()) -> None:
        if len(text) > MAX_LENGTH:
            raise LimitError(f"the formula has {len(text):,} characters, past the limit of {MAX_LENGTH:,}")
        self.text, self.operators = text, {operator.name: operator for operator in operators}
        self.tokens = [*self._tokens(), *[Token("end", "", len(text))] * 3]
        self.position = self.depth = 0
        # A column or a definition may be called e or pi. Once pi is quoted, the bare word is the number.
        pairs = zip(self.tokens, self.tokens[1:], strict=False)
        defined = {token.text for token, after in pairs if after.kind in ("=", ":=", "unit")}
        quoted = {token.text for token in self.tokens if token.kind == "quoted"}
        self.taken = {*columns, *defined} - (quoted - {"e"})

    def _tokens(self) -> Iterator[Token]:
        for found in _TOKEN.finditer(self.text):
            token = Token(found.lastgroup or "", found[0], found.start())
            if token.kind == "other":
                self.fail(f"cannot read {token.text!r}; {_QUOTING}", token)
            elif token.kind == "sign":
                yield token._replace(kind=_SIGNS.get(token.text, token.text))
            elif token.kind == "quoted":
                try:
                    name = json.loads(token.text, strict=False) if token.text[0] == '"' else token.text[1:-1]
                except ValueError:
                    self.fail("this name has a broken escape; put it in backticks", token)
                yield token._replace(text=name)
            elif token.kind != "space":
                yield token

    def fail(self, message: str, token: Token) -> NoReturn:
        before = self.text[: token.start].rpartition("\n")[2][-50:]
        after = self.text[token.start :].partition("\n")[0][:30]
        raise PrototypeError(f"{message}:\n  {before}{after}\n  {' ' * len(before)}^")

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[self.position + ahead]

    def accept(self, *kinds: str) -> Token | None:
        token = self.peek()
        if token.kind not in kinds:
            return None
        self.position += 1
        return token

    def unit(self) -> Unit | None:
        token = self.accept("unit")
        return Unit.parse(token.text[1:-1]) if token else None

    def word(self, *words: str) -> Token | None:
        return self.accept("name") if self.peek().text in words else None

    def amount(self) -> Number:
        """A number such as -2, 1/3, 20 [degC] or inf."""
        first, start = self.peek(), self.position
        sign = self.accept("+", "-")
        if self.word("inf", "infinity") or self.accept("∞"):
            return Number(-math.inf if sign and sign.kind == "-" else math.inf)
        self.position = start
        tree = self.product() if first.kind in ("number", "name", "(", "+", "-") else Name("")
        value = constant_value(tree)
        if value is None or not math.isfinite(value):
            self.fail("a number should stand here", first)
        if isinstance(tree, Number):
            return tree
        if any(isinstance(part, Number) and part.unit.powers for part in walk(tree)):
            self.fail("only a single number takes a unit here", first)
        return Number(value)

    def reading(self, unit: Unit) -> float:
        """An amount in `unit`, which is also the unit of a bare number."""
        first, amount = self.peek(), self.amount()
        try:
            return amount.unit.convert(amount.value, unit) if amount.unit.powers else amount.value
        except DimensionError as error:
            self.fail(str(error), first)

    def legend(self) -> dict[str, Unit]:
        units = {}
        while self.peek().kind != "end":
            name = self.accept("name", "quoted") or self.fail("a name should stand here", self.peek())
            units[name.text] = self.unit() or Unit()
            self.accept(",")
        return units

    def at_definition(self) -> bool:
        sign = self.peek(2 if self.peek(1).kind == "unit" else 1)
        return self.peek().kind in ("name", "quoted") and sign.kind in ("=", ":=")

    def read(self, keep_own: bool = False) -> list[Statement]:
        statements = written = self.statements()
        if self.operators:
            from .symbolic import written_out

            written = [statement._replace(tree=written_out(statement.tree)) for statement in statements]
        seen: set[str | None] = set()
        for name, *_ in statements:
            if name in seen:
                raise PrototypeError(f"{name!r} is given twice")
            seen.add(name)
        check_trees({statement.name or "": statement.tree for statement in written})
        return statements if keep_own else written

    def clause(self) -> bool:
        """Reads a statement of a subclass's own, if one stands here."""
        return False

    def statements(self) -> list[Statement]:
        found: list[Statement] = []
        while not found or self.peek().kind != "end":
            if self.at_definition():
                name = self.peek().text
                self.position += 1
                unit = self.unit()
                fixed = self.peek().kind == ":="
                self.position += 1
                found.append(Statement(name, unit, self.sum(), fixed))
            elif not found:
                found.append(Statement(None, None, self.sum(), False))
            elif not self.clause():
                self.fail("after the formula, write `name = ...`", self.peek())
            while self.clause():
                pass
            if not (self.accept(";", ",") or self.at_definition() or self.peek().kind == "end"):
                self.unexpected()
        return found

    def unexpected(self) -> NoReturn:
        token = self.peek()
        messages = {
            "end": "the formula ends too early",
            "unit": "only a number takes a unit; call a column by its name alone",
            **dict.fromkeys(
                ("name", "quoted", "number", "("), f"an operator such as * is missing; {_QUOTING}"
            ),
        }
        self.fail(messages.get(token.kind, f"{token.text!r} cannot stand here"), token)

    def sum(self) -> Node:
        terms = [self.product()]
        while sign := self.accept("+", "-"):
            terms.append(self.product() if sign.kind == "+" else negative(self.product()))
        return call("+", *terms) if len(terms) > 1 else terms[0]

    def product(self) -> Node:
        factors, bars = [self.power()], 0
        while sign := self.accept("*", "/"):
            if sign.kind == "*":
                factors.append(self.power())
                continue
            bars += 1
            if bars > MAX_NESTING:
                raise LimitError(f"the formula's divisions are nested past the limit of {MAX_NESTING}")
            factors = [call("/", call("*", *factors) if factors[1:] else factors[0], self.power())]
        return call("*", *factors) if factors[1:] else factors[0]

    def power(self) -> Node:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise LimitError(f"the formula is nested past the limit of {MAX_NESTING} levels")
        first = self.peek()
        if self.accept("+", "-"):
            node = self.power() if first.kind == "+" else negative(self.power())
        else:
            node = self.atom()
            if self.accept("^"):
                euler = first[:2] == ("name", "e") and node == Name("e") and "e" not in self.taken
                node = call("exp", self.power()) if euler else call("^", node, self.power())
        self.depth -= 1
        return node

    def atom(self) -> Node:
        token = self.accept("number", "name", "quoted", "(") or self.unexpected()
        if token.kind == "number":
            return Number(float(token.text), self.unit() or Unit())
        if token.kind == "(":
            node = self.sum()
            self.close(token)
            return node
        if token.kind == "name":
            if self.accept("("):
                return self.function(token)
            if token.text in ("pi", "π") and token.text not in self.taken:
                return PI
            if not token.text.isidentifier() and token.text not in self.taken:
                self.fail("this is no name; write a power with ^", token)
        if not token.text:
            self.fail("a name cannot be empty", token)
        return Name(token.text)

    def close(self, opening: Token) -> None:
        if self.peek().kind == "end":
            self.fail("this bracket is never closed", opening)
        if not self.accept(")"):
            self.unexpected()

    @property
    def functions(self) -> dict[str, Operator]:
        return _BY_WORD | self.operators

    def function(self, token: Token) -> Node:
        operator = self.operators.get(token.text) or _BY_WORD.get(token.text.lower())
        if operator is None:
            known = ", ".join(dict.fromkeys([*_CALLABLE, *self.operators]))
            self.fail(f"{token.text!r} is no function; write * for a product, or use one of {known}", token)
        arguments = [self.sum()]
        while self.accept(","):
            arguments.append(self.sum())
        self.close(token)
        if len(arguments) != operator.arity:
            count = {1: "one argument", 2: "two arguments"}.get(operator.arity, f"{operator.arity} arguments")
            self.fail(f"{token.text} takes {count}", token)
        return Call(operator, tuple(arguments))
