"""Published pages in real Chromium, held to `render` of the same state."""

import base64
import io
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

import oneshade as osh
from oneshade.cli import main
from oneshade.scene import Lens

pytestmark = pytest.mark.slow

SIZE = 320, 240
EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = "</script><img src=x onerror=document.title='run'>"
MATTE = """analytic
::begin parameters
float gain 0 1 0.5
::end parameters
::begin shader
vec3 BRDF(vec3 L, vec3 V, vec3 N, vec3 X, vec3 Y) { return vec3(0.3125 * gain); }
::end shader"""
ECHO = """
import oneshade;
struct Echo : IPixelPass
{
    Image radiance;
    [Previous("radiance")] Image last;
    float4 shade(Pixel p) { return radiance[p.xy] + float4(0.5 * last[p.xy].rgb, 0); }
};"""


def still_life():
    """Solid glass, a thin shell and two panes, which hide each other in another order from each side."""
    sun = osh.DirectionalLight(direction=(-1, -2, -0.5), intensity=2, shadows=True)
    scene = osh.Scene(lights=[sun])
    ball, pane = osh.Mesh.sphere(0.5, 16), osh.Mesh.box((1, 1, 0.02))
    for mesh, place, parameters in [
        (osh.Mesh.box((0.6, 1.2, 0.6)), (0, 0.6, 0), {"name": MARKUP, "base_color": (0.8, 0.3, 0.1)}),
        (ball, (-1, 0.5, 0.6), {"transmission": 1, "thickness": 1, "roughness": 0.1}),
        (ball, (-1, 0.5, -0.7), {"transmission": 1, "base_color": (0.6, 1, 0.7), "double_sided": True}),
        (pane, (1, 0.5, 0.5), {"base_color": (1, 0, 0), "opacity": 0.8}),
        (pane, (1, 0.5, -0.3), {"base_color": (0, 0, 1), "opacity": 0.8}),
    ]:
        scene.add(mesh, osh.Material(**parameters), osh.transform(place))
    scene.options.update(size=SIZE, antialias=1, background="white", passes=["bloom"])
    return scene


def canvas_of(page):
    url = page.evaluate("document.querySelector('canvas').toDataURL()")
    return np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))), int)


def camera_of(state):
    pose, lens, near, far = (state["camera"][name] for name in ("pose", "lens", "near", "far"))
    return osh.Camera(np.array(pose), Lens(*lens), near, far)


def share_apart(a, b):
    return (abs(a - b).max(2) > 8).mean()


def assert_is_rendered(page, scene, render, before=None):
    """Two drivers differ at a few edges. A change must move many more pixels, or it proves nothing."""
    state, edited = page.evaluate("oneshade.get()"), scene.copy()
    for index, material in enumerate(edited.materials):
        material.update(**state["values"].get(str(index), {}))
    edited.camera, shown = camera_of(state), canvas_of(page)
    assert share_apart(shown, render(edited, **scene.options | {"size": state["size"]}).color) < 0.005
    assert before is None or share_apart(shown, before) > 0.02
    return shown


def opened(open_page, scene, path, window=SIZE):
    osh.publish(scene, path)
    page = open_page(path, width=window[0], height=window[1])
    assert page.get_attribute("html", "data-verdict") == "match", page.inner_text("#verdict")
    return page


def test_glass_shadows_and_a_pass_follow_orbits_and_sliders(open_page, render_with, tmp_path):
    scene, render = still_life(), render_with()
    page = opened(open_page, scene, tmp_path / "page.html")
    shown = first = assert_is_rendered(page, scene, render)
    page.mouse.move(200, 80)
    page.mouse.down()
    page.mouse.move(0, 95)
    page.mouse.up()
    assert page.evaluate("oneshade.get()")["orbit"]["turn"] == pytest.approx([500 / 3, 12.5])
    shown = assert_is_rendered(page, scene, render, shown)
    page.evaluate("oneshade.set({orbit: {turn: [-100, 30], zoom: 1.3, pivot: [0.3, 0, 0]}})")
    shown = assert_is_rendered(page, scene, render, shown)

    # Both change what the shadow maps hold.
    page.evaluate("oneshade.set({values: {2: {base_color: [1, 0, 0]}, 3: {opacity: 0.1}}})")
    shown = assert_is_rendered(page, scene, render, shown)
    page.get_by_text("Materials").click()
    page.get_by_label("base color B").press("End")
    assert page.evaluate("oneshade.get()")["values"]["0"]["base_color"] == pytest.approx([0.8, 0.3, 1])
    assert_is_rendered(page, scene, render, shown)

    page.get_by_text("Reset").click()
    page.evaluate("oneshade.get()")
    assert (canvas_of(page) == first).all()
    assert page.locator("option").first.text_content() == MARKUP
    assert page.title() == "oneshade"


LENSES = {
    "orthographic": osh.Camera.orthographic((1001, 1, 3), (1000, 0, 0), height=2.5),
    "shifted": osh.Camera.from_opencv(
        [[200, 10, 100], [0, 220, 90], [0, 0, 1]], [[1, 0, 0, -1000], [0, -1, 0, 0], [0, 0, -1, 4]], SIZE
    ),
}


@pytest.mark.parametrize("lens", LENSES)
def test_any_lens_is_moved_by_touch_and_fits_any_window(open_page, render_with, tmp_path, lens):
    scene = osh.Scene(camera=LENSES[lens], lights=[osh.DirectionalLight(direction=(-1, -2, -3), intensity=3)])
    for x in (999.4, 1000.6):
        scene.add(osh.Mesh.box(), osh.Material(base_color=(0.2, 0.4, 0.8)), osh.transform((x, 0, 0)))
    samples = 4 if lens == "shifted" else 1
    scene.options.update(size=SIZE, background="white", pipeline="deferred", antialias=samples)
    page, render = opened(open_page, scene, tmp_path / "page.html"), render_with()
    assert np.allclose(camera_of(page.evaluate("oneshade.get()")).pose, scene.camera.pose, atol=1e-4)
    shown = assert_is_rendered(page, scene, render)

    touch = page.context.new_cdp_session(page)
    for kind, places in (("Start", (100, 140)), ("Move", (100, 160)), ("End", ())):
        points = [{"x": x, "y": 70, "id": index} for index, x in enumerate(places)]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    orbit = page.evaluate("oneshade.get()")["orbit"]
    assert (orbit["zoom"], orbit["turn"]) == (pytest.approx(40 / 60), [0, 0])
    assert orbit["pivot"][0] < 0
    page.evaluate("oneshade.set({orbit: {turn: [150, 20]}, values: {0: {base_color: [1, 0, 0]}}})")
    assert_is_rendered(page, scene, render, shown)

    page.get_by_text("Reset").click()
    for width, height in ((390, 700), (801, 333), (1280, 720)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(f"() => document.querySelector('canvas').width == {width}")
        shown = assert_is_rendered(page, scene, render)
        assert shown.shape[:2] == (height, width)
        assert (shown[:, [0, -1]] == 255).all()  # The model is not cut off.


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    """A scene with a BRDF from a file and passes that have a past, and its page."""
    folder, plugins = tmp_path_factory.mktemp("box"), {"secret.brdf": MATTE, "echo.slang": ECHO}
    for name, text in plugins.items():
        (folder / name).write_text(text)
    added = [osh.register(each) for each in (EXAMPLES / "accumulate.py", *folder.iterdir())]
    scene = osh.Scene(lights=[osh.DirectionalLight(direction=(-1, -2, -3), intensity=3)])
    scene.add(osh.Mesh.box(), osh.Material(shading="secret"))
    scene.options.update(size=SIZE, antialias=1, background="white", passes=["accumulate", "echo"])
    yield scene, osh.publish(scene, folder / "page.html").path
    for each in added:
        osh.unregister(each)


def test_each_picture_is_a_first_one_and_none_is_drawn_unasked(box, open_page, render_with):
    scene, page = box[0], open_page(box[1], *SIZE)
    assert page.get_attribute("html", "data-verdict") == "match"
    assert page.evaluate("oneshade.get()")["values"]["0.shading"] == {"gain": 0.5}
    assert "secret" not in page.content()
    first = canvas_of(page)
    page.locator("canvas").press("ArrowLeft")
    assert_is_rendered(page, scene, render_with(), first)

    page.evaluate("() => { window.submits = 0; GPUQueue.prototype.submit = () => submits++; }")
    page.mouse.move(100, 100)
    page.wait_for_timeout(300)
    assert page.evaluate("submits") == 0


def test_a_fault_is_a_mismatch_and_no_webgpu_shows_the_picture(box, open_page, tmp_path):
    page = open_page(box[1], width=390, webgpu=False)
    assert page.get_attribute("html", "data-verdict") == "unsupported"
    assert "WebGPU" in page.inner_text("#verdict")
    assert page.locator("img").is_visible()
    assert page.evaluate("document.querySelector('img').naturalWidth") == SIZE[0]

    text, path = box[1].read_text(), tmp_path / "faulty.html"
    assert "0.3125f" in text
    path.write_text(text.replace("0.3125f", "0.25f"))
    assert open_page(path, width=390).get_attribute("html", "data-verdict") == "mismatch"


def test_maps_that_lavapipe_filters_darker_are_a_match(open_page, tmp_path):
    noise = osh.Texture(osh.Image(np.random.default_rng(0).integers(225, 256, (512, 512, 3), np.uint8)))
    scene = osh.Scene(environment=osh.Environment.uniform())
    scene.add(osh.Mesh.plane(2), osh.Material(base_color_map=noise, occlusion_map=noise, shading="lambert"))
    scene.options.update(size=(96, 64), antialias=1, anisotropy=1, tonemap="none")
    opened(open_page, scene, tmp_path / "page.html")


def test_a_page_is_small_nameless_and_like_the_browser_backend(assets, plugin, open_page, tmp_path):
    model, sky = assets / "gltf/WaterBottle/WaterBottle.gltf", assets / "env/spruit_sunrise_1k_HDR.hdr"
    path = tmp_path / "page.html"
    plugin(EXAMPLES / "minnaert.py")
    options = ["--environment", str(sky), "--shading", "minnaert", "--size", "160x160"]
    options += ["--antialias", "1", "--anisotropy", "1"]  # SwiftShader compiles those far sooner.
    done = CliRunner().invoke(main, ["publish", str(model), "-o", str(path), *options])
    assert done.exit_code == 0, done.output
    assert "a new table: " in done.output
    assert (
        path.stat().st_size <= 1.5 * sum(each.stat().st_size for each in (sky, *model.parent.iterdir())) + 1e6
    )
    for name in (str(assets), str(EXAMPLES.parent), model.name, sky.stem):
        assert name not in path.read_text()
    page, scene = open_page(path, width=160, height=160), osh.load(model)
    assert page.get_attribute("html", "data-verdict") == "match"
    scene.environment = osh.Environment.load(sky)
    with osh.Renderer("browser", size=(160, 160), shading="minnaert", antialias=1, anisotropy=1) as renderer:
        frame = renderer.render(scene)
    assert abs(canvas_of(page) - frame.color).max() <= 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--pipeline path", "path pipeline cannot be published"),
        ("--frames 10", "animation cannot be published"),
        ("--outputs depth", "only color"),
        ("-o page.png", "must end in .html"),
    ],
)
def test_what_a_page_cannot_do_is_refused(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(main, ["publish", "sphere", *arguments.split()])
    assert (done.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert cause in done.output
