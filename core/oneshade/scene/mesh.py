"""Geometry."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oneshade import registry
from oneshade.errors import Error, unknown
from oneshade.scene import shapes
from oneshade.scene.deformers import MOST_DEFORMERS, MOVED_UV_SETS, ORIGINAL_INDEX, Deformer
from oneshade.scene.tangents import tangents_of
from oneshade.scene.values import Floats, ReadOnlyArrays, frozen, positive, read_only, vector

_MOVED = ("positions", "normals", "tangents", "colors", "uvs")

Topology = Literal["triangles", "lines", "points"]
CORNERS = {"triangles": 3, "lines": 2, "points": 1}


# Checking a mesh of fewer vertices than this on its own costs more in calls than in work.
_SMALL = 1024
# At this many times its own size from the origin, float32 blurs a mesh by a ten-thousandth of that size.
_FAR = 2000
# Products of vertices and directions are made this many at a time.
_BLOCK = 1 << 18


class Arrays(NamedTuple):
    """What `Mesh.many` makes a mesh of: contiguous float32 attributes of one length, and rows of uint32.

    Positions that are `too_far` for float32 stay float64.
    """

    positions: Floats
    indices: NDArray[np.uint32]
    normals: Floats | None = None
    tangents: Floats | None = None
    uvs: tuple[Floats, ...] = ()
    colors: Floats | None = None
    topology: Topology = "triangles"
    attributes: Mapping[str, Floats] | None = None

    def picked(self, vertices: NDArray[Any]) -> "Arrays":
        """New arrays with these of its vertices, in this order. The indices are left as they are."""

        def pick(array: Any) -> Any:
            return None if array is None else array.take(vertices, 0)

        plain = {name: pick(getattr(self, name)) for name in ("positions", "normals", "tangents", "colors")}
        named = {name: pick(array) for name, array in (self.attributes or {}).items()}
        return self._replace(**plain, uvs=tuple(map(pick, self.uvs)), attributes=named)


class BadMesh(Error):
    """One of the meshes given to `Mesh.many` is not sound."""

    position: int


@read_only("Make a new one with mesh.replace(), and assign it to the node.")
class Mesh(ReadOnlyArrays):
    """Vertices and the triangles, lines or points between them. Never edited: make another.

    Front faces wind counter-clockwise. Without `normals`, triangles are flat-shaded and lines and
    points are unlit. `uvs` is one (N, 2) array or a list of them, with v = 0 at an image's top.
    `tangents` carry the handedness in w. `colors` are linear, and multiply the base colour.
    `attributes` are your own, by name: one to four numbers for each vertex, which a material can read.

    `positions` are float32. If that would blur those given, as it does map coordinates, then `recentred`
    holds the same mesh about a nearer origin, with that origin, and is what is drawn.
    """

    positions: Floats
    indices: NDArray[np.uint32]
    normals: Floats | None
    tangents: Floats | None
    uvs: tuple[Floats, ...]
    colors: Floats | None
    topology: Topology
    recentred: "tuple[Mesh, Floats] | None" = None
    deformers: tuple[Deformer, ...] = ()

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        uvs: ArrayLike | Sequence[ArrayLike] | None = None,
        colors: ArrayLike | None = None,
        topology: Topology = "triangles",
        attributes: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        if topology not in CORNERS:
            raise unknown("topology", topology, CORNERS)
        points = frozen("positions", positions, np.float32, (None, 3))
        count = len(points)

        def attribute(name: str, value: Any, *widths: int) -> Any:
            return None if value is None else frozen(name, value, np.float32, *((count, w) for w in widths))

        if isinstance(colors, np.ndarray) and colors.dtype == np.uint8:
            raise Error("colors must be linear floats from 0 to 1, not bytes.")
        rgba = attribute("colors", colors, 3, 4)
        if rgba is not None and rgba.shape[1] == 3:
            rgba = attribute("colors", np.pad(rgba, ((0, 0), (0, 1)), constant_values=1), 4)
        several = isinstance(uvs, list | tuple) and (not uvs or np.ndim(uvs[0]) == 2)
        sets: Any = () if uvs is None else uvs if several else (uvs,)
        self.__dict__.update(
            positions=points,
            indices=_indices(indices, count, CORNERS[topology]),
            normals=attribute("normals", normals, 3),
            tangents=attribute("tangents", tangents, 4),
            uvs=tuple(attribute("uvs", each, 2) for each in sets),
            colors=rgba,
            topology=topology,
            attributes=_attributes(attributes, count),
        )
        if getattr(positions, "dtype", None) != np.float32 and too_far(points, self.indices):
            exact = np.asarray(positions, float)
            origin = exact[self.indices[0, 0]].copy()
            self.__dict__["recentred"] = self.replace(positions=np.float32(exact - origin)), origin

    @property
    def attributes(self) -> Mapping[str, Floats]:
        """Each is an array with a row for each vertex."""
        return MappingProxyType(self.__dict__.get("attributes") or {})

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.positions)} vertices and {len(self.indices)} {self.topology}>"

    def replace(self, **changes: Any) -> "Mesh":
        """A mesh with some of the constructor's arguments changed."""
        kept = {name: getattr(self, name) for name in Arrays._fields}
        if self.recentred:
            kept["positions"] = self.recentred[0].positions + self.recentred[1]
        mesh = Mesh(**kept | changes)
        if (
            "_used" in self.__dict__
            and "indices" not in changes
            and len(mesh.positions) == len(self.positions)
        ):
            mesh.__dict__["_used"] = self._used  # A mesh that deforms is replaced every frame.
        return mesh

    @classmethod
    def many(cls, given: Sequence[Arrays]) -> "list[Mesh]":
        """For importers: meshes that take over these arrays, with the small ones checked all together.

        As in viewers, only positions must be finite: normals and tangents that are not are dropped.
        """
        small = [i for i, each in enumerate(given) if _is_small(each)]
        meshes: dict[int, Mesh] = {}
        for start in range(0, len(small), 512):
            batch = small[start : start + 512]
            for index, bounds in zip(batch, _bounds_if_sound([given[i] for i in batch]), strict=False):
                meshes[index] = mesh = object.__new__(cls)
                mesh.__dict__.update(zip(Arrays._fields, _locked(given[index]), strict=True), bounds=bounds)
        for index, arrays in enumerate(given):
            if index not in meshes:
                try:
                    meshes[index] = cls(**_locked(_mended(arrays))._asdict())
                except Error as error:
                    bad = BadMesh(*error.args)
                    bad.position = index
                    raise bad from error
        return [meshes[index] for index in range(len(given))]

    @property
    def drawn_positions(self) -> Floats:
        """The positions of the vertices that some triangle, line or point uses."""
        return self.positions if self._used is None else self.positions[self._used]

    @cached_property
    def _used(self) -> NDArray[np.bool_] | None:
        used = np.zeros(len(self.positions), bool)
        used[self.indices] = True
        return None if used.all() else used

    @cached_property
    def bounds(self) -> Floats:
        """The lowest and highest corner of the vertices that are drawn, as (2, 3)."""
        if self.recentred:
            return self.recentred[0].bounds + self.recentred[1]
        positions = self.drawn_positions
        if not len(positions):
            return np.zeros((2, 3), np.float32)
        if len(positions) < 256:
            return np.array([positions.min(0), positions.max(0)])
        # NumPy reduces a long column many times faster than it does many short rows.
        return np.array([(column.min(), column.max()) for column in positions.T]).T

    def reach(self, directions: Floats) -> Floats:
        """For each of (N, 3) directions, its greatest dot product with any of the `drawn_positions`."""
        if (np.count_nonzero(directions, axis=1) <= 1).all():  # Along an axis, the box is exact.
            return np.asarray((self.bounds[:, None] * directions).max(0).sum(1))
        positions, step = self.drawn_positions, _BLOCK // len(directions) + 1
        blocks = (positions[start : start + step].astype(float) for start in range(0, len(positions), step))
        return np.asarray(np.max([(directions @ block.T).max(1) for block in blocks], 0))

    def deformed(self, type: str, /, **parameters: Any) -> "Mesh":
        """This mesh after a registered deformer, which runs on the device when its vertices are needed."""
        return DeformedMesh(self.rest, (*self.deformers, Deformer.of(type, parameters)))

    @property
    def rest(self) -> "Mesh":
        """The mesh before any deformers."""
        return self

    def with_tangents(self, uv_set: int = 0) -> "Mesh":
        """This mesh if it has tangents or cannot have any, or else one with MikkTSpace tangents."""
        rest = self.rest
        if rest.tangents is not None or uv_set >= len(rest.uvs) or rest.topology != "triangles":
            return self
        made: dict[int, Mesh] = self.__dict__.setdefault("_with_tangents", {})
        if uv_set not in made:
            made[uv_set] = self._add_tangents(uv_set)
        return made[uv_set]

    def _add_tangents(self, uv_set: int) -> "Mesh":
        if not len(self.indices):
            return self
        uvs = self.uvs[uv_set]
        vertices, indices, tangents = tangents_of(self.positions, self.normals, uvs, self.indices)
        arrays = Arrays._make(getattr(self, name) for name in Arrays._fields).picked(vertices)
        return Mesh(**arrays._replace(indices=indices, tangents=tangents)._asdict())

    @cached_property
    def _numbered(self) -> "Mesh":
        """This mesh with each vertex's index as an attribute, which follows the vertex when it is split."""
        return self.replace(attributes={ORIGINAL_INDEX: np.arange(len(self.positions)), **self.attributes})

    @classmethod
    def sphere(cls, radius: float = 1.0, segments: int = 64) -> "Mesh":
        return cls(**shapes.sphere(positive("radius", radius), segments))

    @classmethod
    def torus(cls, radius: float = 1.0, tube: float = 0.4, segments: int = 64) -> "Mesh":
        """A ring about the y axis."""
        return cls(**shapes.torus(positive("radius", radius), positive("tube", tube), segments))

    @classmethod
    def plane(cls, size: float | tuple[float, float] = 1.0) -> "Mesh":
        """A rectangle in x and z that faces +y, with the top of its image toward -z."""
        return cls(**shapes.plane(*vector("size", (size,) * 2 if np.isscalar(size) else size, 2, 0)))

    @classmethod
    def box(cls, size: float | tuple[float, float, float] = 1.0) -> "Mesh":
        return cls(**shapes.box(vector("size", (size,) * 3 if np.isscalar(size) else size, 3, 0)))


def too_far(positions: Floats, indices: NDArray[Any]) -> bool:
    """Whether the vertices in use lie so far from the origin, for their spread, that float32 blurs them."""
    if not indices.size:
        return False
    first, last = positions[indices.flat[0]].tolist(), positions[indices.flat[-1]].tolist()
    allowed = math.hypot(*first) / _FAR
    if not math.dist(first, last) < allowed:  # Two vertices settle it for nearly every mesh.
        return False
    sample = indices[:: len(indices) // _SMALL + 1]
    return all(np.ptp(positions[rows.ravel()], axis=0).max() < allowed for rows in (sample, indices))


def _is_small(arrays: Arrays) -> bool:
    rgba = arrays.colors is None or arrays.colors.shape[1] == 4
    plain = rgba and arrays.positions.itemsize == 4
    return plain and 0 < len(arrays.positions) < _SMALL and 0 < len(arrays.indices) < 4 * _SMALL


def _bounds_if_sound(batch: list[Arrays]) -> Floats:
    """The bounds of each mesh, or of none if any of them needs a closer look."""
    counts = np.array([len(each.positions) for each in batch])
    sizes = np.array([each.indices.size for each in batch])
    indices, firsts = np.concatenate([each.indices for each in batch], None), sizes.cumsum() - sizes
    positions, starts = np.concatenate([each.positions for each in batch]), counts.cumsum() - counts
    others = [array for each in batch for array in _optional(each) if array is not None]
    in_range = (np.maximum.reduceat(indices, firsts) < counts).all()
    if not (in_range and _finite(np.concatenate([positions, *others], None))):
        return np.empty((0, 2, 3))
    used = np.zeros(len(positions), bool)
    used[indices + starts.repeat(sizes)] = True
    if not used.all():
        positions, starts = positions[used], (used.cumsum() - used)[starts]
    bounds = np.stack([np.minimum.reduceat(positions, starts), np.maximum.reduceat(positions, starts)], 1)
    bounds.flags.writeable = False
    return bounds


def _optional(arrays: Arrays) -> tuple[Floats | None, ...]:
    named = arrays.attributes.values() if arrays.attributes else ()
    return arrays.normals, arrays.tangents, arrays.colors, *arrays.uvs, *named


def _finite(array: Floats | None) -> bool:
    return array is None or bool(np.isfinite(array).all())


def _mended(arrays: Arrays) -> Arrays:
    normals = arrays.normals if _finite(arrays.normals) else None
    colors = arrays.colors
    return arrays._replace(
        normals=normals,
        tangents=arrays.tangents if normals is not None and _finite(arrays.tangents) else None,
        uvs=tuple(uv if _finite(uv) else np.nan_to_num(uv, posinf=0, neginf=0) for uv in arrays.uvs),
        colors=colors if colors is None or _finite(colors) else np.nan_to_num(colors, posinf=1, neginf=0),
        attributes={name: np.nan_to_num(each) for name, each in (arrays.attributes or {}).items()},
    )


def _locked(arrays: Arrays) -> Arrays:
    for array in (arrays.positions, arrays.indices, *_optional(arrays)):
        while isinstance(array, np.ndarray):  # With what it is a view of, or it would be copied.
            array.setflags(write=False)
            array = array.base
    return arrays


def _attributes(given: Mapping[str, ArrayLike] | None, vertices: int) -> dict[str, Floats]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise Error("attributes must map names to arrays, as in {'wear': values}.")
    shapes = (vertices,), *((vertices, width) for width in range(1, 5))
    arrays = {name: frozen(f"The attribute '{name}'", given[name], np.float32, *shapes) for name in given}
    return {name: array[:, None] if array.ndim == 1 else array for name, array in arrays.items()}


def _indices(given: ArrayLike | None, vertices: int, corners: int) -> NDArray[np.uint32]:
    try:
        indices = np.arange(vertices, dtype=np.uint32) if given is None else np.asarray(given)
    except ValueError as error:
        raise Error(f"indices must be rows of {corners} integers.") from error
    if indices.size and indices.dtype.kind not in "iu":
        raise Error(f"indices must be integers, not {indices.dtype}.")
    if indices.size % corners or indices.shape[1:] not in ((), (corners,)):
        what = "Without indices, vertices" if given is None else "indices"
        raise Error(f"{what} must come in rows of {corners}, but have shape {indices.shape}.")
    if indices.size and (indices.max() >= vertices or (indices.dtype.kind == "i" and indices.min() < 0)):
        wrong = indices.max() if indices.max() >= vertices else indices.min()
        raise Error(f"Index {wrong} is out of range for {vertices} vertices.")
    return frozen("indices", indices.reshape(-1, corners), np.uint32, (None, corners))


class DeformedMesh(Mesh):
    """The mesh `rest` after `deformers`, in order. `Mesh.deformed` makes one.

    A device works out its vertices once: the first renderer that draws it, or the default device if they
    are read before that.
    """

    _rest: Mesh

    def __init__(self, rest: Mesh, deformers: tuple[Deformer, ...]) -> None:
        if len(deformers) > MOST_DEFORMERS:
            raise Error(
                f"A mesh takes at most {MOST_DEFORMERS} deformers. To start afresh, deform mesh.rest."
            )
        if rest.recentred:
            raise Error(
                "This mesh is too far from its own origin to be deformed in float32. "
                "Centre it, and place it with its node's transform."
            )
        self.__dict__.update(
            _rest=rest,
            deformers=deformers,
            indices=rest.indices,
            topology=rest.topology,
            attributes=dict(rest.attributes),
            _used=rest._used,
        )

    @property
    def rest(self) -> Mesh:
        return self._rest

    @property
    def is_pending(self) -> bool:
        """Whether its vertices have yet to be worked out."""
        return "positions" not in self.__dict__

    def fill(self, moved: Mapping[str, Floats]) -> None:
        """Take the arrays that a device worked out, by the names of `MeshVertex`'s fields."""
        uvs = [moved[name] for name in ("uv", "uv1") if name in moved]
        self.__dict__.update(
            normals=moved.get("normal"),
            tangents=moved.get("tangent"),
            colors=moved.get("color"),
            uvs=(*uvs, *self.rest.uvs[MOVED_UV_SETS:]),
            positions=moved["position"],
        )

    def _add_tangents(self, uv_set: int) -> Mesh:
        """Tangents are made once, for the mesh at rest, and are deformed with the rest of it."""
        return DeformedMesh(self.rest._numbered.with_tangents(uv_set), self.deformers)

    def __getattr__(self, name: str) -> Any:
        if name not in _MOVED:
            raise AttributeError(f"A mesh has no attribute '{name}'.")
        work_out([self])
        return self.__dict__[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return DeformedMesh, (self.rest, self.deformers)

    def __repr__(self) -> str:
        return f"{repr(self.rest)[:-1]}, deformed by {' and '.join(each.type for each in self.deformers)}>"


def work_out(meshes: Iterable[DeformedMesh]) -> None:
    """Deform the meshes that are still pending, all together, on the device that functions run on."""
    if pending := [mesh for mesh in meshes if mesh.is_pending]:
        registry.services.find("deform").call(pending)
