"""Options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import click

import oneshade as osh
from oneshade import registry
from oneshade.errors import unknown
from oneshade.options import parse_defines, parse_named, parse_value, spelled_keys

F = TypeVar("F", bound=Callable[..., Any])

backend_option = click.option(
    "--backend", metavar="NAME[:ADAPTER]", help="vulkan, webgpu or browser.  [default: the best available]"
)
material_option = click.option(
    "--material",
    metavar="TYPE[:KEY=VALUE,...]",
    help="One material or file, in place of all the scene's.",
)

_source_option = functools.partial(click.Option, multiple=True, expose_value=False)
SOURCE_OPTIONS = (
    _source_option(
        ["-I", "include"],
        metavar="FOLDER",
        type=click.Path(exists=True, file_okay=False),
        help="Where sources and plugins find what they include or import. Repeatable.",
    ),
    _source_option(["-D", "defines"], metavar="NAME[=VALUE]", help="A macro for them. Repeatable."),
)
"""Every command has these. The option `--plugin` keeps their values, and `source_options` returns them."""


def source_options() -> dict[str, Any]:
    """The `include` and `defines` that the running command was given."""
    given = click.get_current_context().meta
    defines = parse_defines(given.get("oneshade.defines", ()))
    return {"include": tuple(given.get("oneshade.include", ())), "defines": defines}


_RENDER_OPTIONS = (
    click.option("--size", metavar="WxH", help="[default: 1280x720]"),
    click.option(
        "--pipeline", metavar="NAME[:KEY=VALUE,...]", help="auto, forward, deferred or path.  [default: auto]"
    ),
    click.option(
        "--shading", metavar="MODE[:KEY=VALUE,...]", help="One mode in place of each material's own."
    ),
    click.option("--pass", "passes", metavar="NAME[:KEY=VALUE,...]", multiple=True, help="Repeatable."),
    click.option("--exposure", type=float, help="A linear gain before tone mapping.  [default: 1]"),
    click.option("--antialias", type=int, help="Samples per pixel: 4, or 1 for off.  [default: 4]"),
    click.option("--anisotropy", type=int, help="The most taps of a map, or 1 for trilinear.  [default: 16]"),
    click.option(
        "--tonemap", metavar="NAME", help="neutral, aces, agx, reinhard or none.  [default: neutral]"
    ),
    click.option("--background", help="transparent, environment, white, '#336699', or linear R,G,B."),
    click.option("--ground/--no-ground", default=None, help="A floor that shows only the scene's shadow."),
    click.option("--ground-height", type=float, metavar="Y", help="[default: the scene's lowest point]"),
    click.option("--outputs", metavar="NAME,...", help="Such as color, radiance, depth, normal, object_id."),
)

_SCENE_OPTIONS = (
    click.option("--environment", metavar="FILE", help="Light the scene with an .hdr or .exr image."),
    click.option("--camera", metavar="NAME", help="One of the file's cameras."),
    click.option("--time", type=float, metavar="SECONDS", help="Pose an animated model."),
    click.option("--animation", metavar="NAME", help="The animation that --time or --frames follows."),
    click.option("--variant", metavar="NAME", help="A glTF material variant."),
    click.option("--look", metavar="FILE[:NAME]", help="Assign materials as a MaterialX look does."),
    click.option("--up", metavar="AXIS", help="The model's axis that points up: z for CAD.  [default: y]"),
    click.option("--root", metavar="FOLDER", help="Let a model's or a material's files lie under this."),
)


def render_options(command: F) -> F:
    """Add the renderer's options, which `take_render_options` collects."""
    declared = {
        name: click.option(
            f"--{name.replace('_', '-')}",
            name,
            type=type(option.default),
            help=f"{option.summary}, for the {pipeline} pipeline.  [default: {option.default}]",
        )
        for pipeline in registry.pipelines
        for name, option in registry.pipelines.offers(pipeline)[0].options.items()
    }
    for option in reversed((*_RENDER_OPTIONS, *declared.values())):
        command = option(command)
    return command


def scene_options(command: F) -> F:
    """Add the options of `open_scene`."""
    for option in reversed(_SCENE_OPTIONS):
        command = option(command)
    return command


def take_render_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """Remove the renderer's options from a command's arguments, and return those that were given, checked."""
    from oneshade.render.options import checked, option_names

    given = {name: value for name in option_names() if (value := arguments.pop(name, None)) not in (None, ())}
    if "pipeline" in given:
        given["pipeline"], own = parse_named(given["pipeline"])
        given |= spelled_keys(own, option_names())
    if "background" in given:
        given["background"] = parse_value(given["background"])
    return checked(given)


def open_scene(
    source: str,
    material: str | None = None,
    environment: str | None = None,
    camera: str | None = None,
    **options: Any,
) -> "osh.Scene":
    """Load a scene, and apply the values of `scene_options` and `material_option` to it."""
    scene = osh.load(source, **{name: value for name, value in options.items() if value is not None})
    if material is not None:
        scene.set_material(osh.Material.parse(material, options.get("root")))
    if environment is not None:
        scene.environment = osh.Environment.load(environment)
    if camera is not None:
        if camera not in scene.cameras:
            raise unknown("camera", camera, scene.cameras)
        scene.camera = scene.cameras[camera]
    return scene
