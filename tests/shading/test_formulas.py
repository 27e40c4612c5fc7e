"""Each term and mode against its float64 twin, and against itself on other backends and drivers.

The terms' twins are the papers' formulas. A mode must also map metallic and roughness to its paper's
parameters. No paper says how, so the constants marked "ours" below are conventions of docs/models.md: the
tests show that the shaders keep to them, not that they are right.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy import pi

from oneshade.conformance.targets import swiftshader
from shading import twins
from shading.survey import (
    COLOR,
    GOLD,
    METALLIC,
    MODES,
    ROUGHNESS,
    SIGMA,
    TERMS,
    WIDTHS,
    C,
    H,
    L,
    V,
    assert_close,
)

pytestmark = pytest.mark.slow

RHO = np.array(COLOR)
# With an axis for the colour channels.
EYE, LIGHT, HALF, COSINE = V[:, None], L[:, None], H[:, None], C[:, None]
MU_V, MU_L = V[:, 2:], L[:, 2:]

GLASS_F0 = 0.04  # glTF's, for an index of refraction of 1.5.
PHONG_DIELECTRIC_KS = 0.15  # Ours: the strength of a Phong mode's highlight on what is not metal.
BLINN_OVER_PHONG = 4  # Ours, from the usual rule of thumb: the ratio of exponents whose lobes are as wide.
LEAST_EXPONENT = 1  # Ours.
SHARPEN_FROM, SHARPEN_TO = 0.35, 0.65  # Ours: the smoothstep of `metallic_sharpen`.


def term_twin(role, name, alpha):
    match role, name:
        case "distribution", _:
            return (twins.beckmann if name == "beckmann" else twins.ggx)(HALF, alpha)
        case "masking", _:
            return twins.masking(name, EYE, LIGHT, alpha)
        case "diffuse", _:
            return twins.diffuse(name, EYE, LIGHT, RHO, alpha[1] ** 0.5, SIGMA)
        case "fresnel", "schlick":
            return twins.schlick(RHO, COSINE)
        case "fresnel", "dielectric":
            return twins.fresnel((1 + RHO**0.5) / (1 - RHO**0.5), COSINE)
        case "fresnel", "conductor":
            return twins.fresnel(np.array(GOLD["eta"]) + 1j * np.array(GOLD["k"]), COSINE)
        case "multiscatter", _:  # The gain and the tint, where F is 0.5 and the albedo is C.
            gain = 1 + (name == "turquin") * 0.5 * (1 / C - 1)
            return np.c_[gain, (name == "kulla_conty") * 0.25 * C / (1 - 0.5 * (1 - C)), 0 * C]
        case "coupling", _:  # Where the lobe's mean albedo is 0.3. The survey chose that, and the 0.5 above.
            return {
                "albedo_coupled": (1 - MU_V) * (1 - MU_L) / 0.7,
                "fresnel_mix": 1 - COSINE,
                "none": C[:, None] ** 0,
            }[name]


def mode_twin(name, r):
    """The BRDF times the cosine."""
    m, exponent = METALLIC, 2 / r**4 - 2  # Walter et al. 2007 give this exponent for a width of r².
    n, quarter = max(exponent, LEAST_EXPONENT), max(exponent / BLINN_OVER_PHONG, LEAST_EXPONENT)
    ks, f0 = (low + (RHO - low) * m for low in (PHONG_DIELECTRIC_KS, GLASS_F0))
    body = (1 - m) * (1 - ks) * RHO / pi  # Ours: the body fades as the surface turns to metal.
    # The power of a cosine magnifies what float32 left of the directions' lengths.
    v, l = twins.unit(EYE), twins.unit(LIGHT)
    match name:
        case "unlit":
            return 0 * MU_L
        case "lambert":
            return RHO / pi * MU_L
        case "phong":
            return (body + ks * twins.phong(v, l, quarter)) * MU_L
        case "blinn_phong":
            return (body + ks * twins.blinn(EYE, LIGHT, n)) * MU_L
        case "ashikhmin_shirley":
            diffuse = twins.diffuse("ashikhmin_shirley_diffuse", v, l, (1 - m) * RHO, r, 0)
            return (diffuse + twins.ashikhmin_shirley(EYE, LIGHT, n, n, f0)) * MU_L
        # The legacy modes are ours throughout: they imitate fixed-function pipelines, with ks = metallic.
        case "legacy_lambert":
            return RHO * MU_L
        case "legacy_phong":
            return RHO * MU_L + m * (n + 2) / 2 * np.maximum(twins.dot(v * [-1, -1, 1], l), 0) ** n
        case "legacy_blinn_phong":
            power = BLINN_OVER_PHONG * n
            return RHO * MU_L + m * (power + 8) / 8 * twins.unit(EYE + LIGHT)[..., 2] ** power
        case "gltf":
            t = (m - SHARPEN_FROM) / (SHARPEN_TO - SHARPEN_FROM)
            m, c = t * t * (3 - 2 * t), twins.half_cosine(EYE, LIGHT)
            lobe, glass = twins.ggx_lobe(EYE, LIGHT, (r * r, r * r)), twins.schlick(GLASS_F0, c)
            dielectric = glass * lobe + (1 - glass) * RHO / pi * MU_L
            return (1 - m) * dielectric + m * twins.schlick(RHO, c) * lobe


@pytest.mark.parametrize("key", TERMS)
def test_terms_follow_their_papers(survey_on, backend, key):
    assert_close(survey_on(backend)[key], np.stack([term_twin(*key.split("/"), alpha) for alpha in WIDTHS]))


def test_the_lobes_of_the_layers_follow_their_papers(survey_on, backend):
    values, widths = survey_on(backend), [alpha for _, alpha in WIDTHS]
    assert_close(values["ggx_lobe"], np.stack([twins.ggx_lobe(EYE, LIGHT, (a, a)) for a in widths]))
    assert_close(values["sheen"], np.stack([twins.sheen_lobe(EYE, LIGHT, a**0.5) for a in widths]))


@pytest.mark.parametrize("name", [name for name in MODES if name not in ("cook_torrance", "tabled")])
def test_modes_follow_their_papers_and_our_conventions(survey_on, backend, name):
    assert_close(survey_on(backend)[name], np.stack([mode_twin(name, r) for r in ROUGHNESS]))


def test_backends_agree(survey_on):
    for name, values in survey_on("vulkan").items():
        assert_close(survey_on("webgpu")[name], values, name)


def test_drivers_agree(survey_on, tmp_path):
    """Two backends on one driver share its arithmetic. SwiftShader has its own."""
    drivers = swiftshader()
    assert drivers, "Chromium's SwiftShader is not installed"
    ours = survey_on("vulkan")
    environment = os.environ | {"VK_ICD_FILENAMES": drivers[0], "VK_DRIVER_FILES": drivers[0]}
    command = [sys.executable, "-m", "shading.survey", tmp_path / "values.npz"]
    subprocess.run(command, env=environment, cwd=Path(__file__).parents[1], check=True)
    theirs = np.load(tmp_path / "values.npz")
    assert "SwiftShader" in str(theirs["adapter"])
    for name, values in ours.items():
        # Each device integrates its own albedo tables, and SwiftShader's sines are good only to 2e-4.
        assert_close(theirs[name], values, name, 2e-4 if name == "tabled" else 1e-4)
