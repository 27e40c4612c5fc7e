"""Devices that stay open between calls, with the buffers that every kernel here shares."""

import functools
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from oneshade import device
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
    Usage,
    pack,
)
from oneshade.errors import DeviceError, Error
from oneshade.render.device_scene.maps import Textures
from oneshade.scene import Texture
from oneshade.shading.albedo import AlbedoTables
from oneshade.shading.binding import MaterialInstance
from oneshade_slang import Program, Unit

THREADS = 1 << 18
"""The most threads in one dispatch: far inside WebGPU's limits, and small enough to stay in cache."""

ROWS = 1024
"""The most rows of material numbers in one dispatch."""

_MOST_RESULTS = 12
_ROW = 512  # Vectors to a row of a texture, as `vector_at` reads them.


class ProbeDevice:
    """A device and the buffers that probes run with. Use it only inside `borrow`."""

    def __init__(self, backend: str | None) -> None:
        self.gpu = Gpu(backend)
        self.lock = threading.RLock()
        self.tables = AlbedoTables(self.gpu)
        self._textures = Textures(self.gpu)
        self._buffers = {
            "request": Buffer(256, Usage.UNIFORM),
            "numbers": Buffer(16 * ROWS, Usage.UNIFORM),
            "results": Buffer(4 * _MOST_RESULTS * THREADS, Usage.STORAGE),
        }
        self._programs: WeakKeyDictionary[MaterialInstance, dict[Unit, Program]] = WeakKeyDictionary()
        self._pipeline = functools.lru_cache(256)(ComputePipeline)
        self._recording = functools.lru_cache(64)(self._record)
        self._grid = functools.cache(
            lambda name, rows: device.Texture((3 * _ROW, rows), Format.R32F, Usage.SAMPLED)
        )

    def program(self, bound: MaterialInstance, unit: Unit) -> Program:
        """The compiler looks at every imported file on each request, so it is asked once for each `bound`."""
        programs = self._programs.setdefault(bound, {})
        if unit not in programs:
            programs[unit] = self.gpu.compile(unit)
        return programs[unit]

    def start(
        self,
        program: Program,
        maps: tuple[Texture, ...],
        request: Mapping[str, Any],
        numbers: NDArray[np.float32],
        v: NDArray[Any],
        w: NDArray[Any],
        results: int,
    ) -> Submission:
        """Run `request["count"]` threads for each set of `numbers`. Each writes `results` floats."""
        layout = next(b.layout for group in program.groups for b in group.bindings if b.name == "request")
        assert layout
        self.gpu.write(self._buffers["request"], pack(layout, request))
        self.gpu.write(self._buffers["numbers"], numbers)
        vectors = self._upload("v", v), self._upload("w", w)
        threads = _rounded(request["count"])
        size = min(4 * results * threads * len(numbers), self._buffers["results"].size)
        tables = tuple(self.tables.values.items())
        return self.gpu.submit(self._recording(program, maps, tables, vectors, threads, len(numbers), size))

    def build(self, program: Program) -> None:
        """Have the device accept or refuse a kernel that reads no maps, and run none of it."""
        vectors = self._grid("v", 1), self._grid("w", 1)
        self.gpu.submit(self._record(program, (), self.tables.values, vectors, 1, 0, 4)).read()

    def _upload(self, name: str, vectors: NDArray[Any]) -> device.Texture:
        rows = _rounded(-(-len(vectors) // _ROW))
        if len(vectors) < rows * _ROW:
            padded = np.zeros((rows * _ROW, 3), np.float32)
            padded[: len(vectors)] = vectors
            vectors = padded
        texture = self._grid(name, rows)
        self.gpu.write_texture(texture, vectors.reshape(rows, -1))
        return texture

    def _record(
        self,
        program: Program,
        textures: tuple[Texture, ...],
        tables: Any,
        vectors: tuple[device.Texture, device.Texture],
        threads: int,
        sets: int,
        size: int,
    ) -> Recording:
        maps: dict[str, Any] = {}
        for slot, texture in enumerate(textures):
            maps[f"texture{slot}"] = self._textures.texture(texture)
            maps[f"sampler{slot}"] = self._textures.sampler(texture)
        arrays = {**self._buffers, "v": vectors[0], "w": vectors[1]}
        bindings = self.gpu.bind_all(program, {"arrays": arrays, "maps": maps, "tables": dict(tables)})
        groups = (-(-threads // program.entries["compute"].threads[0]), sets, 1)
        work = ComputePass("brdf", (Dispatch(self._pipeline(program), bindings, groups),))
        return Recording((work, ReadBuffer("results", BufferRange(self._buffers["results"], 0, size))))


def _rounded(count: int) -> int:
    """Up to a power of two, which lets calls of like size share a recording."""
    return 1 << (count - 1).bit_length()


_benches: dict[str, ProbeDevice] = {}
_opening = threading.Lock()


@contextmanager
def borrow(backend: str | None) -> Iterator[ProbeDevice]:
    """Have a backend's bench to oneself. It stays open until the process ends, or its device fails."""
    if backend is not None and not isinstance(backend, str):
        raise Error(f"backend must be a name such as 'vulkan', not {backend!r}.")
    name = backend or os.environ.get("ONESHADE_BACKEND", "")
    with _opening:
        if name not in _benches:
            _benches[name] = ProbeDevice(name)
        bench = _benches[name]
    with bench.lock:
        try:
            yield bench
        except DeviceError:
            _benches.pop(name, None)
            raise


def _forget() -> None:
    """Another thread may have held a lock at the fork. Opening a device anew explains the rest."""
    global _opening
    _opening = threading.Lock()
    _benches.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)
