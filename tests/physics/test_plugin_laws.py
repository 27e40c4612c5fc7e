"""Tilted normals, lobes of a plugin's own, and what a failure says."""

import numpy as np
import pytest

import oneshade as osh
from oneshade.physics import check, directions

pytestmark = pytest.mark.slow

BUMP = """struct Bump : IMaterial {
    [Param(0.3, 0, 0.5)] float tilt;
    void describe(inout Surface s) { s.normal = normalize(float3(tilt, 0, 1)); }
};"""

# Lawful until `gain` passes 1. Its lobes leave out all that `forgotten` adds.
LOUD = """struct Loud : IBrdf {
    [Param(0.5, 0, 2)] float gain;
    [Param(0, 0, 1)] float forgotten;
    float3 eval(Surface s, float3 v, float3 l) { return gain * s.base_color * l.z / PI; }
    override Lobes lobes(Surface s, float3 v) {
        var result = Lobes();
        result.diffuse = gain * s.base_color * (1 - forgotten);
        return result;
    }
};"""


class Models:
    @osh.hookimpl
    def oneshade_materials(self):
        return [osh.MaterialType("bump", BUMP, shading="lambert")]

    @osh.hookimpl
    def oneshade_shading_modes(self):
        return [osh.ShadingType("loud", LOUD, exact_lobes=True)]


@pytest.fixture(scope="module")
def results():
    models = osh.register(Models())
    yield {result.name: result for result in check("bump", "loud", backends=["vulkan"])}
    osh.unregister(models)


def test_a_material_that_only_tilts_its_normal_keeps_every_law(results):
    assert results["bump"].passed, results["bump"].failures


def test_a_failure_names_its_limit_and_only_the_inputs_that_matter(results):
    energy = results["loud"].findings["energy"]
    assert energy.measured == pytest.approx(2, abs=0.01)
    assert energy.detail.endswith("), gain=2. The limit is an albedo of 1.01.")
    assert energy.detail.count("=") == 2


def test_lobes_that_are_unlike_eval_fail(results):
    environment = results["loud"].findings["environment"]
    assert environment.verdict == "failed"
    assert "forgotten=" in environment.detail and "roughness" not in environment.detail


def coated(tilt):
    normal = directions(np.cos(np.radians(tilt)), 0)
    bumps = osh.Texture(np.full((2, 2, 3), 0.5 + 0.5 * normal, np.float32))
    return osh.Material(roughness=0.3, clearcoat=1, clearcoat_roughness=0.03, normal_map=bumps)


@pytest.mark.parametrize("tilt", [5, 30, -20])
def test_a_white_surface_under_a_coat_returns_all_light_however_it_is_tilted(tilt):
    material, views = coated(tilt), directions([0.9, 0.5, 0.17], 0)
    np.testing.assert_allclose(osh.albedo(material, views, uv=(0, 0)), 1, atol=0.01)
    drawn = osh.sample_brdf(material, views[:, None], np.random.default_rng(0).random((20_000, 3)), uv=(0, 0))
    np.testing.assert_allclose(drawn.weight.mean(1), 1, atol=0.015)


def test_so_it_does_in_a_traced_furnace():
    camera = osh.Camera.orthographic((5.67, 1, 0), height=0.1)  # At 80 degrees.
    scene = osh.Scene(camera=camera, environment=osh.Environment.uniform(1))
    scene.add(osh.Mesh.plane(10), coated(30))
    with osh.Renderer(size=(16, 16), pipeline="path", outputs=("radiance",)) as renderer:
        assert renderer.render(scene).radiance.mean() == pytest.approx(1, abs=0.02)
