"""Cases as one HTML page, which runs them on any device that has a browser."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from oneshade import registry
from oneshade.conformance import maps
from oneshade.conformance.cases import scenes_of
from oneshade.conformance.regions import Render
from oneshade.conformance.saved import FORMAT, VERSION
from oneshade.conformance.verdict import EDGE, expectation
from oneshade.errors import Error
from oneshade.files import StrPath, write
from oneshade.hooks import CaseType
from oneshade.player import Capture, Page
from oneshade.render import Renderer
from oneshade.render.options import Options


def save_suite(
    cases: Mapping[str, CaseType],
    path: StrPath,
    backend: str,
    render: Render,
    progress: Callable[[Any], object],
) -> list[str]:
    """Write the page, with the pictures that `render` gives. Return the names of the cases left out.

    Those are the progressive ones, such as the path tracer's, whose work the host steers as it goes.
    """
    page, packed, left_out = Page(), [], []
    for name, case in cases.items():
        try:
            if entry := _packed(page, case, backend, render):
                packed.append({"name": name, **entry})
            else:
                left_out.append(name)
        except Exception as error:  # A case's own `build` may be at fault.
            raise Error(f"The case {name} cannot be put in a page. {registry.reason_of(error)}") from error
        progress(case)
    if not packed:
        raise Error(f"A page cannot run the path tracer, and so none of these cases: {', '.join(left_out)}.")
    colors = {"legend": list(maps.LEGEND.items()), "edge": EDGE, "edge_color": maps.EDGE_COLOR}
    data = {"format": FORMAT, "version": VERSION, "cases": packed, "left_out": left_out, **colors}
    body, javascript = (Path(__file__).with_suffix(each).read_text("utf-8") for each in (".html", ".js"))
    write(path, page.html("oneshade conformance", body, javascript, data))
    return left_out


def _packed(page: Page, case: CaseType, backend: str, render: Render) -> dict[str, Any] | None:
    scenes, frames = scenes_of(case), []
    if any(registry.pipelines.find(Options.of(scene.options).pipeline).draft for scene in scenes):
        return None
    capture = Capture(backend)
    with Renderer(capture, check_finite=True) as renderer:
        for scene in scenes:
            renderer.render(scene)
            recording = capture.frames[-1]
            frames.append({"script": page.script(capture, [recording], scene), "recording": recording.id})
    expected = expectation(page, scenes, render)
    if case.compare:  # Only Python can apply it.
        expected["limits"] = []
    return {"size": scenes[0].options["size"], "frames": frames, "expected": expected}
