"""Light that scatters inside a solid. The traced scenes have the same parameters, and so share a shader."""

import numpy as np
import pytest

import oneshade as osh

pytestmark = pytest.mark.slow

ALIKE = {
    "specular_ior": 1.4,
    "subsurface_weight": 0.5,
    "subsurface_color": 1,
    "subsurface_radius": 0.3,
    "subsurface_scatter_anisotropy": 0.3,
    "transmission_weight": 0.5,
    "transmission_depth": 0.5,
    "transmission_scatter": 1,
    "transmission_scatter_anisotropy": -0.3,
    "base_color": 1,
}
NONE = 1e-6  # A weight of 0 would be compiled out.


@pytest.fixture(scope="module")
def tracer():
    with osh.Renderer(size=(16, 16), antialias=1, outputs="radiance", bounces=1000, samples=256) as renderer:
        yield renderer


def seen(tracer, mesh, material, pipeline="path", sun=0.0, sky=1.0):
    """The mean radiance of the middle of a mesh that is seen from +z."""
    scene = osh.Scene(
        camera=osh.Camera.orthographic((0, 0, 3), height=0.5), environment=osh.Environment.uniform(sky)
    )
    scene.lights = [osh.DirectionalLight((0, 0, -1), intensity=sun)]
    scene.add(mesh, osh.Material("openpbr", **ALIKE | material))
    tracer.configure(pipeline=pipeline, background="environment")
    return tracer.render(scene).radiance[..., :3].mean((0, 1))


@pytest.mark.parametrize(
    "material",
    [{}, {"subsurface_weight": 1, "transmission_weight": NONE}, {"transmission_weight": 1}],
    ids=["mixed", "subsurface", "translucent"],
)
def test_a_white_ball_vanishes_in_a_furnace(tracer, material):
    assert seen(tracer, osh.Mesh.sphere(segments=32), material) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("pipeline", ["path", "forward"])
@pytest.mark.parametrize("anisotropy", [NONE, 0.5])
def test_a_deep_body_has_its_subsurface_colour(tracer, pipeline, anisotropy):
    color, reflected = np.array([0.8, 0.5, 0.1]), (0.4 / 2.4) ** 2
    dense = {"subsurface_weight": 1, "transmission_weight": NONE, "subsurface_radius": 0.001}
    dense |= {"subsurface_color": color, "subsurface_scatter_anisotropy": anisotropy}
    found = seen(tracer, osh.Mesh.box(), dense, pipeline)
    assert found == pytest.approx(reflected + (1 - reflected) * color, abs=0.015)


def test_a_lamp_is_scattered_back_as_one_scattering_gives(tracer):
    """In a deep, dark medium with no boundary to speak of, radiance is albedo times phase over 2."""
    albedo, g = 0.02, -0.3
    murky = {
        "transmission_weight": 1,
        "specular_ior": 1.002,
        "specular_roughness": 0.2,
        "transmission_depth": 0.01,
    }
    murky |= {"transmission_color": np.exp(-1), "transmission_scatter": albedo}
    phase = (1 - g * g) / (4 * np.pi * (1 + g) ** 3)
    found = seen(tracer, osh.Mesh.box(), murky, sun=1, sky=0)
    assert found == pytest.approx(albedo * phase / 2, rel=0.05)
