"""Charts that step through the whole of each parameter's range, and charts of meshes as files have them.

They follow a sweep in its case, at its size. Unlike it, they have no round coordinates, on which the borders
of a pattern would lie.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from oneshade.conformance.charts import ball, cell_centres
from oneshade.scene import Camera, Material, Mesh, PointLight, Scene, Shading, transform
from oneshade.scene.models import Model
from oneshade.scene.parameters import Parameter

STEPS = 12
"""Evenly spaced values of which any tenth of a range holds one."""

_CELL, _SEGMENTS = 16, 16
_METRES_PER_PIXEL, _CENTRE = math.e / 100, np.sqrt([0.2, 0.3, 0.5])
_SURFACE = ("base_color", "roughness", "metallic")  # What every mode reads.


def own_numbers(model: Model) -> list[Parameter]:
    """The numeric parameters that a model declares itself."""
    return [each for each in model.parameters.values() if each.numeric and each in model.own_parameters]


def usual_range(parameter: Parameter) -> tuple[Any, Any]:
    """The low and high ends of a parameter's values near its default.

    In a mixture of parameters, one at an extreme would hide the rest.
    """
    default = np.atleast_1d(parameter.default)
    reach = np.maximum(2 * np.abs(default), 1)
    return np.maximum(default - reach, parameter.low), np.minimum(default + reach, parameter.high)


def value_of(components: Any) -> Any:
    """A parameter's value from an array of its components: a float, or a tuple."""
    return float(components[0]) if len(components) == 1 else tuple(components.tolist())


def steps(numbers: Sequence[Parameter], count: int = STEPS) -> list[dict[str, Any]]:
    """Mixtures in which each number takes `count` even steps through its usual range: a Latin hypercube.

    More follow for each number whose range is wider than that, in which it alone steps through all of it.
    """
    random = np.random.default_rng(0)

    def stepped(low: Any, high: Any, count: int) -> list[Any]:
        shares = (np.column_stack([random.permutation(count) for _ in low]) + 0.5) / count
        return [value_of(each) for each in low + shares * (high - low)]

    columns = {each.name: stepped(*usual_range(each), count) for each in numbers}
    mixtures = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    more = []
    for each in filter(_is_wide, numbers):
        whole_range = stepped(np.full(each.size, each.low), np.full(each.size, each.high), STEPS)
        more += [mixture | {each.name: value} for mixture, value in zip(mixtures, whole_range, strict=False)]
    return mixtures + more


def material_ranges(sweep: Scene) -> list[Scene]:
    """Charts like one of `material_sweep`, in which its material steps through each parameter's range."""
    material = sweep.materials[0]
    return _charts(sweep, [material.copy(**each) for each in _filling(sweep, own_numbers(material.model))])


def mode_ranges(sweep: Scene) -> list[Scene]:
    """Charts like a `mode_sweep`, that step through colour, roughness, metalness and its parameters."""
    material = sweep.materials[0]
    mode = Shading.of(material.shading)
    assert mode
    own = own_numbers(mode.model)
    surface = [material.model.parameters[name] for name in _SURFACE]
    settings = _filling(sweep, own)
    surfaces = steps(surface, len(settings) or _capacity(sweep))[::-1]
    modes = [Shading(mode.name, **mode.options | each) for each in settings] or [mode] * len(surfaces)
    return _charts(sweep, [material.copy(shading=m, **each) for m, each in zip(modes, surfaces, strict=True)])


def mesh_chart(sweep: Scene, *, bare: bool = False) -> Scene:
    """A sweep's last materials in perspective, by a near lamp, on meshes with what its spheres lack.

    Those are vertex colours, a second set of uvs, uvs beyond 0 to 1, left-handed tangents, a mirrored and
    stretched transform, and back faces. With `bare`, some meshes have nothing but positions.
    """
    width, height = sweep.options["size"]
    distance = 1.5 * max(width, height)  # In pixels.
    eye = _CENTRE + np.array([0, 0, distance * _METRES_PER_PIXEL])
    scene = Scene(
        camera=Camera.look_at(eye, _CENTRE, yfov=math.degrees(2 * math.atan(height / 2 / distance)))
    )
    scene.lights.append(PointLight(tuple(eye / 2 + (0.3, 0.4, 0)), intensity=float(eye[2]) ** 2 / 2))
    scene.options = dict(sweep.options)
    sphere = ball()
    colors = np.column_stack([0.6 + 0.4 * np.asarray(sphere.normals), np.ones(len(sphere.positions))])
    tangents = None if sphere.tangents is None else sphere.tangents * (1, 1, 1, -1)
    full = sphere.replace(uvs=[3.3 * sphere.uvs[0] - 1.7, sphere.uvs[0]], colors=colors, tangents=tangents)
    bowl = full.replace(indices=full.indices[full.positions[full.indices, 2].max(axis=1) <= 0])
    kinds = [(full, np.ones(3)), (full, np.array([-1.5, 0.75, 1])), (bowl, np.ones(3))]
    kinds += [(Mesh(sphere.positions, sphere.indices), np.ones(3))] * bare
    for index, centre in enumerate(cell_centres((width, height))):
        mesh, scale = kinds[index % len(kinds)]
        # Each vertex slides along its ray from the eye, and so is seen on the grid as a chart's is.
        points = mesh.positions + centre
        points[:, :2] *= 1 - points[:, 2:] / distance
        changes: dict[str, Any] = {"positions": np.float32(points * _METRES_PER_PIXEL / scale)}
        if mesh.normals is not None:
            changes["normals"] = mesh.normals * scale
        if scale[0] < 0:
            changes["indices"] = mesh.indices[:, ::-1]
        material = sweep.materials[-1 - index % len(sweep.materials)].copy(double_sided=True)
        scene.add(mesh.replace(**changes), material, transform(_CENTRE, scale=scale))
    return scene


def _is_wide(parameter: Parameter) -> bool:
    low, high = usual_range(parameter)
    return not parameter.unbounded and bool((high - low).min() < parameter.high - parameter.low)


def _capacity(sweep: Scene) -> int:
    return len(cell_centres(sweep.options["size"], _CELL))


def _filling(sweep: Scene, numbers: Sequence[Parameter]) -> list[dict[str, Any]]:
    """Steps that fill whole charts. Each tenth gets two or more, since one mixture may hide a parameter."""
    wide, capacity = STEPS * sum(map(_is_wide, numbers)), _capacity(sweep)
    return steps(numbers, capacity * math.ceil((2 * STEPS + wide) / capacity) - wide)


def _charts(sweep: Scene, materials: Sequence[Material]) -> list[Scene]:
    """Small spheres under a sweep's lights and options, so that its shaders serve."""
    size, sphere = sweep.options["size"], ball(_CELL, _SEGMENTS)
    places = _CENTRE + cell_centres(size, _CELL) * _METRES_PER_PIXEL
    eye = _CENTRE + np.array([0, 0, 8 * _CELL * _METRES_PER_PIXEL])
    scenes = []
    for start in range(0, len(materials), len(places)):
        scene = Scene(camera=Camera.orthographic(eye, _CENTRE, height=size[1] * _METRES_PER_PIXEL))
        scene.environment, scene.lights, scene.options = sweep.environment, list(sweep.lights), sweep.options
        for material, place in zip(materials[start:], places, strict=False):
            scene.add(sphere, material, transform(place, scale=_METRES_PER_PIXEL))
        scenes.append(scene)
    return scenes
