"""The output `velocity`. It follows from `depth` and `object_id`, so it is the same in every pipeline."""

from collections.abc import Iterator

import numpy as np

from oneshade.device import Buffer, Command, Format, Texture, Usage
from oneshade.render.arrays import array_size, upload
from oneshade.render.graph import ImageSpec, Resources, Step
from oneshade.render.history import Moment
from oneshade.render.inputs import FrameInputs
from oneshade.render.view import camera_dtype, pack_camera
from oneshade.scene import Floats
from oneshade.shading.specialization import source

_ANY_PLANES = 1.0, 2.0  # Clip planes do not move a point within the picture.


def velocity_step(inputs: FrameInputs) -> Step:
    gpu, history = inputs.gpu, inputs.history
    rows = _motions(Moment(inputs.camera, inputs.scene.instances), history.last)
    size = array_size(3 * len(rows))
    motions = history.keep(("motions", size), lambda: Texture(size, Format.RGBA32F, label="motions"))
    last = history.keep("last camera", lambda: Buffer(camera_dtype().itemsize, Usage.UNIFORM))
    upload(gpu, rows, "motions", motions)
    gpu.write(last, pack_camera(history.last.camera, inputs.options.size, _ANY_PLANES))

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        modules, values = (source(__file__, "velocity.slang"),), {**read, "motions": motions, "last": last}
        yield inputs.shaders.pixel_pass("velocity", "Velocity", modules, values, written["velocity"])

    writes = {"velocity": ImageSpec(Format.RG32F)}
    return Step("velocity", encode, ("depth", "object_id"), writes, key=(motions, last))


def _motions(now: Moment, last: Moment) -> Floats:
    """For each node's id, the (3, 4) rows that take an offset from the camera to one from the last camera.

    Those of id 0 leave it as it is, since the background is infinitely far away.
    """
    here, there = now.instances.poses.nodes, last.instances.poses.nodes
    eye, last_eye = (each.camera.pose[:3, 3] + each.instances.origin for each in (now, last))
    rows = np.tile(np.eye(3, 4), (1 + len(here), 1, 1))
    rows[1:, :, 3] = eye - last_eye
    common = min(len(here), len(there))  # A node that is new has not moved.
    sound = np.isfinite(here[:common] + there[:common]).all((1, 2))
    moved = np.flatnonzero((here[:common] != there[:common]).any((1, 2)) & sound)
    here, there = here[moved, :3], there[moved, :3]
    linear = there[..., :3] @ np.linalg.pinv(here[..., :3])
    rows[1 + moved, :, :3] = linear
    rows[1 + moved, :, 3] = np.einsum("nij,nj->ni", linear, eye - here[..., 3]) + there[..., 3] - last_eye
    return rows.astype(np.float32)
