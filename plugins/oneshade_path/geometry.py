"""Every visible triangle, in a hierarchy on the device.

Most items get a copy of their mesh in the world, which rays search fastest. A mesh with many instances is
copied once, in its own space. Either way it is one tree of the hierarchy. The device makes the copies, from
the buffers of `SceneData.meshes`.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import LIMITS, Buffer, ComputePass, Format, Gpu, ReadTexture, Texture, Usage
from oneshade.errors import Error, warn
from oneshade.pipeline import (
    DrawLayout,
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
from oneshade.scene import Mesh
from oneshade_path.bvh import Indices, bvh_constant
from oneshade_path.hierarchy import Hierarchy
from oneshade_path.materials import Traits

MOST_TRIANGLES = 8_000_000
_MOST_COPIED = 1 << 16  # Triangles that the copies of small meshes may add.
_LEAST_SQUARENESS, _LEAST_SCALE = 0.1, 1e-12  # Of a transform that rays can be taken through backward.
_NAMED_ROWS = ("normal", "tangent", "color", "uv0", "attributes0", "object_position", "transform0")
_TRANSFORM_ROWS = ("transform0", "transform1", "transform2")
_MOVED_ROWS = ("position", "normal", "tangent", *_TRANSFORM_ROWS)
_UNMOVED = np.eye(3, 4, dtype=np.float32)


def shareable(instances: Instances) -> NDArray[np.bool_]:
    """Which items could share their mesh: those that are neither flattened nor much sheared."""
    x, y, z = axes = instances.poses.world[:, :3, :3].transpose(2, 0, 1)
    scales, volume = np.linalg.norm(axes, axis=-1), abs((np.cross(x, y) * z).sum(1))
    sound: NDArray[np.bool_] = (volume > _LEAST_SQUARENESS * scales.prod(0)) & (scales.min(0) > _LEAST_SCALE)
    return sound


class Geometry:
    """A scene's triangles, for as long as its items only move or deform.

    `place` gives it `values` and a `specialization`. `versions` counts changes to each tree or its instances.
    """

    def __init__(
        self, gpu: Gpu, layout: DrawLayout, traits: Sequence[Traits], can_share: NDArray[np.bool_]
    ) -> None:
        self._gpu, items, shown = gpu, layout.items, _shown(layout)
        # A part is a mesh as one material reads it.
        pairs = items.mesh[shown] * len(traits) + items.material[shown]
        pairs, examples, part_of = np.unique(pairs, return_index=True, return_inverse=True)
        meshes, materials = np.divmod(pairs, max(len(traits), 1))
        needs = [traits[each].needs for each in materials] or [VertexNeeds()]
        parts = [each.prepared(items.meshes[mesh]).rest for mesh, each in zip(meshes, needs, strict=False)]
        parts = parts or [Mesh(np.zeros((0, 3)))]
        self._rows = _rows(parts, needs)
        self._has_curves = bool(items.deformed) or not all(map(_is_faceted, parts, needs))
        sizes = np.array([(len(part.positions), len(part.indices)) for part in parts]).T

        # First comes a tree for each item that is copied, and then one for each part that is shared.
        shares = _shared(sizes[1], part_of, can_share[shown])
        self._copied = shown[~shares]
        self._instanced = shown[shares][np.argsort(part_of[shares], kind="stable")]
        shared_parts, uses = np.unique(part_of[shares], return_counts=True)
        part_of = np.concatenate([part_of[~shares], shared_parts])
        vertex_count, triangle_count = sizes[:, part_of].sum(1).tolist()
        _check_size(triangle_count, len(self._instanced), vertex_count, len(self._rows))

        self._examples = shown[examples[part_of]]  # For each tree, an item that has its part.
        self._vertex_counts, self._shapes = sizes[0, part_of], items.deformed
        vertex, _, self._firsts = _copies(sizes[0], part_of)
        triangle, tree, _ = _copies(sizes[1], part_of)
        self._indices = np.concatenate([part.indices for part in parts])[triangle] + self._firsts[tree, None]
        inside_out = np.pad(layout.mirrored[self._copied], (0, len(uses)))[tree]
        self._indices[inside_out] = self._indices[inside_out, ::-1]
        self.vertices = _writable(vertex_count * len(self._rows), "vertices")

        flags = np.array([each.flags for each in traits], np.intp)[materials]
        self._has_cut_outs = bool((flags & bvh_constant("CUT_OUT")).any())
        tags = (materials << bvh_constant("FLAG_BITS") | flags)[part_of]
        at_rest = np.concatenate([part.positions for part in parts])[vertex]
        self.hierarchy = Hierarchy(at_rest[self._indices], tree, tags, uses)
        width, height = array_size(len(self.hierarchy.records))
        self._records = Texture((3 * width, height), Format.RGBA32U, label="hierarchy")  # Three texels each.
        corners = np.zeros((len(self.hierarchy.records), 4), np.uint32)
        owners = np.concatenate([items.node_id[self._copied], 1 + uses.cumsum() - uses])
        corners[self.hierarchy.places] = np.column_stack([self._indices, owners[tree]])
        self._corners = upload(gpu, corners, "corners", format=Format.RGBA32U)

        self.versions, self._stale = np.zeros(len(part_of), np.intp), np.ones(len(part_of), bool)
        self._tree_of = np.zeros(len(items), np.intp)
        self._tree_of[self._copied] = np.arange(len(self._copied))
        self._tree_of[self._instanced] = self.hierarchy.instance_trees
        self._shown, self._placed = shown, np.zeros((len(items), 3, 4), np.float32)

    def place(self, inputs: FrameInputs, run: Run) -> None:
        """Follow what has moved or deformed: bake its vertices, refit its trees, and join all the trees."""
        gpu, hierarchy, instances = self._gpu, self.hierarchy, inputs.scene.instances
        items, centre = instances.items, _centre(instances.bounds)
        transforms, copies = instances.transforms(centre), len(self._copied)
        moved = self._tree_of[self._shown[(transforms != self._placed).any((1, 2))[self._shown]]]
        self._stale[moved[moved < copies]] = True  # A shared mesh stays where it is.
        if reshaped := [mesh for mesh, shape in items.deformed.items() if shape is not self._shapes[mesh]]:
            self._stale |= np.isin(items.mesh[self._examples], reshaped)
        self.versions = self.versions + self._stale
        self.versions[moved] += 1
        self._placed, self._shapes = transforms, items.deformed

        if (stale := self._stale).any():
            still = np.broadcast_to(_UNMOVED, (len(stale) - copies, 3, 4))
            positions = self._bake(inputs, np.concatenate([transforms[self._copied], still]), run)
            hierarchy.refit(stale, positions[self._indices[stale[hierarchy.trees]]])
            stale[:] = False
        top_variant, top_values = hierarchy.join(transforms[self._instanced])
        rows = _instance_rows(transforms[self._instanced], items.node_id[self._instanced])
        gpu.write_texture(self._records, hierarchy.records.reshape(self._records.size[1], -1, 4))
        places = {name: place for place, name in enumerate(self._rows)}
        self.specialization = top_variant + constants(
            **{f"{name.upper()}_ROW": places.get(name, -1) for name in _NAMED_ROWS},
            VERTEX_ROWS=len(self._rows),
            HAS_CUT_OUTS=self._has_cut_outs,
            HAS_CURVES=self._has_curves,
        )
        self.values: dict[str, Any] = top_values | {
            "centre": centre,
            "world_centre": centre + instances.origin,
            "records": self._records,
            "corners": self._corners,
            "vertices": self.vertices,
            "instances": upload(gpu, rows, "instances"),
        }

    def _bake(self, inputs: FrameInputs, transforms: NDArray[np.float32], run: Run) -> NDArray[np.float32]:
        """Fill in the stale trees' `vertices`, each by its tree's transform. Returns their positions."""
        # For each item: which of the scene's buffers hold its vertices, and where they start.
        sources: dict[Any, int] = {}
        source_of, first_of = np.zeros((2, len(self._tree_of)), np.intp)
        for group in inputs.scene.meshes:
            geometry = group.buffers.pieces[0]
            source_of[group.items] = sources.setdefault(geometry, len(sources))
            first_of[group.items] = geometry.starts

        trees = np.flatnonzero(self._stale)
        trees = trees[np.argsort(source_of[self._examples[trees]], kind="stable")]
        tree = trees.repeat(self._vertex_counts[trees])
        place, item = _copies(self._vertex_counts, trees)[0], self._examples[tree]
        copies = np.column_stack([first_of[item] + place - self._firsts[tree], place, tree, tree])
        positions = _writable(len(copies), "positions")
        shared = {"rows": len(self._rows), "vertices": self.vertices, "positions": positions}
        shared["copies"] = upload(self._gpu, copies, "copies", format=Format.RGBA32U)
        shared["transforms"] = upload(self._gpu, transforms, "transforms")

        unit, dispatches = constants().unit(source(__file__, "bake.slang"), "compute"), []
        spans = itertools.pairwise(source_of[item].searchsorted(range(len(sources) + 1)).tolist())
        for geometry, (start, end) in zip(sources, spans, strict=True):
            for rows in self._row_values(geometry.buffers) if end > start else ():
                values = shared | rows | {"start": start, "end": end}
                dispatches.append(inputs.shaders.dispatch(unit, (end - start, 1), bake=values))
        read = run([ComputePass("bake", tuple(dispatches)), ReadTexture("positions", positions.level())])
        placed = np.empty((self._vertex_counts.sum(), 3), np.float32)
        placed[place] = read.arrays["positions"].reshape(-1, 4)[: len(place), :3]
        return placed

    def _row_values(self, streams: Mapping[str, Buffer]) -> Iterator[dict[str, Any]]:
        """The rows of each dispatch of bake.slang: the position, and three more."""
        rows = []
        for place, name in enumerate(self._rows):
            stream = streams.get("position" if name == "object_position" else name)
            width = 2 if name.startswith("uv") else 3 if name.endswith(("position", "normal")) else 4
            role = constant(name.upper(), source(__file__, "bake.slang")) if name in _MOVED_ROWS else 0
            # Zeros stand for an attribute that a mesh does not have, and ones for a colour.
            row = {"stream": stream, "width": width if stream else 0, "otherwise": name == "color"}
            rows.append(row | {"role": role, "place": place})
        for first in range(1, max(len(rows), 2), 3):
            chosen = [rows[0], *rows[first : first + 3], *[rows[0]] * 3]
            yield {f"row{n}": chosen[n] for n in range(4)}


def _rows(parts: Sequence[Mesh], needs: Sequence[VertexNeeds]) -> list[str]:
    """The names of a vertex's rows: one for each attribute that any material reads. The position is first."""
    names = {name for part, each in zip(parts, needs, strict=True) for name in each.streams(part)}
    names |= {f"uv{index}" for each in needs for index in range(len(each.uv_sets))}
    names |= {"object_position" for each in needs if each.object_position}
    names |= {name for each in needs if each.transform for name in _TRANSFORM_ROWS}
    return sorted(names, key=lambda name: (name != "position", len(name), name))


def _is_faceted(mesh: Mesh, needs: VertexNeeds) -> bool:
    """Whether each triangle has one normal, and one tangent if those are read."""
    vectors = mesh.normals, mesh.tangents if needs.directional else None
    corners = (each[mesh.indices] for each in vectors if each is not None)
    return all((each == each[:, :1]).all() for each in corners)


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
    rows = np.zeros((1 + len(ids), bvh_constant("INSTANCE_ROWS"), 4), np.float32)
    rows[0, :3], rows[1:, :3] = _UNMOVED, transforms
    rows[1:, 3, :3], rows[1:, 3, 3] = transforms[..., 3], ids
    return rows


def _shown(layout: DrawLayout) -> NDArray[np.intp]:
    items, visible = layout.items, layout.visible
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


def _writable(count: int, label: str) -> Texture:
    return Texture(array_size(count), Format.RGBA32F, Usage.SAMPLED | Usage.STORAGE, label=label)
