"""Time a batch of models, from files to PNGs, beside each peer doing the same.

A peer gets one process for each core, as oneshade does, with an equal share of the files. Times include
starting up. The first round warms every cache and is not counted.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import PIL.Image

HERE = Path(__file__).parent
sys.path[:0] = [str(HERE / "peers"), str(HERE.parent / "tests")]
from compare import BUILD, OURS, PEERS, python_of  # noqa: E402

from batch_models import write_models  # noqa: E402


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(name, models, side):
    """Wall and processor seconds, or None if the renderer fails."""
    out = BUILD / "batch" / name
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    shares = [models] if name in OURS else np.array_split(models, len(os.sched_getaffinity(0)))
    command = [python_of(name), HERE / "peers/batches.py", name, out, str(side)]
    with out.with_suffix(".log").open("w") as log:
        start, used = time.perf_counter(), processor_seconds()
        processes = [subprocess.Popen([*command, *share], stdout=log, stderr=log) for share in shares]
        statuses = [process.wait() for process in processes]
        seconds = time.perf_counter() - start, processor_seconds() - used
    pictures = {picture.tobytes() for picture in map(PIL.Image.open, out.glob("*.png"))}
    if any(statuses) or len(pictures) != len(models):  # Blank or stale pictures would be alike.
        print(f"{name} made {len(pictures)} different pictures. See {log.name}.", file=sys.stderr)
        return None
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=200)
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--backends", nargs="*", choices=OURS, default=list(OURS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # What pip installs has its bytecode already.
    models, _ = write_models(BUILD / "batch/models", arguments.models)
    results = defaultdict(list)
    for counted in [False] + [True] * arguments.rounds:
        for name in (*arguments.backends, *arguments.peers):
            if (seconds := run(name, models if counted else models[:8], arguments.side)) and counted:
                results[name].append(seconds)
    medians = {name: [*map(statistics.median, zip(*runs, strict=True))] for name, runs in results.items()}
    best = min((wall for name, (wall, _) in medians.items() if name in PEERS), default=float("nan"))
    print(
        f"| {len(models)} models, {arguments.side} px | Seconds | CPU s | Models/s | Best peer's over this |"
    )
    print("| --- " * 5 + "|")
    for name, (wall, processor) in medians.items():
        print(f"| {name} | {wall:.1f} | {processor:.1f} | {len(models) / wall:.1f} | {best / wall:.2f} |")


if __name__ == "__main__":
    main()
