"""What a material is told of the point that it shades."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh

import oneshade as osh
from oneshade.pipeline import bind
from oneshade_lab.parameters import reflected
from stills import UPRIGHT

SHOWN = ("object_position", "normal", "pixel", "world", "uv", "own", "tint", "heat")
SOURCE = """
struct Shows : IMaterial {
    [Param(0, 0, 7)] float which;
    [MeshAttribute(0.25)] float3 tint;
    [MeshAttribute(0.5)] float2 heat;
    Point point;
    void describe(inout Surface s) {
        let f = point.footprint;
        float3 values[8] = { point.object_position, point.normal, float3(point.pixel, 0), f.position,
                             float3(f.uv, 0), f.object_position, tint, float3(heat, 0) };
        s.base_color = 0;
        s.emission = 2 + values[int(which)];
    }
};
"""
PLAIN = (
    "struct Plain : IMaterial { Point point; void describe(inout Surface s) { s.roughness = point.uv.x; } };"
)


@pytest.fixture(autouse=True)
def _materials(plugin):
    offered = [osh.MaterialType("shows", SOURCE, shading="unlit"), osh.MaterialType("plain", PLAIN)]
    plugin(SimpleNamespace(oneshade_materials=osh.hookimpl(lambda: offered)))


@pytest.mark.parametrize("pipeline", ["deferred", "path"])
def test_a_point_has_its_closed_forms_on_a_moved_and_tilted_plane(render, pipeline):
    plane, material = osh.Mesh.plane(4), osh.Material("shows")
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 9), height=2), lights=[osh.PointLight()])
    placed = osh.transform((0.5, 0, 0), (0, 60, 0), 2) @ UPRIGHT
    scene.add(plane.replace(attributes={"heat": plane.positions[:, ::2]}), material, placed)

    pixel = np.dstack([*np.meshgrid(np.arange(8) + 0.5, np.arange(8) + 0.5), np.zeros((8, 8))])
    own = np.dstack([pixel[..., 0] / 4 - 1.5, pixel[..., 2], pixel[..., 1] / 8 - 0.5])
    expected = {
        "object_position": own,
        "normal": (0.75**0.5, 0, 0.5),
        "pixel": pixel,
        "world": (0.25, 0.25, 0.25 * 3**0.5),
        "uv": (1 / 16, 1 / 32, 0),
        "own": (0.25, 0, 0.125),
        "tint": 0.25,
        "heat": own[..., [0, 2, 1]],
    }
    for material.which, name in enumerate(SHOWN):
        found = render(scene, size=(8, 8), pipeline=pipeline, samples=1).radiance - 2
        np.testing.assert_allclose(found - expected[name], 0, atol=2e-3, err_msg=name)


def test_footprints_agree_between_pipelines_in_perspective(render):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 3, 2)), lights=[osh.PointLight()])
    plane = osh.Mesh.plane(20)
    scene.add(plane, osh.Material("shows", which=SHOWN.index("own")))
    raster, path = (render(scene, pipeline=each, samples=1).radiance - 2 for each in ("deferred", "path"))
    # The rasteriser's difference to a neighbour is the derivative half a pixel away.
    np.testing.assert_allclose(path, raster, rtol=0.03, atol=1e-3)


def test_the_object_position_is_sent_only_to_a_material_that_names_it():
    assert [bind(osh.Material(name)).needs.object_position for name in ("plain", "shows")] == [False, True]


def test_attributes_stay_with_their_vertices_and_cannot_be_edited():
    ball = osh.Mesh.sphere(segments=8).replace(tangents=None)
    mesh = pickle.loads(
        pickle.dumps(ball.replace(attributes={"height": ball.positions[:, 1]}).with_tangents())
    )
    np.testing.assert_array_equal(mesh.attributes["height"], mesh.positions[:, 1:2])
    assert not mesh.attributes["height"].flags.writeable
    with pytest.raises(TypeError):
        mesh.attributes["other"] = mesh.positions


def test_a_wrong_attribute_is_named(render):
    plane = osh.Mesh.plane()
    with pytest.raises(osh.Error, match=r"'heat' must have shape \(4,\)"):
        plane.replace(attributes={"heat": [1, 2, 3]})
    scene = osh.Scene()
    scene.add(plane.replace(attributes={"heat": plane.positions}), osh.Material("shows"))
    with pytest.raises(osh.Error, match=r"'heat' has 3 numbers.*reads 2"):
        render(scene)


@pytest.mark.parametrize("suffix", ["glb", "ply"])
def test_a_file_brings_its_own_attributes(tmp_path, suffix):
    ball = trimesh.creation.icosphere(1)
    ball.vertex_attributes["_HEIGHT" if suffix == "glb" else "height"] = np.float32(ball.vertices[:, 1])
    ball.export(tmp_path / f"ball.{suffix}")
    (mesh,) = osh.load(tmp_path / f"ball.{suffix}").items().meshes
    np.testing.assert_array_equal(mesh.attributes["height"], mesh.positions[:, 1:2])


KNOWS = """
float height(Point p) { return 0.25 * p.object_position.x; }
struct Knows : IMaterial {
    [Param(0, 0, 9)] float p0;
    [MeshAttribute(0)] float a0;
    [MeshAttribute(1)] float3 vertex_color;
    [UvSet(1)] Point second;
    TangentSpace axes;
    ObjectFrame object;
    Neighborhood near;
    Point p;
    [mutating] void begin() { a0 *= 2; }
    void describe(inout Surface s) {
        float3 values[10] = {
            axes.tangent, axes.bitangent, object.normal_to_object(p.normal), p.to_eye,
            mul(object.to_world, float4(0.25, 0.5, 0, 1)), mul(object.to_object, float4(p.position, 1)),
            float3(second.uv, a0), vertex_color, float3(near.across.uv - p.uv, near.down.uv.y - p.uv.y),
            axes.to_local(near.bumped(float3(height(p), height(near.across), height(near.down)))),
        };
        s.base_color = 2 + values[int(p0)];
    }
};
"""
DETAILS = {"name": "which", "default": 3, "high": 20, "label": "What is shown", "layer": "A/B"}


@pytest.fixture
def _knows(plugin):
    details = {"p0": DETAILS | {"soft_range": (0, 9), "control": "integer"}}
    knows = osh.MaterialType(
        "knows", KNOWS, setup="begin", shading="unlit", parameters=details, mesh_attributes={"a0": "x;y"}
    )
    plugin(SimpleNamespace(oneshade_materials=osh.hookimpl(lambda: [knows])))


@pytest.mark.usefixtures("_knows")
@pytest.mark.parametrize("pipeline", ["deferred", "path"])
@pytest.mark.parametrize("shared", [False, True], ids=["merged", "instanced"])
def test_axes_transforms_and_neighbours_have_their_closed_forms(render, pipeline, shared, monkeypatch):
    plane, material = osh.Mesh.plane(4), osh.Material("knows")
    assert material.which == 3
    given = {"colors": np.tile((0.1, 0.2, 0.3, 1), (4, 1)), "attributes": {"x;y": np.full(4, 0.75)}}
    plane = plane.replace(uvs=[plane.uvs[0], np.tile((0.3, 0.6), (4, 1))], **given)
    if shared:
        monkeypatch.setattr("oneshade_path.geometry._MOST_COPIED", 0)
        monkeypatch.setattr("oneshade.render.device_scene.meshes._MERGED_MESH", 0)
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 9), height=2), lights=[osh.PointLight()])
    placed = osh.transform((0.5, 0, 0), (0, 60, 0), (2, 1, 3)) @ UPRIGHT
    scene.add(plane, material, osh.transform((50, 0, 0)))
    scene.add(plane, material, placed)

    x, y = np.meshgrid(np.arange(8) + 0.5, np.arange(8) + 0.5)
    expected = [
        (0.5, 0, -(0.75**0.5)),
        (0, 1, 0),
        (0, 1, 0),
        (0, 0, 1),
        (placed @ (0.25, 0.5, 0, 1))[:3],
        np.dstack([x / 4 - 1.5, 0 * x, y / 4 - 1]),
        (0.3, 0.6, 1.5),
        (0.1, 0.2, 0.3),
        (1 / 16, 0, 1 / 16),
        np.array((-0.125, 0, 1)) / np.hypot(0.125, 1),
    ]
    for material.which, value in enumerate(expected):
        found = render(scene, size=(8, 8), pipeline=pipeline, samples=1).radiance - 2
        np.testing.assert_allclose(found - value, 0, atol=4e-3, err_msg=str(material.which))


@pytest.mark.usefixtures("_knows")
def test_the_lab_shows_a_parameter_as_its_type_describes_it():
    controls = {each.id: each for each in reflected("m", osh.Material("knows").model, {}, print)}
    slider = controls["m.which"]
    assert (slider.label, controls[slider.layer].label) == ("What is shown", "A/B")
    assert slider.details == {"span": (0, 9), "whole": True, "compiles": False}
    assert osh.Material("knows", which=20).which == 20
