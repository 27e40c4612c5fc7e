"""A scene's frame at several sizes, as recordings that a page can play for any camera."""

import dataclasses
import itertools
import math
from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from oneshade.device import Buffer, Gpu, Recording, Usage
from oneshade.errors import Error
from oneshade.pipeline import Sorted, Specialization, Struct, Task, pack_camera, reflect, source
from oneshade.render.executor import Execution, reading
from oneshade.render.options import Options
from oneshade.render.scene_renderer import SceneRenderer, Shared
from oneshade.render.view import clip_planes
from oneshade.scene import Camera, Scene, transform

_ORBIT = source(__file__, "orbit.slang")
# A pass may work anything out from the frame's size, so Python plans each size that a page draws at.
_SIZES = [
    (480, 480), (800, 480), (800, 800), (1280, 800), (1280, 1280), (1600, 1000), (1920, 1200), (2560, 1200),
    (2560, 1600), (480, 900), (800, 1280), (800, 1760), (1280, 1920), (1280, 2560), (1760, 2400),
]  # fmt: skip
_STEEPEST = 89.0


class Frames:
    """Plans the frames on `gpu`. `data` tells viewer.js how to play the `recordings`."""

    def __init__(self, gpu: Gpu, scene: Scene, camera: Camera, options: Options) -> None:
        self.recordings: list[Recording] = []
        shared = Shared(gpu, check_finite=False)
        # On the page, orbit.slang writes it.
        shared.shaders.camera = Buffer(shared.shaders.camera.size, Usage.UNIFORM | Usage.STORAGE)
        renderer = SceneRenderer(shared)

        def plan(size: tuple[int, int]) -> Execution:
            sized = dataclasses.replace(options, size=size)
            return renderer.plan(scene, camera, sized, saved_size=options.size)

        list(plan(options.size).set_up())
        self.scene, self.tables = renderer.data, shared.shaders.tables
        self.data = self._orbit(shared, camera, options) | {"has_passes": bool(options.passes)}
        sizes = sorted({options.size, *_SIZES}, key=math.prod)
        self.data["frames"] = [self._frame(plan(size)) | {"size": size} for size in sizes]
        self.data["saved"] = sizes.index(options.size)

        # What the setup would do again after an edit, the page does after a slider's move.
        for material in scene.materials[:1]:
            material.update()
        self.data["redraw"] = self._recorded(_without_tasks(plan(options.size)).encoded(setup=True))

    def _recorded(self, commands: Iterable[Any]) -> int:
        self.recordings.append(Recording(tuple(commands)))
        return self.recordings[-1].id

    def _orbit(self, shared: Shared, camera: Camera, options: Options) -> dict[str, Any]:
        """Prepare the pass that makes the camera, and say where its numbers are."""
        origin, bounds = self.scene.instances.origin, self.scene.instances.bounds
        camera = dataclasses.replace(camera, pose=transform(np.negative(origin)) @ camera.pose)
        saved = pack_camera(camera, options.size, clip_planes(camera, bounds), options.exposure, origin)
        given, found = reflect("Gesture", (_ORBIT,)), reflect("View", (_ORBIT,))
        gesture, view = Buffer(given.size, Usage.UNIFORM), Buffer(found.size, Usage.STORAGE)
        values = {"low": bounds[0], "high": bounds[1], "saved": shared.gpu.buffer(saved, Usage.UNIFORM)}
        values |= {"gesture": gesture, "camera": shared.shaders.camera, "view": view}
        launcher = shared.shaders.launcher("orbit", Specialization().unit(_ORBIT, "compute"), orbit=values)
        self._moving, self._view = launcher.commands(1), reading("view", view)
        elevation = math.degrees(math.asin(np.clip(camera.pose[1, 2], -1, 1)))
        return {
            "gesture": {"buffer": gesture.id, "count": gesture.size // 4, "places": _places(given)},
            "view": _places(found),
            "origin": origin,
            "orthographic": camera.lens.orthographic,
            "tilts": (min(-_STEEPEST - elevation, 0), max(_STEEPEST - elevation, 0)),
        }

    def _frame(self, execution: Execution) -> dict[str, Any]:
        """`aim` makes the camera and any ranks. Each of the `parts` is a list of groups of recordings."""
        commands = [*_without_tasks(execution).encoded(setup=True), *execution.encoded()]
        commands.append(reading("color", execution.output("color")))
        aim, reads, parts = list(self._moving), [self._view], list[list[list[int]]]()
        for is_sorted, run in itertools.groupby(commands, lambda command: isinstance(command, Sorted)):
            if not is_sorted:
                parts.append([[self._recorded(run)]])
                continue
            for ranking, ranks, groups in cast(Iterable[Sorted], run):
                aim += ranking
                reads.append(reading(str(len(parts)), ranks))
                parts.append([[recording.id for recording in group] for group in groups])
                self.recordings += dict.fromkeys(itertools.chain(*groups))
        return {"aim": self._recorded([*aim, *reads]), "parts": parts}


def _without_tasks(execution: Execution) -> Execution:
    for step in execution.pending():
        if isinstance(step, Task):
            raise Error(f"The step '{step.name}' needs Python in each frame, so it cannot be published.")
    return execution


def _places(struct: Struct) -> dict[str, int]:
    return {field.name: field.offset // 4 for field in struct.fields}
