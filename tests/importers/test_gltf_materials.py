"""Materials, textures and extensions, against their specifications."""

import math
import sys
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oneshade as osh
from importers.models import SQUARE_UVS, data_uri, encoded

RED, GREEN, BLUE, WHITE = QUARTERS = np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)])
NEAREST = {"magFilter": 9728, "minFilter": 9728}


def painted(model, pixels, sampler=NEAREST, factor=(1, 1, 1, 1), **info):
    texture = {"index": model.texture(pixels, **sampler), **info}
    return {"pbrMetallicRoughness": {"baseColorTexture": texture, "baseColorFactor": factor}}


def quarters(model, sampler=NEAREST, **info):
    return painted(model, np.uint8(255 * QUARTERS.reshape(2, 2, 3)), sampler, **info)


@pytest.mark.parametrize(
    ("extension", "given", "expected"),
    [
        ("emissive_strength", {"emissiveStrength": 5}, {"emissive_strength": 5}),
        ("ior", {"ior": 1.33}, {"ior": 1.33}),
        ("ior", {"ior": 0}, {"ior": 0}),
        (
            "specular",
            {"specularFactor": 0.5, "specularColorFactor": [10, 1, 0]},
            {"specular": 0.5, "specular_color": (10, 1, 0)},
        ),
        (
            "clearcoat",
            {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.25},
            {"clearcoat": 1, "clearcoat_roughness": 0.25},
        ),
        (
            "sheen",
            {"sheenColorFactor": [1, 0, 1], "sheenRoughnessFactor": 0.5},
            {"sheen_color": (1, 0, 1), "sheen_roughness": 0.5},
        ),
        (
            "anisotropy",
            {"anisotropyStrength": 0.5, "anisotropyRotation": math.pi / 2},
            {"anisotropy": 0.5, "anisotropy_rotation": 90},
        ),
        ("transmission", {"transmissionFactor": 0.75}, {"transmission": 0.75}),
        (
            "volume",
            {"thicknessFactor": 2, "attenuationColor": [1, 0.5, 0], "attenuationDistance": 0.25},
            {"thickness": 2, "attenuation_color": (1, 0.5, 0), "attenuation_distance": 0.25},
        ),
        ("volume", {"attenuationColor": [1, 0.5, 0]}, {"attenuation_color": (1, 1, 1)}),  # Infinitely far.
        ("dispersion", {"dispersion": 0.5}, {"dispersion": 0.5}),
        (
            "iridescence",
            {"iridescenceFactor": 1, "iridescenceThicknessMinimum": 50, "iridescenceThicknessMaximum": 90},
            {"iridescence": 1, "iridescence_thickness_min": 50, "iridescence_thickness": 90},
        ),
        (
            "diffuse_transmission",
            {"diffuseTransmissionFactor": 0.5, "diffuseTransmissionColorFactor": [1, 0, 0]},
            {"diffuse_transmission": 0.5, "diffuse_transmission_color": (1, 0, 0)},
        ),
        ("unlit", {}, {"type": "unlit"}),
        (
            "pbrSpecularGlossiness",
            {"diffuseFactor": [1, 0, 0, 0.5], "glossinessFactor": 0.25},
            {"base_color": (1, 0, 0), "opacity": 0.5, "glossiness": 0.25, "specular_color": (1, 1, 1)},
        ),
        # A map multiplies its factor, which is 0 when left out.
        ("clearcoat", {"clearcoatTexture": {"index": 0}}, {"clearcoat": 0}),
        ("sheen", {"sheenColorTexture": {"index": 0}}, {"sheen_color": (0, 0, 0)}),
        ("transmission", {"transmissionTexture": {"index": 0}}, {"transmission": 0}),
    ],
)
def test_material_extensions(model, load, extension, given, expected):
    model.texture([[(255, 255, 255)]])
    model.square({"extensions": {f"KHR_materials_{extension}": given}})
    model.json["extensionsRequired"] = model.json["extensionsUsed"] = [f"KHR_materials_{extension}"]
    (material,) = load().materials
    assert {name: getattr(material, name) for name in expected} == expected


def test_an_alpha_is_ignored_unless_the_mode_says_otherwise(model, load):
    model.square({"pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0]}})
    model.square({"alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": True})
    opaque, masked = load().materials
    assert (opaque.alpha_mode, opaque.double_sided) == ("opaque", False)
    assert (masked.alpha_mode, masked.alpha_cutoff, masked.double_sided) == ("mask", 0.25, True)


def test_base_colour_is_the_product_of_an_srgb_map_a_factor_and_vertex_colours(model, load, face_on):
    model.square(painted(model, [[(188,) * 3]], factor=(1, 0.5, 1, 1)), COLOR_0=[(1, 1, 0.25)] * 4)
    assert_allclose(face_on(load())[1, 1], 0.503 * np.array([1, 0.5, 0.25]), atol=0.005)


def test_the_origin_of_a_texture_is_its_top_left(model, load, face_on):
    model.square(quarters(model))
    assert_allclose(face_on(load(), size=(2, 2)), [[RED, GREEN], [BLUE, WHITE]], atol=0.005)


def test_a_texture_reads_the_uv_set_that_it_names(model, load, face_on):
    model.square(quarters(model, texCoord=2), TEXCOORD_1=SQUARE_UVS, TEXCOORD_2=1 - SQUARE_UVS)
    assert_allclose(face_on(load(), size=(2, 2)), [[WHITE, BLUE], [GREEN, RED]], atol=0.005)


@pytest.mark.parametrize(
    ("wrap", "row"),
    [
        (10497, [RED, GREEN, RED, GREEN]),
        (33071, [RED, GREEN, GREEN, GREEN]),
        (33648, [RED, GREEN, GREEN, RED]),
    ],
)
def test_wrap_modes(model, load, face_on, wrap, row):
    model.square(quarters(model, NEAREST | {"wrapS": wrap}), TEXCOORD_0=SQUARE_UVS * np.float32([2, 1]))
    assert_allclose(face_on(load())[0], row, atol=0.005)


def test_a_texture_transform_scales_then_rotates_then_offsets(model, load, face_on):
    """u' = 1/2 + v, and v' = 1 - u/2."""
    placed = {"offset": [0.5, 1], "rotation": math.pi / 2, "scale": [0.5, 1]}
    model.square(quarters(model, extensions={"KHR_texture_transform": placed}))
    assert_allclose(face_on(load(), size=(2, 2)), [[WHITE, WHITE], [BLUE, BLUE]], atol=0.005)


def test_mipmaps_average_light_and_not_its_encoding(model, load, face_on):
    checks = np.uint8(255 * (np.indices((64, 64)).sum(0) % 2))
    model.square(painted(model, checks, sampler={}))
    assert_allclose(face_on(load()), 0.5, atol=0.01)


@pytest.mark.parametrize(("uvs", "expected"), [((1, 1), (0.48, 0.6, 0.64)), ((-1, 1), (-0.48, 0.6, 0.64))])
def test_a_normal_map_is_linear_with_green_up_and_needs_no_tangents(model, load, face_on, uvs, expected):
    texel = np.rint(127.5 + 127.5 * np.array([[(0.48, 0.6, 0.64)]])).astype(np.uint8)
    model.square({"normalTexture": {"index": model.texture(texel)}}, TEXCOORD_0=SQUARE_UVS * np.float32(uvs))
    assert_allclose(face_on(load(), "normal")[1, 1], expected, atol=0.01)


def test_webp_is_preferred_to_its_fallback(model, load):
    model.square(painted(model, [[(255, 0, 0)]]))
    webp = model.add("images", uri=data_uri(encoded([[(0, 0, 255)]], "WEBP", lossless=True)))
    model.json["textures"][0]["extensions"] = {"EXT_texture_webp": {"source": webp}}
    assert_array_equal(load().materials[0].base_color_map.image.pixels, [[(0, 0, 255, 255)]])


def test_variants(model, load):
    usual, festive = (model.add("materials", name=name) for name in ("usual", "festive"))
    mappings = {"KHR_materials_variants": {"mappings": [{"material": festive, "variants": [1]}]}}
    model.mesh(material=usual, extensions=mappings)
    model.json["extensions"] = {
        "KHR_materials_variants": {"variants": [{"name": "plain"}, {"name": "party"}]}
    }
    assert [load(variant=v).materials[0].name for v in (None, "plain", "party")] == [
        "usual",
        "usual",
        "festive",
    ]
    with pytest.raises(osh.Error, match="Did you mean 'party'"):
        load(variant="parti")


def test_an_unsupported_required_extension_is_named(model, load):
    model.json["extensionsRequired"] = ["ACME_warp"]
    with pytest.raises(osh.Error, match=r"model\.glb.*ACME_warp"):
        load()


@pytest.mark.parametrize(
    ("extension", "module", "extra"),
    [("KHR_texture_basisu", "opengl_basisu", "ktx2"), ("EXT_meshopt_compression", "meshopt", "meshopt")],
)
def test_a_missing_decoder_names_its_extra(model, load, monkeypatch, extension, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    model.json["extensionsRequired"] = [extension]
    with pytest.raises(osh.Error, match=rf"{extension}.*oneshade\[{extra}\]"):
        load()


def test_optional_extensions_get_one_warning_if_they_would_show(model, load):
    model.mesh()
    model.json["extensionsUsed"] = ["KHR_xmp_json_ld", "KHR_materials_ior"]
    with warnings.catch_warnings(action="error"):
        load()
    model.json["extensionsUsed"] += ["KHR_materials_subsurface", "ACME_glow"]
    with pytest.warns(osh.OneshadeWarning, match="ACME_glow, KHR_materials_subsurface") as caught:
        load()
    assert len(caught) == 1


def test_a_texture_too_large_for_the_device_is_scaled_down(model, load, face_on):
    model.square(painted(model, np.full((2, 9000, 3), (0, 255, 0), np.uint8)))
    with pytest.warns(osh.OneshadeWarning, match="9000x2"):
        assert_allclose(face_on(load())[1, 1], GREEN, atol=0.005)
