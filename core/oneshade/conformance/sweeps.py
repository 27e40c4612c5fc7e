"""Cases that are made from the declarations of whatever is registered."""

import copy
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from oneshade import registry
from oneshade.conformance.charts import CELL, ball, cell_centres
from oneshade.conformance.ranges import (
    material_ranges,
    mesh_chart,
    mode_ranges,
    own_numbers,
    steps,
    usual_range,
    value_of,
)
from oneshade.hooks import CaseType
from oneshade.physics.checklist import STANDARD_MATERIAL, mode_for_term
from oneshade.render import Pass
from oneshade.scene import (
    Camera,
    DirectionalLight,
    Environment,
    Light,
    Material,
    Mesh,
    Scene,
    Shading,
    Table,
    Texture,
    transform,
)
from oneshade.scene.models import Model, deformer_model

_MIXTURES = 8
_TABLE_SIDES = (11, 7, 5)
_COLORS = ((0.7, 0.08, 0.05), (1.0, 0.77, 0.34), (0.1, 0.3, 0.8))


def automatic_cases() -> Iterator[CaseType]:
    """A case for each registered material, mode, term, light, deformer, pass and pipeline."""
    for kind, catalog, build, summary in (
        ("material", registry.materials, _material_scenes, "Each parameter's range, maps, kinds of mesh"),
        ("mode", registry.shading_modes, _mode_scenes, "Its parameters, over paint and metal"),
        ("light", registry.lights, _light_scenes, "Forward and deferred, then each parameter's range"),
        ("deformer", registry.deformers, _deformer_scene, "A sphere, at four settings"),
        ("pass", registry.passes, _pass_scenes, "Its defaults, then each parameter's range"),
    ):
        yield from (CaseType(f"{kind}/{name}", partial(build, name), summary) for name in catalog)
    for key in registry.terms:
        role, _, name = key.partition("/")
        if role == "tonemap":
            yield CaseType(key, partial(still_life, tonemap=name, exposure=2), "From black to far past white")
        else:
            yield CaseType(key, partial(_term_scenes, role, name), "Its parameters, in a mode that takes it")
    for name in registry.pipelines:
        yield CaseType(f"pipeline/{name}", partial(still_life, pipeline=name), "Spheres before a wall")


def material_sweep(name: str) -> list[Scene]:
    """Charts of a material's parameters: in the studio, and then under lamps with every map that it takes."""
    model = Material(name).model
    plain = [Material(name, **_tables(model) | values) for values in _settings(model)]
    outputs = ("color", "radiance", *registry.materials.find(name).outputs)
    scenes = [chart(plain, specialize=not _has_features(model), outputs=outputs)]
    if maps := _maps(model):
        scenes.append(
            without_environment(chart([material.copy(**maps) for material in plain], **scenes[0].options))
        )
    return scenes


def mode_sweep(shading: Shading | str) -> Scene:
    """A chart of a mode: six roughnesses of paint and of metal, then each of its own parameters varied."""
    mode = Shading.of(shading)
    assert mode
    mode = Shading(mode.name, **_tables(mode.model) | mode.options)
    settings = _settings(mode.model)
    if maps := _maps(mode.model):
        settings += [values | maps for values in settings[-2:]]
    own = [Shading(mode.name, **mode.options | values) for values in settings[1:]]
    materials = [
        Material(
            STANDARD_MATERIAL,
            shading=mode,
            base_color=_COLORS[metallic],
            metallic=metallic,
            roughness=roughness,
        )
        for metallic in (0, 1)
        for roughness in np.linspace(0, 1, 6)
    ]
    materials += [materials[(2, 8)[index % 2]].copy(shading=each) for index, each in enumerate(own)]
    return chart(materials, specialize=not _has_features(mode.model))


def pass_sweep(name: str, **options: Any) -> list[Scene]:
    """The still life under a pass: with its defaults, its presets, and each parameter at each end."""
    default = Pass(name)
    outputs = ("color", "radiance", default.type.writes)
    return [
        still_life(passes=[Pass(name, **_tables(default.model) | values)], outputs=outputs, **options)
        for values in _settings(default.model, mixtures=0)
    ]


def chart(materials: Sequence[Material], **options: Any) -> Scene:
    """A sphere of each material, in the studio and two lamps. One metre is one pixel.

    Vertices lie on a grid that every driver holds exactly, so any difference comes from the shading.
    """
    columns = min(len(materials), max(6, math.ceil(math.sqrt(2 * len(materials)))))
    rows = math.ceil(len(materials) / columns)
    scene = Scene(camera=Camera.orthographic((0, 0, 4 * CELL), height=rows * CELL))
    scene.environment = Environment.studio(0.6)
    scene.lights += [DirectionalLight((-0.5, -0.6, -0.6), intensity=1.5), DirectionalLight((0.8, 0.3, 0.5))]
    scene.options = {"size": (columns * CELL, rows * CELL), "antialias": 1, "pipeline": "forward"} | options
    sphere = ball()
    for material, centre in zip(materials, cell_centres((columns * CELL, rows * CELL)), strict=False):
        scene.add(sphere, material, transform(centre))
    return scene


def still_life(**options: Any) -> Scene:
    """Three spheres before a wall, with highlights, creases, steps in depth and empty space."""
    finishes = zip(_COLORS, (0, 1, 0), (0.7, 0.25, 0.15), strict=True)
    materials = [Material(STANDARD_MATERIAL, base_color=c, metallic=m, roughness=r) for c, m, r in finishes]
    scene = chart(materials, **{"size": (3 * CELL, 2 * CELL), "antialias": 4, "pipeline": None} | options)
    scene.camera = Camera.orthographic((0, 0, 4 * CELL), height=2 * CELL)
    wall = transform((0, -CELL / 2, -CELL / 4), (90, 0, 0))
    scene.add(Mesh.plane((2.5 * CELL, 1.25 * CELL)), Material(STANDARD_MATERIAL, base_color=0.6), wall)
    return scene


def without_environment(scene: Scene) -> Scene:
    """The scene without its environment, whose shaders take two thirds of the time to compile."""
    scene.environment = None
    return scene


# A case gains scenes only at its end, so that a saved reference still holds those before them.
def _material_scenes(name: str) -> list[Scene]:
    sweeps = material_sweep(name)
    stepped = [scene for sweep in sweeps for scene in material_ranges(sweep)]
    return [*sweeps, *stepped, mesh_chart(sweeps[-1], bare=True)]


def _mode_scenes(name: str) -> list[Scene]:
    sweep = mode_sweep(name)
    return [sweep, *mode_ranges(sweep), mesh_chart(sweep)]


def _term_scenes(role: str, name: str) -> list[Scene]:
    sweep = mode_sweep(mode_for_term(registry.find_term(role, name)))
    return [sweep, *mode_ranges(sweep)]


def _light_scenes(name: str) -> list[Scene]:
    """A ball on a floor under one light, which stands above it if it can, and casts a shadow."""
    usual = {"position": (0.5, 1.5, 0.75), "direction": (-0.3, -1, -0.45), "shadows": True}
    usual |= _tables(Light(name).model)
    light = Light(name, **{key: value for key, value in usual.items() if key in Light(name).names})
    scene = Scene(camera=Camera.orthographic((0, 4, 0), up=(0, 0, -1), height=4), lights=[light])
    scene.add(Mesh.plane(4), Material(STANDARD_MATERIAL))
    scene.add(
        Mesh.sphere(0.5),
        Material(STANDARD_MATERIAL, base_color=_COLORS[0], roughness=0.7),
        transform((0, 0.5, 0)),
    )
    scene.options = {"size": (4 * CELL, 4 * CELL), "antialias": 1, "pipeline": "forward"}
    scenes = [scene, copy.copy(scene)]
    scenes[1].options = scene.options | {"pipeline": "deferred"}
    numbers = [each for each in own_numbers(light.model) if each.name not in ("position", "direction")]
    for values in steps(numbers):
        scenes.append(copy.copy(scene))
        scenes[-1].lights = [Light(name, **light.parameters | values)]
    return scenes


def _deformer_scene(name: str) -> Scene:
    model, sun = deformer_model(name), DirectionalLight((0.3, -0.6, -0.7), intensity=3)
    scene = Scene(camera=Camera.orthographic((0, 0, 20), height=8), lights=[sun])
    settings, matte = _settings(model), Material(STANDARD_MATERIAL, shading="lambert")
    for place, values in zip((-5.25, -1.75, 1.75, 5.25), [{}, *settings[1:][-3:]], strict=False):
        mesh = Mesh.sphere(1, 32).deformed(name, **_tables(model) | values)
        scene.add(mesh, matte, transform((place, 0, 0), (20, 0, 0)))
    return scene


def _pass_scenes(name: str) -> list[Scene]:
    sweeps = pass_sweep(name)
    model = Pass(name).model
    stepped = [Pass(name, **_tables(model) | values) for values in steps(own_numbers(model))]
    return sweeps + [still_life(passes=[each], outputs=sweeps[0].options["outputs"]) for each in stepped]


def _settings(model: Model, mixtures: int = _MIXTURES) -> list[dict[str, Any]]:
    """The defaults, each preset, each parameter at each end of its range, and mixtures of them all."""
    numbers = own_numbers(model)
    settings: list[dict[str, Any]] = [{}]
    settings += [{name: choice} for name, choices in model.presets.items() for choice in choices]
    settings += [{p.name: end} for p in numbers for end in (p.low, p.high) if p.checked(end) != p.default]
    random = np.random.default_rng(0)
    return settings + [
        {p.name: value_of(random.uniform(*usual_range(p))) for p in numbers}
        for _ in range(mixtures if numbers else 0)
    ]


def _maps(model: Model) -> dict[str, Texture]:
    """One float16 image as every map."""
    names = [parameter.name for parameter in model.own_parameters if parameter.kind == "map"]
    return dict.fromkeys(names, Texture(wave_image(), srgb=False))


def _tables(model: Model) -> dict[str, Any]:
    """Smooth colours for each table that has no default. Its sides differ, so mixed-up axes would show."""
    tables = {}
    for each in model.own_parameters:
        if each.kind == "table" and each.default == Table.white(each.dimensions):
            *places, channel = np.indices((*_TABLE_SIDES[: each.dimensions], 4))
            tables[each.name] = Table(0.55 + 0.35 * np.sin(sum(places) / 2 + 2 * channel))
    return tables


def wave_image(side: int = 16, cycles: int = 2, phase: float = 0) -> Any:
    """A tiling RGBA image that also makes sense as a normal map."""
    v, u = (np.indices((side, side)) + 0.5) * (2 * np.pi * cycles / side) + phase
    return np.dstack(
        [0.5 + 0.2 * np.sin(u), 0.5 + 0.2 * np.cos(v), 0.85 + 0.1 * np.sin(u + v), 0.6 + 0.4 * np.sin(u - v)]
    )


def _has_features(model: Model) -> bool:
    """Whether the sweep would otherwise compile a shader for each parameter that it turns on."""
    return any("Feature" in parameter.marks for parameter in model.own_parameters)
