"""A report's pictures: of differences, of the pixels that failed, and of outputs that are data."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.color import to_srgb
from oneshade.conformance.measures import Difference
from oneshade.conformance.pixels import color_difference
from oneshade.conformance.results import CaseResult, Comparison

Scale = tuple[float, float]
"""The values that are shown as black and as white."""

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

# A failure map's colours: from the least error that fails to the worst, and around those pixels.
LEAST_WRONG, MOST_WRONG, HALO = (255, 40, 40), (255, 255, 40), (150, 0, 170)
NOT_A_NUMBER = (255, 0, 255)

_SMALLEST_SHOWN = 200  # A halo is still some pixels wide when its map is shrunk to this size.
_BACKDROP = 0.3  # The brightness of the picture behind a failure map.


def difference_map(case: CaseResult, check: Comparison) -> NDArray[np.uint8]:
    """How far the displayed colours of a check's two pictures differ, in the colours of `LEGEND`."""
    expected = case.pictures[check.against]
    part = np.s_[:, : expected.shape[1]]  # A saved reference may be narrower.
    levels = color_difference(expected, case.pictures[check.target][part])
    colors = np.array(list(LEGEND.values()), np.uint8)[np.digitize(levels, list(LEGEND)) - 1]
    if case.regions and check.kind == "across drivers":
        colors[case.regions.edges[part] & (levels == 0)] = EDGE_COLOR
    return colors


def failure_map(difference: Difference, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The wrong pixels over a dim grey copy of `picture`, with a halo that keeps a lone one in sight."""
    from scipy.ndimage import maximum_filter

    errors, wrong = difference.errors, difference.errors > 0
    grey = _BACKDROP * picture[:, : errors.shape[1], :3].mean(axis=-1)
    colors = np.dstack([grey] * 3)
    colors[maximum_filter(wrong, 2 * math.floor(2 * max(errors.shape) / _SMALLEST_SHOWN) + 1)] = HALO
    colors[wrong] = LEAST_WRONG + np.outer(errors[wrong] / errors.max(), np.subtract(MOST_WRONG, LEAST_WRONG))
    return colors.round().astype(np.uint8)


def scale_of(output: str, image: NDArray[Any]) -> Scale:
    """A range that shows an output's detail, whatever its units and its few brightest values."""
    values = image[np.isfinite(image) & (image != 0)]
    if output == "color" or image.dtype == np.uint8:
        return 0, 255
    if not values.size:
        return 0, 1
    low, high = np.quantile(values, (0.01, 0.99))
    return min(float(low), 0), max(1.25 * float(high), 0)


def displayed(output: str, image: NDArray[Any], scale: Scale) -> NDArray[np.uint8]:
    """Any output as RGB. Each id gets a colour of its own."""
    values = np.atleast_3d(image).astype(float)
    values = values[..., :3] if values.shape[-1] >= 3 else values[..., [0, -1, 0]]
    if output == "object_id":
        shares = np.modf(values * np.sqrt((2, 3, 7)))[0]
    else:
        shares = np.clip((values - scale[0]) / (scale[1] - scale[0]), 0, 1)
    unknown = ~np.isfinite(values).all(axis=-1)
    shares[unknown] = 0
    colors = np.round(255 * (to_srgb(shares) if output in ("radiance", "albedo") else shares))
    colors[unknown] = NOT_A_NUMBER
    return np.asarray(colors, np.uint8)
