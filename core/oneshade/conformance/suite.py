"""Cases as one HTML page, which runs them on any device that has a browser."""

import math
from pathlib import Path
from typing import Any

from oneshade import registry
from oneshade.conformance import maps
from oneshade.conformance.cases import scenes_of
from oneshade.conformance.regions import Render
from oneshade.conformance.saved import FORMAT, VERSION
from oneshade.conformance.verdict import EDGE, expectation
from oneshade.errors import Error
from oneshade.hooks import CaseType
from oneshade.player import Capture, Page
from oneshade.player.capture import Write
from oneshade.render import Renderer
from oneshade.render.options import Options

_MOST_BYTES = 32e6  # Of the buffers of a case that nobody named. With more, a phone could not open the page.


class SuitePage:
    """Packs cases, with the pictures that `render` gives. `left_out` names the others, and says why."""

    def __init__(self, backend: str, render: Render, named: bool) -> None:
        self._backend, self._render, self._most_bytes = backend, render, math.inf if named else _MOST_BYTES
        self._page = Page()
        self.cases: list[dict[str, Any]] = []
        self.left_out: list[str] = []

    def add(self, name: str, case: CaseType) -> None:
        try:
            self._add(name, case)
        except Exception as error:  # A case's own `build` may be at fault.
            raise Error(f"The case {name} cannot be put in a page. {registry.reason_of(error)}") from error

    def html(self) -> bytes:
        if not self.cases:
            raise Error(f"A page can run none of these cases: {', '.join(self.left_out)}.")
        data = {"format": FORMAT, "version": VERSION, "cases": self.cases, "left_out": self.left_out}
        colors = {"legend": list(maps.LEGEND.items()), "edge": EDGE, "edge_color": maps.EDGE_COLOR}
        body, javascript = (Path(__file__).with_suffix(each).read_text("utf-8") for each in (".html", ".js"))
        return self._page.html("oneshade conformance", body, javascript, data | colors)

    def _add(self, name: str, case: CaseType) -> None:
        scenes, frames = scenes_of(case), []
        if any(registry.pipelines.find(Options.of(scene.options).pipeline).draft for scene in scenes):
            return self.left_out.append(f"{name} (path traced)")  # The host steers such work as it goes.
        capture = Capture(self._backend)
        with Renderer(capture, check_finite=True) as renderer:
            for scene in scenes:
                renderer.render(scene)
                frame = capture.frames[-1]
                writes = (each.data for each in capture.setup([frame]) if isinstance(each, Write))
                if sum(len(data) for data in writes if isinstance(data, bytes)) > self._most_bytes:
                    return self.left_out.append(f"{name} (too large, unless --only names it)")
                frames.append({"script": self._page.script(capture, [frame], scene), "recording": frame.id})
        expected = expectation(self._page, scenes, self._render)
        if case.compare:  # Only Python can apply it.
            expected["limits"] = []
        self.cases.append(
            {"name": name, "size": scenes[0].options["size"], "frames": frames, "expected": expected}
        )
