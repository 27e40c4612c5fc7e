"""Renders for sheets and animations, from settings as they are typed."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from PIL import ImageColor

from oneshade.batch import views
from oneshade.color import from_srgb
from oneshade.errors import Error, unknown
from oneshade.options import parse_named, parse_value
from oneshade.render import Renderer
from oneshade.render.options import NAMES
from oneshade.scene import Camera, Material
from oneshade_lab.orbit import Orbit
from oneshade_lab.sheets import Pixels, Tile
from oneshade_lab.shots import Shot

Settings = Mapping[str, Any]


def parse_settings(text: str) -> Settings:
    """`"shading=phong,roughness=0.2"`."""
    if "=" not in text:
        raise Error(f"'{text}' is not a setting. Write KEY=VALUE, as in shading=phong or roughness=0.2.")
    return parse_named(f"settings:{text}")[1]


def parse_axis(text: str, steps: int) -> list[Settings]:
    """`"roughness=0..1"` in even steps, or a list: `"shading=phong,lambert"`, `"k=1,1,1;2,2,3"`."""
    name, _, rest = (part.strip() for part in text.partition("="))
    if not rest.strip(",; "):
        raise Error(f"'{text}' has no values. Write KEY=FIRST..LAST or KEY=ONE,ANOTHER.")
    ends = [parse_value(end) for end in rest.split("..")]
    if len(ends) == 2 and all(isinstance(end, int | float) for end in ends):
        return [{name: float(f"{value:.12g}")} for value in np.linspace(ends[0], ends[1], steps)]
    values = (value.strip() for value in rest.split(";" if ";" in rest else ","))
    return [{name: parse_value(value)} for value in values if value]


def crossed(columns: Sequence[Settings], rows: Sequence[Settings]) -> list[Settings]:
    if repeated := columns[0].keys() & rows[0].keys():
        raise Error(f"Both axes vary {', '.join(repeated)}.")
    return [{**column, **row} for row, column in itertools.product(rows, columns)]


def tiles(base: Shot, variations: Sequence[Settings], material: str | None) -> Iterator[Tile]:
    """A picture of each variation. Parameters go to the materials called `material`, or to all."""
    for settings in variations:  # A mistake in the last is told before the first is rendered.
        _varied(base, settings, material)
    with ExitStack() as stack:
        renderers: dict[str | None, Renderer] = {}
        for settings in variations:
            shot = _varied(base, settings, material)
            if shot.backend not in renderers:
                renderers[shot.backend] = stack.enter_context(Renderer(shot.backend))
            renderers[shot.backend].configure(**dict.fromkeys(NAMES) | shot.given)
            label = ", ".join(f"{name}={_shown(value)}" for name, value in settings.items())
            yield Tile(renderers[shot.backend].render(shot.scene).color, label)


def _varied(base: Shot, settings: Settings, material: str | None) -> Shot:
    shot = Shot(base.subject.fork(), base.backend, dict(base.chosen))
    materials = _named(shot.scene.materials, material)
    # The mode decides which terms there are, and the terms which parameters.
    for name, value in sorted(settings.items(), key=lambda item: item[0] != "shading"):
        shot.set(name, value if name in NAMES else _linear(value), materials)
    return shot


def _named(materials: list[Material], name: str | None) -> list[Material]:
    found = [each for each in materials if name in (None, each.name)]
    if name is not None and not found:
        raise unknown("material", name, {each.name for each in materials if each.name})
    return found


def _linear(value: Any) -> Any:
    """An sRGB "#rrggbb" as a linear colour. Anything else is left to whatever takes it."""
    if isinstance(value, str) and value.startswith("#"):
        try:
            return from_srgb(np.divide(ImageColor.getrgb(value)[:3], 255)).clip(0, 1).tolist()
        except ValueError:
            raise Error(f"'{value}' is not a colour. Write #rrggbb.") from None
    return value


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_shown, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def turn(shot: Shot, count: int, elevation: float | None) -> Iterator[Pixels]:
    """Once around: with the scene's camera, or with one that keeps all of the scene in view."""
    scene = shot.scene
    if scene.camera and elevation is None:
        orbit = Orbit.of(scene.camera.for_size(shot.options.size), scene)
        cameras = [orbit.turned(360 * index / count, 0).camera for index in range(count)]
    else:
        if elevation is None:
            elevation = math.degrees(math.asin(Camera.framing(scene).pose[1, 2]))
        viewer = views.Viewer(scene, shot.options.size)
        cameras = [viewer.camera(each) for each in views.Orbit(count, elevation).bearings()]
    with Renderer(shot.backend, **shot.given) as renderer:
        yield from (frame.color for frame in renderer.render_views(scene, cameras))
