"""Where the light goes: furnaces, the albedos that ambient light uses, and the random walk."""

import numpy as np
import pytest

import oneshade as osh
from shading import twins, walk

pytestmark = pytest.mark.slow

VIEWS = twins.direction(np.array([0.1, 0.15, 0.25, 0.4, 0.6, 0.8, 1]), np.arange(7))
ROUGHNESS = (0.045, 0.08, 0.13, 0.2, 0.3, 0.4, 0.55, 0.7, 0.85, 1)


def albedos(probe, material, mode=None):
    """By quadrature, and as `lobes` has it."""
    return probe.albedo(material, mode, VIEWS, (getattr(material, "roughness", 0.3) ** 2,) * 2)


@pytest.mark.parametrize("metallic", [0, 0.5, 1])
def test_white_pbr_returns_all_light(backend, metallic):
    for roughness in ROUGHNESS:
        white = osh.Material(metallic=metallic, roughness=roughness)
        for v in VIEWS:
            l, weights = twins.hemisphere(v, (roughness**2,) * 2, 32, 16)
            assert weights @ osh.brdf(white, v, l, backend=backend) == pytest.approx(1, abs=0.01), (white, v)


@pytest.mark.parametrize(
    "layers",
    [
        {"ior": 2.4, "specular": 0.6},
        {"clearcoat": 1, "clearcoat_roughness": 0.3},
        {"sheen_color": 1, "sheen_roughness": 0.5},
        {"anisotropy": 0.7, "anisotropy_rotation": 30},
        {"transmission": 0.7},
    ],
    ids=lambda layers: next(iter(layers)),
)
def test_layers_keep_a_white_surface_white(probe, layers):
    for roughness in (0.25, 0.6, 1):
        white = osh.Material(metallic=0.5, roughness=roughness, **layers)
        np.testing.assert_allclose(albedos(probe, white), 1, atol=0.01)


@pytest.mark.parametrize(
    ("material", "mode", "tolerance"),
    [
        ("pbr", None, 0.01),
        ("conductor", None, 0.01),
        ("pbr", "phong", 0.01),
        ("pbr", "blinn_phong", 0.01),
        ("pbr", "ashikhmin_shirley", 0.05),  # From 13 samples.
        ("pbr", "legacy_phong", 0.03 * np.pi),
        ("pbr", "legacy_blinn_phong", 0.015 * np.pi),
    ],
)
def test_ambient_light_sees_the_albedo_that_lamps_do(probe, material, mode, tolerance):
    given = {"base_color": (1, 0.6, 0.1), "metallic": 0.9} if material == "pbr" else {"metal": "aluminium"}
    for roughness in (0.2, 0.4, 0.7, 1):
        integral, lobes = albedos(probe, osh.Material(material, roughness=roughness, **given), mode)
        np.testing.assert_allclose(lobes, integral, atol=tolerance)


def test_the_random_walk_of_a_white_metal_loses_nothing(probe):
    """The walk's estimate of the BRDF, integrated, against the light that it carries out."""
    v = twins.direction(0.4)
    l, weights = twins.hemisphere(v, (0.64, 0.64), 24, 16)
    reflected, _ = walk.walks(probe, (1, 0.5, 0), 0.8, v, np.tile(l, (64, 1)))
    albedo = weights @ reflected.reshape(64, -1, 3).mean(0)
    assert albedo[0] == pytest.approx(1, abs=0.01)
    assert albedo == pytest.approx(walk.albedo(probe, (1, 0.5, 0), 0.8, v), abs=0.01)


def test_the_random_walk_is_reciprocal(probe):
    v, l = twins.direction(0.9), twins.direction(0.3, 1)
    forth, back = (
        walk.walks(probe, 1, 1, a, np.tile(b, (1 << 16, 1)))[0].mean() for a, b in ((v, l), (l, v))
    )
    assert forth / l[2] == pytest.approx(back / v[2], rel=0.01)


def test_multiple_scattering_against_the_random_walk(probe):
    """The figures in docs/accuracy.md."""
    assert walk.albedo(probe, 0.5, 1, (0, 0, 1)) == pytest.approx(0.283, abs=0.002)
    grey = osh.Material(base_color=0.5, metallic=1, roughness=1)
    for name, expected in (("kulla_conty", 0.266), ("turquin", 0.327), ("none", 0.153)):
        integral, _ = albedos(probe, grey, osh.Shading("cook_torrance", multiscatter=name))
        assert integral[-1] == pytest.approx(expected, abs=0.002)
