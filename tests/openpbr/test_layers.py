"""OpenPBR's reflection, against Adobe's implementation and the specification's equations."""

import json

import numpy as np
import pytest

import oneshade as osh
from oneshade.physics import Probe
from oneshade.pipeline import bind

COSINES = np.array([1, 0.6, 0.25])
VIEWS = np.stack([np.sqrt(1 - COSINES**2), 0 * COSINES, COSINES], -1)


def albedos(parameter_sets):
    """Reflected and transmitted, as (materials, views, 3). Unspecialised, they all share one shader."""
    return Probe([bind(osh.Material("openpbr", **each), specialize=False) for each in parameter_sets]).albedo(
        VIEWS
    )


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
    assert gaps.max() < 0.02


def fresnel(eta, c):
    g = np.sqrt(eta**2 - 1 + c**2)
    return ((g - c) / (g + c)) ** 2 * (1 + ((c * (g + c) - 1) / (c * (g - c) + 1)) ** 2) / 2


def hemisphere(count=200):
    """Directions with a density of their cosine, as heights and azimuths."""
    u = (np.arange(count) + 0.5) / count
    return np.sqrt(u)[:, None], np.pi * u


def smooth_albedo(p, mu, fuzz_albedo):
    """The specification's mixture of lobes, where the base and the coat are mirrors."""
    color, tint, weight, metal, coat = (
        np.array(p[name])
        for name in ("base_color", "specular_color", "specular_weight", "base_metalness", "coat_weight")
    )
    eta_c, eta_b, f0_metal = p["coat_ior"], p["specular_ior"], p["base_weight"] * color
    ratio = (1 - coat) * eta_b + coat * max(eta_b / eta_c, eta_c / eta_b)
    f0 = weight * ((ratio - 1) / (ratio + 1)) ** 2
    highlight = fresnel((1 + f0**0.5) / (1 - f0**0.5), mu)

    def schlick(c):
        return f0_metal + (1 - f0_metal) * (1 - c) ** 5

    conductor = weight * (
        schlick(mu) - mu * (1 - mu) ** 6 / (1 / 7 * (6 / 7) ** 6) * schlick(1 / 7) * (1 - tint)
    )
    conductor = conductor.clip(0)

    heights, azimuths = hemisphere()
    sigma = p["base_diffuse_roughness"]

    def oren_nayar(a, b):
        s = np.sqrt((1 - a**2) * (1 - b**2)) * np.cos(azimuths)
        return (1 + sigma * s / np.where(s > 0, np.maximum(a, b), 1)) / (1 + (0.5 - 2 / (3 * np.pi)) * sigma)

    lost = 1 - oren_nayar(heights[..., None], heights[None]).mean((1, 2))  # Toward each height.
    later = color**2 * (1 - lost.mean()) / lost.mean() / (1 - color * lost.mean())
    first = oren_nayar(mu, heights)
    diffuse = color * first.mean(1)[:, None] + later * (1 - first.mean()) * lost[:, None]

    returned_if_rough = 1 - (1 - fresnel(eta_c, heights).mean()) / eta_c**2
    returned = np.interp((1 - metal) * (1 - f0), [0, 1], [fresnel(eta_c, mu), returned_if_rough])
    head_on = metal * weight * f0_metal + (1 - metal) * (f0 * tint + (1 - f0) * f0_metal)
    darkening = 1 + coat * p["coat_darkening"] * ((1 - returned) / (1 - head_on * returned) - 1)

    def through(c):
        path = sum(1 / np.sqrt(1 - (1 - each**2) / eta_c**2) for each in (mu, c))
        return darkening * (
            1 - coat + coat * (1 - fresnel(eta_c, mu)) * np.array(p["coat_color"]) ** (path / 2)
        )

    base = through(mu) * (metal * conductor + (1 - metal) * highlight * tint)
    base += (1 - metal) * (1 - highlight) * p["base_weight"] * (diffuse * through(heights)).mean(0)
    fuzz = p["fuzz_weight"] * fuzz_albedo
    return fuzz * np.array(p["fuzz_color"]) + (1 - fuzz) * (coat * fresnel(eta_c, mu) + base)


def test_mixtures_follow_the_specifications_equations():
    rng = np.random.default_rng(0)
    numbers = """base_weight base_metalness base_diffuse_roughness specular_weight coat_weight coat_darkening
    fuzz_weight"""
    mixtures = [
        {name: rng.random() for name in numbers.split()}
        | {f"{name}_color": rng.random(3).tolist() for name in ("base", "specular", "coat", "fuzz")}
        | {"specular_ior": rng.uniform(1.1, 2.5), "coat_ior": rng.uniform(1.1, 2.5), "specular_roughness": 0}
        for _ in range(12)
    ]
    (fuzz, *found), _ = albedos([{"base_weight": 0, "specular_weight": 0, "fuzz_weight": 1}, *mixtures])
    expected = [[smooth_albedo(p, mu, e) for mu, e in zip(COSINES, fuzz, strict=True)] for p in mixtures]
    assert np.array(found) == pytest.approx(np.array(expected), abs=0.003)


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
