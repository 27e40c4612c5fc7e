"""Which materials are shaded deferred, grouped by the shader that lights them, and whether that repays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import (
    Batch,
    DrawList,
    FrameInputs,
    MaterialInstance,
    MaterialLayout,
    Materials,
    SceneData,
    Shader,
    bind,
    remembered,
)
from oneshade.scene import Items, Material, Shading
from oneshade_raster.direct import MOST_FIXED

# Materials that find no index of this size are drawn forward.
INDEX_BITS = 16
_COARSE = 64  # A batch with no more triangles is a floor or a wall, if it covers much at all.
# Triangles per pixel at which a G-buffer repays, by samples. Far smaller ones miss every pixel.
_DENSE = {1: (1 / 32, 2), 4: (1 / 12, 2)}


def why_forward(material: Material, shading: Shading | str | None = None) -> str | None:
    """Why the deferred pipeline draws a material forward, or None if its triangles fit the G-buffer."""
    return _why_forward(bind(material, Shading.of(shading)))


def _why_forward(instance: MaterialInstance) -> str | None:
    if instance.alpha_mode == "blend":
        return "it is blended"
    if instance.transmits:
        return "it transmits light"
    if instance.procedural:
        return "it varies with position"
    # A material that is its own BRDF can read its fields directly, past the G-buffer.
    own = instance.shader.material == instance.shader.brdf
    for parameter in instance.parameters:
        if parameter.kind == "map" and (own or "GBuffer" not in parameter.marks):
            return f"the G-buffer has no room for its {parameter.name}"
    return None


@dataclass(frozen=True, eq=False)
class Variants:
    """The deferred part of a scene. It does not depend on the camera, so moving that compiles nothing."""

    members: dict[Shader, list[int]]  # For each lighting shader, the materials that it serves.
    bits: int
    # Each material's index plus 1, above `bits` for its variant; 0 if it is forward.
    indices: NDArray[np.uint32]
    several: bool  # Some shading mode would need more than one variant.
    batches: frozenset[Batch]
    triangles: int
    complete: bool  # Nothing is drawn forward.
    detailed: bool  # Some surface varies from pixel to pixel.
    directional: bool  # Some surface reads its tangents.


class VariantSorter:
    """Finds a scene's `Variants`."""

    def sort(self, scene: SceneData, whole: bool) -> Variants:
        """Unless the `whole` scene is wanted, coarse batches are left out: a G-buffer saves them nothing."""
        modes = self._modes(scene.instances.items, scene.materials)
        return self._sort(scene.batches.draws, scene.materials.layout, modes, 0 if whole else _COARSE)

    @remembered
    def _modes(self, items: Items, materials: Materials) -> list[Shading | None]:
        """The own mode of each material that fits the G-buffer, as it is now."""
        pairs = zip(items.materials, materials.instances, strict=True)
        return [
            each.shading.copy() if each.shading and not _why_forward(bound) else None for each, bound in pairs
        ]

    @remembered
    def _sort(
        self, draws: DrawList, layout: MaterialLayout, own_modes: list[Shading | None], coarse: int
    ) -> Variants:
        instances = layout.instances
        members: dict[Shader, list[int]] = {}
        for index, instance in enumerate(instances):
            if not _why_forward(instance):
                members.setdefault(instance.unmapped, []).append(index)
        bits, indices = (len(members) - 1).bit_length(), np.zeros(len(instances), np.uint32)
        for number, own in enumerate(members.values()):
            indices[own] = np.add(own, 1) << bits | number
        indices[indices >> INDEX_BITS > 0] = 0
        modes = {own_modes[index] for own in members.values() for index in own}
        solid = (b for b in draws.batches if b.geometry.topology == "triangles" and b.primitives > coarse)
        fitting = [batch for batch in solid if indices[batch.material.index]]
        return Variants(
            members,
            bits,
            indices,
            several=len(members) > 1 or len(modes) > 1,
            batches=frozenset(fitting),
            triangles=sum(batch.primitives for batch in fitting),
            complete=len(fitting) == len(draws.batches),
            detailed=any(b.material.instance.textures or "color" in b.geometry.buffers for b in fitting),
            directional=any(batch.material.instance.needs.directional for batch in fitting),
        )


def is_worth_deferring(inputs: FrameInputs, variants: Variants) -> bool:
    """Whether a G-buffer repays its cost. The answer never depends on the camera, or on the outputs."""
    options = inputs.options
    slim = variants.complete and not variants.detailed and options.background != "environment"
    if options.antialias > 1 and not slim:
        return False
    low, high = _DENSE[options.antialias]
    dense = low <= variants.triangles / (inputs.saved_size[0] * inputs.saved_size[1]) <= high
    return dense and (len(inputs.scene.lights.kinds) > MOST_FIXED or inputs.workarounds.defer_dense)
