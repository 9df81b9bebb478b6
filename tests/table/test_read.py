import contextlib
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formulab.errors import FormulabError, LimitError, TableError, UnitError
from formulab.table import limits
from formulab.table.notices import TableWarning
from formulab.table.read import read_table

pytestmark = pytest.mark.filterwarnings("error")

HEADER = "metal,T [K],rho [g/cm3],n\n"
BODY = "Li,1300.5,0.534,1\nNa,410,-1.25,2000\nK,77,0.86,3\n"
CLEAN = HEADER + BODY
EXPECTED = pd.DataFrame(
    {
        "metal": ["Li", "Na", "K"],
        "T [K]": [1300.5, 410, 77],
        "rho [g/cm^3]": [0.534, -1.25, 0.86],
        "n": [1.0, 2e3, 3],
    }
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / "table.csv", **options)

    return read


SAME = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "numpy header": "# saved today\n# " + CLEAN.replace(",", " "),
    "Fortran exponent": CLEAN.replace(",", " ").replace("0.534", "5.34D-01"),
    "Markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in (HEADER + "-,-,-,-\n" + BODY).splitlines()
    ),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1300", "1.300").replace("2000", "2.000"),
    "thousands commas": CLEAN.replace("1300.5", '"1,300.5"').replace("2000", '"2,000"'),
    "typographic minus": CLEAN.replace("-1", "−1"),
    "title": "Alkali metals, measured\nRun:,12\nOperator,Kim\n\n" + CLEAN,
    "groups above the header": ",state,state,count\n" + CLEAN,
    "comments": "# a, b, c, d\n" + CLEAN.replace("Na,", "# the next one is new\nNa,") + "# end",
    "empty rows and columns": "\n" + "".join(f",{line},\n,,,,,\n" for line in CLEAN.splitlines()),
    "parentheses": "metal,T (K),rho (g cm-3),n\n" + BODY,
    "row of units": "metal,T,rho,n\n,K,g/cm3,1\n" + BODY,
    "row of units in brackets": "metal T rho n\n[-] [K] [g cm-3] [-]\n" + BODY.replace(",", " "),
    "row of dashes": HEADER + ",-,-,-\n" + BODY,
    "units in the cells": "metal,T,rho [g/cm3],n\nLi,1300.5 K,0.534,1\nNa,410 K,-1.25,2000\nK,77 K,0.86,3\n",
    "slashes": "metal,T/K,rho / g cm-3,n\n" + BODY,
    "slashes between spaces": "metal T / K rho / (g/cm3) n\n" + BODY.replace(",", " "),
    "names with commas": "metal, T [K], rho [g/cm3], n,\n" + BODY.replace(",", "  "),
    "block of comments": "# Run 3\n#\n# Sum of squares: 1.2E-03\n# Data:  " + CLEAN.replace(",", "  "),
    "Fortran without a sign": CLEAN.replace("1300.5", "1.3005d3").replace("77", "77d0"),
    "powers of ten": CLEAN.replace("2000", "2×10³").replace("0.86", "8.6 x 10^-1"),
    "Excel's separator": "sep=;\n" + GERMAN,
    "pandas index": EXPECTED.to_csv(),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_files_as_people_save_them(read, text):
    pd.testing.assert_frame_equal(read(text), EXPECTED)


@pytest.mark.parametrize("extra", ["Total,1787.5,0.144,2004\n", "\nSource: a handbook\n", "#Rb,1,2,3\n"])
def test_rows_that_are_not_data_are_left_out_aloud(read, extra):
    with pytest.warns(TableWarning, match=r"row [56]"):
        pd.testing.assert_frame_equal(read(CLEAN + extra), EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("410", "warm"), r"column 'T \[K\]', row 3 of the file: 'warm'"),
        (CLEAN.replace("2000", "~5"), "column 'n', row 3"),
        (CLEAN.replace("2000", "12³"), "column 'n', row 3"),
        ("x,y\n1,1.2 ± ?\n2,2.4(1)\n", "column 'y', row 2"),
        ("x,y [m]\n1,low\n2,high\n3,1\n", "column 'y', row 2"),
        (CLEAN.replace("0.86", "0,86"), "row 4 has more cells"),
        (CLEAN + BODY * 200 + "Rb,1,2,3,4\n", "row 605 has 5 cells"),
        (CLEAN.replace("410,", "").replace(",", " "), "row 3 has fewer"),
        (CLEAN.replace("Na", '"Na'), "quotation mark"),
        ("x\ty\n1,200\t3\n4,500\t6\n", "'1,200' may have a decimal mark"),
        ("x;y\n1.200;3\n4.500;6\n", "'1.200' may have a decimal point"),
        ("x,x [m]\n1,2\n", "two columns are named 'x'"),
        ("x,y,z\nK,foo,eV\n1,2,3\n", "column 'y': unknown unit 'foo'"),
        ("x [m],y\ncm,eV\n1,2\n", "'m' in its header, but 'cm'"),
        ("band gap x\n1 2\n3 4\n", "row 1 has 3 words"),
        ("x,y,u(y)\n1,2 ± 1,1\n", r"two columns are named 'u\(y\)'"),
        (HEADER, "no rows"),
        ("", "empty"),
        (b"PK\x03\x04\x14", "not a text file"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(FormulabError, match=message):
        read(text)


def test_options_settle_what_the_file_cannot(read):
    assert read("x\ty\n1,200\t3\n", decimal=",")["x"][0] == 1.2
    assert read("x\ty\n1,200\t3\n", decimal=".")["x"][0] == 1200
    assert list(read("T [°C],y\n1,2\n".encode("cp1252"), encoding="cp1252")) == ["T [°C]", "y"]
    assert list(read("r [A],y\n1,2\n", units={"r": "angstrom", "y": "eV"})) == ["r [Å]", "y [eV]"]
    with pytest.raises(TableError, match="Did you mean 'rho'"):
        read(CLEAN, units={"rh": "m"})


def test_a_column_that_nobody_uses_may_be_faulty(read):
    text = "x [foo],y,z\n1,2,3\n4,5,six\n"
    for options, x in (({"ignore": ["x", "z"]}, [1, 4]), ({"only": ["y"]}, ["1", "4"])):
        assert read(text, **options).to_dict("list") == {"x [foo]": x, "y": [2, 5], "z": ["3", "six"]}
    with pytest.raises(UnitError):
        read(text, ignore=["z"])


def test_gaps_are_nan_and_labels_stay_text(read):
    table = read("id,x\n#1,n/a\nNA,2\nNaN,#DIV/0!\nNone,4\nlast,\n")
    assert list(table["id"]) == ["#1", "NA", "NaN", "None", "last"]
    np.testing.assert_array_equal(table["x"], [np.nan, 2, np.nan, 4, np.nan])


def test_spaces_and_numbers_within_labels_separate_nothing(read):
    assert list(read("name,law\na,x + 2\nb,x\nc,2 * x + x - 1\nd,x - 3\n")) == ["name", "law"]


def test_names_that_are_also_units_stay_names(read):
    assert list(read("# first run\nT V\n1 2\n3 4\n")) == ["T", "V"]
    assert list(read("My data\nx t\n1 2\n3 4\n")) == ["x", "t"]
    assert list(read("% yield,Na,# of atoms\n1,2,3\n")) == ["% yield", "Na", "# of atoms"]


def test_sisso_train_dat(read):
    table = read("materials  dE  r(A) r(B)  IP(eV)\nLiF -0.06 1.65 0.41 5.3\nBN 1.7e0 0.81 0.54 8.2\n")
    assert list(table) == ["materials", "dE", "r(A) [-]", "r(B)", "IP [eV]"]


def test_a_remark_in_parentheses_is_pointed_out(read):
    with pytest.warns(TableWarning, match=r"without a unit.*'p \(psx\)'"):
        assert list(read("p (psx),y\n1,2\n")) == ["p (psx)", "y"]


def test_small_numbers_keep_their_digits(read):
    assert read("x,y\n" + "0.000000000000000000123,1\n" * 90_000)["x"].iloc[-1] == 1.23e-19
    assert read("x;y\n0,00000000000000000016;1\n")["x"][0] == 1.6e-19
    assert read("x,y\n0.00000000000000000016,1\nn.d.,2\n")["x"][0] == 1.6e-19


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in (
        ["Alkali metals"],
        [],
        ["metal", "T", "yield"],
        [None, "°C"],
        ["Li", 1.5, 0.125],
        ["K", "2,5", 1],
    ):
        sheet.append([None, *row])
    sheet["D5"].number_format = sheet["D6"].number_format = "0.0%"
    book.save(tmp_path / "book.XLSX")
    expected = {"metal": ["Li", "K"], "T [°C]": [1.5, 2.5], "yield [%]": [12.5, 100]}
    assert read_table(tmp_path / "book.XLSX", sheet="data").to_dict("list") == expected
    with pytest.raises(TableError, match="Did you mean 'data'"):
        read_table(tmp_path / "book.XLSX", sheet="Data")
    sheet.append([None, "Rb", 3, None])
    book.save(tmp_path / "book.xlsx")
    assert len(read_table(tmp_path / "book.xlsx")) == 3


def test_files_that_cannot_be_opened(tmp_path):
    (tmp_path / "broken.xlsx").write_text(CLEAN)
    for name, message in (("broken.xlsx", "damaged"), ("absent.csv", "cannot read"), ("", "cannot read")):
        with pytest.raises(TableError, match=message):
            read_table(tmp_path / name)


def test_tables_past_a_limit_are_refused(read):
    assert limits.MAX_CELLS > 200_000 * 101
    with pytest.raises(LimitError, match="rows"):
        read("x,y\n" + "1,2\n" * (limits.MAX_ROWS + 1))
    with pytest.raises(LimitError, match="columns"):
        read("x," * limits.MAX_COLUMNS + "y\n" + "1," * limits.MAX_COLUMNS + "1\n")


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from([*',,;\t \n\n"#.-%|', "1", "2.5", "x", "K", "y [m]", "NaN", "Total"]), max_size=30
    )
)
def test_any_text_is_a_table_or_our_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_text("".join(pieces))
    with contextlib.suppress(FormulabError), warnings.catch_warnings(action="ignore", category=TableWarning):
        assert read_table(path).columns.is_unique


def test_the_public_tables_are_read_as_pandas_reads_them(reference):
    paths = [*reference.glob("benchmarks/tables/*.csv"), *reference.glob("imfp/paper_tables/*.csv")]
    assert paths
    for path in paths:
        ours, theirs = (table.select_dtypes("number") for table in (read_table(path), pd.read_csv(path)))
        np.testing.assert_allclose(ours, theirs, rtol=1e-12)


def test_padded_digits_are_labels_unless_they_have_a_unit(read):
    table = read("id,time (min),month [-],x\n007,05,01,01\n120,10,12,2.5\n")
    assert table.to_dict("list") == {
        "id": ["007", "120"],
        "time [min]": [5, 10],
        "month": [1, 12],
        "x": [1, 2.5],
    }
