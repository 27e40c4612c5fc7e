"""`oneshade plot`."""

from pathlib import Path

import click

from oneshade import registry
from oneshade.cli.arguments import backend_option
from oneshade.errors import printable, unknown
from oneshade.files import atomic, check_output
from oneshade.options import is_named, parse_named
from oneshade.physics import plots
from oneshade.physics.checklist import STANDARD_MATERIAL, mode_for_term
from oneshade.scene import Material, Shading
from oneshade.scene.material_files import file_named

_SUFFIXES = (".png", ".svg", ".pdf")
# On a white dielectric, the body makes up for all that these terms do to the highlight.
_SEEN_ON_METAL = {"distribution", "masking", "multiscatter"}


@click.command()
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), default="plot.png", show_default=True
)
@click.option(
    "--material",
    metavar="NAME[:KEY=VALUE,...]",
    help="What modes and terms are seen on.  [default: white pbr, metallic for terms of the highlight]",
)
@click.option("--angle", default=60.0, show_default=True, help="Of the view, in degrees from the normal.")
@backend_option
def command(
    models: tuple[str, ...], output: Path, material: str | None, angle: float, backend: str | None
) -> None:
    """Draw lobes, and albedo against roughness and view angle.

    MODEL is a mode, a material or a term, with options if any: cook_torrance:multiscatter=none,
    conductor:metal=gold, burley. Where names clash, write KIND/NAME, as in material/blinn_phong.
    It may also be a material's file, such as a measured .bsdf.
    """
    if output.suffix.lower() not in _SUFFIXES:
        raise unknown("plot format", output.suffix, _SUFFIXES)
    resolved = {model: _resolved(model) for model in models}
    modes = [each for each in resolved.values() if isinstance(each, Shading)]
    on_metal = any(_SEEN_ON_METAL & mode.options.keys() for mode in modes)
    material = material or (f"{STANDARD_MATERIAL}:metallic=1" if on_metal else STANDARD_MATERIAL)
    stand = Material.parse(material)
    check_output(output)

    measured = {}
    for model, each in resolved.items():
        seen, mode = (stand, each) if isinstance(each, Shading) else (each, None)
        measured[model] = plots.curves(seen, mode, angle, backend)
    sheet = plots.figure(measured)
    if modes:
        sheet.legends[0].set_title(f"Modes and terms are seen on {material}")
        sheet.legends[0].get_title().set_parse_math(False)
    with atomic(output) as scratch:
        sheet.savefig(scratch, dpi=120)
    click.echo(printable(output))


def _resolved(model: str) -> Material | Shading:
    if file_named(model):
        return Material.parse(model)
    name, options = parse_named(model)
    known = [
        *(("mode", each) for each in registry.shading_modes),
        *(("material", each) for each in registry.materials),
        *(tuple(key.split("/", 1)) for key in registry.terms if not key.startswith("tonemap/")),
    ]
    for kind, each in known:
        if not is_named(name, f"{kind}/{each}"):
            continue
        if kind == "material":
            return Material(each, **options)
        mode = Shading(each) if kind == "mode" else mode_for_term(registry.find_term(kind, each))
        return Shading(mode.name, **mode.options | options)
    raise registry.missing("mode, material or term", name, list({each for _, each in known}))
