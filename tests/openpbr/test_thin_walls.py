"""A thin wall has no interior, though its weights are those that make a solid."""

import numpy as np
import pytest

import oneshade as osh

pytestmark = pytest.mark.slow

TINT = np.array([0.8, 0.5, 0.2])
THIN = {"geometry_thin_walled": 1, "specular_weight": 0}


def middle(scene, pipeline):
    scene.camera = osh.Camera.orthographic((0, 0, 3), height=0.1)
    options = {"size": (8, 8), "antialias": 1, "outputs": "radiance", "samples": 64}
    with osh.Renderer(pipeline=pipeline, background="environment", **options) as renderer:
        return renderer.render(scene).radiance.mean((0, 1))


@pytest.mark.parametrize("pipeline", ["forward", "path"])
def test_a_closed_mesh_tints_what_is_behind_it_once(pipeline):
    clear = osh.Material("openpbr", transmission_weight=1, transmission_color=TINT, specular_roughness=0)
    scene = osh.Scene(environment=osh.Environment.uniform(1))
    scene.add(osh.Mesh.sphere(segments=16), clear.copy(**THIN))
    assert middle(scene, pipeline) == pytest.approx(TINT, abs=0.02)


def test_paper_glows_with_half_of_a_lamp_behind_it():
    scene = osh.Scene(lights=[osh.DirectionalLight((0, 0, 1), intensity=np.pi)])
    paper = osh.Material("openpbr", subsurface_weight=1, subsurface_color=TINT, **THIN)
    scene.add(osh.Mesh([(-1, -1, 0), (1, -1, 0), (0, 1, 0)]), paper)
    assert middle(scene, "forward") == pytest.approx(TINT / 2, abs=0.01)
