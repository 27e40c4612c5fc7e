"""`oneshade render --frames`: a clip as numbered files, or as one animation."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from oneshade import pictures
from oneshade.cli.arguments import open_scene
from oneshade.errors import Error
from oneshade.files import check_output
from oneshade.plumbing.terminal import progress_bar
from oneshade.render import Frame, Options, Renderer, checked
from oneshade.render.frame import outputs_for
from oneshade.scene import Camera, Clip

# A lone # is a number only as a word of its own, and not as in "take #1".
_NUMBER = re.compile(r"(#{2,}|(?<![^_.-])#(?![^_.-]))|%0?(\d?)d(?![A-Za-z])")


def render_frames(
    source: str, output: Path, count: int, backend: str | None, options: dict[str, Any], **arguments: Any
) -> tuple[str, str]:
    """Save `count` frames of a scene's animation. Returns what files were made, and a description of them."""
    if arguments.pop("time") is not None:
        raise Error("--frames covers a whole animation, so leave out --time.")
    files, animation = _numbered(output, count), arguments.pop("animation")
    asked = options.get("outputs", ())
    if files:
        outputs_for(output, asked)  # A wrong name fails before any work.
    elif set(asked) - {"color"}:
        raise Error(f"An animation holds only color. Save numbered files, as in -o {output.stem}_####.npz.")
    clip = Clip(open_scene(source, **arguments), count, animation)
    settled = Options.of(checked(clip.scene.options) | options)
    size = settled.size
    for file in files:
        check_output(file)
    if not files:
        pictures.check_output(output, pictures.ANIMATIONS, count, size)
    outputs = outputs_for(output, asked, clip.scene.options.get("outputs", ())) if files else ("color",)
    with Renderer(backend, **options | {"outputs": outputs}) as renderer, progress_bar() as bar:
        frames = bar.track(_rendered(renderer, clip, size), count, description="Rendering")
        if settled.ground:  # It would otherwise follow the model up and down.
            renderer.ground_height = min(settled.ground_height, clip.lowest())
        if files:
            for file, frame in zip(files, frames, strict=True):
                frame.save(file)
        else:
            pictures.save_animation(output, [frame.color for frame in frames], clip.seconds)
        device = f"{renderer.backend} on {renderer.adapter.name}"
    made = f"{files[0]} to {files[-1].name}" if len(files) > 1 else str(files[0] if files else output)
    return made, f"{count} frames over {clip.seconds:.3g} s, {size[0]}x{size[1]}, {device}"


def _numbered(output: Path, count: int) -> list[Path]:
    """The file of each frame, or none for an animation. A number takes the place of `####` or `%04d`."""
    found = list(_NUMBER.finditer(output.stem))
    if found:
        before, after = output.stem[: found[-1].start()], output.stem[found[-1].end() :]
        digits = len(found[-1][1] or "") or int(found[-1][2] or 1)
    elif output.suffix.lower() in pictures.ANIMATIONS:
        return []
    else:
        before, after, digits = f"{output.stem}_", "", 4
    return [output.parent / f"{before}{number:0{digits}}{after}{output.suffix}" for number in range(count)]


def _rendered(renderer: Renderer, clip: Clip, size: tuple[int, int]) -> Iterator[Frame]:
    """A clip's frames, through the scene's own camera, which may move, or one that frames the clip."""
    scene, camera = clip.scene, clip.scene.camera
    if camera is None:
        scene.camera = Camera.framing(clip, size)
    elif camera.frames and np.array_equal(camera.frames.placement, np.eye(4)):
        scene.camera = Camera.framing(clip, size, **camera.frames.angles)
    return renderer.render_views(scene, (scene.camera for _ in clip if scene.camera))
