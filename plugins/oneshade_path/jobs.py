"""Cuts long work into short submissions, far below the two seconds after which a desktop resets its GPU.

A job's size follows from how fast the last one ran, but the next part of a picture may cost a thousand times
as much. So each job also has an allowance of effort, at which its shader stops: see jobs.slang.
"""

from collections.abc import Iterator
from time import perf_counter

import numpy as np

from oneshade.device import Buffer, BufferRange, Gpu, Launcher, ReadBuffer, Usage, pack
from oneshade.pipeline import Run, constant, reflect, source

_MODULE = source(__file__, "jobs.slang")
_SPENT, _FINISHED, _LEFT, _MOST_GROUPS = (
    constant(name, _MODULE) for name in ("SPENT", "FINISHED", "LEFT", "MOST_GROUPS")
)

# A job's size aims at the first of these, and its allowance at the second, so that few are cut short.
_JOB_SECONDS, _ALLOWED_SECONDS = 0.1, 0.2
_FIRST_RAYS, _FIRST_EFFORT = 1 << 14, 1 << 19
_MOST_RAYS = {True: 1 << 20, False: 1 << 23}  # By whether the adapter is a processor.
_MOST_EFFORT = 1 << 30  # Threads in flight overshoot it, and the counter has 32 bits.


class Jobs:
    """Paces one kind of work. `values` fill the `Meter` of its shader's block, in a field named `meter`."""

    def __init__(self, gpu: Gpu, name: str) -> None:
        self._gpu, self.name = gpu, name
        self._layout = reflect("Allowance", (_MODULE,))
        self._allowance = Buffer(self._layout.size, Usage.STORAGE, label=f"{name} allowance")
        self._counts = Buffer(4 * (_LEFT + 1), Usage.STORAGE, label=f"{name} counts")
        self.values = {"meter.allowance": self._allowance, "meter.counts": self._counts}
        self._program = ""
        self._rays, self._effort = _FIRST_RAYS, _FIRST_EFFORT

    def run(
        self, run: Run, launcher: Launcher, groups: range, rays_each: int = 1, window: int | None = None
    ) -> Iterator[int]:
        """Run a shader in these groups, and yield what each job reports as finished.

        Each of its threads starts at most `rays_each` rays from the camera. If they take one step in each
        job instead, `window` is the most groups that may be under way.
        """
        if launcher.program.key != self._program:  # Another shader's effort may take any time.
            self._program, self._rays, self._effort = launcher.program.key, _FIRST_RAYS, _FIRST_EFFORT
        group_rays = launcher.group_size[0] * (1 if window else rays_each)
        while groups:
            count = min(max(self._rays // group_rays, 4), len(groups), window or _MOST_GROUPS)
            started = perf_counter()
            counts = self._submit(run, launcher, groups[:count])
            done = _MOST_GROUPS - counts[_LEFT] if counts[_LEFT] else count
            self._learn((count if window else done) * group_rays, counts[_SPENT], perf_counter() - started)
            groups = groups[done:]
            yield counts[_FINISHED]

    def _submit(self, run: Run, launcher: Launcher, groups: range) -> list[int]:
        allowance = {"first_group": groups.start, "effort": self._effort}
        self._gpu.write(self._allowance, pack(self._layout, allowance))
        self._gpu.write(self._counts, bytes(self._counts.size))
        read = ReadBuffer("counts", BufferRange(self._counts, 0, self._counts.size))
        counts = run([*launcher.commands(len(groups) * launcher.group_size[0]), read]).arrays["counts"]
        return list(map(int, counts.view(np.uint32)))

    def _learn(self, rays: int, spent: int, seconds: float) -> None:
        most_rays = min(2 * self._rays, _MOST_RAYS[self._gpu.adapter.kind == "software"])
        self._rays = max(int(min(rays / seconds * _JOB_SECONDS, most_rays)), 1)
        # A job that spent little of its allowance says nothing about effort, unless it was slow anyway.
        if spent >= self._effort / 4:
            self._effort = int(min(spent / seconds * _ALLOWED_SECONDS, 4 * self._effort, _MOST_EFFORT)) + 1
        elif seconds > _ALLOWED_SECONDS:
            self._effort = int(self._effort / seconds * _ALLOWED_SECONDS) + 1
