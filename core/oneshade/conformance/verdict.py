"""What a page needs to judge its own picture, by only counting pixels."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from oneshade.conformance import pixels, rounding
from oneshade.conformance.cases import has_eight_bit_maps
from oneshade.conformance.regions import Render, find_regions
from oneshade.player import Page
from oneshade.player.texels import lossless_webp
from oneshade.scene import Scene

_INTERIOR, _BACKGROUND, EDGE, _EXCUSED = range(4)
_NAMES = ("pixels", "pixels of the background", "pixels on edges")
_FEW_PIXELS = 4  # A share of a small picture may be less than one.
# A gain of 1% moves few pixels by two levels, and one of 3% most. Noise goes both ways, and cancels.
# Lavapipe's 8-bit filter is itself a level too dark, so such maps are allowed one more.
_GAIN_LEVELS = {pixels.ACROSS_DRIVERS: 1, pixels.EIGHT_BIT_MAPS: 2}
_GAIN_SHARE = 0.2


def expectation(page: Page, scenes: Sequence[Scene], render: Render) -> dict[str, Any]:
    """Store the pictures of `scenes`, and one mask of all their regions. Return them with their limits.

    These are the limits of `pixels.compare` across drivers. A page cannot draw the scene moved, so the pixels
    that the rounding of vertices can change are excused beforehand.
    """

    def color(shown: Sequence[Scene]) -> Any:
        return np.vstack([each["color"] for each in render(shown)])

    picture, regions = color(scenes), [find_regions(scene, render) for scene in scenes]
    allowed = pixels.EIGHT_BIT_MAPS if has_eight_bit_maps(scenes) else pixels.ACROSS_DRIVERS
    moved = (pixels.color_difference(picture, color(each)) for each in rounding.nudged(scenes))
    mask = np.where(np.vstack([each.covered for each in regions]), _INTERIOR, _BACKGROUND).astype(np.uint8)
    mask[functools.reduce(np.maximum, moved) >= allowed.levels] = _EXCUSED
    mask[np.vstack([each.edges for each in regions])] = EDGE

    def limit(region: int, beyond: int, share: float, net: bool = False) -> dict[str, Any]:
        """With `net`, a darker pixel cancels a brighter one."""
        count = int(np.count_nonzero(mask == region))
        what = f"of {count} {_NAMES[region]} differ by more than {beyond}/255{' in one direction' * net}"
        most = max(int(share * count), _FEW_PIXELS)
        return {"region": region, "beyond": beyond, "net": net, "most": most, "what": what}

    smooth = _INTERIOR, _BACKGROUND
    limits = [limit(region, allowed.levels, allowed.tail) for region in smooth]
    limits += [limit(region, _GAIN_LEVELS[allowed], _GAIN_SHARE, net=True) for region in smooth]
    limits.append(limit(EDGE, pixels.EDGE_LEVELS, pixels.EDGE_TAIL))
    limits = [each for each in limits if each["region"] in mask]
    pictures = [page.blob(lossless_webp(each)) for each in np.split(picture, len(scenes))]
    return {"pictures": pictures, "mask": page.blob(mask.tobytes()), "limits": limits}
