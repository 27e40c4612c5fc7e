"""The inputs and results of a comparison of two pictures."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Picture = Mapping[str, NDArray[Any]]
"""A frame's outputs by name."""

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Difference:
    """Where one output is wrong: in how many pixels, and the worst of them with both of its values.

    `errors` is above zero in just those pixels. `images` are the expected one, if any, and the actual one.
    """

    output: str
    count: int
    x: int
    y: int
    expected: tuple[float, ...]
    actual: tuple[float, ...]
    errors: NDArray[np.float32] = field(repr=False)
    images: tuple[NDArray[Any] | None, NDArray[Any]] = field(repr=False)

    @classmethod
    def of(
        cls, output: str, expected: NDArray[Any] | None, actual: NDArray[Any], errors: NDArray[Any]
    ) -> "Difference":
        y, x = map(int, np.unravel_index(np.argmax(errors), errors.shape))
        first, second = (
            () if each is None else tuple(each[y, x].ravel().tolist()) for each in (expected, actual)
        )
        count = int(np.count_nonzero(errors))
        return cls(output, count, x, y, first, second, errors.astype(np.float32), (expected, actual))

    def __str__(self) -> str:
        expected, actual = (
            ", ".join(f"{value:{'d' if isinstance(value, int) else '.5g'}}" for value in each)
            for each in (self.expected, self.actual)
        )
        count = "1 pixel is wrong," if self.count == 1 else f"{self.count} pixels are wrong, the worst"
        found = f"{count} at x={self.x}, y={self.y}: {self.output} is ({actual})"
        return f"{found}, not ({expected})." if expected else f"{found}."


@dataclass(frozen=True)
class Measure:
    """One measured error, and the most that it may be. `what` follows the value in a sentence.

    One that fails has a `difference`, which says where.
    """

    name: str
    value: float
    limit: float
    what: str = ""
    format: str = ".3%"
    difference: Difference | None = field(default=None, compare=False)

    def at(
        self, output: str, expected: NDArray[Any], actual: NDArray[Any], errors: NDArray[Any]
    ) -> "Measure":
        """This measure with its pixels, if it fails. `errors` is zero in those that are not to blame."""
        if self.passed or not errors.any():
            return self
        return replace(self, difference=Difference.of(output, expected, actual, errors))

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
    """Two finite pictures of one case, with the same outputs. `eight_bit` says that it has 8-bit maps.

    `rounded` marks the pixels whose difference the rounding of vertices can explain.
    """

    expected: Picture
    actual: Picture
    regions: Regions
    same_driver: bool
    eight_bit: bool = False
    rounded: Mask | None = None
