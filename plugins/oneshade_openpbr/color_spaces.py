"""MaterialX's colour spaces, brought to linear Rec. 709."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.color import from_srgb
from oneshade.errors import unknown

Colors = NDArray[Any]

# Each row sums to 1, so white stays white. The AP1 primaries are adapted by Bradford's method.
_REC709 = np.eye(3)
_AP1 = [[1.70505, -0.62179, -0.08326], [-0.13026, 1.14081, -0.01055], [-0.02400, -0.12897, 1.15297]]
_P3 = [[1.22494, -0.22494, 0], [-0.04206, 1.04206, 0], [-0.01964, -0.07864, 1.09828]]
_ADOBE = [[1.39836, -0.39836, 0], [0, 1, 0], [0, -0.04293, 1.04293]]
_REC2020 = [[1.66049, -0.58764, -0.07285], [-0.12455, 1.13290, -0.00835], [-0.01815, -0.10058, 1.11873]]


def _gamma(exponent: float) -> Callable[[Colors], Colors]:
    return lambda colors: np.maximum(colors, 0) ** exponent


LINEAR = ("lin_rec709", "lin_rec709_scene", "none", "data", "raw")
SRGB = ("srgb_texture", "srgb_rec709_scene")
_SPACES: dict[tuple[str, ...], tuple[Callable[[Colors], Colors], Any]] = {
    LINEAR: (np.asarray, _REC709),
    SRGB: (from_srgb, _REC709),
    ("g18_rec709", "g18_rec709_scene", "gamma18"): (_gamma(1.8), _REC709),
    ("g22_rec709", "g22_rec709_scene", "gamma22"): (_gamma(2.2), _REC709),
    ("rec709_display", "gamma24"): (_gamma(2.4), _REC709),
    ("acescg", "lin_ap1", "lin_ap1_scene"): (np.asarray, _AP1),
    ("g22_ap1", "g22_ap1_scene"): (_gamma(2.2), _AP1),
    ("srgb_ap1_scene",): (from_srgb, _AP1),
    ("lin_displayp3", "lin_p3d65_scene"): (np.asarray, _P3),
    ("srgb_displayp3", "srgb_p3d65_scene"): (from_srgb, _P3),
    ("lin_adobergb", "lin_adobergb_scene"): (np.asarray, _ADOBE),
    ("adobergb", "g22_adobergb_scene"): (_gamma(563 / 256), _ADOBE),
    ("lin_rec2020_scene",): (np.asarray, _REC2020),
}


def to_linear(colors: Colors, space: str, brightest: float) -> Colors:
    """Colours along the last axis. Those that Rec. 709 cannot show are clipped."""
    for names, (decode, primaries) in _SPACES.items():
        if space in names:
            return np.asarray(decode(colors) @ np.asarray(primaries, colors.dtype).T).clip(0, brightest)
    raise unknown("colour space", space, [name for names in _SPACES for name in names])
