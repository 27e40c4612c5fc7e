"""The lab's one loop: take every waiting request, show a draft, and refine it while nothing else is asked."""

import itertools
import os
import queue
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import oneshade_slang
from oneshade import registry
from oneshade.errors import DeviceError, Error, ShaderError
from oneshade.images import encode_png
from oneshade.physics import Curve, Curves, curves
from oneshade.render import Frame
from oneshade_lab import messages
from oneshade_lab.controls import Control
from oneshade_lab.panel import SECTIONS, WITHOUT_REDRAW
from oneshade_lab.preview import Preview, labels
from oneshade_lab.reloading import SourceWatcher
from oneshade_lab.server import Server
from oneshade_lab.sheets import Difference
from oneshade_lab.state import State

_POLL_SECONDS = 0.2
_MOST_DENSITY = 2  # Pixels of the picture to a CSS pixel.
_REST_SECONDS = 0.25  # A full-size frame cannot be dropped midway, so it waits for a pause in the dragging.


class _StaleError(Exception):
    """There is a newer request than the one being worked on."""


class EventLoop:
    """Answers the page's requests and redraws its picture, on the main thread."""

    def __init__(self, state: State, server: Server, folder: Path) -> None:
        self._state, self._server, self._folder = state, server, folder
        self._preview, self._watcher = Preview(state), SourceWatcher()
        self._controls: dict[str, Control] = {}
        self._waiting: list[messages.PageRequest] = []
        self._uncompiled: messages.Set | None = None
        self._answered, self._dirty, self._edited = 0, True, False
        self._plotted: object = None
        self._share = 1.0
        oneshade_slang.warm_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._preview.close()

    def run(self) -> None:
        """Serve until Ctrl-C. Nothing is rendered while no page is open, or while the picture is complete."""
        self._show_panel()
        while True:
            if self._has_news(_POLL_SECONDS):
                with suppress(_StaleError):
                    self._answer()

    def _has_news(self, seconds: float) -> bool:
        with suppress(queue.Empty):
            self._waiting.append(self._server.inbox.get(timeout=0 if self._waiting else seconds))
            while True:
                self._waiting.append(self._server.inbox.get_nowait())
        if not self._waiting and self._server.watched and self._watcher.changed():
            self._edited = True
        return bool(self._waiting or self._edited)

    def _raise_if_stale(self, seconds: float = 0) -> None:
        if self._has_news(seconds):
            raise _StaleError

    def _answer(self) -> None:
        while self._waiting:
            request = self._waiting.pop(0)
            with self._reporting_refusal():
                self._do(request)
            self._answered = max(self._answered, request.number)
        try:
            if reloading := self._edited:
                self._reload()
            self._show_panel()
            if self._dirty:
                self._draw(exact=reloading)
            self._show_plots()
            self._status("ready")
        except _StaleError:
            raise
        except Exception as error:
            self._dirty = True
            self._show_panel()
            self._server.show("problem", self._explained(error))
            self._status("failed")

    def _reload(self) -> None:
        self._edited, self._dirty, self._plotted = False, True, None
        self._status("reloading")
        self._state.refresh()
        self._watcher.reload()
        if request := self._uncompiled:
            self._set(request)

    def _do(self, request: messages.PageRequest) -> None:
        state = self._state
        match request:
            case messages.Set(trial=True):
                self._precompile(request)
            case messages.Set():
                self._set(request)
                self._dirty |= request.id not in WITHOUT_REDRAW
            case messages.Move(how, x, y):
                self._dirty = True
                state.move(how, x, y)
            case messages.Resize(width, height, density):
                before = state.size
                # On a software driver, four times the pixels would cost too much.
                density = (
                    1 if self._preview.renderer(0).adapter.kind == "software" else min(density, _MOST_DENSITY)
                )
                state.window = max(1, round(width * density)), max(1, round(height * density))
                self._dirty |= state.size != before
            case messages.Pick(x, y) if len(state.setup.scene.materials) > 1:
                if material := self._preview.material_at(x, y):
                    state.material_index = state.setup.scene.materials.index(material)
            case messages.Save(what, gain):
                self._save(what, gain)

    def _set(self, request: messages.Set) -> None:
        self._build_panel()  # Controls close over the state as it was when they were built.
        if control := self._controls.get(request.id):
            self._uncompiled = None
            try:
                control.act(request.value)
            except ShaderError:
                self._uncompiled = request  # To be tried again when a source is saved.
                raise

    def _precompile(self, request: messages.Set) -> None:
        """Try the value on a copy of the scene, so that its shaders are ready."""
        setup, document = self._state.setup, self._state.setup.document
        setup.document = document.clone()
        try:
            self._set(request)
            self._preview.precompile()
        finally:
            setup.document = document

    def _draw(self, exact: bool) -> None:
        self._status("drafting")
        self._show_picture(self._preview.draft(exact))
        self._server.show("problem", None)
        self._share = 0
        self._status("refining")
        self._raise_if_stale(0 if exact else _REST_SECONDS)
        for frames in self._preview.refine(exact, self._progress):
            self._show_picture(frames)
            self._status("refining")
            self._raise_if_stale()
            self._show_plots()
        self._dirty = False
        if exact:
            self._raise_if_stale()
            self._preview.precompile()

    def _progress(self, done: int, total: int) -> None:
        self._share = done / total
        self._raise_if_stale()

    def _save(self, what: str, gain: float) -> None:
        suffix = ".toml" if what == "scene" else ".png"
        names = (self._folder.expanduser() / f"lab-{number}{suffix}" for number in itertools.count(1))
        path = next(name for name in names if not os.path.lexists(name))

        def progress(done: int, total: int) -> None:
            self._share = done / total
            self._status("saving")
            if self._has_news(0) and any(_edits(request) for request in self._waiting):
                raise Error("The picture was not saved, because it was changed before it was complete.")

        self._share = 0
        self._status("saving")
        notice: dict[str, Any] = {"text": f"Saved {path.absolute()}"}
        if what == "scene":
            notice["command"] = self._preview.save_scene(path)
        else:
            if what == "picture":
                self._preview.save_picture(path, progress)
            else:
                self._preview.save_comparison(path, gain, progress)
            notice["file"] = {"name": path.name, "bytes": path.read_bytes()}
        self._server.tell("notice", notice)

    def _build_panel(self) -> dict[str, list[Control]]:
        sections: dict[str, list[Control]] = {name: [] for name in SECTIONS}
        for name, build in SECTIONS.items():
            # What cannot be reflected is left out. The picture fails for the same reason, and reports it.
            with suppress(Error):
                for control in build(self._state):
                    sections[name].append(control)
        self._controls = {control.id: control for controls in sections.values() for control in controls}
        return sections

    def _show_panel(self) -> None:
        for name, controls in self._build_panel().items():
            self._server.show(f"section {name}", [control.described() for control in controls])

    def _show_picture(self, frames: list[Frame]) -> None:
        sides = [
            {
                "png": frame._repr_png_(),
                "label": label,
                "adapter": f"{adapter.backend} on {adapter.name}",
                "timings": list(frame.timings.items()),
            }
            for side, (frame, label) in enumerate(zip(frames, labels(self._state.setups), strict=True))
            for adapter in [self._preview.renderer(side).adapter]
        ]
        picture: dict[str, Any] = {
            "sides": sides,
            "size": self._state.size,
            "drawn": frames[0].size,
        }
        if len(frames) == 2:
            difference = Difference.of(frames[0].color, frames[1].color)
            picture["difference"] = {"png": encode_png(difference.levels), "summary": difference.summary}
        self._server.show("picture", picture)

    def _show_plots(self) -> None:
        state = self._state
        plotted = [
            (materials[min(state.material_index, len(materials) - 1)], setup.options.shading)
            for setup in state.setups
            if (materials := setup.scene.materials)
        ]
        key = state.plot_angle, plotted, [material.revision for material, _ in plotted]
        if key != self._plotted:
            backend = state.setup.backend
            measured = [curves(*each, state.plot_angle, backend, specialize=False) for each in plotted]
            self._server.show("plots", [_plotted(each) for each in measured])
            self._plotted = key

    def _status(self, stage: str) -> None:
        self._server.show("status", {"stage": stage, "share": self._share, "number": self._answered})

    @contextmanager
    def _reporting_refusal(self) -> Iterator[None]:
        """Show an error as a passing notice: a request that is refused has changed nothing."""
        try:
            yield
        except Exception as error:
            self._server.tell("notice", {"text": self._explained(error), "bad": True})

    def _explained(self, error: Exception) -> str:
        """An error's message. Whatever a plugin raises, the lab stays up: its edits exist nowhere else."""
        if isinstance(error, DeviceError):
            self._preview.close()
        elif not isinstance(error, Error):
            traceback.print_exception(error)
        return registry.reason_of(error)


def _edits(request: messages.PageRequest) -> bool:
    return isinstance(request, messages.Move) or (isinstance(request, messages.Set) and not request.trial)


def _plotted(measured: Curves) -> dict[str, Any]:
    def points(curve: Curve | None) -> dict[str, Any] | None:
        if curve is None:
            return None
        return {"x": curve.x.tolist(), "y": curve.rgb.max(axis=1).tolist(), "gains": curve.gains.tolist()}

    return {
        "angle": measured.angle,
        "lobe": points(measured.lobe),
        "roughness": points(measured.albedo_by_roughness),
        "view": points(measured.albedo_by_angle),
    }
