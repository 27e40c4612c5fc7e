"""Roughness, metallic, velocity, and outputs of a material's own, in every pipeline."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import oneshade as osh
from stills import UPRIGHT, flat, pixel_centres, wall

WORN_PAINT = Path(__file__).parents[2] / "examples" / "worn_paint.py"


@pytest.mark.parametrize("pipeline", ["forward", "path"])
def test_all_outputs_can_be_had_at_once(plugin, render, pipeline):
    plugin(WORN_PAINT)
    plane, scene = osh.Mesh.plane(1), osh.Scene(camera=osh.Camera.orthographic((0, 0, 2), height=1))
    worn = plane.replace(attributes={"wear": 0.5 - plane.positions[:, 2]})
    scene.add(worn, osh.Material("worn_paint"), osh.transform((-1, 0, 0)) @ UPRIGHT)
    scene.add(plane, osh.Material("conductor", roughness=0.7), UPRIGHT)
    outputs = ("depth", "normal", "albedo", "roughness", "metallic", "object_id", "velocity", "damage")
    frame = render(scene, size=(12, 4), pipeline=pipeline, outputs=outputs)

    for name, expected in {"roughness": (0.35, 0.7, 0), "depth": (2, 2, 0), "object_id": (1, 2, 0)}.items():
        np.testing.assert_allclose(frame.outputs[name], np.tile(np.repeat(expected, 4), (4, 1)), atol=1e-5)
    np.testing.assert_allclose(frame.metallic[-1, ::4], (0.02, 1, 0), atol=1e-5)  # Flakes, at their mean.
    np.testing.assert_allclose(frame.damage[:, 0, 0], (0.875, 0.625, 0.375, 0.125), atol=1e-5)
    assert not frame.damage[:, 4:].any()


@pytest.mark.parametrize("pipeline", ["forward", "deferred"])
def test_roughness_and_metallic_are_drawn_with_the_light(render, pipeline):
    scene = wall(osh.Material(shading="lambert", roughness=0.3, metallic=0.6), 4, lights=[osh.PointLight()])
    frame = render(scene, pipeline=pipeline, outputs=("color", "roughness", "metallic"))
    np.testing.assert_allclose(np.dstack([frame.roughness, frame.metallic]) - (0.3, 0.6), 0, atol=1e-4)


def test_velocity_follows_the_object_and_the_camera(render):
    scene = wall(flat(), 20)

    def velocity():
        return render(scene, size=(8, 8), outputs="velocity").velocity

    np.testing.assert_allclose(velocity(), 0, atol=1e-4)
    scene.nodes[0].transform = osh.transform(rotation=(0, 0, 90)) @ UPRIGHT
    x, y = pixel_centres((8, 8))  # What is at (x, y) was at (y, -x). A metre is four pixels.
    np.testing.assert_allclose(velocity(), 4 * np.dstack([x - y, -(y + x)]), atol=1e-4)
    np.testing.assert_allclose(velocity(), 0, atol=1e-4)

    scene.camera = osh.Camera.look_at((0, 0, 2), yfov=90)
    velocity()
    scene.camera = osh.Camera.look_at((0.5, 0, 2), (0.5, 0, 0), yfov=90)
    np.testing.assert_allclose(velocity() - (-1, 0), 0, atol=1e-4)


def test_a_renderer_forgets_when_told(backend):
    scene = wall(flat(), 20)
    with osh.Renderer(backend, size=(8, 8), outputs="velocity") as renderer:
        renderer.render(scene)
        scene.nodes[0].transform = osh.transform((1, 0, 0)) @ UPRIGHT
        renderer.forget()
        np.testing.assert_allclose(renderer.render(scene).velocity, 0, atol=1e-4)


def test_an_output_with_no_method_is_told_at_the_authors_struct(plugin):
    source = (
        "struct Wet : IMaterial { void describe(inout Surface s) {} float sheen(Surface s) { return 1; } };"
    )
    offered = [osh.MaterialType(name, source, struct="Wet", outputs=[name]) for name in ("sheen", "puddle")]
    plugin(SimpleNamespace(oneshade_materials=osh.hookimpl(lambda: offered)))
    osh.Material("sheen")  # A float widens to a float4.
    with pytest.raises(osh.ShaderError, match=r"test_outputs\.py:\d+.*`float4 puddle\(Surface s\)`"):
        osh.Material("puddle")


@pytest.mark.parametrize("pipeline", ["forward", "path"])
def test_velocity_follows_deformation(render, pipeline):
    """A node has two sheets: a small one that stays, before a large one that is stretched and carried."""
    scene = wall(flat(), 20)
    node, sheet, still = scene.nodes[0], scene.nodes[0].mesh, osh.Mesh.plane(1)
    still = still.replace(positions=still.positions + np.array([0, 0.01, 0]))

    def velocity(mesh):
        node.parts = [(still, node.material), (mesh, node.material)]
        return render(scene, size=(8, 8), pipeline=pipeline, outputs="velocity").velocity

    def stretched(weight):
        return sheet.deformed("morph", offsets=[sheet.positions * (1, 0, 0)], weights=[(weight, 0)])

    x, y = pixel_centres((8, 8))  # A metre is four pixels.
    across = 4 * np.dstack([x, 0 * x]) * (np.maximum(abs(x), abs(y)) > 0.5)[..., None]
    velocity(sheet)
    np.testing.assert_allclose(velocity(stretched(1)), across / 2, atol=1e-3)
    node.transform = osh.transform((0, 0.01, 0)) @ UPRIGHT
    np.testing.assert_allclose(velocity(stretched(3)), across / 2 - (0, 0.04), atol=1e-3)
    np.testing.assert_allclose(velocity(node.parts[1].mesh), 0, atol=1e-3)
    halved = sheet.replace(positions=sheet.positions * (2, 1, 1))
    np.testing.assert_allclose(velocity(halved), -across, atol=1e-3)
    node.instances = [osh.transform((0.01, 0, 0))]
    np.testing.assert_allclose(velocity(halved) - (0.04, 0), 0, atol=1e-3)
