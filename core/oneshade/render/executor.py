"""Runs a frame's steps: allocates what they write, records their commands, and replays those."""

import dataclasses
import weakref
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from oneshade.device import (
    Buffer,
    BufferRange,
    Command,
    Gpu,
    ReadBuffer,
    ReadTexture,
    Recording,
    Results,
    Submission,
    Texture,
    Usage,
)
from oneshade.render.graph import (
    BufferSpec,
    ImageSpec,
    Resources,
    Run,
    Schedule,
    Scheduled,
    Sorted,
    Step,
    Task,
)


@dataclasses.dataclass
class Plan:
    """A schedule with its resources, and the latest recording of each of its parts with that one's key."""

    schedule: Schedule
    resources: list[Any]
    recordings: dict[Sequence[int], tuple[object, Recording]] = dataclasses.field(default_factory=dict)


class Pool:
    """A renderer's images and buffers. A new schedule takes over those of the last, if that still exists."""

    def __init__(self) -> None:
        self._alive: weakref.WeakValueDictionary[object, Any] = weakref.WeakValueDictionary()
        # For each lasting resource, the version at which each step last wrote it.
        self._versions: weakref.WeakKeyDictionary[Any, dict[str, Hashable]] = weakref.WeakKeyDictionary()

    def allocate(self, plan: Schedule, frame_size: tuple[int, int]) -> Plan:
        labels = {slot: name for each in (*plan.setup, *plan.steps) for name, slot in each.writes.items()}
        resources = []
        for slot, spec in enumerate(plan.slots):
            key = spec, frame_size, plan.slots[:slot].count(spec)
            if isinstance(spec, Texture | Buffer):
                resources.append(spec)
            else:
                resources.append(self._alive.setdefault(key, _created(spec, frame_size, labels[slot])))
        return Plan(plan, resources)

    def is_current(self, step: Step | Task) -> bool:
        """Whether all that a step writes holds its version already."""
        written = (self._versions.get(resource, {}) for resource in step.writes.values())
        return step.version is not None and all(each.get(step.name) == step.version for each in written)

    def mark(self, step: Step | Task, version: Hashable) -> None:
        for resource in step.writes.values() if step.version is not None else ():
            self._versions.setdefault(resource, {})[step.name] = version


def _created(spec: ImageSpec | BufferSpec, frame_size: tuple[int, int], label: str) -> Texture | Buffer:
    if isinstance(spec, BufferSpec):
        return Buffer(spec.size, spec.usage, label=label)
    usage = Usage.SAMPLED | Usage.ATTACHMENT | (Usage.STORAGE if spec.storage else Usage(0))
    return Texture(
        spec.size or frame_size, spec.format, usage, spec.layers, spec.mips, spec.samples, label=label
    )


def reading(name: str, resource: Texture | Buffer) -> Command:
    if isinstance(resource, Buffer):
        return ReadBuffer(name, BufferRange(resource, 0, resource.size))
    return ReadTexture(name, resource.level())


class Execution:
    """One frame under way. Every step is recorded again if `key` has changed.

    `has_tasks` says whether `set_up` will wait for the device.
    """

    def __init__(
        self, gpu: Gpu, pool: Pool, plan: Plan, steps: Sequence[Step | Task], key: object, timed: bool
    ) -> None:
        self._gpu, self._pool = gpu, pool
        self._plan, self._steps, self._key, self._timed = plan, steps, key, timed
        self._pending = deque(each for each in plan.schedule.setup if not pool.is_current(steps[each.place]))
        self._submitted: list[Submission] = []
        self._timings: Counter[str] = Counter()
        self.has_tasks = any(isinstance(steps[each.place], Task) for each in self._pending)

    def set_up(self) -> Iterator[tuple[int, int]]:
        """Run the schedule's setup, and yield the progress of its tasks."""
        while self._pending:
            scheduled = self._pending.popleft()
            step = self._steps[scheduled.place]
            self._pool.mark(step, None)
            if isinstance(step, Task):
                yield from step.work(*self._named(scheduled), Run(self._start)) or ()
            else:
                self._submitted.append(self._gpu.submit(self._recording([scheduled])))
            self._pool.mark(step, step.version)

    def submit(self) -> Submission:
        """Start the rest of the frame. While a task is under way, that shows its work so far."""
        deque(self.set_up(), 0)
        return self._gpu.submit(self._rest())

    def timings(self, last: Results) -> dict[str, float]:
        """The device's seconds for each pass, those of the setup included."""
        while self._submitted:
            self._timings.update(self._submitted.pop().read().timings)
        names = *self._timings, *last.timings
        return {name: self._timings[name] + last.timings.get(name, 0) for name in names}

    def pending(self) -> list[Step | Task]:
        """What `set_up` has still to run."""
        return [self._steps[each.place] for each in self._pending]

    def encoded(self, setup: bool = False) -> Iterator[Command | Sorted]:
        """The commands that follow the setup, or those of the `setup`'s pending steps. Nothing is run."""
        return self._encoded(self._pending if setup else self._plan.schedule.steps)

    def output(self, name: str) -> Any:
        """The texture or buffer that an output ends up in."""
        return self._plan.resources[self._plan.schedule.outputs[name]]

    def _start(self, commands: Iterable[Command]) -> Submission:
        submission = self._gpu.submit(Recording(tuple(commands), self._timed))
        self._rest()  # In a first frame, its shaders then compile while the device works.
        if self._timed:
            self._submitted.append(submission)
        return submission

    def _rest(self) -> Recording:
        """The recording of all that follows the setup."""
        plan = self._plan.schedule
        return self._recording(plan.steps, plan.outputs.items())

    def _recording(self, part: Sequence[Scheduled], outputs: Iterable[tuple[str, int]] = ()) -> Recording:
        indices = tuple([each.place for each in part])
        steps: list[Any] = [self._steps[index] for index in indices]
        key, known = (self._key, [step.key for step in steps]), self._plan.recordings.get(indices)
        if known is None or known[0] != key:
            commands: list[Any] = list(self._encoded(part))
            commands += [reading(name, self._plan.resources[slot]) for name, slot in outputs]
            known = self._plan.recordings[indices] = key, Recording(tuple(commands), self._timed)
        return known[1]

    def _encoded(self, part: Iterable[Scheduled]) -> Iterator[Command | Sorted]:
        for scheduled in part:
            step: Any = self._steps[scheduled.place]
            yield from step.encode(*self._named(scheduled))

    def _named(self, scheduled: Scheduled) -> tuple[Resources, Resources]:
        resources = self._plan.resources
        read = {name: resources[slot] for name, slot in scheduled.reads.items()}
        return read, {name: resources[slot] for name, slot in scheduled.writes.items()}
