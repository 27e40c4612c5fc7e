"""The one way to run a shader over a grid: of threads, or of a target's pixels."""

from collections.abc import Mapping
from typing import Any

from oneshade.device.commands import (
    Attachment,
    Command,
    ComputePass,
    Dispatch,
    Draw,
    ReadBuffer,
    Recording,
    RenderPass,
)
from oneshade.device.gpu import Gpu, Submission
from oneshade.device.resources import Bindings, Buffer, BufferRange, ColorTarget, TextureView
from oneshade_slang import Program

Blocks = Mapping[str, Bindings | Mapping[str, Any]]
"""For each of a shader's parameter blocks, by name: its bindings, or its values by name."""


class Launcher:
    """A program of one compute shader with its resources, to be run any number of times.

    `results` is the buffer that `commands` and `start` read back, under the name "results".
    """

    def __init__(
        self, gpu: Gpu, name: str, program: Program, blocks: Blocks, results: Buffer | None = None
    ) -> None:
        (entry,) = program.entries.values()
        self.name, self.program, self.group_size = name, program, entry.threads
        self._gpu, self._results = gpu, results
        self._pipeline = gpu.compute_pipeline(program, entry.name)
        self._bindings = gpu.bind_all(program, blocks)
        self._latest: tuple[object, Recording] | None = None

    def dispatch(self, across: int, down: int = 1) -> Dispatch:
        """Run at least so many threads."""
        groups = -(-across // self.group_size[0]), -(-down // self.group_size[1]), 1
        return Dispatch(self._pipeline, self._bindings, groups)

    def commands(self, across: int, down: int = 1, size: int | None = None) -> list[Command]:
        """A pass of one `dispatch`, then a read of the first `size` bytes of any results, or of all."""
        commands: list[Command] = [ComputePass(self.name, (self.dispatch(across, down),))]
        if self._results:
            commands.append(ReadBuffer("results", BufferRange(self._results, 0, size or self._results.size)))
        return commands

    def start(self, across: int, down: int = 1, size: int | None = None) -> Submission:
        """Submit the `commands`, outside any frame. They are recorded again only if the arguments change."""
        if self._latest is None or self._latest[0] != (across, down, size):
            self._latest = (across, down, size), Recording(tuple(self.commands(across, down, size)))
        return self._gpu.submit(self._latest[1])


def fill_pixels(
    gpu: Gpu,
    name: str,
    program: Program,
    fragment: str,
    blocks: Blocks,
    target: TextureView | Attachment,
    vertices: int = 3,
) -> RenderPass:
    """Run a fragment shader once for each pixel that the program's `vertex` covers, as a rule all."""
    attachment = target if isinstance(target, Attachment) else Attachment(target)
    targets = (ColorTarget(attachment.view.texture.format),)
    pipeline = gpu.raster_pipeline(program, fragment=fragment, targets=targets, label=name)
    return RenderPass(name, (attachment,), (Draw(pipeline, gpu.bind_all(program, blocks), vertices),))
