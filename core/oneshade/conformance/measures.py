"""The inputs and results of a comparison of two pictures."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Picture = Mapping[str, NDArray[Any]]
"""A frame's outputs by name."""

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Measure:
    """One measured error, and the most that it may be. `what` follows the value in a sentence."""

    name: str
    value: float
    limit: float
    what: str = ""
    format: str = ".3%"

    @property
    def passed(self) -> bool:
        return abs(self.value) <= self.limit  # NaN fails.

    @property
    def shown(self) -> str:
        return format(self.value, self.format)

    def __str__(self) -> str:
        return f"{self.name}: {self.shown} {self.what} (at most {self.limit:{self.format}})"


@dataclass(frozen=True)
class Regions:
    """Two masks of a picture: the pixels that show a surface, and those on a geometric or shadow edge."""

    covered: Mask
    edges: Mask

    @property
    def interior(self) -> Mask:
        return self.covered & ~self.edges

    @property
    def background(self) -> Mask:
        return ~self.covered & ~self.edges


@dataclass(frozen=True)
class Pair:
    """Two finite pictures of one case, with the same outputs. `eight_bit` says that it has 8-bit maps."""

    expected: Picture
    actual: Picture
    regions: Regions
    same_driver: bool
    eight_bit: bool = False
