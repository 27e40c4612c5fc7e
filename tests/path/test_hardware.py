"""What a GPU asks of the tracer, and software drivers do not: fused arithmetic, and short submissions."""

import itertools

import numpy as np
import pytest

import oneshade as osh
from oneshade.conformance import Targets
from oneshade_path import jobs
from path import fused

pytestmark = pytest.mark.slow


def grid(cells):
    """A square of 2 m that faces +z, in two triangles for each cell."""
    y, x = np.indices((cells + 1, cells + 1))
    first = (y * (cells + 1) + x)[:-1, :-1].reshape(-1, 1)
    triangles = first + np.array([0, 1, cells + 2, 0, cells + 2, cells + 1])
    positions = np.dstack([x * 2 / cells - 1, y * 2 / cells - 1, 0 * x]).reshape(-1, 3)
    return osh.Mesh(positions, triangles.reshape(-1, 3), normals=positions + np.array([0, 0, 4]))


def test_no_ray_slips_through_a_grid_when_multiply_add_is_fused():
    """The centres of the pixels on a diagonal lie on the edges that triangles share."""
    cameras = [
        osh.Camera.look_at((0, 0, 2), yfov=40),
        osh.Camera.orthographic((0, 0, 2), height=1.7),
        osh.Camera.look_at((0.3, 0.3, 1.7), up=(1, 1, 0), yfov=30),
    ]
    scenes = []
    for cells, camera in itertools.product((64, 3), cameras):  # In the hierarchy, and as panels.
        scenes.append(osh.Scene(camera=camera))
        scenes[-1].add(grid(cells), osh.Material("unlit"))
        scenes[-1].options = {"pipeline": "path", "size": (256, 256), "outputs": ("depth", "normal")}
    plugin = osh.register(fused.__file__)
    try:
        # Lavapipe takes a fused operation apart again.
        with Targets(["vulkan:swiftshader", "fused:swiftshader"]) as targets:
            plain, fusing = (target.render(scenes) for target in targets)
    finally:
        osh.unregister(plugin)
    assert (plain[2]["normal"] != fusing[2]["normal"]).any(), "Nothing was fused."
    assert [np.count_nonzero(each["depth"] == 0) for each in fusing] == [0] * len(scenes)


def glow_under_an_empty_sky():
    """Only the last eighth of the picture shows anything."""
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 2.5, 2), (0, 2.5, 0), height=4))
    scene.add(grid(64), osh.Material(shading="lambert", emissive=0.5))
    scene.lights.append(osh.HemisphereLight())
    return scene


@pytest.fixture
def traced(monkeypatch):
    """Traces with a clock by which effort costs a given time, and returns each job's time by its name too."""

    def trace(seconds_of_effort, in_flight):
        clock, times, learn = [0.0], {}, jobs.Jobs._learn

        def timed(self, job, rays, spent):
            times.setdefault(self.name, []).append(1e-4 + seconds_of_effort * spent)
            clock[0] += times[self.name][-1]
            learn(self, job, rays, spent)

        with monkeypatch.context() as patch:
            patch.setattr(jobs.Jobs, "_learn", timed)
            patch.setattr(jobs, "perf_counter", lambda: clock[0])
            for name in "_PROCESSOR", "_GPU":
                patch.setattr(jobs, name, jobs._PROCESSOR._replace(first_effort=1000, in_flight=in_flight))
            options = {"size": (256, 512), "samples": 4, "outputs": ("radiance", "depth", "object_id")}
            with osh.Renderer(pipeline="path", **options) as renderer:
                return renderer.render(glow_under_an_empty_sky()), times

    return trace


@pytest.mark.parametrize("in_flight", [1, 2])
def test_no_job_outlasts_a_watchdog_after_cheap_ones_and_the_picture_is_the_same(traced, in_flight):
    (quick, _), (slow, times) = traced(1e-9, 1), traced(4e-5, in_flight)
    for name in ("emission", "first hit", "trace"):
        assert sum(times[name]) > 4, name
        assert max(times[name]) < 1, name
    for name, image in quick.outputs.items():
        np.testing.assert_array_equal(slow.outputs[name], image)
    assert slow.depth[-1, 128] == pytest.approx(2)


def test_an_early_picture_has_all_of_its_first_hits():
    with osh.Renderer(pipeline="path", size=(256, 512), samples=4, outputs=("radiance", "depth")) as renderer:
        early = next(renderer.refine(glow_under_an_empty_sky(), every=0))
    assert early.depth[-1, 128] == pytest.approx(2)
