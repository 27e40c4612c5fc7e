"""What a plugin's pipeline, light or many-step pass can rely on."""

import re
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import oneshade as osh
import oneshade.pipeline
from oneshade.device import BufferRange, ComputePass, Format, ReadBuffer, Texture, Usage, Workarounds
from oneshade.pipeline import (
    BufferSpec,
    ImageSpec,
    Source,
    Specialization,
    Step,
    Task,
    display_steps,
    reflect,
)
from oneshade.testing import assert_conforms
from oneshade_importers.scene_files import save
from stills import difference, matte, pixel_centres, wall

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]

FILL = Source(
    "struct Fill : IPixelPass { float grey; float4 shade(Pixel p) { return float4(float3(grey), 1); } };"
)
SHOW = Source("struct Show : IPixelPass { Image kept; float4 shade(Pixel p) { return kept[p.xy]; } };")
COUNT = Source("""
struct Counter { RWStructuredBuffer<float> total; };
ParameterBlock<Counter> counter;
[shader("compute")] [numthreads(1, 1, 1)] void compute() { counter.total[0] = 0.375; }
""")


def offer(plugin, steps, **options):
    pipeline = osh.PipelineType("mine", lambda gpu: SimpleNamespace(steps=steps), options=options)
    plugin(SimpleNamespace(oneshade_pipelines=osh.hookimpl(lambda: [pipeline])))


def test_the_manual_shows_every_name():
    manual = (ROOT / "docs/pipelines.md").read_text()
    assert [name for name in oneshade.pipeline.__all__ if not re.search(rf"\b{name}\b", manual)] == []


def test_each_shader_is_a_module_that_compiles_alone():
    folders = ("core/oneshade/render", "plugins", "slang/oneshade_slang/library/oneshade/scene")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.slang")]
    assert len(files) > 40
    for file in files:
        assert reflect("Camera", (Source.read(file),)).size


def test_a_lasting_image_is_drawn_again_only_for_a_new_version(render, plugin):
    kept, state = (
        Texture((64, 48), Format.RGBA32F, Usage.SAMPLED | Usage.ATTACHMENT),
        {"version": 1, "grey": 0.25},
    )

    def steps(inputs):
        def fill(read, written):
            yield inputs.shaders.pixel_pass("fill", "Fill", (FILL,), state, written["kept"])

        def show(read, written):
            yield inputs.shaders.pixel_pass("show", "Show", (SHOW,), read, written["radiance"])

        yield Step("fill", fill, (), {"kept": kept}, key=state["grey"], version=state["version"])
        yield Step("show", show, ("kept",), {"radiance": ImageSpec(Format.RGBA32F)})
        yield from display_steps(inputs)

    offer(plugin, steps)
    scene, seen = osh.Scene(), []
    for change in ({}, {"grey": 0.5}, {"version": 2}):
        state |= change
        frame = render(scene, pipeline="mine", timed=True)
        seen.append((frame.radiance.mean(), "fill" in frame.timings))
    assert seen == [(0.25, True), (0.25, False), (0.5, True)]


def test_a_task_reads_a_buffer_that_a_step_wrote_and_reports_progress(render, plugin):
    def steps(inputs):
        def count(read, written):
            unit = Specialization().unit(COUNT, "compute")
            yield ComputePass("count", (inputs.shaders.dispatch(unit, (1, 1), counter=written),))

        def fill(read, written, run):
            grey = run([ReadBuffer("it", BufferRange(read["total"], 0, 4))]).arrays["it"].view("f4")[0]
            yield 1, 2
            run([inputs.shaders.pixel_pass("fill", "Fill", (FILL,), {"grey": grey}, written["radiance"])])
            yield 2, 2

        yield Task("fill", fill, ("total",), {"radiance": ImageSpec(Format.RGBA32F)})
        yield Step("count", count, (), {"total": BufferSpec(16)})
        yield from display_steps(inputs)

    offer(plugin, steps)
    reports = []
    frame = render(osh.Scene(), pipeline="mine", progress=lambda *counts: reports.append(counts))
    assert (frame.radiance == 0.375).all() and reports == [(1, 2), (2, 2)]


def test_two_pipelines_may_declare_one_option_and_each_keeps_its_own_range(render, plugin):
    def steps(inputs):
        raise osh.Error(f"samples is {inputs.options.get('samples')}")

    offer(plugin, steps, samples=osh.PipelineOption(3, 1, 8))
    with pytest.raises(osh.Error, match="samples is 3"):
        render(osh.Scene(), pipeline="mine")
    with pytest.raises(osh.Error, match="from 1 to 8"):
        render(osh.Scene(), pipeline="mine", samples=9)


def test_the_example_pipeline_counts_layers(render, plugin):
    example = plugin(ROOT / "examples/overdraw.py")
    assert len(Path(example.__file__).read_text().splitlines()) < 120
    scene = wall(matte(), 4)
    assert render(scene, pipeline="overdraw", layers=3).radiance[24, 32].tolist() == [0, 0, 1]
    scene.add(osh.Mesh.box(1), matte())
    assert render(scene, pipeline="overdraw", layers=3).radiance[24, 32].tolist() == [1, 0, 0]


@pytest.mark.parametrize(("pipeline", "within"), [("forward", 1e-4), ("deferred", 1e-3), ("path", 5e-3)])
@pytest.mark.parametrize("others", [0, 9])
def test_the_example_light_is_a_line_of_point_lights(render, plugin, pipeline, within, others):
    example = plugin(ROOT / "examples/tube_light.py")
    assert len(Path(example.__file__).read_text().splitlines()) < 40
    dark = [osh.PointLight((0, 0, -5), range=1, intensity=0)] * others
    scene = wall(
        matte(1), 4, lights=[osh.Light("tube", position=(0, 0, 0.5), length=1.5, intensity=2), *dark]
    )
    frame = render(scene, pipeline=pipeline, size=(16, 12), samples=512, bounces=0)
    x, y = pixel_centres(frame.size)
    along = ((np.arange(2000) + 0.5) / 2000 - 0.5) * 1.5
    expected = (2 * 0.5 / ((x[..., None] - along) ** 2 + y[..., None] ** 2 + 0.25) ** 1.5).mean(-1) / np.pi
    np.testing.assert_allclose(frame.radiance[..., 0], expected, rtol=within)


@pytest.mark.parametrize(
    ("file", "case"), [("tube_light.py", "light/tube"), ("overdraw.py", "pipeline/overdraw")]
)
def test_the_examples_conform(plugin, file, case):
    plugin(ROOT / "examples" / file)
    assert_conforms(case)


def test_a_plugins_light_is_saved_in_a_scene_file(plugin, tmp_path):
    plugin(ROOT / "examples/tube_light.py")
    scene = osh.load("sphere")
    scene.lights = [osh.Light("tube", length=3, shadows=True)]
    save(tmp_path / "lit.toml", scene, "sphere")
    assert osh.load(tmp_path / "lit.toml").lights[0].parameters == scene.lights[0].parameters


@pytest.mark.parametrize("light", [osh.PointLight, osh.SpotLight, osh.DirectionalLight, osh.HemisphereLight])
def test_a_built_in_lights_class_has_the_defaults_of_its_slang(light):
    assert light().parameters == osh.Light(light.type).parameters


def test_a_subclass_of_light_is_refused_with_advice():
    @dataclass
    class Lantern(osh.Light):
        intensity: float = 1

    with pytest.raises(osh.Error, match="oneshade_lights"):
        Lantern()


@pytest.mark.parametrize("pipeline", ["forward", "deferred"])
def test_the_plain_path_draws_what_the_work_arounds_do(backend, monkeypatch, pipeline):
    scene, frames = osh.load("cornell_box"), []
    scene.lights.append(osh.PointLight((0, 0.2, 0.5)))
    for on in (True, False):
        monkeypatch.setattr(Workarounds, "of", lambda adapter, on=on: Workarounds(True, on, on, on, on))
        with osh.Renderer(
            backend, size=(96, 96), antialias=1, pipeline=pipeline, background="transparent"
        ) as renderer:
            frames.append(renderer.render(scene).color)
    assert frames[0][..., :3].any() and difference(*frames).max() <= 1


def test_the_path_tracer_follows_a_box_that_is_added(render):
    scene = wall(matte(), 6)
    scene.add(osh.Mesh.sphere(0.5, 12), matte())
    options = {
        "pipeline": "path",
        "size": (16, 16),
        "samples": 1,
        "bounces": 1,
        "outputs": ("color", "depth"),
    }
    render(scene, **options)
    scene.add(osh.Mesh.box(2), matte(), osh.transform((1, 0, 0)))
    assert render(scene, **options).depth[8, 12] == pytest.approx(1)


def test_the_path_tracer_refuses_a_scene_of_lines_alone(render):
    scene = osh.Scene()
    scene.add(osh.Mesh([(-1, 0, 0), (1, 0, 0)], topology="lines"), matte())
    with pytest.raises(osh.Error, match="nothing else"):
        render(scene, pipeline="path")
