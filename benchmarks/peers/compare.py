"""Install the peer renderers, time them beside oneshade in interleaved rounds, and print the tables."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from renderers import OURS, PEERS, SHARP
from workloads import write_all

HERE = Path(__file__).parent
BUILD = HERE.parents[1] / "build" / "peers"
PACKAGES = {
    "pyvista": ["pyvista"],
    "panda3d": ["panda3d", "panda3d-simplepbr", "panda3d-gltf", "numpy", "pillow"],
    "pygfx": ["pygfx", "gltflib", "trimesh", "pillow", "imageio", "scipy"],
    "open3d": ["open3d==0.18.0", "numpy<2", "pillow"],  # Later ones abort on Mesa 22.
    "pyrender": ["pyrender", "numpy<2"],  # Its shadows use an alias that NumPy 2 removed.
}
AT_EVERY_SIZE = ("spheres", "lights", "objects", "textured")


def python_of(name):
    if name not in PEERS:
        return sys.executable
    folder = BUILD / name
    if not (folder / "installed").exists():
        print(f"Installing {' '.join(PACKAGES[name])} into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run(
            [folder / "bin/python", "-m", "pip", "install", "--quiet", *PACKAGES[name]], check=True
        )
        (folder / "installed").touch()
    return folder / "bin/python"


def run(name, workload, size):
    command = [python_of(name), HERE / "measure.py", name, BUILD / "scenes" / f"{workload}.json", size]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(f"{name} failed on {workload}: {done.stderr.strip().splitlines()[-1:]}", file=sys.stderr)
        return {}
    return json.loads(done.stdout)


def command_seconds(model, backend):
    """The time of a whole command with default options: with empty caches, and then again."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {"ONESHADE_CACHE": folder, "MESA_SHADER_CACHE_DIR": folder}
        command = [sys.executable, "-m", "oneshade", "render", model, "--backend", backend]
        for _ in range(2):
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, env=os.environ | caches, check=True, capture_output=True)
            yield time.perf_counter() - start


def table(title, results, key, rows, names):
    """Print medians as Markdown, with the best peer's over each backend's. Returns those ratios."""
    print(f"\n| {title} | {' | '.join(names)} | {' | '.join(f'{name} ratio' for name in OURS)} |")
    print("| --- " * (len(names) + len(OURS) + 1) + "|")
    ratios = {}
    for workload, size in rows:
        medians = {
            n: statistics.median(r[key] for r in runs) for n in names if (runs := results[workload, size, n])
        }
        best = min((medians[name] for name in PEERS if name in medians), default=float("nan"))
        ratios[workload] = [best / medians.get(name, float("nan")) for name in OURS]
        cells = [
            f"{medians[name]:.{3 if medians[name] < 1000 else 4}g}" if name in medians else "-"
            for name in names
        ]
        cells += [f"{ratio:.2f}" for ratio in ratios[workload]]
        print(f"| `{workload}` | {' | '.join(cells)} |")
    return ratios


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*")
    parser.add_argument(
        "--models", nargs="*", type=Path, default=[], help="glTF files, as the `default` rows are"
    )
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--sizes", nargs="+", default=["1280x720", "64x64"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    folders = (os.environ.get(name) for name in ("ONESHADE_ASSETS", "ONESHADE_MATERIALS"))
    available = write_all(
        BUILD / "scenes", *(each and Path(each).absolute() for each in folders), arguments.models
    )
    workloads, names = arguments.workloads or available, [*OURS, *SHARP, *arguments.peers]
    large, *others = arguments.sizes
    rows = [(w, large) for w in workloads] + [
        (w, size) for size in others for w in workloads if w in AT_EVERY_SIZE
    ]

    results = defaultdict(list)
    for _ in range(arguments.rounds):
        for workload, size in rows:
            for name in names:
                if result := run(name, workload, size):
                    results[workload, size, name].append(result)
    for size in arguments.sizes:
        ratios = table(f"ms a frame, {size}", results, "ms", [row for row in rows if row[1] == size], names)
        means = ", ".join(
            f"{statistics.geometric_mean(each):.2f}" for each in zip(*ratios.values(), strict=True)
        )
        print(f"\nGeometric mean of these {len(ratios)} rows: {means}")
    table("Seconds to the first picture", results, "first_s", rows[: len(workloads)], names)
    table("Peak memory, MB", results, "peak_mb", rows[: len(workloads)], names)

    print(
        "\n| `oneshade render`, seconds | " + " | ".join(f"{name}, empty caches | warm" for name in OURS), "|"
    )
    print("| --- " * (2 * len(OURS) + 1) + "|")
    models = (json.loads((BUILD / "scenes" / f"{name}.json").read_text())["model"] for name in workloads)
    for model in dict.fromkeys(model for model in models if BUILD not in Path(model).parents):
        cells = [f"{seconds:.2f}" for name in OURS for seconds in command_seconds(model, name)]
        print(f"| {Path(model).stem} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
