"""Text files as instruments, spreadsheets and other programs save them."""

import gzip

import numpy as np
import pandas as pd
import pytest

from descriptors import Unit
from formulab import describe_columns, read_table
from formulab.errors import TableError, UnitError
from formulab.table.notices import TableWarning

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("header", ["T [°C]", "r [Å]", "Größe ± é", "µ"])
def test_encodings_need_no_option(read, encoding, header):
    assert list(read(f"{header}\ty\r\n1\t2\r\n".encode(encoding))) == [header, "y"]


def test_packed_text_is_read_and_other_formats_are_refused_by_name(read):
    packed = gzip.compress(b"x,y\n1,2\n")
    assert read(packed, "table.csv.gz").to_dict("list") == {"x": [1], "y": [2]}
    with pytest.raises(TableError, match="cannot read"):
        read(packed[:-9], "table.csv.gz")
    for suffix in ("xls", "ods", "parquet", "xlsx.gz"):
        with pytest.raises(TableError, match=f"{suffix} files cannot be read"):
            read(packed, f"table.{suffix}")


@pytest.mark.parametrize(
    ("cell", "value", "error"),
    [
        ("1.2 ± 0.1", 1.2, 0.1),
        ("-1.2+/-0.1", -1.2, 0.1),
        ("1,2 ± 0,1", 1.2, 0.1),
        ("1.23(4)", 1.23, 0.04),
        ("1.234(12)", 1.234, 0.012),
        ("12.3(1.5)", 12.3, 1.5),
        ("123(4)", 123, 4),
        ("1.23(4)e-3", 1.23e-3, 4e-5),
        ("(1.2 ± 0.1) × 10³", 1200, 100),
        ("20 ± 5%", 20, 1),
        ("1.2 ± 0.1 °C", 1.2, 0.1),
    ],
)
def test_a_value_with_its_error(read, cell, value, error):
    table = read(f"y [°C]\tx\n{cell}\t1\n\t2\n")
    assert list(table) == ["y [°C]", "u(y) [K]", "x"]
    np.testing.assert_allclose(table, [[value, error, 1], [np.nan, np.nan, 2]])


def test_errors_between_spaces(read):
    assert read("x y\n1 2.5 ± 0.5\n2 3.5 ± 0.25\n")["u(y)"].tolist() == [0.5, 0.25]


def test_a_limit_is_a_gap_that_is_counted_and_named(read):
    with pytest.warns(TableWarning, match=r"'c' has 3 cells.*'<0.01' in row 2.*row 4"):
        table = read("x,c [ppm]\n1,<0.01\n2,0.5\n3,< LOD\n4,>100\n")
    np.testing.assert_array_equal(table["c [ppm]"], [np.nan, 0.5, np.nan, np.nan])
    assert read("x,age\n1,<5\n2,>5\n")["age"].tolist() == ["<5", ">5"]


@pytest.mark.parametrize(
    "label",
    ["2020-02-01", "01.02.2020", "1.2.20", "01.02.2020 12:30", "1 Feb 2020", "01/02/2020", "3d5", "1:10"],
)
def test_dates_and_codes_are_labels(read, label):
    assert read(f"when;y\n{label};1\n{label};2\n")["when"].tolist() == [label, label]


@pytest.mark.parametrize(
    ("header", "cell", "read_as", "value"),
    [
        ("t", "1:02:30.5", "t [s]", 3750.5),
        ("t [min]", "0:01:30", "t [min]", 1.5),
        ("t (mm:ss)", "2:30", "t [s]", 150),
        ("t [h:mm]", "2:30", "t [s]", 9000),
        ("t", "1 days 00:00:01", "t [s]", 86401),
    ],
)
def test_durations(read, header, cell, read_as, value):
    assert read(f"{header},y\n{cell},1\n")[read_as][0] == value


def test_durations_that_are_in_doubt(read):
    with pytest.raises(TableError, match="hours and minutes, or minutes and seconds"):
        read("duration,y\n2:30,1\n")
    assert read("time,y\n23:59:00,1\n00:01:00,2\n")["time"][1] == "00:01:00"
    assert describe_columns(pd.DataFrame({"t": pd.to_timedelta([1, 2], unit="min")}))[0].unit == "s"


VALUES = np.random.default_rng(0).uniform(1, 9, (8, 3)).round(3)


def row(label, values):
    return ",".join([label, *(f"{value:.4g}" for value in values)]) + "\n"


ROWS = [row(f"r{at}", values) for at, values in enumerate(VALUES)]
MEAN, SD = VALUES.mean(0), VALUES.std(0, ddof=1)
SUMMARIES = {
    "mean and SD": [*ROWS, row("Mean", MEAN), row("SD", SD)],
    "doubtful names": [*ROWS, row("Min", VALUES.min(0)), row("Max", VALUES.max(0)), row("n", [8] * 3)],
    "any name": [*ROWS, row("Keskiarvo", MEAN), row("Hajonta", SD)],
    "no name": [*ROWS, row("", VALUES.sum(0))],
    "one cell": [*ROWS, f",,,{MEAN[2]:.3f}\n"],
    "name among numbers": [*ROWS, f",Std. Dev.,{SD[1]},\n"],
    "at the top": [row("Average", MEAN), *ROWS],
    "subtotals": [*ROWS[:4], row("A mean", VALUES[:4].mean(0)), *ROWS[4:], row("B mean", VALUES[4:].mean(0))],
    "header again": [*ROWS[:4], "id,a,b,c\n", *ROWS[4:]],
}


@pytest.mark.parametrize("rows", SUMMARIES.values(), ids=SUMMARIES)
def test_summaries_are_left_out_aloud(read, rows):
    with pytest.warns(TableWarning, match="not data: row"):
        table = read("id,a,b,c\n" + "".join(rows))
    np.testing.assert_array_equal(table[["a", "b", "c"]], VALUES)


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS, row("Se", [2, 3, 4]), row("N", [5, 6, 7]), row("Max", [1, 2, 3])],
        [*ROWS[:4], row("Average", [2, 3, 4]), *ROWS[4:]],
        [*ROWS, ROWS[-1]],
        ["a,1,2,3\n", "b,2,4,6\n", "c,3,6,9\n"],
        ["a,1,10,3\n", "b,3,10,5\n", "c,1,30,7\n", "d,3,30,9\n", "centre,2,20,6\n"],
    ],
)
def test_data_that_resemble_summaries_stay(read, rows):
    assert len(read("id,a,b,c\n" + "".join(rows))) == len(rows)


DATA = [[400 + 10 * at, 0.5 * at**2] for at in range(12)]


def lines(separator, before=()):
    leads = [*before, *[",,," if before else ""] * len(DATA)]
    return "".join(f"{lead}{x}{separator}{y}\n" for lead, (x, y) in zip(leads, DATA, strict=False))


PREAMBLE = "Data from a.txt\n\nUser: lab\nScans to average: 3\n>>>>>Begin Spectral Data<<<<<\n"
HEADERLESS = {
    "spaces": lines(" "),
    "commas": lines(", "),
    "prose in comments": "# measured on a Monday\n" + lines(" "),
    "preamble": PREAMBLE + lines("\t") + ">>>>>End Spectral Data<<<<<\n",
    "preamble and commas": PREAMBLE + lines(", "),
    "settings above": "TITLE\tsample\nFIRSTX\t400\nNPOINTS\t12\nXYDATA\n" + lines("\t"),
    "settings beside": lines(",  ", ["Record Length,1.2e+01,,", "Source,CH2,,", "Vertical Units,V,,"]),
}


@pytest.mark.parametrize("text", HEADERLESS.values(), ids=HEADERLESS)
def test_columns_without_a_header_go_by_number_or_by_given_names(read, text):
    with pytest.warns(TableWarning, match="no header"):
        table = read(text)
    assert list(table) == (["column 4", "column 5"] if "Record" in text else ["column 1", "column 2"])
    np.testing.assert_array_equal(table, DATA)
    named = read(text, names=["w [nm]", "I"])
    assert list(named) == ["w [nm]", "I"]
    np.testing.assert_array_equal(named, DATA)


def test_skipped_lines_still_count_and_names_replace_a_header(read):
    text = '1,2,"3\n' * 400 + "a,b\n1,2\n3,4\n"
    assert read(text, skip=400, names=["x", ""]).to_dict("list") == {"x": [1, 3], "b": [2, 4]}
    with pytest.raises(TableError, match="row 404"):
        read(text + "5,six\n", skip=400)
    with pytest.raises(TableError, match="3 names, but the table has 2"):
        read(text, skip=400, names=["x", "y", "z"])


@pytest.mark.parametrize("comment", ["#3.5 4", "#3 4", "%3 4"])
def test_a_commented_row_is_left_out(read, comment):
    with pytest.warns(TableWarning, match="row 3"):
        table = read(f"x y\n1 2 # the first\n{comment}\n5 6\n7 8\n")
    assert table.to_dict("list") == {"x": [1, 5, 7], "y": [2, 6, 8]}


def test_dimensions_of_your_own(read):
    text = "# id,Z (nuc_charge) ,q [nuc_charge/m],r (AA),n (Unitless)\na,1,2,3,4\n"
    own = Unit.own("nuc_charge")
    expected = ["id", f"Z [{own}]", f"q [{own / Unit.of(m=1)}]", "r [Å]", "n"]
    assert list(read(text, dimensions=["nuc_charge"])) == expected
    with pytest.raises(UnitError, match="nuc_charge"):
        read(text)
    with pytest.warns(TableWarning, match="--dimension"):
        read("Z(nuc_charge),y\n1,2\n")


TRAIN = "materials property a b c\n" + "".join(f"s{at}_task{at // 2} {at} 1 2 {at**3}\n" for at in range(5))


def test_sisso_tasks_and_units(read, tmp_path):
    with pytest.raises(TableError, match=r"SISSO\.in"):
        read(TRAIN, "train.dat")
    (tmp_path / "SISSO.in").write_text("ptype=1 ! 2: classes\nnsample=2,3\n!nsample=(1,4)\nfunit=(1:2)\n")
    table, own = read(TRAIN, "train.dat"), Unit.own("unit1")
    assert list(table) == ["materials", "property_1", "property_2", f"a [{own}]", f"b [{own}]", "c"]
    assert table.attrs["targets"] == {"property": ["property_1", "property_2"]}
    np.testing.assert_array_equal(table["property_2"], [np.nan, np.nan, 2, 3, 4])
    assert f"a [{own}]" in read(TRAIN, "predict.dat", only=["a"])
    (tmp_path / "SISSO.in").write_text("nsample=2,2\n")
    with pytest.raises(TableError, match="4 rows, but the table has 5"):
        read(TRAIN, "train.dat")


def test_sisso_classes(read, tmp_path):
    text = "materials a b\nm1 1 2\nm2 3 5\nm3 9 1\n"
    with pytest.warns(TableWarning, match=r"no SISSO\.in"):
        read(text, "train.dat")
    (tmp_path / "SISSO.in").write_text("ptype=2\nnsample=(2,1)\nnsf=2\n")
    table = read(text, "train.dat")
    assert table["class"].tolist() == ["class 1", "class 1", "class 2"]
    assert table.attrs["targets"] == {"class": ["class"]}
