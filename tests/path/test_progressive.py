"""Progress, interruption, refinement and edits. Every scene here shares one shader."""

import dataclasses
import signal
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

import oneshade as osh
from oneshade.cli import main
from stills import difference, matte, wall


@pytest.fixture
def scene():
    """Half of the wall's light comes from a bright sky, and half from a dark ground: a radiance of 0.4."""
    return wall(matte(0.8), lights=[osh.HemisphereLight()])


def test_progress_counts_every_path_once(trace, scene):
    calls = []
    frame = trace(scene, size=(21, 21), samples=150, progress=lambda *counts: calls.append(counts))
    assert len(calls) > 2 and calls == sorted(calls) and calls[-1] == (21 * 21 * 150,) * 2
    assert frame.radiance == pytest.approx(0.4, abs=0.03)


def test_a_picture_too_large_for_one_buffer_is_whole(trace, scene):
    scene.nodes["wall"].transform = osh.transform(rotation=(90, 0, 0), scale=9)
    scene.lights[0].ground = (1, 1, 1)
    radiance = trace(scene, size=(2056, 1032), samples=1, bounces=0, outputs="radiance").radiance
    assert np.abs(radiance - 0.8).max() < 1e-3


def test_a_seed_decides_the_noise(trace, scene):
    first, again, other = (trace(scene, samples=3, seed=seed).radiance for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_ctrl_c_keeps_the_picture_so_far(trace, scene):
    def press(done, total):
        if done >= 16 * 256:
            signal.raise_signal(signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(osh.Interrupted) as caught:
            trace(scene, samples=1_000_000, progress=press)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, handler)
    assert 0 < caught.value.share < 0.001
    assert caught.value.frame.radiance.mean() == pytest.approx(0.4, abs=0.01)
    assert trace(scene).radiance.mean() == pytest.approx(0.4, abs=0.01)


def test_the_command_saves_what_it_has_at_ctrl_c(scene, plugin, tmp_path):
    from oneshade_path.pipeline import PathTracer

    class Impatient(PathTracer):
        def steps(self, inputs):
            for step in super().steps(inputs):
                yield dataclasses.replace(step, work=cut_short(step.work)) if step.name == "trace" else step

    def cut_short(work):
        def first_piece(*arguments):
            yield next(work(*arguments))
            raise KeyboardInterrupt

        return first_piece

    class Plugin:
        @osh.hookimpl
        def oneshade_scenes(self):
            return [osh.SceneType("sky_lit", lambda: scene)]

        @osh.hookimpl
        def oneshade_pipelines(self):
            return [osh.PipelineType("impatient", lambda gpu: Impatient())]

    plugin(Plugin())
    arguments = [
        "render",
        "sky_lit",
        "--pipeline",
        "impatient",
        "--size",
        "16x16",
        "-o",
        str(tmp_path / "a.png"),
    ]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 130 and "Stopped early" in result.output
    assert np.asarray(PIL.Image.open(tmp_path / "a.png"))[..., :3].any()


def test_refining_improves_toward_what_render_gives(trace, tracer, scene):
    whole = trace(scene, samples=200).radiance
    frames = [frame.radiance for frame in tracer.refine(scene, every=0)]
    assert frames[0].std() > 4 * frames[-1].std()
    assert np.array_equal(frames[-1], whole)


def test_a_stale_refinement_can_be_dropped_but_not_resumed(trace, tracer, scene):
    trace(scene)
    stale = tracer.refine(scene, every=0)
    next(stale)
    scene.materials[0].base_color = 0.4
    assert tracer.render(scene).radiance.mean() == pytest.approx(0.2, abs=0.01)
    with pytest.raises(osh.Error, match="begun another"):
        next(stale)


def test_edits_show_in_the_next_frame(trace, scene):
    trace(scene)
    scene.lights[0].intensity = 2
    scene.nodes["wall"].transform = osh.transform((1, 0, 0), (90, 0, 0))
    frame = trace(scene)
    assert not frame.alpha[:, :8].any()
    assert frame.radiance[:, 8:].mean() == pytest.approx(0.8, abs=0.02)


def test_views_in_flight_do_not_mix(trace, tracer, scene):
    cameras = [osh.Camera.orthographic((x, 0, 2), (x, 0, 0), height=2) for x in (0, 0.5, 1, 1.5)]
    trace(scene, samples=2)
    assert [frame.alpha.mean() for frame in tracer.render_views(scene, cameras)] == [1, 0.75, 0.5, 0.25]


def test_passes_tone_maps_and_backgrounds_work_as_in_raster(trace, scene, plugin):
    plugin(Path(__file__).parents[2] / "examples" / "vignette.py")
    scene.lights[0].ground = (1, 1, 1)
    options = {
        "size": (32, 16),
        "passes": ["vignette"],
        "tonemap": "agx",
        "exposure": 2,
        "background": "teal",
    }
    raster, path = (trace(scene, pipeline=each, **options).color for each in ("forward", "path"))
    assert difference(raster, path).max() <= 1


def test_a_frames_timings_count_its_dispatches(trace, tracer, scene):
    frame = trace(scene, size=(64, 64), samples=64, timed=True)
    least = 5e-3 if tracer.adapter.kind == "software" else 1e-5  # For a quarter of a million paths.
    assert frame.timings["trace"] > least
