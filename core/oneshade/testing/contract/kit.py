"""Helpers for the contract suite."""

import functools
import re
from pathlib import Path

import numpy as np

from oneshade.device import (
    Attachment,
    BufferRange,
    ColorTarget,
    ComputePass,
    ComputePipeline,
    Dispatch,
    Draw,
    Format,
    RasterPipeline,
    ReadBuffer,
    ReadTexture,
    RenderPass,
    Texture,
    Usage,
    VertexFormat,
    VertexLayout,
)
from oneshade_slang import Source, Unit

CORNERS = VertexLayout(28, {"position": (VertexFormat.FLOAT3, 0), "color": (VertexFormat.FLOAT4, 12)})


class Kit:
    """Short ways to say what most tests need, with the Slang files of this folder."""

    def __init__(self, gpu):
        self.gpu = gpu
        self.program = functools.cache(self._compile)
        self.raster = functools.cache(self._raster)
        self.compute = functools.cache(lambda file, entry: ComputePipeline(self.program(file), entry))

    def _compile(self, name):
        source = Source.read(Path(__file__).with_name(f"{name}.slang"))
        entries = re.findall(r'\[shader\("\w+"\)\][^;{]*?\n\w+ (\w+)\(', source.text)
        return self.gpu.compile(Unit((source,), tuple(entries)))

    def _raster(self, fragment="tint", format=Format.RGBA32F, blend=None, vertex="place", **state):
        state.setdefault("targets", (ColorTarget(format, blend),))
        layouts = (CORNERS,) if vertex == "place" else ()
        return RasterPipeline(self.program("raster"), vertex, fragment, layouts, **state)

    def shape(self, positions, color=(1, 1, 1, 1), z=0.5, **state):
        """A draw of clip-space (x, y) positions at the depth `z`."""
        corners = np.zeros((len(positions), 7), np.float32)
        corners[:, :2], corners[:, 2], corners[:, 3:] = positions, z, color
        vertices = self.gpu.buffer(corners, Usage.VERTEX)
        return Draw(self.raster(**state), (), len(positions), vertex_buffers=(vertices,))

    def cover(self, color=(1, 1, 1, 1), z=0.5, **state):
        return self.shape([(-1, -1), (3, -1), (-1, 3)], color, z, **state)

    def render(self, *draws, size=(4, 4), clear=(0, 0, 0, 0), depth=None):
        target = Texture(size, draws[0].pipeline.targets[0].format, Usage.ATTACHMENT).level()
        drawing = RenderPass("draw", (Attachment(target, clear),), draws, depth)
        return self.gpu.run([drawing, ReadTexture("color", target)]).arrays["color"]

    def dispatch(self, file, entry, groups=(1, 1, 1), **values):
        pipeline = self.compute(file, entry)
        return Dispatch(pipeline, self.gpu.bind_all(pipeline.program, values), groups)

    def run(self, *dispatches):
        self.gpu.run([ComputePass("compute", dispatches)])

    def read(self, source, dtype="f4"):
        """A whole buffer, or one level of a texture."""
        if hasattr(source, "texture"):
            return self.gpu.run([ReadTexture("all", source)]).arrays["all"]
        read = ReadBuffer("all", BufferRange(source, 0, source.size))
        return self.gpu.run([read]).arrays["all"].view(dtype)
