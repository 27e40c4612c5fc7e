"""Time a frame with each driver work-around turned off in turn. It needs ONESHADE_ASSETS."""

import dataclasses
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).with_name("peers")))

from renderers import oneshade
from workloads import write_all

from oneshade.device import Workarounds

# Each with the workload of `./run peers` that it is for.
WORKLOADS = {
    "carry_uniforms": "textured",
    "packed_color": "textured",
    "late_depth": "bottle_default",
    "keep_heap": "objects",
    "defer_dense": "spheres",
}
ROUNDS, FRAMES = 3, 15


def cpu_seconds(workload, *off):
    chosen, path = Workarounds.of, Path(workload)
    Workarounds.of = lambda adapter: dataclasses.replace(chosen(adapter), **dict.fromkeys(off, False))
    work = json.loads(path.read_text())
    draw = oneshade("vulkan", work, work["camera"], 1280, 720)
    times = []
    for _ in range(FRAMES):
        start = time.process_time()
        draw(work["camera"]["eye"])
        times.append(time.process_time() - start)
    return statistics.median(times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        write_all(Path(folder), Path(os.environ["ONESHADE_ASSETS"]).absolute(), None)
        for name, workload in WORKLOADS.items():
            # Each in a process of its own, since the heap's state would outlast a renderer.
            command = [sys.executable, __file__, f"{folder}/{workload}.json"]
            rounds = [
                [float(subprocess.check_output(command + off)) for off in ([], [name])] for _ in range(ROUNDS)
            ]
            ratio = statistics.median(without / with_it for with_it, without in rounds)
            print(f"{name}: {ratio - 1:+.0%} on `{workload}`")


if __name__ == "__main__":
    print(cpu_seconds(*sys.argv[1:])) if sys.argv[1:] else main()
