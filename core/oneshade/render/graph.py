"""The render graph: a pure function from what steps read and write to an order and an allocation."""

import graphlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from oneshade.device import Buffer, Command, Format, Recording, Results, Submission, Texture, Usage
from oneshade.errors import GraphError, choices

Resources = Mapping[str, Any]
"""Textures and buffers by name."""


@dataclass(frozen=True)
class Run:
    """Submits a task's commands. Call it to wait for what they read, or `start` them and read later."""

    start: Callable[[Iterable[Command]], Submission]

    def __call__(self, commands: Iterable[Command]) -> Results:
        return self.start(commands).read()


class ImageSpec(NamedTuple):
    """An image for the graph to allocate. Its contents are undefined until its step has filled it."""

    format: Format
    size: tuple[int, int] | None = None  # The frame's.
    samples: int = 1
    layers: int = 1
    mips: int = 1
    storage: bool = False


class BufferSpec(NamedTuple):
    """A buffer of `size` bytes for the graph to allocate."""

    size: int
    usage: Usage = Usage.STORAGE


class Over(NamedTuple):
    """Go on writing to the resource `name`, once every step that reads it has run."""

    name: str


Spec = ImageSpec | BufferSpec | Texture | Buffer
"""A texture or buffer stands for itself. It is a lasting resource: it keeps its contents between frames."""


class Sorted(NamedTuple):
    """Groups of commands that a frame for `any_view` orders anew at each replay, as blending needs.

    The `ranking` runs before the whole frame, and writes an int for each group to `ranks`. The groups run
    from the lowest rank to the highest. One with a negative rank is left out.
    """

    ranking: Sequence[Command]
    ranks: Buffer
    groups: Sequence[Sequence[Recording]]


@dataclass(frozen=True, eq=False)
class Step:
    """A node of the graph. `encode(read, written)` gets its resources by name, and returns its commands.

    Several steps may write one name. A step then reads what the latest step listed before it wrote,
    or with `final`, what the last one of all did. Writing None means the spec of the previous writer.

    The commands are replayed until `key`, the scene's `structure` or an option other than `exposure` changes.
    A step that writes only lasting resources may give a `version`, and is left out while they hold that.
    """

    name: str
    encode: Callable[[Resources, Resources], Iterable[Command | Sorted]]
    reads: tuple[str, ...] = ()
    writes: Mapping[str, Spec | Over | None] = field(default_factory=dict)
    final: bool = False
    key: object = None
    version: Hashable = None


@dataclass(frozen=True, eq=False)
class Task:
    """A node that needs results from the device as it goes: `work(read, written, run)`.

    Long work is a generator that yields (done, total) after each short piece. The frame's other steps may
    be encoded during any `run`, and be run after any piece to show the picture so far. The other fields
    are as in `Step`.
    """

    name: str
    work: Callable[[Resources, Resources, Run], Iterator[tuple[int, int]] | None]
    reads: tuple[str, ...] = ()
    writes: Mapping[str, Spec | Over | None] = field(default_factory=dict)
    final: bool = False
    version: Hashable = None


class Scheduled(NamedTuple):
    """The step at `place` among those given, with the slot of each of its resources."""

    place: int
    reads: dict[str, int]
    writes: dict[str, int]


class Schedule(NamedTuple):
    """Steps in running order, which share `slots` when they can.

    `setup` has the tasks, the steps with a version, and all that those need. Each of them runs by itself.
    """

    setup: tuple[Scheduled, ...]
    steps: tuple[Scheduled, ...]
    slots: tuple[Spec, ...]
    outputs: dict[str, int]


class Node(NamedTuple):
    """What the step at `place` declares, which is all that a schedule depends on."""

    place: int
    name: str
    reads: tuple[str, ...]
    writes: Mapping[str, Spec | Over | None]
    final: bool
    is_task: bool
    has_version: bool

    def __hash__(self) -> int:
        return self.place


Write = tuple[Node, str]


def declared(steps: Iterable[Step | Task]) -> list[Node]:
    return [
        Node(place, s.name, s.reads, s.writes, s.final, isinstance(s, Task), s.version is not None)
        for place, s in enumerate(steps)
    ]


def schedule(steps: Sequence[Node], outputs: Iterable[str]) -> Schedule:
    """Order the steps that `outputs` need, leave out the rest, and allocate their resources."""
    for step in steps:
        if step.has_version and not all(isinstance(r, Texture | Buffer) for r in step.writes.values()):
            raise GraphError(f"Step '{step.name}' has a version, so it may write only lasting resources.")
    chains = _Chains(steps)
    wanted = {name: chains.seen_by(None, name) for name in outputs}
    reads = {step: {name: chains.seen_by(step, name) for name in step.reads} for step in steps}
    taken = {
        step: {
            name: chains.seen_by(step, how.name) for name, how in step.writes.items() if isinstance(how, Over)
        }
        for step in steps
    }
    inputs = {step: [*reads[step].values(), *taken[step].values()] for step in steps}
    setup, rest = _ordered(steps, inputs, taken, wanted)

    last_use = {write: step for step in (*setup, *rest) for write in inputs[step]}
    specs: list[Spec] = []
    slots: dict[Write, int] = {}
    free: list[int] = []
    for step in (*setup, *rest):
        for name in step.writes:
            if name in taken[step]:
                slots[step, name] = slots[taken[step][name]]
                continue
            spec = chains.spec(step, name)
            spare = next((slot for slot in free if specs[slot] == spec), None)
            if spare is None:
                specs.append(spec)
            else:
                free.remove(spare)
            slots[step, name] = len(specs) - 1 if spare is None else spare
        for write in dict.fromkeys([*inputs[step], *((step, name) for name in step.writes)]):
            # What the setup wrote must last, since the other steps may run several times.
            kept = write in wanted.values() or write in taken[step].values() or write[0] in setup
            if last_use.get(write, step) is step and not kept:
                free.append(slots[write])

    def scheduled(step: Node) -> Scheduled:
        read = {name: slots[write] for name, write in reads[step].items()}
        return Scheduled(step.place, read, {name: slots[step, name] for name in step.writes})

    final = {name: slots[write] for name, write in wanted.items()}
    return Schedule(tuple(map(scheduled, setup)), tuple(map(scheduled, rest)), tuple(specs), final)


class _Chains:
    """The writers of each name in order, and so which one's resource each use of it means."""

    def __init__(self, steps: Sequence[Node]) -> None:
        self._writers: dict[str, list[Node]] = {}
        for step in steps:
            for name in step.writes:
                self._writers.setdefault(name, []).append(step)
        for name, writers in self._writers.items():
            # The chain starts at a step that makes the image from nothing, wherever that is listed.
            origin = next((step for step in writers if not _continues(step, name)), writers[0])
            writers.sort(key=lambda step: step is not origin)

    def seen_by(self, reader: Node | None, name: str) -> Write:
        writers = self._writers.get(name, [])
        if reader in writers:
            writers = writers[: writers.index(reader)]
        elif reader is not None and not reader.final:
            writers = writers[:1] + [w for w in writers[1:] if w.place < reader.place]
        if not writers:
            what = f"Pass '{reader.name}' reads '{name}'" if reader else f"The output '{name}' is asked for"
            none = "no other" if name in self._writers else "no"
            advice = choices(name, self._writers.keys() - {name})
            raise GraphError(f"{what}, but {none} pass writes it. {advice}")
        return writers[-1], name

    def spec(self, step: Node, name: str) -> Spec:
        how = step.writes[name]
        if how is None and self._writers[name][0] is step:
            return ImageSpec(Format.RGBA32F)
        if how is None or isinstance(how, Over):
            return self.spec(*self.seen_by(step, name if how is None else how.name))
        return how


def _continues(step: Node, name: str) -> bool:
    return name in step.reads or step.writes[name] == Over(name)


def _ordered(
    steps: Sequence[Node],
    inputs: Mapping[Node, list[Write]],
    taken: Mapping[Node, Mapping[str, Write]],
    wanted: Mapping[str, Write],
) -> tuple[list[Node], list[Node]]:
    """The setup and the other steps that are needed, each in running order."""
    before = {step: [writer for writer, _ in inputs[step]] for step in steps}
    needed = _with_ancestors([step for step, _ in wanted.values()], before)
    before = {step: before[step] for step in steps if step in needed}
    for step in before:
        for write in taken[step].values():
            if write in wanted.values():
                raise GraphError(
                    f"Pass '{step.name}' draws over '{write[1]}', which is asked for as an output."
                )
            before[step] += [other for other in before if other is not step and write in inputs[other]]
    try:
        order = list(graphlib.TopologicalSorter(before).static_order())
    except graphlib.CycleError as error:
        cycle = " -> ".join(f"'{step.name}'" for step in error.args[1])
        raise GraphError(f"Passes wait for each other in a cycle: {cycle}.") from None
    setup = _with_ancestors([step for step in order if step.is_task or step.has_version], before)
    return [step for step in order if step in setup], [step for step in order if step not in setup]


def _with_ancestors(pending: list[Node], before: Mapping[Node, list[Node]]) -> set[Node]:
    found: set[Node] = set()
    while pending:
        if (step := pending.pop()) not in found:
            found.add(step)
            pending += before[step]
    return found
