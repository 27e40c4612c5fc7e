"""Renders for sheets and animations, from settings as they are typed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from PIL import ImageColor

import oneshade as osh
from oneshade.color import from_srgb
from oneshade.errors import Error, unknown
from oneshade.options import parse_named, parse_value
from oneshade.pictures import Pixels, Tile
from oneshade.render import Renderer, option_names
from oneshade.scene import Camera
from oneshade_lab.labels import shown
from oneshade_lab.orbit import OrbitCamera
from oneshade_lab.renderers import Renderers
from oneshade_lab.setups import RenderSetup

Variation = Mapping[str, Any]


def parse_settings(text: str) -> Variation:
    """Parse one variation, such as `"shading=phong,roughness=0.2"`."""
    if "=" not in text:
        raise Error(f"'{text}' is not a setting. Write KEY=VALUE, as in shading=phong or roughness=0.2.")
    return parse_named(f"settings:{text}")[1]


def parse_axis(text: str, steps: int) -> list[Variation]:
    """Parse a range such as `"roughness=0..1"`, or a list: `"shading=phong,lambert"`, `"k=1,1,1;2,2,3"`."""
    name, _, rest = (part.strip() for part in text.partition("="))
    if not rest.strip(",; "):
        raise Error(f"'{text}' has no values. Write KEY=FIRST..LAST or KEY=ONE,ANOTHER.")
    ends = [parse_value(end) for end in rest.split("..")]
    if len(ends) == 2 and all(isinstance(end, int | float) for end in ends):
        return [{name: float(f"{value:.12g}")} for value in np.linspace(ends[0], ends[1], steps)]
    values = (value.strip() for value in rest.split(";" if ";" in rest else ","))
    return [{name: parse_value(value)} for value in values if value]


def tiles(base: RenderSetup, variations: Sequence[Variation], material: str | None) -> Iterator[Tile]:
    """A picture of each variation. Parameters go to the materials called `material`, or to all."""
    names = [each.name for each in base.scene.materials]
    if material not in (None, *names):
        raise unknown("material", material, set(filter(None, names)))
    slots = [index for index, name in enumerate(names) if material in (None, name)]
    setups = [_varied(base, each, slots) for each in variations]  # All are checked before any is rendered.
    with closing(Renderers()) as renderers:
        for setup, settings in zip(setups, variations, strict=True):
            renderer = renderers.configured(setup.backend, setup.given)
            said = {**settings, **{name: setup.options.get(name) for name in setup.pipeline.draft}}
            label = ", ".join(f"{name}={shown(value)}" for name, value in said.items())
            yield Tile(renderer.render(setup.scene.built()).color, label)


def _varied(setup: RenderSetup, settings: Variation, slots: Sequence[int]) -> RenderSetup:
    # The mode decides which terms there are, and the terms which parameters.
    for name, value in sorted(settings.items(), key=lambda item: item[0] != "shading"):
        setup = setup.with_setting(name, value if name in option_names() else _linear(value), slots)
    return setup


def _linear(value: Any) -> Any:
    """An sRGB "#rrggbb" as a linear colour. Anything else is left to whatever takes it."""
    if isinstance(value, str) and value.startswith("#"):
        try:
            return from_srgb(np.divide(ImageColor.getrgb(value)[:3], 255)).clip(0, 1).tolist()
        except ValueError:
            raise Error(f"'{value}' is not a colour. Write #rrggbb.") from None
    return value


def turn(setup: RenderSetup, count: int, elevation: float | None) -> Iterator[Pixels]:
    """Yield frames that go once around: with the scene's camera, or one that keeps all of it in view."""
    scene = setup.scene.built()
    if scene.camera and elevation is None:
        orbit = OrbitCamera.of(scene.camera.for_size(setup.options.size), scene)
        cameras = [orbit.turned(360 * index / count, 0).camera for index in range(count)]
    else:
        if elevation is None:
            elevation = math.degrees(math.asin(Camera.framing(scene).pose[1, 2]))
        cameras = osh.Orbit(count, elevation).cameras(scene, setup.options.size)
    with Renderer(setup.backend, **setup.given) as renderer:
        yield from (frame.color for frame in renderer.render_views(scene, cameras))
