"""A frame's work, as data. Each command sees all that the earlier ones wrote."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from oneshade.device.resources import (
    Bindings,
    Buffer,
    BufferRange,
    ComputePipeline,
    RasterPipeline,
    Resource,
    TextureView,
)


@dataclass(frozen=True)
class Draw:
    """A draw of `count` vertices from `first`, or of `indices`. One `Bindings` per group."""

    pipeline: RasterPipeline
    bindings: tuple[Bindings, ...]
    count: int
    first: int = 0
    instances: int = 1
    first_instance: int = 0
    vertex_buffers: tuple[Buffer, ...] = ()
    indices: Buffer | None = None
    index_format: Literal["uint16", "uint32"] = "uint32"


@dataclass(frozen=True)
class Attachment:
    """One level to draw on: cleared first (depth to `clear[0]`), or kept as it is if `clear` is None."""

    view: TextureView
    clear: tuple[float, float, float, float] | None = (0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class RenderPass:
    """Draws over the whole of its attachments. Samples are resolved by shaders, alike on every driver."""

    name: str
    colors: tuple[Attachment, ...]
    draws: tuple[Draw, ...]
    depth: Attachment | None = None

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return (*self.colors, self.depth) if self.depth else self.colors

    def resources(self) -> Iterator[Resource]:
        yield from (attachment.view.texture for attachment in self.attachments)
        for draw in self.draws:
            yield from (draw.pipeline, *draw.bindings, *draw.vertex_buffers)
            if draw.indices:
                yield draw.indices


@dataclass(frozen=True)
class Dispatch:
    """One run of a compute pipeline over `groups` workgroups. One `Bindings` per group of the program."""

    pipeline: ComputePipeline
    bindings: tuple[Bindings, ...]
    groups: tuple[int, int, int]

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "pipeline", self.pipeline.with_formats(tuple(b.group for b in self.bindings))
        )


@dataclass(frozen=True)
class ComputePass:
    """Dispatches in order, each of which sees what the ones before it wrote."""

    name: str
    dispatches: tuple[Dispatch, ...]

    def resources(self) -> Iterator[Resource]:
        for dispatch in self.dispatches:
            yield from (dispatch.pipeline, *dispatch.bindings)


@dataclass(frozen=True)
class ReadTexture:
    """Returns one level under `name`, as a (height, width, channels) array of the format's type."""

    name: str
    view: TextureView

    def resources(self) -> Iterator[Resource]:
        yield self.view.texture


@dataclass(frozen=True)
class ReadBuffer:
    """Returns a range under `name`, as a uint8 array."""

    name: str
    range: BufferRange

    def resources(self) -> Iterator[Resource]:
        yield self.range.buffer


Command = RenderPass | ComputePass | ReadTexture | ReadBuffer


@dataclass(frozen=True, eq=False)
class Recording(Resource):
    """Commands prepared once and submitted any number of times. Reads come last. `timed` times each pass."""

    commands: tuple[Command, ...]
    timed: bool = False

    def needs(self) -> tuple[Resource, ...]:
        return tuple(dict.fromkeys(used for command in self.commands for used in command.resources()))
