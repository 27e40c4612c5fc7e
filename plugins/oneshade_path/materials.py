"""All of a scene's materials as one Slang type, so that any ray can shade any of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oneshade.device import Gpu
from oneshade.pipeline import (
    MaterialInstance,
    MaterialLayout,
    PooledMaps,
    Shader,
    Specialization,
    VertexNeeds,
    alias,
    constants,
    upload,
)
from oneshade_path.bvh import bvh_constant


class Traits(NamedTuple):
    """All that geometry depends on in a material. `flags` are those of bvh.slang."""

    flags: int
    needs: VertexNeeds

    @classmethod
    def of(cls, material: MaterialInstance) -> "Traits":
        flags = bvh_constant("TRIANGLE")
        if material.alpha_mode != "opaque" or material.transmits:
            flags |= bvh_constant("CUT_OUT")
        if not material.double_sided:
            flags |= bvh_constant("ONE_SIDED")
            flags |= bvh_constant("NO_BACK") if material.transmits and not material.solid else 0
        return cls(flags, material.needs)


class MergedMaterials:
    """A scene's materials as a `Scatterer`, with the `values` that world.slang needs for them."""

    def __init__(self, gpu: Gpu, layout: MaterialLayout, maps: PooledMaps) -> None:
        instances = layout.instances
        # Sorted, so that scenes with the same kinds of material share a program.
        shaders = sorted(
            {each.shader for each in instances}, key=lambda s: (s.material, s.brdf, s.assignments)
        )
        numbers = {shader: number for number, shader in enumerate(shaders)}
        rows = [
            (numbers[each.shader], each.alpha_mode == "mask", each.alpha_mode == "blend", not each.physical)
            for each in instances
        ]
        headers = np.concatenate([np.array(rows, np.float32).reshape(-1, 1, 4), maps.handles], 1)

        self.traits = [Traits.of(each) for each in instances]
        self.values = {
            "materials": layout.table,
            "headers": upload(gpu, headers, "headers"),
            "maps": maps.values,
        }
        self.specialization = _scatterer(shaders) + maps.specialization
        self.specialization += constants(
            MATERIAL_ROWS=layout.rows,
            MAP_SLOTS=maps.handles.shape[1],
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
    # Threads that run together wait for every family among them, so with many, fewer directions are tried.
    variant += constants(SKY_CANDIDATES=8 if len(families) <= 2 else 4 if len(families) <= 4 else 2)
    return variant + alias("Scatterer : IScatterer", scatterer, imports=["oneshade_path.surfaces"])
