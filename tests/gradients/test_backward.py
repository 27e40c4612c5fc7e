"""`Renderer.backward`, against closed forms and against differences of rendered pictures."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import oneshade as osh
from drivers import FIVE
from gradients.scenes import ball, noise, painted, within
from oneshade.gradients import sums
from oneshade.testing import assert_conforms

pytestmark = pytest.mark.slow

# It has no attributes of autodiff. Its loop is longer than a derivative first makes room for.
SERIES = """
struct Series : IBrdf {
    [Param(0.9, 0, 1)] float ratio;
    [Param(40, 0, 5000)] float terms;
    Table1D ramp;
    float3 eval(Surface s, float3 v, float3 l) {
        var sum = 0.0;
        for (int i = 0; i < int(terms); i++) sum = 1 + ratio * sum;
        return 0.02 * sum * smoothstep(0, 2 * s.roughness, l.z) * ramp.sample(l.z * ratio).rgb;
    }
};
"""
ODD = """
struct Odd : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) { return turned(s.base_color, v, l) * l.z; }
    float3 turned(float3 color, float3 v, float3 l) { return faceforward(color, -v, l); }
};
"""
STEEP = """
struct Steep : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) { return sin(1e30 * s.base_color); }
};
"""


def modes(**sources):
    offered = [osh.ShadingType(name, source) for name, source in sources.items()]
    return SimpleNamespace(oneshade_shading_modes=osh.hookimpl(lambda: offered))


@pytest.mark.parametrize("lux", [1e-12, 3, 1e12])
def test_a_matte_wall_has_the_gradients_of_lamberts_law(renderer, lux):
    """Each texel covers 6 by 6 pixels, whose radiance is its colour times the irradiance over π."""
    texels, weights = noise(8, 8, 3), noise(48, 48, 3, low=-1)
    paint = osh.Material(shading="lambert", base_color_map=osh.Texture(texels, magnify="nearest"))
    scene, sun = osh.Scene(), osh.DirectionalLight(direction=(0, -1, 0), intensity=lux)
    scene.add(osh.Mesh.plane(2), paint)
    scene.lights.append(sun)
    camera = osh.Camera.orthographic((0, 1, 0), (0, 0, 0), up=(0, 0, -1), height=2)
    wrt = [(paint, "base_color_map"), (paint, "base_color"), (sun, "intensity")]

    d_texels, d_color, d_intensity = renderer.backward(scene, weights, wrt, camera)

    blocks = weights.reshape(8, 6, 8, 6, 3).sum((1, 3)) / np.pi
    np.testing.assert_allclose(d_texels / lux, blocks, atol=1e-4)
    np.testing.assert_allclose(d_color / lux, (blocks * texels).sum((0, 1)), rtol=2e-3)  # Texels are float16.
    assert d_intensity == pytest.approx((blocks * texels).sum(), rel=2e-3)


def test_every_kind_of_parameter_of_a_lit_scene(errors):
    """The clear coat is off. The floor is partly hidden and in shadow, and the sky is seen."""
    packed = osh.Image(noise(8, 8, 3))
    paint = osh.Material(
        base_color=(0.8, 0.5, 0.3),
        roughness_map=packed,
        metallic_map=packed,
        normal_map=noise(8, 8, 3, low=0.35, high=0.65) + np.array([0, 0, 0.4]),
        clearcoat_roughness=0.3,
        base_color_map=noise(4, 4, 3),  # It is not asked about.
    )
    scene, floor = ball(paint), osh.Material(shading="lambert", base_color=0.5)
    scene.add(osh.Mesh.plane(4), floor, transform=osh.transform((0, -1, 0)))
    sun, sky = scene.lights[0], osh.HemisphereLight(sky=(0.2, 0.3, 0.4))
    sun.shadows, scene.environment = True, osh.Environment(noise(8, 16, 3), intensity=0.5)
    scene.lights.append(sky)
    wrt = [
        (paint, name) for name in ("base_color", "roughness_map", "metallic_map", "normal_map", "clearcoat")
    ]
    wrt += [
        (floor, "base_color"),
        (sun, "color"),
        (sun, "intensity"),
        (sky, "ground"),
        (scene.environment, "intensity"),
        (scene.environment, "image"),
    ]
    within(0.03, errors(scene, wrt, step=0.004, background="environment"))


@pytest.mark.parametrize(("anisotropy", "wrap"), [(16, ("mirror", "repeat")), (1, "clamp")])
def test_texels_get_the_shares_that_the_filter_gave_them(errors, anisotropy, wrap):
    """A floor at a slant reads every mip of an image whose sides are odd. Some of it is cut out."""
    texels = np.dstack([noise(45, 90, 3), np.arange(90) * np.ones((45, 1)) > 20])
    image = osh.Texture(texels, wrap=wrap, scale=2.5, offset=(-0.7, -0.8))
    paint = osh.Material("unlit", base_color_map=image, alpha_mode="mask")
    scene = osh.Scene(camera=osh.Camera.look_at((0.3, 0.5, 2), (0, 0, 0)))
    scene.add(osh.Mesh.plane(4), paint)
    within(0.03, errors(scene, [(paint, "base_color_map")], anisotropy=anisotropy, antialias=4))


def test_each_sample_of_a_surface_or_the_sky_counts_once(backend):
    """In a white furnace every pixel is as bright as the environment."""
    scene = ball(osh.Material(shading="lambert"))
    scene.lights, scene.environment = [], osh.Environment.uniform(1)
    with osh.Renderer(backend, size=(32, 32), background="environment") as renderer:
        wrt = [(scene.environment, "intensity"), (scene.environment, "image")]
        d_intensity, d_image = renderer.backward(scene, np.ones((32, 32, 3)), wrt)
    assert d_intensity == pytest.approx(32 * 32 * 3, rel=1e-5)
    np.testing.assert_allclose(d_image, np.full((1, 1, 3), 32 * 32), rtol=1e-5)


def test_a_hidden_surface_gets_nothing(renderer):
    scene, wrt = painted()
    hidden = wrt[0][0].copy()
    scene.add(osh.Mesh.sphere(0.5, 24), hidden)
    seen, _, unseen, _ = renderer.backward(
        scene, noise(48, 48, 3), [*wrt, *((hidden, name) for _, name in wrt)]
    )
    assert seen.any() and not unseen.any()


def test_sums_repeat_exactly_and_in_any_number_of_passes(renderer, monkeypatch):
    (scene, wrt), weights = painted(), noise(48, 48, 3)
    picture, first = renderer.render(scene).radiance, renderer.backward(scene, weights, wrt)
    monkeypatch.setattr(sums, "_MOST_SUMS", 500)
    for expected, found in zip(first, renderer.backward(scene, weights, wrt), strict=True):
        np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(renderer.render(scene).radiance, picture)


def test_targets_agree():
    def gradients(backend):
        with osh.Renderer(backend, size=(48, 48), outputs="radiance") as renderer:
            scene, wrt = painted()
            texels, roughness = renderer.backward(scene, noise(48, 48, 3), wrt)
        return texels / texels.max(), texels.sum(), roughness

    # SwiftShader's coarser grid of sub-pixels moves a few samples from one triangle to the next.
    assert_conforms(gradients, backends=FIVE, rtol=0.01, atol=0.01)


def test_a_plugin_needs_no_attributes(errors, plugin, renderer):
    plugin(modes(series=SERIES))
    paint = osh.Material(shading=osh.Shading("series", ramp=np.linspace(0.2, 1, 5)))
    scene = ball(paint)
    within(0.01, errors(scene, [(paint, "roughness"), (paint.shading, "ratio"), (paint, "ramp")], step=0.002))


def test_what_slang_cannot_differentiate_is_named(plugin, renderer):
    plugin(modes(odd=ODD))
    paint = osh.Material(shading="odd")
    with pytest.raises(osh.ShaderError, match=r"cannot differentiate Odd\.turned.*faceforward"):
        renderer.backward(ball(paint), noise(48, 48, 3), [(paint, "base_color")])


def test_a_gradient_that_is_not_finite_is_an_error(plugin, renderer):
    plugin(modes(steep=STEEP))
    paint = osh.Material(shading="steep")
    with pytest.raises(osh.Error, match="gradient of base_color is not finite"):
        renderer.backward(ball(paint), np.full((48, 48, 3), 1e20), [(paint, "base_color")])


def test_a_number_that_an_albedo_table_is_made_from(errors):
    mode = osh.Shading("cook_torrance", distribution="ggx_anisotropic", anisotropy=0.5)
    scene = ball(osh.Material(shading=mode, metallic=1))
    within(0.03, errors(scene, [(mode, "anisotropy")], step=0.03))


def test_more_lights_than_are_unrolled(errors):
    paint = osh.Material(shading="lambert", base_color=0.5)
    scene = ball(paint)
    scene.lights += [osh.PointLight(position=(x, 1, 2), range=5) for x in np.linspace(-2, 2, 20)]
    scene.lights.append(osh.SpotLight(position=(0, 0, 3), outer_angle=15, intensity=5))
    wrt = [(paint, "base_color"), (scene.lights[12], "color"), (scene.lights[-1], "outer_angle")]
    wrt += [(scene.lights[5], "position"), (scene.lights[-1], "direction"), (scene.lights[0], "direction")]
    within(0.03, errors(scene, wrt))


def test_a_light_with_a_size(errors):
    paint = osh.Material(base_color=0.5, roughness=0.4)
    scene = ball(paint)
    scene.lights[:] = [
        osh.RectLight(position=(0, 2, 2), direction=(0, -1, -1), size=(1, 0.5), intensity=10, shadows=True)
    ]
    wrt = [(scene.lights[0], name) for name in ("intensity", "position", "direction")]
    within(0.03, errors(scene, [(paint, "roughness"), *wrt]))


def test_what_is_out_of_scope_is_refused(renderer):
    scene, wrt = painted()
    paint, sun, weights = wrt[0][0], scene.lights[0], noise(48, 48, 3)
    for pair, message in (
        ((sun, "angle"), "its size and its reach are out of scope"),
        ((scene.environment, "image"), "The default studio is"),
        ((osh.Mesh.sphere(), "positions"), "geometry is out of scope"),
        ((paint, "opacity"), "visibility is out of scope"),
        ((paint, "transmission"), "comes through is out of scope"),
        ((paint, "rougness"), "Did you mean 'roughness'"),
        ((paint, "normal_map"), "Give it an image first"),
        ((osh.Material(), "roughness"), "shades nothing in this scene"),
        ((osh.PointLight(), "color"), "not in this scene"),
        ("roughness", "pairs of an owner and a name"),
        (wrt[1], "twice"),
    ):
        with pytest.raises(osh.Error, match=message):
            renderer.backward(scene, weights, [*wrt, pair])
    for wrong, message in ((weights[1:], r"shape \(48, 48, 3\)"), (weights * np.nan, "NaN")):
        with pytest.raises(osh.Error, match=f"d_radiance .*{message}"):
            renderer.backward(scene, wrong, wrt)
    for options, message in (
        ({"pipeline": "path"}, "indirect light is out of scope"),
        ({"passes": "bloom"}, "bloom"),
    ):
        scene.options = options
        with pytest.raises(osh.Error, match=message):
            renderer.backward(scene, weights, wrt)
    scene.options, paint.opacity = {}, 0.5
    with pytest.raises(osh.Error, match="blended"):
        renderer.backward(scene, weights, wrt)


def test_the_many_tables_of_a_measured_material_are_refused(renderer):
    paint = osh.Material("measured", colors=np.ones((2, 2, 2, 3)))
    with pytest.raises(osh.Error, match="more than 6 tables"):
        renderer.backward(ball(paint), noise(48, 48, 3), [(paint, "colors")])


def test_oneshade_does_not_import_torch():
    script = "import sys, oneshade as osh; osh.fit, osh.Renderer; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_network_drives_a_material(renderer):
    torch = pytest.importorskip("torch")
    from oneshade.torch import render

    scene, wrt = painted()
    wanted = torch.tensor(renderer.render(scene).radiance)
    logits = [torch.zeros(shape, requires_grad=True) for shape in ((16, 16, 3), ())]
    adam, losses = torch.optim.Adam(logits, 0.1), []
    for _ in range(60):
        adam.zero_grad()
        loss = (
            (
                render(renderer, scene, {pair: x.sigmoid() for pair, x in zip(wrt, logits, strict=True)})
                - wanted
            )
            .square()
            .sum()
        )
        loss.backward()
        adam.step()
        losses.append(loss.item())
    assert losses[-1] < 0.01 * losses[0]
    assert logits[1].sigmoid().item() == pytest.approx(0.4, abs=0.02)
