"""Declares each texture as its binding describes it.

HLSL does not say which textures hold depth, or what format a written one has, and WebGPU must know. Slang
leaves the one as colour. The other gets no format in SPIR-V, and in WGSL one that may not fit its texels.
"""

import re
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from oneshade_slang import spirv as op
from oneshade_slang.program import Binding, CompileTarget, Group, Program
from oneshade_slang.text import split_list
from oneshade_slang.uses import Slot, Uses, spirv_slots

_STORAGE = re.compile(r"(@binding\((\d+)\) @group\((\d+)\) var \w+ : texture_storage_\w+)<.*>")
_ALPHA = re.compile(r"(textureStore\(.*, )1\)\);")  # Of a texel that has none. In SPIR-V it is 0.
_TEXTURE = re.compile(r"(\w+) : texture_(\w+)(<f32>)?")
_READ = re.compile(r"\btexture(Load|Sample|SampleLevel|Gather)\(")

# From the SPIR-V specification.
_MAGIC = b"\x03\x02\x23\x07"
_EXTENDED_FORMATS, _WITHOUT_FORMAT = 49, (55, 56)
_FORMATS = {
    "rgba32float": 1, "rgba16float": 2, "r32float": 3, "rgba8unorm": 4, "rg32float": 6, "rgba32sint": 21,
    "r32sint": 24, "rg32sint": 25, "rgba32uint": 30, "rgba16uint": 31, "r32uint": 33, "rg32uint": 35,
}  # fmt: skip


def with_formats(program: Program, groups: Iterable[Group]) -> Program:
    """The program, with the formats that `groups` have for the storage textures that declare none."""
    formats = {
        (group.name, each.name): each.format for group in groups for each in group.used if each.any_format
    }

    def changed(group: Group) -> Group:
        bindings = (replace(b, format=formats.get((group.name, b.name), b.format)) for b in group.bindings)
        return replace(group, bindings=tuple(bindings))

    groups = tuple(map(changed, program.groups))
    code = declare_textures(program.code, "spirv" if program.code.startswith(_MAGIC) else "wgsl", groups)
    return replace(program, code=code, groups=groups)


def declare_textures(code: bytes, target: CompileTarget, groups: Iterable[Group]) -> bytes:
    used = {(group.index, binding.index): binding for group in groups for binding in group.used}
    stored = {slot: binding for slot, binding in used.items() if binding.kind == "storage_texture"}
    depths = {slot for slot, binding in used.items() if binding.kind == "depth_texture"}
    if target == "spirv" and stored:
        return _with_image_formats(op.Module(code), stored)
    if target != "wgsl":
        return code

    def declared(found: re.Match[str]) -> str:
        binding = stored.get((int(found[3]), int(found[2])))
        return f"{found[1]}<{binding.format}, {binding.access}>" if binding else found[0]

    wgsl = _ALPHA.sub(r"\g<1>0));", _STORAGE.sub(declared, code.decode()))
    return (_with_depth_textures(wgsl, depths) if depths else wgsl).encode()


def _with_depth_textures(wgsl: str, slots: set[Slot]) -> str:
    """WGSL's give one number where colour gives four, take a whole level, and gather no chosen channel."""
    uses = Uses(wgsl.encode(), "wgsl")
    colored = {
        name: bool(texel) for name, _, texel in _TEXTURE.findall(wgsl) if uses.slots_of([name]) & slots
    }
    for call in reversed(list(_READ.finditer(wgsl))):
        arguments, rest = split_list(wgsl[call.end() :])
        if call[1] == "Gather" and arguments[1].strip("()") in colored:
            del arguments[0]
        if (name := arguments[0].strip("()")) not in colored:
            continue
        if call[1] == "SampleLevel":
            level = 4 if re.search(rf"\b{name} : \w+_array", wgsl) else 3
            arguments[level] = f"i32(round(f32({arguments[level]})))"
        read = f"{call[0]}{', '.join(arguments)})"
        widened = colored[name] and call[1] != "Gather"
        wgsl = wgsl[: call.start()] + (f"vec4<f32>({read}, 0, 0, 1)" if widened else read) + rest
    return _TEXTURE.sub(lambda t: f"{t[1]} : texture_depth_{t[2]}" if colored.get(t[1]) else t[0], wgsl)


def _with_image_formats(module: op.Module, stored: Mapping[Slot, Binding]) -> bytes:
    """Slang never passes a storage image to a function, so only its variable and loads name its type."""
    slots, loaded = spirv_slots(module), {}
    types = module.types()
    for variable in module.find(op.VARIABLE):
        if binding := stored.get(slots.get(variable[2], (-1, -1))):
            *image, format_ = types[types[variable[1]][3]][2:]
            format_ = _FORMATS.get(binding.format or "", format_)
            loaded[variable[2]] = module.type(op.TYPE_IMAGE, *image, format_)
            variable[1] = module.type(op.TYPE_POINTER, variable[3], loaded[variable[2]])
            module.head.remove(variable)
            module.head.append(variable)
    module.head = [each for each in module.head if each[0] != op.CAPABILITY or each[1] not in _WITHOUT_FORMAT]
    if any(str(binding.format).startswith("rg32") for binding in stored.values()):
        module.head.insert(0, [op.CAPABILITY, _EXTENDED_FORMATS])
    for function in module.functions.values():
        for load in (each for each in function if each[0] == op.LOAD):
            load[1] = loaded.get(load[3], load[1])
    return bytes(module)
