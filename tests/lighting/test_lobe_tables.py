"""Models with only `eval`, lit by environments."""

import numpy as np
import pytest

import oneshade as osh
from lighting import brdfs
from lighting.integrals import as_lights, ball, mean_error
from stills import wall

pytestmark = pytest.mark.slow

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


# Albedos that no table can follow: each as Slang, and as a function of colour, roughness and metallic.
ALBEDOS = {
    "c.bgr": lambda c, r, m: c[::-1],
    "c * c": lambda c, r, m: c * c,
    "pow(c, 1.1)": lambda c, r, m: c**1.1,
    "max(c, 0.1)": lambda c, r, m: np.maximum(c, 0.1),
    "float3(luminance(c))": lambda c, r, m: np.full(3, c @ (0.2126, 0.7152, 0.0722)),
    "c * square(s.metallic)": lambda c, r, m: c * m * m,
    "c * (0.5 + 0.5 * step(0.45, s.roughness))": lambda c, r, m: c * (0.5 + 0.5 * (r >= 0.45)),
    "c * (0.6 + 0.4 * cos(30 * s.roughness))": lambda c, r, m: c * (0.6 + 0.4 * np.cos(30 * r)),
    "c * (0.6 + 0.4 * cos(30 * v.z))": lambda c, r, m: c * (0.6 + 0.4 * np.cos(30 * SLANT)),
}
SLANT = 0.8  # The cosine at which they are seen.
COLOR, ROUGHNESS, METALLIC = np.array([0.8, 0.4, 0.0]), 0.44, 0.5


@pytest.fixture(scope="module")
def matte():
    """Registers one mode for all of `ALBEDOS`, and one more that reads the emission."""
    cases = "".join(f"if (kind == {n}) albedo = {text};" for n, text in enumerate([*ALBEDOS, "s.emission"]))
    source = f"""struct Matte : IBrdf {{
        [Param(0, 0, 16)] float kind;
        float3 eval(Surface s, float3 v, float3 l) {{
            let c = s.base_color;
            var albedo = float3(0);
            {cases}
            return albedo * l.z / PI;
        }}
    }};"""

    class Mode:
        @osh.hookimpl
        def oneshade_shading_modes(self):
            return [osh.ShadingType("matte", source)]

    registered = osh.register(Mode())
    yield
    osh.unregister(registered)


def in_a_furnace(render, materials, colors=None):
    """The radiance of a row of squares, whose normals lean away from the eye."""
    corners = [(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)]
    normals = [(np.sqrt(1 - SLANT**2), 0, SLANT)] * 4
    square = osh.Mesh(corners, [(0, 1, 2), (0, 2, 3)], normals=normals, uvs=np.zeros((4, 2)), colors=colors)
    camera = osh.Camera.orthographic((0, 0, 3), height=1)
    scene = osh.Scene(camera=camera, environment=osh.Environment.uniform(1))
    for index, material in enumerate(materials):
        scene.add(square, material, osh.transform((index - (len(materials) - 1) / 2, 0, 0)))
    return render(scene, size=(len(materials), 1)).radiance[0]


@pytest.mark.parametrize("given", ["numbers", "maps", "vertex colours"])
def test_any_use_of_colour_roughness_and_metallic_is_kept(render, matte, given):
    color, packed = (
        osh.Texture(np.full((1, 1, 3), each, np.float32), srgb=False)
        for each in (COLOR, (0, ROUGHNESS, METALLIC))
    )
    values = {"roughness": ROUGHNESS, "metallic": METALLIC, "base_color": COLOR if given == "numbers" else 1}
    if given == "maps":
        values = {"base_color_map": color, "roughness_map": packed, "metallic_map": packed}
    materials = [osh.Material(**values, shading=f"matte:kind={n}") for n in range(len(ALBEDOS))]
    drawn = in_a_furnace(render, materials, [COLOR] * 4 if given == "vertex colours" else None)
    expected = [albedo(COLOR, ROUGHNESS, METALLIC) for albedo in ALBEDOS.values()]
    np.testing.assert_allclose(drawn, expected, atol=0.004)


def test_many_materials_share_no_table_that_would_be_wrong_for_them(render, matte):
    colors = np.random.default_rng(0).random((20, 3))
    swapped = [osh.Material(base_color=each, shading="matte:kind=0") for each in colors]
    np.testing.assert_allclose(in_a_furnace(render, swapped), colors[:, ::-1], atol=0.004)
    glowing = [osh.Material(emissive=each, shading=f"matte:kind={len(ALBEDOS)}") for each in colors]
    np.testing.assert_allclose(in_a_furnace(render, glowing), 2 * colors, atol=0.004)
