"""Draws docs/images/bench.png from a file of `oneshade bench --save`: python docs/bench_picture.py FILE"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

ratios = json.loads(Path(sys.argv[1]).read_text())["ratios"]
figure = Figure((7, 2.8), layout="constrained")
axes = figure.subplots()
for shift, backend in ((-0.2, "vulkan"), (0.2, "webgpu")):
    found = [each[backend] for each in ratios.values()]
    errors = [[r["value"] - r["low"] for r in found], [r["high"] - r["value"] for r in found]]
    places = [row + shift for row in range(len(found))]
    axes.barh(places, [r["value"] for r in found], 0.4, xerr=errors, label=backend)
axes.axvline(1, color="grey", linewidth=1)
axes.set(yticks=range(len(ratios)), yticklabels=list(ratios), xlabel="Time over pbr's")
axes.invert_yaxis()
axes.legend()
figure.savefig(Path(__file__).parent / "images/bench.png", dpi=110)
