import io
import json
import math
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
    assert lines[1].startswith("Recommended, from the computed")
    assert float(lines[5].split()[1]) == pytest.approx(mean_free_path("Si", 1000), abs=5e-4)
    assert lines[9].split()[:4] == ["E", "[eV]", "jtp", "tpp-2m"]
    assert [cell.endswith("*") for cell in lines[10].split()[1:4]] == [False, False, True]
    assert lines[11].split()[:4] == ["1000", "2.290", "2.380", "2.453"]


def test_json_leads_with_the_recommended_value(run):
    first = json.loads(run("PMMA --source Mg --binding 285 --json").stdout)[0]
    assert (first["formula"], first["energy_eV"]) == ("recommended", 968.6)
    assert 0 < first["uncertainty_nm"] < 0.15 * first["imfp_nm"]
    assert first["eal_nm"] < first["imfp_nm"]


def test_the_thickness_of_oxide_on_silicon_follows_the_closed_form(run):
    options = "SiO2 --source Al --binding 103.4 --intensities 1500,1000 --angle 45 --bulk-ratio 0.9329"
    (answer,) = json.loads(run(f"{options} --json").stdout)
    expected = answer["eal_nm"] * math.cos(math.pi / 4) * math.log(1 + 1.5 / 0.9329)
    assert answer["thickness_nm"] == pytest.approx(expected, rel=1e-9)
    assert f"Thickness (recommended): {expected:.3f} ±" in run(options).stdout


def test_json_has_null_where_an_input_is_missing(run):
    records = json.loads(run("Ge3N4 --density 5.2 --energy 1000 --formula jtp,g1 --json").stdout)
    assert [(r["formula"], r["imfp_nm"] is None, r["in_range"]) for r in records] == [
        ("jtp", True, False),
        ("g1", False, True),
    ]


def test_a_range_as_csv_and_plot(run, tmp_path):
    result = run("Cu --energy 100:10000:3 --formula jtp --transport 1,2,3 --csv --plot cu.png")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert table["imfp [nm]"].to_numpy() == pytest.approx(mean_free_path("Cu", [100, 1000, 10000], "jtp"))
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
        ("Si", "either --energy, or --source and --binding"),
        ("Si --source Al --binding 1500", "under the photon's 1486.6"),
        ("Si --source Xe --binding 99", "no source 'Xe'"),
        ("SiO2 --energy 1000 --valence 16", "--total-valence"),
        ("SiO2 --energy 1000 --intensities 5", "two intensities"),
        ("SiO2 --energy 1000 --intensities 5,nan", "needs numbers"),
        ("SiO2 --energy 1000 --angle 30", "go with --intensities"),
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
