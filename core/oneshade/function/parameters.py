"""A program's shader parameters, set by name from arrays and values."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import astuple, replace
from functools import partial
from typing import Any, get_args

import numpy as np

from oneshade.device import (
    Buffer,
    BufferRange,
    ComputePass,
    Gpu,
    Launcher,
    ReadBuffer,
    ReadTexture,
    Recording,
    Sampler,
    Texture,
    Usage,
    pack,
)
from oneshade.device.resources import Filter, Wrap
from oneshade.errors import Error, unknown
from oneshade.function.arrays import Contents, buffer_contents, texture_contents
from oneshade.function.slots import Array, numbers
from oneshade.scene.parameters import fields_of
from oneshade_slang import Binding, Program

Blocks = Mapping[str, Mapping[str, Any]]
"""The resources of a shader's parameter blocks, by the block's name and then their own."""


class Parameters:
    """Those of a program, but for the `others` blocks. A resource is kept while its array keeps its shape."""

    def __init__(self, gpu: Gpu, program: Program, others: Collection[str]) -> None:
        self._gpu, self._program = gpu, program
        self._used: dict[str, tuple[str, Binding]] = {}  # By its full name, with that of its group.
        self._idle: set[str] = set()  # Those that could be written, but which this program never touches.
        # For each name that may be given: its binding's, and for a uniform, its path there and its type.
        self._places: dict[str, tuple[str, str, str | None]] = {}
        for group in (each for each in program.groups if each.name not in others):
            for binding in group.bindings:
                name = _joined("" if group.name == "globals" else group.name, binding.name)
                if binding in group.used:
                    self._used[name] = group.name, binding
                elif binding.kind in ("rw_storage", "storage_texture"):
                    self._idle.add(name)
                if binding.kind != "uniform" or binding.layout is None:
                    self._places[name] = name, "", None
                    continue
                for path, field in fields_of(binding.layout, derived=True):
                    if field.scalar or field.struct:
                        self._places[_joined(name, path)] = name, path, field.scalar
                        self._places.setdefault(path, (name, path, field.scalar))
        self._held: dict[str, tuple[object, Any]] = {}  # Each resource, after the arguments that made it.
        self._recorded: tuple[object, Recording] | None = None

    def write(self, owner: str, given: Mapping[str, Any]) -> tuple[Blocks, dict[str, Contents]]:
        """Put the values on the device. Returns the resources, and what was made of each value."""
        values: dict[str, dict[str, Any]] = {name: {} for name in self._used}
        for key, value in _dotted(given):
            if key not in self._places:
                raise unknown(f"parameter of {owner}:", key, self._places)
            name, path, scalar = self._places[key]
            if name in values:
                values[name][path] = numbers(f"'{key}' of {owner}", value, scalar) if scalar else value
        blocks: dict[str, dict[str, Any]] = {}
        made = {}
        for name, (group, binding) in self._used.items():
            make, data, _ = made[name] = _contents(f"'{name}' of {owner}", binding, values[name])
            if name not in self._held or self._held[name][0] != make.args:
                self._held[name] = make.args, make(label=name)
            resource = blocks.setdefault(group, {})[binding.name] = self._held[name][1]
            if isinstance(resource, Buffer):
                self._gpu.write(resource, data)
            elif isinstance(resource, Texture):
                self._gpu.write_texture(resource, data)
        return blocks, made

    def dispatch(
        self, owner: str, given: Mapping[str, Any], others: Blocks, groups: tuple[int, int, int]
    ) -> dict[str, Array]:
        """Run the program on these values, and return all that it can write."""
        blocks, made = self.write(owner, given)
        written = {name: self._held[name][1] for name, (_, each) in self._used.items() if each.writable}
        if self._recorded is None or self._recorded[0] != (blocks, others, groups):
            launcher = Launcher(self._gpu, owner, self._program, {**others, **blocks})
            work = replace(launcher.dispatch(1), groups=groups)
            reads = (read for name, resource in written.items() for read in _reads(name, resource))
            self._recorded = (blocks, others, groups), Recording((ComputePass(owner, (work,)), *reads))
        arrays = self._gpu.submit(self._recorded[1]).read().arrays
        idle = {name: np.array(value) for name, value in _dotted(given) if name in self._idle}
        return idle | {
            name: made[name].restore(_gathered(name, each, arrays)) for name, each in written.items()
        }


def _contents(label: str, binding: Binding, values: Mapping[str, Any]) -> Contents:
    if binding.kind == "uniform" and (layout := binding.layout):
        return Contents(partial(Buffer, layout.size, Usage.UNIFORM), pack(layout, values, binding.unread))
    if binding.kind.endswith("sampler"):
        return Contents(partial(Sampler, *_sampler(label, values.get("", ""), binding.filtered)))
    if "" not in values:
        raise Error(f"{label} has no value. Give it an array.")
    contents = texture_contents if binding.kind.endswith("texture") else buffer_contents
    return contents(label, binding, values[""])


def _sampler(label: str, given: Any, can_filter: bool) -> tuple[Any, ...]:
    """The arguments of a `Sampler`, from one, or from words such as "nearest repeat"."""
    if isinstance(given, Sampler):
        return astuple(given)[2:]
    filtering, wrap = "linear" if can_filter else "nearest", "clamp-to-edge"
    for word in str(given).split():
        if word not in get_args(Filter) + get_args(Wrap):
            raise unknown(f"way to sample for {label}:", word, get_args(Filter) + get_args(Wrap))
        filtering, wrap = (word, wrap) if word in get_args(Filter) else (filtering, word)
    return filtering, filtering, filtering, (wrap, wrap)


def _reads(name: str, resource: Buffer | Texture) -> list[ReadBuffer | ReadTexture]:
    if isinstance(resource, Buffer):
        return [ReadBuffer(name, BufferRange(resource, 0, resource.size))]
    return [ReadTexture(f"{name} {layer}", resource.level(0, layer)) for layer in range(resource.layers)]


def _gathered(name: str, resource: Buffer | Texture, arrays: Mapping[str, Array]) -> Array:
    if isinstance(resource, Buffer):
        return arrays[name]
    return np.stack([arrays[f"{name} {layer}"] for layer in range(resource.layers)])


def _joined(outer: str, inner: str) -> str:
    return f"{outer}.{inner}".strip(".")


def _dotted(values: Mapping[str, Any], outer: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, np.ndarray | np.void) and value.dtype.names and not value.shape:
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, Mapping):
            yield from _dotted(value, _joined(outer, name))
        else:
            yield _joined(outer, name), value
