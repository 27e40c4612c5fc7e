"""The object that users render with."""

import dataclasses
import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from oneshade import registry
from oneshade.device import Adapter, Gpu, Recording
from oneshade.errors import Error, enough_memory
from oneshade.render.context import Context, Pipeline
from oneshade.render.frame import Frame
from oneshade.render.options import NAMES, Options, checked
from oneshade.render.plan import Planner
from oneshade.render.progress import complete
from oneshade.render.view import clip_planes, pack_camera
from oneshade.scene import Camera, Environment, Scene
from oneshade.scene.items import Poses

_FRAMES_IN_FLIGHT = 3


@dataclass
class _Resident:
    """What a renderer holds for the scene that it drew last."""

    name: str
    pipeline: Pipeline
    key: Hashable = None
    recording: Recording | None = None


class Renderer:
    """Renders scenes on one device.

    Every option is also an attribute that can change between frames; None unsets it. An option that
    is not set comes from `scene.options`, or is at its default. Threads that share a renderer take turns.
    """

    def __init__(self, backend: str | None = None, **options: Any) -> None:
        self._set: dict[str, Any] = {}
        self._settled: tuple[dict[str, Any], Options] | None = None
        self._lock, self._process = threading.RLock(), os.getpid()
        self.configure(**options)
        self._gpu = Gpu(backend)
        self._context: Context | None = Context(self._gpu)
        self._planner = Planner()
        self._frames_begun = 0
        self._framed: tuple[weakref.ref[Poses], tuple[int, int], Camera] | None = None
        self._resident: weakref.WeakKeyDictionary[Scene, _Resident] = weakref.WeakKeyDictionary()

    @property
    def adapter(self) -> Adapter:
        return self._gpu.adapter

    @property
    def backend(self) -> str:
        return self.adapter.backend

    def configure(self, **options: Any) -> None:
        """Change several options, or none if one is wrong."""
        with self._turn():
            merged = {
                name: value for name, value in (self._set | checked(options)).items() if value is not None
            }
            Options(**merged)
            if merged != self._set:
                self._set, self._settled = merged, None

    def render(self, scene: Scene, camera: Camera | None = None) -> Frame:
        """Draw the scene as it is now, through `camera` or else its own."""
        return self._start(scene, camera)()

    def render_views(self, scene: Scene, cameras: Iterable[Camera]) -> Iterator[Frame]:
        """Yield a frame for each camera. A few are drawn ahead, as the scene is when each is taken."""
        in_flight: deque[Callable[[], Frame]] = deque()
        for camera in cameras:
            in_flight.append(self._start(scene, camera))
            if len(in_flight) == _FRAMES_IN_FLIGHT:
                yield in_flight.popleft()()
        while in_flight:
            yield in_flight.popleft()()

    def refine(self, scene: Scene, camera: Camera | None = None, every: float = 0.5) -> Iterator[Frame]:
        """Yield ever better frames, about `every` seconds apart. The last is what `render` gives.

        Work is done only while you wait for a frame, so drop the iterator when it is stale.
        """
        work, submit = self._prepare(scene, camera)
        due = time.monotonic() + every
        for share in work or ():
            if share < 1 and time.monotonic() >= due:
                yield submit()()
                due = time.monotonic() + every
        yield submit()()

    def close(self) -> None:
        """Free the device now, instead of when the renderer is dropped."""
        if os.getpid() == self._process:
            with self._lock:
                self._resident.clear()
                self._context = None
                self._gpu.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getattr__(self, name: str) -> Any:
        if name not in NAMES:
            raise AttributeError(f"A renderer has no attribute '{name}'.")
        return getattr(Options(**self._set), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        elif name in ("backend", "adapter"):
            raise Error(f"A renderer keeps its {name}. Make another with osh.Renderer(backend=...).")
        else:
            self.configure(**{name: value})

    def __reduce__(self) -> Any:
        raise Error("A renderer cannot be copied or sent to another process. Make a new one there.")

    def _turn(self) -> threading.RLock:
        # Checked first, because a fork copies the lock as it was, perhaps held.
        if os.getpid() != self._process:
            raise Error(
                "A renderer cannot be used after a fork. Start processes with 'spawn', and make one in each."
            )
        return self._lock

    def _start(self, scene: Scene, camera: Camera | None) -> Callable[[], Frame]:
        """Submit a frame, and return the function that waits for it."""
        with self._turn():
            work, submit = self._prepare(scene, camera)
            if work:
                complete(work, lambda: submit()())
            return submit()

    def _prepare(
        self, scene: Scene, camera: Camera | None
    ) -> tuple[Iterator[float] | None, Callable[[], Callable[[], Frame]]]:
        """A progressive pipeline's work on a frame, and the function that submits the frame as it stands."""
        if not isinstance(scene, Scene):
            raise Error(f"render takes an osh.Scene, not a {type(scene).__name__}. osh.load opens files.")
        with self._turn(), enough_memory():
            context = self._context
            if context is None:
                raise Error("This renderer is closed.")
            self._frames_begun = number = self._frames_begun + 1
            try:
                self._describe(context, scene, camera)
                recording = self._recording(context, scene)
                refine = getattr(self._resident[scene].pipeline, "refine", None)
                work = refine and self._in_turns(refine(), number, context.options)
                seen_by, nodes = context.camera, context.items.nodes
            except BaseException:
                self._resident.clear()  # It may be half updated.
                self._settled = None
                raise
            finally:
                for name in ("items", "poses", "lights", "environment"):  # Or the scene could not be freed.
                    context.__dict__.pop(name, None)

        def submit() -> Callable[[], Frame]:
            with self._turn():
                self._check_latest(number)
                submission = self._gpu.submit(recording)

            def finish() -> Frame:
                with enough_memory():
                    results = submission.read()
                    return Frame(results.arrays, seen_by, nodes, results.timings, results.transport)

            return finish

        return work, submit

    def _in_turns(self, work: Iterator[tuple[int, int]], number: int, options: Options) -> Iterator[float]:
        """Take a turn for each piece of `work`, report it, and yield the share that is done."""
        while True:
            with self._turn():
                self._check_latest(number)
                counts = next(work, None)
            if counts is None:
                return
            if options.progress:
                options.progress(*counts)
            yield counts[0] / counts[1]

    def _check_latest(self, number: int) -> None:
        if number != self._frames_begun:
            raise Error("This picture cannot be refined further: its renderer has begun another.")

    def _describe(self, context: Context, scene: Scene, camera: Camera | None) -> None:
        """Put this frame's options, scene and camera into the context."""
        if self._settled is None or self._settled[0] != scene.options:
            of_scene = {name: value for name, value in checked(scene.options).items() if value is not None}
            context.options = Options(**of_scene | self._set)
            context.passes = [each.step(context) for each in context.options.passes]
            context.wanted = frozenset(context.options.outputs).union(
                *(step.reads for step in context.passes)
            )
            # Exposure lives in the camera, and needs no new recording.
            self._recorded_with = dataclasses.replace(context.options, exposure=1.0)
            self._settled = dict(scene.options), context.options
        options = context.options
        context.items = scene.items()
        context.poses = context.items.poses()
        context.lights, context.environment = scene.lights, scene.environment
        if not (scene.lights or scene.environment):
            context.environment = context.keep("studio", Environment.studio)
        camera = camera or scene.camera or self._framing(scene, options.size)
        _check_kinds(camera, context.environment)
        camera = camera.for_size(options.size)
        context.camera, context.planes = camera, clip_planes(camera, context.poses.bounds)
        self._gpu.write(
            context.camera_buffer, pack_camera(camera, options.size, context.planes, options.exposure)
        )

    def _framing(self, scene: Scene, size: tuple[int, int]) -> Camera:
        poses = scene.items().poses()
        if self._framed is None or self._framed[0]() is not poses or self._framed[1] != size:
            self._framed = weakref.ref(poses), size, Camera.framing(scene, size)
        return self._framed[2]

    def _recording(self, context: Context, scene: Scene) -> Recording:
        # Held until the new recording exists, so that textures which both use are not uploaded again.
        previous = list(self._resident.values())
        resident, name = self._resident.get(scene), context.options.pipeline
        if resident is None or resident.name != name:
            self._resident.clear()
            resident = self._resident[scene] = _Resident(name, registry.pipelines.find(name).create(context))
        key = (self._recorded_with, resident.pipeline.update(), id(context.tables.values))
        if resident.recording is None or key != resident.key:
            steps = [*resident.pipeline.steps(), *context.passes]
            resident.recording, resident.key = self._planner.record(steps, context.options), key
        del previous
        return resident.recording


def _check_kinds(camera: object, environment: object) -> None:
    if not isinstance(camera, Camera):
        raise Error(f"A camera must be an osh.Camera, not a {type(camera).__name__}.")
    if not (environment is None or isinstance(environment, Environment)):
        raise Error("scene.environment must be an osh.Environment, such as osh.Environment.load(path).")
