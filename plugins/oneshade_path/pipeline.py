"""The path pipeline."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Buffer, BufferRange, Format, Gpu, ReadBuffer, Usage
from oneshade.pipeline import (
    DrawLayout,
    FrameInputs,
    ImageSpec,
    MaterialLayout,
    Materials,
    OutputGroup,
    PooledMaps,
    Resources,
    Run,
    Specialization,
    Step,
    Task,
    constant,
    display_steps,
    output_groups,
    remembered,
    source,
)
from oneshade_path.film import GUIDES, Film, tile_count
from oneshade_path.geometry import Geometry, shareable
from oneshade_path.jobs import Jobs
from oneshade_path.lights import Emitters, light_block
from oneshade_path.materials import MergedMaterials, Traits


class World(NamedTuple):
    """What a shader that imports world.slang needs, once the geometry is built."""

    inputs: FrameInputs
    materials: MergedMaterials
    geometry: Geometry

    @property
    def specialization(self) -> Specialization:
        return self.geometry.specialization + self.materials.specialization

    @property
    def values(self) -> dict[str, Any]:
        return self.geometry.values | self.materials.values

    def run(
        self,
        run: Run,
        jobs: Jobs,
        shader: str,
        groups: int,
        variant: Specialization,
        **blocks: Mapping[str, Any],
    ) -> None:
        """Run a shader whose one block of its own has a `Meter`."""
        unit = (self.specialization + variant).unit(source(__file__, shader), "compute")
        metered = {name: {**block, **jobs.values} for name, block in blocks.items()}
        launcher = self.inputs.shaders.launcher(jobs.name, unit, world=self.values, **metered)
        deque(jobs.run(run, launcher, range(groups)), 0)


class EmitterSearch:
    """Finds a geometry's glowing triangles, by measuring the emission and the area of each of its records."""

    def __init__(self, gpu: Gpu, geometry: Geometry) -> None:
        self._gpu, self._jobs = gpu, Jobs(gpu, "emission")
        self._results = Buffer(8 * len(geometry.hierarchy.records), Usage.STORAGE, label="emission")
        self._materials: Materials | None = None
        self._versions = geometry.versions

    def emitters(self, world: World, run: Run) -> Emitters:
        """Only the trees that have changed are measured again, unless a material has."""
        materials, versions = world.inputs.scene.materials, world.geometry.versions
        edited = materials is not self._materials
        if edited or (versions != self._versions).any():
            span = world.geometry.hierarchy.span(edited | (versions != self._versions))
            groups = -(-len(span) // constant("EMISSION_GROUP", source(__file__, "emission.slang")))
            query = {"start": span.start, "end": span.stop, "results": self._results}
            world.run(run, self._jobs, "emission.slang", groups, Specialization(), query=query)
            read = run([ReadBuffer("results", BufferRange(self._results, 0, self._results.size))])
            self._found = Emitters(self._gpu, read.arrays["results"].view(np.float32).reshape(-1, 2))
            self._materials, self._versions = materials, versions
        return self._found


class PathTracer:
    """Redoes only what an edit touched: the materials, the meshes that moved or bent, or the emitters."""

    def steps(self, inputs: FrameInputs) -> Iterator[Step | Task]:
        scene, instances = inputs.scene, inputs.scene.instances
        materials = self._materials(inputs.gpu, scene.materials.layout, scene.pooled_maps)
        geometry = self._geometry(inputs.gpu, instances.draw_layout, materials.traits, shareable(instances))
        film = self._film(inputs.gpu, inputs.options.size, not inputs.wanted.isdisjoint(GUIDES))
        world = World(inputs, materials, geometry)

        def place(read: Resources, written: Resources, run: Run) -> None:
            geometry.place(inputs, run)

        def trace(read: Resources, written: Resources, run: Run) -> Iterator[tuple[int, int]]:
            emitters = self._emitter_search(inputs.gpu, geometry).emitters(world, run)
            variant, lights = light_block(inputs, emitters)
            yield from film.expose(
                inputs, run, world.specialization + variant, world=world.values, lights=lights
            )

        yield Task("hierarchy", place, (), {"path.vertices": geometry.vertices}, version=instances)
        # Before the paths, so that a picture which is shown or stopped early has these whole.
        yield from (self._first_hit(world, group) for group in output_groups(inputs.wanted))
        yield Task("trace", trace, ("path.vertices",), film.buffers)
        yield film.develop_step(inputs)
        yield from display_steps(inputs)

    def _first_hit(self, world: World, group: OutputGroup) -> Task:
        """Writes a group's outputs. The shader's slots that those leave over get an image of one texel."""
        inputs, floats = world.inputs, [name for name in group.formats if name != "object_id"]
        slots = {f"output{slot}": f"path.unused{slot}" for slot in range(3)} | {"object_id": "path.unused"}
        slots |= {f"output{slot}": name for slot, name in enumerate(floats)}
        slots |= {"object_id": "object_id"} if "object_id" in group.formats else {}

        def work(read: Resources, written: Resources, run: Run) -> None:
            outputs = {slot: written[name] for slot, name in slots.items()}
            outputs["camera"] = inputs.shaders.camera
            jobs, tiles = self._first_hit_jobs(inputs.gpu), tile_count(inputs.options.size)
            world.run(run, jobs, "first_hit.slang", tiles, group.specialization, outputs=outputs)

        def spec(slot: str, name: str) -> ImageSpec:
            format = Format.R32U if slot == "object_id" else Format.RGBA32F
            return ImageSpec(format, None if name in group.formats else (1, 1), storage=True)

        writes = {name: spec(slot, name) for slot, name in slots.items()}
        return Task("first hit", work, ("path.vertices",), writes)

    @remembered
    def _materials(self, gpu: Gpu, layout: MaterialLayout, maps: PooledMaps) -> MergedMaterials:
        return MergedMaterials(gpu, layout, maps)

    @remembered
    def _geometry(
        self, gpu: Gpu, layout: DrawLayout, traits: Sequence[Traits], can_share: NDArray[np.bool_]
    ) -> Geometry:
        return Geometry(gpu, layout, traits, can_share)

    @remembered
    def _film(self, gpu: Gpu, size: tuple[int, int], guided: bool) -> Film:
        return Film(gpu, size, guided)

    @remembered
    def _first_hit_jobs(self, gpu: Gpu) -> Jobs:
        return Jobs(gpu, "first hit")

    @remembered
    def _emitter_search(self, gpu: Gpu, geometry: Geometry) -> EmitterSearch:
        return EmitterSearch(gpu, geometry)
