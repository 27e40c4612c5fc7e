"""Meshes on the device: one large mesh, or many small ones merged into one draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import LIMITS, Buffer, Gpu, Usage, VertexFormat, VertexLayout
from oneshade.errors import Error
from oneshade.scene import Mesh
from oneshade.shading.binding import VertexNeeds

# The inputs of the vertex shader, each in a buffer of its own.
STREAMS = {
    name: VertexLayout(stride, {name: (format, 0)})
    for name, format, stride in (
        ("position", VertexFormat.FLOAT3, 12),
        ("slot", VertexFormat.UINT, 4),
        ("normal", VertexFormat.FLOAT3, 12),
        ("tangent", VertexFormat.FLOAT4, 16),
        ("color", VertexFormat.FLOAT4, 16),
        ("uv0", VertexFormat.FLOAT2, 8),
        ("uv1", VertexFormat.FLOAT2, 8),
        ("uv2", VertexFormat.FLOAT2, 8),
        ("attributes0", VertexFormat.FLOAT4, 16),
        ("attributes1", VertexFormat.FLOAT4, 16),
    )
}
MOST_UV_SETS = 3
_MOST_SORTED = 100_000  # More triangles are too small for shading to be their main cost.
_MOST_RUNS = 4096
_MOST_VERTICES = LIMITS.buffer_size // max(layout.stride for layout in STREAMS.values())


class Geometry:
    """The buffers of meshes with the same attributes. A vertex's `slot` is its mesh's place among them."""

    def __init__(self, gpu: Gpu, meshes: Sequence[Mesh], needs: VertexNeeds) -> None:
        each = [needs.streams(mesh) for mesh in meshes]
        if len(each[0]) >= LIMITS.vertex_buffers:  # The slot takes one more.
            raise Error(
                f"A material reads more of a mesh than a device can supply: {', '.join(each[0])}. "
                "Use fewer UV sets or attributes."
            )
        sizes = np.array([len(mesh.positions) for mesh in meshes])
        self.topology = meshes[0].topology
        self.buffers = {
            name: gpu.buffer(_joined([s[name] for s in each]), Usage.VERTEX, name) for name in each[0]
        }
        indices = _joined([_outer_first(mesh) if needs.outer_first else mesh.indices for mesh in meshes])
        if len(meshes) == 1:
            self.buffers["slot"] = Buffer(4 * int(sizes[0]), Usage.VERTEX, label="slot")
        else:
            slots = np.arange(len(meshes), dtype=np.uint32).repeat(sizes)
            self.buffers["slot"] = gpu.buffer(slots, Usage.VERTEX, "slot")
            starts = (np.cumsum(sizes) - sizes).astype(np.uint32)
            indices = indices + starts.repeat([len(mesh.indices) for mesh in meshes])[:, None]
        self.indices, self.count = gpu.buffer(indices, Usage.INDEX, "indices"), indices.size

    def reshape(self, gpu: Gpu, meshes: Sequence[Mesh], needs: VertexNeeds) -> None:
        """Write over its vertices with those of the same meshes, deformed in another way."""
        each = [needs.streams(mesh) for mesh in meshes]
        for name in each[0]:
            gpu.write(self.buffers[name], _joined([streams[name] for streams in each]))


def geometries(gpu: Gpu, meshes: Sequence[Mesh], needs: VertexNeeds) -> list[Geometry]:
    """One for all the meshes, or several for a lone mesh that is too large for a buffer."""
    return [Geometry(gpu, part, needs) for part in fitted(meshes, needs)]


def fitted(meshes: Sequence[Mesh], needs: VertexNeeds) -> list[list[Mesh]]:
    """The meshes, prepared and grouped as buffers can hold them. One that is too large is cut in pieces."""
    prepared = [needs.prepared(mesh) for mesh in meshes]
    mesh = prepared[0]
    if len(mesh.positions) <= _MOST_VERTICES and mesh.indices.nbytes <= LIMITS.buffer_size:
        return [prepared]
    count = -(-mesh.indices.size // (_MOST_VERTICES - 3))
    return [[_piece(mesh, rows)] for rows in np.array_split(mesh.indices, count)]


def _outer_first(mesh: Mesh) -> NDArray[np.uint32]:
    """Its triangles, starting with those that most often hide others (Sander et al. 2007).

    They face furthest out from the middle. Neighbours stay together in runs, to share their vertices.
    """
    if mesh.topology != "triangles" or not 0 < len(mesh.indices) <= _MOST_SORTED:
        return mesh.indices
    a, b, c = mesh.rest.positions[mesh.indices.T].astype(float)
    normals, centres = np.cross(b - a, c - a), (a + b + c) / 3
    areas = np.linalg.norm(normals, axis=1) + np.finfo(float).tiny
    heights = np.einsum("ij,ij->i", centres - areas @ centres / areas.sum(), normals)
    run = np.arange(len(areas)) * min(_MOST_RUNS, len(areas)) // len(areas)
    outward = np.bincount(run, heights) / np.bincount(run, areas)
    return mesh.indices[np.argsort(-outward[run], kind="stable")]


def _piece(mesh: Mesh, indices: NDArray[np.uint32]) -> Mesh:
    used = np.zeros(len(mesh.positions), bool)
    used[indices] = True
    attributes = {name: getattr(mesh, name) for name in ("positions", "normals", "tangents", "colors")}
    return mesh.replace(
        **{name: array[used] for name, array in attributes.items() if array is not None},
        uvs=[uv[used] for uv in mesh.uvs],
        attributes={name: array[used] for name, array in mesh.attributes.items()},
        indices=np.cumsum(used, dtype=np.uint32)[indices] - 1,
    )


def signature(mesh: Mesh) -> tuple[object, ...]:
    """Equal for meshes that can be merged. Those that deform are kept apart, since they are written often."""
    absent = mesh.normals is None, mesh.tangents is None, mesh.colors is None
    return mesh.topology, *absent, len(mesh.uvs), mesh is mesh.rest


def _joined(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
