"""With direct light alone, the two kinds of pipeline must draw the same picture."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

import oneshade as osh
from oneshade.cli import main
from oneshade_path.gap import measure_gap
from stills import UPRIGHT, flat, wall

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
OUTPUTS = ("radiance", "depth", "normal", "albedo", "object_id")


def test_every_physical_mode_and_a_plugins_agree_within_one_percent(plugin):
    plugin(EXAMPLES / "minnaert.py")
    modes = ("cook_torrance", "lambert", "phong", "blinn_phong", "ashikhmin_shirley", "minnaert")
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 5), height=2.2))
    scene.lights.append(osh.PointLight((0, 9, 12), (1, 0.8, 0.6), 300, range=40))
    for index, mode in enumerate(modes):
        material = osh.Material(base_color=(0.8, 0.4, 0.2), metallic=0.4, roughness=0.4, shading=mode)
        scene.add(osh.Mesh.sphere(), material, osh.transform((3 * index - 7.5, 0, 0)))
    gap = measure_gap(scene, size=(400, 48), samples=1, bounces=0)
    assert gap.judged.sum() > 4000
    assert gap.errors.max() < 0.01


def test_maps_transforms_and_every_output_agree(render):
    """The maps are smooth and magnified, so that neither mips nor 8-bit filter weights matter."""
    rng = np.random.default_rng(0)
    colors = osh.Image(rng.uniform(0.3, 1, (3, 5, 4)).astype(np.float32))
    bumps = osh.Image(rng.uniform((0.4, 0.4, 1), (0.6, 0.6, 1), (4, 4, 3)).astype(np.float32))
    materials = [
        osh.Material(base_color_map=osh.Texture(colors, scale=1.5, rotation=20, wrap=("mirror", "clamp"))),
        osh.Material(base_color_map=colors, normal_map=osh.Texture(bumps, uv=1), double_sided=True),
    ]
    materials[0].emissive = (0.1, 0, 0)
    plane = osh.Mesh.plane(0.9)
    tile = plane.replace(uvs=[plane.uvs[0] - 0.2, 2 * plane.uvs[0]], colors=rng.uniform(0.5, 1, (4, 3)))
    scene = osh.Scene(camera=osh.Camera.look_at((100.3, 0.2, 3), (100, 0, 0)))
    scene.lights.append(osh.SpotLight((100.5, 0.5, 2), intensity=9, inner_angle=10, outer_angle=50))
    for material, y in zip(materials, (0.5, -0.5), strict=True):
        # As it is, mirrored, and from behind.
        places = [osh.transform((99, y, 0)), osh.transform((100, y, 0), scale=(-1, 0.8, 1))]
        places.append(osh.transform((101, y, 0), (0, 180, 0)))
        scene.add(tile, material, instances=np.array(places) @ UPRIGHT)

    raster, path = (render(scene, pipeline=each, outputs=OUTPUTS, bounces=0) for each in ("forward", "path"))
    same = raster.object_id == path.object_id
    assert same.mean() > 0.995 and set(path.object_id.flat) == {0, 1, 2}
    for name in OUTPUTS:
        assert path.outputs[name].dtype == raster.outputs[name].dtype
        assert path.outputs[name][same] == pytest.approx(raster.outputs[name][same], rel=0.01, abs=0.002), (
            name
        )


def test_nearest_filtering_and_cut_outs_agree(trace):
    texels = np.random.default_rng(1).integers(0, 256, (4, 4, 4), np.uint8)
    scene = wall(flat(base_color_map=osh.Texture(texels, magnify="nearest"), alpha_mode="mask"))
    raster, path = (trace(scene, pipeline=each, outputs=("albedo", "depth")) for each in ("forward", "path"))
    assert 0.2 < (path.depth > 0).mean() < 0.8
    assert path.albedo == pytest.approx(raster.albedo, abs=0.005)


def compare(*arguments):
    usual = (
        "compare",
        "metal_roughness",
        "--size",
        "96x48",
        "--samples",
        "8",
        "--material",
        "pbr:shading=lambert",
    )
    return CliRunner().invoke(main, [*usual, *map(str, arguments)], catch_exceptions=False)


def test_the_command_reports_the_gap_and_fails_past_a_tolerance(tmp_path):
    passed = compare("--tolerance", 50, "-o", tmp_path / "gap.png")
    assert passed.exit_code == 0 and "mean error" in passed.output
    assert PIL.Image.open(tmp_path / "gap.png").size == (3 * 96, 48)
    assert compare("--tolerance", 0.1).exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--pipeline", "path"), "raster pipeline"),
        (("-o", "gap.exr"), ".png"),
        (("--material", "pbs"), "pbr"),
    ],
)
def test_the_command_explains_a_mistake(arguments, message):
    result = compare(*arguments)
    assert result.exit_code == 2 and message in result.output
