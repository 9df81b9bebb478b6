"""Recognises the columns that hold the errors of others."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from enum import Enum, auto

import numpy as np

from descriptors.arrays import Array
from descriptors.units import DIMENSIONLESS, Unit
from formulab.errors import TableError

from .columns import Column, data_row

_PERCENT = Unit.parse("%")
# Words and signs, with `yErr` as two words.
_TOKEN = re.compile(r"\+/?-|[±σΔ∆δ]|[^\W_σΔδ]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z]{2}|S[DE])")
_ERROR = r"±|\+/?-|err(?:or)?(?:s|bars?)?|unc(?:ert(?:ainty|ainties)?)?|std?dev|stderr"
_SPREAD = r"std|sd|se|sem|dev|deviation|rsd|ci\d*"
_SIGMA = r"sigma|sig|σ"
# With these a column is an error, but no standard deviation.
_ONE_SIDED = r"lo|low|lower|hi|high|up|upper|plus|minus|pos|neg|min|max|sys|syst|ci\d*|95|[23]"
_FILLER = (
    r"of|in|on|the|st|standard|abs|absolute|rel|relative|pct|percent|stat|total|bars?|mean|avg|average|1"
)


class _Mark(Enum):
    """How a name speaks of an error. The more else a mark can mean, the more the values must fit."""

    ERROR = auto()
    # `E_std` may be a standard potential, and `u(y)` a velocity.
    SPREAD = auto()
    # A stress, a conductivity or a cross section.
    SIGMA = auto()
    # `dT` may be a step, and `u_x` a component.
    LETTER = auto()


_WORDS = {_Mark.ERROR: _ERROR, _Mark.SPREAD: _SPREAD, _Mark.SIGMA: _SIGMA}
_AFFIX = re.compile("|".join([*_WORDS.values(), _ONE_SIDED, _FILLER]))


def find_error_columns(columns: Mapping[str, Column], targets: Collection[str]) -> dict[str, str]:
    """The name of each column of errors, and that of the column whose errors it holds."""
    numbers = [column for column in columns.values() if column.unit is not None]
    wanted = [column for column in numbers if column.name in targets]
    by_name = {_plain(column.name): column for column in numbers}
    by_short_name = {short: column for column in wanted for short in _short_names(column.name)}
    found: dict[str, str] = {}
    for before, column in zip([None, *numbers], numbers, strict=False):
        for stem, mark in () if column.name in targets else _readings(column.name):
            # An error that names no column follows its own, or is the target's.
            owners = [by_name.get(stem) or by_short_name.get(stem.casefold())] if stem else [before, *wanted]
            for owner in filter(None, owners):
                # A bare `sigma` may be a stress. Right after the target, it has to be small, as a letter has.
                is_bare = mark is _Mark.SIGMA and not stem and owner is before and _dimension(column)
                own = _Mark.LETTER if is_bare else mark
                if owner is not column and _fits(column, owner, bool(stem), own, owner.name in targets):
                    found.setdefault(column.name, found.get(owner.name, owner.name))
    return found


def is_deviation(column: Column, target: Column) -> bool:
    """Whether an error column can be read as the target's standard deviations."""
    own = set(_tokens(column.name)) - set(_tokens(target.name))
    one_sided = any(re.fullmatch(_ONE_SIDED, token.lower()) for token in own)
    return not one_sided and _converts(column, target)


def standard_deviations(column: Column, target: Column) -> Array:
    """In the target's unit, with NaN for gaps. Percentages are shares of the target."""
    if column.unit is None or target.unit is None:
        raise TableError(f"the errors '{column.name}' and the target '{target.name}' must both be numbers")
    if not _converts(column, target):
        raise TableError(
            f"the errors '{column.name}' are in [{column.unit}], which does not convert to the "
            f"[{target.unit}] of the target '{target.name}'"
        )
    if (negative := column.values < 0).any():
        raise TableError(f"column '{column.name}', {data_row(int(negative.argmax()))}: an error is negative")
    values = np.where(column.gaps, np.nan, column.values)
    words = set(map(str.lower, _tokens(column.name))) - set(map(str.lower, _tokens(target.name)))
    in_percent = column.unit == _PERCENT or "%" in column.name or bool(words & {"pct", "percent"})
    if words & {"rel", "relative", "rsd"} or (in_percent and target.unit != _PERCENT):
        shares = values / 100 if in_percent else values * column.unit.scale
        return shares * np.abs(target.values)
    return column.unit.difference.convert(values, target.unit.difference) if column.unit.powers else values


def _tokens(name: str) -> list[str]:
    return _TOKEN.findall(_HUMP.sub(" ", name))


def _plain(name: str) -> str:
    return "".join(_tokens(name))


def _short_names(name: str) -> set[str]:
    """So that `y_sd` finds `mean y`, and `flux_err` finds `Flux density`."""
    words = [word for word in map(str.casefold, _tokens(name)) if word not in ("mean", "avg", "average")]
    return {"".join(words), *words[:1]}


def _readings(name: str) -> Iterator[tuple[str, _Mark]]:
    """The ways to read a name as a mark and another name, which may be empty."""
    if call := re.fullmatch(r"(?:[uUs]|u_?c) ?\((.+)\)", name):
        yield _plain(call[1]), _Mark.SPREAD
    tokens = _tokens(name)
    # Selenium is no standard error.
    words = ["" if token == "Se" else token.lower() for token in tokens]
    other = [position for position, word in enumerate(words) if not _AFFIX.fullmatch(word)]
    first, last = (other[0], other[-1] + 1) if other else (len(words), 0)
    spans = [(start, end) for start in range(first + 1) for end in range(max(start, last), len(words) + 1)]
    # The longest stem comes first, since a column may itself be called `sigma` or `T_max`.
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        for mark, pattern in _WORDS.items():
            if any(re.fullmatch(pattern, word) for word in words[:start] + words[end:]):
                yield "".join(tokens[start:end]), mark
    if joined := re.fullmatch(r"(?i)(.+?)(?:err|error|std|sd)|err(.+)", _plain(name)):
        yield joined[1] or joined[2], _Mark.SPREAD
    if prefixed := re.fullmatch(r"(?:(?i:delta)|[dΔδ∆]|[esu](?=[_ ]))[_ ]?(.+)", name):
        yield _plain(prefixed[1]), _Mark.LETTER


def _fits(column: Column, owner: Column, is_named: bool, mark: _Mark, of_target: bool) -> bool:
    if mark is _Mark.ERROR and is_named:
        return True
    if not _converts(column, owner) or np.any(column.values < 0):
        return False
    if mark in (_Mark.ERROR, _Mark.SPREAD):
        return True
    if mark is _Mark.SIGMA:
        return is_named and (of_target or bool(_dimension(column)))
    known = ~column.gaps & ~owner.gaps
    if not (of_target and known.any() and _dimension(column) == _dimension(owner)):
        return False
    return bool(np.median(standard_deviations(column, owner)[known]) < np.std(owner.values[known]) / 2)


def _dimension(column: Column) -> object:
    return (column.unit or DIMENSIONLESS).dimension


def _converts(column: Column, owner: Column) -> bool:
    """An error has its column's dimension, or else is a share or leaves the unit unsaid."""
    return not _dimension(column) or _dimension(column) == _dimension(owner)
