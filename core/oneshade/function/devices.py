"""Devices that stay open between calls, and how a function's arrays go through one."""

import dataclasses
import functools
import math
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from oneshade.device import Buffer, Format, Gpu, Launcher, Log, Submission, Texture, Usage, dtype_of
from oneshade.errors import DeviceError, Error
from oneshade.function.parameters import Blocks, Parameters
from oneshade.function.slots import Array, Slot
from oneshade.render.arrays import array_size
from oneshade.render.deformation import Deformation
from oneshade.render.device_scene.maps import Textures
from oneshade.shading.tables import TableStore
from oneshade_slang import Program

MOST_CALLS = 1 << 18
"""In one dispatch: far inside WebGPU's limits and a driver's watchdog, and small enough to stay in cache."""

_MOST_WORDS = 1 << 21  # Of a dispatch's arguments, and of its results.
_QUEUE = 4  # The values in each of a thread's queues, whose words then fill whole texels.
_TEXEL = 16  # Bytes.
ARRAYS = "call_arrays"


class SharedDevice:
    """A device and what functions run with. Use it only inside `borrow`."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        self.lock = threading.RLock()
        self.tables = TableStore(self.gpu)
        self.textures = Textures(self.gpu)
        self.deformation = Deformation(self.gpu)
        self.parameters = functools.lru_cache(16)(functools.partial(Parameters, self.gpu))
        self._results = Buffer(4 * _MOST_WORDS, Usage.STORAGE, label="results")
        self._launcher = functools.lru_cache(64)(self._new_launcher)
        self._texels = functools.lru_cache(16)(self._new_texels)
        self._layout = functools.lru_cache(256)(_Layout)

    def debugging(self) -> "SharedDevice":
        """The same device for debug builds. It has kept nothing, so tables speak too, in `gpu.messages()`."""
        gpu = self.gpu.debugging(Log())
        # Each thread then makes one call, so a thread is an element, and there are no spare calls.
        gpu.workarounds = dataclasses.replace(gpu.workarounds, avoid_loops=True)
        return SharedDevice(gpu)

    def run(
        self,
        program: Program,
        blocks: Blocks,
        arguments: Sequence[tuple[Slot, Array]],
        results: Sequence[Slot],
        shape: tuple[int, ...],
        alone: bool,
    ) -> list[Array]:
        """Call for each element, and return the results' rows. With none, the shader is still built.

        If `alone`, a thread makes one call, whose arguments are first in their queues, and its results last.
        """
        count = math.prod(shape)
        per_thread, gap = (1, _QUEUE) if alone else (_QUEUE, 1)
        resources = tuple((name, tuple(values.items())) for name, values in blocks.items())
        read, written = sum([slot.size for slot, _ in arguments]), sum([slot.size for slot in results])
        step = min(MOST_CALLS, _MOST_WORDS // max(read, written, 1)) // _QUEUE * per_thread
        outputs = [np.empty((count, slot.size), slot.dtype) for slot in results]
        earlier = None
        for start in range(0, max(count, 1), step):
            threads = -(-min(step, count - start) // per_thread)
            parts = [
                (slot, rows if len(rows) == 1 else rows[start : start + step]) for slot, rows in arguments
            ]
            texture = self._upload(program, parts, threads, gap)
            rounded = _rounded(threads)
            size = min(_TEXEL * rounded * written, self._results.size) or _TEXEL
            submission = self._launcher(program, resources, texture).start(rounded, size=size)
            if self.gpu.log:
                self.gpu.log.element = functools.partial(_element, shape, start)
                submission.read()
            # The device works on this part while the one before is copied out.
            latest = submission, threads, gap, [output[start : start + step] for output in outputs]
            if earlier:
                self._collect(*earlier)
            earlier = latest
        if earlier:
            self._collect(*earlier)
        return outputs

    def _upload(
        self, program: Program, parts: Sequence[tuple[Slot, Array]], threads: int, gap: int
    ) -> Texture:
        strides = [slot.size if len(rows) > 1 else 0 for slot, rows in parts]
        sizes = [stride * threads or slot.size for stride, (slot, _) in zip(strides, parts, strict=True)]
        texture, texels = self._texels(_rounded(sum(sizes)))
        places, end = [], 0
        for (slot, rows), stride, size in zip(parts, strides, sizes, strict=True):
            queues = texels[end : end + size].view(slot.dtype).reshape(-1, slot.size)
            room = queues[::gap]
            if len(rows) in (1, len(room)):
                room[...] = rows
            elif len(rows):  # The last thread's spare calls repeat a real one, which is sure to end.
                room[: len(rows)], room[len(rows) :] = rows, rows[-1]
            places.append((end, stride))
            end += size
        self.gpu.write_texture(texture, texels.reshape(texture.size[1], -1, 4))
        self._layout(program).write(self.gpu, threads, places)
        return texture

    def _collect(self, submission: Submission, threads: int, gap: int, parts: Sequence[Array]) -> None:
        results, start = submission.read().arrays["results"], 0
        for part in parts:
            end = start + threads * _QUEUE * part.shape[1] * part.itemsize
            queues = results[start:end].view(part.dtype).reshape(-1, part.shape[1])
            part[...] = queues[gap - 1 :: gap][: len(part)]
            start = end

    @staticmethod
    def _new_texels(count: int) -> tuple[Texture, Array]:
        """A texture, and the memory that it is filled from."""
        width, height = array_size(count)
        texture = Texture((width, height), Format.RGBA32U, label="arguments")
        return texture, np.zeros((width * height, 4), np.uint32)

    def _new_launcher(self, program: Program, resources: Any, texture: Texture) -> Launcher:
        arrays = {"layout": self._layout(program).buffer, "arguments": texture, "results": self._results}
        blocks = {name: dict(values) for name, values in resources} | {ARRAYS: arrays}
        return Launcher(self.gpu, "function", program, blocks, self._results)


class _Layout:
    """A program's `Layout` of call.slang, which is written only when it changes."""

    def __init__(self, program: Program) -> None:
        arrays = next(group for group in program.groups if group.name == ARRAYS)
        struct = next(each.layout for each in arrays.bindings if each.name == "layout" and each.layout)
        self.buffer = Buffer(struct.size, Usage.UNIFORM, label="layout of arguments")
        self._record = np.zeros(1, dtype_of(struct))
        self._held: object = None

    def write(self, gpu: Gpu, threads: int, places: list[tuple[int, int]]) -> None:
        if self._held != (threads, places):
            self._record["threads"] = threads
            self._record["arguments"][0, : len(places), :2] = np.reshape(places, (-1, 2))
            gpu.write(self.buffer, self._record)
            self._held = threads, places


def _element(shape: tuple[int, ...], first: int, thread: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(first + thread[0], shape)))


def _rounded(count: int) -> int:
    """A count rounded up to three significant bits, so that like calls share a texture and a recording."""
    unit = 1 << max(count.bit_length() - 3, 0)
    return max(-(-count // unit) * unit, 1)


_devices: dict[str, SharedDevice] = {}
_opening = threading.Lock()


@contextmanager
def borrow(backend: str | None, debug: bool = False) -> Iterator[SharedDevice]:
    """Lock a backend's shared device for a block. It stays open until the process ends, or it fails."""
    if backend is not None and not isinstance(backend, str):
        raise Error(f"backend must be a name such as 'vulkan', not {backend!r}.")
    name = backend or os.environ.get("ONESHADE_BACKEND", "")
    with _opening:
        if name not in _devices:
            _devices[name] = SharedDevice(Gpu(name))
        device = _devices[name]
    with device.lock:
        try:
            yield device.debugging() if debug else device
        except DeviceError:
            _devices.pop(name, None)
            raise


def _forget() -> None:
    """Drop the devices in a forked child, where another thread may have held their locks."""
    global _opening
    _opening = threading.Lock()
    _devices.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)
