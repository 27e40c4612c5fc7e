"""An environment's image on the device, in 32 bits a texel."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import LIMITS, Format, Gpu, Texture
from oneshade.render.caching import Cache
from oneshade.scene import Image

Pixels = NDArray[np.float32]


@dataclass(frozen=True)
class EnvironmentImage:
    """An equirectangular `image`, whose texels are packed as shares of `unit`."""

    image: Image
    unit: float

    @classmethod
    def of(cls, image: Image, cache: Cache) -> "EnvironmentImage":
        return cls(image, cache.get("environment unit", lambda: _unit_for(image.pixels), source=image))

    @property
    def size(self) -> tuple[int, int]:
        """The image's, or the largest that every device takes."""
        return min(self.image.size[0], LIMITS.texture_size), min(self.image.size[1], LIMITS.texture_size)

    def texture(self, gpu: Gpu, cache: Cache, size: tuple[int, int]) -> Texture:
        """The packed image at `size`, which `SceneLights.environment` reads."""

        def upload() -> Texture:
            pixels = self.image.pixels if size == self.image.size else resized(self.image.pixels, size)
            return gpu.texture(packed_radiance(pixels, self.unit), Format.R32U, label="environment")

        return cache.get(("environment", size), upload, source=self.image, size=4 * math.prod(size))


def _unit_for(pixels: Pixels) -> float:
    """The least power of two that is above every value, with room for a filter's rounding."""
    largest = 1.01 * float(pixels.max(0)[:, :3].max())
    return math.ldexp(1, min(max(math.frexp(largest)[1], -64), 127))


def packed_radiance(radiance: Pixels, unit: float) -> NDArray[np.uint32]:
    """Radiance as `blend_packed` reads it: three 9-bit mantissas, and 5 bits of exponent below `unit`."""
    channels = [np.clip(radiance[..., c] * np.float32(1 / unit), 0, 511 / 512) for c in range(3)]
    # The factor lifts whatever would round up to 512 into the next exponent.
    largest = np.maximum(np.maximum(channels[0], channels[1]), channels[2]) * np.float32(1 + 1 / 1000)
    exponent = np.frexp(np.maximum(largest, np.float32(2.0**-32)))[1]
    step = np.ldexp(np.float32(512), -exponent)
    bits: NDArray[np.uint32] = (-exponent).astype(np.uint32) << 27
    for index, channel in enumerate(channels):
        bits |= np.rint(channel * step).astype(np.uint32) << 9 * index
    return bits


def resized(pixels: Pixels, size: tuple[int, int], row_weights: Any = 1.0) -> Pixels:
    """An equirectangular image at another size. A sun keeps its energy and its centre; negatives are 0."""
    return _resampled(_resampled(pixels, size[1], 0, row_weights), size[0], 1, 1.0)


def unresized(gradient: NDArray[Any], size: tuple[int, int], row_weights: Any = 1.0) -> NDArray[Any]:
    """The gradient of an image of `size`, from that of what `resized` made of it."""
    from scipy.sparse import csr_array

    for given, axis, weights in (size[0], 1, 1.0), (size[1], 0, row_weights):
        rows = gradient.swapaxes(0, axis)
        indices, shares = map(np.concatenate, zip(*_taps(given, len(rows), axis, weights), strict=True))
        matrix = csr_array((shares, (indices, np.arange(len(shares)) % len(rows))), (given, len(rows)))
        gradient = (matrix @ rows.reshape(len(rows), -1)).reshape(given, *rows.shape[1:]).swapaxes(0, axis)
    return gradient


def _resampled(pixels: Pixels, count: int, axis: int, weights: Any) -> Pixels:
    total = np.zeros((*pixels.shape[:axis], count, *pixels.shape[axis + 1 :]), np.float32)
    for index, share in _taps(pixels.shape[axis], count, axis, weights):
        taken = pixels.take(index, axis)
        np.maximum(taken, 0, out=taken)
        taken *= share.reshape(-1, *(1,) * (2 - axis))
        total += taken
    return total


def _taps(given: int, count: int, axis: int, weights: Any) -> Iterator[tuple[NDArray[np.intp], Pixels]]:
    """For each tap of a tent filter, which `given` texel each of `count` reads, and with what share."""
    radius, centres = max(given / count, 1), (np.arange(count) + 0.5) * (given / count) - 0.5
    first = np.floor(centres - radius).astype(np.intp) + 1
    for tap in range(1 if given == count else math.ceil(2 * radius)):
        place = first + tap
        # Columns wrap around, and rows are mirrored at the poles.
        index = place % given if axis else given - 0.5 - abs(place % (2 * given) - given + 0.5)
        index = index.astype(np.intp)
        tent = np.maximum(1 - abs(place - centres) / radius, 0) / radius
        yield index, (tent * np.broadcast_to(weights, given)[index]).astype(np.float32)
