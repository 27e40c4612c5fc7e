"""One HTML file that draws a scene with WebGPU, and checks its own first picture."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from oneshade import files, registry
from oneshade.conformance.cases import variation
from oneshade.conformance.verdict import expectation
from oneshade.errors import Error
from oneshade.files import StrPath
from oneshade.player import Capture, Page
from oneshade.publishing.frames import Frames
from oneshade.publishing.sliders import sliders_of
from oneshade.render import Options, Renderer, checked
from oneshade.scene import Camera, Clip, Scene

__all__ = ["Published", "publish"]

NO_CLIPS = "An animation cannot be published, since Python poses each frame. Publish one moment of it"
_PAGE = "page.html", "controls.js", "viewer.js"


class Published(NamedTuple):
    """A page's file, and the parameters that have no slider, by what another value would need."""

    path: Path
    left_out: dict[str, list[str]]


def publish(
    scene: Scene, path: StrPath, camera: Camera | None = None, *, backend: str | None = None, **options: Any
) -> Published:
    """Write a page on which anyone can orbit the scene and edit its materials. `options` are `Renderer`'s.

    `backend` draws the saved picture, which the page compares with its own.
    """
    if isinstance(scene, Clip):
        raise Error(f"{NO_CLIPS}, after scene.pose(seconds).")
    if not isinstance(scene, Scene):
        raise Error(f"publish takes an osh.Scene, not a {type(scene).__name__}. osh.load opens files.")
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise Error(f"A page's name must end in .html, not '{Path(path).name}'.")
    files.check_output(path)
    scene = variation(scene, **_options(scene, options))
    settled, page = Options.of(scene.options), Page()
    with Renderer(backend) as renderer:
        scene.options["size"] = settled.size
        scene.camera = renderer.render(scene, camera).camera
        renderer.forget()  # A page's passes have no past.
        expected = expectation(page, [scene], lambda shown: [renderer.render(each).outputs for each in shown])

    with Capture(backend) as capture:
        frames = Frames(capture, scene, scene.camera, settled)
        layout = frames.scene.materials.layout
        data = frames.data | {"script": page.script(capture, frames.recordings, scene)}
        numbers = page.blob(layout.numbers(layout.instances, frames.tables).tobytes())
    data["numbers"] = {"blob": numbers, "buffer": layout.buffer.id, "texture": layout.table.id}
    data["owners"], left_out = sliders_of(scene.materials, layout, settled.shading)
    stored = {"expected": expected, "rest": page.blob(json.dumps(data).encode())}
    body, *scripts = (Path(__file__).with_name(name).read_text("utf-8") for name in _PAGE)
    files.write(path, page.html("oneshade", body, "\n".join(scripts), stored))
    return Published(Path(path).expanduser(), left_out)


def _options(scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
    """The scene's options under those that are `given`, if a page can follow them."""
    given = {name: value for name, value in checked(given).items() if value is not None}
    if set(given.get("outputs", ())) - {"color"}:
        raise Error("A page shows only color, so leave out outputs. `render` saves the others.")
    options = checked(scene.options) | given | {"outputs": ("color",), "timed": False}
    pipeline = registry.pipelines.find(Options.of(options).pipeline)
    if pipeline.draft:
        raise Error(
            f"The {pipeline.name} pipeline cannot be published, since Python drives its samples. "
            "Choose a raster pipeline, such as auto."
        )
    return options
