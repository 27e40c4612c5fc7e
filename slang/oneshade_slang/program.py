"""What the compiler returns: target code, and the layout that reflection found in it."""

from __future__ import annotations

import functools
from typing import Literal, NamedTuple

import msgspec

CompileTarget = Literal["spirv", "wgsl", "glsl", "hlsl", "metal"]
Stage = Literal["vertex", "fragment", "compute"]
Scalar = Literal["float", "int", "uint", "bool"]
Dimension = Literal["2d", "2d-array", "3d", "cube", "cube-array"]
BindingKind = Literal[
    "uniform",
    "storage",
    "rw_storage",
    "texture",
    "depth_texture",
    "storage_texture",
    "sampler",
    "comparison_sampler",
]

TABLE_WORDS = "table_words"
"""The one binding of the library's block `tables`. A program that reads no table has no such group."""


class CompileError(Exception):
    """Slang source did not compile. The message is plain text that names the file and line."""


class Origin(NamedTuple):
    """A line that an author wrote."""

    file: str
    line: int


class Site(msgspec.Struct, frozen=True):
    """A place at which a debug build can speak. `format` has a `{}` for each value, unless it is printf's."""

    kind: str
    file: str
    line: int
    format: str


class Field(msgspec.Struct, frozen=True):
    """A member of a struct.

    `shape` is (), (n,) or (rows, columns); a `column_major` matrix is described `transposed`. For an array,
    `count` and `stride` describe the array and the rest its element. A resource has no `scalar` or `struct`.
    """

    name: str
    offset: int
    type_name: str
    scalar: Scalar | None
    shape: tuple[int, ...]
    count: int | None
    stride: int
    struct: Struct | None
    attributes: dict[str, tuple[float | int | str, ...]]
    transposed: bool = False

    def __hash__(self) -> int:
        return hash((self.name, self.offset, self.type_name, self.count, self.struct))


class Struct(msgspec.Struct, frozen=True, cache_hash=True):
    """The memory layout of a Slang struct. `size` includes the padding at its end.

    From `reflect`, `globals` names the shader parameters that its modules declare beside it.
    """

    name: str
    size: int
    fields: tuple[Field, ...]
    globals: tuple[str, ...] = ()


class Value(msgspec.Struct, frozen=True, cache_hash=True):
    """A function's parameter, its result, which is named "", or a field within one.

    `counts` are the lengths of an array, outermost first, and the rest describes its element. An enum's
    `scalar` is "int". What is neither numbers nor a struct, such as a texture, has no `scalar` or `fields`.
    """

    name: str
    type_name: str
    counts: tuple[int, ...]
    scalar: Scalar | None
    shape: tuple[int, ...]
    fields: tuple[Value, ...] | None
    direction: Literal["in", "out", "inout"]
    has_default: bool


class Signature(msgspec.Struct, frozen=True):
    """What a function takes and returns. That of a `void` function has no `result`."""

    parameters: tuple[Value, ...]
    result: Value | None


class StructOutline(msgspec.Struct, frozen=True):
    """A struct's dotted name, those `interfaces` that were asked about and that it has, and its members."""

    name: str
    interfaces: tuple[str, ...]
    members: tuple[str, ...]


class Outline(msgspec.Struct, frozen=True):
    """What a source declares: entry points, structs that are not generic, and functions marked `[Test]`."""

    entries: tuple[str, ...]
    structs: tuple[StructOutline, ...]
    tests: tuple[str, ...]


class Binding(msgspec.Struct, frozen=True, cache_hash=True):
    """One slot of a bind group.

    `name` is the dotted path of the field within its block; the block's own ordinary fields are one
    uniform buffer named "". `layout` describes a uniform buffer, or one element of a structured buffer.

    The code says the rest: which `stages` use it, which fields of a uniform buffer are `unread`, and
    whether it is `filtered`, as a float texture that meets a sampler is, and a sampler that meets only those.
    A storage texture has an `access`, and may take `any_format` if its author named none.
    """

    name: str
    index: int
    kind: BindingKind
    dimension: Dimension = "2d"
    scalar: Literal["float", "uint", "int"] = "float"
    format: str | None = None
    multisampled: bool = False
    layout: Struct | None = None
    stages: tuple[Stage, ...] = ("compute", "fragment", "vertex")
    unread: tuple[str, ...] = ()
    filtered: bool = False
    access: Literal["write", "read", "read_write"] = "write"
    any_format: bool = False

    @property
    def writable(self) -> bool:
        return self.kind == "rw_storage" or (self.kind == "storage_texture" and self.access != "read")


class Group(msgspec.Struct, frozen=True, cache_hash=True, dict=True):
    """A `ParameterBlock`, named after its variable. Loose globals form the group "globals"."""

    name: str
    index: int
    bindings: tuple[Binding, ...]

    @functools.cached_property
    def used(self) -> tuple[Binding, ...]:
        """The bindings that the code uses, which are all that a device is given."""
        return tuple(binding for binding in self.bindings if binding.stages)


class Entry(msgspec.Struct, frozen=True):
    """An entry point. `inputs` maps each vertex input's name to its location.

    The types, such as "float3", are by location: of vertex inputs, of varyings, or of colour targets.
    """

    name: str
    stage: Stage
    threads: tuple[int, int, int]
    inputs: dict[str, int]
    input_types: dict[int, str]
    output_types: dict[int, str]

    def __hash__(self) -> int:
        return hash((self.name, self.stage, self.threads))


class Program(msgspec.Struct, frozen=True):
    """The code of all of a unit's entry points for one target. `key` is a digest of code and layout.

    GLSL holds one entry point to a program. Metal has no `groups`. For a unit that asks for `lines`,
    `origins` has an item for each line of text, and SPIR-V's OpLines name the authors' files and lines.
    Only a debug build has `sites`, which its code knows by their indices.
    """

    code: bytes
    key: str
    entries: dict[str, Entry]
    groups: tuple[Group, ...]
    origins: tuple[Origin | None, ...] = ()
    sites: tuple[Site, ...] = ()

    def __hash__(self) -> int:
        return hash(self.key)
