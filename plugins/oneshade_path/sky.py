"""A table that picks the bright parts of an environment's image."""

import numpy as np

from oneshade.device import Format, Gpu
from oneshade.pipeline import SkyCells, constant, source, upload
from oneshade.scene import Image

_MOST_LEVELS = 9


class SkyTable:
    """One image as a square of cells, `levels` times halved. `values` fill the struct in sky.slang.

    `unit` is the radiance that the image is packed in multiples of.
    """

    def __init__(self, gpu: Gpu, image: Image, unit: float) -> None:
        self.levels = min(max(max(image.size) - 1, 1).bit_length(), _MOST_LEVELS)
        side, bits = 1 << self.levels, constant("SLOT_BITS", source(__file__, "sky.slang"))
        cells = SkyCells(image.pixels, side)
        brightness, areas = cells.radiance((1, 1, 1)), cells.solid_angles / (4 * np.pi)
        # Light up to the mean is left to the BRDF's samples, which find it better (Karlík et al. 2019).
        mean = brightness @ areas
        excess = np.maximum(brightness - mean, 0) * areas
        picked = cells.picked(excess, 2**bits)
        numbers = cells.rows[picked] * side + cells.columns[picked]
        odds = np.bincount(numbers, minlength=side**2).reshape(side, side) * (side**2 / 2**bits)
        ranks = np.arange(2**bits) - np.searchsorted(picked, picked)
        slots = (numbers << bits | ranks).astype(np.uint32)
        dim = np.float32((mean - excess.sum()) / unit)
        self.values = {
            "odds": gpu.texture(odds, Format.R32F, label="environment odds"),
            "slots": upload(gpu, np.append(slots, dim.view(np.uint32)), "environment slots"),
        }
