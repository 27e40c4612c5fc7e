"""What each shading mode and term costs in a frame, and one formula on the device beside NumPy."""

import numpy as np
import pytest

import oneshade as osh
from oneshade import registry
from oneshade.physics import directions

BACKENDS = ("vulkan", "webgpu")
COUNTS = (100, 1_000_000, 10_000_000)
GOLD, ROUGHNESS = np.float32([1.0, 0.77, 0.34]), 0.4

METAL = osh.Function(
    """
    float3 metal(float3 v, float3 l, float3 f0, float alpha)
    {
        return DV_GGX(v, l, alpha) * l.z * (f0 + (1 - f0) * pow5(1 - 0.5 * length(v + l)));
    }
    """,
    "metal",
)

MODES = {f"mode/{name}": (name, {}) for name in registry.shading_modes}
TERMS = {
    f"{role}/{name}": ("cook_torrance", {role: name})
    for role in registry.shading_modes["cook_torrance"].terms
    for name in registry.term_names(role)
}


@pytest.fixture(scope="module", params=BACKENDS)
def renderer(request):
    with osh.Renderer(request.param, size=(1280, 720), pipeline="forward", antialias=1) as opened:
        yield opened


@pytest.fixture(scope="module")
def scene():
    """Every pixel is shaded once, under four lights."""
    lights = [osh.PointLight((x, y, 3), intensity=5) for x in (-2, 2) for y in (-2, 2)]
    filled = osh.Scene(camera=osh.Camera.look_at((0, 0, 2), (0, 0, 0), yfov=30), lights=lights)
    filled.add(osh.Mesh.sphere(), osh.Material("pbr", base_color=GOLD, metallic=0.5, roughness=ROUGHNESS))
    return filled


@pytest.mark.parametrize("model", MODES | TERMS)
def test_frame(benchmark, renderer, scene, model):
    """A term's cost is its frame's, less that of mode/cook_torrance."""
    name, terms = (MODES | TERMS)[model]
    renderer.configure(shading=osh.Shading(name, **terms))
    benchmark.group = f"frame on {renderer.adapter.backend}"
    frame = benchmark.pedantic(renderer.render, (scene,), rounds=7, warmup_rounds=2)
    assert frame.color[..., 3].min() == 255


def numpy_metal(v, l):
    """One bounce of height-correlated GGX with Schlick's Fresnel term, in float32."""
    alpha2 = ROUGHNESS**4
    h = v + l
    length2 = np.einsum("ij,ij->i", h, h)
    mu_v, mu_l = v[:, 2], l[:, 2]
    d = alpha2 / (np.pi * np.square(1 + (alpha2 - 1) * np.square(h[:, 2]) / length2))
    reach_v, reach_l = (np.sqrt(alpha2 + (1 - alpha2) * np.square(mu)) for mu in (mu_v, mu_l))
    lobe = d * 0.5 * mu_l / (mu_l * reach_v + mu_v * reach_l)
    away = 1 - 0.5 * np.sqrt(length2)
    return lobe[:, None] * (GOLD + (1 - GOLD) * (np.square(np.square(away)) * away)[:, None])


@pytest.fixture(scope="module", params=COUNTS)
def pairs(request):
    random, shape = np.random.default_rng(0), (2, request.param)
    return tuple(directions(random.uniform(0.01, 1, shape), random.uniform(0, 360, shape)).astype(np.float32))


def measure(benchmark, function, v, l):
    benchmark.group = f"brdf on {len(v)} directions"
    return benchmark.pedantic(function, (v, l), rounds=7 if len(v) > 1000 else 300, warmup_rounds=1)


def test_numpy(benchmark, pairs):
    assert measure(benchmark, numpy_metal, *pairs).dtype == np.float32


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_same_metal_as_a_function(benchmark, pairs, backend):
    found = measure(benchmark, lambda v, l: METAL(v, l, GOLD, ROUGHNESS**2, backend=backend), *pairs)
    np.testing.assert_allclose(found[-1000:], numpy_metal(*(each[-1000:] for each in pairs)), rtol=1e-3)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_same_metal(benchmark, pairs, backend):
    mode = "cook_torrance:multiscatter=none"
    metal = osh.Material("pbr", base_color=GOLD, metallic=1, roughness=ROUGHNESS, shading=mode)
    found = measure(benchmark, lambda v, l: osh.brdf(metal, v, l, backend=backend), *pairs)
    np.testing.assert_allclose(found[-1000:], numpy_metal(*(each[-1000:] for each in pairs)), rtol=1e-3)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_whole_default_brdf(benchmark, pairs, backend):
    material = osh.Material("pbr", base_color=GOLD, metallic=0.5, roughness=ROUGHNESS)
    assert measure(benchmark, lambda v, l: osh.brdf(material, v, l, backend=backend), *pairs).min() > 0
