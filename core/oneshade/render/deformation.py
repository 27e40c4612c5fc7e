"""Works out the vertices of deformed meshes, which every pipeline then draws as it does any others."""

import functools
import math
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade import registry
from oneshade.device import LIMITS, Buffer, Gpu, Launcher, Usage
from oneshade.errors import Error, ShaderError
from oneshade.render.caching import Cache, remembered
from oneshade.scene import DeformedMesh, Floats, Mesh, Table
from oneshade.scene.deformers import MOVED_UV_SETS, ORIGINAL_INDEX
from oneshade.scene.mistakes import require
from oneshade.scene.models import Model, deformer_model
from oneshade.scene.parameters import Parameter
from oneshade.shading.attributes import attribute_fields
from oneshade.shading.loading import Loader
from oneshade.shading.specialization import Specialization, alias, loader, source
from oneshade.shading.tables import CELL_BYTES, MOST_CELLS, WHITE
from oneshade_slang import TABLE_WORDS

_MOST_VERTICES = 4_000_000  # With 64 to a group, a dispatch stays within WebGPU's 65,535 groups.
_FIRST_CELL = 2  # After the white one, and the one that says where the groups are.


class Deformation:
    """A device's kernels, one for each list of deformers in use."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu, self._kernels = gpu, Cache()
        self._heard: weakref.WeakSet[Mesh] = weakref.WeakSet()
        self._arrays: weakref.WeakKeyDictionary[Mesh, _RestArrays] = weakref.WeakKeyDictionary()

    def run(self, meshes: Iterable[DeformedMesh]) -> None:
        """Deform the meshes that are pending. All that have the same kinds of deformer take one dispatch."""
        lists: dict[tuple[str, ...], list[_Job]] = {}
        for mesh in meshes:
            # A debug build hears each mesh once, though its vertices are known.
            if mesh.is_pending or (self._gpu.log and mesh not in self._heard):
                self._heard.add(mesh)
                if mesh.rest not in self._arrays:
                    self._arrays[mesh.rest] = _RestArrays(mesh.rest)
                types = tuple([each.type for each in mesh.deformers])
                lists.setdefault(types, []).append(_Job(mesh, self._arrays[mesh.rest]))
        for types, jobs in lists.items():
            make = functools.partial(_Kernel, self._gpu, types)
            self._kernels.get((types, registry.revision()), make).run(jobs)


class _RestArrays:
    """A mesh's arrays as deformation.slang reads them: those that it has, one after another."""

    def __init__(self, mesh: Mesh) -> None:
        uv, uv1 = (*mesh.uvs, None, None)[:MOVED_UV_SETS]
        fields = {"position": mesh.positions, "normal": mesh.normals, "tangent": mesh.tangents}
        fields |= {"color": mesh.colors, "uv": uv, "uv1": uv1, "index": mesh.attributes.get(ORIGINAL_INDEX)}
        self._arrays = {name: array for name, array in fields.items() if array is not None}
        self._widths = {name: array.shape[1] for name, array in self._arrays.items() if name != "index"}
        self.present = sum(1 << bit for bit, name in enumerate(fields) if name in self._arrays)
        self.count = len(mesh.positions)
        self.result_words = self.count * sum(self._widths.values())
        self.size = (-(-sum(array.size for array in self._arrays.values()) // 4),)  # In cells.

    def cells(self) -> Floats:
        return np.concatenate(list(self._arrays.values()), None)

    def split(self, words: Floats) -> dict[str, Floats]:
        """The arrays that some results hold."""
        arrays, start = {}, 0
        for name, width in self._widths.items():
            arrays[name] = words[start : start + self.count * width].reshape(-1, width)
            start += self.count * width
        return arrays


class _Job(NamedTuple):
    mesh: DeformedMesh
    rest: _RestArrays


class _Kernel:
    """The compute shader for one list of deformers.

    It keeps its own tables, since the device's store is for those that last.
    """

    def __init__(self, gpu: Gpu, types: Sequence[str]) -> None:
        models = [deformer_model(name) for name in types]
        self._places, self._rows, specialization = _loading(models)
        program = gpu.compile(specialization.unit(source(__file__, "deformation.slang"), "compute"))
        self._gpu, self._types, self._program = gpu, types, program
        self._group_size = program.entries["compute"].threads[0]
        self._store, self._results = _roomy_buffer(CELL_BYTES), _roomy_buffer(CELL_BYTES)
        self._held: dict[int, weakref.ref[Any]] = {}  # What the store holds, by its first cell.

    def run(self, jobs: Sequence[_Job]) -> None:
        values = [list(self._values(job.mesh)) for job in jobs]
        tables = {id(value): value for each in values for value in each if isinstance(value, Table)}
        sources: dict[int, Table | _RestArrays] = {id(job.rest): job.rest for job in jobs} | tables
        starts, end = {}, _FIRST_CELL
        for key, each in sources.items():
            starts[key] = end
            end += math.prod(each.size)
        counts = np.array([job.rest.count for job in jobs])
        groups = self._groups(counts, end)
        words = np.cumsum([0, *(job.rest.result_words for job in jobs)]).tolist()
        cells = end + len(jobs) * (1 + self._rows) + len(groups)
        if max(cells, words[-1] // 4) > MOST_CELLS or len(groups) * self._group_size > _MOST_VERTICES:
            return self._run_halves(jobs)

        records = np.zeros((len(jobs), 4 * (1 + self._rows)), np.float32)
        for record, job, given, result in zip(records, jobs, values, words, strict=False):
            record.view(np.uint32)[:4] = 4 * starts[id(job.rest)], job.rest.present, job.rest.count, result
            for (_, parameter, place), value in zip(self._places, given, strict=True):
                stored = parameter.stored(value) if parameter.numeric else (starts[id(value)], *value.size)
                record[4 + place : 4 + place + parameter.size] = stored
        self._upload({starts[key]: each for key, each in sources.items()}, cells)
        self._gpu.write(self._store, np.array([cells - len(groups)], np.uint32), CELL_BYTES)
        self._gpu.write(self._store, records.tobytes() + groups.tobytes(), end * CELL_BYTES)
        results = self._dispatched(len(groups), words[-1])
        for job, start, stop in zip(jobs, words, words[1:], strict=False):
            if job.mesh.is_pending:
                job.mesh.fill(job.rest.split(results[start:stop]))

    def _values(self, mesh: DeformedMesh) -> Iterator[Any]:
        for number, parameter, _ in self._places:
            yield mesh.deformers[number].parameters.get(parameter.name, parameter.default)

    def _groups(self, counts: NDArray[Any], first_record: int) -> NDArray[np.uint32]:
        """A cell for each group of threads, with its mesh's record and its first vertex."""
        each = np.maximum(-(-counts // self._group_size), 1)
        owners = np.arange(len(counts)).repeat(each)
        groups = np.zeros((len(owners), 4), np.uint32)
        groups[:, 0] = first_record + owners * (1 + self._rows)
        groups[:, 1] = (np.arange(len(owners)) - (each.cumsum() - each)[owners]) * self._group_size
        return groups

    def _run_halves(self, jobs: Sequence[_Job]) -> None:
        if len(jobs) == 1:
            raise Error(
                f"{jobs[0].mesh!r} is too large to deform. The limits are {_MOST_VERTICES:,} vertices, and "
                f"{MOST_CELLS * CELL_BYTES >> 20} MiB for its arrays and its deformers' tables together."
            )
        self.run(jobs[: len(jobs) // 2])
        self.run(jobs[len(jobs) // 2 :])

    def _upload(self, sources: dict[int, Table | _RestArrays], cells: int) -> None:
        """Write each source to the store at its first cell, unless it is there already."""
        held, self._held = self._held, {}
        if self._store.size < cells * CELL_BYTES:
            self._store, held = _roomy_buffer(cells * CELL_BYTES), {}
            self._gpu.write(self._store, WHITE)
        for start, each in sources.items():
            if start not in held or held[start]() is not each:
                self._gpu.write(self._store, each.cells(), start * CELL_BYTES)
        self._held = {start: weakref.ref(each) for start, each in sources.items()}

    def _dispatched(self, groups: int, words: int) -> Floats:
        size = 4 * max(words, 1)
        if self._results.size < size:
            self._results = _roomy_buffer(size)
        submission = self._launcher(self._store, self._results).start(groups * self._group_size, size=size)
        results = submission.read().arrays["results"].view(np.float32)
        if not np.isfinite(results).all():
            raise Error(f"Deforming a mesh by {' and '.join(self._types)} gives NaN or infinity.")
        results.flags.writeable = False
        return results

    @remembered
    def _launcher(self, store: Buffer, results: Buffer) -> Launcher:
        blocks = {"results": {"words": results}, "tables": {TABLE_WORDS: store}}
        return Launcher(self._gpu, "deform", self._program, blocks, results)


def _loading(models: Sequence[Model]) -> tuple[list[tuple[int, Parameter, int]], int, Specialization]:
    """Each parameter's deformer and place among the numbers, how many rows those take, and their loader."""
    load, places = Loader(specialize=False), list[tuple[int, Parameter, int]]()
    for number, model in enumerate(models):
        require(model, "IDeformer")
        if model.has_maps or model.paths_of("Point") or any(attribute_fields(model)):
            raise ShaderError(
                f"The deformer '{model.type.name}' has a map, a Point or a [MeshAttribute], which only "
                "materials can have. Sample a Table2D at vertex.uv, or load a Table1D at vertex.index."
            )
        load.assignments.append(f"{model.slang_type} deformer{number}")
        load.load_numbers(f"deformer{number}", model, {})
        load.assignments.append(f"deformer{number}.deform(vertex)")
        places += [(number, *each) for each in load.places[len(places) :]]
    signature = "void load<R : IRows>(R inputs, inout MeshVertex vertex)"
    declared = Specialization(loader("DeformerLoader", "IDeformerList", {}, signature, load.assignments))
    modules = [module for model in models for module in model.modules]
    return places, len(load.rows), declared + alias("Deformers : IDeformerList", "DeformerLoader", modules)


def _roomy_buffer(size: int) -> Buffer:
    """A buffer with room to grow, since the number of morph targets in use changes from frame to frame."""
    return Buffer(
        min(1 << size.bit_length(), LIMITS.storage_binding_size), Usage.STORAGE, label="deformation"
    )
