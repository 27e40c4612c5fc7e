"""Images that a stranger's material reads at its own coordinates, with borders and UDIM tiles."""

import json
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest

import oneshade as osh
from oneshade import inputs
from oneshade.export import export, export_function
from oneshade_importers.scene_files import save
from stills import UPRIGHT

SOURCE = """
float4 mean_along(MapImage image, Coordinates at, int count) {
    var sum = float4(0);
    for (int i = 0; i < count; i++)
        sum += image.sample(at.uv + float2(0.25 * i, 0), at.dx, at.dy);
    return sum / count;
}
struct Reads : IMaterial {
    [Param(0, 0, 1)] float branches;
    [Param(1, 0, 100)] float scale;
    [Param(0, -9, 9)] float2 shift;
    MapImage image;
    MapImage warp;
    Point point;
    void describe(inout Surface s) {
        var uv = scale * point.uv + shift;
        uv += warp.present ? warp.sample(uv).xy : float2(0);
        let at = Coordinates.of(uv);
        var texel = image.sample(uv);
        if (branches > 0 && (int(point.pixel.x) + int(point.pixel.y)) % 2 == 1)
            texel = mean_along(image, at, 1 + int(point.pixel.y) % 4);
        s.base_color = 0;
        s.emission = texel.rgb;
        s.opacity = texel.a;
    }
};
"""
TINTS = """struct Tints : IBrdf {
    MapImage ramp;
    float3 eval(Surface s, float3 v, float3 l) { return ramp.sample(l.zz, 0, 0).rgb * l.z / PI; }
};"""
MANY = """struct Many : IMaterial {{
    MapImage {};
    Point point;
    void describe(inout Surface s) {{ s.base_color = {}; }}
}};""".format(
    ", ".join(f"i{n}" for n in range(20)), " + ".join(f"i{n}.sample(point.uv).rgb" for n in range(20))
)
SIDE, PIPELINES = 8, ["deferred", "path"]
TEXELS = np.random.default_rng(0).integers(16, 240, (4, 4, 3), np.uint8)
NEAREST = {"magnify": "nearest", "minify": "nearest", "mip": None, "srgb": False}
CHECKS = np.indices((64, 64)).sum(0).astype(np.float32) % 2


@pytest.fixture(autouse=True)
def _offered(plugin):
    materials = [
        osh.MaterialType("reads", SOURCE, shading="unlit"),
        osh.MaterialType("many", MANY, shading="unlit"),
    ]
    modes = [osh.ShadingType("tints", TINTS)]
    hooks = {"oneshade_materials": lambda: materials, "oneshade_shading_modes": lambda: modes}
    plugin(SimpleNamespace(**{name: osh.hookimpl(hook) for name, hook in hooks.items()}))


def filling(material):
    """A square that fills the picture, with uv (0, 0) at its top left."""
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 9), height=2), lights=[osh.PointLight()])
    scene.add(osh.Mesh.plane(2), material, UPRIGHT)
    return scene


def seen(render, material, side=SIDE, **options):
    return render(filling(material), size=(side, side), samples=1, **options).radiance


def write_tiles(folder, tiles):
    for number, pixels in tiles.items():
        PIL.Image.fromarray(np.asarray(pixels)).save(folder / f"t.{number}.png")
    return folder / "t.<UDIM>.png"


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_an_image_is_read_in_helpers_branches_and_loops(render, pipeline):
    material = osh.Material(
        "reads", image=osh.Texture(TEXELS, **NEAREST), scale=2, shift=(0.25, 0), branches=1
    )
    plain = np.tile(np.roll(TEXELS / 255, -1, axis=1), (2, 2, 1))
    expected = plain.copy()
    for y, x in np.argwhere(np.indices((SIDE, SIDE)).sum(0) % 2):
        expected[y, x] = plain[y, (x + np.arange(1 + y % 4)) % SIDE].mean(0)
    np.testing.assert_allclose(seen(render, material, pipeline=pipeline), expected, atol=2e-3)


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_material_reads_more_images_than_a_stage_has_textures(render, pipeline):
    material = osh.Material("many", **{f"i{n}": np.full((2, 2), n / 256) for n in range(20)})
    np.testing.assert_allclose(seen(render, material, pipeline=pipeline), 190 / 256, atol=2e-3)


def test_each_of_many_maps_may_be_placed_in_a_way_of_its_own(render):
    parameters = osh.Material("openpbr").model.parameters
    names = [name for name in parameters if name.endswith("_map") and "geometry" not in name][2:22]
    white = {name: osh.Texture(np.ones((2, 2)), scale=2 + n) for n, name in enumerate(names)}
    colors = osh.Texture(TEXELS, scale=2, offset=(0.25, 0), **NEAREST)
    material = osh.Material("openpbr", **white, emission_color_map=colors, emission_luminance=1)
    glows = [seen(render, material.copy(emission_luminance=each)) for each in (2, 1)]
    expected = np.tile(np.roll(TEXELS / 255, -1, axis=1), (2, 2, 1))
    np.testing.assert_allclose(glows[0] - glows[1], expected, atol=4e-3)


@pytest.mark.parametrize("anisotropy", [1, 16])
def test_the_mip_follows_the_computed_coordinates_even_in_a_branch(render, anisotropy):
    material = osh.Material("reads", image=CHECKS, branches=1, scale=SIDE / 64)
    sharp = seen(render, material, anisotropy=anisotropy)
    np.testing.assert_allclose(sharp[..., 0], CHECKS[:SIDE, :SIDE], atol=0.01)
    material.update(scale=7 * SIDE / 64)  # Each pixel's centre is still a texel's.
    np.testing.assert_allclose(seen(render, material, anisotropy=anisotropy), 0.5, atol=0.01)


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_each_axis_has_its_own_wrap_and_a_border_its_colour(render, pipeline):
    red = (1, 0, 0)
    placed = {"wrap": ("border", "mirror"), "border": red, "scale": 2, "offset": (-0.5, 0)}
    expected = np.tile(np.array(red, float), (SIDE, SIDE, 1))
    expected[:, 2:6] = np.vstack([TEXELS, TEXELS[::-1]]) / 255
    texture = osh.Texture(TEXELS, **placed, **NEAREST)
    for material in (
        osh.Material("reads", image=texture),
        osh.Material(shading="unlit", base_color_map=texture),
    ):
        np.testing.assert_allclose(seen(render, material, pipeline=pipeline), expected, atol=2e-3)


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_sparse_tiles_of_different_sizes_and_depths_lie_where_their_numbers_say(render, pipeline, tmp_path):
    grey = np.full((3, 5), 13107, np.uint16)
    pattern = write_tiles(tmp_path, {1001: TEXELS, 1002: TEXELS[:2, :2], 1012: grey})
    texture = osh.Texture(pattern, border=(0, 0, 1), scale=2, offset=(0, -1), **NEAREST)
    expected = np.zeros((SIDE, SIDE, 3))
    expected[:4, :4], expected[:4, 4:] = (0, 0, 1), 0.2
    expected[4:, :4], expected[4:, 4:] = TEXELS / 255, TEXELS[:2, :2].repeat(2, 0).repeat(2, 1) / 255
    for material in (
        osh.Material("reads", image=texture),
        osh.Material(shading="unlit", base_color_map=texture),
    ):
        np.testing.assert_allclose(seen(render, material, pipeline=pipeline), expected, atol=2e-3)


@pytest.mark.parametrize(("pipeline", "texels"), [("deferred", 3), ("deferred", 100), ("path", 3)])
def test_tiles_do_not_bleed_whether_magnified_or_minified(render, pipeline, texels, tmp_path):
    colors = {1011: (255, 0, 0), 1012: (0, 255, 0), 1001: (0, 0, 255), 1002: (255, 255, 0)}
    tiles = {number: np.full((texels, texels, 3), color, np.uint8) for number, color in colors.items()}
    material = osh.Material("reads", image=write_tiles(tmp_path, tiles), scale=2, shift=(0, -1))
    expected = np.reshape(list(colors.values()), (2, 2, 3)).repeat(8, 0).repeat(8, 1) / 255
    np.testing.assert_allclose(seen(render, material, 16, pipeline=pipeline), expected, atol=5e-3)


def test_tiles_are_saved_by_their_pattern_and_obey_a_confinement(tmp_path):
    (inside := tmp_path / "inside").mkdir()
    pattern = write_tiles(inside, {1001: TEXELS, 1023: TEXELS})
    texture = osh.Texture(pattern, wrap="border", border=(1, 0, 0))
    scene = osh.load("sphere")
    scene.materials[0].update(base_color_map=texture)
    save(inside / "scene.toml", scene, "sphere")
    loaded = osh.load(inside / "scene.toml").materials[0]
    assert loaded.base_color_map.border == (1, 0, 0, 1)
    assert loaded.base_color_map.image.tiles.keys() == {(0, 0), (2, 2)}

    write_tiles(tmp_path, {1002: TEXELS})
    (inside / "t.1002.png").symlink_to(tmp_path / "t.1002.png")
    with inputs.confined(inside), pytest.raises(osh.Error, match="leads outside"):
        osh.Texture(pattern)
    with pytest.raises(osh.Error, match=r"u\.<UDIM>"):
        osh.Texture(inside / "u.<UDIM>.png")


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_cut_out_and_its_shadow_follow_the_image(render, pipeline):
    holes = osh.Texture(np.array([[(0, 0), (0, 1)]], np.float32), **NEAREST)
    sun = osh.DirectionalLight(direction=(0, 0, -1), intensity=np.pi, shadows=True)
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 1), height=2), lights=[sun])
    scene.add(osh.Mesh.plane(2), osh.Material(shading="lambert", base_color=1, metallic=0), UPRIGHT)
    screen = osh.Material("reads", image=holes, shift=(0.5, 0), alpha_mode="mask")
    scene.add(osh.Mesh.plane(2), screen, osh.transform((0, 0, 2)) @ UPRIGHT)
    row = render(scene, size=(SIDE, SIDE), pipeline=pipeline, samples=4).radiance[4, :, 0]
    np.testing.assert_allclose(row[[1, 2, 5, 6]], (0, 0, 1, 1), atol=0.01)


def test_a_mode_reads_an_image_by_direction_under_any_light(render, backend):
    mode = osh.Shading("tints", ramp=osh.Texture(np.array([[0.2, 0.6]]), **NEAREST))
    lights = [(0.8, 0, 0.6), (0.96, 0, 0.28)]
    found = osh.brdf("pbr", (0, 0, 1), lights, mode, uv=(0, 0), backend=backend)
    np.testing.assert_allclose(found[:, 0] * np.pi, (0.6 * 0.6, 0.2 * 0.28), rtol=2e-3)
    scene = filling(osh.Material(shading=mode))
    scene.lights, scene.environment = [], osh.Environment(np.ones((1, 1, 3)))
    # A quarter of the light comes from under 30 degrees.
    np.testing.assert_allclose(render(scene, size=(4, 4)).radiance, 0.25 * 0.2 + 0.75 * 0.6, atol=0.02)


def test_gradients_are_right_or_refused_by_name(shared_renderer, render, backend, tmp_path):
    ramp = np.tile((np.arange(8, dtype=np.float32) + 0.5) / 8, (8, 1))
    material = osh.Material("reads", image=osh.Texture(ramp, wrap="clamp"), scale=0.5, shift=(0.25, 0.25))
    scene, ones, renderer = filling(material), np.ones((SIDE, SIDE, 3)), shared_renderer(backend)
    render(scene, size=(SIDE, SIDE))
    texels, shift = renderer.backward(scene, d_radiance=ones, wrt=[(material, "image"), (material, "shift")])
    shares = np.array([0, 0.25, 1.75, 2, 2, 1.75, 0.25, 0])
    np.testing.assert_allclose(texels, 3 * np.outer(shares, shares), atol=0.01)
    np.testing.assert_allclose(shift, (ones.size, 0), atol=0.05 * ones.size)

    material.warp = ramp / 4
    with pytest.raises(osh.Error, match="coordinates that an image is read at"):
        renderer.backward(scene, d_radiance=ones, wrt=[(material, "warp")])
    material.image = write_tiles(tmp_path, {1001: TEXELS})
    with pytest.raises(osh.Error, match="UDIM"):
        renderer.backward(scene, d_radiance=ones, wrt=[(material, "image")])


def test_a_whole_shader_is_exported_with_its_tiles_and_a_function_is_refused(tmp_path):
    material = osh.Material("reads", image=write_tiles(tmp_path, {1001: TEXELS}))
    files = export(material, "glsl")
    bindings = json.loads(files["shader.json"])["bindings"]
    assert {bindings["texture0"]["file"], bindings["tables"]["file"]} <= files.keys()
    assert b"textureLod" in files["shader.frag.glsl"]
    with pytest.raises(osh.Error, match="MapImage"):
        export_function(material, "glsl")
