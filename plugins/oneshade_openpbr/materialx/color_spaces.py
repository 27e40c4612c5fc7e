"""MaterialX's colour spaces, brought to linear Rec. 709."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.color import from_srgb
from oneshade.errors import unknown

# Each row sums to 1, so white stays white. The ACES primaries are adapted by Bradford's method.
_AP0 = [[2.52169, -1.13413, -0.38756], [-0.27648, 1.37272, -0.09624], [-0.01538, -0.15298, 1.16836]]
_AP1 = [[1.70505, -0.62179, -0.08326], [-0.13026, 1.14081, -0.01055], [-0.02400, -0.12897, 1.15297]]
_P3 = [[1.22494, -0.22494, 0], [-0.04206, 1.04206, 0], [-0.01964, -0.07864, 1.09828]]
_ADOBE = [[1.39836, -0.39836, 0], [0, 1, 0], [0, -0.04293, 1.04293]]
_REC2020 = [[1.66049, -0.58764, -0.07285], [-0.12455, 1.13290, -0.00835], [-0.01815, -0.10058, 1.11873]]

# Each space's gamma and primaries, by its names in MaterialX, OpenColorIO's configurations and USD.
_SPACES: dict[str, tuple[float | str, Any]] = {
    "lin_rec709 lin_srgb lin_rec709_srgb linear none data raw non_color": (1, None),
    "srgb_texture srgb_rec709 srgb_rec709_srgb": ("srgb", None),
    "g18_rec709 gamma18": (1.8, None),
    "g22_rec709 gamma22": (2.2, None),
    "rec709_display g24_rec709 gamma24 rec1886_rec709": (2.4, None),
    "acescg lin_ap1": (1, _AP1),
    "g22_ap1": (2.2, _AP1),
    "srgb_ap1": ("srgb", _AP1),
    "aces2065_1 lin_ap0": (1, _AP0),
    "lin_displayp3 lin_p3d65": (1, _P3),
    "srgb_displayp3 srgb_p3d65": ("srgb", _P3),
    "lin_adobergb": (1, _ADOBE),
    "adobergb g22_adobergb": (563 / 256, _ADOBE),
    "lin_rec2020": (1, _REC2020),
}
_IDLE_WORD = re.compile("aces|display|encoded|generic|input|output|scene|texture|tx|utility")


def _key(name: str) -> str:
    """The same for each way to spell a name, as in "Gamma 2.2 Rec.709 - Texture" and "g22_rec709"."""
    words = re.findall(r"[a-z0-9]+", name.lower().replace("gamma", "g").replace("linear", "lin"))
    return "".join(word for word in words if not _IDLE_WORD.fullmatch(word))


_KEYED = {_key(name): space for names, space in _SPACES.items() for name in names.split()}


def _space(name: str) -> tuple[float | str, Any]:
    """With no name, colours are already in the working space."""
    if (key := _key(name or "none")) not in _KEYED:
        raise unknown("colour space", name, [names.split()[0] for names in _SPACES])
    return _KEYED[key]


def is_same(space: str, other: str) -> bool:
    return _space(space) == _space(other)


def to_linear(colors: NDArray[Any], space: str) -> NDArray[Any]:
    """Colours along the last axis. A fourth number is alpha, which stays."""
    gamma, primaries = _space(space)
    rgb = colors[..., :3]
    if gamma != 1:
        rgb = from_srgb(rgb) if isinstance(gamma, str) else np.maximum(rgb, 0) ** gamma
    if primaries:
        rgb = rgb @ np.asarray(primaries, colors.dtype).T
    return np.concatenate([rgb, colors[..., 3:]], -1, dtype=colors.dtype)
