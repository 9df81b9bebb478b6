import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from formulab.imfp import LossFunction, example, mean_free_path

SCRIPT = "import sys; from formulab.cli import main; sys.argv[0] = 'formulab'\ntry: main()\nfinally: {}"


@pytest.fixture
def run(tmp_path):
    drude = LossFunction.drude(15.8, 0.6)
    table = pd.DataFrame({"loss [eV]": drude.energies, "elf": drude.values})
    table[drude.energies < 60].to_csv(tmp_path / "elf.csv", index=False)

    def command(arguments, status=0, afterwards="pass"):
        line = [sys.executable, "-c", SCRIPT.format(afterwards), "imfp", *arguments.split()]
        result = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return command


def test_the_table_marks_ranges_and_loads_no_heavy_library(run):
    heavy = "assert not {'pandas', 'scipy.linalg', 'sklearn', 'matplotlib'} & set(sys.modules)"
    lines = run("Si --energy 100,1000", afterwards=heavy).stdout.splitlines()
    assert lines[3].split()[:4] == ["E", "[eV]", "jtp", "tpp-2m"]
    assert [cell.endswith("*") for cell in lines[4].split()[1:4]] == [False, False, True]
    assert lines[5].split()[:4] == ["1000", "2.290", "2.380", "2.453"]


def test_json_has_null_where_an_input_is_missing(run):
    records = json.loads(run("Si3N4 --density 3.44 --energy 1000 --formula jtp,g1 --json").stdout)
    assert [(r["formula"], r["imfp_nm"] is None, r["in_range"]) for r in records] == [
        ("jtp", True, False),
        ("g1", False, True),
    ]


def test_a_range_as_csv_and_plot(run, tmp_path):
    result = run("Cu --energy 100:10000:3 --formula jtp --transport 1,2,3 --csv --plot cu.png")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert table["imfp [nm]"].to_numpy() == pytest.approx(mean_free_path("Cu", [100, 1000, 10000]))
    assert (table["eal [nm]"] < table["imfp [nm]"]).all()
    assert (tmp_path / "cu.png").read_bytes().startswith(b"\x89PNG")


def test_a_loss_function_gives_a_table_like_the_bundled_one(run, tmp_path):
    result = run("Al --elf elf.csv --fermi 11.2 --energy 100,992.3 --plot al.svg")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert list(table.columns) == list(example.table().columns)
    assert table["imfp [nm]"][1] == pytest.approx(2.17, rel=0.08)
    assert "Zeff" in result.stderr
    assert "extended past" in result.stderr
    assert "<svg" in (tmp_path / "al.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("C --energy 1000", "C-diamond"),
        ("Si --energy 1keV", "cannot read the energy"),
        ("Si --energy=-5", "above 0"),
        ("--energy 1000", "name a material"),
        ("--elf elf.csv --fermi 11 --energy 1000", "too early"),
    ],
)
def test_bad_input_exits_with_a_message(run, arguments, message):
    assert message in " ".join(run(arguments, status=2).stderr.split())


@pytest.mark.parametrize("form", ["", "--csv", "--json", "--elf elf.csv --fermi 11"])
def test_the_output_ends_in_one_newline(run, form):
    text = run(f"Al --energy 100 {form}").stdout
    assert text == text.rstrip() + "\n"
