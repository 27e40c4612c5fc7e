"""Materials through modes, and from one type to another."""

import numpy as np
import pytest
from numpy import pi

import oneshade as osh
from oneshade_shading.conversion import to_blinn_phong, to_pbr
from shading import twins
from shading.survey import GLTF, L, V, assert_close

pytestmark = pytest.mark.slow

UP = (0, 0, 1)
EYE, LIGHT = V[:, None], L[:, None]


def terms_of(**options):
    return {role: term.name for role, term in osh.Shading("cook_torrance", **options).model.terms.items()}


def test_masking_follows_the_distribution_unless_it_is_named():
    assert terms_of()["masking"] == "smith_ggx_correlated"
    assert terms_of(distribution="beckmann")["masking"] == "smith_beckmann"
    assert terms_of(distribution="ggx_anisotropic")["masking"] == "smith_ggx_anisotropic"
    assert terms_of(distribution="beckmann", masking="kelemen")["masking"] == "kelemen"
    assert terms_of(diffuse="ashikhmin_shirley_diffuse")["coupling"] == "none"


def test_roughness_has_one_floor(probe):
    for mode in (None, "blinn_phong", "ashikhmin_shirley"):
        zero, floor, above = (
            probe.shade(osh.Material(roughness=r, clearcoat=1, clearcoat_roughness=r), mode, UP).value
            for r in (0, 0.045, 0.046)
        )
        assert (zero == floor).all() and (floor > above).all()
    mirror = probe.shade(osh.Material(roughness=0, metallic=1), None, UP).value
    assert 4 * mirror == pytest.approx(77_625, rel=1e-4)


def test_the_conductor_term_lends_its_metal_only_to_surfaces_without_one(probe):
    mode = osh.Shading("cook_torrance", fresnel="conductor", metal="gold")
    gold, copper = (osh.Material("conductor", metal=name, roughness=0.5) for name in ("gold", "copper"))
    plain = osh.Material(base_color=(0, 0, 1), metallic=1, roughness=0.5)
    for material, looks_like in ((plain, gold), (copper, copper)):
        seen, expected = probe.shade(material, mode, V, L), probe.shade(looks_like, None, V, L)
        np.testing.assert_allclose(seen.value, expected.value, rtol=1e-4)


def test_pbr_maps_anisotropy_as_gltf_does(probe):
    brushed = osh.Material(metallic=1, roughness=0.3, anisotropy=0.6, anisotropy_rotation=90)
    values = probe.shade(brushed, osh.Shading("cook_torrance", **GLTF), V, L).value
    assert_close(values[None], twins.ggx_lobe(EYE, LIGHT, (0.09, 0.09 + 0.91 * 0.36))[None])


def test_anisotropic_ggx_is_stretched_as_burley_has_it(probe):
    mode = osh.Shading("cook_torrance", distribution="ggx_anisotropic", anisotropy=0.8, **GLTF)
    values, aspect = probe.shade(osh.Material(metallic=1), mode, V, L).value, (1 - 0.9 * 0.8) ** 0.5
    assert_close(values[None], twins.ggx_lobe(EYE, LIGHT, (0.25 / aspect, 0.25 * aspect))[None])


@pytest.mark.parametrize(("along_u", "along_v"), [(0.2, 0.6), (0.6, 0.2)])
def test_ashikhmin_shirley_has_an_exponent_for_each_axis(along_u, along_v):
    material = osh.Material(
        "ashikhmin_shirley", metallic=1, base_color=0.7, roughness_u=along_u, roughness_v=along_v
    )
    expected = twins.ashikhmin_shirley(EYE, LIGHT, 2 / along_u**4 - 2, 2 / along_v**4 - 2, 0.7) * L[:, 2:]
    assert_close(osh.brdf(material, V, L)[None], expected[None])


def test_a_blinn_phong_material_keeps_its_own_numbers():
    own = (0.5 * 0.6 / pi + 0.5 * twins.blinn(EYE, LIGHT, 32)) * L[:, 2:]
    legacy = 0.6 * L[:, 2:] + 0.5 * (4 * 32 + 8) / 8 * twins.unit(EYE + LIGHT)[..., 2] ** (4 * 32)
    for mode, expected in ((None, own), ("legacy_blinn_phong", legacy)):
        assert_close(osh.brdf("blinn_phong", V, L, mode)[None], expected[None])


@pytest.mark.parametrize("name", ["specular_glossiness", "ashikhmin_shirley", "conductor", "unlit"])
def test_any_material_goes_through_another_mode(name):
    material = osh.Material(name)
    color = (0.531, 0.512, 0.496) if name == "conductor" else material.base_color
    assert pi * osh.brdf(material, UP, UP, "lambert") == pytest.approx(color, abs=1e-3)


@pytest.mark.parametrize(("shininess", "roughness", "specular"), [(32, 0.492, 0.5), (256, 0.297, 0.01)])
def test_blinn_phong_goes_to_pbr_and_back(probe, shininess, roughness, specular):
    given = {"base_color": (0.2, 0.4, 0.6), "specular_color": (1, 0.5, 0.2), "emissive": (0, 1, 0)}
    original = osh.Material("blinn_phong", name="paint", shininess=shininess, specular=specular, **given)
    pbr, lost = to_pbr(original)
    assert (original.type, pbr.type, pbr.name, len(lost)) == ("blinn_phong", "pbr", "paint", 1)
    assert pbr.roughness == pytest.approx(roughness, abs=1e-3)
    seen = probe.shade(original, "cook_torrance", V, L).value
    np.testing.assert_allclose(probe.shade(pbr, None, V, L).value, seen, rtol=1e-4)
    back = to_blinn_phong(pbr).material
    for name, value in original.parameters.items():
        assert getattr(back, name) == pytest.approx(value, rel=1e-5)


def test_a_metal_becomes_a_coloured_highlight():
    texture = osh.Texture(np.full((2, 2, 3), 0.5))
    gold = osh.Material(
        base_color=(1, 0.8, 0.3), base_color_map=texture, metallic=1, roughness=0, clearcoat=1
    )
    material, lost = to_blinn_phong(gold)
    assert material.base_color == (0, 0, 0)
    assert np.multiply(material.specular, material.specular_color) == pytest.approx(gold.base_color)
    assert material.specular_color_map == texture
    assert [line.split(":")[0] for line in lost[1:]] == ["clearcoat", "metallic", "roughness"]


def test_maps_that_blinn_phong_cannot_take_are_averaged():
    packed = np.uint8([[[255, 51, 0], [255, 153, 0]]])
    material, lost = to_blinn_phong(
        osh.Material(roughness_map=packed, metallic_map=packed, normal_map=packed)
    )
    assert material.shininess == pytest.approx(2 / 0.4**4 - 2, rel=1e-5)
    assert (material.specular, *material.base_color) == pytest.approx((0.04, 1, 1, 1))
    assert material.normal_map is not None
    assert lost[1:] == ("metallic_map: its mean is used.", "roughness_map: its mean is used.")


def test_other_materials_are_not_converted():
    with pytest.raises(osh.Error, match="Only a 'pbr' or a 'blinn_phong'"):
        to_pbr(osh.Material("unlit"))


def test_pbr_with_every_map_renders_within_webgpus_limits():
    """The device layer refuses what a browser would. White maps must leave the picture as it was."""
    given = {"metallic": 0.5, "roughness": 0.4, "clearcoat": 0.5, "sheen_color": 0.2, "sheen_roughness": 0.5}
    given |= {"emissive": 0.1, "clearcoat_roughness": 0.2, "anisotropy": 0.5, "transmission": 0.2}
    given |= {"iridescence": 0.5, "diffuse_transmission": 0.2}
    plain = osh.Material(alpha_mode="opaque", **given)
    neutral = {"normal_map": (0.5, 0.5, 1), "clearcoat_normal_map": (0.5, 0.5, 1)}
    neutral |= {"anisotropy_map": (1, 0.5, 1), "gloss_map": 0.6}
    names = [name for name, parameter in plain.model.parameters.items() if parameter.kind == "map"]
    maps = {name: np.full((2 + n, 3, 3), neutral.get(name, 1.0)) for n, name in enumerate(names)}
    scene, pictures = osh.load("sphere"), []
    with osh.Renderer("webgpu", size=(24, 24), antialias=1) as renderer:
        for material in (plain, plain.copy(**maps)):
            scene.set_material(material)
            pictures.append(renderer.render(scene).color.astype(int))
    assert pictures[0][12, 12].min() > 50
    assert abs(pictures[1] - pictures[0]).max() <= 1


def test_an_anisotropic_eval_follows_the_meshs_tangents_as_a_materials_own_mode(plugin, render):
    class Brushed:
        @osh.hookimpl
        def oneshade_shading_modes(self):
            source = """struct Brushed : IBrdf {
                float3 eval(Surface s, float3 v, float3 l) { return l.x * l.x * l.z; }
            };"""
            return [osh.ShadingType("brushed", source)]

        @osh.hookimpl
        def oneshade_materials(self):
            source = "struct Plain : IMaterial { void describe(inout Surface s) {} };"
            return [osh.MaterialType("plain", source, shading="brushed")]

    plugin(Brushed())
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 3), height=0.5))
    scene.lights.append(osh.DirectionalLight((-0.6, 0, -0.8), intensity=1))
    scene.add(osh.Mesh.plane(2), osh.Material("plain"), osh.transform(rotation=(90, 0, 0)))
    assert render(scene).radiance[..., 0] == pytest.approx(0.6 * 0.6 * 0.8, rel=1e-3)
