"""Cuts long work into short submissions, far below the two seconds after which a desktop resets its GPU.

A job's size follows from how fast the last one ran, but the next part of a picture may cost a thousand times
as much. So each job also has an allowance of effort, at which its shader stops: see jobs.slang.
"""

from collections import deque
from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple

import numpy as np

from oneshade.device import Buffer, BufferRange, Gpu, Launcher, ReadBuffer, Submission, Usage, pack
from oneshade.pipeline import Run, constant, reflect, source

_MODULE = source(__file__, "jobs.slang")
_SPENT, _FINISHED, _LEFT, _MOST_GROUPS = (
    constant(name, _MODULE) for name in ("SPENT", "FINISHED", "LEFT", "MOST_GROUPS")
)

# A job's size aims at the first of these, and its allowance at the second, so that few are cut short.
_JOB_SECONDS, _ALLOWED_SECONDS = 0.1, 0.2
_MOST_EFFORT = 1 << 30  # Threads in flight overshoot it, and the counter has 32 bits.


class _Pace(NamedTuple):
    """The sizes of an adapter's jobs, and how many it is given at once."""

    first_rays: int
    most_rays: int
    first_effort: int
    in_flight: int


# A GPU needs some 100,000 threads to be full, and would idle while the host reads a job's counts.
_PROCESSOR, _GPU = _Pace(1 << 14, 1 << 20, 1 << 19, 1), _Pace(1 << 18, 1 << 26, 1 << 21, 2)


class _Job(NamedTuple):
    groups: range
    effort: int
    started: float
    submission: Submission

    def counts(self) -> list[int]:
        return list(map(int, self.submission.read().arrays["counts"].view(np.uint32)))


class Jobs:
    """Paces one kind of work. `values` fill the `Meter` of its shader's block, in a field named `meter`."""

    def __init__(self, gpu: Gpu, name: str) -> None:
        self._gpu, self.name = gpu, name
        self._layout = reflect("Allowance", (_MODULE,))
        self._allowance = Buffer(self._layout.size, Usage.STORAGE, label=f"{name} allowance")
        self._counts = Buffer(4 * (_LEFT + 1), Usage.STORAGE, label=f"{name} counts")
        self.values = {"meter.allowance": self._allowance, "meter.counts": self._counts}
        self._pace = _PROCESSOR if gpu.adapter.kind == "software" else _GPU
        self._program, self._rays, self._effort = "", 0, 0

    def run(
        self, run: Run, launcher: Launcher, groups: range, rays_each: int = 1, window: int | None = None
    ) -> Iterator[int]:
        """Run a shader in these groups, and yield what each job reports as finished.

        Each of its threads starts at most `rays_each` rays from the camera. If they take one step in each
        job instead, `window` is the most groups that may be under way.
        """
        if launcher.program.key != self._program:  # Another shader's effort may take any time.
            self._program = launcher.program.key
            self._rays, self._effort = self._pace.first_rays, self._pace.first_effort
        group_rays = launcher.group_size[0] * (1 if window else rays_each)
        in_flight, most_in_flight = deque[_Job](), 1 if window else self._pace.in_flight
        while groups or in_flight:
            while groups and len(in_flight) < most_in_flight:
                count = min(max(self._rays // group_rays, 4), window or _MOST_GROUPS)
                in_flight.append(self._start(run, launcher, groups[:count]))
                groups = groups[count:]
            job = in_flight.popleft()
            counts = job.counts()
            done = _MOST_GROUPS - counts[_LEFT] if counts[_LEFT] else len(job.groups)
            self._learn(job, (len(job.groups) if window else done) * group_rays, counts[_SPENT])
            if done < len(job.groups):  # Groups that a later job does may then run twice, to the same end.
                groups = range(min(job.groups[done], groups.start), groups.stop)
            yield counts[_FINISHED]

    def _start(self, run: Run, launcher: Launcher, groups: range) -> _Job:
        started, allowance = perf_counter(), {"first_group": groups.start, "effort": self._effort}
        self._gpu.write(self._allowance, pack(self._layout, allowance))
        self._gpu.write(self._counts, bytes(self._counts.size))
        read = ReadBuffer("counts", BufferRange(self._counts, 0, self._counts.size))
        commands = [*launcher.commands(len(groups) * launcher.group_size[0]), read]
        return _Job(groups, self._effort, started, run.start(commands))

    def _learn(self, job: _Job, rays: int, spent: int) -> None:
        """A job's time includes its wait behind others, so the device never seems faster than it is."""
        seconds = perf_counter() - job.started
        self._rays = max(int(min(rays / seconds * _JOB_SECONDS, 2 * self._rays, self._pace.most_rays)), 1)
        # A job that spent little of its allowance says nothing about effort, unless it was slow anyway.
        if spent >= job.effort / 4:
            self._effort = int(min(spent / seconds * _ALLOWED_SECONDS, 4 * job.effort, _MOST_EFFORT)) + 1
        elif seconds > _ALLOWED_SECONDS:
            self._effort = int(job.effort / seconds * _ALLOWED_SECONDS) + 1
