"""The output `velocity`. It starts from `depth` and `object_id`, so it is the same in every pipeline."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import (
    LIMITS,
    Attachment,
    Buffer,
    ColorTarget,
    Command,
    DepthState,
    Draw,
    Format,
    RenderPass,
    Texture,
    Usage,
    VertexFormat,
    VertexLayout,
)
from oneshade.render.arrays import array_size, upload
from oneshade.render.graph import ImageSpec, Resources, Step
from oneshade.render.history import Moment
from oneshade.render.inputs import FrameInputs
from oneshade.render.meshes import TOPOLOGIES
from oneshade.render.view import camera_dtype, pack_camera
from oneshade.scene import Floats, Items, Mesh
from oneshade.shading.specialization import Specialization, source

_ANY_PLANES = 1.0, 2.0  # Clip planes do not move a point within the picture.
_LAYOUT = VertexLayout(24, {"position": (VertexFormat.FLOAT3, 0), "last_position": (VertexFormat.FLOAT3, 12)})


class _Reshaped(NamedTuple):
    """One draw of a mesh with its last shape, for so many items from the `first`."""

    topology: str
    vertices: Buffer
    indices: Buffer
    corners: int
    first: int
    instances: int


def velocity_step(inputs: FrameInputs) -> Step:
    history, shaders = inputs.history, inputs.shaders
    now = Moment(inputs.camera, inputs.scene.instances)
    motions = _kept_rows(inputs, "motions", _motions(now, history.last))
    last = history.keep("last camera", lambda: Buffer(camera_dtype().itemsize, Usage.UNIFORM))
    inputs.gpu.write(last, pack_camera(history.last.camera, inputs.options.size, _ANY_PLANES))
    last = shaders.camera if inputs.any_view else last
    reshaped, items = _upload_reshaped(inputs, now, history.last)

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        modules, values = (source(__file__, "velocity.slang"),), {**read, "last": last, "motions": motions}
        yield shaders.pixel_pass("velocity", "Velocity", modules, values, written["velocity"])
        if reshaped:
            values |= {"camera": shaders.camera, "items": items}
            draws = tuple([_draw(inputs, each, values) for each in reshaped])
            target = Attachment(written["velocity"].level(), clear=None)
            yield RenderPass("velocity of meshes", (target,), draws, Attachment(written["likeness"].level()))

    writes = {"velocity": ImageSpec(Format.RG32F)}
    if reshaped:
        writes["likeness"] = ImageSpec(Format.DEPTH32F)
    return Step("velocity", encode, ("depth", "object_id"), writes, key=(motions, last, reshaped, items))


def _kept_rows(inputs: FrameInputs, name: str, rows: Floats) -> Texture:
    """Rows of four numbers as `Vectors`, in the last frame's texture if that is of the same size."""
    size = array_size(rows.size // 4)
    texture = inputs.history.keep((name, size), lambda: Texture(size, Format.RGBA32F, label=name))
    return upload(inputs.gpu, rows.astype(np.float32), name, texture)


def _eye(moment: Moment) -> Floats:
    return np.add(moment.camera.pose[:3, 3], moment.instances.origin)


def _motions(now: Moment, last: Moment) -> Floats:
    """For each node's id, the (3, 4) rows that take an offset from the camera to one from the last camera.

    Those of id 0 leave it as it is, since the background is infinitely far away.
    """
    here, there = now.instances.poses.nodes, last.instances.poses.nodes
    eye, last_eye = _eye(now), _eye(last)
    rows = np.tile(np.eye(3, 4), (1 + len(here), 1, 1))
    rows[1:, :, 3] = eye - last_eye
    common = min(len(here), len(there))  # A node that is new has not moved.
    sound = np.isfinite(here[:common] + there[:common]).all((1, 2))
    moved = np.flatnonzero((here[:common] != there[:common]).any((1, 2)) & sound)
    here, there = here[moved, :3], there[moved, :3]
    linear = there[..., :3] @ np.linalg.pinv(here[..., :3])
    rows[1 + moved, :, :3] = linear
    rows[1 + moved, :, 3] = np.einsum("nij,nj->ni", linear, eye - here[..., 3]) + there[..., 3] - last_eye
    return rows


def _upload_reshaped(
    inputs: FrameInputs, now: Moment, last: Moment
) -> tuple[list[_Reshaped], Texture | None]:
    """The draws of all the nodes that have changed shape, and their items' rows for the shader."""
    gpu, keep = inputs.gpu, inputs.history.keep
    draws, rows, first = [], [], 0
    for (mesh, before), pairs in _reshaped_items(now, last).items():
        corners = np.hstack([mesh.positions, before.positions])
        vertices = keep(("vertices", corners.nbytes), partial(Buffer, corners.nbytes, Usage.VERTEX))
        indices = keep(("indices", mesh.rest), partial(gpu.buffer, mesh.indices, Usage.INDEX, "indices"))
        gpu.write(vertices, corners)
        draws.append(_Reshaped(mesh.topology, vertices, indices, mesh.indices.size, first, len(pairs)))
        first += len(pairs)
        items, last_items = np.array(pairs).T
        ids = np.broadcast_to(now.instances.items.node_id[items, None, None], (len(items), 1, 4))
        rows.append(np.hstack([_from_eye(now, items), _from_eye(last, last_items), ids]))
    return draws, _kept_rows(inputs, "reshaped items", np.concatenate(rows)) if rows else None


def _reshaped_items(now: Moment, last: Moment) -> dict[tuple[Mesh, Mesh], list[tuple[int, int]]]:
    """For each mesh and its last shape, the items that draw it, each with its place in the last frame.

    All the items of a node are listed if one has changed its shape or its instance, since they share its id.
    """
    here, there = now.instances.items, last.instances.items
    if here is there:
        return {}
    _, items, last_items = np.intersect1d(_identities(here), _identities(there), True, return_indices=True)
    pairs, pair_of = np.unique(
        here.mesh[items] * len(there.meshes) + there.mesh[last_items], return_inverse=True
    )
    places = zip(*np.divmod(pairs, max(len(there.meshes), 1)), strict=True)
    shapes = [(here.meshes[new], there.meshes[old]) for new, old in places]
    shapes = [(new, old if _same_vertices(new, old) else new) for new, old in shapes]
    changed = np.array([new is not old for new, old in shapes], bool)[pair_of]
    if here.layout is not there.layout:
        changed |= (here.instance_matrices(items) != there.instance_matrices(last_items)).any((1, 2))
    nodes = here.node_id[items]
    found = defaultdict(list)
    for place in np.flatnonzero(np.isin(nodes, nodes[changed]) & now.instances.poses.visible[items]):
        found[shapes[pair_of[place]]].append((items[place], last_items[place]))
    return found


def _identities(items: Items) -> NDArray[np.int64]:
    """A number for each item that lasts from frame to frame: its node's id, and its rank in that node."""
    ranks = np.arange(len(items)) - items.node_id.searchsorted(items.node_id)
    return np.asarray((items.node_id << 32) + ranks)


def _same_vertices(new: Mesh, old: Mesh) -> bool:
    """Whether one mesh is the other with its vertices moved."""
    if new.rest is old.rest:
        return True
    fits = len(new.positions) * _LAYOUT.stride <= LIMITS.buffer_size
    return fits and len(new.positions) == len(old.positions) and np.array_equal(new.indices, old.indices)


def _from_eye(moment: Moment, items: NDArray[np.intp]) -> Floats:
    """The (3, 4) rows that take each of these items' vertices to offsets from the camera."""
    rows: Floats = moment.instances.poses.world[items, :3]
    rows[..., 3] -= _eye(moment)
    return rows


def _draw(inputs: FrameInputs, mesh: _Reshaped, values: dict[str, object]) -> Draw:
    pipeline = inputs.shaders.raster_pipeline(
        Specialization().unit(source(__file__, "velocity_meshes.slang"), "vertex", "fragment"),
        vertex_layouts=(_LAYOUT,),
        targets=(ColorTarget(Format.RG32F),),
        depth=DepthState(),
        topology=TOPOLOGIES[mesh.topology],
    )
    bindings = inputs.shaders.bind(pipeline.program, reshaped=values)
    return Draw(
        pipeline, bindings, mesh.corners, 0, mesh.instances, mesh.first, (mesh.vertices,), mesh.indices
    )
