"""The difference of two pictures, and the sheet that shows it beside them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from oneshade.conformance import color_difference
from oneshade.errors import Error
from oneshade.pictures import Pixels, Tile, sheet

Mask = NDArray[np.bool_]


class Difference(NamedTuple):
    """The difference of two pictures. `levels` is each pixel's worst channel, out of 255.

    Its mean is over the pixels that are `counted`: all but the empty background.
    """

    levels: Pixels
    counted: Mask

    @classmethod
    def of(cls, a: Pixels, b: Pixels, covered: Mask | None = None) -> "Difference":
        """`covered` says where the scene is, for pictures whose alpha does not."""
        if a.shape != b.shape:
            raise Error("The two sides must have one size, since neither is rescaled.")
        levels = color_difference(a, b)
        return cls(levels, (levels > 0) | ((a[..., 3] | b[..., 3]) > 0 if covered is None else covered))

    @property
    def summary(self) -> str:
        if not self.levels.any():
            return "identical"
        return f"mean {self.levels[self.counted].mean():.3g}, worst {self.levels.max()} of 255"

    def amplified(self, gain: float) -> Pixels:
        return (self.levels * np.float32(gain)).clip(0, 255).round().astype(np.uint8)

    def beside(self, a: Tile, b: Tile, gain: float) -> Image.Image:
        """A sheet of the two pictures and of this."""
        sides = [
            Tile(pixels, f"{name}: {label}".removesuffix(": "))
            for name, (pixels, label) in (("A", a), ("B", b))
        ]
        return sheet([*sides, Tile(self.amplified(gain), f"Difference x{gain:g}: {self.summary}")], 3)
