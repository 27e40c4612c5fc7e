"""Draws the scene's meshes, with a shader specialised for each kind of material and mesh."""

from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from oneshade.device import Bindings, ColorTarget, DepthState, Draw, RasterPipeline
from oneshade.render.device_scene.batches import Batch
from oneshade.render.device_scene.geometry import STREAMS
from oneshade.render.inputs import FrameInputs
from oneshade.shading.specialization import Specialization, alias, constant, constants
from oneshade_slang import Group, Source, Unit

Cull = Literal["none", "back", "front"]

_WORKAROUNDS = Source("__exported import oneshade.workarounds;")
TOPOLOGIES = {"triangles": "triangle-list", "lines": "line-list", "points": "point-list"}


@dataclass
class MeshPass:
    """One way to draw batches, by a `shader` with the entry points `vertex` and `fragment`.

    The shader imports `oneshade.scene.fragment`, or if it needs no `materials`, `oneshade.scene.mesh`. It
    then gets only positions, and with no `targets` it needs no `fragment`. `blocks` has the values of its own
    parameter blocks, and under "objects" any that replace the scene's, such as another camera.
    """

    inputs: FrameInputs
    shader: Source
    targets: tuple[ColorTarget, ...] = ()
    specialization: Specialization = field(default_factory=Specialization)
    blocks: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    depth: DepthState | None = field(default_factory=DepthState)
    samples: int = 1
    materials: bool = True
    cull: Cull | None = None  # By default, the backs of what is not double-sided.
    dithered: bool = True  # Or else a cut-out is tested at the centre of each pixel.
    own_rows: int | None = None  # If it uses `CarryingVaryings`: its rows after the material's.
    left_out: int = 0  # So many of the scene's primitives are never drawn this way.
    sealed: Container[Batch] = ()  # Double-sided ones whose backs cannot be seen.

    def __post_init__(self) -> None:
        self._pipelines: dict[Hashable, tuple[RasterPipeline, list[str]]] = {}
        self._bindings: dict[Group, Bindings] = {}
        draws = self.inputs.scene.batches.draws
        objects = {"camera": self.inputs.shaders.camera, "transforms": draws.transforms, "ids": draws.ids}
        self._values = {**self.blocks, "objects": {**objects, **self.blocks.get("objects", {})}}

    def draws(self, batches: Sequence[Batch]) -> tuple[Draw, ...]:
        kinds = {self._kind(batch): batch for batch in batches}
        self.inputs.shaders.compile_all([self._unit(batch) for batch in kinds.values()])
        return tuple([self.draw(batch) for batch in batches])

    def draw(self, batch: Batch) -> Draw:
        if (kind := self._kind(batch)) not in self._pipelines:
            self._pipelines[kind] = self._pipeline(batch)
        (pipeline, streams), geometry = self._pipelines[kind], batch.geometry
        bindings = tuple([self._bound(group, batch) for group in pipeline.program.groups])
        buffers = tuple([geometry.buffers[name] for name in streams])
        copies, first = batch.instances, batch.first_slot
        return Draw(pipeline, bindings, geometry.count, 0, copies, first, buffers, geometry.indices)

    def _bound(self, group: Group, batch: Batch) -> Bindings:
        of_material = group.name == "material"
        known = batch.material.bindings if of_material else self._bindings
        if group not in known:
            values = {"material": batch.material.values} if of_material else self._values
            known[group] = self.inputs.shaders.bind_group(group, values)
        return known[group]

    def _kind(self, batch: Batch) -> Hashable:
        """Equal for batches that one pipeline draws."""
        material, geometry = batch.material.instance, batch.geometry
        kind = geometry.topology, material.double_sided, batch.mirrored, batch in self.sealed
        if not self.materials:
            return kind
        shading = material.shader, batch.material.maps, material.alpha_mode, material.solid
        return *kind, *shading, *geometry.buffers

    def _unit(self, batch: Batch) -> Unit:
        variant = self.specialization + self.inputs.workarounds.specialization
        if not self.materials:
            return variant.unit(self.shader, "vertex", *(["fragment"] if self.targets else []))
        material, geometry = batch.material.instance, batch.geometry
        solid = geometry.topology == "triangles"
        variant += constants(
            **{f"HAS_{name.upper()}": name in geometry.buffers for name in list(STREAMS)[2:]},
            HAS_OBJECT_POSITION=material.needs.object_position,
            HAS_TRANSFORM=material.needs.transform,
            NUMBER_ROWS=len(material.numbers),
            TRIANGLES=solid,
            DOUBLE_SIDED=solid and material.double_sided,
            SOLID=material.solid,
            MASKED=material.alpha_mode == "mask",
            BLENDED=material.alpha_mode == "blend",
        )
        if material.textures:
            variant += constants(ANISOTROPY=self.inputs.options.anisotropy)
            if material.alpha_mode == "mask":
                variant += constants(DITHERED=self.dithered, CUTS_SAMPLES=self.samples > 1)
        if self.samples > 1 and self.inputs.workarounds.late_depth:
            variant += constants(LATE_DEPTH=True)
        variant += self._carried_rows(batch)
        variant += Specialization(batch.material.maps) + alias("Maps : IMaps", "MaterialMaps")
        return (variant + material.shader.specialization).unit(self.shader, "vertex", "fragment")

    def _carried_rows(self, batch: Batch) -> Specialization:
        inputs, (width, height) = self.inputs, self.inputs.options.size
        if self.own_rows is None or not inputs.options.specialize:
            return Specialization()
        material = batch.material.instance
        wanted = constant("CAMERA_ROWS", _WORKAROUNDS) + len(material.numbers) + self.own_rows
        # A stream gives a varying, and the slot stands for the id. The facing takes one more.
        varyings = len(batch.geometry.buffers) + 1 + material.needs.object_position + material.solid
        varyings += 3 * material.needs.transform
        primitives = inputs.scene.batches.draws.primitives - self.left_out
        return inputs.workarounds.carried_rows(wanted, varyings, width * height / max(primitives, 1))

    def _pipeline(self, batch: Batch) -> tuple[RasterPipeline, list[str]]:
        material, geometry, unit = batch.material.instance, batch.geometry, self._unit(batch)
        streams = [name for name in STREAMS if name in geometry.buffers][: None if self.materials else 2]
        one_sided = geometry.topology == "triangles" and not material.double_sided
        cull = self.cull or ("back" if one_sided or batch in self.sealed else "none")
        label = " shaded by ".join(material.shader.names)
        pipeline = self.inputs.shaders.raster_pipeline(
            unit,
            fragment="fragment" if "fragment" in unit.entries else None,
            vertex_layouts=tuple(STREAMS[name] for name in streams),
            targets=self.targets,
            depth=self.depth,
            topology=TOPOLOGIES[geometry.topology],
            cull=cull,
            front="cw" if batch.mirrored else "ccw",
            samples=self.samples,
            label=label if self.materials else "meshes",
        )
        return pipeline, streams
