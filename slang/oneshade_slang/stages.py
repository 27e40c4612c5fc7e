"""Describe entry points, and refuse inputs and outputs that the targets would number differently.

Reflection gives the locations of SPIR-V. Slang's WGSL emitter assigns its own, which agree only if
fields have no semantics but the SV_ ones. So in WGSL the locations are read from the code.
"""

from __future__ import annotations

import itertools
import re

from oneshade_slang.layouts import Category, EntryPoint, Kind, ProgramLayout, Variable, WrappedType
from oneshade_slang.program import CompileError, CompileTarget, Entry
from oneshade_slang.reflection import leaves

_Locations = dict[str, int]

WGSL_STRUCT = re.compile(r"^struct (\w+)\s*\{(.*?)\}", re.MULTILINE | re.DOTALL)
_LOCATION = re.compile(r"@location\((\d+)\)\s*(\w+?)_\d+\s*:")
_NO_SEMANTICS = "Remove the semantics from these fields, which are then numbered in order from 0."


def check(layout: ProgramLayout, target: CompileTarget) -> None:
    """Refuse, before code is generated, what would crash the compiler or differ between targets."""
    for entry in layout.entry_points():
        name, stage = entry.name(), entry.stage()
        if stage is None:
            raise CompileError(f"The entry point '{name}' must be a vertex, fragment or compute shader.")
        for parameter in entry.parameters():
            where = f"The parameter '{parameter.name()}' of '{name}'"
            if parameter.type().size(Category.VARYING_OUTPUT):
                raise CompileError(f"{where} is `out`, which WGSL cannot express. Return a struct instead.")
            if parameter.type().size(Category.BYTES) or parameter.type().size(Category.DESCRIPTOR):
                raise CompileError(f"{where} is uniform, which is not portable. Move it to a ParameterBlock.")
        if stage == "fragment":
            _check_targets(entry)
        if stage == "vertex" and target == "wgsl":
            _check_flat(entry)


def entries(layout: ProgramLayout, target: CompileTarget, code: bytes) -> dict[str, Entry]:
    """Each entry point by name, with its inputs' locations in `code`."""
    points = layout.entry_points()
    inputs = {entry.name(): _inputs(entry) for entry in points}
    if target == "wgsl":
        emitted = {entry.name(): _emitted(code.decode(), entry.name()) for entry in points}
        _check_wgsl(points, emitted)
        for name, (read, _) in emitted.items():
            inputs[name] = {field: read.get(_in_wgsl(field), place) for field, place in inputs[name].items()}
    return {
        entry.name(): Entry(
            entry.name(),
            entry.stage(),
            entry.threads() if entry.stage() == "compute" else (1, 1, 1),
            inputs[entry.name()] if entry.stage() == "vertex" else {},
        )
        for entry in points
    }


def varyings(entry: EntryPoint) -> _Locations:
    """The locations of what a vertex shader writes, or of what a fragment shader reads, by WGSL's names."""
    found = _outputs(entry) if entry.stage() == "vertex" else _inputs(entry)
    return {_in_wgsl(name): location for name, location in found.items()}


def wgsl_signature(wgsl: str, entry: str) -> tuple[str, str]:
    """The text of a WGSL function's parameters, and of its result."""
    signature = re.search(rf"^fn {re.escape(entry)}\((.*)$", wgsl, re.MULTILINE)
    if signature is None:
        raise CompileError(f"WGSL reserves the name '{entry}'. Give the entry point another.")
    parameters, _, result = signature[1].partition("->")
    return parameters, result


def _locations(variables: list[Variable], category: Category) -> _Locations:
    return {
        path[-1].name(): sum(step.offset(category) for step in path)
        for variable in variables
        for path, type_ in leaves(variable)
        if type_.size(category)
    }


def _inputs(entry: EntryPoint) -> _Locations:
    return _locations(entry.parameters(), Category.VARYING_INPUT)


def _outputs(entry: EntryPoint) -> _Locations:
    return _locations([entry.result()], Category.VARYING_OUTPUT)


def _check_targets(entry: EntryPoint) -> None:
    """SPIR-V ignores the N of SV_TargetN and counts the fields that are present; WGSL obeys it."""
    for path, type_ in leaves(entry.result()):
        semantic, index = path[-1].semantic()
        location = sum(step.offset(Category.VARYING_OUTPUT) for step in path)
        if type_.size(Category.VARYING_OUTPUT) and semantic == "SV_TARGET" and index != location:
            raise CompileError(
                f"The output '{path[-1].name()}' of '{entry.name()}' is SV_Target{index}, but Vulkan would "
                f"write it to target {location}. {_NO_SEMANTICS}"
            )


def _check_flat(entry: EntryPoint) -> None:
    result = entry.result().type()
    for field in result.fields() if result.kind() == Kind.STRUCT else ():
        if field.type().kind() == Kind.STRUCT and field.type().size(Category.VARYING_OUTPUT):
            raise CompileError(
                f"The output '{field.name()}' of '{entry.name()}' is a struct within a struct, which Slang "
                f"cannot turn into WGSL. Move its fields into {result.name()}."
            )


def _in_wgsl(name: str) -> str:
    """A field's name as Slang spells it in WGSL, before it adds a number."""
    return re.sub("_+", "_", name).rstrip("_")


def _emitted(wgsl: str, entry: str) -> tuple[_Locations, _Locations]:
    """The locations of a WGSL function's inputs and of its outputs."""
    structs = dict(WGSL_STRUCT.findall(wgsl))

    def locations(declaration: str) -> _Locations:
        text = declaration + "".join(structs.get(word, "") for word in re.findall(r"\w+", declaration))
        return {_in_wgsl(name): int(location) for location, name in _LOCATION.findall(text)}

    parameters, result = wgsl_signature(wgsl, entry)
    return locations(parameters), locations(result)


def _check_wgsl(points: list[EntryPoint], emitted: dict[str, tuple[_Locations, _Locations]]) -> None:
    vertex = [entry for entry in points if entry.stage() == "vertex"]
    fragment = [entry for entry in points if entry.stage() == "fragment"]
    for entry in fragment:
        # Slang 2026.5 drops a Conditional's name from its WGSL.
        unnamed = {
            path[-1].name() for path, type_ in leaves(entry.result()) if isinstance(type_, WrappedType)
        }
        for field, location in _outputs(entry).items():
            if field and field not in unnamed and emitted[entry.name()][1].get(_in_wgsl(field)) != location:
                raise CompileError(
                    f"The output '{field}' of '{entry.name()}' would go to different targets in WGSL and "
                    f"SPIR-V. Leave any semantic off the function itself. {_NO_SEMANTICS}"
                )
    for producer, consumer in itertools.product(vertex, fragment):
        written, read = emitted[producer.name()][1], emitted[consumer.name()][0]
        for field, _ in sorted(_outputs(producer).items() & _inputs(consumer).items()):
            name = _in_wgsl(field)
            if name in written and name in read and written[name] != read[name]:
                raise CompileError(
                    f"In WGSL, '{producer.name()}' would write the varying '{field}' to location "
                    f"{written[name]} and '{consumer.name()}' read it from {read[name]}. {_NO_SEMANTICS}"
                )
