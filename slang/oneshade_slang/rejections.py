"""Restate a driver's rejection of generated code at its author's line, and in words about their Slang."""

import re

from msgspec.structs import replace

from oneshade_slang import origins
from oneshade_slang.compiler import compile_unit
from oneshade_slang.listing import Listing
from oneshade_slang.program import CompileError, CompileTarget, Origin, Program
from oneshade_slang.source import Unit

_QUOTATION = re.compile(r"\d+ │[^│]*|`[^`]*`|'\w*'")  # Of code, or of a name.
# By what wgpu or a browser says.
_REASONS = {
    "uniform control flow": "WebGPU needs every thread of a workgroup to reach a barrier. Move it out of any "
    "branch or loop that depends on a thread's index or on writable memory, and before any such `return`.",
    "workgroup.storage": "WebGPU allows a shader 16,384 bytes of `groupshared` memory. Use less.",
    "inter.?stage": "WebGPU allows 16 varyings. Pack them into fewer vectors.",
    "alias": "WebGPU lets a function reach a variable that it writes by one name only. Pass it a copy.",
    "by zero|represent|overflow|out of bounds|shift": "WebGPU refuses constants that divide by zero, "
    "overflow, or index past an array's end. Change them.",
    "clamp|smoothstep": "WebGPU refuses constant bounds of which the first is not the lower. Swap them.",
    "constructible|address space|runtime.sized": "WebGPU cannot keep a resource or a pointer in a variable, "
    "an array or a struct. Use the shader parameter itself.",
    "": "The Slang compiler makes code for this that WebGPU does not accept. Write it in another way.",
}


def at_entry(unit: Unit, entry: str, message: str) -> str:
    """A message about a whole shader, at the line of its entry point."""
    return str(Listing(replace(unit, entries=(entry,))).error(message))


def restated(unit: Unit, entry: str, program: Program, target: CompileTarget, complaint: str) -> str:
    """The message for a driver's `complaint`, in which the first ":LINE:COLUMN" is a place in the WGSL."""
    if target == "spirv":
        return at_entry(unit, entry, "The Vulkan driver cannot build this. ONESHADE_VALIDATE=1 may say why.")
    try:
        compile_unit(replace(unit, lines=True), "spirv")  # The gate may know the cause.
        twin = compile_unit(replace(unit, lines=True), target)
    except CompileError as error:
        return str(error)
    words = _QUOTATION.sub("", complaint)
    reason = next(reason for symptom, reason in _REASONS.items() if re.search(symptom, words, re.IGNORECASE))
    listing, line = Listing(unit), re.search(r":(\d+):\d+", complaint)
    places = origins.carry(twin.origins, twin.code, program.code)
    place = line and _blamed(program.code.decode(), int(line[1]) - 1, places, listing)
    return str(listing.error(reason, place)) if place else at_entry(unit, entry, reason)


def _blamed(wgsl: str, index: int, places: tuple[Origin | None, ...], listing: Listing) -> Origin | None:
    """The author's line for one of the WGSL's. For a line of the library, it is the call that leads there."""
    lines = wgsl.split("\n")
    while index < len(lines) and places[index] not in listing.lines:
        callee = "".join(re.findall(r"(?m)^fn (\w+\()", "\n".join(lines[: index + 1]))[-1:])
        calls = (at for at in range(index + 1, len(lines)) if callee and callee in lines[at])
        index = next(calls, len(lines))
    return places[index] if index < len(lines) else None
