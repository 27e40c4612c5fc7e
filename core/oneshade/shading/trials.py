"""Evaluates a material's BRDF on the device, at points, views and directions that NumPy arrays choose."""

import contextlib
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Buffer, BufferRange, ComputePass, Launcher, ReadBuffer, Usage, dtype_of
from oneshade.errors import LoopLimitError
from oneshade.shading.binding import MaterialInstance
from oneshade.shading.specialization import constants, source
from oneshade.shading.tables import TableStore
from oneshade_slang import Program

Records = NDArray[np.void]
Counts = tuple[int, int, int, int]
"""How many directions of each of the four kinds a `Quadrature` has. They are Fibonacci numbers."""

SPARSE, COARSE, FINE = (21, 21, 55, 13), (89, 89, 233, 34), (233, 987, 233, 55)
OWN = -1.0
"""As a trial's colour, metallic or roughness: that of its point."""

UNLIMITED_EVALS = 512
"""A thread that can call `eval` so often is not tried further."""

_DIRECTIONS_PER_THREAD = 32
_EVAL_COUNTS = (UNLIMITED_EVALS, 384, 256, 192, 160, 128, 96, 80, 64, 56, 48, 40, 32, 16, 8, 4, 2)
_COUNTED_POINTS = 16


class Subject(NamedTuple):
    """A material, and what varies over it apart from its own maps and patterns."""

    instance: MaterialInstance
    tinted: bool = False  # By the colours of a mesh's vertices.
    shared: bool = False  # It stands for materials that differ in anything that a G-buffer holds.


class Round(NamedTuple):
    """As in quadrature.slang. By default it has all the directions, and as many to a thread as is safe."""

    counts: Counts
    number: int = -1
    directions: int = 0
    directions_per_thread: int = 0


class TrialRunner:
    """Runs trials.slang for one material. Records are the structs of that file and of quadrature.slang."""

    def __init__(self, subject: Subject, store: TableStore) -> None:
        self.subject, self.store = subject, store
        instance, tinted, shared = subject
        self._given = np.concatenate([[[tinted, shared, 0, 0]], instance.numbers_in(store)], dtype=np.float32)
        variant = instance.shader.specialization + constants(INTEGRAL_DIRECTIONS=0)
        self._program = store.gpu.compile(variant.unit(source(__file__, "trials.slang"), "compute"))
        tables = [table.key for table, _ in instance.tables]
        self.key = self._program.key, instance.numbers.tobytes(), tables, tinted, shared

    def trials(self, count: int, **fields: Any) -> Records:
        """Trials of the first point as it is, but for `fields`."""
        usual = {"place": (0, 0.5, OWN), "color": OWN, "metallic": OWN, "spread": 0.1}
        return changed(np.zeros(count, record_type(self._program, "trials")), **usual | fields)

    def points(self, trials: Records) -> Records:
        """What the point of each trial is like."""
        return self.run(trials, [Round(COARSE, directions=1)], ["points"])[0][:, 0]

    def reflections(self, trials: Records, round: Round) -> Records:
        """The light that each trial reflects: (trials, directions)."""
        return self.run(trials, [round], ["reflections"])[0]

    @cached_property
    def most_evals(self) -> int:
        """How many calls of `eval` are known to fit the turns that the device allows one thread's loops."""
        trials = self.trials(_COUNTED_POINTS, seed=np.arange(_COUNTED_POINTS))
        trials["place"][:, 0] = np.linspace(0, 1, _COUNTED_POINTS)
        for count in _EVAL_COUNTS:
            with contextlib.suppress(LoopLimitError):
                self.run(trials, [Round(FINE, directions=count, directions_per_thread=count)], ["points"])
                return count
        return 1

    def run(
        self,
        trials: Records,
        rounds: Sequence[Round],
        reads: Sequence[str],
        fit: tuple[Program, Records] | None = None,
    ) -> list[Records]:
        """The buffers named in `reads` after some rounds, each with a row for each trial.

        With `fit`, a program of lobes.slang and its first lobes, that follows the evaluation in each round.
        """
        gpu = self.store.gpu
        filled = {"given": self._given, "trials": trials} | ({"lobes": fit[1]} if fit else {})
        buffers = {name: gpu.buffer(array, Usage.STORAGE) for name, array in filled.items()}
        types = {name: array.dtype for name, array in filled.items()}
        records = [self._record(each, len(trials)) for each in rounds]
        most_directions = max(each["directions"].item() for each in records)
        for name, count in {"reflections": most_directions, "points": 1}.items():
            types[name] = record_type(self._program, name)
            buffers[name] = Buffer(len(trials) * count * types[name].itemsize, Usage.STORAGE)

        dispatches = []
        for record in records:
            own = buffers | {"round": gpu.buffer(record, Usage.STORAGE)}
            blocks = {"integration": own, "tables": self.store.values}
            threads = math.ceil(record["directions"].item() / record["directions_per_thread"].item())
            dispatches.append(Launcher(gpu, "trials", self._program, blocks).dispatch(len(trials) * threads))
            if fit:
                dispatches.append(Launcher(gpu, "lobes", fit[0], blocks).dispatch(len(trials)))
        readings = [ReadBuffer(name, BufferRange(buffers[name], 0, buffers[name].size)) for name in reads]
        arrays = gpu.run([ComputePass("trials", tuple(dispatches)), *readings]).arrays
        return [arrays[name].view(types[name]).reshape(len(trials), -1) for name in reads]

    def _record(self, round: Round, trials: int) -> Records:
        if not round.directions:
            round = round._replace(directions=sum(round.counts))
        if not round.directions_per_thread:
            # Half of the calls that fit, since other points and directions may take more turns.
            safe = math.ceil(self.most_evals / 2)
            round = round._replace(directions_per_thread=min(safe, _DIRECTIONS_PER_THREAD))
        return changed(np.zeros(1, record_type(self._program, "round")), trials=trials, **round._asdict())


def changed(records: Records, **fields: Any) -> Records:
    """A copy, with new values for some fields."""
    copy = records.copy()
    for name, value in fields.items():
        copy[name] = value
    return copy


def record_type(program: Program, buffer: str) -> np.dtype[np.void]:
    """The type of the elements of one of a program's buffers."""
    bindings = (binding for group in program.groups for binding in group.bindings)
    return next(dtype_of(each.layout) for each in bindings if each.name == buffer and each.layout)
