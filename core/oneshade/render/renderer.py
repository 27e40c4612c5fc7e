"""The object that users render with."""

import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, Self

from numpy.typing import ArrayLike, NDArray

from oneshade.device import Adapter, Gpu, Messages, Submission
from oneshade.errors import Error, enough_memory
from oneshade.render.backward import Wrt
from oneshade.render.caching import remembered
from oneshade.render.debugging import debug_frame
from oneshade.render.executor import Execution
from oneshade.render.frame import Frame
from oneshade.render.options import Options, checked, option_names, snapshot
from oneshade.render.progress import complete
from oneshade.render.scene_renderer import SceneRenderer, Shared
from oneshade.scene import Camera, Node, Scene

_FRAMES_IN_FLIGHT = 3


class _PendingFrame(NamedTuple):
    """A frame that has been planned. It is the `number`th that its renderer has begun."""

    number: int
    execution: Execution
    options: Options
    camera: Camera
    nodes: Mapping[int, Node]

    def read(self, submission: Submission) -> Frame:
        with enough_memory():
            results = submission.read()
            timings = self.execution.timings(results)
            return Frame(results.arrays, self.camera, self.nodes, timings, results.transport)


class Renderer:
    """Renders scenes on one device.

    Every option is also an attribute that can change between frames; None unsets it. An option that
    is not set comes from `scene.options`, or is at its default. Threads that share a renderer take turns.
    With `check_finite`, as in conformance, it marks each pixel for which a plugin gave NaN or infinity.
    """

    def __init__(self, backend: str | Gpu | None = None, **options: Any) -> None:
        check_finite = options.pop("check_finite", False)  # Unlike an option, it cannot change later.
        self._set: dict[str, Any] = {}
        self._lock, self._process = threading.RLock(), os.getpid()
        self.configure(**options)
        self._gpu = backend if isinstance(backend, Gpu) else Gpu(backend)
        self._shared: Shared | None = Shared(self._gpu, check_finite)
        self._frames_begun = 0
        self._resident: weakref.WeakKeyDictionary[Scene, SceneRenderer] = weakref.WeakKeyDictionary()

    @property
    def adapter(self) -> Adapter:
        return self._gpu.adapter

    @property
    def backend(self) -> str:
        return self.adapter.backend

    def configure(self, **options: Any) -> None:
        """Change several options, or none if one is wrong."""
        with self._turn():
            merged = self._set | checked(options)
            Options.of(merged)
            self._set = {name: value for name, value in merged.items() if value is not None}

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
        pending = self._begin(scene, camera)
        due = time.monotonic() + every
        for share in self._set_up(pending):
            if share < 1 and time.monotonic() >= due:
                yield self._so_far(pending)
                due = time.monotonic() + every
        yield self._so_far(pending)

    def backward(
        self, scene: Scene, d_radiance: ArrayLike, wrt: Wrt, camera: Camera | None = None
    ) -> list[NDArray[Any]]:
        """From the gradient of a loss with respect to a frame's `radiance`, those with respect to parameters.

        `wrt` lists pairs of a material, a shading, a light or the environment, and a parameter's name.
        Each gets an array that is shaped as its value is.
        """
        with self._visit(scene, camera) as (resident, options, camera):
            plan = partial(resident.plan, scene, camera)
            return resident.differentiator.gradients(plan, scene, options, d_radiance, wrt)

    def debug(
        self, scene: Scene, camera: Camera | None = None, pixel: Any = None, *, explain: bool = False
    ) -> Messages:
        """Draw a first frame as a debug build, and return what was printed, failed or was undefined.

        A `pixel` (x, y) narrows that to the surface seen there, with every message in order. `explain` then
        adds messages of the kind "shading": the material, its `Surface`, and what each light adds.
        """
        with self._turn():
            self._check_usable(scene)
            return debug_frame(Renderer, self._gpu, self._set, scene, camera, pixel, explain)

    def forget(self) -> None:
        """Make the next frame a first one, as after a cut: it has no velocity, and passes have no past."""
        with self._turn():
            for resident in self._resident.values():
                resident.forget()

    def close(self) -> None:
        """Free the device now, instead of when the renderer is dropped."""
        if os.getpid() == self._process:
            with self._lock:
                self._resident.clear()
                self._shared = None
                self._gpu.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in option_names():
            raise AttributeError(f"A renderer has no attribute '{name}'.")
        return Options.of(self._set).get(name)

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
            pending = self._begin(scene, camera)
            if pending.execution.has_tasks:
                complete(self._set_up(pending), partial(self._so_far, pending))
            return partial(pending.read, self._submit(pending))

    def _begin(self, scene: Scene, camera: Camera | None) -> _PendingFrame:
        with self._visit(scene, camera) as (resident, options, camera):
            execution = resident.plan(scene, camera, options)
            return _PendingFrame(self._frames_begun, execution, options, camera, scene.items().nodes)

    @contextmanager
    def _visit(self, scene: Scene, camera: Camera | None) -> Iterator[tuple[SceneRenderer, Options, Camera]]:
        """Take a turn with what is held for a scene, and settle the options and the camera."""
        with self._turn(), enough_memory():
            shared = self._check_usable(scene)
            self._frames_begun += 1
            options = self._options(snapshot(checked(scene.options) | self._set))
            resident = self._resident.get(scene) or SceneRenderer(shared)
            shared.deformation.run(scene.items().deformed.values())
            camera = camera or scene.camera or shared.framing(scene, options.size)
            if not isinstance(camera, Camera):
                raise Error(f"A camera must be an osh.Camera, not a {type(camera).__name__}.")
            yield resident, options, camera.for_size(options.size)
            # Only now, so what both scenes use is not uploaded again, and a refusal wipes no history.
            if scene not in self._resident:
                self._resident = weakref.WeakKeyDictionary({scene: resident})

    def _check_usable(self, scene: Scene) -> Shared:
        if not isinstance(scene, Scene):
            raise Error(f"render takes an osh.Scene, not a {type(scene).__name__}. osh.load opens files.")
        if self._shared is None:
            raise Error("This renderer is closed.")
        return self._shared

    @remembered
    def _options(self, given: dict[str, Any]) -> Options:
        return Options.of(given)

    def _set_up(self, pending: _PendingFrame) -> Iterator[float]:
        """Take a turn for each piece of a frame's tasks, report it, and yield the share that is done."""
        work = pending.execution.set_up()
        while True:
            with self._turn(), enough_memory():
                self._check_latest(pending)
                counts = next(work, None)
            if counts is None:
                return
            if pending.options.progress:
                pending.options.progress(*counts)
            yield counts[0] / counts[1]

    def _submit(self, pending: _PendingFrame) -> Submission:
        with self._turn(), enough_memory():
            self._check_latest(pending)
            return pending.execution.submit()

    def _so_far(self, pending: _PendingFrame) -> Frame:
        return pending.read(self._submit(pending))

    def _check_latest(self, pending: _PendingFrame) -> None:
        if pending.number != self._frames_begun:
            raise Error("This picture cannot be refined further: its renderer has begun another.")
