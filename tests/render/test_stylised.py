"""Modes that see each light and rework the sums, in every pipeline."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import oneshade as osh
from oneshade.physics import check
from stills import UPRIGHT, wall

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"

# Red is the height of the light, green its visibility, and blue the square of the light from around.
PROBE = """
struct Probe : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) { return l.z / PI; }
    override Lobes lobes(Surface s, float3 v) { var white = Lobes(); white.diffuse = 1; return white; }
    override float3 lit(Surface s, float3 v, LocalLight light) {
        return float3(light.irradiance.r * (1 + light.direction.z), light.visibility.g, 0);
    }
    override float3 finish(Surface s, float3 v, LightSums sums) {
        return float3(sums.direct.rg, square(sums.ambient.b) + abs(sums.camera.normal.z - 1));
    }
};
"""


def offer(plugin, source=PROBE, **declared):
    mode = osh.ShadingType("probe", source, exact_lobes=True, **declared)
    plugin(SimpleNamespace(oneshade_shading_modes=osh.hookimpl(lambda: [mode])))


@pytest.mark.parametrize("pipeline", ["forward", "deferred", "path"])
def test_a_mode_sees_lights_in_shadow_and_below_the_horizon_and_reworks_the_sums(plugin, render, pipeline):
    offer(plugin, physical=False)
    lamp = osh.DirectionalLight((-0.6, 0, -0.8), intensity=2, shadows=True)
    scene = wall(osh.Material(), lights=[lamp], environment=osh.Environment.uniform((0.5, 0.5, 0.5)))
    # Out of view, it shades the wall where x is from 0.1 to 0.9 and y is within 0.4.
    scene.add(osh.Mesh.plane(0.8), osh.Material(), osh.transform((2, 0, 2)) @ UPRIGHT)
    options = {"size": (16, 16), "shading": "probe", "pipeline": pipeline, "samples": 2}
    radiance = render(scene, **options).radiance
    np.testing.assert_allclose(radiance[8, [3, 12]], [[3.6, 1, 0.25], [3.6, 0, 0.25]], rtol=0.01, atol=1e-3)

    lamp.direction = (-0.6, 0, 0.8)
    np.testing.assert_allclose(render(scene, **options).radiance[..., 0], 0.4, rtol=1e-3)


def test_a_mode_that_overrides_a_hook_must_say_that_it_is_not_physical(plugin, render):
    offer(plugin)
    with pytest.raises(osh.ShaderError, match=r"'probe' overrides `lit`.*physical=False"):
        render(wall(osh.Material()), shading="probe")


def test_check_holds_a_stylised_mode_only_to_finite_values(plugin):
    offer(plugin, physical=False)
    (result,) = check("probe", backends=["vulkan"])
    assert result.passed
    assert list(result.findings) == ["finite"]


def test_check_finds_a_hook_that_fails_below_the_horizon(plugin):
    offer(plugin, PROBE.replace("(1 + light.direction.z)", "sqrt(light.direction.z)"), physical=False)
    (result,) = check("probe", backends=["vulkan"])
    assert "lit or finish, in the open, is nan" in result.failures[0]


def test_the_examples_follow_their_formulas(plugin, render):
    for name in ("toon", "gooch", "matcap"):
        plugin(EXAMPLES / f"{name}.py")
    ball = np.dstack([*np.meshgrid(*[(np.arange(8) + 0.5) / 8] * 2), np.zeros((8, 8))])
    modes = (
        osh.Shading("toon", step=1),
        osh.Shading("gooch", cool=0, warm=1),
        osh.Shading("matcap", ball=ball),
    )
    scene = wall(osh.Material(base_color=0.5, roughness=1), environment=osh.Environment.uniform((0.3,) * 3))
    scene.nodes[0].transform = osh.transform(rotation=(60, 0, 0))  # Its normal is 30 degrees above the view.
    scene.lights.append(osh.DirectionalLight((0, 0, 1), intensity=np.pi))  # From behind.
    toon, gooch, matcap = (render(scene, size=(4, 4), shading=mode).radiance[1, 1] for mode in modes)
    np.testing.assert_allclose(toon, 0.5 * (0.25 + 0.1), rtol=0.01)  # The nearest stop, and the shade.
    np.testing.assert_allclose(gooch, 0.05 + 1.2 * (0.5 - 0.75**0.5 / 2) ** 2, rtol=0.01)
    np.testing.assert_allclose(matcap, (0.5, 0.5 - 0.495 / 2, 0), atol=1e-4)
