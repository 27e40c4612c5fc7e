"""Models whose loops take a thousand turns, of which lavapipe allows one thread about 65 in all."""

from types import SimpleNamespace

import numpy as np
import pytest

import oneshade as osh
from lighting.integrals import ball
from oneshade.physics import Probe, check, directions
from oneshade.physics.jacobian import jacobian
from oneshade.pipeline import bind

pytestmark = pytest.mark.slow

TAN = (0.8, 0.6, 0.4)
WIDTH = 32

# Both take `width` squared turns to multiply by 1, as a layer of a small network would.
LAYER = """float layer(float x, float width, Table1D weights) {
    var sum = 0.0;
    for (int i = 0; i < int(width); i++) {
        var unit_sum = 0.0;
        for (int j = 0; j < int(width); j++)
            unit_sum += weights.load(i + j).x * x;
        sum += max(unit_sum, 0);
    }
    return sum / square(floor(width));
}"""
NETWORK = """struct Network : IBrdf {
    [Param(32, 1, 64)] float width;
    [Param(0, 0, 0.2)] float gloss;
    Table1D weights;
    float3 eval(Surface s, float3 v, float3 l) {
        return (s.base_color.bgr * (1 - gloss) / PI + gloss * DV_GGX(v, l, 0.2)) * layer(l.z, width, weights);
    }
};"""
FACETS = """struct NetworkGgx : IDistribution {
    [Param(32, 1, 64)] float width;
    Table1D weights;
    float eval(float3 h, float2 alpha) { return layer(D_GGX(h, alpha), width, weights); }
};"""
BODY = """struct SummedBody : IDiffuse {
    [Param(1000, 1, 1000)] float turns;
    float3 eval(Surface s, float3 v, float3 l) {
        var sum = 0.0;
        for (int i = 0; i < int(turns); i++) sum += l.z / floor(turns);
        return s.base_color * sum / (PI * l.z);
    }
};"""


class Models:
    @osh.hookimpl
    def oneshade_shading_modes(self):
        return [osh.ShadingType("network", LAYER + NETWORK)]

    @osh.hookimpl
    def oneshade_terms(self):
        return [
            osh.TermType("network_ggx", LAYER + FACETS, role="distribution"),
            osh.TermType("summed_body", BODY, role="diffuse"),
        ]


@pytest.fixture(scope="module", autouse=True)
def models():
    registered = osh.register(Models())
    yield
    osh.unregister(registered)


@pytest.fixture
def render(render_with, backend):
    return render_with(backend, size=(6, 6), antialias=1, outputs=("radiance",))


def network(mapped=False, **options):
    color = {"base_color_map": osh.Texture(np.full((1, 1, 3), TAN, np.float32), srgb=False)}
    return osh.Material(**color if mapped else {"base_color": TAN}, shading=osh.Shading("network", **options))


@pytest.mark.parametrize("mapped", [False, True], ids=["table", "each pixel"])
def test_a_furnace_and_a_light_with_a_size_add_up(render, mapped):
    panel = osh.RectLight((0, 0, 3), direction=(0, 0, -1), size=(2, 2), intensity=1)
    scene = ball(network(mapped), height=0.01, environment=osh.Environment.uniform(1), lights=[panel])
    # The form factor of a square, from a point on its axis that is one side away.
    form_factor = 4 / np.pi * np.arctan(5**-0.5) * 5**-0.5
    np.testing.assert_allclose(
        render(scene).radiance[3, 3], np.multiply(TAN[::-1], 1 + form_factor), rtol=0.01
    )


def test_several_lights_with_a_size_give_what_they_do_without_loops(render):
    lights = [osh.RectLight((x, 1, 3), direction=(-x, -1, -3), size=(1, 1), intensity=5) for x in (-2, 0, 2)]
    looped, plain = (render(ball(network(width=n, gloss=0.2), lights=lights)).radiance for n in (WIDTH, 1))
    assert abs(looped - plain).sum() < 0.01 * plain.sum()


def test_a_diffuse_term_is_integrated_once_for_all_lights(render):
    lights = [osh.RectLight((x, 1, 3), direction=(-x, -1, -3), size=(1, 1), intensity=5) for x in (-2, 2)]
    materials = (osh.Material(shading=f"cook_torrance:diffuse={name}") for name in ("summed_body", "lambert"))
    scenes = (ball(each, lights=lights, environment=osh.Environment.uniform(1)) for each in materials)
    looped, plain = (render(scene).radiance for scene in scenes)
    np.testing.assert_allclose(looped, plain, rtol=0.005)


def test_a_term_gets_its_albedo_table(backend):
    """A white metal returns all light only if its table says how much one bounce loses."""
    mode = osh.Shading("cook_torrance", distribution="network_ggx", width=9)  # For 987 samples a cell.
    metal = osh.Material(metallic=1, roughness=0.8, shading=mode)
    np.testing.assert_allclose(osh.albedo(metal, directions([1, 0.3], 0), backend=backend), 1, atol=0.01)


def test_albedo_and_samples(backend):
    v = directions(0.6, 30)
    np.testing.assert_allclose(osh.albedo(network(), v, backend=backend), TAN[::-1], rtol=0.002)
    samples = osh.sample_brdf(network(), v, np.random.default_rng(0).random((8, 3)), backend=backend)
    np.testing.assert_allclose(samples.weight, np.tile(TAN[::-1], (8, 1)), rtol=0.001)


def test_the_result_of_a_loop_has_its_gradient(plugin, backend):
    source = """struct Summed : IBrdf {
        [Param(1000, 1, 1000)] float turns;
        float3 eval(Surface s, float3 v, float3 l) {
            float cosine = 0;
            for (int i = 0; i < int(turns); i++) cosine += l.z / floor(turns);
            return s.base_color * cosine / PI;
        }
    };"""
    plugin(SimpleNamespace(oneshade_shading_modes=osh.hookimpl(lambda: [osh.ShadingType("summed", source)])))
    bound = bind(osh.Material(shading="summed"))
    red = next(place for parameter, place in bound.places if parameter.name == "base_color")
    _, derivatives = jacobian(Probe([bound], backend), directions([1], 0), directions([0.6], 0), [red])
    np.testing.assert_allclose(derivatives.ravel(), (0.6 / np.pi, 0, 0), rtol=0.001)


def test_the_compiler_still_loses_the_result_of_a_loop():
    """It is one reason that the differentiator gives Slang no loop."""
    source = """[Differentiable] float3 scaled(float3 color) {
        float sum = 0;
        [MaxIters(4)] for (int i = 0; i < 4; i++) sum += color.g;
        return color * sum;
    }
    float by_red(float3 color) {
        var pair = diffPair(color);
        bwd_diff(scaled)(pair, float3(1, 0, 0));
        return pair.d.r;
    }"""
    assert osh.Function(source, "by_red")((1, 1, 1)) != 4


def test_the_laws_hold(backend):
    (result,) = check(network(gloss=0.1), backends=[backend])
    assert result.passed, result.failures
    assert {"energy", "sampling", "environment", "gradients"} <= result.findings.keys()
