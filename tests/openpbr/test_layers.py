"""OpenPBR's reflection, against Adobe's implementation and the specification's equations."""

import json

import numpy as np
import pytest

import oneshade as osh
from oneshade.physics import Probe
from oneshade.pipeline import bind
from openpbr import twin

pytestmark = pytest.mark.slow

COSINES = np.array([1, 0.6, 0.25])
VIEWS = np.stack([np.sqrt(1 - COSINES**2), 0 * COSINES, COSINES], -1)


def albedos(parameter_sets, backend=None):
    """Reflected and transmitted, as (materials, views, 3). Unspecialised, they all share one shader."""
    bound = [bind(osh.Material("openpbr", **each), specialize=False) for each in parameter_sets]
    return Probe(bound, backend).albedo(VIEWS)


def test_opaque_examples_reflect_as_much_as_adobes(materials):
    known = json.loads((materials / "material-values.json").read_text())
    opaque = [
        each
        for each in known["openpbr"].values()
        if not any(each["parameters"].get(f"{name}_weight") for name in ("transmission", "subsurface"))
    ]
    assert known["albedo_cosines"] == COSINES.tolist()
    gaps = abs(albedos(each["parameters"] for each in opaque)[0] - [each["albedo"] for each in opaque])
    assert len(opaque) == 47
    assert np.median(gaps) < 0.001
    assert gaps.max() < 0.014


def fuzz_albedos(mixtures):
    """Of each mixture's fuzz alone, in white, at each view."""
    alone = {"base_weight": 0, "specular_weight": 0, "fuzz_weight": 1}
    return albedos(alone | {"fuzz_roughness": each.get("fuzz_roughness", 0.5)} for each in mixtures)[0]


def test_a_partial_coat_and_a_rough_metal_reflect_as_much_as_adobes(backend):
    """The albedos are from adobe/openpbr-bsdf at a29da96. They hold the twin to it as well."""
    coated = {"base_color": [0.412, 0.259, 0.854], "base_diffuse_roughness": 0.994, "specular_ior": 1.315}
    coated |= {"specular_roughness": 0.849, "specular_color": [0.938, 0.557, 0.443], "specular_weight": 0.706}
    coated |= {"coat_weight": 0.547, "coat_roughness": 0.291, "coat_ior": 1.753}
    coated |= {"coat_color": [0.624, 0.388, 0.25]}
    metal = {"base_color": [0.834, 0.3, 0.888], "base_metalness": 1, "specular_roughness": 0.792}
    metal |= {"specular_color": [0.655, 0.611, 0.62], "specular_weight": 0.786}
    metal |= {"fuzz_weight": 0.896, "fuzz_roughness": 0.946, "fuzz_color": [0.787, 0.915, 0.551]}
    adobes = np.array(
        [
            [[0.2185, 0.1227, 0.3876], [0.2364, 0.1391, 0.39], [0.3107, 0.2171, 0.4397]],
            [[0.6411, 0.3638, 0.6147], [0.6646, 0.453, 0.6044], [0.6951, 0.574, 0.5887]],
        ]
    )
    both = [coated, metal]
    twins = [twin.albedo(each, COSINES, fuzz) for each, fuzz in zip(both, fuzz_albedos(both), strict=True)]
    # The fuzz is a fit to the table that Adobe reads.
    assert np.array(twins) == pytest.approx(adobes, abs=0.005)
    assert albedos(both, backend)[0] == pytest.approx(adobes, abs=0.005)


@pytest.mark.parametrize(
    ("fixed", "tolerance"),
    [
        ({"specular_roughness": 0, "coat_roughness": 0}, 0.003),
        ({"base_metalness": 1}, 0.007),
        ({}, 0.012),  # Our dielectric's light bounces between facets, and the twin's does not.
    ],
    ids=["smooth", "metal", "any"],
)
def test_random_mixtures_reflect_as_much_as_the_twin(fixed, tolerance):
    rng = np.random.default_rng(0)
    numbers = """base_weight base_metalness base_diffuse_roughness specular_weight specular_roughness
    coat_weight coat_roughness coat_darkening fuzz_weight fuzz_roughness"""
    mixtures = [
        {name: rng.random() for name in numbers.split()}
        | {f"{name}_color": rng.random(3).tolist() for name in ("base", "specular", "coat", "fuzz")}
        | {"specular_ior": rng.uniform(1.1, 2.5), "coat_ior": rng.uniform(1.1, 2.5)}
        | fixed
        for _ in range(16)
    ]
    fuzzes = fuzz_albedos(mixtures)
    expected = [twin.albedo(each, COSINES, fuzz) for each, fuzz in zip(mixtures, fuzzes, strict=True)]
    assert albedos(mixtures)[0] == pytest.approx(np.array(expected), abs=tolerance)


def test_a_film_with_the_index_of_its_coat_is_not_seen():
    coated = {"base_color": 0, "specular_ior": 2.5, "coat_weight": 1, "coat_ior": 1.5}
    (filmed, plain), _ = albedos([coated | {"thin_film_weight": 1, "thin_film_ior": 1.5}, coated])
    assert filmed == pytest.approx(plain, abs=0.001)


def test_white_returns_all_light_whatever_is_mixed():
    rng = np.random.default_rng(1)
    free = """base_metalness base_diffuse_roughness specular_roughness specular_roughness_anisotropy
    transmission_weight subsurface_weight coat_weight coat_roughness coat_roughness_anisotropy fuzz_weight
    fuzz_roughness thin_film_weight geometry_thin_walled"""
    mixtures = [
        {name: rng.choice([0, rng.random(), 1]) for name in free.split()}
        | {"base_color": 1, "subsurface_color": 1}
        for _ in range(24)
    ]
    assert sum(albedos(mixtures)) == pytest.approx(1, abs=0.01)


def test_a_level_coat_over_a_tilted_base_keeps_all_light():
    tilt = np.float32([[[0.7, 0.5, 0.96]]])
    material = osh.Material(
        "openpbr", base_color=1, coat_weight=1, coat_roughness=0.2, geometry_normal_map=tilt
    )
    assert osh.albedo(material, VIEWS, uv=(0.5, 0.5)) == pytest.approx(1, abs=0.01)


def test_a_thin_wall_splits_its_subsurface_colour_between_its_sides():
    paper = {
        "subsurface_weight": 1,
        "subsurface_color": (0.9, 0.6, 0.3),
        "subsurface_scatter_anisotropy": 0.5,
    }
    reflected, transmitted = albedos([paper | {"geometry_thin_walled": True, "specular_weight": 0}])
    assert reflected[0] == pytest.approx(np.tile([0.225, 0.15, 0.075], (3, 1)), abs=0.002)
    assert transmitted[0] == pytest.approx(np.tile([0.675, 0.45, 0.225], (3, 1)), abs=0.002)


def test_a_clear_thin_wall_reflects_from_both_faces():
    pane = {"transmission_weight": 1, "geometry_thin_walled": True, "specular_roughness": 0}
    (clear, black), (through, _) = albedos([pane, pane | {"transmission_color": 0}])
    face = np.tile(twin.fresnel(1.5, COSINES)[:, None], 3)
    assert clear == pytest.approx(2 * face / (1 + face), abs=0.002)
    assert through == pytest.approx((1 - face) / (1 + face), abs=0.002)
    assert black == pytest.approx(face, abs=0.002)
