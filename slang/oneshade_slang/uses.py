"""Finds what a program's code does with each resource. Reflection lists all that are declared."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from oneshade_slang import spirv as op
from oneshade_slang.program import CompileTarget, Group
from oneshade_slang.text import split_list

Slot = tuple[int, int]
"""The index of a group, and of a binding within it."""

WHOLE = ""
"""The member of a buffer that code reads if it reads all of them."""

MOST_GROUPS = 4
_VARIABLE = re.compile(r"^@binding\((\d+)\) @group\((\d+)\) var(?:<.*?>)? (\w+) :", re.MULTILINE)
_FUNCTION = re.compile(r"(?m)^(@.*\n)*fn (\w+)\((.*)((?:\n(?!fn |@).*)*)")  # However it was repaired.
_HANDLE = re.compile(r"(\w+) : (?:texture_|sampler)")
# The third operand of each of these is what its result is taken from.
_DERIVED = {op.TEXEL_POINTER, op.LOAD, *op.ACCESS_CHAINS, op.ARRAY_LENGTH, op.COPY_OBJECT}


def spirv_slots(module: op.Module) -> dict[int, Slot]:
    """The slot of each variable that has one."""
    marks = module.find(op.DECORATE)
    groups = {mark[1]: mark[3] for mark in marks if mark[2] == op.DESCRIPTOR_SET}
    return {mark[1]: (groups.get(mark[1], 0), mark[3]) for mark in marks if mark[2] == op.BINDING}


def without_idle_groups(
    code: bytes, target: CompileTarget, groups: tuple[Group, ...]
) -> tuple[bytes, tuple[Group, ...]]:
    """If more groups are declared than WebGPU has, number only those that are used."""
    if target not in ("spirv", "wgsl") or all(group.index < MOST_GROUPS for group in groups):
        return code, groups
    places = {group.index: place for place, group in enumerate(each for each in groups if each.used)}
    groups = tuple(replace(group, index=places[group.index]) for group in groups if group.used)
    if target == "wgsl":
        return re.sub(rb"(?<=@group\()\d+", lambda index: b"%d" % places.get(int(index[0]), 0), code), groups
    module = op.Module(code)
    for mark in module.find(op.DECORATE):
        if mark[2] == op.DESCRIPTOR_SET:
            mark[3] = places.get(mark[3], 0)
    return bytes(module), groups


class Uses:
    """Facts about the values of SPIR-V or WGSL code, which are its ids or its names."""

    def __init__(self, code: bytes, target: CompileTarget) -> None:
        self._slots: dict[Hashable, Slot] = {}
        self._mentions: dict[Hashable, set[Any]] = defaultdict(set)  # By entry points and functions.
        self._sources: dict[Hashable, set[Any]] = defaultdict(set)  # Such as the arguments for a parameter.
        self._pairs: set[tuple[Hashable, Hashable]] = set()  # A texture and a sampler.
        self._loaded: set[Hashable] = set()
        self._stored: set[Hashable] = set()
        self.members: dict[Slot, set[str]] = defaultdict(set)
        if target == "spirv":
            self._read_spirv(op.Module(code))
        else:
            self._read_wgsl(code.decode())
        self.loaded, self.stored = self.slots_of(self._loaded), self.slots_of(self._stored)
        self.pairs = {(t, s) for a, b in self._pairs for t in self.slots_of([a]) for s in self.slots_of([b])}

    def reached_by(self, entry: str) -> set[Slot]:
        """The resources that an entry point uses, itself or through its calls."""
        return self._reached([("entry", entry)], self._mentions)

    def slots_of(self, values: Iterable[Hashable]) -> set[Slot]:
        """The resources that values may stand for."""
        return self._reached(values, self._sources)

    def _reached(self, start: Iterable[Hashable], edges: Mapping[Hashable, set[Any]]) -> set[Slot]:
        found = set(pending := list(start))
        for value in pending:
            pending += (new := edges.get(value, set()) - found)
            found |= new
        return {self._slots[value] for value in found & self._slots.keys()}

    def _read_wgsl(self, wgsl: str) -> None:
        self._slots = {name: (int(group), int(index)) for index, group, name in _VARIABLE.findall(wgsl)}
        handles = set(_HANDLE.findall(wgsl))
        wgsl = _VARIABLE.sub("", wgsl)
        takers = {}  # The parameters of each function that takes a texture or a sampler.
        for attributes, name, parameters, body in _FUNCTION.findall(wgsl):
            caller = ("entry", name) if attributes else name
            self._mentions[caller] = set(re.findall(r"\w+", parameters + body))
            if _HANDLE.search(parameters):
                takers[name] = re.findall(r"(\w+) :", parameters)
        for use in re.finditer(r"\b(\w+)(?:(\()|\.(\w+)_\d+\b)?", wgsl):
            name = use[1]
            if name in self._slots:
                self.members[self._slots[name]].add(use[3] or WHOLE)
            elif use[2] and (name in takers or name.startswith("texture")):
                line = wgsl[use.end() : wgsl.find("\n", use.end())]
                arguments = [each.strip("()") for each in split_list(line)[0]]
                for parameter, argument in zip(takers.get(name, ()), arguments, strict=False):
                    self._sources[parameter].add(argument)
                given = [each for each in arguments if each in handles and name not in takers]
                if len(given) == 2:
                    self._pairs.add((given[0], given[1]))
                self._loaded.update(given if name == "textureLoad" else ())
                self._stored.update(given if name == "textureStore" else ())

    def _read_spirv(self, module: op.Module) -> None:
        self._slots = dict(spirv_slots(module).items())
        pointees = {each[1]: each[3] for each in module.find(op.TYPE_POINTER)}
        types = {each[2]: pointees[each[1]] for each in module.find(op.VARIABLE) if each[2] in self._slots}
        constants = {each[2]: each[3] for each in module.find(op.CONSTANT)}
        members = {(each[1], each[2]): op.text(each[3:]) for each in module.find(op.MEMBER_NAME)}
        self._mentions |= {("entry", name): {each[2]} for name, each in module.entry_points().items()}
        functions = module.functions
        parameters = {
            name: [each[2] for each in body if each[0] == op.PARAMETER] for name, body in functions.items()
        }
        for function, body in functions.items():
            for opcode, *operands in body:
                flows: Iterable[tuple[int, int]] = ()  # To a value, from another.
                if opcode in _DERIVED:
                    flows = [(operands[1], operands[2])]
                elif opcode == op.STORE:
                    flows = [(operands[0], operands[1])]
                elif opcode == op.FUNCTION_CALL:
                    self._mentions[function].add(operands[2])
                    flows = zip(parameters[operands[2]], operands[3:], strict=True)
                elif opcode == op.SAMPLED_IMAGE:
                    self._pairs.add((operands[2], operands[3]))
                elif opcode == op.IMAGE_READ:
                    self._loaded.add(operands[2])
                elif opcode == op.IMAGE_WRITE:
                    self._stored.add(operands[0])
                for value, source in flows:
                    self._sources[value].add(source)
                    if source in types:
                        self._mentions[function].add(source)
                        member = constants.get(operands[3], -1) if opcode == op.ACCESS_CHAIN else -1
                        self.members[self._slots[source]].add(members.get((types[source], member), WHOLE))
