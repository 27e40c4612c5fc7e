"""The renderers behind the lab's picture."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image

from oneshade.images import encode_png
from oneshade.pictures import Pixels
from oneshade.render import Frame, Renderer
from oneshade.scene import Scene
from oneshade_lab.difference import Difference
from oneshade_lab.documents import LiveScene
from oneshade_lab.labels import labels
from oneshade_lab.picking import Picker
from oneshade_lab.renderers import Renderers
from oneshade_lab.state import Shot

_DRAFT_SECONDS = 0.04  # The time that a draft aims for.
_COARSEST = 4  # The most that a draft is shrunk by.
_REFINE_EVERY = 0.3  # Seconds between the pictures of a progressive pipeline, when requests are heard.


class Side:
    """The picture of one `shot`: a draft, and then better frames until it is `done`.

    Live frames have every lobe compiled in, so that sliders compile nothing. Exact ones use the shaders of
    `oneshade render`, which compile sooner and may round otherwise.
    """

    frame: Frame
    png: bytes
    timings: dict[str, float]

    def __init__(self) -> None:
        self.shot: Shot | None = None
        self.share, self.done, self._seconds = 0.0, False, 0.0
        self.renderers = Renderers()
        self._live: tuple[LiveScene, int] | None = None
        self._frames: Iterator[Frame] | None = None
        self._drawn_plugins: int | None = None
        self.reloaded = False  # The first picture after a reload is exact, since that compiles sooner.

    def close(self) -> None:
        """Free every device. They are opened again when needed."""
        self.shot = self._frames = None
        self.renderers.close()

    def draft(self, shot: Shot, size: tuple[int, int]) -> None:
        self.shot, self.reloaded = None, self._drawn_plugins not in (None, shot.plugins)
        self._show(self._render(shot, self.reloaded, size=size, **shot.setup.pipeline.draft))
        self.shot, self.share, self.done, self._drawn_plugins = shot, 0.0, False, shot.plugins
        self._seconds, self.timings = 0.0, {} if shot.setup.pipeline.draft else self.frame.timings

    def refine(self, shot: Shot) -> None:
        """Work until the next frame at full size."""
        if self._frames is None:
            renderer = self._configured(shot, self.reloaded, progress=self._progress)
            self._frames = renderer.refine(self._scene(shot), shot.camera, _REFINE_EVERY)
        self.shot, self.share = None, 1.0  # If this fails, it is begun again.
        started = time.perf_counter()
        if frame := next(self._frames, None):
            # Tracing is timed by the clock, since a device's timestamps may leave out compute shaders.
            self._seconds += time.perf_counter() - started
            self.timings = {"trace": self._seconds} if shot.setup.pipeline.draft else frame.timings
            self._show(frame)
        self.shot, self.done = shot, self.share == 1
        if self.done:
            self._frames = None

    def precompile(self, shot: Shot) -> None:
        """Compile what a shot's live frames need, and show nothing."""
        if self._frames is None and not shot.setup.pipeline.draft:
            self._render(shot, False, size=(8, 8))

    def has_final(self, shot: Shot) -> bool:
        """Whether `final` can be called now: a path trace must be complete first."""
        return not shot.setup.pipeline.draft or (self.shot == shot and self.done)

    def final(self, shot: Shot) -> Pixels:
        """The picture that `oneshade render` gives."""
        return (self.frame if shot.setup.pipeline.draft else self._render(shot, True)).color

    def _show(self, frame: Frame) -> None:
        self.frame, self.png = frame, encode_png(frame.color)

    def _progress(self, done: int, total: int) -> None:
        self.share = done / total

    def _render(self, shot: Shot, exact: bool, **changes: Any) -> Frame:
        if self._frames is not None:  # A renderer refines only the last picture that it began.
            self.shot = self._frames = None
        return self._configured(shot, exact, **changes).render(self._scene(shot), shot.camera)

    def _configured(self, shot: Shot, exact: bool, **changes: Any) -> Renderer:
        # A path tracer's noise depends on the lobes that it could choose from.
        own = {"specialize": exact or bool(shot.setup.pipeline.draft), "timed": True}
        return self.renderers.configured(shot.setup.backend, shot.setup.given | own | changes)

    def _scene(self, shot: Shot) -> Scene:
        """The scene to render. After a reload it is a new object, so that the renderer compiles it again."""
        edited = shot.setup.scene
        if not self._live or (self._live[0].document, self._live[1]) != (edited.document, shot.plugins):
            self._live = LiveScene(edited.document), shot.plugins
        return self._live[0].showing(edited)


class Preview:
    """Follows the shots of one side or two. Work on a side goes on for as long as its shot stays equal."""

    def __init__(self, backend: str | None) -> None:
        self.sides = Side(), Side()
        first = self.sides[0].renderers.on(backend)
        self.backend, self.on_gpu = backend or first.backend, first.adapter.kind != "software"
        self.picker = Picker(self.backend)
        self._shots: Sequence[Shot] = ()
        self._seconds_per_pixel: deque[float] = deque(maxlen=4)

    def close(self) -> None:
        """Free every device. They are opened again when needed."""
        for each in (*self.sides, self.picker):
            each.close()

    @property
    def done(self) -> bool:
        return all(side.done for side, _ in self._pairs)

    @property
    def share(self) -> float:
        return min((side.share for side, _ in self._pairs), default=0)

    def shows(self, shots: Sequence[Shot]) -> bool:
        return shots == self._shots and all(side.shot == shot for side, shot in self._pairs)

    def draft(self, shots: Sequence[Shot]) -> None:
        """Render each side that changed, as much smaller as it must be to keep up with a drag."""
        self._shots = shots
        # The fastest of the last few drafts, because some include compiling.
        cost, (width, height) = min(self._seconds_per_pixel, default=1), shots[0].size
        fast = (n for n in range(1, _COARSEST) if cost * width * height / n**2 < _DRAFT_SECONDS)
        shrink = next(fast, _COARSEST)
        size, started = (-(-width // shrink), -(-height // shrink)), time.perf_counter()
        if changed := [(side, shot) for side, shot in self._pairs if side.shot != shot]:
            for side, shot in changed:
                side.draft(shot, size)
            self._seconds_per_pixel.append((time.perf_counter() - started) / (size[0] * size[1]))

    def refine(self) -> None:
        for side, shot in self._pairs:
            if not side.done:
                side.refine(shot)

    def precompile_reloaded(self) -> None:
        for side, shot in self._pairs:
            if side.reloaded:
                side.reloaded = False
                side.precompile(shot)

    def described(self) -> dict[str, Any]:
        """The picture, as viewer.js reads it."""
        names = labels([shot.setup for shot in self._shots]) if len(self._shots) == 2 else [""]
        sides = [
            {
                "png": side.png,
                "label": label,
                "adapter": f"{adapter.backend} on {adapter.name}",
                "timings": list(side.timings.items()),
                "stage": "" if side.done else f"{int(100 * side.share)}%" if side.share else "draft",
            }
            for (side, shot), label in zip(self._pairs, names, strict=True)
            for adapter in [side.renderers.on(shot.setup.backend).adapter]
        ]
        picture = {"sides": sides, "size": self._shots[0].size}
        return picture | {"difference": self._described_difference(names)} if len(sides) == 2 else picture

    def _described_difference(self, names: Sequence[str]) -> dict[str, Any]:
        frames, shot = [side.frame for side in self.sides], self._shots[0]
        if not self.done:  # A summary would only measure the drafts, or the noise.
            size = min(frame.size for frame in frames)
            a, b = (
                np.asarray(Image.fromarray(each.color).resize(size, Image.Resampling.BOX)) for each in frames
            )
            return {"png": encode_png(Difference.of(a, b).levels), "summary": ""}
        difference = self.picker.difference(shot.setup.scene, shot.camera, frames[0].color, frames[1].color)
        summary = difference.summary
        if not difference.levels.any():
            summary += (
                ": A and B have the same settings" if names[0] == names[1] else ", though the settings differ"
            )
        return {"png": encode_png(difference.levels), "summary": summary}

    @property
    def _pairs(self) -> list[tuple[Side, Shot]]:
        return list(zip(self.sides, self._shots, strict=False))
