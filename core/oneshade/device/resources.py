"""What a device holds.

Each class is both a description and a handle: make one, use it, and drop it. `Gpu` creates the
device's object on first use and destroys it when the description is garbage.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Any, Literal

from oneshade.device.formats import Format, VertexFormat
from oneshade_slang import Group, Program
from oneshade_slang.repairs.textures import with_formats

Compare = Literal["less", "less-equal", "equal", "greater", "greater-equal", "always"]
Filter = Literal["nearest", "linear"]
Wrap = Literal["repeat", "mirror-repeat", "clamp-to-edge"]
Topology = Literal["triangle-list", "line-list", "point-list"]


class Usage(Flag):
    """How shaders use a buffer or texture. All but depth and multisampled ones can be written and read."""

    VERTEX = auto()
    INDEX = auto()
    UNIFORM = auto()
    STORAGE = auto()
    SAMPLED = auto()
    ATTACHMENT = auto()


@dataclass(frozen=True, eq=False)
class Resource:
    """The base of everything that a device holds.

    A backend files its own object under `id`, and keeps no reference to the description.
    """

    id: int = field(default_factory=itertools.count(1).__next__, init=False)
    label: str = field(default="", kw_only=True)

    def needs(self) -> tuple["Resource", ...]:
        """The resources that must exist before this one."""
        return ()


@dataclass(frozen=True, eq=False)
class Buffer(Resource):
    """Bytes on the device, which start as zeros. `size` is a positive multiple of 4."""

    size: int
    usage: Usage


@dataclass(frozen=True, eq=False)
class Texture(Resource):
    """A 2D image or array of images, which starts as zeros. Row 0 is the top.

    A square one with a multiple of six layers can be bound as cubes. A `volume` is a 3D texture: its layers
    are slices, and each mip has half as many.
    """

    size: tuple[int, int]
    format: Format
    usage: Usage = Usage.SAMPLED
    layers: int = 1
    mips: int = 1
    samples: int = 1
    volume: bool = False

    def mip_layers(self, mip: int) -> int:
        return max(1, self.layers >> mip) if self.volume else self.layers

    def mip_size(self, mip: int) -> tuple[int, int]:
        return max(1, self.size[0] >> mip), max(1, self.size[1] >> mip)

    def level(self, mip: int = 0, layer: int = 0) -> "TextureView":
        """One mip of one layer."""
        return TextureView(self, mip, 1, layer, 1)

    def whole(self) -> "TextureView":
        return TextureView(self, 0, self.mips, 0, self.layers)


@dataclass(frozen=True)
class TextureView:
    """Part of a texture. The binding that it meets decides whether it is 2D, an array or a cube."""

    texture: Texture
    mip: int
    mips: int
    layer: int
    layers: int


@dataclass(frozen=True)
class BufferRange:
    """Part of a buffer. In a binding, `offset` is a multiple of 256."""

    buffer: Buffer
    offset: int
    size: int


@dataclass(frozen=True, eq=False)
class Sampler(Resource):
    """How a texture is filtered. With `mip=None` only the top level is read, but `minify` applies.

    The last of `wrap` is also that of a volume's third axis.
    """

    magnify: Filter = "linear"
    minify: Filter = "linear"
    mip: Filter | None = "linear"
    wrap: tuple[Wrap, Wrap] | tuple[Wrap, Wrap, Wrap] = ("clamp-to-edge", "clamp-to-edge")
    compare: Compare | None = None


Bindable = BufferRange | TextureView | Sampler


@dataclass(frozen=True, eq=False)
class Bindings(Resource):
    """A value for each of `group.used`, in order. Fits every pipeline that has an equal group.

    `given` is what they were picked from. A program that uses the same block otherwise picks from it again.
    """

    group: Group
    values: tuple[Bindable, ...]
    given: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def needs(self) -> tuple[Resource, ...]:
        return tuple(
            v.buffer if isinstance(v, BufferRange) else v.texture if isinstance(v, TextureView) else v
            for v in self.values
        )


@dataclass(frozen=True)
class VertexLayout:
    """One vertex buffer: for each shader input in it, by name, the format and the byte offset."""

    stride: int
    attributes: Mapping[str, tuple[VertexFormat, int]] = field(hash=False)


@dataclass(frozen=True)
class ColorTarget:
    """The format and blending of one colour attachment.

    `"over"` is source + (1 - source alpha) × destination, and `"add"` the sum, in all four channels.
    """

    format: Format
    blend: Literal["over", "add"] | None = None


@dataclass(frozen=True)
class DepthState:
    """The test against a `DEPTH32F` attachment."""

    compare: Compare = "greater-equal"
    write: bool = True


@dataclass(frozen=True, eq=False)
class RasterPipeline(Resource):
    """A program's vertex and fragment stages, and the state that they draw with, in WebGPU's conventions.

    Clip space has +y up and depth from 0 to 1; pixel (0.5, 0.5) is the top left; `front` is the
    winding as seen in the picture. Points and lines are one pixel wide.
    """

    program: Program
    vertex: str = "vertex"
    fragment: str | None = "fragment"
    vertex_layouts: tuple[VertexLayout, ...] = ()
    targets: tuple[ColorTarget, ...] = ()
    depth: DepthState | None = None
    topology: Topology = "triangle-list"
    cull: Literal["none", "back", "front"] = "none"
    front: Literal["ccw", "cw"] = "ccw"
    samples: int = 1

    def __post_init__(self) -> None:
        _name_lone_entry(self, "vertex", "vertex")
        _name_lone_entry(self, "fragment", "fragment")

    def writes(self, target: int) -> bool:
        """Whether the fragment shader has an output for a target. Any other keeps its contents."""
        return self.fragment is not None and target in self.program.entries[self.fragment].output_types


@dataclass(frozen=True, eq=False)
class ComputePipeline(Resource):
    """One compute entry point of a program."""

    program: Program
    entry: str = "compute"
    _twins: dict[tuple[Group, ...], "ComputePipeline"] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        _name_lone_entry(self, "entry", "compute")

    def with_formats(self, groups: tuple[Group, ...]) -> "ComputePipeline":
        """Its twin for groups that have taken their storage textures' formats, which are compiled in."""
        if groups == self.program.groups:
            return self
        if groups not in self._twins:
            self._twins[groups] = ComputePipeline(
                with_formats(self.program, groups), self.entry, label=self.label
            )
        return self._twins[groups]


def _name_lone_entry(pipeline: RasterPipeline | ComputePipeline, attribute: str, stage: str) -> None:
    """The name of a stage stands for a program's only entry point of that stage."""
    names = [entry.name for entry in pipeline.program.entries.values() if entry.stage == stage]
    if getattr(pipeline, attribute) == stage and len(names) == 1:
        object.__setattr__(pipeline, attribute, names[0])
