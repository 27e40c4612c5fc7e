"""A report as one HTML file that needs no other."""

import base64
import io
from pathlib import Path

import jinja2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from oneshade import __version__
from oneshade.conformance.pixels import color_difference
from oneshade.conformance.results import CaseResult, Comparison, Report

# A difference map's colours, by the least difference that each stands for.
LEGEND = {
    0: (16, 18, 24),
    1: (38, 70, 140),
    2: (40, 170, 190),
    3: (250, 210, 60),
    6: (245, 120, 40),
    17: (255, 255, 255),
}
EDGE_COLOR = (52, 54, 60)


def page(report: Report) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"data_url": _data_url, "ms": lambda seconds: f"{1000 * seconds:.1f}"}
    return templates.get_template("page.html").render(
        report=report,
        version=__version__,
        legend=LEGEND,
        edge_color=EDGE_COLOR,
        difference_map=difference_map,
    )


def difference_map(case: CaseResult, check: Comparison) -> NDArray[np.uint8]:
    levels = color_difference(case.pictures[check.against], case.pictures[check.target])
    colors = np.array(list(LEGEND.values()), np.uint8)[np.digitize(levels, list(LEGEND)) - 1]
    if case.regions and check.kind == "across drivers":
        colors[case.regions.edges & (levels == 0)] = EDGE_COLOR
    return colors


def _data_url(pixels: NDArray[np.uint8]) -> str:
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "png", compress_level=4)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
