import json
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import oneshade as osh
from oneshade.physics import check, directions
from oneshade_cases.glass import airy, glass

FROSTED = Path(__file__).parents[2] / "examples/frosted_glass.py"
ONE_BOUNCE = "cook_torrance:masking=smith_ggx_separable,multiscatter=none"

# Each changes one thing in the library's dielectric, and only where `fault` says.
FAULTY = """
import oneshade.dielectric;

struct FaultyBsdf : IBsdf {
    GgxDielectric right;
    float fault;
    BsdfValue eval_pdf(float3 l) {
        var result = right.eval_pdf(l);
        result.value *= fault == 1 && l.z < 0 ? square(right.eta) : 1;  // Power, in place of radiance.
        return result;
    }
    float3 eval(float3 l) { return eval_pdf(l).value; }
    BsdfSample sample(float4 u) { return right.sample(fault == 2 && right.eta < 1 ? u * u : u); }
    float3 emitted() { return float3(0); }
    Lobes lobes() { return right.lobes(); }
};

struct Faulty : IScattering {
    typealias Bsdf = FaultyBsdf;
    [Param(0, 0, 2)] float fault;
    [Param(1.5, 1.4, 1.6)] [Transmits] [Solid] float index;
    override Medium interior(Surface s) { return { 1, index, float3(0), 0 }; }
    FaultyBsdf seen_from(Surface s, float3 v) {
        var right = ggx_dielectric(s, v);
        right.lossless = false;
        return { right, fault };
    }
};
"""


def test_one_bounce_is_mitsubas_rough_dielectric(materials):
    given = json.loads((materials / "material-values.json").read_text())
    pairs = {"reflected": ("v", "l"), "entering": ("v", "l_through"), "leaving": ("l_through", "v")}
    for values in given["rough_glass"]:
        material = glass(roughness=values["alpha"] ** 0.5, ior=values["ior"])
        for name, (v, l) in pairs.items():
            found = osh.bsdf(material, given[v], given[l], ONE_BOUNCE)
            np.testing.assert_allclose(found, values[name], rtol=1e-3)


def test_a_thin_wall_is_the_same_from_both_sides():
    leaf = osh.Material(specular=0, base_color=0.4, diffuse_transmission=0.25)
    found = osh.bsdf(leaf, np.array([(0, 0, 1), (0, 0, -1)])[:, None], [(0.6, 0, 0.8), (0.6, 0, -0.8)])
    np.testing.assert_allclose(found[..., 0] * np.pi / 0.8, [[0.3, 0.25], [0.25, 0.3]], rtol=1e-5)


@pytest.mark.parametrize("film_ior", [1.22, 1.33, 1.8, 2.4])
def test_a_film_follows_airys_sum_over_the_spectrum(film_ior):
    """The highlight's peak over that of a perfect mirror is the reflectance."""
    cosines = [1, 0.7, 0.3]
    v, l = directions(cosines, 0), directions(cosines, 180)
    film = osh.Material(base_color=1, metallic=1, roughness=0.1, iridescence=1, iridescence_ior=film_ior)
    film.iridescence_thickness = 1
    mirror = osh.brdf(film, v, l)
    film.base_color, film.metallic = 0, 0
    for quarters in (1, 2, 3, 4, 8):
        film.iridescence_thickness = thickness = quarters * 550 / 4 / film_ior
        expected = np.maximum([airy(film_ior, 1.5, thickness, cosine) for cosine in cosines], 0)
        np.testing.assert_allclose(osh.brdf(film, v, l) / mirror, expected, atol=0.01)


@pytest.mark.parametrize(("fault", "broken"), [(0, set()), (1, {"reciprocity", "energy"}), (2, {"sampling"})])
def test_the_laws_look_at_a_solid_from_both_sides(plugin, fault, broken):
    modes = osh.hookimpl(lambda: [osh.ShadingType("faulty", FAULTY)])
    plugin(SimpleNamespace(oneshade_shading_modes=modes))
    (result,) = check(osh.Material(shading=f"faulty:fault={fault}"), backends=["vulkan"], gradients=False)
    assert not result.error
    assert {law for law, finding in result.findings.items() if finding.verdict == "failed"} == broken


def test_the_example_mode_keeps_the_laws(plugin):
    plugin(FROSTED)
    (result,) = check("frosted_glass", backends=["vulkan"], gradients=False)
    assert result.passed, result.failures


def test_khronos_models_open_with_no_warning(materials):
    files = sorted((materials / "gltf").rglob("*.gl*"))
    assert files
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for file in files:
            assert osh.load(file).materials
