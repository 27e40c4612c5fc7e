"""Long runs that look for leaks, lost work and changed pixels. Linux only. The tests run short forms.

Each check prints what it measured, and raises AssertionError if it fails.
"""

import argparse
import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image

import oneshade as osh
from batch_models import write_models
from oneshade.conformance.cases import all_cases, scenes_of

SIZE = (32, 32)
MOST_GROWTH = 0.05


class Footprint(NamedTuple):
    megabytes: float
    mappings: int
    threads: int
    files: int
    python_objects: int


def _mappings():
    return Path("/proc/self/maps").read_text().count("\n")


def footprint():
    gc.collect()
    own = Path("/proc/self")
    return Footprint(
        round(int((own / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20, 1),
        _mappings(),
        len(list((own / "task").iterdir())),
        len(list((own / "fd").iterdir())),
        len(gc.get_objects()),
    )


def stays_flat(step, count, warm_up=4):
    """Compare what the process holds before and after `count` steps."""
    for index in range(warm_up):
        step(index)
    before = footprint()
    for index in range(warm_up, warm_up + count):
        step(index)
    after = footprint()
    changes = zip(Footprint._fields, before, after, strict=True)
    print(", ".join(f"{name} {old} -> {new} ({new / old - 1:+.1%})" for name, old, new in changes))
    assert all(new < old * (1 + MOST_GROWTH) for old, new in zip(before, after, strict=True))


def same_every_time(first, frame):
    assert frame.color.any() and np.array_equal(first.setdefault("color", frame.color), frame.color)


def renderers(backend, folder, count=200):
    """Renderers made, used and dropped, half of them without `close`."""
    scene, first = osh.load(write_models(folder, 2, detail=1)[0][1]), {}

    def step(index):
        renderer = osh.Renderer(backend, size=SIZE)
        same_every_time(first, renderer.render(scene))
        if index % 2:
            renderer.close()

    stays_flat(step, count)


def models(backend, folder, count=200):
    """Different models loaded into one renderer."""
    warm_up = 20  # Enough to have met each kind of model, and compiled its shaders.
    paths, _ = write_models(folder, warm_up + count, detail=3)
    with osh.Renderer(backend, size=SIZE) as renderer:
        stays_flat(lambda index: same_every_time({}, renderer.render(osh.load(paths[index]))), count, warm_up)


def frames(backend, folder, count=140_000):
    """Small frames with a camera and a node that move, every other one equal to the first."""
    scene, first = osh.load(write_models(folder, 2, detail=0)[0][1]), {}
    node = next(node for node in scene.nodes if node.mesh)
    with osh.Renderer(backend, size=(16, 16), antialias=1) as renderer:

        def step(index):
            away = 0 if index % 2 else 1 + index % 7
            scene.camera = osh.Camera.look_at((0.1 * away, 0, 3))
            node.transform = osh.transform(rotation=(0, 10 * away, 0))
            frame = renderer.render(scene)
            if not away:
                same_every_time(first, frame)

        stays_flat(step, count)


def features(backend, folder, count=8):
    """Steady frames of every conformance case.

    Where a branch hangs on uniforms alone, lavapipe 22 may compile the shader again for every draw, and
    never free it. Each time maps more memory.
    """
    leaking, cases = [], all_cases()
    with osh.Renderer(backend, size=SIZE, samples=1) as renderer:
        for case in cases:
            for scene in scenes_of(case):
                mappings = []
                for _ in range(2 + count):
                    renderer.render(scene)
                    mappings.append(_mappings())
                if mappings[-1] - mappings[1] >= count:
                    leaking.append(case.name)
    print(f"{len(cases)} cases, of which these leak: {leaking}")
    assert not leaking


def _pictures(backend, paths):
    with osh.Renderer(backend, size=SIZE) as renderer:
        return [renderer.render(osh.load(path)) for path in paths]


def parallel(backend, folder, count=200):
    """Four threads with a renderer each, four that share one, and a spawned pool, against one thread."""
    paths, _ = write_models(folder, count, detail=1)
    expected = np.array([frame.color for frame in _pictures(backend, paths)])
    assert len({picture.tobytes() for picture in expected}) == count
    shares = np.array_split(paths, 4)
    for executor in (ThreadPoolExecutor(4), ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))):
        with executor:
            drawn = [
                frame.color for share in executor.map(_pictures, [backend] * 4, shares) for frame in share
            ]
        assert np.array_equal(drawn, expected), executor
    with osh.Renderer(backend, size=SIZE) as shared, ThreadPoolExecutor(4) as threads:
        assert np.array_equal(
            list(threads.map(lambda path: shared.render(osh.load(path)).color, paths)), expected
        )
    print(f"{count} pictures are identical from threads, a shared renderer and a spawned pool")


def _batch_command(backend, folder, *more):
    size = "x".join(map(str, SIZE))
    options = ["-o", folder / "out", "--backend", backend, "--size", size, *more]
    return [sys.executable, "-m", "oneshade", "batch", folder / "models", *options]


def wait_for_pictures(process, folder, count):
    while len(list(folder.glob("out/[!.]*.png"))) < count:
        assert process.poll() is None, "The batch ended too soon."
        time.sleep(0.01)


def _check_batch(process, backend, folder, good, broken):
    """Every good output is whole and right, each bad input is named, and nothing else is left."""
    summary, complaints = process.communicate()
    named = [line.split(": ")[1] for line in complaints.splitlines() if line.startswith("failed: ")]
    assert (process.returncode, named) == (2, list(map(str, broken))), complaints
    left = {path.name for path in (folder / "out").iterdir()} - {
        ".oneshade-batch.sqlite",
        ".oneshade-receipts",
    }
    assert left == {f"{path.stem}.png" for path in good}
    for path, frame in zip(good, _pictures(backend, good), strict=True):
        with PIL.Image.open(folder / "out" / f"{path.stem}.png") as picture:
            assert np.array_equal(picture, frame.color), path
    print(summary.strip())
    return summary


def _start(command):
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def batch(backend, folder, count=200):
    """A batch with broken models, killed midway and run again."""
    good, broken = write_models(folder / "models", count, detail=2, broken_every=10)
    with _start(_batch_command(backend, folder)) as first:
        wait_for_pictures(first, folder, count // 3)
        first.kill()
        first.communicate()  # Its workers hold the same pipe, so this waits for them too.
    summary = _check_batch(_start(_batch_command(backend, folder)), backend, folder, good, broken)
    assert 0 < int(summary.split()[1]) < len(good), "The second run should do only the rest."


def cluster(backend, folder, count=200):
    """The same batch on Dask, with one of two workers killed midway."""
    from distributed import Client, LocalCluster

    good, broken = write_models(folder / "models", count, detail=2, broken_every=10)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=QUIET) as own,
        Client(own, set_as_default=False) as client,
    ):
        options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        options += ["--dashboard-address", "127.0.0.1:0", "--local-directory", folder]
        command = [sys.executable, "-m", "distributed.cli.dask_worker", own.scheduler_address, *options]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            process = _start(_batch_command(backend, folder, "--scheduler", own.scheduler_address))
            wait_for_pictures(process, folder, count // 4)
            workers[0].kill()
            assert len(list(folder.glob("out/[!.]*.png"))) < len(good), "The worker was killed too late."
            _check_batch(process, backend, folder, good, broken)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


# With no dashboard the scheduler still serves a status page, by default on every interface.
QUIET = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
CHECKS = {check.__name__: check for check in (renderers, models, frames, features, parallel, batch, cluster)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(CHECKS), help=", ".join(CHECKS))
    parser.add_argument("--backends", nargs="+", default=["vulkan", "webgpu"])
    parser.add_argument("--count", type=int, help="Of renderers, models or frames.")
    arguments = parser.parse_args()
    count = [arguments.count] if arguments.count else []
    for name in arguments.checks:
        for backend in arguments.backends:
            print(f"{name} on {backend}: ", end="", flush=True)
            # A new process for each, or memory that one check has freed would hide the next one's leak.
            with (
                tempfile.TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
            ):
                process.submit(CHECKS[name], backend, Path(folder).resolve(), *count).result()


if __name__ == "__main__":
    main()
