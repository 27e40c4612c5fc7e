"""Pages that stand alone, in a real Chromium: `conform --page`, `--results`, and their texels."""

import base64
import io
import json
import re
import zlib

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

import oneshade as osh
from oneshade.cli import main
from oneshade.conformance import select
from oneshade.conformance.suite import SuitePage
from oneshade.device import Format, ReadTexture, Recording
from oneshade.images import encode_png
from oneshade.player import Capture, Page
from oneshade.render.device_scene.environment import packed_radiance
from oneshade.render.device_scene.maps import Textures

pytestmark = pytest.mark.slow

NAME = "</script><b>lit</b>"
PLUGIN = f'''
import numpy as np
import oneshade as osh

GLOW = """
import oneshade;
struct Glow : IBrdf
{{
    float3 eval(Surface s, float3 v, float3 l) {{ return s.base_color * 0.3125 * max(l.z, 0); }}
}};
"""

def ball():
    scene = osh.Scene(lights=[osh.DirectionalLight((-1, -2, -1), intensity=3, shadows=True)])
    scene.add(osh.Mesh.sphere(), osh.Material(name="/home/secret", shading="glow"))
    scene.add(osh.Mesh.plane(4), osh.Material(shading="glow", base_color=0.6))
    scene.options = {{"size": (96, 64), "outputs": ("radiance", "object_id")}}
    return scene

def floor():
    scene = osh.Scene(camera=osh.Camera.look_at((0, 1, 0)), lights=[osh.DirectionalLight((0, -1, 0))])
    scene.add(osh.Mesh.plane(4), osh.Material(shading="lambert", base_color=0.5))
    scene.options = {{"size": (24, 16)}}
    return [scene, scene]

@osh.hookimpl
def oneshade_shading_modes():
    return [osh.ShadingType("glow", GLOW)]

@osh.hookimpl
def oneshade_cases():
    yield osh.CaseType({NAME!r}, ball)
    yield osh.CaseType("floor", floor, answer=lambda: {{"radiance": 0.5 / np.pi}})
'''


def conform(*arguments):
    return CliRunner().invoke(main, ["conform", "--backend", "vulkan:lavapipe", *map(str, arguments)])


def contents(path):
    """All of a page's text, and its blobs inflated."""
    parts = re.split(r'<script type="application/octet-stream">(.*?)</script>', path.read_text("utf-8"))
    return "".join(parts[::2]).encode() + b"".join(zlib.decompress(base64.b64decode(p)) for p in parts[1::2])


def verdict(page):
    return page.get_attribute("html", "data-verdict")


def save_results(page, path):
    with page.expect_download() as download:
        page.click("button")
    download.value.save_as(path)
    return path


def edited(suite, old, new):
    text, path = suite.read_text("utf-8"), suite.with_name("edited.html")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")
    return path


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secret")
    (folder / "cases.py").write_text(PLUGIN)
    added = osh.register(folder / "cases.py")
    made = conform("--only", NAME, "--only", "floor", "--only", "path_glass", "--page", folder / "suite.html")
    assert made.exit_code == 0, made.output
    assert "Left out: path_glass (path traced)" in made.output
    yield folder / "suite.html"
    osh.unregister(added)


@pytest.fixture(scope="module")
def results(suite, open_page):
    page = open_page(suite, width=390)
    assert verdict(page) == "match", page.inner_text("body")
    assert all(each in page.inner_text("body") for each in (NAME, "2 passed", "SwiftShader", "path_glass"))
    return save_results(page, suite.with_name("results.json"))


def test_a_page_holds_nothing_of_its_authors_machine(suite):
    assert not re.search(rb"secret|cases\.py|llvmpipe|countOneBits", contents(suite))


def test_saved_results_are_one_more_target(results, tmp_path):
    judged = conform("--results", results, "--json", tmp_path / "a.json", "--report", tmp_path / "a.html")
    assert judged.exit_code == 0, judged.output
    assert "2 passed, 0 failed, on 2 targets and 2 drivers." in judged.output
    floor = json.loads((tmp_path / "a.json").read_text())["cases"][1]
    assert {c["kind"] for c in floor["checks"] if c["target"] == "page:swiftshader"} == {
        "across drivers",
        "answer",
    }
    assert floor["timings"][0]["frame"]["wall"] > 0


def test_a_gain_planted_in_the_wgsl_fails_in_the_page_and_in_python(suite, open_page, tmp_path):
    page = open_page(edited(suite, "0.3125f", f"{1.04 * 0.3125}f"), width=390)
    assert verdict(page) == "mismatch"
    assert NAME in page.inner_text("#failures") and "floor" in page.inner_text("#others")
    assert page.locator("#failures figure").count() == 3
    for width in 390, 800, 1280:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    judged = conform("--results", save_results(page, tmp_path / "dim.json"), "--only", NAME)
    assert judged.exit_code == 1 and "0 passed, 1 failed" in judged.output
    assert re.search(r"page:swiftshader against vulkan:lavapipe: bias: [34]\.", judged.output)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.3125f", "nonsense", "unresolved value 'nonsense'"),
        (
            "const play = ",
            "if (frames.length == 1) player.executor.device.destroy(); const play = ",
            "device was lost",
        ),
    ],
)
def test_a_failure_of_the_device_fails_one_case_with_its_message(
    suite, open_page, tmp_path, old, new, message
):
    page = open_page(edited(suite, old, new))
    assert verdict(page) == "mismatch"
    assert message in page.inner_text("#failures") and "floor" in page.inner_text("#others")
    assert message in save_results(page, tmp_path / "broken.json").read_text()


def test_without_webgpu_the_page_says_so(suite, open_page):
    page = open_page(suite, webgpu=False)
    assert verdict(page) == "unsupported" and "no WebGPU" in page.inner_text("#verdict")


def test_a_large_case_is_left_out_unless_it_is_named(suite, monkeypatch):
    monkeypatch.setattr("oneshade.conformance.suite._MOST_BYTES", 1000)
    page = SuitePage("vulkan", render=None, named=False)
    page.add("ball", select([NAME])[0])
    with pytest.raises(osh.Error, match=r"none of these cases: ball \(too large, unless --only names it\)"):
        page.html()


def deflated(count):
    return base64.b64encode(zlib.compress(bytes(count))).decode()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: json.dumps(file)[:-500], "is damaged"),
        (lambda file: "[" * 100_000, "is damaged"),
        (lambda file: file.update(format=2, cases=None), "in format 2"),
        (lambda file: file.update(version="0.0.1"), "from oneshade 0.0.1"),
        (lambda file: file.update(cases={}), "has no case"),
        (lambda file: file["cases"].update({"\x1b[2J": file["cases"]["floor"]}), r"not known here: \x1b[2J"),
        (lambda file: file["cases"]["floor"].update(size=[99999, 99999]), "another size"),
        (lambda file: file["cases"]["floor"].update(frames=[]), "other scenes"),
        (
            lambda file: file["cases"]["floor"]["frames"][0]["color"].update(deflated=deflated(1 << 24)),
            "damaged",
        ),
        (
            lambda file: file["cases"]["floor"]["frames"][0]["radiance"].update(deflated="AAAA"),
            "Cannot judge",
        ),
    ],
)
def test_a_bad_results_file_is_refused(results, tmp_path, change, message):
    file = json.loads(results.read_text())
    (tmp_path / "bad.json").write_text(change(file) or json.dumps(file))
    judged = conform("--results", tmp_path / "bad.json")
    assert judged.exit_code == 2 and message in " ".join(judged.output.split())


def image_files():
    """Files of every kind, with text and an orientation that must be left behind."""
    noise = np.random.default_rng(0).integers(0, 256, (70, 90, 4), np.uint8)
    exif = PIL.Image.Exif()
    exif.update({0x0112: 6, 0x013B: "secret"})
    extras = {"exif": exif, "comment": "secret", "xmp": b"secret", "icc_profile": b"secret"}
    for format, modes in {
        "png": ("1", "L", "LA", "P", "RGBA"),
        "jpeg": ("L", "RGB", "CMYK"),
        "webp": ("RGB", "RGBA"),
    }.items():
        for mode in modes:
            picture = PIL.Image.fromarray(noise).convert(mode)
            picture.save(file := io.BytesIO(), format, progressive=mode == "RGB", **extras)
            yield f"{format} {mode}", file.getvalue() + b"secret" * (format == "jpeg")
    yield "png 16", encode_png(noise.view(np.uint16).repeat(2, axis=-1))


def test_a_page_uploads_the_very_texels_that_we_do(open_page, tmp_path):
    capture, scene, textures = Capture(), osh.Scene(), {}
    for name, file in image_files():
        image = osh.Image.decode(file, "secret")
        scene.add(osh.Mesh.plane(), osh.Material(base_color_map=osh.Texture(image)))
        for content in "plain", "cut_out", "normals":
            texture = osh.Texture(image, srgb=content == "cut_out")
            textures[f"{name} {content}"] = Textures(capture).texture(texture, content)
    radiance = np.random.default_rng(0).lognormal(-5, 2, (70, 90, 3)).astype(np.float32)
    textures["radiance"] = capture.texture(packed_radiance(radiance, 1), Format.R32U)
    reading = Recording(tuple(ReadTexture(name, each.level()) for name, each in textures.items()))
    page, path = Page(), tmp_path / "texels.html"
    javascript = """
        const player = await Player.open();
        await player.load(data.script);
        const read = Object.entries(await player.play([data.reading]));
        window.texels = read.map(([name, values]) => [name, new Uint8Array(values.buffer).toBase64()]);
        document.documentElement.dataset.verdict = "match";"""
    data = {"script": page.script(capture, [reading], scene), "reading": reading.id}
    path.write_bytes(page.html("texels", "", javascript, data))

    found, uploaded = dict(open_page(path).evaluate("texels")), capture.submit(reading).read().arrays
    assert [name for name in textures if base64.b64decode(found[name]) != uploaded[name].tobytes()] == []
    held = contents(path)
    assert b"secret" not in held
    assert (held.count(b"JFIF"), held.count(b"VP8 ")) == (2, 2)  # Lossy files stay as they are, each once.
