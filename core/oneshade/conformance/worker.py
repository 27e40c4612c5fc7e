"""What runs in a target's child process."""

import pickle
import time
from collections.abc import Sequence
from typing import Any

from oneshade import registry
from oneshade.conformance.arrays import named_arrays
from oneshade.conformance.measures import Picture
from oneshade.conformance.timing import FrameTime
from oneshade.device import Adapter, ComputePipeline, Message, adapters
from oneshade.function.devices import borrow
from oneshade.render import Renderer
from oneshade.scene import Scene
from oneshade_slang import Source, Unit, pool

# A quick frame is repeated for this long, or the process's waking up would be most of what is timed.
_SHORTEST_SAMPLE = 0.02
_IDLE_COMPILER_SECONDS = 60  # Targets may wait, five at a time, for as long as a test suite runs.
_EMPTY_KERNEL = Source('[shader("compute")] [numthreads(1, 1, 1)] void idle_entry() {}')


class TargetService:
    """Renders and times scenes. Devices stay open between calls, and with them the pipelines they built."""

    def __init__(self) -> None:
        pool.close_when_idle(_IDLE_COMPILER_SECONDS)
        self._plugins: list[object] = []
        self._renderers: dict[str, Renderer] = {}
        self._prepared: dict[str, tuple[Renderer, Scene]] = {}

    def use_plugins(self, plugins: Sequence[tuple[str, dict[str, Any]] | list[Any]]) -> None:
        """Replace the added plugins. Each is a file with its options, or what it offers."""
        self.close()
        while self._plugins:
            registry.unregister(self._plugins.pop())
        for plugin in plugins:
            added, options = plugin if isinstance(plugin, tuple) else (registry.Offering(plugin), {})
            self._plugins.append(registry.register(added, **options))

    def adapters(self, backend: str) -> list[Adapter]:
        return list(adapters(backend))

    def render(self, backend: str, scenes: Sequence[Scene]) -> list[Picture]:
        if backend not in self._renderers:
            self._renderers[backend] = Renderer(backend, check_finite=True)
        return [self._renderers[backend].render(scene).outputs for scene in scenes]

    def undefined(self, scenes: Sequence[Scene]) -> list[Message]:
        """The undefined results of the first of some scenes that has any."""
        with Renderer("vulkan") as renderer:
            found = ([each for each in renderer.debug(scene) if each.kind == "undefined"] for scene in scenes)
            return next(filter(None, found), [])

    def call(self, backend: str, function: bytes) -> dict[str, Any]:
        return dict(named_arrays(pickle.loads(function)(backend)))

    def accept(self, backend: str, source: Source, entry: str, stage: str) -> None:
        """Have a backend build an entry point."""
        # A lone stage that draws makes no pipeline. But a module is judged whole, whichever entry is used.
        unit = (
            Unit((source,), (entry,))
            if stage == "compute"
            else Unit((source, _EMPTY_KERNEL), (entry, "idle_entry"))
        )
        with borrow(backend) as device:
            device.gpu.create(ComputePipeline(device.gpu.compile(unit), unit.entries[-1]))

    def prepare(self, backend: str, slot: str, scene: Scene) -> float:
        """Get a scene ready to be timed, and return the seconds of its first frame."""
        renderer = self._prepared[slot][0] if slot in self._prepared else Renderer(backend, timed=True)
        self._prepared[slot] = renderer, scene
        started = time.perf_counter()
        renderer.render(scene)
        return time.perf_counter() - started

    def sample(self, slot: str) -> FrameTime:
        renderer, scene = self._prepared[slot]
        frames, transport, started = 0, 0.0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < _SHORTEST_SAMPLE or not frames:
            frame = renderer.render(scene)
            frames, transport = frames + 1, transport + frame.transport
        return FrameTime(elapsed / frames, transport / frames, frame.timings)

    def close(self) -> None:
        renderers = [*self._renderers.values(), *(renderer for renderer, _ in self._prepared.values())]
        self._renderers, self._prepared = {}, {}
        for renderer in renderers:
            renderer.close()
