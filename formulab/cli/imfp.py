"""`formulab imfp`: the mean free path calculator."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from formulab.errors import FormulabError

from .console import waiting
from .options import option

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.figure import Figure

    from descriptors.arrays import Array
    from formulab.imfp import Estimate, PennCurve

PICTURES = (".png", ".pdf", ".svg")


def imfp(
    material: Annotated[
        str | None, typer.Argument(help="A bundled material such as Si, or a chemical formula.")
    ] = None,
    energy: Annotated[
        list[str] | None,
        option("--energy", "E[,E...]", "Kinetic energies in eV, or a range FIRST:LAST:COUNT."),
    ] = None,
    source: Annotated[
        str | None,
        option("--source", "NAME", "In place of --energy: an X-ray source such as Al, or its eV."),
    ] = None,
    binding: Annotated[
        str | None, option("--binding", "EB[,EB...]", "With --source: binding energies in eV.")
    ] = None,
    formula: Annotated[
        list[str] | None, option("--formula", "NAME", "Only this: recommended, jtp, tpp-2m, gpr and so on.")
    ] = None,
    density: Annotated[float | None, option("--density", "D", "In g/cm^3.")] = None,
    gap: Annotated[float | None, option("--gap", "EG", "The band gap in eV; 0 for a conductor.")] = None,
    ei: Annotated[
        float | None,
        option("--ei", "EI", "For tpp-lasso-s and gpr: Fermi energy, or valence width plus gap, in eV."),
    ] = None,
    valence: Annotated[float | None, option("--valence", "NV", "Valence electrons per atom.")] = None,
    total_valence: Annotated[
        float | None, option("--total-valence", "NV", "Valence electrons per molecule, as NIST counts them.")
    ] = None,
    kind: Annotated[str | None, option("--kind", "KIND", "element, inorganic or organic.")] = None,
    elf: Annotated[
        Path | None, option("--elf", "TABLE", "Run the full Penn algorithm on a loss function, or n and k.")
    ] = None,
    fermi: Annotated[
        float | None, option("--fermi", "EF", "With --elf: Fermi energy, or valence band width, in eV.")
    ] = None,
    transport: Annotated[
        str | None,
        option("--transport", "L[,L...]", "As --eal, with your own transport mean free paths in nm."),
    ] = None,
    eal: Annotated[bool, typer.Option("--eal", help="Add attenuation lengths to every column.")] = False,
    intensities: Annotated[
        str | None,
        option(
            "--intensities", "LAYER,SUBSTRATE", "Two peak areas. Gives the thickness of a layer of MATERIAL."
        ),
    ] = None,
    angle: Annotated[
        float | None,
        option("--angle", "DEG", "With --intensities: emission angle from the normal. Default: 0."),
    ] = None,
    bulk_ratio: Annotated[
        float | None,
        option("--bulk-ratio", "R0", "With --intensities: thick layer's over bare substrate's. Default: 1."),
    ] = None,
    plot: Annotated[Path | None, option("--plot", "FILE", "Draw into a .png, .pdf or .svg file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, as --elf does by default.")] = False,
) -> None:
    """Calculate electrons' inelastic mean free paths and attenuation lengths, and overlayers' thicknesses."""
    from formulab import imfp as api
    from formulab.imfp import listing
    from formulab.imfp.overlayer import Overlayer

    if material is None and elf is None:
        raise FormulabError("name a material, such as Si, or give a loss function with --elf")
    if fermi is not None and elf is None:
        raise FormulabError("--fermi goes with --elf; tpp-lasso-s takes its energy from --ei")
    if plot and plot.suffix.lower() not in PICTURES:
        raise FormulabError(f"the plot's name must end in {', '.join(PICTURES)}, unlike {plot.name!r}")
    if intensities is None and (angle is not None or bulk_ratio is not None):
        raise FormulabError("--angle and --bulk-ratio go with --intensities")
    if intensities is not None and (elf or as_csv):
        raise FormulabError("--intensities goes with neither --elf nor --csv")
    energies = _energies(energy, source, binding)
    names = [name.strip() for text in formula or () for name in text.split(",")]
    solid = None
    if material is not None:
        valences: dict[str, Any] = {"valence": valence, "total_valence": total_valence}
        solid = api.material(material, density=density, gap=gap, ei=ei, kind=kind, **valences)
    elif names or density is not None or eal:
        raise FormulabError("--formula, --density and --eal need the material's name or chemical formula")
    paths = None if transport is None else _transport_paths(transport, len(energies))
    if solid and eal and paths is None:
        paths = api.transport_mean_free_path(solid, energies)

    if elf is not None:
        chosen = api.estimates(solid, energies, names) if solid and names else []
        with waiting("Integrating"):
            curve = api.penn_imfp(api.read_loss(elf), energies, fermi=fermi, gap=gap, material=solid)
        typer.echo(str(curve), err=True)
        if plot:
            beside = chosen or (api.estimates(solid, energies) if solid and solid.rho else [])
            _save(api.plot_penn(curve, beside), plot)
        typer.echo(_penn_output(curve, chosen, paths, as_json))
    elif solid:
        chosen = api.estimates(solid, energies, names or (["recommended"] if intensities else []))
        if plot:
            _save(api.plot_estimates(chosen, solid.name), plot)
        elastic = api.transport_mean_free_path(solid, energies) if paths is None else paths
        layers = []
        if intensities is not None:
            peaks = _numbers(intensities, "intensities")
            layers = [Overlayer.of(each, elastic, peaks, angle or 0, bulk_ratio) for each in chosen]
        if as_json:
            extras = {layer.formula: layer.record() for layer in layers}
            records = [r | extras.get(r["formula"], {}) for r in listing.as_records(chosen, elastic)]
            typer.echo(json.dumps(records, indent=2))
        elif as_csv:
            typer.echo(listing.as_csv(chosen, paths))
        else:
            table = listing.as_text(solid, chosen, elastic, all_attenuations=paths is not None)
            typer.echo("\n\n".join([table, *map(str, layers)]))


def _energies(kinetic: list[str] | None, source: str | None, binding: str | None) -> Array:
    from formulab.imfp.energies import kinetic_energy, parse_energies

    if kinetic and source is None and binding is None:
        return parse_energies(",".join(kinetic))
    if kinetic or source is None or binding is None:
        raise FormulabError("give either --energy, or --source and --binding")
    return kinetic_energy(source, _numbers(binding, "binding energies"))


def _penn_output(curve: PennCurve, beside: Sequence[Estimate], paths: Array | None, as_json: bool) -> str:
    from formulab.imfp import attenuation_length, listing

    if as_json:
        rules = {"z_eff": curve.sum_rules.z_eff, "z": curve.sum_rules.Z, "p_eff": curve.sum_rules.p_eff}
        rules["sum_rules_hold"] = curve.sum_rules.hold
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


def _numbers(text: str, what: str) -> Array:
    import numpy as np

    try:
        return np.array(text.split(","), dtype=float)
    except ValueError:
        raise FormulabError(f"cannot read the {what} {text!r}; give numbers with commas between") from None


def _transport_paths(text: str, energies: int) -> Array:
    paths = _numbers(text, "transport mean free paths")
    if len(paths) != energies:
        raise FormulabError(f"give a transport mean free path for each energy: {energies}, not {len(paths)}")
    return paths


def _save(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path, dpi=150)
    except OSError as error:
        raise FormulabError(f"cannot write {path}: {error.strerror}") from None
