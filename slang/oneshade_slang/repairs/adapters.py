"""Calls an entry point from another, whose inputs and outputs are flat and have locations of our choosing.

Slang numbers varyings in order for SPIR-V, and by the digits of their semantics for WGSL. It cannot turn
nested structs or `out` parameters into WGSL, and makes push constants, which WebGPU lacks, of `uniform` ones.
"""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple

from oneshade_slang import spirv as op
from oneshade_slang import stages
from oneshade_slang.binding import Linked
from oneshade_slang.layouts import EntryPoint, Kind, ProgramLayout
from oneshade_slang.program import CompileError
from oneshade_slang.source import Source
from oneshade_slang.stages import RESULT, Varying
from oneshade_slang.wgsl import STRUCT

PREFIX = "oneshade_entry_"
"""With an entry point's name after it, the name of the one that calls it."""

# Slang crashes on a call of a function that is marked as an entry point, so the marks become harmless ones.
_UNMARKED = """#define shader(...) deprecated(__VA_ARGS__)
#define numthreads(...) deprecated("")
#define NumThreads numthreads"""
_MARKED = "#undef shader\n#undef numthreads\n"

_DEPTHS = ("SV_DEPTHGREATEREQUAL", "SV_DEPTHLESSEQUAL")  # WGSL has no way to make their promises.
_PASSING = re.compile(r"@(?:interpolate|location|builtin)\([^)]*\) +")
_ENTRY_POINT = re.compile(r"^@.*\n(fn .*)", re.MULTILINE)

# From the SPIR-V specification.
_SAMPLE_RATE, _SAMPLE = 35, 17
_INTERPOLATIONS = {13: "noperspective", 14: "nointerpolation", 16: "centroid", _SAMPLE: "sample"}


class _Link(NamedTuple):
    """A value that a fragment shader takes from a vertex shader, and how it is interpolated."""

    key: Hashable
    scalar: str
    size: int
    interpolation: str


def adapt_entry_points(linked: Linked, parts: tuple[Source, ...]) -> tuple[Source, ...] | None:
    """A root module's parts with a caller for each entry point, or None if they need none."""
    layout = linked.layout("spirv")
    points = layout.entry_points()
    if all(_is_plain(entry, points) for entry in points):
        return None
    fragments = [entry for entry in points if entry.stage() == "fragment"]
    module = op.Module(linked.code("spirv")) if fragments else None
    read = {entry.name(): _links(entry, points, module) for entry in fragments if module}
    links = list(dict.fromkeys(link for each in read.values() for link in each.values()))
    moved = _moved_uniforms(layout)
    declared = " ".join(f"uniform {type_name} {name};" for name, type_name in moved.items())
    callers = [_caller(entry, moved, links, read.get(entry.name(), {})) for entry in points]
    text = "".join([_MARKED, f"namespace {PREFIX} {{ {declared} }}", *callers])
    return Source(_UNMARKED, "<entry points>"), *parts, Source(text, "<entry points>")


def drop_stray_attributes(wgsl: str) -> str:
    """Drop `@location` and its like from the structs that no stage passes, where they may be invalid."""
    passed = set(re.findall(r"\w+", " ".join(_ENTRY_POINT.findall(wgsl))))
    return STRUCT.sub(lambda found: found[0] if found[1] in passed else _PASSING.sub("", found[0]), wgsl)


def declare_sample_rate(module: op.Module) -> None:
    """Declare the capability that a `sample` varying needs."""
    if any(mark[2:] == [_SAMPLE] for mark in module.find(op.DECORATE)):
        module.head.insert(0, [op.CAPABILITY, _SAMPLE_RATE])


def _is_plain(entry: EntryPoint, points: list[EntryPoint]) -> bool:
    """Whether Slang passes its values alike on both targets, and as the other stage has them."""
    parameters, inputs, outputs = entry.parameters(), stages.inputs(entry), stages.outputs(entry)
    if any(map(stages.is_uniform, parameters)) or not (_is_flat(inputs) and _is_flat(outputs)):
        return False
    if any(not each.path.startswith(RESULT) or each.semantic in _DEPTHS for each in outputs):
        return False
    if entry.stage() != "fragment":
        return True
    if any(each.size == 3 or (each.path == RESULT and each.location is None) for each in outputs):
        return False
    taken = {each.type().full_name() for each in parameters if not each.semantic()[0]}
    given = {each.result().type().full_name() for each in points if each.stage() == "vertex"}
    return not (taken and given) or len(taken | given) == 1


def _is_flat(varyings: list[Varying]) -> bool:
    """Whether those that are not built in are the 32-bit fields of one struct, numbered in order."""
    own = [each for each in varyings if each.location is not None]
    for place, each in enumerate(own):
        if each.location != place or (each.semantic, each.number) not in (("", 0), ("SV_TARGET", place)):
            return False
        if each.type_name not in (each.scalar, f"vector<{each.scalar},{each.size}>"):
            return False
    holders = {each.path.partition(".")[0] for each in own}
    return len(holders) <= 1 and all(re.fullmatch(r"\w+(\.\w+)?", each.path) for each in varyings)


def _key(varying: Varying) -> Hashable:
    return (varying.semantic, varying.number) if varying.semantic else varying.location


def _links(fragment: EntryPoint, points: list[EntryPoint], module: op.Module) -> dict[str, _Link]:
    """What a fragment shader takes, by path. Reflection omits interpolation, so that is read from SPIR-V."""
    name = fragment.name()
    variables = {each[2] for each in module.find(op.VARIABLE) if each[3] == op.INPUT} & {
        *module.interface(name)
    }
    marks = [each for each in module.find(op.DECORATE) if each[1] in variables]
    starts = {each[3]: each[1] for each in marks if each[2] == op.LOCATION}
    modes = {each[1]: _INTERPOLATIONS[each[2]] for each in marks if each[2] in _INTERPOLATIONS}
    given = [stages.outputs(entry) for entry in points if entry.stage() == "vertex"]
    links, firsts = {}, dict[int, int]()
    for each in stages.inputs(fragment):
        if each.location is None:
            continue
        # An array or a matrix is one variable, at its first location. An input that is not read has none.
        variable = starts.get(firsts.setdefault(each.variable.this, each.location))
        mode = modes.get(variable or 0, "") if each.scalar == "float" else "nointerpolation"
        link = _Link(_key(each), each.scalar, each.size, mode)
        if not given or any(_source(link, outputs) for outputs in given):
            links[each.path] = link
        elif variable:
            place = f"{each.semantic}{each.number}" if each.semantic else f"varying number {each.location}"
            raise CompileError(
                f"The input '{each.variable.name()}' of '{name}' takes a {each.type} from {place}, "
                "but no vertex shader gives one there."
            )
    return links


def _source(link: _Link, outputs: list[Varying]) -> Varying | None:
    """As in HLSL, a fragment shader may take the first components of a longer vector."""
    fits = (each for each in outputs if _key(each) == link.key and each.scalar == link.scalar)
    return next((each for each in fits if each.size >= link.size), None)


def _moved_uniforms(layout: ProgramLayout) -> dict[str, str]:
    """The types of the `uniform` parameters that become globals. One name has one value, so is one global."""
    types = {each.name(): each.type().full_name() for each in layout.global_fields()}
    moved = {}
    for entry in layout.entry_points():
        for each in filter(stages.is_uniform, entry.parameters()):
            name, type_name = each.name(), each.type().full_name()
            if name not in types:
                types[name] = moved[name] = type_name
            elif types[name] != type_name:
                raise CompileError(f"There are two uniforms named '{name}', of different types. Rename one.")
    return moved


def _caller(entry: EntryPoint, moved: Collection[str], links: list[_Link], read: Mapping[str, _Link]) -> str:
    name, stage = entry.name(), entry.stage()
    caller, body, arguments = PREFIX + name, [], []
    for index, each in enumerate(entry.parameters()):
        if stages.is_uniform(each):
            arguments.append(f"{PREFIX}::{each.name()}" if each.name() in moved else each.name())
        else:
            arguments.append(f"given{index}")
            body.append(f"{each.type().full_name()} given{index};")
    taken, copies = _taken(entry, links, read)
    given = _given(entry, links)
    keep = f"let {RESULT} = " if any(each.path.startswith(RESULT) for each in stages.outputs(entry)) else ""
    body += [*copies, f"{keep}{name}({', '.join(arguments)});"]
    if given:
        body.append(f"return {{ {', '.join(value for _, value in given)} }};")
    threads = f"[numthreads{entry.threads()}]" if stage == "compute" else ""
    result, parameter = f"{caller}_out" if given else "void", f"{caller}_in taken_" if taken else ""
    return f"""
        struct {caller}_in {{ {" ".join(taken)} }};
        struct {caller}_out {{ {" ".join(field for field, _ in given)} }};
        [shader("{stage}")] {threads} {result} {caller}({parameter}) {{ {" ".join(body)} }}"""


def _taken(entry: EntryPoint, links: list[_Link], read: Mapping[str, _Link]) -> tuple[list[str], list[str]]:
    """The fields of a caller's input, and the statements that copy them to the entry point's arguments."""
    inputs, fields, copies = stages.inputs(entry), [], []
    names, locations = Counter(each.variable.name() for each in inputs), itertools.count()
    for place, each in enumerate(inputs):
        name = each.variable.name()  # Vertex buffers are matched by it.
        if names[name] > 1:  # As the rows of a matrix are: world0, world1 and so on.
            name += str(sum(other.variable.name() == name for other in inputs[:place]))
        if each.location is None:
            fields.append(f"{each.type_name} {name} : {each.semantic};")
        elif entry.stage() == "vertex":
            fields.append(_field(each.type, name, next(locations)))
        elif link := read.get(each.path):
            fields.append(_field(f"{link.interpolation} {each.type}", name, links.index(link)))
        else:
            continue
        declared = each.variable.declared_type()
        type_name = declared.full_name() if declared and declared.kind() == Kind.ENUM else each.type_name
        copies.append(f"{each.path} = ({type_name})taken_.{name};")
    return fields, copies


def _given(entry: EntryPoint, links: list[_Link]) -> list[tuple[str, str]]:
    """The fields of a caller's output, each with its value."""
    outputs, given = stages.outputs(entry), []
    for place, each in enumerate(outputs):
        if each.location is None:
            semantic = "SV_DEPTH" if each.semantic in _DEPTHS else each.semantic
            given.append((f"{each.type_name} output{place} : {semantic};", _value(each)))
        elif entry.stage() == "fragment":
            type_name, value = each.type, f"({each.type}){_value(each)}"
            if each.size == 3:  # No target has three channels, and WebGPU wants a value for each.
                type_name, value = f"{each.scalar}4", f"{each.scalar}4({value}, 1)"
            target = each.number if each.semantic else each.location
            given.append((_field(type_name, f"output{place}", target, "SV_Target"), value))
    for location, link in enumerate(links if entry.stage() == "vertex" else ()):
        if source := _source(link, outputs):
            type_name = f"{link.interpolation} {source._replace(size=link.size).type}"
            value = f"(({source.type}){_value(source)}).{'xyzw'[: link.size]}"
            given.append((_field(type_name, f"varying{location}", location), value))
    return given


def _value(varying: Varying) -> str:
    declared = varying.variable.declared_type()
    is_conditional = declared and declared.full_name().startswith("Conditional<")
    return f"{varying.path}.get().value" if is_conditional else varying.path


def _field(type_name: str, name: str, location: int, semantic: str = "TEXCOORD") -> str:
    """SPIR-V heeds the attribute, and WGSL the semantic."""
    return f"[[vk::location({location})]] {type_name} {name} : {semantic}{location};"
