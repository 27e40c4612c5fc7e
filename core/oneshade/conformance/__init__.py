"""Shows that backends, on independent drivers, draw the same pixels in the same time."""

from oneshade.conformance.arrays import Tolerance
from oneshade.conformance.cases import all_cases, scene_case, select, variation
from oneshade.conformance.harness import Harness
from oneshade.conformance.measures import Difference, Measure, Pair, Picture, Regions
from oneshade.conformance.pixels import color_difference, compare
from oneshade.conformance.ranges import material_ranges, mesh_chart, mode_ranges
from oneshade.conformance.references import References
from oneshade.conformance.regions import find_regions
from oneshade.conformance.results import CaseResult, Comparison, Report, Timing
from oneshade.conformance.sweeps import (
    chart,
    material_sweep,
    mode_sweep,
    pass_sweep,
    still_life,
    wave_image,
    without_environment,
)
from oneshade.conformance.targets import Target, Targets
from oneshade.conformance.timing import FrameTime, Ratio

__all__ = [
    "CaseResult",
    "Comparison",
    "Difference",
    "FrameTime",
    "Harness",
    "Measure",
    "Pair",
    "Picture",
    "Ratio",
    "References",
    "Regions",
    "Report",
    "Target",
    "Targets",
    "Timing",
    "Tolerance",
    "all_cases",
    "chart",
    "color_difference",
    "compare",
    "find_regions",
    "material_ranges",
    "material_sweep",
    "mesh_chart",
    "mode_ranges",
    "mode_sweep",
    "pass_sweep",
    "scene_case",
    "select",
    "still_life",
    "variation",
    "wave_image",
    "without_environment",
]
