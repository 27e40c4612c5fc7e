"""Turns the loops that lavapipe ends early, and in silence, into an error that names their plugin."""

import dataclasses
import functools
import os
import re
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from oneshade.device.commands import Command, ComputePass, Dispatch, Draw, ReadBuffer, Recording, RenderPass
from oneshade.device.protocol import Device, Results
from oneshade.device.resources import (
    Bindings,
    Buffer,
    BufferRange,
    ComputePipeline,
    RasterPipeline,
    Resource,
    Usage,
)
from oneshade.device.workarounds.loop_check import with_loop_check
from oneshade.errors import LoopLimitError
from oneshade.plumbing.sources import is_built_in, plugins_in
from oneshade_slang import Program, Source, Unit, sources_of
from oneshade_slang.names import restored_text

Work = TypeVar("Work", Draw, Dispatch)

_CORE = str(Path(__file__).parents[2]) + os.sep
_CALL = "<call of "  # How the entry point around an `osh.Function` is named.
# Comments and unrolled loops are matched only to be passed over.
_LOOP = re.compile(r"//[^\n]*|/\*.*?\*/|\[ForceUnroll[^\]]*\]\s*for|\b(?P<loop>for|while)\s*\(", re.DOTALL)


class _Check(NamedTuple):
    """A pipeline that has the check, the binding of the word that it sets, and its original's program."""

    pipeline: RasterPipeline | ComputePipeline
    bindings: Bindings
    word: Buffer
    program: Program

    @property
    def name(self) -> str:
        """That under which its word is read."""
        return f"loop check {self.word.id}"


class LoopGuard:
    """A `Device` that checks the shaders in which users' sources have a loop.

    It lies below validation, and swaps their pipelines and recordings for its own, so nothing above sees
    the check or its binding. Of oneshade's own loops, only those of core's kernels count: they integrate a
    plugin's code, and learn from the error how much of that fits in a thread.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._culprits: dict[str, str] = {}  # By the key of each program that is to be checked.
        # By the ids of the resources that they stand in for.
        self._checks: dict[int, _Check] = {}
        self._recordings: dict[int, tuple[Recording, set[_Check]]] = {}
        # By ticket.
        self._unread: dict[int, set[_Check]] = {}
        self._finished: dict[int, Results] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._device, name)

    def inspect(self, unit: Unit, program: Program) -> None:
        """Note whether a unit that has just been compiled has loops to check."""
        sources = [source for source in sources_of(unit, self._device.target) if not _is_own(source)]
        if all(entry.stage == "compute" for entry in program.entries.values()):
            sources += [part for part in unit.parts if part.file.startswith(_CORE)]
        if looping := [source for source in sources if _loop_lines(source)]:
            self._culprits[program.key] = _culprit(unit, looping)

    def create(self, resource: Resource) -> None:
        if isinstance(resource, RasterPipeline | ComputePipeline) and resource.program.key in self._culprits:
            self._create_pipeline(resource)
        elif isinstance(resource, Recording) and self._checks:
            self._create_recording(resource)
        else:
            self._device.create(resource)

    def destroy(self, resource_id: int) -> None:
        if check := self._checks.pop(resource_id, None):
            for each in check.pipeline, check.bindings, check.word:
                self._device.destroy(each.id)
        elif resource_id in self._recordings:
            self._device.destroy(self._recordings.pop(resource_id)[0].id)
        else:
            self._device.destroy(resource_id)

    def submit(self, recording: Recording) -> int:
        if recording.id not in self._recordings:
            return self._device.submit(recording)
        checked, checks = self._recordings[recording.id]
        for check in checks:
            self._device.write_buffer(check.word, 0, memoryview(bytes(check.word.size)))
        ticket = self._device.submit(checked)
        self._unread[ticket] = checks
        # Nobody need ask after work that reads nothing, such as a shadow map, so it has to fail now.
        if isinstance(recording.commands[-1], RenderPass | ComputePass):
            self._finished[ticket] = self.read(ticket)
        return ticket

    def read(self, ticket: int) -> Results:
        checks = self._unread.pop(ticket, ())
        results = self._finished.pop(ticket, None) or self._device.read(ticket)
        for check in checks:
            if results.arrays.pop(check.name)[0]:
                raise LoopLimitError(
                    f"{self._culprits[check.program.key]} run too long for lavapipe, which stops a shader's "
                    "loops after about 65,000 turns in all for one pixel or thread. "
                    "Share the work among more threads or passes, or use another adapter."
                )
        return results

    def _create_pipeline(self, pipeline: RasterPipeline | ComputePipeline) -> None:
        if isinstance(pipeline, ComputePipeline):
            entries = [pipeline.entry]
        else:
            entries = [pipeline.vertex, pipeline.fragment] if pipeline.fragment else [pipeline.vertex]
        program = with_loop_check(pipeline.program, entries, self._device.target)
        word = Buffer(4, Usage.STORAGE, label="loop check")
        bindings = Bindings(program.groups[-1], (BufferRange(word, 0, word.size),))
        check = _Check(dataclasses.replace(pipeline, program=program), bindings, word, pipeline.program)
        for each in check.pipeline, word, bindings:
            self._device.create(each)
        self._checks[pipeline.id] = check

    def _create_recording(self, recording: Recording) -> None:
        used: set[_Check] = set()

        def checked(work: Work) -> Work:
            check: Any = self._checks.get(work.pipeline.id)
            if check is None:
                return work
            used.add(check)
            bindings = (*work.bindings, check.bindings)
            return dataclasses.replace(work, pipeline=check.pipeline, bindings=bindings)

        commands: list[Command] = []
        for command in recording.commands:
            if isinstance(command, RenderPass):
                command = dataclasses.replace(command, draws=tuple(map(checked, command.draws)))
            elif isinstance(command, ComputePass):
                command = dataclasses.replace(command, dispatches=tuple(map(checked, command.dispatches)))
            commands.append(command)
        if not used:
            return self._device.create(recording)
        commands += [ReadBuffer(check.name, BufferRange(check.word, 0, check.word.size)) for check in used]
        twin = dataclasses.replace(recording, commands=tuple(commands))
        self._device.create(twin)
        self._recordings[recording.id] = twin, used


def has_users_loop(source: Source) -> bool:
    """Whether a source is a user's and has a loop. LLVM takes minutes over dozens of those in a row."""
    return bool(_loop_lines(source)) and not _is_own(source)


@functools.lru_cache(maxsize=1024)
def _loop_lines(source: Source) -> tuple[int, ...]:
    """The lines on which a source has a loop."""
    loops = (found.start() for found in _LOOP.finditer(source.text) if found["loop"])
    return tuple(source.line + source.text.count("\n", 0, start) for start in loops)


def _is_own(source: Source) -> bool:
    return source.file.startswith(_CALL) or is_built_in(source)


def _culprit(unit: Unit, looping: list[Source]) -> str:
    """The start of a sentence that says whose loops they are, and where."""
    sources = [source for source in unit.modules if source in looping]
    if not sources:  # The loops may be in files that a plugin imports.
        sources = [source for source in unit.modules if not _is_own(source)]
    plugins = [pair for source in sources for pair in plugins_in(source).items()]
    # Of several in one source, those whose structs the shader names.
    words = set(
        re.findall(r"\w+", " ".join(restored_text(source.text) for source in unit.parts + unit.exports))
    )
    names = [name for name, struct in plugins if struct in words] or [name for name, _ in plugins]
    owners = f" of the plugin {' or '.join(map(repr, dict.fromkeys(names)))}" if names else ""
    places = (f"{source.file}:{line}" for source in looping for line in _loop_lines(source))
    return f"The loops{owners} (at {', '.join(list(dict.fromkeys(places))[:4])})"
