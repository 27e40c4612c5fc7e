"""measure.py RENDERER WORKLOAD.json WIDTHxHEIGHT: time one renderer, and print one line of JSON.

Run it with the renderer's own Python. A frame is: move the camera, render, and read the pixels.
"""

import json
import math
import os
import re
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from renderers import OURS, PEERS, SHARP, Unsupported

SECONDS = 1.0


def process_age():
    ticks = int(Path("/proc/self/stat").read_text().rsplit(")", 1)[1].split()[19])
    return time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")


def measure(name, path, size):
    work = json.loads(path.read_text())
    lens = work["camera"]
    draw = (OURS | SHARP | PEERS)[name](work, lens, *map(int, size.split("x")))

    def eye(frame):
        turn = 0.1 * math.sin(0.3 * frame)
        x, y, z = np.subtract(lens["eye"], lens["target"])
        return np.add(
            lens["target"],
            [x * math.cos(turn) + z * math.sin(turn), y, z * math.cos(turn) - x * math.sin(turn)],
        )

    first = draw(eye(0)).copy()
    first_seconds = process_age()
    draw(eye(1))
    times, end = [], time.perf_counter() + SECONDS
    while len(times) < 3 or (time.perf_counter() < end and len(times) < 300):
        position = eye(len(times) + 2)
        start = time.perf_counter()
        picture = draw(position)
        times.append(time.perf_counter() - start)
    # Not getrusage's peak, which a process inherits from its parent.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    if np.array_equal(picture, first) or not first[..., :3].any():
        raise RuntimeError("The picture is blank, or does not follow the camera.")

    from PIL import Image

    Image.fromarray(np.ascontiguousarray(first[..., :3])).save(
        path.with_name(f"{path.stem}-{size}-{name}.png")
    )
    return {"ms": 1e3 * statistics.median(times), "first_s": first_seconds, "peak_mb": peak}


if __name__ == "__main__":
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Peers log to standard output.
    try:
        result = measure(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
    except Unsupported:
        result = {}
    print(json.dumps(result), file=results, flush=True)
    os._exit(0)  # Some peers crash on the way out.
