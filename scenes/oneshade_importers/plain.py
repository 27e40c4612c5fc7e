"""What OBJ, OFF, PLY, STL and trimesh have in common: plain arrays, with conventions other than glTF's."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oneshade.color import from_srgb
from oneshade.errors import Error
from oneshade.scene import Arrays, Material, Mesh, Part, Topology, plain_material, too_far
from oneshade_importers.polygons import Array

PADDING = b"\0\x1a \t\r\n"  # What may follow the end of a binary file.


def arrays(
    positions: Array,
    indices: Array | None,
    normals: Array | None = None,
    uvs: Array | None = None,
    colors: Array | None = None,
    topology: Topology = "triangles",
) -> Arrays:
    """A mesh's checked `Arrays`, from a file's.

    `uvs` have v = 0 at an image's bottom, and `colors` are linear. Zero normals count as none.
    Arrays that are already float32 or uint32 are taken over, not copied.
    """
    if indices is None:
        indices = np.arange(len(positions), dtype=np.uint32).reshape(-1, 3 if topology == "triangles" else 1)
    else:
        check_range(indices, len(positions), "vertices")
        indices = np.ascontiguousarray(indices, np.uint32)
    return Arrays(
        positions if positions.dtype == float and too_far(positions, indices) else _floats(positions),
        indices,
        _floats(normals) if normals is not None and normals.any() else None,
        None,
        () if uvs is None else (_floats(uvs * (1, -1) + (0, 1)),),
        None if colors is None else _floats(colors),
        topology,
    )


def parts(surfaces: Sequence[tuple[Arrays, Material]]) -> list[Part]:
    meshes = Mesh.many([arrays for arrays, _ in surfaces])
    return [Part(mesh, material) for mesh, (_, material) in zip(meshes, surfaces, strict=True)]


def check_range(indices: Array, count: int, what: str) -> None:
    if indices.dtype.kind == "f" and (indices != np.floor(indices)).any():
        raise Error(f"An index into its {what} is not a whole number.")
    if indices.dtype in (np.int32, np.int64):  # Seen as unsigned, a negative one is too large: one pass less.
        indices = indices.view(f"u{indices.itemsize}")
    if indices.size and not (indices.max() < count and (indices.dtype.kind == "u" or indices.min() >= 0)):
        raise Error(f"An index is out of range for its {count} {what}.")


def linear_colors(stored: Array) -> Array:
    """Linear RGBA, from sRGB colours."""
    rgba = unit_colors(stored)
    rgba[:, :3] = from_srgb(rgba[:, :3])
    return rgba


def unit_colors(stored: Array) -> Array:
    """RGBA from 0 to 1, from colours that are integers, floats up to 1, or floats up to 255."""
    is_bytes = stored.dtype.kind != "f" or (stored > 2).any()
    top = 65535 if stored.dtype == np.uint16 else 255 if is_bytes else 1
    rgba = np.ones((len(stored), 4), np.float32)
    rgba[:, : stored.shape[1]] = np.clip(stored.astype(np.float32) / top, 0, 1)
    return rgba


def centred(positions: Array) -> tuple[Array, Array]:
    """Positions about a nearer origin, and its transform, where float32 would blur them as they are."""
    placement = np.eye(4)
    if len(positions) and positions.dtype.itemsize == 8:
        low, high = np.array([(column.min(), column.max()) for column in positions.T], float).T
        if not np.isfinite([low, high]).all():
            raise Error("Its positions hold NaN or infinity.")
        if np.abs(low).max() > 100 * (high - low).max() > 0:
            placement[:3, 3] = (low + high) / 2
            return positions - placement[:3, 3], placement
    return positions, placement


class PlainMaterials:
    """The default materials of meshes that come with none: grey, or white under their own colours."""

    def __init__(self) -> None:
        self._made: dict[bool, Material] = {}

    def of(self, mesh: Arrays) -> Material:
        colored = mesh.colors is not None
        if colored not in self._made:
            self._made[colored] = plain_material().copy(base_color=1) if colored else plain_material()
        return self._made[colored]


def _floats(array: Any) -> Array:
    with np.errstate(over="ignore"):  # A mesh refuses the infinity.
        return np.ascontiguousarray(array, np.float32)
