"""SISSO's `train.dat`, whose tasks, classes and units stand in the `SISSO.in` beside it."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from descriptors.units import Unit
from formulab.errors import TableError

from .columns import Column
from .decoding import read_text
from .notices import warn

Targets = dict[str, list[str]]


def as_sisso_means(path: Path, columns: list[Column], split: bool) -> tuple[list[Column], Targets]:
    """The columns with their units, and if `split` with their tasks or classes; and the targets' names.

    The columns of any other file come back as they are.
    """
    is_training = path.name.lower().endswith("train.dat")
    if not (is_training or path.name.lower().endswith("predict.dat")) or len(columns) < 2:
        return columns, {}
    if not (beside := path.with_name("SISSO.in")).is_file():
        if is_training and split:
            _ask_for_settings(path, columns)
        return columns, {}
    settings = _settings(beside)
    has_classes = settings.get("ptype") in ("2", "quali") or "(" in settings.get("nsample", "")
    first = 1 if has_classes else 2
    if (stated := settings.get("nsf", "")).isdecimal() and int(stated) != len(columns) - first:
        if is_training or int(stated) >= len(columns):
            raise TableError(
                f"SISSO.in has nsf={stated}, but {path.name} has {len(columns) - first} features"
            )
        first = len(columns) - int(stated)
    # The first column names the samples, even by number.
    samples = columns[0] if columns[0].unit is None else _as_labels(columns[0])
    features = _with_units(columns[first:], settings.get("funit") or settings.get("dimclass", ""))
    if not (is_training and split):
        return [samples, *columns[1:first], *features], {}
    tasks = _blocks(settings.get("nsample", ""), has_classes, len(samples.values))
    stem = "class" if has_classes else columns[1].name
    ends = np.cumsum([sum(task) for task in tasks])
    targets = []
    for number, (task, end) in enumerate(zip(tasks, ends, strict=True), 1):
        name, rows = stem if len(tasks) == 1 else f"{stem}_{number}", slice(end - sum(task), end)
        if has_classes:
            target = Column(name, None, np.full(ends[-1], None))
            target.values[rows] = np.repeat([f"class {at + 1}" for at in range(len(task))], task).tolist()
        else:
            unit = columns[1].unit
            target = Column(name, unit, np.full(ends[-1], None if unit is None else np.nan))
            target.values[rows] = columns[1].values[rows]
        targets.append(target)
    return [samples, *targets, *features], {stem: [target.name for target in targets]}


def _as_labels(column: Column) -> Column:
    return Column(column.name, None, np.array([f"sample {value:.15g}" for value in column.values], object))


def _ask_for_settings(path: Path, columns: list[Column]) -> None:
    if columns[0].unit is not None:
        return
    labels = [str(label) for label in columns[0].values]
    tasks = {task[1] for label in labels if (task := re.search(r"(?i)task[_-]?(\d+)", label))}
    if len(tasks) > 1:
        raise TableError(
            f"{path.name} holds {len(tasks)} tasks, whose sizes SISSO keeps in SISSO.in. Put that file "
            "beside it, with a line such as 'nsample=20,30'. To read one table, rename this file"
        )
    if len(set(labels)) < len(labels) or not columns[1].name.lower().startswith("prop"):
        warn(
            f"there is no SISSO.in beside {path.name}. SISSO keeps classes, tasks and units there "
            "(nsample, funit), so none were read"
        )


def _settings(path: Path) -> dict[str, str]:
    lines = (re.split("[!#]", line)[0].partition("=") for line in read_text(path, None).lower().split("\n"))
    return {key.strip(): value.strip().strip("'\",") for key, _, value in lines}


def _blocks(nsample: str, has_classes: bool, rows: int) -> list[list[int]]:
    """For each task, the sizes of its classes: `(4,5),(3,3)`. Without classes, its one size: `9,6`."""
    if not nsample and not has_classes:
        return [[rows]]
    parts = (re.findall(r"\(([^()]*)\)", nsample) or [nsample]) if has_classes else re.split("[, ]", nsample)
    tasks = [sizes for part in parts if (sizes := [int(size) for size in re.findall(r"\d{1,9}", part)])]
    if (total := sum(map(sum, tasks))) != rows:
        raise TableError(f"SISSO.in has nsample={nsample}, which is {total} rows, but the table has {rows}")
    return tasks


def _with_units(features: list[Column], funit: str) -> list[Column]:
    """`(1:2)(3:3)` gives the first two features one dimension, and the third another."""
    features = list(features)
    for number, (low, high) in enumerate(re.findall(r"\(\s*(\d{1,9})\s*:\s*(\d{1,9})\s*\)", funit), 1):
        if int(low) < 1 or int(high) > len(features):
            raise TableError(f"SISSO.in has funit={funit}, but the table has {len(features)} features")
        group = range(int(low) - 1, int(high))
        stated = [unit for at in group if (unit := features[at].unit) and unit.powers]
        for at in group:
            if (unit := features[at].unit) and not unit.powers:
                features[at] = features[at]._replace(unit=stated[0] if stated else Unit.own(f"unit{number}"))
    return features
