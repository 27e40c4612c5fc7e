"""Devices that stay open between calls, and how a function's arrays go through one."""

import functools
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from oneshade.device import (
    Buffer,
    BufferRange,
    ComputePass,
    ComputePipeline,
    Dispatch,
    Format,
    Gpu,
    ReadBuffer,
    Recording,
    Submission,
    Texture,
    Usage,
    dtype_of,
)
from oneshade.errors import DeviceError, Error
from oneshade.function.slots import Array, Slot
from oneshade.render.arrays import array_size
from oneshade.render.device_scene.maps import Textures
from oneshade.render.workarounds import Workarounds
from oneshade.shading.calls import ENTRY
from oneshade.shading.tables import TableStore
from oneshade_slang import Program

Blocks = Mapping[str, Mapping[str, Any]]
"""The resources of a shader's parameter blocks, by the block's name and then their own."""

MOST_CALLS = 1 << 18
"""In one dispatch: far inside WebGPU's limits and a driver's watchdog, and small enough to stay in cache."""

_MOST_WORDS = 1 << 21  # Of a dispatch's arguments, and of its results.
_ARRAYS = "call_arrays"


class SharedDevice:
    """A device and what functions run with. Use it only inside `borrow`."""

    def __init__(self, backend: str | None) -> None:
        self.gpu = Gpu(backend)
        self.lock = threading.RLock()
        self.tables = TableStore(self.gpu)
        self.textures = Textures(self.gpu)
        self.workarounds = Workarounds.of(self.gpu.adapter)
        self._results = Buffer(4 * _MOST_WORDS, Usage.STORAGE, label="results")
        self._pipeline = functools.lru_cache(256)(ComputePipeline)
        self._recording = functools.lru_cache(64)(self._record)
        self._words = functools.cache(self._new_words)
        self._layout = functools.lru_cache(256)(_Layout)

    def run(
        self,
        program: Program,
        blocks: Blocks,
        arguments: Sequence[tuple[Slot, Array]],
        results: Sequence[Slot],
        count: int,
    ) -> list[Array]:
        """Make `count` calls, and return the results' rows. With none, the driver still builds the shader."""
        blocks = {"tables": self.tables.values, **blocks}
        resources = tuple((name, tuple(values.items())) for name, values in blocks.items())
        read, written = sum([slot.size for slot, _ in arguments]), sum([slot.size for slot in results])
        step = min(MOST_CALLS, _MOST_WORDS // max(read, written))
        outputs = [np.empty((count, slot.size), slot.dtype) for slot in results]
        earlier = None
        for start in range(0, max(count, 1), step):
            calls = min(step, count - start)
            words = self._upload(program, arguments, start, calls)
            # The device works on this part while the one before is copied out.
            submission = self.gpu.submit(self._recording(program, resources, words, _rounded(calls), written))
            if earlier:
                _collect(*earlier)
            earlier = submission, [output[start : start + calls] for output in outputs]
        if earlier:
            _collect(*earlier)
        return outputs

    def _upload(
        self, program: Program, arguments: Sequence[tuple[Slot, Array]], start: int, calls: int
    ) -> Texture:
        parts = [rows if len(rows) == 1 else rows[start : start + calls] for _, rows in arguments]
        texture, words = self._words(_rounded(sum([part.size for part in parts])))
        places, end = [], 0
        for (slot, _), part in zip(arguments, parts, strict=True):
            places.append((end, slot.size if len(part) > 1 else 0))
            words[end : end + part.size].view(slot.dtype).reshape(part.shape)[...] = part
            end += part.size
        self.gpu.write_texture(texture, words.reshape(texture.size[::-1]))
        self._layout(program).write(self.gpu, calls, places)
        return texture

    @staticmethod
    def _new_words(count: int) -> tuple[Texture, Array]:
        """A texture, and the memory that it is filled from."""
        width, height = array_size(count)
        return Texture((width, height), Format.R32U, label="arguments"), np.zeros(width * height, np.uint32)

    def _record(
        self, program: Program, resources: Any, words: Texture, calls: int, written: int
    ) -> Recording:
        arrays = {"layout": self._layout(program).buffer, "words.texels": words, "results": self._results}
        blocks = {name: dict(values) for name, values in resources} | {_ARRAYS: arrays}
        for group in program.groups:
            if group.name not in blocks:
                raise Error(
                    f"The function's source declares shader parameters ('{group.name}'), which a call "
                    "cannot set. Make them parameters of the function."
                )
        groups = (-(-calls // program.entries[ENTRY].threads[0]), 1, 1)
        dispatch = Dispatch(self._pipeline(program, ENTRY), self.gpu.bind_all(program, blocks), groups)
        results = BufferRange(self._results, 0, min(4 * calls * written, self._results.size))
        return Recording((ComputePass("function", (dispatch,)), ReadBuffer("results", results)))


class _Layout:
    """A program's `Layout` of call.slang, which is written only when it changes."""

    def __init__(self, program: Program) -> None:
        arrays = next(group for group in program.groups if group.name == _ARRAYS)
        struct = next(each.layout for each in arrays.bindings if each.name == "layout" and each.layout)
        self.buffer = Buffer(struct.size, Usage.UNIFORM, label="layout of arguments")
        self._record = np.zeros(1, dtype_of(struct))
        self._held: object = None

    def write(self, gpu: Gpu, count: int, places: list[tuple[int, int]]) -> None:
        if self._held != (count, places):
            self._record["count"] = count
            self._record["arguments"][0, : len(places), :2] = np.reshape(places, (-1, 2))
            gpu.write(self.buffer, self._record)
            self._held = count, places


def _collect(submission: Submission, parts: Sequence[Array]) -> None:
    words, end = submission.read().arrays["results"], 0
    for part in parts:
        part[...] = words[end : end + part.nbytes].view(part.dtype).reshape(part.shape)
        end += part.nbytes


def _rounded(count: int) -> int:
    """Up to three significant bits, which lets calls of like size share a texture and a recording."""
    unit = 1 << max(count.bit_length() - 3, 0)
    return max(-(-count // unit) * unit, 1)


_devices: dict[str, SharedDevice] = {}
_opening = threading.Lock()


@contextmanager
def borrow(backend: str | None) -> Iterator[SharedDevice]:
    """Have a backend's device to oneself. It stays open until the process ends, or it fails."""
    if backend is not None and not isinstance(backend, str):
        raise Error(f"backend must be a name such as 'vulkan', not {backend!r}.")
    name = backend or os.environ.get("ONESHADE_BACKEND", "")
    with _opening:
        if name not in _devices:
            _devices[name] = SharedDevice(name)
        device = _devices[name]
    with device.lock:
        try:
            yield device
        except DeviceError:
            _devices.pop(name, None)
            raise


def _forget() -> None:
    """Another thread may have held a lock at the fork. Opening a device anew explains the rest."""
    global _opening
    _opening = threading.Lock()
    _devices.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)
