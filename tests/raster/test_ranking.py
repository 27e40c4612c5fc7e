"""A page orders transparent batches in ranking.slang, and an ordinary frame in Python. They must agree."""

import numpy as np
import pytest

import oneshade as osh
from oneshade.device import BufferRange, Gpu, ReadBuffer
from oneshade.render.options import Options
from oneshade.render.scene_renderer import SceneRenderer, Shared
from oneshade_raster.layers import MOST_LAYERS, layers_of
from oneshade_raster.order import DrawSorter
from oneshade_raster.ranking import ranking

PHASES = 4  # Of each layer.
KINDS = {"opacity": 0.5}, {"transmission": 1, "thickness": 1}, {"transmission": 1, "double_sided": True}


def crowd(random):
    """Blended balls, solid glass and shells, of which the large ones hold others."""
    scene, ball = osh.Scene(lights=[osh.DirectionalLight()]), osh.Mesh.sphere(1, 8)
    for index in range(30):
        pose = osh.transform(random.uniform(-2, 2, 3), scale=random.choice([0.2, 0.5, 2.0]))
        scene.add(ball, osh.Material(**KINDS[index % 3]), pose)
    return scene


@pytest.fixture
def gpu(backend):
    with Gpu(backend) as opened:
        yield opened


@pytest.mark.parametrize("camera", [osh.Camera.look_at, osh.Camera.orthographic])
def test_the_device_finds_the_order_and_the_layers_that_python_does(gpu, monkeypatch, camera):
    random, sort, planned, found = np.random.default_rng(0), DrawSorter.sort, [], set()
    monkeypatch.setattr(DrawSorter, "sort", lambda self, inputs: planned.append(inputs) or sort(self, inputs))
    scene, renderer = crowd(random), SceneRenderer(Shared(gpu, check_finite=False))
    for eye in random.normal(0, 5, (8, 3)):
        renderer.plan(scene, camera(eye, (0, 0, 0)), Options.of({"size": (64, 48)}))
        inputs = planned[-1]
        seen, every = sort(DrawSorter(), inputs), sort(DrawSorter(), inputs._replace(any_view=True))
        count = len(every.transparent)
        commands, buffer = ranking(inputs, every, 2 * count + MOST_LAYERS)
        read = gpu.run([*commands, ReadBuffer("ranks", BufferRange(buffer, 0, buffer.size))])
        hidden, surfaces = read.arrays["ranks"].view(np.int32)[: 2 * count].reshape(-1, 2).T

        drawn = sorted(np.flatnonzero(surfaces >= 0), key=lambda index: surfaces[index] % count)
        assert [every.transparent[index] for index in drawn] == seen.transparent
        layers, first_held = layers_of(inputs, seen)
        shells = seen.transparent_hulls.walls > 1
        assert (surfaces[drawn] // (PHASES * count) == layers).all()
        assert (hidden[drawn] // (PHASES * count) == first_held)[shells].all()
        found.update(layers.tolist())
    assert found == set(range(MOST_LAYERS + 1))
