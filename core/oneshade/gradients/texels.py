"""From the gradients of texels as the device holds them, to those of the arrays that users gave."""

from collections.abc import Sequence

import numpy as np

from oneshade.gradients.variables import Array
from oneshade.render.device_scene.maps import cut_out_weights
from oneshade.scene import Table, Texture
from oneshade.scene.texture import linear_values
from oneshade.shading.loading import Content


def mip_sizes(size: tuple[int, int]) -> list[tuple[int, int]]:
    return [(max(size[0] >> mip, 1), max(size[1] >> mip, 1)) for mip in range(max(size).bit_length())]


def texel_gradient(mips: Sequence[Array], texture: Texture, content: Content) -> Array:
    """From that of each mip, every one of which is an average of the one above."""
    image, gradient = texture.image, mips[-1]
    for above in reversed(mips[:-1]):
        if gradient.any():
            above += _spread(_spread(gradient, above.shape[1], 1), above.shape[0], 0)
        gradient = above
    if content == "cut_out":  # Its alpha decides visibility, which is held fixed.
        gradient[..., :3] *= cut_out_weights(linear_values(image, False)[..., 3:])
        gradient[..., 3] = 0
    if image.channels <= 2:
        gradient = np.dstack([gradient[..., :3].sum(2), gradient[..., 3:]])
    elif image.channels > gradient.shape[2]:  # A file's image has an alpha even if the file has none.
        gradient = np.pad(gradient, ((0, 0), (0, 0), (0, 1)))
    return gradient.reshape(image.shape)


def table_gradient(cells: Sequence[Array], table: Table) -> Array:
    gradient, channels = cells[0].reshape(*table.values.shape[:-1], 4), table.values.shape[-1]
    return gradient[..., :3].sum(-1, keepdims=True) if channels == 1 else gradient[..., :channels]


def _spread(coarse: Array, count: int, axis: int) -> Array:
    """The transpose of averaging `count` texels by area, along one axis."""
    size = coarse.shape[axis]
    if count % size == 0:
        return np.repeat(coarse * np.float32(size / count), count // size, axis)
    starts = np.arange(count) * size / count
    first = starts.astype(int)
    share = np.minimum(size / count, first + 1 - starts).reshape(-1, *[1] * (2 - axis)).astype(np.float32)
    rest = size / count - share
    return np.asarray(coarse.take(first, axis) * share + coarse.take(first + 1, axis, mode="clip") * rest)
