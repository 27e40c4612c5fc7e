"""Draws a frame as a debug build, apart from all that a renderer keeps."""

import dataclasses
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from oneshade.device import Gpu, Log, Message, Messages
from oneshade.device.messages import shown
from oneshade.errors import Error, ShaderError, warn
from oneshade.render.frame import Frame
from oneshade.render.options import Options, checked
from oneshade.scene import Camera, Scene

# What a path's light comes from if its source's index is negative. See the tracer's path.slang.
_OTHER_SOURCES = "stylised shading", "emission", "the environment"
_TEXTURE = re.compile(r"Texture\((?:[^()]|\([^()]*\))*\)")


def debug_frame(
    renderer_on: Callable[..., Any],
    gpu: Gpu,
    given: Mapping[str, Any],
    scene: Scene,
    camera: Camera | None,
    pixel: Any,
    explain: bool,
) -> Messages:
    """The messages of a first frame with the `given` options. `renderer_on` makes a renderer for a `Gpu`."""
    options = Options.of(checked(scene.options) | dict(given))
    if explain and pixel is None:
        raise Error("explain needs a pixel.")
    log = Log(options.size, None if pixel is None else _checked_pixel(pixel, options.size), explain)
    outputs = (*options.outputs, "color", *["object_id"] * explain)
    renderer = renderer_on(gpu.debugging(log), **{**given, "outputs": outputs})
    try:
        frame = renderer.render(scene, camera)
    except Error as error:  # Such as a deformer's NaN, of which the messages may tell the cause.
        if isinstance(error, ShaderError) or not (log.messages() or log.pixel):
            raise
        if not log.messages():  # The cause lies elsewhere than at the pixel.
            return debug_frame(renderer_on, gpu, given, scene, camera, None, False)
        warn(f"The frame was not finished. {error}")
        return log.messages()
    messages = log.messages()
    if explain:
        seen = Message("shading", "", 0, _seen(renderer_on, gpu, frame, pixel), pixel=tuple(pixel))
        lights = [repr(scene.lights[index]) for index in renderer._resident[scene].data.lights.direct_order]
        messages[:] = [seen, *_with_lights(messages, lights, options.get("samples"))]
    return messages


def _with_lights(messages: Messages, lights: list[str], samples: int) -> Iterator[Message]:
    """The messages, with a name for each light's index, and one sum for all that paths bring from it."""
    names = [*lights, *_OTHER_SOURCES]
    sums, brought = np.zeros((len(names), 3)), None
    for each in messages:
        said = each.text if each.kind == "shading" and each.values else ""
        if said.startswith("light "):
            yield dataclasses.replace(each, text=f"{names[each.values[0]]} {said.split(' ', 2)[2]}")
        elif said.startswith("paths "):
            brought, (light, source) = each, each.values
            sums[source] += np.divide(light, samples)
        else:
            yield each
    labels = [*(f"{name} adds" for name in names), "radiance"]
    for label, light in zip(labels, np.array([*sums, sums.sum(0)], np.float32), strict=True):
        if brought and (light.any() or not label.startswith("stylised")):
            yield dataclasses.replace(brought, text=f"{label} {shown(light)}", values=(light.tolist(),))


def _checked_pixel(pixel: Any, size: tuple[int, int]) -> tuple[int, int]:
    try:
        x, y = map(operator.index, pixel)
    except (TypeError, ValueError):
        raise Error(f"pixel must be two whole numbers, (x, y) from the top left, not {pixel!r}.") from None
    if not (0 <= x < size[0] and 0 <= y < size[1]):
        raise Error(f"The pixel {x},{y} is outside the picture, which is {size[0]}x{size[1]}.")
    return x, y


def _seen(renderer_on: Callable[..., Any], gpu: Gpu, frame: Frame, pixel: tuple[int, int]) -> str:
    """Which material of which node is at a pixel."""
    x, y = pixel
    if (node := frame.nodes.get(int(frame.object_id[y, x]))) is None:
        return "No surface is at the centre of this pixel."
    material = node.parts[0].material
    if len(node.parts) > 1:  # Drawn as nodes of their own, they can be told apart.
        apart = Scene()
        for part in node.parts:
            apart.add(part.mesh, part.material, node.world_transform, instances=node.instances)
        ids = renderer_on(gpu, size=frame.size, outputs="object_id").render(apart, frame.camera)
        material = getattr(ids.nodes.get(int(ids.object_id[y, x])), "material", material)
    return _TEXTURE.sub("Texture(...)", f"{material!r} on {node!r}")
