"""Include folders and macros, wherever a source is given."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

import oneshade as osh
from oneshade.cli import main
from oneshade.testing import assert_conforms
from oneshade_lab.reloading import SourceWatcher


def test_falcor_is_called_as_it_is(backend, shaders, tmp_path):
    falcor = shaders / "falcor"
    (tmp_path / "BSDFConfig.slangh").write_text("")  # That copy of the tree lacks this file.

    def call(file, name, *arguments):
        return osh.Function(falcor / file, name, include=[falcor, tmp_path])(*arguments, backend=backend)

    alpha, cosines = 0.5, np.linspace(0.1, 1, 10)
    expected = alpha**2 / (np.pi * (1 + (alpha**2 - 1) * cosines**2) ** 2)
    found = call("Rendering/Materials/IsotropicGGX.slang", "evalNdfGGX", alpha, cosines)
    np.testing.assert_allclose(found, expected, rtol=1e-5)
    assert call("Utils/Color/ColorHelpers.slang", "luminance", (0, 1, 0)) == pytest.approx(0.7152)
    assert call("Utils/Math/PackedFormats.slang", "encodeNormal2x16", (1, 0, 0)) == 32767
    assert call("Utils/Math/BitTricks.slang", "interleave_32bit", (0b101, 0b011)) == 0b011011


PAINT = """#include <tint.hlsli>
struct Surface { float3 color; };
struct Frame : IBrdf
{
    float3 eval(oneshade::Surface s, float3 v, float3 l) { return Surface(GAIN * TINT).color * l.z / PI; }
};"""
PAINTS = """import oneshade as osh
@osh.hookimpl
def oneshade_shading_modes():
    return [osh.ShadingType(name, "paint.slang", struct="Frame", **more) for name, more in {}.items()]"""


@pytest.fixture
def paints(tmp_path):
    """Writes a plugin of one struct, whose names are the library's too, under several names and options."""
    for name, tint in (("red", "1, 0, 0"), ("blue", "0, 0, 1")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "tint.hlsli").write_text(f"static const float3 TINT = {{{tint}}}, PI = 4;")
    (tmp_path / "plugin").mkdir()
    (tmp_path / "plugin" / "paint.slang").write_text(PAINT)

    def write(**options):
        (tmp_path / "plugin" / "paints.py").write_text(PAINTS.replace("{}", repr(options)))
        return tmp_path / "plugin" / "paints.py"

    return write


@pytest.mark.slow
@pytest.mark.parametrize("pipeline", ["deferred", "path"])
def test_one_source_with_several_options_in_one_frame(paints, plugin, pipeline):
    choices = {"a": ("red", 1), "b": ("red", 0.5), "c": ("blue", 1)}
    plugin(
        paints(**{k: {"include": f"../{tint}", "defines": {"GAIN": g}} for k, (tint, g) in choices.items()})
    )
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 1), (0, 0, 0), height=1))
    scene.lights.append(osh.DirectionalLight((0, 0, -1), intensity=4))
    for left, name in zip((-1.5, -0.5, 0.5), choices, strict=True):
        corners = [(left, -1, 0), (left + 1, -1, 0), (left + 1, 1, 0), (left, 1, 0)]
        scene.add(osh.Mesh(positions=corners, indices=[(0, 1, 2), (0, 2, 3)]), osh.Material(shading=name))
    with osh.Renderer(size=(12, 4), pipeline=pipeline, outputs="radiance") as renderer:
        found = renderer.render(scene).radiance[2, 2::4, :3]
    np.testing.assert_allclose(found, [(1, 0, 0), (0.5, 0, 0), (0, 0, 1)], atol=0.01)


def test_the_lab_watches_the_include_folders(paints, plugin, tmp_path):
    plugin(paints(a={"include": ["../red", "../blue"]}))
    watcher = SourceWatcher()
    for edit in (lambda file: file.write_text("// Edited."), Path.unlink):
        edit(tmp_path / "red" / "tint.hlsli")
        assert watcher.changed() and not watcher.changed()
        watcher.reload()
    (tmp_path / "blue" / "tint.hlsli").write_text("// Now it is this that counts.")
    assert watcher.changed()


@pytest.mark.slow
def test_a_commands_options_reach_its_workers(paints, plugin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = paints(paint={})

    def run(command, gain):
        line = [*command.split(), "--plugin", str(file), "-I", "red", f"-DGAIN={gain}"]
        result = CliRunner().invoke(main, line, catch_exceptions=False)
        assert result.exit_code == 0, result.output

    def batch(gain):
        run("batch sphere -o out --shading paint --size 16x16 --antialias 1 --tonemap none", gain)
        return np.sign(np.asarray(PIL.Image.open("out/sphere.png"))[8, 8, :3]).tolist()

    try:
        assert (batch(0), batch(1)) == ([0, 0, 0], [1, 0, 0])
        (tmp_path / "red" / "tint.hlsli").write_text("static const float3 TINT = {0, 1, 0}, PI = 4;")
        assert batch(1) == [0, 1, 0]
        assert_conforms(lambda backend: osh.brdf("pbr", (0, 0, 1), (0, 0, 1), "paint", backend=backend))
    finally:
        plugin(file)  # For its removal.
