"""What the cells of a worksheet show, which is not always what they hold."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel

# The public readers give either merged and hidden cells, by loading every sheet whole, or speed; and
# either a cell's formula or its value. The parser behind them gives all in one pass.
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from .limits import check_size
from .numbers import UNSAVED

_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")


class Sheet(NamedTuple):
    """Rows without their trailing gaps. All positions count from 0."""

    rows: list[list[Any]]
    merged: list[tuple[range, range]]
    hidden_rows: set[int]
    hidden_columns: set[int]


class _Parser(WorkSheetParser):
    is_calculated = True

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        if element.find(FORMULA_TAG) is not None:
            is_empty_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None
            self.is_calculated |= cell["value"] not in (None, 0)
            if cell["value"] is None and not is_empty_text:
                cell["value"] = UNSAVED
            elif cell["value"] == 0:
                self.zeros.append((cell["row"] - 1, cell["column"] - 1))
        return cell


def read_sheet(sheet: Any, awaits_calculation: bool) -> Sheet:
    """A program that writes formulas saves no value or 0 for each, and marks the book as awaiting them."""
    rows: list[list[Any]] = []
    width, formats = 0, {}
    with sheet._get_source() as source:
        parser = _Parser(source, sheet._shared_strings, data_only=True, rich_text=True)
        parser.is_calculated, parser.zeros = not awaits_calculation, []
        for number, cells in parser.parse():
            if not (cells := [cell for cell in cells if cell["value"] not in (None, "")]):
                continue
            row = [None] * max(cell["column"] for cell in cells)
            check_size(number, width := max(width, len(row)))
            for cell in cells:
                if cell["style_id"] not in formats:
                    formats[cell["style_id"]] = ReadOnlyCell(sheet, **cell).number_format
                row[cell["column"] - 1] = _shown(cell["value"], formats[cell["style_id"]], sheet.parent.epoch)
            rows += [[] for _ in range(number - len(rows))]
            rows[number - 1] = row
    for at, column in () if parser.is_calculated else parser.zeros:
        rows[at][column] = UNSAVED
    merged = [
        (range(area.min_row - 1, area.max_row), range(area.min_col - 1, min(area.max_col, width)))
        for area in (parser.merged_cells.mergeCell if parser.merged_cells else ())
    ]
    return Sheet(
        rows,
        merged,
        {int(row["r"]) - 1 for row in _hidden(parser.row_dimensions) if "r" in row},
        {at for span in _hidden(parser.column_dimensions) for at in range(width) if _spans(span, at + 1)},
    )


def _hidden(dimensions: dict[str, dict[str, str]]) -> Iterator[dict[str, str]]:
    return (each for each in dimensions.values() if each.get("hidden") in ("1", "true"))


def _spans(span: dict[str, str], column: int) -> bool:
    return int(span["min"]) <= column <= int(span.get("max", span["min"]))


def _shown(value: Any, number_format: str, epoch: Any) -> Any:
    if isinstance(value, CellRichText):
        return "".join(_run(run) for run in value)
    if number_format == "General" or isinstance(value, bool) or not isinstance(value, int | float):
        return value
    codes = re.sub(r'"[^"]*"|\\.|\[(?![hms]+\])[^\]]*\]', "", number_format.lower())
    if "%" in number_format:
        # 0.25 shows as 25%. As 125e-1, a number has no decimal mark that could be taken for another.
        shown = Decimal(str(value)).scaleb(2 if "%" in codes else 0)
        exponent = int(shown.as_tuple().exponent)
        return f"{int(shown.scaleb(-exponent))}e{exponent}%"
    if not is_date_format(number_format):
        return value
    if re.search("[hs]", codes) and not re.search("[dy]", codes):
        return _clock(value)
    try:
        return from_excel(value, epoch)
    except (OverflowError, ValueError):
        return "#VALUE!"


def _run(run: Any) -> str:
    """10 and a raised 5 are not 105."""
    is_raised = getattr(getattr(run, "font", None), "vertAlign", None) == "superscript"
    if not is_raised:
        return str(run)
    return f"^{run}" if re.fullmatch(r"[-−]?\d+[.,/]\d+", str(run)) else str(run).translate(_RAISED)


def _clock(days: float) -> str:
    minutes, seconds = divmod(round(abs(days) * 86400, 6), 60)
    text = f"{'-' * (days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return text.rstrip("0").removesuffix(".")
