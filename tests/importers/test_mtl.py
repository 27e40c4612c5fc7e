"""What MTL materials mean."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import oneshade as osh
from importers.models import PAINTED, QUAD, encoded

pytestmark = pytest.mark.filterwarnings("error::oneshade.errors.OneshadeWarning")

RED = encoded([[(255, 0, 0)]])


@pytest.fixture
def painted(opened):
    return lambda statements, obj=PAINTED: opened(
        {"a.obj": obj, "paint.mtl": f"newmtl paint\n{statements}\n", "red top.png": RED}
    )


@pytest.fixture
def lit(painted, render):
    """The radiance head-on, under a light from which white would give 1."""

    def run(statements, degrees):
        scene, angle = painted(statements), np.radians(degrees)
        scene.lights = [osh.DirectionalLight((np.sin(angle), 0, -np.cos(angle)), 1, np.pi / np.cos(angle))]
        scene.camera = osh.Camera.orthographic((0, 0, 2), height=2)
        return render(scene, size=(2, 2), outputs=("radiance",)).radiance[0, 0]

    return run


def test_a_highlight_adds_to_the_colour(lit):
    meshlab, blender = "Kd 1 1 1\nKs 1 1 1\nNs 0\nmap_Kd red top.png", "Kd 1 0 0\nKs 0.5 0.5 0.5\nNs 250"
    assert_allclose(lit(meshlab, 45), (1, 0, 0), atol=0.01)
    assert_allclose(
        lit(blender, 45), (0.96, 0, 0), atol=0.01
    )  # Plastic reflects 4%, at a peak of (n + 6) / 8.
    assert_allclose(lit(blender, 0), np.add((0.96, 0, 0), 0.04 * 256 / 8), atol=0.02)


@pytest.mark.parametrize(("kd", "rest"), [(0.2, "Ks 0.7 0.5 0.2"), (0.05, "Ks 0.7\nillum 3")])
def test_a_metals_ks_is_its_reflectance(lit, kd, rest):
    statements = f"Kd {kd}\nNs 250\n{rest}"
    assert_allclose(lit(statements, 45), [kd] * 3, atol=0.005)
    assert lit(statements, 0)[0] == pytest.approx(kd + 0.7 * 256 / 8, rel=0.01)


def test_ni_sets_the_strength_of_the_highlight(painted):
    (water,) = painted("Ks 0.5\nNi 1.33").materials
    assert water.specular * water.specular_color[0] == pytest.approx(0.02, abs=1e-3)


def test_the_pbr_extension(painted):
    (made,) = painted(
        "Kd 1 0.8 0.3\nKs 0.5\nNi 1.45\nPr 0.1\nPm 1\nPs 0.2\nPc 0.7\nPcr 0.3\naniso 0.4\nanisor 0.25"
    ).materials
    assert (made.type, made.base_color, made.roughness, made.metallic) == ("pbr", (1, 0.8, 0.3), 0.1, 1)
    assert (made.ior, made.specular_color, made.sheen_color) == (1.45, (1, 1, 1), (0.2,) * 3)
    assert (made.clearcoat, made.clearcoat_roughness, made.anisotropy, made.anisotropy_rotation) == (
        0.7,
        0.3,
        0.4,
        90,
    )
    (mapped,) = painted("Pm 0\nmap_Pm -imfchan r red top.png\nmap_Pr red top.png").materials
    assert (mapped.type, mapped.metallic, mapped.roughness, mapped.metallic_map.channel) == ("pbr", 1, 1, "r")
    assert mapped.roughness_map.image is mapped.metallic_map.image


def test_colours_in_xyz(painted):
    assert_allclose(painted("Kd xyz 0.4124 0.2126 0.0193").materials[0].base_color, (1, 0, 0), atol=1e-3)


@pytest.mark.parametrize(
    "statement", ["map_Ns a.png", "Tf 0.2 0.9 0.2", "Kd spectral a.rfl", "disp a.png", "refl a.png"]
)
def test_what_is_not_read_is_named(painted, statement):
    with pytest.warns(osh.OneshadeWarning, match=statement.split()[0].lower()):
        painted(statement)


def test_what_exporters_always_write_gives_no_warning(painted):
    (made,) = painted(
        "\tKa 1 1 1\nKD\xa00 1 0 # green\nNs -1.#IND\nNi 1\nd 1\nTr 0\nTf 1 1 1\nillum 4\nmap_Ka x.png"
    ).materials
    assert (made.base_color, made.opacity) == ((0, 1, 0), 1)


@pytest.mark.parametrize(
    "line",
    [
        "-s 2 3 1 -clamp on red top.png",
        "red top.png -s 2 3 -clamp on",
        '-CLAMP ON "red top.png" -s 2 3 # note',
    ],
)
def test_options_stand_on_either_side_of_a_maps_name(painted, line):
    texture = painted(f"map_Kd {line}").materials[0].base_color_map
    assert (texture.scale, texture.wrap) == ((2, 3), ("clamp", "clamp"))


def test_a_hash_may_be_part_of_a_name(opened):
    obj = f"mtllib my #1.mtl # note\n{QUAD}o Box #1\nusemtl Material #25\nf 1 2 3\n"
    obj += "o Box #2 # note\nUseMtl Material #26 # note\nf 1 3 4\n"
    mtl = "newmtl Material #25\nKd 1 0 0\nnewmtl Material #26\nmap_Kd Map #3.png"
    scene = opened({"a.obj": obj, "my #1.mtl": mtl, "Map #3.png": RED})
    assert [(node.name, node.material.name, node.material.base_color) for node in scene.nodes] == [
        ("Box #1", "Material #25", (1, 0, 0)),
        ("Box #2", "Material #26", (1, 1, 1)),
    ]


def test_a_lone_material_needs_no_usemtl(painted):
    obj = PAINTED.replace("usemtl paint\n", "")
    assert painted("Kd 0 0 1", obj).materials[0].base_color == (0, 0, 1)
    with pytest.warns(osh.OneshadeWarning, match="no usemtl"):
        painted("newmtl other", obj)
