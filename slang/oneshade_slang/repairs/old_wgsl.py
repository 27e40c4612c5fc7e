"""Repairs the WGSL and HLSL of Slang 2026.5, which is the newest that slangpy has for macOS 15.

That version has three faults where it flattens a struct of varyings that holds a `Conditional`:

- It moves the plain fields' attributes to the flat copy, so a second entry point with that struct lacks
  them. Each entry point is therefore generated alone, and the modules are joined. WGSL lets two variables
  share a binding, as long as no entry point uses both.
- It leaves `@interpolate` behind on fields that have no location, and a `Conditional`'s only there.
- It copies the absent fields too, which it has not declared.

It also aborts with "unknown stage" on some HLSL of several entry points, so those are generated alone too.
"""

import re
from collections.abc import Collection

from oneshade_slang import stages
from oneshade_slang.binding import Linked
from oneshade_slang.layouts import EntryPoint
from oneshade_slang.program import CompileTarget
from oneshade_slang.wgsl import STRUCT

# Slang numbers all that it declares, as in `color_0` and `_S12`, but for entry points and its own helpers.
_DECLARED = re.compile(r"\b(?:(?:\w+_|_S)\d+|_slang_\w+)\b")
_LEFT_BEHIND = re.compile(r"(@interpolate\([^)]*\))(?=\s+(\w+?)_\d+ :)")
_MEMBER_COPY = re.compile(r"^ *\w+\.((?:\w+_|_S)\d+) = \w+\.\w+;\n", re.MULTILINE)
_LOCATION = re.compile(r"(?<!\) )@location\((\d+)\)")  # With no attribute before it.


def generate_entries_apart(linked: Linked, target: CompileTarget) -> bytes:
    """One module with every entry point."""
    points = linked.layout(target).entry_points()
    names, modules = {entry.name() for entry in points}, []
    for index, entry in enumerate(points):
        module = linked.entry_code(index, target).decode()
        module = _with_interpolation(_without_absent(module), entry) if target == "wgsl" else module
        modules.append(_renumbered(module, index, names) if index else module)
    return "".join(modules).encode()


def _without_absent(module: str) -> str:
    """Drop each copy to a member that no struct has."""
    members = {word for _, body in STRUCT.findall(module) for word in re.findall(r"\w+", body)}
    return _MEMBER_COPY.sub(lambda copy: copy[0] if copy[1] in members else "", module)


def _with_interpolation(module: str, entry: EntryPoint) -> str:
    """Move each `@interpolate` that was left behind to its varying's location."""
    by_name = {name: attribute for attribute, name in _LEFT_BEHIND.findall(module)}
    if not by_name:
        return module
    varyings = stages.located(stages.outputs(entry) if entry.stage() == "vertex" else stages.inputs(entry))
    by_location = {
        str(place): by_name.get(_in_wgsl(each.variable.name()), "") for place, each in varyings.items()
    }
    parameters, _, result = module.partition(f"\nfn {entry.name()}(")[2].partition("\n")[0].partition("->")
    holders = re.findall(r"\w+", result if entry.stage() == "vertex" else parameters)

    def mended(struct: re.Match[str]) -> str:
        if struct[1] not in holders:
            return _LEFT_BEHIND.sub("", struct[0])
        return _LOCATION.sub(lambda place: f"{by_location.get(place[1], '')} {place[0]}".lstrip(), struct[0])

    return STRUCT.sub(mended, module)


def _in_wgsl(name: str) -> str:
    """A field's name as Slang spells it in WGSL, before it adds a number."""
    return re.sub("_+", "_", name).rstrip("_")


def _renumbered(module: str, index: int, entries: Collection[str]) -> str:
    """Give the module's declarations numbers that no other module's reach."""
    return _DECLARED.sub(lambda name: name[0] if name[0] in entries else f"{name[0]}{index:06}", module)
