"""Meshes on the device: one large mesh, or many small ones merged into one draw."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import LIMITS, Buffer, Gpu, Usage, VertexFormat, VertexLayout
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
_MOST_SORTED = 100_000  # More triangles are too small for shading to be their main cost.
_MOST_RUNS = 4096
_MOST_VERTICES = LIMITS.buffer_size // max(layout.stride for layout in STREAMS.values())


class Geometry:
    """The buffers of prepared meshes with the same attributes, one after another from their `starts`.

    Attributes can be bound as vertex or storage buffers. A vertex's `slot` is its mesh's place among them.
    """

    def __init__(self, gpu: Gpu, meshes: Sequence[Mesh], needs: VertexNeeds) -> None:
        self._gpu, self._meshes, self._needs = gpu, meshes, needs
        self.topology, self.count = meshes[0].topology, sum(mesh.indices.size for mesh in meshes)
        sizes = np.array([len(mesh.positions) for mesh in meshes])
        self.starts = np.cumsum(sizes) - sizes
        streams = _streams(meshes, needs)
        self.buffers = {name: gpu.buffer(each, Usage.VERTEX | Usage.STORAGE, name) for name, each in streams}
        self.buffers["slot"] = Buffer(4 * int(sizes.sum()), Usage.VERTEX, label="slot")
        if len(meshes) > 1:
            gpu.write(self.buffers["slot"], np.arange(len(meshes), dtype=np.uint32).repeat(sizes))

    @cached_property
    def indices(self) -> Buffer:
        """Its `count` indices. They are uploaded when they are first asked for."""
        each = [_outer_first(mesh) if self._needs.outer_first else mesh.indices for mesh in self._meshes]
        indices = _joined(each)
        if len(each) > 1:
            indices += self.starts.astype(np.uint32).repeat(list(map(len, each)))[:, None]
        return self._gpu.buffer(indices, Usage.INDEX, "indices")


class MeshBuffers:
    """Meshes as a material reads them. `pieces` has one `Geometry`, unless a lone mesh is too large for it.

    Deformed meshes start at rest.
    """

    def __init__(self, gpu: Gpu, meshes: Sequence[Mesh], needs: VertexNeeds) -> None:
        self._gpu, self._needs = gpu, needs
        self._shapes = [needs.prepared(mesh).rest for mesh in meshes]
        self.pieces = [Geometry(gpu, piece, needs) for piece in _pieces(self._shapes)]

    def reshape(self, meshes: Sequence[Mesh]) -> None:
        """Hold the vertices of the same meshes, deformed as these are."""
        shapes = [self._needs.prepared(mesh) for mesh in meshes]
        if shapes != self._shapes:
            self._shapes = []  # Until all are written, as Ctrl-C may come between.
            for geometry, piece in zip(self.pieces, _pieces(shapes), strict=True):
                for name, stream in _streams(piece, self._needs):
                    self._gpu.write(geometry.buffers[name], stream)
            self._shapes = shapes


def _streams(meshes: Sequence[Mesh], needs: VertexNeeds) -> Iterator[tuple[str, NDArray[Any]]]:
    each = [needs.streams(mesh) for mesh in meshes]
    return ((name, _joined([streams[name] for streams in each])) for name in each[0])


def _pieces(meshes: list[Mesh]) -> list[list[Mesh]]:
    """The meshes, grouped as buffers can hold them."""
    mesh = meshes[0]
    if len(mesh.positions) <= _MOST_VERTICES and mesh.indices.nbytes <= LIMITS.buffer_size:
        return [meshes]
    count = -(-mesh.indices.size // (_MOST_VERTICES - 3))
    return [[_piece(mesh, rows)] for rows in np.array_split(mesh.indices, count)]


def _outer_first(mesh: Mesh) -> NDArray[np.uint32]:
    """Its triangles, starting with those that most often hide others (Sander et al. 2007).

    They face furthest out from the middle. Neighbours stay together in runs, to share their vertices.
    """
    if mesh.topology != "triangles" or not 0 < len(mesh.indices) <= _MOST_SORTED:
        return mesh.indices
    a, b, c = mesh.positions[mesh.indices.T].astype(float)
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
