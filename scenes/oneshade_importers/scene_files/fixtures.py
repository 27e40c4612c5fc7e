"""Lights, the camera, the environment and render options from their tables."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from oneshade import registry
from oneshade.errors import Error
from oneshade.render import Pass, checked, option_names
from oneshade.scene import (
    Camera,
    DirectionalLight,
    Environment,
    HemisphereLight,
    Lens,
    Light,
    PointLight,
    RectLight,
    Scene,
    SpotLight,
    frozen,
    vector,
)
from oneshade_importers.scene_files.materials import Materials, color, typed_table
from oneshade_importers.scene_files.repeats import Repeats
from oneshade_importers.scene_files.tables import Table, at, choice, entries, get, keyed, spelled

_LIGHT_CLASSES: dict[str, Callable[..., Light]] = {
    each.type: each for each in (PointLight, SpotLight, DirectionalLight, RectLight, HemisphereLight)
}
NOT_SAVED = ("progress", "timed", "specialize")  # Options about how a program runs, not about the picture.


def lights(table: Any, repeats: Repeats, materials: Materials) -> Iterator[Light]:
    name = choice(spelled(table, "type"), "type", registry.lights)
    kind, names, model = _LIGHT_CLASSES.get(name, partial(Light, name)), Light(name).names, Light(name).model
    table = keyed(table, (*names, "type", "repeat"))
    own = {key: value for key, value in table.items() if key in names}
    tables = {p.name: own[p.name] for p in model.own_parameters if p.kind == "table" and p.name in own}
    own |= materials.parameters(model, tables)
    for copy in repeats.copies(table):
        values = own | keyed(copy.values, names)
        get(values, "shadows", bool, False)
        yield kind(**{key: color(value) for key, value in values.items()}).moved(copy.placement)


def camera(value: Any, scene: Scene) -> Camera | None:
    """A camera from its table, whose keys say which kind it is. An empty table frames the whole scene."""
    aim, clip = ("eye", "target", "up"), ("near", "far")
    table = keyed(
        value, ("name", *aim, *clip, "yfov", "height", "pose", "lens", "orthographic", "azimuth", "elevation")
    )
    if "name" in table:
        return scene.cameras[choice(keyed(table, ("name",)), "name", scene.cameras)]
    if "pose" in table:
        keyed(table, ("pose", "lens", "orthographic", *clip))
        lens = Lens._make((*vector("lens", table.get("lens"), 5), get(table, "orthographic", bool, False)))
        pose = frozen("pose", table["pose"], float, (4, 4))
        if not np.allclose(pose[:, :3].T @ pose[:, :3], np.eye(3), atol=1e-3) or min(lens[:2]) <= 0:
            raise Error(
                "pose must be a rotation and a translation, and lens must start with two scales above 0."
            )
        return Camera(pose, lens, table.get("near"), table.get("far"))
    if "eye" in table:
        make: Callable[..., Camera] = Camera.orthographic if "height" in table else Camera.look_at
        return make(**keyed(table, (*aim, *clip, "height" if "height" in table else "yfov")))
    if needy := sorted(table.keys() - {"azimuth", "elevation", "yfov"}):
        raise Error(f"It has {needy[0]}, so it needs an eye.")
    return (
        Camera.framing_any_size(scene.bounds, scene.options.get("size", (1, 1)), **table) if table else None
    )


def environment(value: Any, materials: Materials) -> Environment | None:
    if value is False:
        return None
    table = keyed(
        {"file": value} if isinstance(value, str) else value, ("file", "color", "intensity", "rotation")
    )
    if "file" in table and "color" in table:
        raise Error("It has both file and color. Keep one.")
    if "file" in table:
        with at("file"):
            result = Environment(materials.image(table["file"]))
    else:
        result = Environment.uniform(color(table["color"])) if "color" in table else Environment.studio()
    result.intensity, result.rotation = table.get("intensity", 1), table.get("rotation", 0)
    return result


def options(value: Any, materials: Materials) -> Table:
    def a_pass(entry: Any) -> Pass:
        name, rest = typed_table(entry)
        return Pass(name, **materials.parameters(Pass(name).model, rest))

    result: Table = {}
    for key, given in keyed(value, set(option_names()) - set(NOT_SAVED)).items():
        with at(key):
            if key == "shading":
                given = None if given is False else materials.shading(given)
            elif key == "passes":
                given = [a_pass(entry) for entry in entries(given)]
            result |= checked({key: given})
    return result
