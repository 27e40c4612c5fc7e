"""The renderers behind the lab's picture, and the files that it saves."""

import copy
import itertools
import shlex
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from oneshade import pictures
from oneshade.render import Frame, Renderer, option_names
from oneshade.scene import Environment, Light, Material
from oneshade_importers.scene_files import save
from oneshade_lab import sheets
from oneshade_lab.panel import DEBUG_PASS
from oneshade_lab.setups import RenderSetup
from oneshade_lab.state import State

Progress = Callable[[int, int], object]

_DRAFT_SECONDS = 0.04  # The time that a draft aims for.
_COARSEST = 4  # The most that a draft is shrunk by.
_REFINE_EVERY = 0.5  # Seconds between the pictures of a progressive pipeline.


class Preview:
    """Renders the lab's picture: a quick draft, then better frames, for each side of a comparison.

    Each side has its own renderers, since one holds a single scene and recording. Live frames have every
    lobe compiled in, so that sliders compile nothing. `exact` ones use the shaders of `oneshade render`,
    which compile sooner and may round otherwise.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        self._renderers: dict[tuple[int, str | None], Renderer] = {}
        self._seconds_per_pixel: deque[float] = deque(maxlen=4)
        self._finished: dict[int, tuple[object, Frame]] = {}
        first = Renderer(state.setup.backend)
        state.setup.backend = state.setup.backend or first.backend
        self._renderers[0, state.setup.backend] = first

    def renderer(self, side: int) -> Renderer:
        key = side, self._state.setups[side].backend
        if key not in self._renderers:
            self._renderers[key] = Renderer(key[1])
        return self._renderers[key]

    def close(self) -> None:
        """Free every device. They are opened again when needed."""
        while self._renderers:
            self._renderers.popitem()[1].close()

    def draft(self, exact: bool) -> list[Frame]:
        """Render each side with one sample, and as much smaller as it must be to keep up with a drag."""
        # The least of a few, because some frames wait for a compiler.
        cost, (width, height) = min(self._seconds_per_pixel, default=1), self._state.size
        fast = (n for n in range(1, _COARSEST) if cost * width * height / n**2 < _DRAFT_SECONDS)
        shrink = next(fast, _COARSEST)
        size, started = (-(-width // shrink), -(-height // shrink)), time.perf_counter()
        frames = [self._render(side, exact, size=size, samples=1) for side in self._sides]
        self._seconds_per_pixel.append((time.perf_counter() - started) / (size[0] * size[1]))
        return frames

    def refine(self, exact: bool, progress: Progress) -> Iterator[list[Frame]]:
        """Yield ever better frames of each side, at full size."""
        frames: list[Frame] = []
        for newer in itertools.zip_longest(*(self._refine(side, exact, progress) for side in self._sides)):
            frames = [frame or frames[side] for side, frame in enumerate(newer)]
            yield frames

    def precompile(self) -> None:
        """Compile what live frames need, and show nothing."""
        for side in self._sides:
            self._render(side, size=(8, 8), samples=1)

    def material_at(self, x: float, y: float) -> Material | None:
        """The material at a fraction of the picture's width and height. A node's several come in turn."""
        state = self._state
        frame = self._render(state.side, outputs=("object_id",), passes=())
        width, height = frame.size
        node = frame.nodes.get(int(frame.object_id[int(y * (height - 1)), int(x * (width - 1))]))
        if node is None:
            return None
        own: list[Material] = list(dict.fromkeys(part.material for part in node.parts))
        return own[(own.index(state.material) + 1) % len(own)] if state.material in own else own[0]

    def save_picture(self, path: Path, progress: Progress) -> None:
        self._final(self._state.side, progress).save(path)

    def save_comparison(self, path: Path, gain: float, progress: Progress) -> None:
        tiles = [
            sheets.Tile(self._final(side, progress).color, label)
            for side, label in enumerate(labels(self._state.setups))
        ]
        pictures.save_still(path, sheets.comparison(tiles[0], tiles[-1], gain))

    def save_scene(self, path: Path) -> str:
        """Write a scene file, and return the command that renders it."""
        setup = self._state.setup
        scene = copy.copy(setup.scene)
        scene.camera = self._state.camera
        save(path, scene, setup.document.source, self._options(setup))
        return shlex.join(["oneshade", "render", str(path), "--backend", str(setup.backend)])

    @property
    def _sides(self) -> range:
        return range(len(self._state.setups))

    def _options(self, setup: RenderSetup) -> dict[str, Any]:
        debugging = any(each.name == DEBUG_PASS for each in setup.options.passes)
        return setup.given | {"size": self._state.size} | ({"pipeline": "deferred"} if debugging else {})

    def _live_options(self, side: int, exact: bool) -> dict[str, Any]:
        options = self._options(self._state.setups[side])
        # A path tracer's noise depends on the lobes that it could choose from.
        return options | {"specialize": exact or options.get("pipeline") == "path", "timed": True}

    def _configured(self, side: int, options: dict[str, Any]) -> Renderer:
        renderer = self.renderer(side)
        renderer.configure(**dict.fromkeys(option_names()) | options)
        return renderer

    def _render(self, side: int, exact: bool = False, **changes: Any) -> Frame:
        renderer = self._configured(side, self._live_options(side, exact) | changes)
        return renderer.render(self._state.setups[side].scene, self._state.camera)

    def _refine(self, side: int, exact: bool, progress: Progress) -> Iterator[Frame]:
        """Yield one side's frames. If it has not changed, its last is kept: that may have taken minutes."""
        setup, camera, options = self._state.setups[side], self._state.camera, self._live_options(side, exact)
        scene = setup.scene
        edited: list[Material | Light | Environment] = [*scene.materials, *scene.lights]
        edited += [scene.environment] if scene.environment else []
        view = camera.pose.tobytes(), camera.lens, camera.near, camera.far
        key = setup.backend, options, view, scene, [(each, each.revision) for each in edited]
        if side in self._finished and self._finished[side][0] == key:
            yield self._finished[side][1]
            return
        renderer = self._configured(side, options | {"progress": progress})
        for frame in renderer.refine(scene, camera, _REFINE_EVERY):
            yield frame
        self._finished[side] = key, frame

    def _final(self, side: int, progress: Progress) -> Frame:
        return deque(self._refine(side, True, progress), maxlen=1)[0]


def labels(setups: list[RenderSetup]) -> list[str]:
    """A label for each setup, which says what sets it apart from the others."""
    facts = [_facts(setup) for setup in setups]
    keys = dict.fromkeys(key for each in facts for key in each)
    differing = [key for key in keys if len({each.get(key) for each in facts}) > 1]
    if "shading" in differing:  # That says enough about its terms.
        differing = [key for key in differing if not key.startswith("shading.")]
    return [", ".join(each[key] for key in differing if key in each) for each in facts]


def _facts(setup: RenderSetup) -> dict[str, str]:
    options, materials = setup.options, setup.scene.materials
    modes = [options.shading] if options.shading else [setup.mode_of(each) for each in materials]
    facts = {
        "backend": str(setup.backend),
        "pipeline": options.pipeline,
        "shading": "/".join(dict.fromkeys(mode.name for mode in modes if mode)),
        "type": "/".join(dict.fromkeys(each.type for each in materials)) + " material",
        "tonemap": options.tonemap,
        "exposure": f"exposure {options.exposure:.3g}",
        "antialias": f"antialias {options.antialias}",
        "passes": "+".join(each.name for each in options.passes) or "no passes",
    }
    if modes and modes[0]:
        facts |= {f"shading.{role}": term.name for role, term in modes[0].model.terms.items()}
    return facts
