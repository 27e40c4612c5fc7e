"""Arrays for the library's `Vectors` and `Integers`, which are kept in textures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Format, Gpu, Texture
from oneshade.shading.specialization import constant


def array_size(count: int) -> tuple[int, int]:
    """The size of the texture that holds `count` elements."""
    width = constant("ARRAY_WIDTH")
    return min(max(count, 1), width), max(-(-count // width), 1)


def upload(
    gpu: Gpu, array: NDArray[Any], label: str, into: Texture | None = None, format: Format | None = None
) -> Texture:
    """Without a `format`, uint32 become `Integers` and float32 `Vectors`. Reuses `into` if it has room."""
    format = format or (Format.R32U if array.dtype == np.uint32 else Format.RGBA32F)
    count = array.size // format.channels
    if into is None or into.size[0] * into.size[1] < count:
        into = Texture(array_size(count), format, label=label)
    texels = np.zeros((*into.size[::-1], format.channels), format.dtype)
    texels.reshape(-1)[: array.size] = array.reshape(-1)
    gpu.write_texture(into, texels)
    return into
