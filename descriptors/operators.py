"""The table of functions. Each is one record: sympy form, unit rule, domain, price and spellings."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, fields
from fractions import Fraction
from functools import cache, cached_property, lru_cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from .arrays import Array
from .errors import DimensionError, FormulabError
from .units import DIMENSIONLESS, Unit, exact

if TYPE_CHECKING:
    import sympy


class Spellings(NamedTuple):
    """A function's name in each language. `python` is a ufunc of `np` or of scipy's `special`.

    A spelling with `{}` is a whole call, with its argument there.
    """

    python: str
    c: str = ""
    excel: str = ""
    latex: str = ""


@dataclass(frozen=True)
class Operator:
    """One way to make a descriptor from others. Call it on descriptors to apply it.

    Attributes:
        name: Identifies the operator in a prototype or a term, and when it is barred from a search.
        form: The sympy expression, from those of the arguments. Values and derivatives come from it.
        unit: The unit of the result, from those of the converted arguments.
        takes: "any" arguments; "alike" ones, converted to the unit of the first; or "dimensionless" ones,
            converted to pure numbers.
        domain: Where the operator is defined, from the arguments' values. Left out, wherever it is finite.
        symmetric: Swapping the two arguments changes at most the sign, so a pool builds one order only.
        exponent: Set on powers, whose exponent a search may tune.
        price: What it adds to a formula's description length, in nats.
        aliases: Its other names.
        inverse: The name of the function that undoes it.
        spellings: Only the functions of `FUNCTIONS` have them. Others are printed as their form.
    """

    name: str
    form: Callable[..., sympy.Expr] = field(repr=False)
    unit: Callable[..., Unit | str] = field(repr=False)
    takes: Literal["any", "alike", "dimensionless"] = "any"
    domain: Callable[..., Array] | None = field(default=None, repr=False)
    symmetric: bool = False
    exponent: Fraction | None = None
    _: KW_ONLY
    price: float = 2.0
    aliases: tuple[str, ...] = ()
    inverse: str = ""
    spellings: Spellings | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.takes not in ("any", "alike", "dimensionless"):
            raise FormulabError(f"an operator takes 'any', 'alike' or 'dimensionless', not {self.takes!r}")

    @cached_property
    def arity(self) -> int:
        parameters = inspect.signature(self.form).parameters.values()
        if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
            raise FormulabError(
                f"the form of '{self.name}' must name its arguments, as `lambda x, y: sympy.Max(x, y)` does"
            )
        return len(parameters)

    def accepts(self, count: int) -> bool:
        """Whether it can be called on that many arguments. A written sum or product may have any number."""
        return count == self.arity or (count > 2 and self in (ADD, MULTIPLY))

    @cached_property
    def symbols(self) -> tuple[sympy.Symbol, ...]:
        return _sympy().symbols(f"x:{self.arity}", real=True)

    @cached_property
    def expr(self) -> sympy.Expr:
        """The form on `symbols`."""
        try:
            return self.form(*self.symbols)
        except (TypeError, AttributeError) as error:
            raise FormulabError(
                f"the form of '{self.name}' must work on sympy symbols; use sympy's functions, not numpy's"
            ) from error

    def converted(self, units: tuple[Unit, ...]) -> tuple[Unit, ...]:
        """The units in which the form gets arguments that come in `units`."""
        if self.takes == "any":
            return units
        return (units[0] if self.takes == "alike" else DIMENSIONLESS,) * len(units)

    @cached_property
    def numeric(self) -> Callable[..., Array]:
        """The form on arrays. A spelled function is its ufunc, so that predicting needs no sympy."""
        if self.spellings and self is not STEP:
            module, name = self.spellings.python.split(".")
            ufunc = getattr(np if module == "np" else import_module("scipy.special"), name)
            return ufunc if self.arity else partial(np.positive, ufunc)
        if self is STEP:
            return lambda x, out=None: np.heaviside(x, 0.0, out=out)
        if self.exponent is not None:
            return partial(_numeric_power, self.exponent.numerator / self.exponent.denominator)
        # Importing scipy is slow, and only a user's operator can need it.
        in_numpy = OPERATORS.get(self.name) is self
        return _sympy().lambdify(self.symbols, self.expr, [np] if in_numpy else ["scipy", "numpy"])

    def evaluate(self, *values: Any) -> Array:
        """The result on converted arguments; not finite where it is undefined."""
        with np.errstate(all="ignore"):
            result = self.numeric(*values)
            return result if self.domain is None else np.where(self.domain(*values), result, np.nan)

    def __call__(self, *arguments: Any) -> Any:
        for argument in arguments:
            if hasattr(argument, "apply"):
                return argument.apply(self, *arguments)
        raise TypeError(f"'{self.name}' needs a descriptor among its arguments")

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        # Built-in operators are compared by identity, also in a worker process.
        if self.exponent is not None:
            return power, (self.exponent,)
        if OPERATORS.get(self.name) is self:
            return _built_in, (self.name,)
        return partial(Operator, **{part.name: getattr(self, part.name) for part in fields(self)}), ()


@lru_cache(maxsize=2**17)
def signature(operator: Operator, *units: Unit) -> tuple[Unit, tuple[float, ...]] | None:
    """The result's unit and the factor that converts each argument; None if the dimensions forbid it."""
    converted = operator.converted(units)
    try:
        factors = tuple(unit.factor_to(goal) for unit, goal in zip(units, converted, strict=True))
        return Unit.parse(operator.unit(*converted)), factors
    except DimensionError:
        return None


def power(exponent: float | Fraction) -> Operator:
    """The operator x^exponent, with the exponent kept exact."""
    return _power(exact(exponent))


@cache
def _power(exponent: Fraction) -> Operator:
    rational = _sympy().Rational(exponent.numerator, exponent.denominator)
    # Each digit of an exponent costs ln 10.
    price = 0.7 + 1.5 * math.log(max(1.0, abs(float(exponent)))) + math.log(exponent.denominator)
    price += 0.4 * (exponent < 0) + 0.4 * (exponent.denominator > 1)
    # Sixths, sevenths and such as 8/3 or 11/4 are rarer than decimals.
    is_decimal = exponent.denominator in (1, 2, 5) or exponent.denominator >= 10
    price += 2.5 * (not is_decimal and (exponent.denominator > 4 or abs(exponent.numerator) > 5))
    return Operator(
        f"^{exponent}",
        lambda x: _to_power(x, rational),
        lambda unit: unit**exponent,
        exponent=exponent,
        price=0.0 if exponent in (0, 1) else price,
    )


def _to_power(base: Any, exponent: sympy.Rational) -> Any:
    """sympy would write (x/12)^0.3 with a power of each prime factor of 12."""
    size, rest = base.as_coeff_Mul(rational=True)
    is_split = exponent.q > 3 and abs(size) != 1 and size
    return (_sympy().Float(size) * rest if is_split else base) ** exponent


def _numeric_power(exponent: float, x: Any) -> Array:
    """By products and a root where it can be, which is several times faster."""
    if exponent in (-2, -1, -0.5):
        return np.divide(1, _numeric_power(-exponent, x))
    if exponent in (2, 3):
        return np.square(x) if exponent == 2 else np.square(x) * x
    return np.sqrt(x) if exponent == 0.5 else np.power(x, exponent)


def _sympy() -> Any:
    """Imported on first use, which a command that only predicts or prints is spared."""
    return import_module("sympy")


def _built_in(name: str) -> Operator:
    return OPERATORS[name]


def _first(*units: Unit) -> Unit:
    return units[0]


def _pure(*_: Unit) -> Unit:
    return DIMENSIONLESS


def _raised(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    sympy = _sympy()
    if exponent.is_Float and float(exponent) == round(float(exponent), 4):
        exponent = sympy.Rational(repr(float(exponent)))
    # sympy raises exact numbers to exact powers, however many digits that takes.
    if exponent.is_Rational and any(
        abs(exponent) * (abs(part.p) * part.q - 1).bit_length() > 1000 for part in base.atoms(sympy.Rational)
    ):
        exponent = sympy.Float(exponent)
    return base**exponent


OPERATORS: dict[str, Operator] = {}


def _add(
    name: str, form: Callable[..., Any], unit: Any, takes: Any, spelled: str = "", **more: Any
) -> Operator:
    spellings = Spellings(*spelled.split()) if spelled else None
    return OPERATORS.setdefault(name, Operator(name, form, unit, takes, spellings=spellings, **more))


def _function(name: str, spelled: str, in_sympy: str = "", **more: Any) -> Operator:
    """A function of one pure number, which sympy knows by the same name unless `in_sympy` is given."""
    return _add(
        name, lambda x: getattr(_sympy(), in_sympy or name)(x), _pure, "dimensionless", spelled, **more
    )


ADD = _add("+", lambda a, b: a + b, _first, "alike", "np.add", symmetric=True, price=1.4)
MULTIPLY = _add("*", lambda a, b: a * b, lambda a, b: a * b, "any", "np.multiply", symmetric=True, price=1.1)
DIVIDE = _add("/", lambda a, b: a / b, lambda a, b: a / b, "any", "np.divide", price=1.1)
POWER = _add("^", _raised, _pure, "dimensionless", "np.power", price=1.4, aliases=("pow", "power", "**"))
_add("neg", lambda x: -x, _first, "alike", "np.negative", price=0.0, inverse="neg")
_add("pi", lambda: _sympy().pi, _pure, "any", r"np.pi 3.141592653589793 PI() \pi")
_add("sqrt", lambda x: _sympy().sqrt(x), lambda unit: unit**0.5, "any", "np.sqrt sqrt SQRT")
EXP = _function("exp", r"np.exp exp EXP \exp", inverse="ln")
LOG = _function("ln", r"np.log log LN \ln", "log", inverse="exp", aliases=("log",))
_add("log10", lambda x: _sympy().log(x, 10), _pure, "dimensionless", r"np.log10 log10 LOG10 \log_{10}")
SIN = _function("sin", r"np.sin sin SIN \sin", inverse="asin", price=3.0)
COS = _function("cos", r"np.cos cos COS \cos", inverse="acos", price=3.0)
_function("tan", r"np.tan tan TAN \tan", inverse="atan", price=4.0)
_function("asin", r"np.arcsin asin ASIN \arcsin", inverse="sin", aliases=("arcsin",), price=4.0)
_function("acos", r"np.arccos acos ACOS \arccos", inverse="cos", aliases=("arccos",), price=4.0)
_function("atan", r"np.arctan atan ATAN \arctan", inverse="tan", aliases=("arctan",), price=4.0)
_function("sinh", r"np.sinh sinh SINH \sinh", inverse="asinh", price=4.0)
_function("cosh", r"np.cosh cosh COSH \cosh", inverse="acosh", price=4.0)
TANH = _function("tanh", r"np.tanh tanh TANH \tanh", inverse="atanh", price=4.0)
_function("asinh", "np.arcsinh asinh ASINH", inverse="sinh", price=4.0)
_function("acosh", "np.arccosh acosh ACOSH", inverse="cosh", price=4.0)
_function("atanh", "np.arctanh atanh ATANH", inverse="tanh", price=4.0)
_function("erf", "special.erf erf ERF", price=4.0)
_function("erfc", "special.erfc erfc ERFC", price=4.0)
_function("gamma", r"special.gamma tgamma GAMMA \Gamma", price=4.0)
ABS = _add("abs", lambda x: _sympy().Abs(x), _first, "alike", "np.abs fabs ABS")
_add("min", lambda a, b: _sympy().Min(a, b), _first, "alike", r"np.minimum formulab_min MIN \min", price=4.0)
_add("max", lambda a, b: _sympy().Max(a, b), _first, "alike", r"np.maximum formulab_max MAX \max", price=4.0)
STEP = _add(
    "step",
    lambda x: _sympy().Heaviside(x, 0),
    _pure,
    "any",
    r"np.heaviside({},0) formulab_step IF({}>0,1,0) \Theta",
    price=5.0,
    aliases=("heaviside",),
)

# What a formula, its file and the fitter are made of. The rest are shorthands for pools.
FUNCTIONS = dict(OPERATORS)

SUBTRACT = _add("-", lambda a, b: a - b, _first, "alike", symmetric=True, price=1.4)
DISTANCE = _add("|a-b|", lambda a, b: abs(a - b), _first, "alike", symmetric=True, aliases=("abs",))
DECAY = _add("exp-", lambda x: _sympy().exp(-x), _pure, "dimensionless", aliases=("exp",))
