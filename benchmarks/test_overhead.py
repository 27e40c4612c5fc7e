"""What a frame costs beyond its drawing."""

import subprocess
import sys
import time

import pytest

import oneshade as osh

from .test_scale import crowd


class Clock:
    """The calling thread's processor time, which stands still inside the methods that it is told to skip."""

    skipped = 0.0

    @classmethod
    def now(cls):
        return time.thread_time() - cls.skipped

    @classmethod
    def skipping(cls, method):
        def timed(*arguments):
            start = time.thread_time()
            result = method(*arguments)
            cls.skipped += time.thread_time() - start
            return result

        return timed


@pytest.mark.benchmark(timer=Clock.now)
@pytest.mark.parametrize("share", ["python", "with_driver", "moving"])
@pytest.mark.parametrize("backend", ["vulkan", "webgpu"])
def test_the_calling_threads_share_of_a_frame(benchmark, backend, share):
    """With 2,000 objects and a moving camera. "python" leaves out the three calls into the driver."""
    scene = crowd(2_000, 50)
    nodes, matrices = list(scene.nodes), list(scene.transforms)

    def frame():
        if share == "moving":
            for node, matrix in zip(nodes, matrices, strict=True):
                node.transform = matrix
        renderer.render(scene, osh.Camera.look_at((time.monotonic() % 0.1, 0, 12)))

    with osh.Renderer(backend, size=(64, 64), antialias=1) as renderer:
        if share == "python":
            device = renderer._gpu._session.device()
            for name in ("write_buffer", "submit", "read"):
                setattr(device, name, Clock.skipping(getattr(device, name)))
        benchmark.pedantic(frame, rounds=100, warmup_rounds=5)


@pytest.mark.parametrize("arguments", [("-c", "import oneshade"), ("-m", "oneshade", "--help")], ids=" ".join)
def test_start_up(benchmark, arguments):
    benchmark(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
