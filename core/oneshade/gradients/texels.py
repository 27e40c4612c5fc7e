"""From the gradients of texels as the device holds them, to those of the arrays that users gave."""

from collections.abc import Sequence

import numpy as np

from oneshade.gradients.variables import Array
from oneshade.render.device_scene.maps import cut_out_weights
from oneshade.scene import Image, Table, Texture
from oneshade.scene.texture import linear_values
from oneshade.shading.loading import Content

_MOST_DEVIATION = 0.9  # As in the library's normal_mips.slang.
_LEAST_DEVIATION = 1e-3  # Less is lost in rounding.


def mip_sizes(size: tuple[int, int]) -> list[tuple[int, int]]:
    return [(max(size[0] >> mip, 1), max(size[1] >> mip, 1)) for mip in range(max(size).bit_length())]


def texel_gradient(mips: Sequence[Array], texture: Texture, content: Content) -> Array:
    """From that of each mip, every one of which is an average of the one above."""
    image = texture.image
    if content == "normals" and any(each.any() for each in mips[1:]):
        mips[0][..., :3] += _through_normal_mips(mips, linear_values(image, bool(texture.srgb))[..., :3])
        mips = mips[:1]
    gradient = mips[-1]
    for above in reversed(mips[:-1]):
        if gradient.any():
            above += _unhalved(gradient, above.shape)
        gradient = above
    if content == "cut_out":  # Its alpha decides visibility, which is held fixed.
        gradient[..., :3] *= cut_out_weights(linear_values(image, False)[..., 3:])
        gradient[..., 3] = 0
    return _as_given(gradient, image)


def environment_gradient(image: Image, gradient: Array) -> Array:
    """From that of its red, green and blue. Those below 0 are drawn as 0."""
    return _as_given(gradient * (image.pixels[..., :3] >= 0), image)


def _as_given(gradient: Array, image: Image) -> Array:
    if gradient.shape[2] == 3 and image.channels in (
        2,
        4,
    ):  # A file's image has an alpha even if it has none.
        gradient = np.pad(gradient, ((0, 0), (0, 0), (0, 1)))
    if image.channels <= 2:
        gradient = np.dstack([gradient[..., :3].sum(2), gradient[..., 3:]])
    return gradient.reshape(image.shape)


def table_gradient(cells: Sequence[Array], table: Table) -> Array:
    gradient, channels = cells[0].reshape(*table.values.shape[:-1], 4), table.values.shape[-1]
    return gradient[..., :3].sum(-1, keepdims=True) if channels == 1 else gradient[..., :channels]


def _through_normal_mips(mips: Sequence[Array], texels: Array) -> Array:
    """What a normal map's smaller mips add to its gradient. This runs device/mips.slang backward."""
    means, variances = [2 * texels - 1], [np.zeros_like(texels[..., :1])]
    while any(each.any() for each in mips[len(means) :]):
        means.append(_halved(means[-1] / _length(means[-1])))
        spread = np.maximum(1 - _length(means[-1]) ** 2, 0)
        variances.append(np.minimum(_halved(variances[-1]) + spread, _MOST_DEVIATION**2))
    d_direction, d_variance = np.zeros_like(means[-1]), np.zeros_like(variances[-1])
    for level in range(len(means) - 1, 0, -1):
        d_stored, mean, deviation = mips[level][..., :3] / 2, means[level], np.sqrt(variances[level])
        shortening = np.sqrt(1 - deviation)
        d_deviation = -_dot(d_stored, mean / _length(mean)) / (2 * shortening)
        d_variance = d_variance + d_deviation / (2 * np.maximum(deviation, _LEAST_DEVIATION))
        d_variance = np.where(variances[level] < _MOST_DEVIATION**2, d_variance, 0)
        d_mean = _through_unit(d_direction + d_stored * shortening, mean) - 2 * mean * d_variance
        d_direction, d_variance = (_unhalved(each, means[level - 1].shape) for each in (d_mean, d_variance))
    return 2 * _through_unit(d_direction, means[0])


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("yxc,yxc->yx", a, b)[..., None])


def _length(vectors: Array) -> Array:
    return np.asarray(np.maximum(np.sqrt(_dot(vectors, vectors)), 1e-6))


def _through_unit(gradient: Array, vectors: Array) -> Array:
    """The gradient of some vectors, from that of their directions."""
    length = _length(vectors)
    return np.asarray((gradient - vectors * (_dot(gradient, vectors) / length**2)) / length)


def _halved(texels: Array) -> Array:
    """The next mip."""
    for _ in "yx":
        count, half = len(texels), len(texels) // 2
        if count % 2 and half:  # Each texel covers parts of three.
            at = np.arange(half, dtype=np.float32)[:, None, None]
            texels = ((half - at) * texels[:-1:2] + half * texels[1::2] + (at + 1) * texels[2::2]) / count
        elif half:
            texels = (texels[::2] + texels[1::2]) / 2
        texels = texels.swapaxes(0, 1)
    return texels


def _unhalved(coarse: Array, shape: tuple[int, ...]) -> Array:
    return _spread(_spread(coarse, shape[1], 1), shape[0], 0)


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
