"""The derivatives of every built-in model: against differences of its formula, and of pictures."""

import itertools
from collections import defaultdict
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import oneshade as osh
from gradients.scenes import ball, within
from oneshade.physics import Probe, check
from oneshade.physics.checklist import all_items, items_named
from oneshade.physics.jacobian import jacobian
from oneshade.physics.laws import LawMeter
from oneshade.physics.sweep import Sweep
from oneshade.shading.binding import bind
from shading import twins

pytestmark = pytest.mark.slow

MODELS = {f"{item.kind}/{item.name}": item for item in all_items() if item.build}
WITHOUT_NUMBERS = {"material/measured"}  # Gradients only pass through these, on their way to a light.
COATED = {"material/pbr", "material/openpbr"}  # A coat rules out a lobe table.
ANISOTROPIC = {"material/conductor", "material/ashikhmin_shirley"}
MOVED = {
    "anisotropy_rotation": 130,  # Steps are shares of a value.
    "roughness_u": 0.45,  # A lobe table turns where the two roughnesses meet.
    "coat_roughness": 0.45,  # The seeded one lies on a node of the albedo table, which is a kink.
}
_random = np.random.default_rng(0)
V, L = twins.direction(_random.uniform(0.15, 1, (2, 200, 1)), _random.uniform(0, 2 * np.pi, (2, 200, 1)))
COLOR = np.array([0.8, 0.5, 0.2])

# A gradient is lost where floats pass through integers.
LEAKY = """
struct Leaky : IBrdf {
    [Param(0.5, 0, 1)] float shade;
    float3 eval(Surface s, float3 v, float3 l) { return s.base_color * (int(shade * 1e6) * 1e-6) * l.z / PI; }
};
"""


def cook_torrance(terms, red, metallic, roughness, sigma):
    """With one bounce, and glTF's coupling."""
    color, alpha, c = np.array([red, *COLOR[1:]]), (roughness**2,) * 2, twins.half_cosine(V, L)
    facets = getattr(twins, terms["distribution"])(twins.unit(V + L), alpha)
    lobe = facets * twins.masking(terms["masking"], V, L, alpha) / (4 * V[..., 2] * L[..., 2])
    if terms["fresnel"] == "schlick":
        glass, metal = twins.schlick(0.04, c), twins.schlick(color, c)
    else:
        glass, metal = twins.fresnel(1.5, c), twins.fresnel((1 + color**0.5) / (1 - color**0.5), c)
    body = twins.diffuse(terms["diffuse"], V, L, color, roughness, sigma)
    return ((1 - metallic) * (glass * lobe + (1 - glass) * body) + metallic * metal * lobe) * L[..., 2]


def blinn_phong(terms, red, metallic, roughness, sigma):
    color = np.array([red, *COLOR[1:]])
    highlight = 0.15 + (color - 0.15) * metallic
    body = (1 - metallic) * (1 - highlight) * color / np.pi
    return (body + highlight * twins.blinn(V, L, 2 / roughness**4 - 2)) * L[..., 2]


@pytest.mark.parametrize(
    "model",
    [
        "ggx-smith_ggx_correlated-schlick-lambert",
        "beckmann-smith_beckmann-dielectric-oren_nayar",
        "ggx-smith_ggx_separable-schlick-burley",
        "ggx-kelemen-schlick-eon",
        "ggx-neumann-schlick-lambert",
        "ggx-schlick_disney-schlick-lambert",
        "ggx-schlick_epic-schlick-lambert",
        "blinn_phong",
    ],
)
def test_derivatives_match_float64_differences_of_the_formula(model):
    terms = dict(zip(("distribution", "masking", "fresnel", "diffuse"), model.split("-"), strict=False))
    point = {"base_color": COLOR[0], "metallic": 0.4, "roughness": 0.35, "sigma": 0.5}
    if model == "blinn_phong":
        formula, mode = blinn_phong, osh.Shading(model)
    else:
        own = {"sigma": 0.5} if terms["diffuse"] in ("oren_nayar", "eon") else {}
        formula, mode = (
            cook_torrance,
            osh.Shading("cook_torrance", multiscatter="none", coupling="fresnel_mix", **terms, **own),
        )
    instance = bind(osh.Material(base_color=COLOR, metallic=0.4, roughness=0.35), mode)
    places = {parameter.name: place for parameter, place in instance.places if parameter.name in point}

    _, (found,) = jacobian(Probe([instance], "vulkan"), V[:, 0], L[:, 0], list(places.values()))

    for column, name in enumerate(places):
        behind, ahead = (formula(terms, *(point | {name: point[name] + h}).values()) for h in (-1e-6, 1e-6))
        expected = (ahead - behind) / 2e-6
        np.testing.assert_allclose(found[..., column], expected, rtol=1e-3, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("name", [name for name in MODELS if name not in WITHOUT_NUMBERS])
def test_every_model_keeps_the_law(name):
    tested = MODELS[name].build()
    assert Sweep(tested).inside().values
    found = LawMeter(tested, "vulkan").measure("gradients")
    print(found.detail)
    assert found.holds, found.detail


def drawn_models():
    """Every material and mode, and as few mixtures as have every term: each takes seconds to compile."""
    models, roles = {}, defaultdict(list)
    for name, item in MODELS.items():
        if item.kind in ("material", "mode"):
            models[name] = item.build
        else:
            roles[item.kind].append(item.name)
    for index in range(max(map(len, roles.values()))):
        terms = {role: names[index % len(names)] for role, names in roles.items()}
        models["-".join(terms.values())] = partial(mixture, terms)
    return models


def mixture(terms):
    return items_named(osh.Shading("cook_torrance", **terms))[0].build()


DRAWN = drawn_models()


@pytest.mark.parametrize(("name", "backend"), list(zip(DRAWN, itertools.cycle(["vulkan", "webgpu"]))))
def test_every_model_matches_differences_of_pictures(name, errors):
    """Under an environment and then under a lamp, with the default options, at one point.

    Backends take turns, since both differentiate the same Slang.
    """
    point = Sweep(DRAWN[name]()).inside()
    material = point.drawable()
    material.update(**{name: value for name, value in MOVED.items() if ("material", name) in point.values})
    scene, studio = ball(material), osh.Environment.studio()
    wrt = [(material if owner == "material" else material.shading, name) for owner, name in point.values]
    assert bool(wrt) == (name not in WITHOUT_NUMBERS)
    sun, has_table = scene.lights[0], not (point.bound.exact_lobes or name in COATED)

    # Anti-aliased radiance is float16, so it takes many pixels to see a small step. What a film's thickness
    # or a metal's index does is too faint even then, so those get float32.
    usual = {"step": 0.012, "antialias": None, "size": (192, 192)}
    if name in COATED or "-conductor-" in name:
        usual = {"step": 0.003, "antialias": 1, "size": (48, 48)}
    # A lobe table's fit is rough as its numbers change, and an anisotropic one most.
    tabled = usual | {"step": 0.08 if name in ANISOTROPIC else 0.04, "size": (48, 48)}

    scene.environment, sun.intensity = studio, 0
    around = errors(scene, wrt or [(studio, "intensity")], **(tabled if has_table else usual))

    # A dark environment saves a compile, but it would still bring a lobe table, and so differences.
    scene.environment, studio.intensity, sun.intensity = None if has_table else studio, 0, 3
    direct = errors(scene, wrt or [(sun, "color")], **usual)

    print(*(max(found.items(), key=lambda each: each[1]) for found in (around, direct)))
    within(0.05, around)
    within(0.05, direct)


def test_check_finds_a_silent_zero(plugin):
    plugin(SimpleNamespace(oneshade_shading_modes=osh.hookimpl(lambda: [osh.ShadingType("leaky", LEAKY)])))
    (result,) = check("leaky", backends=["vulkan"])
    (failure,) = result.failures
    assert failure.startswith("gradients: the derivative by shade is 9")
