"""The path pipeline."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Buffer, BufferRange, Format, Gpu, ReadBuffer, Usage
from oneshade.pipeline import (
    FrameInputs,
    ImageSpec,
    OutputGroup,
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
from oneshade_path.maps import Maps, distinct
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
        dispatch = self.inputs.shaders.dispatch(unit, (1, 1), world=self.values, **metered)
        deque(jobs.run(run, dispatch, range(groups)), 0)


class Survey:
    """How brightly each of a geometry's records glows, and its area. A tree is asked again if it moves."""

    def __init__(self, gpu: Gpu, geometry: Geometry) -> None:
        self._results = Buffer(8 * len(geometry.hierarchy.records), Usage.STORAGE, label="survey")
        gpu.write(self._results, bytes(self._results.size))
        self._jobs, self._versions = Jobs(gpu, "survey"), np.full_like(geometry.versions, -1)

    def results(self, world: World, run: Run) -> NDArray[np.float32]:
        span = world.geometry.hierarchy.span(world.geometry.versions != self._versions)
        groups = -(-len(span) // constant("SURVEY_GROUP", source(__file__, "survey.slang")))
        survey = {"start": span.start, "end": span.stop, "results": self._results}
        world.run(run, self._jobs, "survey.slang", groups, Specialization(), survey=survey)
        self._versions = world.geometry.versions
        read = run([ReadBuffer("results", BufferRange(self._results, 0, self._results.size))])
        return read.arrays["results"].view(np.float32).reshape(-1, 2)


class PathTracer:
    """Redoes only what an edit touched: the materials, the meshes that moved or bent, or the emitters."""

    def steps(self, inputs: FrameInputs) -> Iterator[Step | Task]:
        materials = self._materials(inputs.scene.materials.layout, inputs=inputs)
        instances = inputs.scene.instances
        can_share = shareable(instances).tobytes()
        geometry = self._geometry(instances.draw_layout, materials.traits, can_share, inputs=inputs)
        film = self._film(inputs.gpu, inputs.options.size, not inputs.wanted.isdisjoint(GUIDES))
        world = World(inputs, materials, geometry)

        def place(read: Resources, written: Resources, run: Run) -> None:
            geometry.place(instances, run)

        def trace(read: Resources, written: Resources, run: Run) -> Iterator[tuple[int, int]]:
            variant, lights = light_block(
                inputs, self._emitters(inputs.scene.materials, geometry, instances, world=world, run=run)
            )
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
            outputs = {slot: written[name] for slot, name in slots.items()} | {
                "camera": inputs.shaders.camera
            }
            jobs, tiles = self._first_hit_jobs(inputs.gpu), tile_count(inputs.options.size)
            world.run(run, jobs, "first_hit.slang", tiles, group.specialization, outputs=outputs)

        def spec(slot: str, name: str) -> ImageSpec:
            format = Format.R32U if slot == "object_id" else Format.RGBA32F
            return ImageSpec(format, None if name in group.formats else (1, 1), storage=True)

        return Task(
            "first hit", work, ("path.vertices",), {name: spec(slot, name) for slot, name in slots.items()}
        )

    @remembered
    def _materials(self, layout: object, *, inputs: FrameInputs) -> MergedMaterials:
        images = distinct(texture for each in inputs.scene.materials.instances for texture in each.textures)
        return MergedMaterials(inputs, self._maps(set(images), inputs=inputs, images=images))

    @remembered
    def _maps(self, keys: object, *, inputs: FrameInputs, images: Any) -> Maps:
        return Maps(inputs.gpu, images)

    @remembered
    def _geometry(
        self, layout: object, traits: Sequence[Traits], can_share: bytes, *, inputs: FrameInputs
    ) -> Geometry:
        return Geometry(inputs, traits, np.frombuffer(can_share, bool))

    @remembered
    def _film(self, gpu: Gpu, size: tuple[int, int], guided: bool) -> Film:
        return Film(gpu, size, guided)

    @remembered
    def _first_hit_jobs(self, gpu: Gpu) -> Jobs:
        return Jobs(gpu, "first hit")

    @remembered
    def _survey(self, materials: object, geometry: Geometry, *, gpu: Gpu) -> Survey:
        return Survey(gpu, geometry)

    @remembered
    def _emitters(
        self, materials: object, geometry: Geometry, instances: object, *, world: World, run: Run
    ) -> Emitters:
        gpu = world.inputs.gpu
        return Emitters(gpu, self._survey(materials, geometry, gpu=gpu).results(world, run))
