"""The lab's one loop: turn every waiting request into a new state, then do a little toward showing it."""

import math
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import oneshade_slang
from oneshade import registry
from oneshade.errors import DeviceError, Error, ShaderError
from oneshade_lab import messages, panel, plots
from oneshade_lab.history import History
from oneshade_lab.preview import Preview
from oneshade_lab.reloading import SourceWatcher
from oneshade_lab.revalidation import Revalidation
from oneshade_lab.saving import Saver
from oneshade_lab.server import Server
from oneshade_lab.setups import RenderSetup
from oneshade_lab.state import Shot, State

_POLL_SECONDS = 0.2
_MOST_DENSITY = 2  # Pixels of the picture to a CSS pixel, where a GPU draws them.
_REST_SECONDS = 0.25  # A full-size frame cannot be dropped midway, so it waits for a pause in the dragging.


class EventLoop:
    """Answers the page's requests and redraws its picture, on the main thread."""

    def __init__(self, setup: RenderSetup, server: Server, folder: Path) -> None:
        oneshade_slang.warm_up()
        self._server, self._watcher, self._preview = server, SourceWatcher(), Preview(setup.backend)
        self._history = History(State.of(replace(setup, backend=self._preview.backend)))
        self._saver = Saver(folder, self._preview)
        self._windows: dict[int, tuple[int, int]] = {}
        self._failed: list[Shot] = []  # Shots that cannot be rendered.
        self._uncompiled: messages.Set | None = None  # A choice to try again when a source is saved.
        self._render_error = self._compile_error = ""  # What is wrong with each of those.
        self._plotted: object = None
        self._answered = 0

    def close(self) -> None:
        self._preview.close()

    @property
    def _state(self) -> State:
        return self._history.state

    def run(self) -> None:
        """Serve until Ctrl-C. Nothing is rendered while no page is open, or while the picture is complete."""
        self._show_controls()
        pause = 0.0
        while True:
            self._listen(pause)
            pause = self._work() if self._server.watched or self._saver.waiting else _POLL_SECONDS

    def _listen(self, seconds: float) -> None:
        requests = self._server.requests(seconds)
        for page, request in requests:
            self._answered = max(self._answered, request.number)
            with self._reporting_refusal():
                self._answer(page, request)
        if edited := not requests and self._server.watched and self._watcher.changed():
            with self._reporting_refusal():
                self._reload()
        if requests or edited:
            self._show_controls()

    def _answer(self, page: int, request: messages.PageRequest | messages.Leave) -> None:
        state, history = self._state, self._history
        match request:
            case messages.Set(trial=True):
                shots = panel.applied(state, request.id, request.value)[0].shots
                for side in state.editing:
                    self._preview.sides[side].precompile(shots[side])
            case messages.Set():
                self._set(request)
            case messages.Step(way):
                self._uncompiled = None
                history.step(way)
                history.state = self._valid(history.state)
            case messages.Move(how, x, y):
                history.state = state.moved(how, x, y)
            case messages.Resize() | messages.Leave():
                self._resize(page, request)
            case messages.Pick(x, y, side, debug=True):
                self._status("debugging")
                self._server.notify(
                    "notice", self._preview.picker.debug(state.shots[-1 if side else 0], x, y)
                )
            case messages.Pick(x, y) if len(state.setups[0].scene.slots) > 1:
                scene = state.setups[-1 if request.side else 0].scene
                if (index := self._preview.picker.material_at(scene, state.camera, state.size, x, y)) >= 0:
                    history.state = replace(state, material_index=index)
            case messages.Save():
                self._saver.waiting.append((request, state.shots))
                self._status("saving")
                self._finish_saves(state.shots)

    def _set(self, request: messages.Set) -> None:
        self._uncompiled = None
        try:
            state, label = panel.applied(self._state, request.id, request.value)
        except ShaderError as error:
            self._uncompiled, self._compile_error = request, str(error)
        else:
            self._history.record(self._valid(state), label, request.gesture)

    def _resize(self, page: int, request: messages.Resize | messages.Leave) -> None:
        """Fit the picture to the largest page that is open."""
        self._windows.pop(page, None)
        if isinstance(request, messages.Resize):
            density = min(request.density, _MOST_DENSITY) if self._preview.on_gpu else 1
            width, height = (max(1, round(side * density)) for side in (request.width, request.height))
            self._windows[page] = width, height
        window = max(self._windows.values(), key=math.prod, default=self._state.window)
        self._history.state = replace(self._state, window=window)

    def _reload(self) -> None:
        self._status("reloading")
        self._watcher.reload()
        self._history.record(self._valid(self._state), "Reload")
        if self._uncompiled:
            self._set(self._uncompiled)

    def _valid(self, state: State) -> State:
        checked = Revalidation(state)
        if checked.notes:
            self._server.notify("notice", {"text": "\n".join(dict.fromkeys(checked.notes)), "bad": True})
        return checked.state

    def _work(self) -> float:
        """Do the next piece of work, and return how long to wait for a request before another."""
        shots, pause = self._state.shots, None
        if shots != self._failed:
            try:
                pause = self._draw(shots)
            except Exception as error:
                self._failed, self._render_error, self._plotted = shots, self._explained(error), None
                self._server.publish("plots", plots.failed(""))
            else:
                self._failed = []
        self._finish_saves(None if self._failed else shots)
        self._show_problems()
        if pause is None:
            self._status("failed" if self._failed else "ready")
            return _POLL_SECONDS
        self._status("saving" if self._saver.waiting else "refining")
        return pause

    def _draw(self, shots: list[Shot]) -> float | None:
        """Show a draft, a better frame or the plots. Returns the pause to follow, or None if all is done."""
        preview = self._preview
        if self._failed or not preview.shows(shots):
            self._status("drafting")
            preview.draft(shots)
            self._server.publish("picture", preview.described())
            return 0 if preview.done or preview.sides[0].reloaded else _REST_SECONDS
        if preview.share > 0 and self._plotted != plots.subject(self._state):
            self._show_plots()
        elif not preview.done:
            preview.refine()
            self._server.publish("picture", preview.described())
        else:
            preview.precompile_reloaded()
            return None
        return 0

    def _finish_saves(self, shots: list[Shot] | None) -> None:
        with self._reporting_refusal():
            for notice in self._saver.finished(shots):
                self._server.notify("notice", notice)

    def _show_controls(self) -> None:
        for name, controls in panel.sections(self._state, self._state.editing[0]).items():
            self._server.publish(f"section {name}", [control.described() for control in controls])
        self._server.publish("history", self._history.labels)

    def _show_plots(self) -> None:
        self._plotted = plots.subject(self._state)
        try:
            self._server.publish("plots", plots.described(self._state))
        except Exception as error:
            self._server.publish("plots", plots.failed(self._explained(error).partition("\n")[0]))

    def _show_problems(self) -> None:
        """Show all that is wrong now, so that a message stays exactly as long as its cause."""
        problems = {
            "This cannot be rendered. The last good picture stays.": self._failed and self._render_error,
            "That choice waits until this is mended.": self._uncompiled and self._compile_error,
            "A plugin cannot be read. Its last good version is in use.": self._watcher.problem,
        }
        self._server.publish("problems", [(title, text) for title, text in problems.items() if text])

    def _status(self, stage: str) -> None:
        share = self._preview.share if stage in ("refining", "saving") else 0
        self._server.publish("status", {"stage": stage, "share": share, "number": self._answered})

    @contextmanager
    def _reporting_refusal(self) -> Iterator[None]:
        """Show an error as a passing notice: a request that is refused has changed nothing."""
        try:
            yield
        except Exception as error:
            self._server.notify("notice", {"text": self._explained(error), "bad": True})

    def _explained(self, error: Exception) -> str:
        """An error's message for the page. No error ends the lab, since edits would be lost."""
        if isinstance(error, DeviceError):
            self._preview.close()
        elif not isinstance(error, Error):
            traceback.print_exception(error)
        return registry.reason_of(error)
