"""Primitives at rest, turned into lists of triangles, lines or points."""

import contextlib
from collections import defaultdict
from typing import Any

import numpy as np

from oneshade.errors import Error
from oneshade.scene import CORNERS, Arrays, Topology
from oneshade_importers import limits
from oneshade_importers.gltf import compression, schema
from oneshade_importers.gltf.accessors import Accessors, Array, to_floats
from oneshade_importers.gltf.deformers import Deformable, Influences, MorphTargets
from oneshade_importers.gltf.document import Document, at

# A primitive's modes.
_POINTS, _LINES, _LINE_LOOP, _LINE_STRIP, _TRIANGLES, _TRIANGLE_STRIP, _TRIANGLE_FAN = range(7)
_LISTS = (_POINTS, _LINES, _TRIANGLES)
_TOPOLOGIES: dict[int, Topology] = {
    _POINTS: "points",
    _LINES: "lines",
    _LINE_LOOP: "lines",
    _LINE_STRIP: "lines",
    _TRIANGLES: "triangles",
    _TRIANGLE_STRIP: "triangles",
    _TRIANGLE_FAN: "triangles",
}
_UV_NAMES = [f"TEXCOORD_{index}" for index in range(limits.UV_SETS)]
_WIDTHS = {"POSITION": (3,), "NORMAL": (3,), "TANGENT": (4,), "COLOR_0": (3, 4)} | dict.fromkeys(
    _UV_NAMES, (2,)
)
_SKINNING = ("JOINTS_", "WEIGHTS_")


class Geometry:
    """Collects in `arrays` the distinct meshes that a scene draws, and in `deformable` what can move each."""

    def __init__(self, document: Document, accessors: Accessors) -> None:
        self._document, self._accessors = document, accessors
        self.arrays: list[Arrays] = []
        self.deformable: dict[int, Deformable] = {}
        self._known: dict[tuple[Any, ...], int] = {}
        self._sharers: dict[int | None, set[int | None]] = defaultdict(set)
        for mesh in document.gltf.meshes:
            for primitive in mesh.primitives:
                self._sharers[primitive.attributes.get("POSITION")].add(primitive.indices)

    def add(self, primitive: schema.Primitive, skinned: bool, morphed: bool) -> int:
        """Where in `arrays` the primitive is."""
        key: tuple[Any, ...] = (primitive.indices, primitive.mode, *primitive.attributes.items())
        if skinned or morphed:
            key = (id(primitive), skinned, morphed)
        elif primitive.extensions.KHR_draco_mesh_compression:
            key = (len(self.arrays),)
        if key not in self._known:
            self._known[key] = len(self.arrays)
            self.arrays.append(self._build(primitive, skinned, morphed))
        return self._known[key]

    def _build(self, primitive: schema.Primitive, skinned: bool, morphed: bool) -> Arrays:
        stored, order = self._stored(primitive, skinned)
        count, budget = len(stored["POSITION"]), self._document.budget
        # Draco decodes to a list of triangles, even where the primitive was a strip.
        draco = primitive.extensions.KHR_draco_mesh_compression
        mode = _TRIANGLES if draco and _TOPOLOGIES[primitive.mode] == "triangles" else primitive.mode
        budget.spend(4 * (count if order is None else len(order)) * (1 if mode in _LISTS else 3))
        indices = _assemble(np.arange(count, dtype=np.uint32) if order is None else order, mode)
        used = None
        if order is not None and (
            len(order) < count or len(self._sharers[primitive.attributes["POSITION"]]) > 1
        ):
            used, indices = _compact(indices, count)
        values = {}
        for name, array in stored.items():
            array = array if used is None else array[used]
            budget.spend(4 * array.size)
            accessor = at(self._document.gltf.accessors, primitive.attributes[name], "accessor")
            values[name] = to_floats(array, accessor.normalized or name.startswith(("COLOR_", "WEIGHTS_")))
        if skinned or morphed:
            targets = MorphTargets(primitive.targets if morphed else (), self._accessors, count, used)
            budget.spend(4 * targets.cells)
            deformable = Deformable(targets if targets.cells else None, Influences.of(values))
            self.deformable[len(self.arrays)] = deformable
        normals = values.get("NORMAL")
        return Arrays(
            values["POSITION"],
            indices,
            normals,
            None if normals is None else values.get("TANGENT"),
            _uv_sets(values),
            values.get("COLOR_0"),
            _TOPOLOGIES[primitive.mode],
            {name[1:].lower(): array for name, array in values.items() if name[:1] == "_"},
        )

    def _stored(self, primitive: schema.Primitive, skinned: bool) -> tuple[dict[str, Array], Array | None]:
        """The attributes in use and the order of vertices, as they are stored."""
        unpacked: dict[str, Array] = {}
        order = None
        if draco := primitive.extensions.KHR_draco_mesh_compression:
            unpacked, order = compression.unpack_draco(
                self._document.view(draco.buffer_view), draco.attributes
            )
        elif primitive.indices is not None:
            order = self._accessors.raw(primitive.indices)
            if order.shape[1] != 1 or order.dtype.kind == "f":
                raise Error(f"Accessor {primitive.indices} holds indices, so it must be single integers.")
            order = order[:, 0]
        stored = {
            name: unpacked[name] if name in unpacked else self._accessors.raw(index)
            for name, index in primitive.attributes.items()
            if name in _WIDTHS or (skinned and name.startswith(_SKINNING))
        }
        count = len(stored["POSITION"])
        for name, array in stored.items():
            if array.shape[1] not in _WIDTHS.get(name, (4,)):
                raise Error(f"{name} cannot have {array.shape[1]} components.")
            if len(array) != count:
                raise Error(f"{name} has {len(array)} elements, but POSITION has {count}.")
        for name, index in primitive.attributes.items():
            if name[:1] == "_":  # An application's own. A viewer draws the mesh whatever is wrong with it.
                with contextlib.suppress(Error):
                    array = unpacked[name] if name in unpacked else self._accessors.raw(index)
                    if len(array) == count and array.shape[1] <= 4:
                        stored[name] = array
        return stored, order


def _assemble(order: Array, mode: int) -> Array:
    """Rows of indices. What is left over from the last whole row is not drawn."""
    order = np.ascontiguousarray(order, np.uint32)
    if mode in _LISTS:
        corners = CORNERS[_TOPOLOGIES[mode]]
        return order[: len(order) - len(order) % corners].reshape(-1, corners)
    if mode in (_LINE_LOOP, _LINE_STRIP):
        return np.stack([order, np.roll(order, -1)], 1)[: None if mode == _LINE_LOOP else -1]
    if mode == _TRIANGLE_FAN:
        return np.stack([order[1:-1], order[2:], order[:1].repeat(len(order[2:]))], 1)
    strip = np.stack([order[:-2], order[1:-1], order[2:]], 1)
    strip[1::2] = strip[1::2, [0, 2, 1]]
    return strip


def _compact(indices: Array, count: int) -> tuple[Array, Array]:
    """The vertices that are used, and indices into those: primitives often share one long array."""
    used, inverse = np.unique(indices, return_inverse=True)
    if len(used) and used[-1] >= count:
        raise Error(f"Index {used[-1]} is out of range for {count} vertices.")
    return used, inverse.astype(np.uint32).reshape(indices.shape)


def _uv_sets(values: dict[str, Array]) -> tuple[Array, ...]:
    """Sets keep their numbers: a gap is filled with the next set."""
    sets: list[Array] = []
    for number, name in sorted((int(name[9:]), name) for name in values if name.startswith("TEXCOORD_")):
        sets += [values[name]] * (number + 1 - len(sets))
    return tuple(sets)
