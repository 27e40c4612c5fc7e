"""Which material is seen where, and what its shaders say there."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.pictures import Pixels
from oneshade.scene import Camera, DirectionalLight, Material
from oneshade_lab.difference import Difference
from oneshade_lab.documents import EditedScene
from oneshade_lab.renderers import Renderers
from oneshade_lab.state import Shot


class Picker:
    """Finds the material in each pixel. It has a renderer of its own, so that a path trace goes on."""

    def __init__(self, backend: str | None) -> None:
        self._backend, self._renderers = backend, Renderers()

    def close(self) -> None:
        self._renderers.close()

    def material_at(
        self, scene: EditedScene, camera: Camera, size: tuple[int, int], x: float, y: float
    ) -> int:
        """The slot that is seen at a fraction of the picture's width and height, or -1."""
        # A picture of one pixel, through a lens that is narrowed to it.
        (width, height), lens = size, camera.lens
        narrow = lens._replace(
            scale_x=height * lens.scale_x,
            scale_y=height * lens.scale_y,
            shift_x=height * lens.shift_x - width * (2 * x - 1),
            shift_y=height * (lens.shift_y + 2 * y - 1),
            skew=height * lens.skew,
        )
        return int(self._slots(scene, dataclasses.replace(camera, lens=narrow), (1, 1))[0, 0])

    def debug(self, shot: Shot, x: float, y: float) -> dict[str, Any]:
        """A notice with what `oneshade debug` says of the pixel at a fraction of the width and height."""
        column, row = (
            min(int(share * side), side - 1) for share, side in zip((x, y), shot.size, strict=True)
        )
        renderer = self._renderers.configured(
            shot.setup.backend, {**shot.setup.given, **shot.setup.pipeline.draft}
        )
        messages = renderer.debug(shot.setup.scene.built(), shot.camera, (column, row), explain=True)
        return {"text": f"Pixel {column},{row}\n{messages}", "bad": any(each.is_fault for each in messages)}

    def difference(self, scene: EditedScene, camera: Camera | None, a: Pixels, b: Pixels) -> Difference:
        """The difference of two pictures. Where alpha does not give the scene's outline, this renders it."""
        if (a[..., 3] == 0).any() and (b[..., 3] == 0).any():
            return Difference.of(a, b)
        return Difference.of(a, b, self._slots(scene, camera, (a.shape[1], a.shape[0])) >= 0)

    def _slots(self, edited: EditedScene, camera: Camera | None, size: tuple[int, int]) -> NDArray[np.intp]:
        """The slot that is seen in each pixel, or -1."""
        scene, slot_by_id = edited.built(), {}
        slot_of = {material: index for index, material in enumerate(scene.materials)}
        scene.lights, scene.environment = [DirectionalLight()], None  # The cheapest lighting to prepare.
        plain = {both: Material("unlit", double_sided=both) for both in (False, True)}
        for node in list(scene.nodes):
            parts, node.parts = node.parts, ()
            for mesh, material in parts:
                drawn = material if material.alpha_mode == "mask" else plain[bool(material.double_sided)]
                alone = scene.add(mesh, drawn, parent=node, instances=node.instances)
                slot_by_id[alone.id] = slot_of.get(material, -1)
        slots = np.full(max(slot_by_id, default=0) + 1, -1, np.intp)
        slots[list(slot_by_id)] = list(slot_by_id.values())
        options = {"pipeline": "forward", "outputs": "object_id", "size": size}
        return slots[self._renderers.configured(self._backend, options).render(scene, camera).object_id]
