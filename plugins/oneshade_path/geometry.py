"""Every visible triangle in world space, in a hierarchy on the device."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import LIMITS, Format, Gpu, ReadTexture, Texture, Usage
from oneshade.errors import Error, OneshadeWarning
from oneshade.pipeline import (
    FrameInputs,
    Instances,
    Resources,
    Run,
    VertexNeeds,
    array_size,
    constant,
    constants,
    source,
    upload,
)
from oneshade.scene import Mesh
from oneshade_path import bvh, panels
from oneshade_path.bvh import flag
from oneshade_path.materials import Traits

MOST_TRIANGLES = 8_000_000
_NAMED_ROWS = ("normal", "tangent", "color", "uv0", "attributes0", "object_position")


class Geometry:
    """A scene's triangles in a hierarchy. Once it is built, it has `values` and a `specialization`."""

    def __init__(self, inputs: FrameInputs, traits: Sequence[Traits]) -> None:
        items, shown = inputs.scene.instances.items, _shown(inputs.scene.instances)
        pairs, self._part_of = np.unique(
            items.mesh[shown] * len(traits) + items.material[shown], return_inverse=True
        )
        parts = [
            _Part(items.meshes[pair // len(traits)], traits[pair % len(traits)].needs)
            for pair in pairs.tolist()
        ]
        self._parts = parts or [_Part(Mesh(np.zeros((0, 3))), VertexNeeds())]
        self._gpu, self._shaders = inputs.gpu, inputs.shaders
        self._instances, self._shown = inputs.scene.instances, shown
        self._flags = np.array([each.flags for each in traits], np.intp)[items.material[shown]]
        present = {name for part in self._parts for name in part.rows}
        self._rows = sorted(present, key=lambda name: (name != "position", name))
        self._counts = np.array([(len(part.rows["position"]), len(part.indices)) for part in self._parts]).T
        vertices, triangles = self._counts[:, self._part_of].sum(1).tolist()
        _check_size(triangles, vertices, len(self._rows))
        usage = Usage.SAMPLED | Usage.ATTACHMENT
        self.vertices = Texture(
            array_size(vertices * len(self._rows)), Format.RGBA32F, usage, label="vertices"
        )

    def build(self, read: Resources, written: Resources, run: Run) -> None:
        """Place the vertices on the device, and make the hierarchy over them."""
        gpu, instances, shown = self._gpu, self._instances, self._shown
        centre = instances.bounds.mean(0).astype(np.float32)
        vertex, vertex_item, firsts = _copies(self._counts[0], self._part_of)
        triangle, item, _ = _copies(self._counts[1], self._part_of)
        indices = np.concatenate([part.indices for part in self._parts])[triangle] + firsts[item, None]
        inside_out = instances.poses.mirrored[shown][item]
        indices[inside_out] = indices[inside_out, ::-1]
        points = self._placed(np.stack([vertex, vertex_item], 1), instances.transforms(centre)[shown], run)[
            indices
        ]

        tags = (instances.items.material[shown] << flag("FLAG_BITS") | self._flags)[item]
        large = panels.find(
            points, tags & (flag("CUT_OUT") | flag("NO_BACK")) == 0, tags & flag("ONE_SIDED") != 0
        )
        records, places, depth = _arranged(points, large)
        self.count = len(records)
        records[places, :, :3] = points.view(np.uint32)
        records[places, 0, 3], records[places, 2, 3] = instances.items.node_id[shown][item], tags
        corners = np.zeros((self.count, 1, 4), np.uint32)
        corners[places, 0, :3] = indices
        self.values: dict[str, Any] = {
            "centre": centre,
            "world_centre": centre + instances.origin,
            "first_panel": self.count - 2 * len(large),
            "panels": [panel.fields for panel in large],
            "records": _texture(gpu, records, "hierarchy"),
            "corners": _texture(gpu, corners if len(self._rows) > 1 else corners[:1], "corners"),
            "vertices": self.vertices,
        }
        self.specialization = constants(
            **{f"{name.upper()}_ROW": self._row(name) for name in _NAMED_ROWS},
            VERTEX_ROWS=len(self._rows),
            PANELS=len(large),
            PANEL_SLOTS=max(len(large), 1),
            HAS_TREE=len(points) > sum(len(panel.triangles) for panel in large),
            STACK_SIZE=-(-depth // 32) * 32,
            HAS_CUT_OUTS=bool((self._flags & flag("CUT_OUT")).any()),
        )

    def _row(self, name: str) -> int:
        return self._rows.index(name) if name in self._rows else -1

    def _placed(self, copies: NDArray[Any], transforms: NDArray[Any], run: Run) -> NDArray[np.float32]:
        """Fill `vertices`, and return their positions."""
        gpu, (width, height), rows = self._gpu, self.vertices.size, len(self._rows)
        # The texels after the last vertex copy the first.
        padded = np.pad(copies.astype(np.uint32), ((0, width * height // rows + 1 - len(copies)), (0, 0)))
        values = {
            "rows": rows,
            "normal_row": self._row("normal"),
            "tangent_row": self._row("tangent"),
            "meshes": upload(gpu, np.concatenate([part.table(self._rows) for part in self._parts]), "meshes"),
            "copies": upload(gpu, padded, "copies"),
            "transforms": upload(gpu, transforms, "transforms"),
        }
        bake = self._shaders.pixel_pass(
            "bake", "Bake", (source(__file__, "bake.slang"),), values, self.vertices
        )
        texels = run([bake, ReadTexture("vertices", self.vertices.level())]).arrays["vertices"]
        return np.ascontiguousarray(texels.reshape(-1, 4)[: len(copies) * rows : rows, :3])


class _Part:
    """A mesh's attributes as one material reads them, in rows of four numbers. Two UV sets share one."""

    def __init__(self, mesh: Mesh, needs: VertexNeeds) -> None:
        mesh = needs.prepared(mesh)
        self.indices, self.rows = mesh.indices, needs.streams(mesh)
        uvs = [self.rows.pop(f"uv{index}", mesh.positions[:, :2] * 0) for index in range(len(needs.uv_sets))]
        self.rows |= {f"uv{index}": np.hstack(uvs[index : index + 2]) for index in range(0, len(uvs), 2)}
        if needs.object_position:
            self.rows["object_position"] = mesh.positions

    def table(self, names: Sequence[str]) -> NDArray[np.float32]:
        """Zeros stand for a normal or tangent that the mesh does not have, and ones for a colour."""
        table = np.zeros((len(self.rows["position"]), len(names), 4), np.float32)
        for row, name in enumerate(names):
            given = self.rows.get(name, np.full((1, 4), name == "color"))
            table[:, row, : given.shape[1]] = given
        return table


def _arranged(
    points: NDArray[np.float32], large: Sequence[panels.Panel]
) -> tuple[NDArray[np.uint32], NDArray[np.intp], int]:
    """The hierarchy's records and then two for each panel, the place of each triangle, and the depth."""
    offsets = {t: 2 * i + half for i, panel in enumerate(large) for half, t in enumerate(panel.triangles)}
    apart = np.fromiter(offsets, np.intp)
    rest = np.delete(np.arange(len(points)), apart)
    tree = bvh.build(points[rest])
    places = np.empty(len(points), np.intp)
    places[rest], places[apart] = tree.places, len(tree.records) + np.fromiter(offsets.values(), np.intp)
    return np.pad(tree.records, ((0, 2 * len(large)), (0, 0), (0, 0))), places, tree.depth


def _shown(instances: Instances) -> NDArray[np.intp]:
    items, visible = instances.items, instances.poses.visible
    solid = np.array([mesh.topology == "triangles" for mesh in items.meshes], bool)[items.mesh]
    if (visible & ~solid).any():
        message = "Lines and points have no area, so the path pipeline leaves them out."
        if not (visible & solid).any():
            raise Error(f"{message} The scene has nothing else: draw it with the forward pipeline.")
        warnings.warn(message, OneshadeWarning, stacklevel=2)
    return np.flatnonzero(visible & solid)


def _check_size(triangles: int, vertices: int, rows: int) -> None:
    most_vertices = constant("ARRAY_WIDTH") * (LIMITS.texture_size - 1) // max(rows, 2)
    if triangles > MOST_TRIANGLES or vertices > most_vertices:
        raise Error(
            f"The scene has {triangles:,} triangles and {vertices:,} vertices, counting every instance. "
            f"The path pipeline takes {MOST_TRIANGLES:,} and, with these attributes, {most_vertices:,}."
        )


def _copies(sizes: NDArray[Any], part_of: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Give each item a copy of its part: each element's original and item, and where items start."""
    counts = sizes[part_of]
    firsts, item = counts.cumsum() - counts, np.arange(len(counts)).repeat(counts)
    return np.arange(len(item)) + ((sizes.cumsum() - sizes)[part_of] - firsts)[item], item, firsts


def _texture(gpu: Gpu, records: NDArray[np.uint32], label: str) -> Texture:
    width = array_size(len(records))[0]
    padded = np.pad(records, ((0, -len(records) % width), (0, 0), (0, 0)))
    return gpu.texture(padded.reshape(len(padded) // width, -1, 4), Format.RGBA32U, label=label)
