"""Models with only `eval`, lit by environments."""

import numpy as np
import pytest

import oneshade as osh
from lighting import brdfs
from lighting.integrals import as_lights, ball, mean_error
from stills import wall

TAN = (0.8, 0.6, 0.4)


@pytest.fixture(scope="module")
def renderer():
    registered = osh.register(brdfs)
    with osh.Renderer(size=(12, 12), antialias=1, outputs=("radiance", "normal")) as renderer:
        yield renderer
    osh.unregister(registered)


@pytest.fixture(scope="module")
def sunlit():
    """The studio, with a sun that gives about as much light as all the rest."""
    pixels = osh.Environment.studio().image.pixels.copy()
    pixels[40, 170, :3] = (16000, 14000, 10000)
    return osh.Environment(pixels)


@pytest.mark.parametrize("mode", ["ward", "retro"])
def test_the_light_is_near_the_integral_of_eval(renderer, sunlit, mode):
    material = osh.Material(base_color=TAN, shading=mode)
    frame = renderer.render(ball(material, environment=sunlit))
    assert mean_error(frame, material, as_lights(sunlit, 128)) < 0.06


def test_an_edit_of_the_mode_or_the_light_shows_in_the_next_frame(renderer, sunlit):
    material = osh.Material(base_color=TAN, shading="retro")
    scene = ball(material, environment=osh.Environment(sunlit.image))
    renderer.render(scene)
    material.shading, scene.environment.rotation = osh.Shading("retro", exponent=6), 90
    toward, flux = as_lights(sunlit, 128)
    turned = toward[:, ::-1] * (1, 1, -1)
    assert mean_error(renderer.render(scene), material, (turned, flux)) < 0.06


@pytest.mark.parametrize("pipeline", ["forward", "deferred"])
def test_one_table_follows_maps_of_colour_roughness_and_metallic(renderer, sunlit, pipeline):
    lights = as_lights(sunlit, 128)
    for color, roughness, metallic in [(TAN, 0.35, 1), (TAN, 0.8, 0), ((0.1, 0.2, 0.9), 0.55, 0.4)]:
        packed = osh.Texture(np.full((2, 2, 3), (0, roughness, metallic), np.float32))
        colors = osh.Texture(np.full((2, 2, 3), color, np.float32), srgb=False)
        mapped = osh.Material(
            base_color_map=colors, roughness_map=packed, metallic_map=packed, shading="disney"
        )
        scene = ball(mapped, environment=sunlit)
        scene.options = {"pipeline": pipeline}
        plain = osh.Material(base_color=color, roughness=roughness, metallic=metallic, shading="disney")
        assert mean_error(renderer.render(scene), plain, lights) < 0.07


def test_each_of_many_materials_has_its_own_albedo(renderer):
    """So many share a table, so this also covers the colours that a mesh's vertices may bring."""
    colors = np.random.default_rng(0).random((6, 6, 3))
    scene = osh.Scene(
        camera=osh.Camera.orthographic((0, 0, 3), height=6), environment=osh.Environment.uniform(1)
    )
    for y, x in np.ndindex(6, 6):
        material = osh.Material(base_color=colors[y, x], shading="retro")
        scene.add(osh.Mesh.box(), material, osh.transform((x - 2.5, 2.5 - y, 0)))
    # Seen head on, a normalised Phong lobe returns all its light.
    np.testing.assert_allclose(renderer.render(scene).radiance[::2, ::2], 0.2 * colors + 0.6, rtol=0.01)


def test_a_pattern_in_eval_itself_is_kept(renderer, plugin):
    class Stripes:
        @osh.hookimpl
        def oneshade_shading_modes(self):
            source = """struct Stripes : IBrdf {
                Point point;
                float3 eval(Surface s, float3 v, float3 l) {
                    return (point.position.x < 0 ? 0.2 : 0.9) * l.z / PI;
                }
            };"""
            return [osh.ShadingType("stripes", source)]

    plugin(Stripes())
    frame = renderer.render(wall(osh.Material(shading="stripes"), 4, environment=osh.Environment.uniform(1)))
    np.testing.assert_allclose(frame.radiance[6, [2, 9], 0], (0.2, 0.9), rtol=0.01)
