"""Which batches a camera sees, and the order to draw them in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import Batch, Batches, Boxes, DrawList, FrameInputs, in_view, remembered
from oneshade.scene import Items
from oneshade_raster.hulls import Hulls, sealed_solids


@dataclass(frozen=True, eq=False)
class DrawOrder:
    """The batches that a camera sees: `opaque` from front to back, and `transparent` from back to front.

    It stays the same object until either changes, and never depends on earlier frames.
    """

    opaque: list[Batch]
    transparent: list[Batch]
    partly_opaque: list[Batch]  # Of the transparent ones, from front to back.
    transparent_indices: NDArray[np.intp]
    glass: NDArray[np.bool_]  # Whether each transparent batch transmits,
    blended: NDArray[np.bool_]  # and whether it is blended.
    transparent_hulls: Hulls | None  # Only where there is glass.
    sealed: frozenset[Batch]  # Double-sided solids that are seen from outside, which hide their own backs.


def has_opaque_part(batch: Batch) -> bool:
    """Whether it is blended, but may be wholly opaque in places. Those hide what is behind them."""
    material = batch.material.instance
    return material.alpha_mode == "blend" and not (material.translucent or material.transmits)


class DrawSorter:
    """Finds each frame's `DrawOrder`."""

    def sort(self, inputs: FrameInputs) -> DrawOrder:
        batches, back = inputs.scene.batches, inputs.camera.pose[:3, 2]
        draws, items = batches.draws, inputs.scene.instances.items
        seen = in_view(batches.boxes, inputs.camera, inputs.options.size) | inputs.any_view
        # Opaque order is only for speed, and each new one costs a recording, so the direction is coarse.
        opaque = self._front_to_back(batches, [round(2 * component) for component in back.tolist()])
        transparent = (draws.is_sorted & seen).nonzero()[0]
        if len(transparent):
            centres, radii = batches.boxes.take(transparent)
            # Glass hides what is drawn after it, so it goes by its near side: after whatever it holds.
            nearness = centres @ back + draws.transmits[transparent] * (radii @ abs(back))
            transparent = transparent[np.argsort(nearness, kind="stable")]
        hulls = self._hulls(draws, items) if draws.transmits.any() else None
        solids = self._solids(draws, inputs.scene.instances.draw_layout.items)
        sealed = np.flatnonzero(solids | hulls.sealed if hulls else solids)
        if len(sealed):
            sealed = sealed[_is_beyond_near_plane(batches.boxes.take(sealed), inputs)]
        return self._order(draws, opaque[seen[opaque]], transparent, hulls, sealed)

    @remembered
    def _front_to_back(self, batches: Batches, back: list[int]) -> NDArray[Any]:
        """The opaque batches by their far corners, so that floors and walls follow what is before them."""
        opaque, (centres, radii) = np.flatnonzero(~batches.draws.is_sorted), batches.boxes
        return opaque[np.argsort((radii @ np.abs(back) - centres @ back)[opaque], kind="stable")]

    @remembered
    def _hulls(self, draws: DrawList, items: Items) -> Hulls:
        return Hulls.of(draws, items)

    @remembered
    def _solids(self, draws: DrawList, items: Items) -> NDArray[np.bool_]:
        return sealed_solids(draws, items)

    @remembered
    def _order(
        self,
        draws: DrawList,
        opaque: NDArray[Any],
        transparent: NDArray[Any],
        hulls: Hulls | None,
        sealed: NDArray[Any],
    ) -> DrawOrder:
        solid, clear, closed = (
            [draws.batches[i] for i in each.tolist()] for each in (opaque, transparent, sealed)
        )
        partly_opaque = [batch for batch in reversed(clear) if has_opaque_part(batch)]
        blended = np.array([batch.material.instance.alpha_mode == "blend" for batch in clear], bool)
        glass, hulls = draws.transmits[transparent], hulls and hulls.take(transparent)
        return DrawOrder(solid, clear, partly_opaque, transparent, glass, blended, hulls, frozenset(closed))


def _is_beyond_near_plane(boxes: Boxes, inputs: FrameInputs) -> NDArray[np.bool_]:
    back, eye = inputs.camera.pose[:3, 2:].T
    nearest = (eye - boxes.centres) @ back - boxes.radii @ abs(back)
    return np.asarray((nearest > (inputs.camera.near or 0)) & (not inputs.any_view))
