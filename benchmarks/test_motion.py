"""What posing costs, and what an animated frame costs beside a still one."""

import itertools
import os
import time
from pathlib import Path

import pytest

import oneshade as osh

SINE_WAVE = Path(__file__).parents[1] / "examples" / "sine_wave.py"


def foxes(count):
    """A square of copies, and the group of each."""
    if not os.environ.get("ONESHADE_ASSETS"):
        pytest.skip("ONESHADE_ASSETS is not set")
    fox, scene = osh.load(Path(os.environ["ONESHADE_ASSETS"], "gltf/Fox.glb")), osh.Scene()
    side = round(count**0.5)
    places = [osh.transform((60 * (i % side), 0, 180 * (i // side))) for i in range(count)]
    groups = [scene.include(fox, place) for place in places]
    scene.camera = osh.Camera.framing(scene, (1280, 720))
    return scene, groups


def walking(scene, groups, how):
    """A function that goes to the next frame: with all in step, each at a time of its own, or none moving."""
    times = (frame / 48 % 0.7 for frame in itertools.count())

    def advance():
        if how == "in_step":
            scene.pose(next(times), "Walk")
        for group in groups if how == "apart" else ():
            scene.pose(next(times), "Walk", under=group)

    return advance


@pytest.mark.benchmark(timer=time.thread_time)
@pytest.mark.parametrize(("count", "how"), [(1, "in_step"), (100, "in_step"), (100, "apart")])
def test_pose(benchmark, count, how):
    benchmark.pedantic(walking(*foxes(count), how), rounds=100, warmup_rounds=5)


@pytest.mark.parametrize("backend", ["vulkan", "webgpu"])
@pytest.mark.parametrize(
    ("count", "how"), [(1, "still"), (1, "in_step"), (100, "still"), (100, "in_step"), (100, "apart")]
)
def test_frame_of_foxes(benchmark, backend, count, how):
    scene, groups = foxes(count)
    advance = walking(scene, groups, how)
    with osh.Renderer(backend) as renderer:
        benchmark.pedantic(lambda: (advance(), renderer.render(scene)), rounds=10, warmup_rounds=2)


@pytest.mark.parametrize("backend", ["vulkan", "webgpu"])
@pytest.mark.parametrize("how", ["still", "moving"])
def test_frame_of_a_wave(benchmark, backend, how):
    """A plugin's deformer on 100,000 triangles."""
    added, phases = osh.register(SINE_WAVE), itertools.count(0, 0.04)
    rest, scene = osh.Mesh.sphere(1, 316), osh.Scene(camera=osh.Camera.look_at((0, 1, 4)))
    node = scene.add(rest.deformed("wave"))

    def frame():
        if how == "moving":
            node.mesh = rest.deformed("wave", phase=next(phases))
        renderer.render(scene)

    with osh.Renderer(backend) as renderer:
        benchmark.pedantic(frame, rounds=10, warmup_rounds=2)
    osh.unregister(added)
