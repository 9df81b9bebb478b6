"""Workbooks whose cells show something other than they hold."""

import zipfile
from datetime import date, time, timedelta

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from formulab import TableError, read_table
from formulab.table.notices import TableWarning

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def save(tmp_path):
    def save(rows, merged=(), hidden=()):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for area in merged:
            book.active.merge_cells(area)
        for key in hidden:
            dimensions = book.active.row_dimensions if isinstance(key, int) else book.active.column_dimensions
            dimensions[key].hidden = True
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_a_merged_value_holds_for_all_its_cells(save):
    rows = [["Results (mm)"], ["mat", "Tc [K]", "x"], ["A", 300, 1], [None, None, 2], ["B", 7], [None, 8, 9]]
    table = read_table(save(rows, ["A1:C1", "A3:A4", "B3:B4", "A5:A6", "B5:C5"]))
    assert table.to_dict("list") == {"mat": list("AABB"), "Tc [K]": [300, 300, 7, 8], "x": [1, 2, 7, 9]}


@pytest.mark.parametrize(
    ("top", "merged", "headers"),
    [
        (
            [["x", "T [K]", None, "y"], [None, "in", "out", "m"]],
            ["A1:A2", "B1:C1"],
            ["x", "T in [K]", "T out [K]", "y [m]"],
        ),
        (
            [["run A", None, "run B"], ["x [m]", "y", "x [m]", "y"]],
            ["A1:B1", "C1:D1"],
            ["run A x [m]", "run A y", "run B x [m]", "run B y"],
        ),
        ([["inputs", None, None, "result"], ["x1", "x2", "x3", "y"]], ["A1:C1"], ["x1", "x2", "x3", "y"]),
        (
            [["n", "a", "b", "y"], [None, "cm", None, "kg"]],
            ["A1:A2", "B2:C2"],
            ["n", "a [cm]", "b [cm]", "y [kg]"],
        ),
    ],
)
def test_merged_headers(save, top, merged, headers):
    table = read_table(save([*top, [1, 2, 3, 4], [5, 6, 7, 9]], merged))
    assert (list(table), len(table)) == (headers, 2)


def test_superscripts(save):
    def raised(base, power, rest=" "):
        return CellRichText(base, TextBlock(InlineFont(vertAlign="superscript"), power), rest)

    rows = [[raised("k [s", "-1", "]"), "y"], [raised("10", "5"), 1], [raised("2.5×10", "-3"), 2]]
    assert read_table(save(rows))["k [1/s]"].tolist() == [1e5, 2.5e-3]
    with pytest.raises(TableError, match="row 4"):
        read_table(save([*rows, [raised("12", "1"), 3]]))


@pytest.mark.parametrize("saved", [b"", b"0", b"7"])
def test_formulas_need_their_saved_values(save, saved):
    path = save([["x", "y"], [1, "=A2*7"], [2, "=A2*7"]])
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(b"</f>", b"</f><v>" + saved + b"</v>"))
    if saved == b"7":
        assert read_table(path)["y"].tolist() == [7, 7]
        return
    with pytest.raises(TableError, match=r"column 'y', row 2.*formula without a saved value"):
        read_table(path)
    assert read_table(path, ignore=["y"])["x"].tolist() == [1, 2]


def test_durations_are_numbers_and_dates_are_labels(save):
    rows = [["t", "wait [min]", "day", "y"], [timedelta(hours=30), time(0, 1, 30), date(2020, 2, 1), 1]]
    table = read_table(save(rows))
    assert (table["t [s]"][0], table["wait [min]"][0]) == (108_000, 1.5)
    assert str(table["day"][0]).startswith("2020-02-01")


def test_hidden_rows_are_left_out_aloud(save):
    rows = [["x", "y"], [1, 2], [3, 99], [5, 6]]
    with pytest.warns(TableWarning, match="1 hidden or filtered row of the sheet: 3"):
        assert read_table(save(rows, hidden=[3]))["y"].tolist() == [2, 6]
    assert len(read_table(save(rows, hidden=[3]), keep_rows=True)) == 3
    with pytest.warns(TableWarning, match="hides: 'y'"):
        assert list(read_table(save(rows, hidden=["B"]))) == ["x", "y"]
