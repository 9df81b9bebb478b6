"""`formulab imfp`: the mean free path calculator."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from formulab.errors import FormulabError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.figure import Figure

    from descriptors.arrays import Array
    from formulab.imfp import Estimate, PennCurve

PICTURES = (".png", ".pdf", ".svg")


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


def imfp(
    energy: Annotated[
        list[str], _option("--energy", "E[,E...]", "Kinetic energies in eV, or a range FIRST:LAST:COUNT.")
    ],
    material: Annotated[
        str | None, typer.Argument(help="A bundled material such as Si, or a chemical formula.")
    ] = None,
    formula: Annotated[
        list[str] | None, _option("--formula", "NAME", "A formula such as jtp or tpp-2m. Default: all.")
    ] = None,
    density: Annotated[float | None, _option("--density", "D", "In g/cm^3.")] = None,
    gap: Annotated[float | None, _option("--gap", "EG", "The band gap in eV; 0 for a conductor.")] = None,
    ei: Annotated[
        float | None,
        _option("--ei", "EI", "For tpp-lasso-s: Fermi energy, or valence width plus gap, in eV."),
    ] = None,
    valence: Annotated[float | None, _option("--valence", "NV", "Valence electrons per atom.")] = None,
    kind: Annotated[str | None, _option("--kind", "KIND", "element, inorganic or organic.")] = None,
    elf: Annotated[
        Path | None, _option("--elf", "TABLE", "Run the full Penn algorithm on a loss function, or n and k.")
    ] = None,
    fermi: Annotated[
        float | None, _option("--fermi", "EF", "With --elf: Fermi energy, or valence band width, in eV.")
    ] = None,
    transport: Annotated[
        str | None,
        _option("--transport", "L[,L...]", "Transport mean free paths in nm. Adds attenuation lengths."),
    ] = None,
    plot: Annotated[Path | None, _option("--plot", "FILE", "Draw into a .png, .pdf or .svg file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, as --elf does by default.")] = False,
) -> None:
    """Calculate electrons' inelastic mean free paths, from formulas or from a loss function."""
    from formulab import imfp as api
    from formulab.imfp import listing
    from formulab.imfp.energies import parse_energies

    if material is None and elf is None:
        raise FormulabError("name a material, such as Si, or give a loss function with --elf")
    if fermi is not None and elf is None:
        raise FormulabError("--fermi goes with --elf; tpp-lasso-s takes its energy from --ei")
    if plot and plot.suffix.lower() not in PICTURES:
        raise FormulabError(f"the plot's name must end in {', '.join(PICTURES)}, unlike {plot.name!r}")
    energies = parse_energies(",".join(energy))
    paths = None if transport is None else _transport_paths(transport, len(energies))
    names = [name.strip() for text in formula or () for name in text.split(",")]
    solid = None
    if material is not None:
        solid = api.material(material, density=density, gap=gap, ei=ei, valence=valence, kind=kind)
    elif names or density is not None:
        raise FormulabError("--formula and --density need the material's name or chemical formula")

    if elf is not None:
        chosen = api.estimates(solid, energies, names) if solid and names else []
        curve = api.penn_imfp(api.read_loss(elf), energies, fermi=fermi, gap=gap, material=solid)
        typer.echo(str(curve), err=True)
        if plot:
            beside = chosen or (api.estimates(solid, energies) if solid and solid.rho else [])
            _save(api.plot_penn(curve, beside), plot)
        typer.echo(_penn_output(curve, chosen, paths, as_json))
    elif solid:
        chosen = api.estimates(solid, energies, names)
        if plot:
            _save(api.plot_estimates(chosen, solid.name), plot)
        if as_json:
            typer.echo(json.dumps(listing.as_records(chosen, paths), indent=2))
        else:
            typer.echo(listing.as_csv(chosen, paths) if as_csv else listing.as_text(solid, chosen, paths))


def _penn_output(curve: PennCurve, beside: Sequence[Estimate], paths: Array | None, as_json: bool) -> str:
    from formulab.imfp import attenuation_length, listing

    if as_json:
        rules = {"z_eff": curve.sum_rules.z_eff, "z": curve.sum_rules.Z, "p_eff": curve.sum_rules.p_eff}
        records = [record | rules for record in listing.as_records([curve.estimate], paths)]
        return json.dumps(records + listing.as_records(beside, paths), indent=2)
    table = curve.table()
    if paths is not None:
        table["eal [nm]"] = attenuation_length(curve.imfp, paths)
    for estimate in beside:
        table[f"{estimate.formula} [nm]"] = estimate.imfp
        if estimate.remark:
            typer.echo(f"{estimate.formula}: {estimate.remark}", err=True)
    return table.to_csv(index=False, float_format="%.7g", lineterminator="\n").rstrip()


def _transport_paths(text: str, energies: int) -> Array:
    import numpy as np

    try:
        paths = np.array(text.split(","), dtype=float)
    except ValueError:
        raise FormulabError(f"cannot read the transport mean free paths {text!r}") from None
    if len(paths) != energies:
        raise FormulabError(f"give a transport mean free path for each energy: {energies}, not {len(paths)}")
    return paths


def _save(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path, dpi=150)
    except OSError as error:
        raise FormulabError(f"cannot write {path}: {error.strerror}") from None
