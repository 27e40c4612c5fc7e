"""A material and its shading mode as a forward shader that another engine can draw with."""

import re
from typing import Any

import msgspec

from oneshade.errors import Error, unknown
from oneshade.export.compiling import compiled, numbers_and_tables
from oneshade.images import encode
from oneshade.scene import Material, Shading, values
from oneshade.scene.parameters import Parameter
from oneshade.shading.binding import MaterialInstance, bind
from oneshade.shading.specialization import Specialization, alias, constants, maps_struct, source
from oneshade_slang import Binding, Program, Struct

SUFFIXES = {"spirv": ".spv", "wgsl": ".wgsl", "glsl": ".glsl", "hlsl": ".hlsl", "metal": ".metal"}

_ENTRIES = {"vertex": "vertex_main", "fragment": "fragment_main"}
_VERTEX_FORMATS = {"position": "float32x3", "normal": "float32x3", "tangent": "float32x4", "uv": "float32x4"}
_MOST_LIGHTS = 256  # They fill the 16 KiB that every device allows a uniform buffer.
_FILTERING = ("wrap", "magnify", "minify", "mip")
_TABLES = "tables"


def export(
    material: Material,
    target: str,
    shading: Shading | str | None = None,
    *,
    name: str = "shader",
    data_name: str | None = None,
    lights: int = 8,
    specialize: bool = True,
    backend: str | None = None,
) -> dict[str, bytes]:
    """A forward shader as files by name: its code, any tables, and `NAME.json`, which describes them.

    Without `specialize`, features that are off can be turned on at run time. Only a table needs a device.
    `data_name` takes the place of `name` in the names of the table and the description.
    """
    if target not in SUFFIXES:
        raise unknown("target", target, SUFFIXES)
    bound = bind(material, Shading.of(shading), specialize=specialize)
    if max(bound.needs.uv_sets, default=0) > 1:
        raise Error(
            f"An exported shader has UV sets 0 and 1, but a map reads set {max(bound.needs.uv_sets)}."
        )
    shader = source(__file__, "standalone.slang")
    variant = _specialization(bound, int(values.number("lights", lights, 1, _MOST_LIGHTS)))

    files, stages = {}, {}
    for stage, entry in _ENTRIES.items():
        # A GLSL file holds one stage, which is always called main.
        alone = target == "glsl"
        program = compiled(variant.unit(shader, *([entry] if alone else _ENTRIES.values())), target)
        file = f"{name}{'.' + stage[:4] if alone else ''}{SUFFIXES[target]}"
        files[file], stages[stage] = program.code, {"file": file, "entry": "main" if alone else entry}

    layout = compiled(variant.unit(shader, *_ENTRIES.values()), "spirv")
    numbers, cells = numbers_and_tables(bound, backend)
    bindings = _metal_bindings(program, layout) if target == "metal" else _bindings(program)
    data_name = data_name or name
    if _TABLES in bindings:
        files[f"{data_name}.tables.bin"] = cells
        bindings[_TABLES]["file"] = f"{data_name}.tables.bin"
    bindings["material"]["floats"] = [float(str(number)) for number in numbers.flat]
    for slot, texture in enumerate(bound.textures):
        bindings[f"texture{slot}"] |= {"image": texture.image.name, "srgb": texture.srgb}
        if texture.image.tiles:  # The shader reads them side by side.
            data, suffix = encode(texture.image.pixels)
            file = bindings[f"texture{slot}"]["file"] = f"{data_name}.texture{slot}{suffix}"
            files[file] = data
        bindings[f"sampler{slot}"] |= {key: getattr(texture, key) for key in _FILTERING}

    locations = layout.entries[_ENTRIES["vertex"]].inputs
    reflection = {
        "target": target,
        "material": bound.shader.names[0],
        "brdf": bound.shader.names[1],
        "alpha_mode": bound.alpha_mode,
        "double_sided": bound.double_sided,
        "stages": stages,
        "vertex_inputs": {
            key: {"location": locations[key], "format": f} for key, f in _VERTEX_FORMATS.items()
        },
        "bindings": bindings,
        "parameters": [_parameter(*each) for each in bound.places],
    }
    return files | {f"{data_name}.json": msgspec.json.format(msgspec.json.encode(reflection)) + b"\n"}


def _specialization(bound: MaterialInstance, lights: int) -> Specialization:
    uv_sets, slots = bound.needs.uv_sets, len(bound.textures)
    own = constants(
        NUMBER_ROWS=len(bound.numbers),
        MOST_LIGHTS=lights,
        SECOND_UV_SET=uv_sets.index(1) if 1 in uv_sets else -1,
        MASKED=bound.alpha_mode == "mask",
        BLENDED=bound.alpha_mode == "blend",
        DOUBLE_SIDED=bound.double_sided,
        TRANSMITS=False,
        READS_TILES=any(each.image.tiles for each in bound.textures),
    )
    maps = Specialization(maps_struct(range(slots), slots, loose=True))
    return own + maps + alias("Maps : IMaps", "MaterialMaps") + bound.shader.specialization


def _bindings(program: Program) -> dict[str, dict[str, Any]]:
    return {
        _TABLES if group.name == _TABLES else binding.name: _described(binding, group.index)
        for group in program.groups
        for binding in group.bindings
    }


def _metal_bindings(program: Program, layout: Program) -> dict[str, dict[str, Any]]:
    """The bindings as Metal's code numbers them, with buffers, textures and samplers counted apart."""
    slots = dict(re.findall(r"(\w+?)_\d+ \[\[(?:buffer|texture|sampler)\((\d+)\)", program.code.decode()))
    bindings = {name: each for name, each in _bindings(layout).items() if name in slots}
    if _TABLES in bindings:
        bindings[_TABLES]["kind"] = "argument_buffer"  # It holds one pointer, to the table.
    return {name: each | {"group": 0, "binding": int(slots[name])} for name, each in bindings.items()}


def _described(binding: Binding, group: int) -> dict[str, Any]:
    place = {"kind": binding.kind, "group": group, "binding": binding.index}
    if binding.kind != "uniform" or binding.layout is None:
        return place
    return place | {"size": binding.layout.size, "fields": _fields(binding.layout)}


def _fields(struct: Struct) -> dict[str, Any]:
    return {
        field.name: {"type": field.type_name, "offset": field.offset}
        | ({"count": field.count, "stride": field.stride} if field.count else {})
        | ({"fields": _fields(field.struct)} if field.struct else {})
        for field in struct.fields
    }


def _parameter(parameter: Parameter, place: int) -> dict[str, Any]:
    if parameter.kind == "map":
        return {"name": parameter.name, "texture": f"texture{place}", "sampler": f"sampler{place}"}
    entry = {"name": parameter.name, "offset": 4 * place, "floats": parameter.size}
    if parameter.kind == "table":
        return entry | {"table": parameter.dimensions}
    return entry | {"range": (parameter.low, parameter.high)}
