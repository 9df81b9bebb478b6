import contextlib
import csv
import subprocess
import sys
from fractions import Fraction

import pint
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from descriptors import DimensionError, Unit, UnitError
from descriptors.spelling import AmbiguousUnitError
from descriptors.strategies import units
from descriptors.symbols import ALIASES, PREFIXED, SYMBOLS

PINT = pint.UnitRegistry()

# As a scientist writes it, and as pint must be told.
SPELLINGS = {
    "g/cm3": "g/cm**3",
    "g cm-3": "g/cm**3",
    "g·cm⁻³": "g/cm**3",
    "gcm-3": "g/cm**3",
    "g/cc": "g/cm**3",
    "kg m^{−3}": "kg/m**3",
    "Kg/m3": "kg/m**3",
    "Angstrom": "angstrom",
    "\u212b^3": "angstrom**3",
    "eV/atom": "eV",
    "wt%": "percent",
    "at. %": "percent",
    "% w/w": "percent",
    "W/mK": "W/(m*K)",
    "W/(mK)": "W/(m*K)",
    "W/m-K": "W/(m*K)",
    "Wm-1K-1": "W/(m*K)",
    "W/m2K": "W/(m**2*K)",
    "µW/cmK2": "uW/(cm*K**2)",
    "J/mol K": "J/(mol*K)",
    "J/mol*K": "J/(mol*K)",
    "J/mol/K": "J/(mol*K)",
    "kJ/kg.K": "kJ/(kg*K)",
    "J/(g °C)": "J/(g*K)",
    "Btu/lb degF": "Btu/(lb*delta_degF)",
    "°C/min": "K/min",
    "1e-6/°C": "ppm/K",
    "×10^-6 K^-1": "ppm/K",
    "g/100 mL": "g/dL",
    "delta_degC": "K",
    "mK": "millikelvin",
    "Nm": "N*m",
    "mPas": "mPa*s",
    "cm2/Vs": "cm**2/(V*s)",
    "uOhm cm": "uohm*cm",
    "MPa m^1/2": "MPa*m**0.5",
    "V/√Hz": "V/Hz**0.5",
    "m**-1*s**-2*kg*V**-1": "kg/m/s**2/V",
    "MeV/c^2": "MeV/c**2",
    "kilometres per hour": "km/h",
    "muB": "bohr_magneton",
    "Ha": "hartree",
    "au": "astronomical_unit",
    "day": "day",
    "°": "degree",
    "mol/l": "molar",
    "-": "",
    "cmHg": "10 * mmHg",
    "cm Hg": "10 * mmHg",
    "mm of Hg": "mmHg",
    "cmH₂O": "98.0665 * Pa",
    "mm H2O": "9.80665 * Pa",
    "inH2O": "249.08891 * Pa",
    "MJy/sr": "1e-20 * W/m**2/Hz",
    "uJy": "1e-32 * W/m**2/Hz",
    "kilogauss": "0.1 * T",
    "milligauss": "1e-7 * T",
    "Mx": "1e-8 * Wb",
    "kilooersted": "1e6/4/pi * A/m",
    "MGOe": "100/4/pi * kJ/m**3",
    "MG·Oe": "100/4/pi * kJ/m**3",
    "statvolt": "299.792458 * V",
    "t/Ha": "t/hectare",
    "kg/Ha/yr": "kg/hectare/yr",
    "Ha/bohr": "hartree/bohr",
    "Ha/atom": "hartree",
    "Mg/ha": "t/hectare",
    "mb/sr": "millibarn",
    "mbarn": "millibarn",
    "bbl/day": "oil_barrel/day",
    "metric tons": "t",
    "short tons": "2000 * lb",
    "kilocalories": "kcal",
    "Mpa": "MPa",
    "khz": "kHz",
    "mohm": "milliohm",
    "g/gmol": "g/mol",
    "kJ/kgmol K": "J/mol/K",
    "gmol-1": "g/mol",
    "kgs-1": "kg/s",
    "Nm-3": "N/m**3",
    "mÅ": "0.1 * pm",
    "r/min": "1/min",
}


def assert_means(unit, pint_text):
    expected = (PINT(pint_text) if " * " in pint_text else PINT.Quantity(1.0, pint_text)).to_base_units()
    assert dict(unit.dimension) == dict(expected.dimensionality)
    assert unit.scale + unit.offset == pytest.approx(expected.magnitude, rel=1e-12, abs=0)


@pytest.mark.parametrize(("text", "meant"), SPELLINGS.items())
def test_spellings_are_read_as_meant(text, meant):
    assert_means(Unit.parse(text), meant)


def test_a_prefix_means_its_power_of_ten():
    powers = dict(zip("afpnμmcdhkMGTP", (-18, -15, -12, -9, -6, -3, -2, -1, 2, 3, 6, 9, 12, 15), strict=True))
    for symbol, (prefix, base) in PREFIXED.items():
        assert Unit.parse(symbol).factor_to(Unit.parse(base)) == pytest.approx(
            10.0 ** powers[prefix], abs=0
        ), symbol


def test_every_symbol_has_a_meaning():
    assert [symbol for symbol in SYMBOLS if not 1e-75 < Unit.parse(symbol).scale < 1e75] == []


def test_every_word_of_pint_is_refused_or_reads_back():
    units = []
    for word in PINT:
        with contextlib.suppress(UnitError):
            units.append(Unit.parse(word))
    assert len(units) > 500
    assert [unit for unit in units if Unit.parse(str(unit)) != unit] == []


def test_every_symbol_and_alias_parses_to_itself():
    assert [symbol for symbol in SYMBOLS if Unit.parse(symbol).powers != ((symbol, 1),)] == []
    assert [alias for alias in ALIASES if Unit.parse(alias) != Unit.parse(ALIASES[alias])] == []


@pytest.mark.parametrize("text", ["°C", "deg C", "degC", "℃", "ºC", "oC", "degrees Celsius", "° C"])
def test_celsius_keeps_its_zero(text):
    assert Unit.parse(text).convert(25, Unit.parse("K")) == pytest.approx(298.15)
    assert Unit.parse(text).convert(100, Unit.parse("deg F")) == pytest.approx(212)


def test_a_degree_in_a_product_is_a_difference():
    assert (Unit.parse("°C/s") * Unit.parse("s")).offset == 0
    assert Unit.parse("°F").difference.convert(9, Unit.parse("K")) == pytest.approx(5)


@pytest.mark.parametrize("text", ["dB", "pH", "dBm", "a.u.", "arb. units", "psig", "mag"])
def test_logarithmic_and_arbitrary_scales_convert_to_nothing(text):
    for other in ("", "H", "W", "Pa", "Np"):
        with pytest.raises(DimensionError):
            Unit.parse(text).factor_to(Unit.parse(other))


def test_magnetic_units_convert_to_si():
    assert Unit.parse("kG").factor_to(Unit.parse("T")) == 0.1
    assert Unit.parse("Oe").factor_to(Unit.parse("A/m")) == pytest.approx(79.57747)
    assert Unit.parse("rpm").convert(120, Unit.parse("Hz")) == pytest.approx(2)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "ms-1",
            "kg/ms",
            "mK/W",
            "W/Km",
            "kg/m*s",
            "J/mol K-1",
            "ppt",
            "gm/cc",
            "kgs",
            "kms/h",
            "Mg/L",
            "Mg/kg",
        ),
        *("ton", "Tons", "kilotons", "mil", "mils", "Mils/yr", "barrels", "Barrels/day", "rads", "grad"),
        *("Cal", "Calories", "mev", "mhz", "mpa", "Mpa s", "Mpa·s", "mb"),
    ],
)
def test_ambiguous_units_are_refused(text):
    with pytest.raises(AmbiguousUnitError):
        Unit.parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "eVV",
        "9**9**9",
        "m^9^9",
        "m^999",
        "Gpc^99",
        "3 m",
        "(m",
        "m/",
        "Gs",
        "shots",
        "poles",
        "sigma",
        "m" * 400,
    ],
)
def test_other_text_is_refused(text):
    with pytest.raises(UnitError):
        Unit.parse(text)


def test_exponents_are_exact():
    assert Unit.parse("m^0.1") * Unit.parse("m^0.2") == Unit.parse("m^0.3") == Unit.of(m=Fraction(3, 10))


@settings(max_examples=200)
@given(units(5) | st.dictionaries(st.sampled_from(sorted(SYMBOLS)), st.integers(-3, 3), max_size=4))
@example({"W": 1, "mK": -1})
@example({"kg": 1, "ms": -1})
@example({"deg": 1, "K": 1})
@example({"wt%": 1, "mol": 1})
@example({"at%": 1, "wt%": 1})
@example({"N": 1, "A": -1})
@example({"%": 1, "mol": 1, "g": -1})
@example({"10": -3, "m": -1})
@example({"10": 1, "%": -2})
def test_text_parses_back(unit):
    unit = Unit.of(**unit) if isinstance(unit, dict) else unit
    assert Unit.parse(str(unit)) == unit


PIECES = [*"mKsCA()/*^.-+ 0129%°µ²⁻·{}[]_e√\n\0", "**", "deg", "9**9", "mol", "per", "10", "wt", "dB", "kilo"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
@example("(" * 200)
@example("((((((m^99)^99)^99)^99)^99)^99)")
def test_any_text_is_a_unit_or_a_unit_error(text):
    unit = Unit()
    with contextlib.suppress(UnitError):
        unit = Unit.parse(text)
    assert 0 < unit.scale < float("inf")
    assert Unit.parse(str(unit)) == unit


def test_the_feynman_units_agree_with_pint(reference):
    with (reference / "benchmarks/feynman/variables.csv").open() as file:
        for text in {row["unit"] for row in csv.DictReader(file)}:
            assert_means(Unit.parse(text), text)


def test_latex_compiles(program, tmp_path):
    assert Unit.parse("J/mol K").latex() == r"\mathrm{J}\,\mathrm{mol}^{-1}\,\mathrm{K}^{-1}"
    body = "\n\n".join(
        f"${(Unit.parse(symbol) ** -0.5).latex()}{Unit.parse(symbol).latex()}$" for symbol in SYMBOLS
    )
    assert body.isascii()
    (tmp_path / "units.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    command = [program("pdflatex"), "-halt-on-error", "-interaction=batchmode", "units.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_reading_a_usual_unit_does_not_load_pint():
    code = "import sys, descriptors as d; d.Unit.parse('kJ/mol K'); sys.exit('pint' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
