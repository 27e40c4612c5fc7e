"""Plans the frames and the backward passes of one scene."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from oneshade import registry
from oneshade.device import Gpu
from oneshade.errors import GraphError, ShaderError
from oneshade.hooks import PipelineType
from oneshade.render.backward import Differentiator, LayOut
from oneshade.render.caching import remembered
from oneshade.render.deformation import Deformation
from oneshade.render.device_scene import DeviceScene, SceneData, Stores
from oneshade.render.device_scene.materials import StandIn
from oneshade.render.executor import Execution, Plan, Pool
from oneshade.render.graph import Node, Step, declared, schedule
from oneshade.render.history import History, Moment
from oneshade.render.inputs import FrameInputs, Pipeline
from oneshade.render.options import Options
from oneshade.render.pass_plan import plan_of
from oneshade.render.passes import Pass, check_inputs
from oneshade.render.shaders import Shaders
from oneshade.render.velocity import velocity_step
from oneshade.render.view import clip_planes, pack_camera
from oneshade.scene import Camera, Material, Scene, transform


class Shared:
    """What a renderer keeps from one scene to the next."""

    def __init__(self, gpu: Gpu, check_finite: bool) -> None:
        self.gpu = gpu
        self.shaders = Shaders(gpu, check_finite)
        self.stores = Stores(gpu, self.shaders.tables)
        self.pool, self.deformation = Pool(), Deformation(gpu)

    def framing(self, scene: Scene, size: tuple[int, int]) -> Camera:
        make = partial(Camera.framing, scene, size)
        return self.stores.cache.get(("framing", size), make, source=scene.items().poses())


class _Runner:
    """A pipeline with its recordings."""

    def __init__(self, shared: Shared) -> None:
        self._gpu, self._pool = shared.gpu, shared.pool

    def begin(self, inputs: FrameInputs, lay_out: LayOut | None) -> Execution:
        options = inputs.options
        pipeline = self._pipeline(registry.pipelines.find(options.pipeline), bool(lay_out))
        if lay_out:
            parts = getattr(pipeline, "environment_parts", None)
            inputs = inputs._replace(sums=lay_out(inputs.scene, parts and partial(parts, inputs)))
        steps = [*pipeline.steps(inputs), *inputs.passes]
        key = self._recorded(options), inputs.scene.structure, inputs.shaders.tables.values
        try:
            plan = self._plan(declared(steps), ("sums",) if inputs.sums else options.outputs, options.size)
        except GraphError:
            check_inputs(options.passes, steps)
            raise
        return Execution(self._gpu, self._pool, plan, steps, key, options.timed)

    @remembered
    def _plan(self, nodes: Sequence[Node], outputs: Sequence[str], size: tuple[int, int]) -> Plan:
        return self._pool.allocate(schedule(nodes, outputs), size)

    @remembered
    def _pipeline(self, offered: PipelineType, backward: bool) -> Pipeline:
        create = offered.backward if backward and offered.backward else offered.create
        pipeline: Pipeline = create(self._gpu)
        return pipeline

    @remembered
    def _recorded(self, options: Options) -> Options:
        """The options that commands depend on. Exposure lives in the camera."""
        return dataclasses.replace(options, exposure=1.0, progress=None)


class _State:
    """All that is made of a scene while the `plugins` stay at one revision."""

    def __init__(self, shared: Shared) -> None:
        self.plugins, self.scene = registry.revision(), DeviceScene(shared.stores)
        self.runners: defaultdict[str, _Runner] = defaultdict(partial(_Runner, shared))


class SceneRenderer:
    """What a renderer holds for the scene that it drew last. It keeps no reference to the scene itself.

    Frames, backward passes and the frames that gradients take differences of all read one `DeviceScene`.
    Each kind has its own pipeline, recordings and history, so that they can take turns at no cost.
    """

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._state: _State | None = None
        self._histories: dict[str, History] = {}
        self.data: SceneData  # Of the latest plan.

    @cached_property
    def differentiator(self) -> Differentiator:
        create = registry.services.find("differentiator").call
        differentiator: Differentiator = create(self._shared.gpu, self._shared.shaders.tables)
        return differentiator

    def forget(self) -> None:
        self._histories.clear()

    def plan(
        self,
        scene: Scene,
        camera: Camera,
        options: Options,
        stand_ins: Mapping[Material, StandIn] | None = None,
        lay_out: LayOut | None = None,
        saved_size: tuple[int, int] | None = None,
    ) -> Execution:
        """Bring the scene and camera to the device, and plan a frame or, with `lay_out`, a backward pass.

        With a `saved_size`, the frame is one for `any_view`.
        """
        shared, kind = self._shared, "backward" if lay_out else "frame" if stand_ins is None else "difference"
        # These are put back only at the end, since a failure may leave them half updated.
        last, earlier, self._state = self._state, self._histories.pop(kind, None), None
        state = last if last and last.plugins == registry.revision() else _State(shared)

        data = state.scene.sync(scene, options, camera.pose[:3, 3], stand_ins)
        shared.deformation.run(data.deformed)
        origin, self.data = data.instances.origin, data
        if any(origin):
            pose = transform(np.negative(origin)) @ camera.pose
            camera = Camera(pose, camera.lens, camera.near, camera.far)
        planes = clip_planes(camera, data.instances.bounds)
        packed = pack_camera(camera, options.size, planes, options.exposure, origin)
        shared.gpu.write(shared.shaders.camera, packed)

        history, cache = History(Moment(camera, data.instances), earlier), shared.stores.cache
        device = shared.gpu, shared.gpu.workarounds, shared.shaders, cache
        inputs = FrameInputs(
            *device, options, data, camera, history, saved_size or options.size, bool(saved_size)
        )
        if options.passes:
            inputs = inputs._replace(passes=tuple([_pass_step(inputs, each) for each in options.passes]))
        if "velocity" in inputs.wanted:
            inputs = inputs._replace(passes=(velocity_step(inputs), *inputs.passes))
        execution = state.runners[kind].begin(inputs, lay_out)
        self._state, self._histories[kind] = state, history
        return execution


def _pass_step(inputs: FrameInputs, chosen: Pass) -> Step:
    if chosen.type.step:
        own: Step = chosen.type.step(inputs, chosen)
        return own
    if chosen.model.has_maps:
        raise ShaderError(f"The pass '{chosen.name}' has a map, which only materials and modes can have.")
    keep = None if inputs.any_view else inputs.history.keep
    return plan_of(chosen.model).step(inputs.shaders, keep, inputs.options.size, chosen.values)
