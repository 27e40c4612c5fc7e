"""Evaluates a material's BRDF on the device, at points, views and directions that NumPy arrays choose."""

import contextlib
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Buffer, Usage, dtype_of
from oneshade.errors import LoopLimitError
from oneshade.shading.binding import MaterialInstance
from oneshade.shading.specialization import constants, source
from oneshade.shading.tables import Launch, TableStore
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


class TrialRunner:
    """Runs trials.slang for one material. Records are the structs of that file and of quadrature.slang."""

    def __init__(self, subject: Subject, store: TableStore) -> None:
        self.subject, self.store = subject, store
        instance = subject.instance
        variant = instance.shader.specialization + constants(INTEGRAL_DIRECTIONS=0)
        self._program = store.compile(variant, source(__file__, "trials.slang"))
        tables = [table.key for table, _ in instance.tables]
        self.key = self._program.key, instance.numbers.tobytes(), tables, subject.tinted, subject.shared

    def trials(self, count: int, **fields: Any) -> Records:
        """Trials of the first point as it is, but for `fields`."""
        usual = {"place": (0, 0.5, OWN), "color": OWN, "metallic": OWN, "spread": 0.1}
        return changed(np.zeros(count, record_type(self._program, "trials")), **usual | fields)

    def points(self, trials: Records) -> Records:
        """What the point of each trial is like."""
        return self._evaluated("points", trials, COARSE, 1, 1)

    def reflections(self, trials: Records, counts: Counts, directions: int | None = None) -> Records:
        """The light that each trial reflects from some directions, or from all: (trials, directions)."""
        directions = directions or sum(counts)
        found = self._evaluated("reflections", trials, counts, directions, self._directions_per_thread)
        return found.reshape(len(trials), directions)

    @cached_property
    def most_evals(self) -> int:
        """How many calls of `eval` are known to fit the turns that the device allows one thread's loops."""
        trials = self.trials(_COUNTED_POINTS, seed=np.arange(_COUNTED_POINTS))
        trials["place"][:, 0] = np.linspace(0, 1, _COUNTED_POINTS)
        for count in _EVAL_COUNTS:
            with contextlib.suppress(LoopLimitError):
                self._evaluated("points", trials, FINE, count, count)
                return count
        return 1

    def fitted(
        self, fitter: Program, trials: Records, lobes: Records, rounds: Sequence[tuple[Counts, int]]
    ) -> tuple[Records, Records]:
        """The trials and their lobes after some rounds of lobes.slang, each with its counts and number."""
        resources = self._resources(trials, max(sum(counts) for counts, _ in rounds))
        resources["lobes"] = self.store.gpu.buffer(lobes, Usage.STORAGE)
        launches = []
        for counts, number in rounds:
            launch = self._launch(
                resources, len(trials), counts, sum(counts), self._directions_per_thread, number
            )
            launches += [launch, Launch(fitter, len(trials), launch.resources)]
        found = self.store.run(launches, ("trials", "lobes"))
        return found["trials"].view(trials.dtype), found["lobes"].view(lobes.dtype).reshape(lobes.shape)

    @property
    def _directions_per_thread(self) -> int:
        # Half of what fits, since other points and directions may take more turns.
        return min(_DIRECTIONS_PER_THREAD, math.ceil(self.most_evals / 2))

    def _evaluated(
        self, name: str, trials: Records, counts: Counts, directions: int, per_thread: int
    ) -> Records:
        launch = self._launch(
            self._resources(trials, directions), len(trials), counts, directions, per_thread
        )
        return self.store.run([launch], [name])[name].view(record_type(self._program, name))

    def _resources(self, trials: Records, directions: int) -> dict[str, Buffer]:
        gpu, (instance, tinted, shared) = self.store.gpu, self.subject
        given = np.concatenate([[[tinted, shared, 0, 0]], self.store.numbers(instance)], dtype=np.float32)
        written = {"reflections": len(trials) * directions, "points": len(trials)}
        return {"given": gpu.buffer(given, Usage.STORAGE), "trials": gpu.buffer(trials, Usage.STORAGE)} | {
            name: Buffer(count * record_type(self._program, name).itemsize, Usage.STORAGE)
            for name, count in written.items()
        }

    def _launch(
        self,
        resources: dict[str, Buffer],
        trials: int,
        counts: Counts,
        directions: int,
        per_thread: int,
        number: int = -1,
    ) -> Launch:
        fields = {"trials": trials, "directions": directions, "directions_per_thread": per_thread}
        record = changed(
            np.zeros(1, record_type(self._program, "round")), counts=counts, number=number, **fields
        )
        threads = trials * math.ceil(directions / per_thread)
        return Launch(
            self._program, threads, resources | {"round": self.store.gpu.buffer(record, Usage.STORAGE)}
        )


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
