"""All of a scene's materials as one Slang type, so that any ray can shade any of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oneshade.pipeline import (
    FrameInputs,
    MaterialInstance,
    Shader,
    Specialization,
    VertexNeeds,
    alias,
    constants,
    upload,
)
from oneshade_path.bvh import flag
from oneshade_path.maps import Maps


class Traits(NamedTuple):
    """All that geometry depends on in a material. `flags` are those of bvh.slang."""

    flags: int
    needs: VertexNeeds

    @classmethod
    def of(cls, material: MaterialInstance) -> "Traits":
        flags = flag("TRIANGLE") | flag("CUT_OUT") * (material.alpha_mode != "opaque" or material.transmits)
        if not material.double_sided:
            flags |= flag("ONE_SIDED") | flag("NO_BACK") * (material.transmits and not material.solid)
        return cls(flags, material.needs)


class MergedMaterials:
    """A scene's materials as a `Scatterer`, with the `values` that world.slang needs for them."""

    def __init__(self, inputs: FrameInputs, maps: Maps) -> None:
        instances, layout = inputs.scene.materials.instances, inputs.scene.materials.layout
        # Sorted, so that scenes with the same kinds of material share a program.
        shaders = sorted(
            {each.shader for each in instances}, key=lambda s: (s.material, s.brdf, s.assignments)
        )
        numbers = {shader: number for number, shader in enumerate(shaders)}
        slots = max((len(each.textures) for each in instances), default=0)
        headers = np.zeros((len(instances), 1 + slots, 4), np.float32)
        for header, each in zip(headers, instances, strict=True):
            flags = each.alpha_mode == "mask", each.alpha_mode == "blend", not each.physical
            header[0] = numbers[each.shader], *flags
            header[1 : 1 + len(each.textures)] = np.reshape([maps.handle(t) for t in each.textures], (-1, 4))

        self.traits = [Traits.of(each) for each in instances]
        self.values = {
            "materials": layout.table,
            "headers": upload(inputs.gpu, headers, "headers"),
            "maps": maps.texture,
        }
        self.specialization = _scatterer(shaders) + constants(
            MATERIAL_ROWS=layout.rows,
            MAP_SLOTS=slots,
            TRANSMITS=any(each.transmits for each in instances),
            HAS_SOLIDS=any(each.solid for each in instances),
            HAS_STYLISED=not all(each.physical for each in instances),
            FOLLOWS_SCATTERING=any(each.scatters for each in instances),
        )


def _scatterer(shaders: Sequence[Shader]) -> Specialization:
    """Shaders of the same material and BRDF types are merged, so that rays share the code for them."""
    families: dict[tuple[str, str], list[int]] = {}
    variant, scatterer = Specialization(), "NoScatterer"
    for number, shader in enumerate(shaders):
        families.setdefault((shader.material, shader.brdf), []).append(number)
        variant += Specialization(shader.declaration(f"Shader{number}"), shader.modules)
    for first, *others in families.values():
        variant += Specialization(shaders[first].merged([first, *others]).declaration(f"Family{first}"))
        scatterer = (
            f"Either<{scatterer}, ScattererOf<Family{first}>, {first}>" if first else "ScattererOf<Family0>"
        )
    # A software driver asks every family at each point, so with many it can try fewer directions.
    variant += constants(SKY_CANDIDATES=8 if len(families) <= 2 else 4 if len(families) <= 4 else 2)
    return variant + alias("Scatterer : IScatterer", scatterer, imports=["oneshade_path.surfaces"])
