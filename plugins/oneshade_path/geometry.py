"""Every visible triangle, in a hierarchy on the device.

Most items get a copy of their mesh in the world, which rays search fastest. A mesh with many instances is
kept once, in its own space. Either way it is one tree of the hierarchy.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import LIMITS, Format, Gpu, ReadTexture, Texture, Usage
from oneshade.errors import Error, warn
from oneshade.pipeline import (
    FrameInputs,
    Instances,
    Run,
    VertexNeeds,
    array_size,
    constant,
    constants,
    source,
    upload,
)
from oneshade.scene import Items, Mesh
from oneshade_path.bvh import Indices, flag
from oneshade_path.hierarchy import Hierarchy
from oneshade_path.materials import Traits

MOST_TRIANGLES = 8_000_000
_MOST_COPIED = 1 << 16  # Triangles that the copies of small meshes may add.
_LEAST_SQUARENESS, _LEAST_SCALE = 0.1, 1e-12  # Of a transform that rays can be taken through backward.
_NAMED_ROWS = ("normal", "tangent", "color", "uv0", "attributes0", "object_position")
_UNMOVED = np.eye(3, 4, dtype=np.float32)


def shareable(instances: Instances) -> NDArray[np.bool_]:
    """Which items could share their mesh: those that are neither flattened nor much sheared."""
    x, y, z = axes = instances.poses.world[:, :3, :3].transpose(2, 0, 1)
    scales, volume = np.linalg.norm(axes, axis=-1), abs((np.cross(x, y) * z).sum(1))
    sound: NDArray[np.bool_] = (volume > _LEAST_SQUARENESS * scales.prod(0)) & (scales.min(0) > _LEAST_SCALE)
    return sound


class Geometry:
    """A scene's triangles, for as long as its items only move or deform.

    `place` gives it `values` and a `specialization`. `versions` counts changes to each tree
    or its instances.
    """

    def __init__(self, inputs: FrameInputs, traits: Sequence[Traits], can_share: NDArray[np.bool_]) -> None:
        self._gpu, self._shaders, instances = inputs.gpu, inputs.shaders, inputs.scene.instances
        items, shown = instances.items, _shown(instances)
        pairs, part_of = np.unique(
            items.mesh[shown] * len(traits) + items.material[shown], return_inverse=True
        )
        meshes, materials = np.divmod(pairs, max(len(traits), 1))
        parts = [
            _Part(items.meshes[mesh], traits[each].needs)
            for mesh, each in zip(meshes, materials, strict=True)
        ]
        parts = parts or [_Part(Mesh(np.zeros((0, 3))), VertexNeeds())]
        present = {name for part in parts for name in part.rows}
        self._has_curves = bool(items.deformed) or not all(part.is_faceted() for part in parts)
        self._rows = sorted(present, key=lambda name: (name != "position", name))
        sizes = np.array([(len(part.rows["position"]), len(part.indices)) for part in parts]).T

        # First comes a tree for each item that is copied, and then one for each part that is shared.
        shares = _shared(sizes[1], part_of, can_share[shown])
        self._copied = shown[~shares]
        self._instanced = shown[shares][np.argsort(part_of[shares], kind="stable")]
        shared_parts, uses = np.unique(part_of[shares], return_counts=True)
        part_of = np.concatenate([part_of[~shares], shared_parts])
        vertex_count, triangle_count = sizes[:, part_of].sum(1).tolist()
        _check_size(triangle_count, len(self._instanced), vertex_count, len(self._rows))

        self._part_of, self._first_vertices = part_of, sizes[0].cumsum() - sizes[0]
        self._deforming = {
            index: (mesh, parts[index]) for index, mesh in enumerate(meshes) if mesh in items.deformed
        }
        self._original, self._vertex_tree, firsts = _copies(sizes[0], part_of)
        triangle, tree, _ = _copies(sizes[1], part_of)
        self._indices = np.concatenate([part.indices for part in parts])[triangle] + firsts[tree, None]
        inside_out = np.pad(instances.poses.mirrored[self._copied], (0, len(uses)))[tree]
        self._indices[inside_out] = self._indices[inside_out, ::-1]
        self._unplaced = np.concatenate([part.table(self._rows) for part in parts])
        self._table = self._unplaced[self._original]
        self.vertices = Texture(array_size(self._table.size // 4), Format.RGBA32F, label="vertices")

        flags = np.array([each.flags for each in traits], np.intp)[materials]
        self._has_cut_outs = bool((flags & flag("CUT_OUT")).any())
        tags = (materials << flag("FLAG_BITS") | flags)[part_of]
        at_rest = np.concatenate([part.at_rest for part in parts])[self._original]
        self.hierarchy = Hierarchy(at_rest[self._indices], tree, tags, uses)
        self._records = _texture(self.hierarchy.records, "hierarchy")
        corners = np.zeros((len(self.hierarchy.records), 1, 4), np.uint32)
        owners = np.concatenate([items.node_id[self._copied], 1 + uses.cumsum() - uses])
        corners[self.hierarchy.places, 0] = np.column_stack([self._indices, owners[tree]])
        self._corners = _write(self._gpu, _texture(corners, "corners"), corners)

        self.versions, self._stale = np.zeros(len(part_of), np.intp), np.ones(len(part_of), bool)
        self._tree_of = np.zeros(len(items), np.intp)
        self._tree_of[self._copied] = np.arange(len(self._copied))
        self._tree_of[self._instanced] = self.hierarchy.instance_trees
        self._shown, self._placed = shown, np.zeros((len(items), 3, 4), np.float32)

    def place(self, instances: Instances, run: Run) -> None:
        """Follow what has moved or deformed: bake its vertices, refit its trees, and join all the trees."""
        gpu, hierarchy, centre = self._gpu, self.hierarchy, _centre(instances.bounds)
        transforms, copies = instances.transforms(centre), len(self._copied)
        moved = self._tree_of[self._shown[(transforms != self._placed).any((1, 2))[self._shown]]]
        self._stale[moved[moved < copies]] = True  # A shared mesh stays where it is.
        self._reshape(instances.items)
        self.versions = self.versions + self._stale
        self.versions[moved] += 1
        self._placed = transforms

        if (stale := self._stale).any():
            still = np.broadcast_to(_UNMOVED, (len(stale) - copies, 3, 4))
            self._bake(stale, np.concatenate([transforms[self._copied], still]), run)
            hierarchy.refit(stale, self._table[:, 0, :3][self._indices[stale[hierarchy.trees]]])
            upload(gpu, self._table, "vertices", self.vertices)
            stale[:] = False
        top = hierarchy.join(transforms[self._instanced])
        rows = _instance_rows(transforms[self._instanced], instances.items.node_id[self._instanced])
        self.specialization = top.specialization + constants(
            **{f"{name.upper()}_ROW": self._row(name) for name in _NAMED_ROWS},
            VERTEX_ROWS=len(self._rows),
            HAS_CUT_OUTS=self._has_cut_outs,
            HAS_CURVES=self._has_curves,
        )
        self.values: dict[str, Any] = top.values | {
            "centre": centre,
            "world_centre": centre + instances.origin,
            "records": _write(gpu, self._records, hierarchy.records),
            "corners": self._corners,
            "vertices": self.vertices,
            "instances": upload(gpu, rows, "instances"),
        }

    def _reshape(self, items: Items) -> None:
        """Take the vertices of meshes that have been deformed anew, and mark their trees as stale."""
        changed = {
            index: (mesh, _Part(items.meshes[mesh], part.needs))
            for index, (mesh, part) in self._deforming.items()
            if items.meshes[mesh] is not part.mesh
        }
        for index, (_, part) in changed.items():
            self._unplaced[self._first_vertices[index] :][: len(part.at_rest)] = part.table(self._rows)
        if changed:
            self._stale |= np.isin(self._part_of, list(changed))
            self._deforming |= changed

    def _row(self, name: str) -> int:
        return self._rows.index(name) if name in self._rows else -1

    def _bake(self, trees: NDArray[np.bool_], transforms: NDArray[np.float32], run: Run) -> None:
        """Place the vertices of these trees, each by its transform, in `_table`."""
        gpu, rows, chosen = self._gpu, len(self._rows), np.flatnonzero(trees[self._vertex_tree])
        width, height = size = array_size(len(chosen) * rows)
        baked = Texture(size, Format.RGBA32F, Usage.SAMPLED | Usage.ATTACHMENT, label="baked vertices")
        padded = np.pad(chosen, (0, -(-width * height // rows) - len(chosen)))  # For the spare texels.
        unplaced = self._unplaced[self._original[padded]]
        values = {
            "rows": rows,
            "normal_row": self._row("normal"),
            "tangent_row": self._row("tangent"),
            "vertices": upload(gpu, unplaced, "unplaced vertices"),
            "trees": upload(gpu, self._vertex_tree[padded].astype(np.uint32), "trees"),
            "transforms": upload(gpu, transforms, "transforms"),
        }
        bake = self._shaders.pixel_pass("bake", "Bake", (source(__file__, "bake.slang"),), values, baked)
        texels = run([bake, ReadTexture("vertices", baked.level())]).arrays["vertices"]
        self._table[chosen] = texels.reshape(-1, 4)[: len(chosen) * rows].reshape(-1, rows, 4)


class _Part:
    """A mesh's attributes as one material reads them, in rows of four numbers. Two UV sets share one."""

    def __init__(self, mesh: Mesh, needs: VertexNeeds) -> None:
        self.mesh, self.needs, mesh = mesh, needs, needs.prepared(mesh)
        self.indices, self.rows, self.at_rest = mesh.indices, needs.streams(mesh), mesh.rest.positions
        uvs = [self.rows.pop(f"uv{index}", mesh.positions[:, :2] * 0) for index in range(len(needs.uv_sets))]
        self.rows |= {f"uv{index}": np.hstack(uvs[index : index + 2]) for index in range(0, len(uvs), 2)}
        if needs.object_position:
            self.rows["object_position"] = mesh.positions

    def is_faceted(self) -> bool:
        """Whether each triangle has one normal and one tangent."""
        corners = (self.rows[name][self.indices] for name in ("normal", "tangent") if name in self.rows)
        return all((each == each[:, :1]).all() for each in corners)

    def table(self, names: Sequence[str]) -> NDArray[np.float32]:
        """Zeros stand for a normal or tangent that the mesh does not have, and ones for a colour."""
        table = np.zeros((len(self.rows["position"]), len(names), 4), np.float32)
        for row, name in enumerate(names):
            given = self.rows.get(name, np.full((1, 4), name == "color"))
            table[:, row, : given.shape[1]] = given
        return table


def _shared(triangles: Indices, part_of: Indices, can_share: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which items share their part, given each part's `triangles`. Those that are cheapest to copy do not."""
    added = triangles * np.maximum(np.bincount(part_of[can_share], minlength=len(triangles)) - 1, 0)
    order, too_many = np.argsort(added, kind="stable"), np.zeros(len(added), bool)
    too_many[order] = added[order].cumsum() > _MOST_COPIED
    return too_many[part_of] & can_share


def _centre(bounds: NDArray[Any]) -> NDArray[np.float32]:
    """Near the middle of the scene, on a coarse grid, so that it seldom changes when something moves."""
    step = 2.0 ** (np.frexp(np.ptp(bounds, axis=0).max())[1] - 3)
    return np.asarray(np.rint(bounds.mean(0) / step) * step + 0.0, np.float32)


def _instance_rows(transforms: NDArray[np.float32], ids: Indices) -> NDArray[np.float32]:
    rows = np.zeros((1 + len(ids), flag("INSTANCE_ROWS"), 4), np.float32)
    rows[0, :3], rows[1:, :3] = _UNMOVED, transforms
    rows[1:, 3, :3], rows[1:, 3, 3] = transforms[..., 3], ids
    return rows


def _shown(instances: Instances) -> NDArray[np.intp]:
    items, visible = instances.items, instances.poses.visible
    solid = np.array([mesh.topology == "triangles" for mesh in items.meshes], bool)[items.mesh]
    if (visible & ~solid).any():
        message = "Lines and points have no area, so the path pipeline leaves them out."
        if not (visible & solid).any():
            raise Error(f"{message} The scene has nothing else: draw it with the forward pipeline.")
        warn(message)
    return np.flatnonzero(visible & solid)


def _check_size(triangles: int, instances: int, vertices: int, rows: int) -> None:
    most_vertices = constant("ARRAY_WIDTH") * (LIMITS.texture_size - 1) // max(rows, 2)
    if triangles + 2 * instances > MOST_TRIANGLES or vertices > most_vertices:
        raise Error(
            f"The scene has {triangles:,} triangles, {vertices:,} vertices and {instances:,} instances that "
            f"share them. The path pipeline takes {MOST_TRIANGLES:,} triangles, less two for each instance, "
            f"and with these attributes {most_vertices:,} vertices."
        )


def _copies(sizes: NDArray[Any], part_of: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Give each tree a copy of its part: each element's original and tree, and where trees start."""
    counts = sizes[part_of]
    firsts, tree = counts.cumsum() - counts, np.arange(len(counts)).repeat(counts)
    return np.arange(len(tree)) + ((sizes.cumsum() - sizes)[part_of] - firsts)[tree], tree, firsts


def _texture(records: NDArray[np.uint32], label: str) -> Texture:
    """An array whose every element is several texels in a row."""
    width, height = array_size(len(records))
    return Texture((width * records.shape[1], height), Format.RGBA32U, label=label)


def _write(gpu: Gpu, texture: Texture, records: NDArray[np.uint32]) -> Texture:
    gpu.write_texture(texture, records.reshape(texture.size[1], -1, 4))
    return texture
