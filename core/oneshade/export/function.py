"""A BRDF as one self-contained function and its struct of parameters, for another engine's shaders."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from oneshade.errors import Error, unknown, warn
from oneshade.export.compiling import compiled, numbers_and_tables
from oneshade.export.declarations import declarations, prefixed, used_by, with_names
from oneshade.export.languages import LANGUAGES, RESERVED, Language
from oneshade.scene import Material, Shading, Texture
from oneshade.scene.models import coverage_model
from oneshade.scene.parameters import Parameter, fields_of
from oneshade.scene.texture import linear_values
from oneshade.shading.albedo import shapes_albedo
from oneshade.shading.binding import MaterialInstance, bind
from oneshade.shading.exported import ENTRY, FUNCTION, Argument, exported_brdf
from oneshade.shading.specialization import constant, constants, source
from oneshade.shading.tables import CELL_BYTES
from oneshade_slang import CompileTarget, Unit, reflect

PREFIX = "osh_"

_PREFIX = re.compile(r"(?!gl_|.*__)[A-Za-z]\w*", re.ASCII)
_PUBLIC = ("Parameters", "defaults", "brdf", "tables")
# What Slang calls the function, the texture, and the struct in which Metal hands the texture down.
_FUNCTION, _TABLES, _CONTEXT = f"{FUNCTION}_0", "exported_tables_0", "KernelContext_0"
_FILLER = Argument("unused", 0, (0.0,), "A struct cannot be empty.")
_VARIABLE = re.compile(r"(?!struct |const ).*;", re.DOTALL)


def export_function(
    material: Material,
    language: str,
    shading: Shading | str | None = None,
    *,
    name: str = "brdf",
    prefix: str = PREFIX,
    specialize: bool = True,
    backend: str | None = None,
) -> dict[str, bytes]:
    """A BRDF function as files by name: its code, and the texels of any tables. Each map is a parameter.

    Every name that the code declares starts with `prefix`. Without `specialize`, features that are off are
    parameters too. Only a table needs a device.
    """
    if language not in LANGUAGES:
        raise unknown("language for a function", language, LANGUAGES)
    if not _PREFIX.fullmatch(prefix):
        raise Error(
            f"The prefix {prefix!r} must be a letter and then letters, digits or single underscores, as in "
            f"'{PREFIX}'. GLSL keeps 'gl_' for itself."
        )
    spelling = LANGUAGES[language]
    bound = bind(material, Shading.of(shading), specialize=specialize)
    if bound.has_images:
        raise Error(
            "A function samples no maps, so it cannot hold a MapImage, a border or UDIM tiles. "
            "Export a whole shader."
        )
    if not bound.physical:
        warn("The mode is stylised, and a function holds only its `eval`. A whole shader has its look.")
    numbers, cells = numbers_and_tables(bound, backend)
    maps = _map_arguments(bound)
    if maps:
        fields = "".join(f"\n  {each.name}: {each.remark}" for each in maps)
        warn(f"A function samples no maps. Your shader must set these fields, which start as means:{fields}")
    arguments = _arguments(bound, material) + maps
    variant = constants(NUMBER_ROWS=len(numbers), HAS_TABLES=bool(bound.tables), TRANSMITS=False)
    variant += constants(ATTRIBUTE_NUMBERS=max(sum(each.size for each in bound.needs.attributes), 1))
    variant += constants(MAP_SLOTS=max(len(maps), 1))
    variant += bound.shader.specialization
    unit = variant.unit(source(__file__, "function.slang"), ENTRY, also=exported_brdf(arguments, numbers))

    _refuse_variables(unit)
    declared = spelling.rewrite(_declarations(unit, spelling.target))
    has_tables = any(_TABLES in text for text in declared.values())
    if _TABLES in declared:
        declared[_TABLES] = spelling.tables.format(name=_TABLES)
    parts = [*declared.values(), *_interface(spelling, arguments, prefix, _CONTEXT in declared)]
    code = "\n\n".join(filter(None, [spelling.header, *parts]))
    renamed = prefixed(declared, prefix, {prefix + each for each in _PUBLIC}) | {_TABLES: f"{prefix}tables"}

    row_bytes = CELL_BYTES * constant("ARRAY_WIDTH")
    rows = math.ceil(len(cells) / row_bytes) if has_tables else 0
    heading = _heading(bound, prefix, maps, rows)
    files = {f"{name}.{language}": f"{heading}\n{with_names(code, renamed)}\n".encode()}
    return files | ({f"{name}.{language}.tables.bin": cells.ljust(rows * row_bytes, b"\0")} if rows else {})


def _arguments(bound: MaterialInstance, material: Material) -> list[Argument]:
    """The numbers that an engine may set. Those that a table was made from stay as they are."""
    own, arguments = material.model.own_parameters, []
    for parameter, place in bound.places:
        baked = bound.tables and shapes_albedo(parameter)
        if baked or not parameter.numeric or parameter in coverage_model().own_parameters:
            continue
        clashes = parameter not in own and parameter.name in material.model.parameters
        name, remark = "mode_" * clashes + parameter.name, f"From {parameter.low:g} to {parameter.high:g}."
        if "Cosine" in parameter.marks:
            name, remark = f"{name}_cosine", f"Of an angle in degrees. {remark}"
        default = tuple(float(str(number)) for number in bound.numbers.flat[place : place + parameter.size])
        arguments.append(Argument(name + "_" * (name in RESERVED), place, default, remark))
    return arguments + (_point_arguments(bound) if bound.procedural else [])


def _map_arguments(bound: MaterialInstance) -> list[Argument]:
    """A texel for each slot, named after the first map that reads it. By default it is the image's mean."""
    arguments: list[Argument] = []
    for slot, texture in enumerate(bound.textures):
        maps = [each for each, place in bound.places if each.kind == "map" and place == slot]
        mean = linear_values(texture.image, bool(texture.srgb)).mean((0, 1), np.float64)
        places = tuple(f"texels[{slot}].{axis}" for axis in "xyzw")
        is_taken = maps[0].name in RESERVED or any(each.name == maps[0].name for each in arguments)
        name = f"{maps[0].name}{slot}" if is_taken else maps[0].name
        arguments.append(Argument(name, places, tuple(mean.round(6).tolist()), _described(texture, maps)))
    return arguments


def _described(texture: Texture, maps: Sequence[Parameter]) -> str:
    is_srgb = texture.srgb and texture.image.pixels.dtype.kind == "u"
    image = f"The image {texture.image.name!a}" if texture.image.name else "An image"
    uses = " and ".join(dict.fromkeys(each.name for each in maps))
    return f"{image}, which is {'sRGB' if is_srgb else 'linear'}, for {uses}."


def _point_arguments(bound: MaterialInstance) -> list[Argument]:
    """What a procedural model reads of the point that it shades. By default that is as `osh.brdf` has it."""
    arguments, start = [], 0
    for path, field in fields_of(reflect("Point")):
        if field.scalar:
            default = (0.0, 0.0, 1.0) if path in ("normal", "to_eye") else (0.0,) * math.prod(field.shape)
            places = tuple(f"shaded.{path}.{axis}" for axis in "xyzw"[: len(default)])
            name = "point_" + path.replace(".", "_")
            arguments.append(Argument(name, places, default, "Of the shaded point."))
    for name, size, otherwise in bound.needs.attributes:
        places = tuple(f"attributes[{start + index}]" for index in range(size))
        word = re.sub(r"[^A-Za-z0-9]+", "_", f"mesh_{name}")
        arguments.append(Argument(word, places, (otherwise,) * size, "The mesh's attribute."))
        start += size
    return arguments


def _declarations(unit: Unit, target: CompileTarget) -> dict[str, str]:
    return used_by(_FUNCTION, declarations(compiled(unit, target).code.decode()))


def _refuse_variables(unit: Unit) -> None:
    """Refuse a model with global variables, which no entry point would set. GLSL shows them plainly."""
    for name, text in _declarations(unit, "glsl").items():
        if name != _TABLES and _VARIABLE.fullmatch(text):
            raise Error(
                f"The model uses the global variable '{name.rpartition('_')[0]}', so it cannot be "
                "a function by itself. Make that `static const`, or a field."
            )


def _interface(spelling: Language, arguments: Sequence[Argument], prefix: str, context: bool) -> list[str]:
    """The struct of parameters, its defaults, and the function that engines call."""

    def typed(type_: str, name: str) -> str:
        return spelling.typed.format(type=type_, name=name)

    def function(type_: str, name: str, parameters: Iterable[str], lines: Iterable[str]) -> str:
        signature = spelling.function.format(type=type_, name=prefix + name, parameters=", ".join(parameters))
        return "\n".join([signature, "{", *(f"    {line}" for line in lines), "}"])

    struct, vector = f"{prefix}Parameters", spelling.types[2]
    fields, defaults = [], [spelling.local.format(type=struct, name="p")]
    # Terms that share a parameter's name share its value.
    distinct = {each.name: each for each in arguments or [_FILLER]}
    for name, _, default, remark in distinct.values():
        type_ = spelling.types[len(default) - 1]
        fields.append(f"    {typed(type_, name)}{spelling.field_end}  // {remark}")
        numbers = ", ".join(map(repr, default))
        defaults.append(f"p.{name} = {f'{type_}({numbers})' if len(default) > 1 else numbers};")

    parameters = [typed(struct, "p"), typed(vector, "v"), typed(vector, "l")]
    passed, lines = [*(f"p.{each.name}" for each in arguments), "v", "l"], []
    if context:  # Metal has no global textures.
        parameters.append(spelling.tables.format(name="tables"))
        passed.append("&context")
        lines.append(f"{_CONTEXT} context = {{ tables }};")
    return [
        "\n".join([f"struct {struct}", "{", *fields, "};"]),
        function(struct, "defaults", (), [*defaults, "return p;"]),
        function(vector, "brdf", parameters, [*lines, f"return {_FUNCTION}({', '.join(passed)});"]),
    ]


def _heading(bound: MaterialInstance, prefix: str, maps: Sequence[Argument], table_rows: int) -> str:
    lines = [
        f"{', shaded by '.join(bound.shader.names)}. Written by `oneshade compile --function`.",
        "",
        f"{prefix}brdf(p, v, l), at the end of this file, gives the BRDF times l.z, as linear RGB.",
        "v and l are unit vectors to the eye and the light, in a frame whose normal is +z and tangent +x.",
        f"{prefix}defaults() gives a p with the material's values, and you may change its fields.",
    ]
    if maps:
        lines.append("You must sample these maps, and set their fields to the texels as linear RGBA:")
        lines += [f"  p.{each.name}: {each.remark}" for each in maps]
    if table_rows:
        size = f"{constant('ARRAY_WIDTH')} by {table_rows}"
        lines.append(f"It reads the .tables.bin file, as a texture of {size} RGBA32UI texels.")
    return "".join(f"// {line}".rstrip() + "\n" for line in lines)
