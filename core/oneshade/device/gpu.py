"""The one layer above every backend."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Iterable, Mapping
from typing import Any, Self, cast

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

import oneshade_slang
from oneshade import registry
from oneshade.device.channel import Channel
from oneshade.device.commands import Command, Recording
from oneshade.device.formats import Format
from oneshade.device.messages import Log, Messages
from oneshade.device.packing import Data, as_bytes, pack, texels
from oneshade.device.protocol import Device, Results
from oneshade.device.resources import (
    Bindable,
    Bindings,
    Buffer,
    BufferRange,
    ComputePipeline,
    RasterPipeline,
    Resource,
    Sampler,
    Texture,
    TextureView,
    Usage,
)
from oneshade.device.selection import select
from oneshade.device.session import Session
from oneshade.device.validation import check_copy, check_range
from oneshade.device.workarounds import Workarounds, loop_error, mended
from oneshade.errors import Error, ShaderError
from oneshade_slang import Binding, CompileError, Group, Program, Unit

# Even an empty buffer must hold one element of the array that it is bound as.
_EMPTY_BUFFER_BYTES = 1024
_KEPT_PIPELINES = 256  # Of each kind.


class Gpu:
    """A device, behind validation. Threads may share one.

    `backend` is a name such as `"vulkan"`, or `"vulkan:NAME"` for an adapter by index or part of its
    name. Without one it is `ONESHADE_BACKEND`, or else the best adapter there is.
    """

    def __init__(self, backend: str | None = None) -> None:
        adapter = select(backend)
        device: Device = registry.backends.find(adapter.backend).open(adapter)
        self.adapter, self.target = device.adapter, device.target
        self.workarounds = Workarounds.of(self.adapter)
        self.log: Log | None = None
        self._channel = Channel(device)
        self._session = Session(cast(Device, self._channel))
        self._finalizer = weakref.finalize(self, self._session.close)
        # Equal arguments give the same pipeline, so that the driver need not build it again.
        self.compute_pipeline = functools.lru_cache(_KEPT_PIPELINES)(ComputePipeline)
        self.raster_pipeline = functools.lru_cache(_KEPT_PIPELINES)(RasterPipeline)

    def close(self) -> None:
        """Wait for submitted work and free everything. Dropping the `Gpu`, or exiting, does the same."""
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise Error("A device cannot be copied or sent to another process. Make a new one there.")

    def debugging(self, log: Log) -> Gpu:
        """The same device, but all that it compiles is a debug build that speaks to `log`."""
        view = object.__new__(Gpu)
        vars(view).update(vars(self), log=log)
        return view

    def messages(self) -> Messages:
        """All that its debug builds have said."""
        return self.log.messages() if self.log else Messages()

    def compile(self, unit: Unit) -> Program:
        """Compile for this device's target."""
        return self.compile_all([unit])[0]

    def compile_all(self, units: Iterable[Unit]) -> list[Program]:
        units = [self.log.build(unit, self.target) if self.log else unit for unit in units]
        try:
            programs = oneshade_slang.compile_units(units, self.target)
        except CompileError as error:
            raise ShaderError(str(error)) from error
        if self.log and self.target == "spirv":
            from oneshade.device.undefined import instrumented

            programs = [instrumented(program) for program in programs]
        programs = [
            mended(*pair, self.target, self.workarounds) for pair in zip(units, programs, strict=True)
        ]
        for unit, program in zip(units, programs, strict=True):
            self._session.note_unit(program.key, unit)
            if self.workarounds.guard_loops and (message := loop_error(unit, program)):
                self._channel.guarded[program.key] = message
            if self.log:
                self._channel.logs[program.key] = self.log
        return programs

    def create(self, resource: Resource) -> None:
        """Create a resource now, and not at its first use."""
        with self._session.lock:
            self._session.device(resource)

    def write(self, buffer: Buffer, data: Data, offset: int = 0) -> None:
        """Copy bytes into a buffer, after all work submitted so far. Offset and length are multiples of 4."""
        view = as_bytes(data)
        with self._session.lock:
            device = self._session.device(buffer)
            check_range("A write", buffer, offset, len(view))
            if view:
                device.write_buffer(buffer, offset, view)

    def write_texture(self, target: Texture | TextureView, array: ArrayLike) -> None:
        """Fill the first mip of a texture or view from ([layers,] height, width, channels)."""
        view = target.whole() if isinstance(target, Texture) else target
        with self._session.lock:
            device = self._session.device(view.texture)
            check_copy("A write", view)
            for layer, image in enumerate(texels(view, array), view.layer):
                device.write_texture(view.texture.level(view.mip, layer), as_bytes(image))

    def buffer(self, data: Data, usage: Usage, label: str = "") -> Buffer:
        """A new buffer that holds `data`, then zeros up to a multiple of 16 bytes."""
        view = as_bytes(data)
        buffer = Buffer(len(view) + -len(view) % 16 or _EMPTY_BUFFER_BYTES, usage, label=label)
        whole = len(view) - len(view) % 4
        self.write(buffer, view[:whole])
        if whole < len(view):
            self.write(buffer, bytes(view[whole:]).ljust(4, b"\0"), whole)
        return buffer

    def texture(
        self,
        array: ArrayLike,
        format: Format,
        usage: Usage = Usage.SAMPLED,
        mips: int = 1,
        label: str = "",
        volume: bool = False,
    ) -> Texture:
        """A new texture whose first mip is `array`: ([layers,] height, width, channels)."""
        array = np.atleast_3d(np.asarray(array))
        height, width = array.shape[-3:-1]
        texture = Texture(
            (width, height),
            format,
            usage,
            len(array) if array.ndim > 3 else 1,
            mips,
            volume=volume,
            label=label,
        )
        self.write_texture(texture, array)
        return texture

    def bind(self, group: Group, values: Mapping[str, Any]) -> Bindings:
        """Pick a buffer, range, texture, view or sampler from `values` by name, for each binding in use.

        A struct takes a mapping, or dotted names. A constant buffer's fields may also stand alone.
        The block's ordinary fields come from the buffer under `""`; without one they are packed by name.
        """
        bound: list[Bindable] = []
        for binding in group.used:
            value = _look_up(values, binding.name)
            if binding.kind == "uniform" and binding.layout and (value is None or isinstance(value, Mapping)):
                packed = pack(binding.layout, value or values, binding.unread)
                value = self.buffer(packed, Usage.UNIFORM, group.name)
            if isinstance(value, Buffer):
                value = BufferRange(value, 0, value.size)
            elif isinstance(value, Texture):
                value = value.whole()
            elif not isinstance(value, BufferRange | TextureView | Sampler):
                given = "has no value" if value is None else f"cannot take a {type(value).__name__}"
                raise Error(f"The {binding.kind} '{binding.name}' of group '{group.name}' {given}.")
            bound.append(value)
            if binding.any_format and isinstance(value, TextureView):
                group = _with_format(group, binding, value.texture.format)
        return Bindings(group, tuple(bound), values, label=group.name)

    def bind_all(
        self, program: Program, groups: Mapping[str, Bindings | Mapping[str, Any]]
    ) -> tuple[Bindings, ...]:
        """The bindings of a draw or dispatch, from each group's `Bindings` or values by the group's name."""
        bindings = []
        for group in program.groups:
            if (given := groups.get(group.name)) is None and group.used:
                raise Error(f"Group '{group.name}' has no values. Given: {', '.join(groups) or 'nothing'}.")
            if isinstance(given, Bindings) and given.group != group:
                given = given.given
            bindings.append(given if isinstance(given, Bindings) else self.bind(group, given or {}))
        return tuple(bindings)

    def submit(self, recording: Recording) -> Submission:
        """Start a recording without waiting for it. It may be submitted again at once."""
        with self._session.lock:
            return Submission(self, self._session.device(recording).submit(recording), recording)

    def run(self, commands: Iterable[Command], timed: bool = False) -> Results:
        """Do one-off work, and wait for it."""
        return self.submit(Recording(tuple(commands), timed)).read()


def _with_format(group: Group, binding: Binding, format: Format) -> Group:
    """A compute shader's storage texture that declares no format takes that of the texture, as in HLSL."""
    if binding.stages != ("compute",) or binding.scalar != format.scalar:
        return group
    taken = replace(binding, format=format.value)
    return replace(group, bindings=tuple(taken if each is binding else each for each in group.bindings))


def _look_up(values: Mapping[str, Any], name: str) -> Any:
    """The value of a dotted name, which may lie within mappings, or else all the values within it."""
    if name in values:
        return values[name]
    outer, _, inner = name.partition(".")
    if isinstance(values.get(outer), Mapping):
        return _look_up(values[outer], inner)
    return {
        key.removeprefix(f"{name}."): each for key, each in values.items() if key.startswith(f"{name}.")
    } or None


class Submission:
    """Work in flight. It need not be read."""

    __slots__ = ("_gpu", "_pending", "_results")

    def __init__(self, gpu: Gpu, ticket: int, recording: Recording) -> None:
        self._gpu = gpu
        self._pending: tuple[int, Recording] | None = ticket, recording
        self._results: Results | None = None

    def read(self) -> Results:
        """Wait for the work, and return what it read."""
        session = self._gpu._session
        with session.lock:
            if self._pending:
                device, pending = session.device(), self._pending
                self._pending = None
                self._results = device.read(pending[0])
        if self._results is None:
            raise Error("The submission was lost when reading it failed. Submit it again.")
        return self._results

    def __del__(self) -> None:
        if self._pending:
            self._gpu._session.abandoned.append(self._pending)
