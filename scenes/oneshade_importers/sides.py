"""Mends the winding and normals of models from formats that viewers draw from both sides.

Data sets hold normals that disagree with the winding, and sheets made of two coincident, opposite faces.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from oneshade.scene import Arrays, Material
from oneshade_importers.polygons import Array, cross_products, dots

Surface = tuple[Arrays, Material]

# No model lines up with this direction, so a dot product with it tells points, or planes, apart.
_ASKEW = np.sqrt([2, 3, 5]) / np.sqrt(10)
# Cosines. A warped quad's two sides are not quite parallel if they are cut along different diagonals.
_PARALLEL, _GRAZING, _BACKWARD = 0.95, 0.1, -0.5
# Checking every normal of a large binary file would take ten times as long as reading it. This many
# triangles stand for the rest, which are checked only if more than this share of them is doubtful.
_SAMPLE, _DOUBTFUL_SHARE = 8192, 1e-3
# Sheets with less than this share of the area are the specks that every scan has.
_SPECKS = 1e-4


def settled(surfaces: Sequence[Surface], thorough: bool = False) -> list[Surface]:
    """Surfaces that share a frame, with normals on the side that each triangle's winding calls its front.

    Where a sheet's sides look different, their materials become single-sided, so that the facing one is
    seen. Those materials' other triangles are given backs.
    """
    chosen = [
        index
        for index, (arrays, material) in enumerate(surfaces)
        if arrays.topology == "triangles" and len(arrays.indices) and material.double_sided
    ]
    result = list(surfaces)
    if not chosen:
        return result
    with np.errstate(all="ignore"):
        soup = _Soup([surfaces[index] for index in chosen])
        doubtful = soup.has_doubtful_normals(thorough)
        if not (doubtful or soup.sides_may_differ()):
            return result
        backed, contested = soup.sheets()
        mends = soup.mends(backed) if doubtful else None
    culled: dict[Material, Material] = {}
    for index, rows in zip(chosen, soup.rows, strict=True):
        material = surfaces[index][1]
        if material not in culled and contested[rows].any():
            culled[material] = material.copy(double_sided=False)
    for index, rows in zip(chosen, soup.rows, strict=True):
        arrays, material = surfaces[index]
        if mends and arrays.normals is not None:
            arrays = _mended(arrays, *(each[rows] for each in mends))
        result[index] = _with_backs(arrays, ~backed[rows]) if material in culled else arrays, material
    return [(arrays, culled.get(material, material)) for arrays, material in result]


class _Soup:
    """The triangles of several surfaces in one list. `rows` are each surface's."""

    def __init__(self, surfaces: Sequence[Surface]) -> None:
        self._meshes, self._materials = [each[0] for each in surfaces], [each[1] for each in surfaces]
        self._counts = np.array([len(mesh.positions) for mesh in self._meshes])
        self._sizes = np.array([len(mesh.indices) for mesh in self._meshes])
        ends = self._sizes.cumsum().tolist()
        self.rows = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self._positions = _joined([mesh.positions for mesh in self._meshes])
        self._indices = _joined([mesh.indices for mesh in self._meshes])
        if len(surfaces) > 1:
            self._indices = (
                self._indices + (self._counts.cumsum() - self._counts).repeat(self._sizes)[:, None]
            )

    def has_doubtful_normals(self, thorough: bool) -> bool:
        if all(mesh.normals is None for mesh in self._meshes):
            return False
        count = len(self._indices)
        if thorough or count <= _SAMPLE:
            return bool((self._cosines < _GRAZING).any())
        # Steps of an irrational length fall in with no pattern in the file.
        rows = (np.arange(_SAMPLE) * _ASKEW[0] % 1 * count).astype(np.intp)
        crossed = cross_products(self._positions, self._indices[rows])
        facing = crossed / np.sqrt(dots(crossed, crossed))[:, None]
        return bool((self._cosines_of(rows, facing) < _GRAZING).any(1).mean() > _DOUBTFUL_SHARE)

    def sides_may_differ(self) -> bool:
        """False where any two coincident faces are sure to look alike."""
        if len(set(self._materials)) > 1 or _blends(self._materials[0]):
            return True
        if all(mesh.colors is None and not mesh.uvs for mesh in self._meshes):
            return False
        return not np.diff(np.sort(self._places)).all()

    def sheets(self) -> tuple[Array, Array]:
        """Which triangles meet an opposite one at every corner, and which of those look unlike it."""
        points = np.unique(self._places, return_inverse=True)[1].take(self._indices)
        heights = self._facing @ _ASKEW
        above, below = np.zeros((2, len(self._places)), bool)
        above[points[heights > 0]] = below[points[heights < 0]] = True
        rows = np.flatnonzero((above & below).take(points).all(1) & (abs(heights) > 0))
        backed, contested = np.zeros((2, len(points)), bool)
        if not len(rows):
            return backed, contested
        # In this order, the corners that share a point and a plane make a run.
        order = np.lexsort((abs(heights[rows]).repeat(3), points[rows].ravel()))
        facing = self._facing[rows[order // 3]]
        cosines = dots(facing[1:], facing[:-1])
        joined = (np.diff(points[rows].ravel()[order]) == 0) & (abs(cosines) > _PARALLEL)
        runs = np.empty(len(order), np.intp)
        runs[order] = np.append(0, (~joined).cumsum())

        def in_a_run_with(pairs: Array) -> Array:
            marked = np.zeros(len(order), bool)
            marked[runs[order[1:][pairs]]] = True
            return marked[runs].reshape(-1, 3)

        opposite = joined & (cosines < 0)
        backed[rows] = in_a_run_with(opposite).all(1)
        if backed.any():
            looks = self._looks()[self._indices[rows].ravel()[order]]
            contested[rows] = backed[rows] & in_a_run_with(opposite & (looks[1:] != looks[:-1])).any(1)
            areas = np.nan_to_num(self._areas)
            contested &= areas[contested].sum() > _SPECKS * areas.sum()
        return backed, contested

    def mends(self, backed: Array) -> tuple[Array, Array, Array, Array]:
        """How to mend the normals: triangles to rewind, corners to negate or flatten, and flat normals."""
        # A lone triangle turns to follow its normals. A sheet's two sides must stay opposite.
        turned = (self._cosines.sum(1) < 0) & ~backed
        side = np.where(turned, np.float32(-1), np.float32(1))[:, None]
        cosines = self._cosines * side
        flat = (cosines == 0) | (backed[:, None] & (abs(cosines) < _GRAZING))
        return turned, cosines < np.where(backed, 0, _BACKWARD)[:, None], flat, self._facing * side

    @cached_property
    def _places(self) -> Array:
        """A number for each vertex, which only those at the same point share."""
        return _fingerprints(self._positions)

    @cached_property
    def _facing(self) -> Array:
        """Each triangle's own unit normal, or NaN if it has no area."""
        return np.asarray(self._crossed / self._areas[:, None])

    @cached_property
    def _crossed(self) -> Array:
        return cross_products(self._positions, self._indices)

    @cached_property
    def _areas(self) -> Array:
        return np.sqrt(dots(self._crossed, self._crossed))

    @cached_property
    def _cosines(self) -> Array:
        return self._cosines_of(slice(None), self._facing)

    def _cosines_of(self, rows: Any, facing: Array) -> Array:
        """Between corners' normals and their triangles': 0 for a useless normal, and 1 for none."""
        given = _joined([mesh.positions if mesh.normals is None else mesh.normals for mesh in self._meshes])
        normals = given.take(self._indices[rows], 0)
        cosines = np.einsum("tki,ti->tk", normals, facing) / np.sqrt(dots(normals, normals))
        cosines[~np.isfinite(cosines)] = 0
        cosines[np.isnan(facing[:, 0])] = 1
        if any(lacking := [mesh.normals is None for mesh in self._meshes]):
            cosines[np.repeat(lacking, self._sizes)[rows]] = 1
        return np.asarray(cosines)

    def _looks(self) -> Array:
        """A number for each vertex, equal where they look alike. Blended ones are NaN, and so unequal."""
        numbers = {material: np.nan if _blends(material) else i for i, material in enumerate(self._materials)}
        looks = np.repeat([float(numbers[material]) for material in self._materials], self._counts)
        for mesh, part in zip(self._meshes, np.split(looks, self._counts.cumsum()), strict=False):
            for attribute in (*mesh.uvs, mesh.colors):
                if attribute is not None:
                    part += _fingerprints(attribute) / np.pi
        return looks


def _mended(arrays: Arrays, turned: Array, negated: Array, flat: Array, facing: Array) -> Arrays:
    """Apply `_Soup.mends` to a mesh. Corners whose normals change get vertices of their own."""
    indices, changed = arrays.indices.copy(), negated | flat
    if changed.any() and arrays.normals is not None:
        sources = indices[changed]
        normals = np.where(flat[changed, None], facing[changed.nonzero()[0]], -arrays.normals[sources])
        indices[changed] = len(arrays.positions) + np.arange(len(sources))
        arrays = _extended(arrays, sources, normals)
    indices[turned] = indices[turned, ::-1]
    return arrays._replace(indices=indices)


def _with_backs(arrays: Arrays, lone: Array) -> Arrays:
    """The mesh, with a reversed copy of each of the `lone` triangles."""
    backs = arrays.indices[lone, ::-1]
    if arrays.normals is not None:
        sources, copies = np.unique(backs, return_inverse=True)
        backs = (len(arrays.positions) + copies.reshape(-1, 3)).astype(np.uint32)
        arrays = _extended(arrays, sources, -arrays.normals[sources])
    return arrays._replace(indices=np.concatenate([arrays.indices, backs]))


def _extended(arrays: Arrays, sources: Array, normals: Array) -> Arrays:
    """The mesh, with copies of the vertices `sources` at its end, which have these normals."""
    extended = arrays.picked(np.append(np.arange(len(arrays.positions)), sources))
    if extended.normals is not None:
        kept = np.nan_to_num(extended.normals, copy=False, posinf=0, neginf=0)  # No corner uses those now.
        kept[len(arrays.positions) :] = normals
    return extended


def _blends(material: Material) -> bool:
    return bool(material.opacity < 1 or material.opacity_map or material.alpha_mode == "blend")


def _fingerprints(rows: Array) -> Array:
    # Column by column: a matrix product may round equal rows differently.
    return np.asarray(sum(column * weight for column, weight in zip(rows.T, _ASKEW, strict=False)))


def _joined(arrays: Sequence[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
