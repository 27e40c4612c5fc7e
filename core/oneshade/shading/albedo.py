"""Albedo tables for microfacet terms that the library has no fit for, integrated on the device."""

from __future__ import annotations

import math
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import (
    Buffer,
    BufferRange,
    ComputePass,
    ComputePipeline,
    Dispatch,
    Gpu,
    ReadBuffer,
    Usage,
)
from oneshade.shading.loading import Loader, literal
from oneshade.shading.models import Model
from oneshade.shading.specialization import Specialization, alias, loader, source
from oneshade_slang import cache

if TYPE_CHECKING:
    from oneshade.shading.binding import MaterialInstance

# Cosines, azimuths, roughnesses and anisotropies.
_ISOTROPIC_TABLE = (48, 1, 48, 1)
_ANISOTROPIC_TABLE = (24, 8, 18, 16)
_ROLES = ("distribution", "masking")
_CELL_BYTES = 8
_SPARE_CELLS = 1 << 20  # Past this many, tables that nothing uses give up their place.


@dataclass(frozen=True)
class AlbedoRequest:
    """An albedo table that a shader reads. Where it starts goes at `place` in the flattened numbers."""

    facets: Specialization
    numbers: tuple[tuple[float, ...], ...]
    shape: tuple[int, int, int, int]
    place: int = field(compare=False)


def request_albedo(
    load: Loader, mode: Model, values: Mapping[str, Any], specialize: bool
) -> AlbedoRequest | None:
    """Point a mode's `AlbedoTable` field at the albedo of its distribution and masking terms."""
    path = next(iter(mode.paths_of("AlbedoTable")), None)
    if path is None or not all(role in mode.terms for role in _ROLES):
        return None
    terms, anisotropic = [mode.terms[role] for role in _ROLES], "Tangent" in load.active
    structs = [term.struct_name for term in terms]
    fitted = mode.fields[path].attributes.get("Fitted") == (", ".join(structs),) and not anisotropic
    if fitted and specialize:
        return None
    shape = (0, 0, 0, 0) if fitted else _ANISOTROPIC_TABLE if anisotropic else _ISOTROPIC_TABLE
    start, place = load.number(0.0), load.end - 1
    counts = [literal(pair) if specialize else load.number(pair) for pair in (shape[:2], shape[2:])]
    load.assignments.append(f"brdf.{path} = AlbedoTable({start}, {', '.join(counts)})")
    if fitted:
        return None

    own, prefix = Loader(specialize=False), path.removesuffix("table")
    lines = ["Microfacets<D, G> facets = {}"]
    for parameter in mode.own_parameters:
        if parameter.kind != "map" and parameter.path.startswith(tuple(prefix + role for role in _ROLES)):
            given = values.get(parameter.name)
            number = own.number(parameter.stored(parameter.default if given is None else given))
            lines.append(f"facets.{parameter.path.removeprefix(prefix)} = {number}")
    types, signature = dict(zip("DG", structs, strict=True)), "Microfacets<D, G> load<R : IRows>(R inputs)"
    modules = [module for term in terms for module in term.modules()]
    facets = Specialization(loader("Terms", "IFacets", types, signature, [*lines, "return facets"]))
    facets += alias("Facets : IFacets", "Terms", modules, ["oneshade.integrate", "oneshade.default_terms"])
    return AlbedoRequest(facets, tuple(map(tuple, own.rows)), shape, place)


@dataclass
class _Entry:
    start: int
    cells: NDArray[np.uint16]
    users: weakref.WeakSet[MaterialInstance] = field(default_factory=weakref.WeakSet)


class AlbedoTables:
    """The tables of one device, in one buffer.

    `values` binds the library's parameter block `tables`. It becomes a new object whenever the buffer
    is replaced, so read it after `numbers`.
    """

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._entries: dict[AlbedoRequest, _Entry] = {}
        self._end = 0
        self.values: Mapping[str, Any] = {"cells": Buffer(16, Usage.STORAGE, label="albedo tables")}

    def numbers(self, instance: MaterialInstance) -> NDArray[np.float32]:
        """An instance's numbers, with the place of its table filled in. They hold while it lives."""
        if (request := instance.albedo) is None:
            return instance.numbers
        entry = self._entries.pop(request, None) or self._store(_cells(self._gpu, request))
        self._entries[request] = entry  # Last, as the most recently used.
        entry.users.add(instance)
        numbers = instance.numbers.copy()
        numbers.flat[request.place] = entry.start
        return numbers

    def _store(self, cells: NDArray[np.uint16]) -> _Entry:
        entry = _Entry(self._place_for(len(cells)), cells)
        changed, buffer = [entry], self.values["cells"]
        if buffer.size < self._end * _CELL_BYTES:
            buffer = Buffer(2 * self._end * _CELL_BYTES, Usage.STORAGE, label=buffer.label)
            self.values = {"cells": buffer}
            changed += self._entries.values()
        for each in changed:
            self._gpu.write(buffer, each.cells, each.start * _CELL_BYTES)
        return entry

    def _place_for(self, count: int) -> int:
        if self._end + count > _SPARE_CELLS:
            for request, entry in self._entries.items():
                if not entry.users and len(entry.cells) == count:
                    return self._entries.pop(request).start
        self._end += count
        return self._end - count


def _cells(gpu: Gpu, request: AlbedoRequest) -> NDArray[np.uint16]:
    program = gpu.compile(request.facets.unit(source(__file__, "albedo.slang"), "compute"))
    key = f"albedo table {program.key} {request.shape} {request.numbers} {gpu.adapter}"
    if (data := cache.load(key)) is None:
        count, threads = math.prod(request.shape), program.entries["compute"].threads[0]
        groups = math.ceil(count / threads)
        given = gpu.buffer(np.array([request.shape, *request.numbers], np.float32), Usage.STORAGE)
        cells = Buffer(groups * threads * 16, Usage.STORAGE)
        bindings = gpu.bind_all(
            program, {"integration": {"given": given, "cells": cells}, "tables": {"cells": given}}
        )
        work = ComputePass("albedo table", (Dispatch(ComputePipeline(program), bindings, (groups, 1, 1)),))
        results = gpu.run([work, ReadBuffer("cells", BufferRange(cells, 0, count * 16))])
        data = results.arrays["cells"].tobytes()
        cache.store(key, data)
    weights = _mean_weights(*request.shape[:2])
    views = np.frombuffer(data, np.float32).reshape(-1, len(weights), 4)
    table = np.concatenate([views, (weights @ views)[:, None]], axis=1).reshape(-1, 4).clip(0, 1)
    table[:, 0] **= 0.5
    return np.asarray((table * 0xFFFF).round(), np.uint16)


def _mean_weights(cosines: int, azimuths: int) -> NDArray[np.float64]:
    """Each view's share of the cosine-weighted mean of a table, when it is interpolated."""
    u = (np.arange(4096) + 0.5) / 4096
    # Views are placed by the square roots of their height and of their azimuth's cosine.
    return np.outer(_shares(np.cos(u * np.pi / 2) ** 0.5, azimuths), _shares(u**0.25, cosines)).ravel()


def _shares(places: NDArray[np.float64], count: int) -> Any:
    """The mean weight that linear interpolation at `places`, from 0 to 1, gives each of `count` cells."""
    return np.maximum(1 - abs(places[:, None] * (count - 1) - np.arange(count)), 0).mean(0)
