"""The shipped shaders, evaluated over NumPy arrays.

Directions point away from a flat surface whose normal is +z and tangent +x, and need not be unit
vectors. They have shape (..., 3) and broadcast against each other. A material with maps needs `uv`,
the point at which they are read.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from oneshade.errors import Error
from oneshade.function import Function
from oneshade.physics.probe import Array, Probe
from oneshade.scene import Material, Shading, values
from oneshade.shading.binding import MaterialInstance, bind

Uv = tuple[float, float] | None

_BRDF = Function("evaluate.slang", "evaluate")
_BSDF = Function("evaluate.slang", "evaluate_either_side")
_latest: WeakKeyDictionary[Material, tuple[object, MaterialInstance]] = WeakKeyDictionary()


class Samples(NamedTuple):
    """Directions, their density per steradian, and f·cos / density. Below the horizon the last two are 0."""

    l: Array
    pdf: Array
    weight: Array


def brdf(
    material: Material | str,
    v: ArrayLike,
    l: ArrayLike,
    shading: Shading | str | None = None,
    backend: str | None = None,
    *,
    uv: Uv = None,
) -> Array:
    """The BRDF times the cosine of `l`, as float32 RGB; 0 where either direction is below the horizon."""
    shape, eye, light = _paired(v, "l", l)
    return np.reshape(_probe(material, shading, backend, uv).call(_BRDF, eye, light), (*shape, 3))


def bsdf(
    material: Material | str,
    v: ArrayLike,
    l: ArrayLike,
    shading: Shading | str | None = None,
    backend: str | None = None,
    *,
    uv: Uv = None,
) -> Array:
    """The BSDF for radiance times |cos l|, as float32 RGB. Any solid lies below the surface."""
    shape, eye, light = _paired(v, "l", l)
    return np.reshape(_probe(material, shading, backend, uv).call(_BSDF, eye, light), (*shape, 3))


def brdf_pdf(
    material: Material | str,
    v: ArrayLike,
    l: ArrayLike,
    shading: Shading | str | None = None,
    backend: str | None = None,
    *,
    uv: Uv = None,
) -> Array:
    """The density per steradian with which `sample_brdf` draws `l`."""
    shape, eye, light = _paired(v, "l", l)
    return _probe(material, shading, backend, uv).at(eye, light).density.reshape(shape).copy()


def sample_brdf(
    material: Material | str,
    v: ArrayLike,
    u: ArrayLike,
    shading: Shading | str | None = None,
    backend: str | None = None,
    *,
    uv: Uv = None,
) -> Samples:
    """Draw a direction for each triple of uniform numbers in `u`, as the path tracer does."""
    shape, eye, numbers = _paired(v, "u", u)
    if numbers.size and not 0 <= numbers.min() <= numbers.max() <= 1:
        raise Error("u must hold uniform numbers from 0 to 1, such as rng.random((N, 3)).")
    below_one = np.minimum(numbers, np.nextafter(np.float32(1), np.float32(0)))
    drawn = _probe(material, shading, backend, uv).sample(eye, below_one)
    value, pdf = drawn.reflected.reshape(*shape, 3), drawn.density.reshape(*shape, 1)
    weight = np.divide(value, pdf, out=np.zeros_like(value), where=pdf != 0)
    return Samples(drawn.direction.reshape(*shape, 3).copy(), pdf[..., 0].copy(), weight)


def albedo(
    material: Material | str,
    v: ArrayLike,
    shading: Shading | str | None = None,
    backend: str | None = None,
    *,
    uv: Uv = None,
) -> Array:
    """The share of light from `v` that is reflected, as RGB. It integrates `eval` and needs no sampler."""
    eye = checked_vectors("v", v)
    reflected, _ = _probe(material, shading, backend, uv).albedo(eye.reshape(-1, 3))
    return reflected.reshape(eye.shape).astype(np.float32)


def _probe(material: Material | str, shading: Shading | str | None, backend: str | None, uv: Uv) -> Probe:
    if not isinstance(material, Material | str):
        raise Error(f"material must be an osh.Material or a material's name, not {material!r}.")
    bound = _bound(Material(material) if isinstance(material, str) else material, Shading.of(shading))
    if bound.textures and uv is None:
        maps = ", ".join(parameter.name for parameter in bound.parameters if parameter.kind == "map")
        raise Error(
            f"The material varies over its surface ({maps}). Say where to read it, as in uv=(0.5, 0.5)."
        )
    return Probe([bound], backend, (0.0, 0.0) if uv is None else values.vector("uv", uv, 2))


def _bound(material: Material, shading: Shading | None) -> MaterialInstance:
    """Binding takes longer than a small query, so a material's latest is kept until it changes."""
    mode = shading or material.shading
    state = material.revision, shading and shading.copy(), material.model, mode and mode.model
    latest = _latest.get(material)
    if latest is None or latest[0] != state:
        latest = _latest[material] = state, bind(material, shading)
    return latest[1]


def _paired(v: ArrayLike, name: str, other: ArrayLike) -> tuple[tuple[int, ...], Array, Array]:
    """The shape that two arrays of vectors broadcast to, and each as (N, 3) or as one shared vector."""
    pair = checked_vectors("v", v), checked_vectors(name, other)
    try:
        shape = np.broadcast_shapes(pair[0].shape, pair[1].shape)
    except ValueError:
        raise Error(
            f"v of shape {pair[0].shape} and {name} of shape {pair[1].shape} do not broadcast."
        ) from None
    first, second = ((a if a.size == 3 else np.broadcast_to(a, shape)).reshape(-1, 3) for a in pair)
    return shape[:-1], first, second


def checked_vectors(name: str, value: ArrayLike) -> Array:
    array = values.real_array(name, value, "fiu")
    if array.shape[-1:] != (3,):
        raise Error(f"{name} must have shape (..., 3), not {array.shape}.")
    # Anything longer would overflow float32 when it is squared. NaN fails both comparisons.
    if array.size and not (float(array.min()) > -1e18 and float(array.max()) < 1e18):
        place = np.argwhere(~(np.abs(array.astype(float)) < 1e18))[0, :-1].tolist()
        raise Error(f"{name} must be finite, but {name}{place or ''} is {array[tuple(place)]}.")
    return array
