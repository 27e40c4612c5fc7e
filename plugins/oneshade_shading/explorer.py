"""Reads the `.brdf` files of Disney's BRDF Explorer, which list parameters and then give a GLSL function.

Slang reads that GLSL as the body of a struct, beside the library's `glsl` module. Every line keeps its
number, so that errors are told at their place in the file.
"""

import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from oneshade import inputs
from oneshade.errors import Error
from oneshade.hooks import PluginImporterType, ShadingType, hookimpl

_FORMS = {"float": "float NAME LOW HIGH DEFAULT", "bool": "bool NAME 0|1", "color": "color NAME R G B"}
_DIRECTIVE = re.compile(r"#(define|undef|if|ifdef|ifndef|elif|else|endif)\b")
_NOT_CODE = re.compile(r"//[^\n]*|/\*.*?\*/|^[ \t]*#[^\n]*", re.DOTALL | re.MULTILINE)
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)

_HEAD = "import oneshade.glsl; namespace glsl {{ struct {struct}Body {{ "
_TAIL = """ }}; }}
struct {struct}Parameters {{ {fields} }};
struct {struct} : IBrdf
{{
    {struct}Parameters parameters;

    float3 eval(Surface s, float3 v, float3 l)
    {{
        glsl::{struct}Body body;
        {start}
        return glsl::shown(body.BRDF(l, v, float3(0, 0, 1), float3(1, 0, 0), float3(0, 1, 0))) * l.z;
    }}
}};
"""


class _Parameter(NamedTuple):
    """A parameter as the GLSL sees it, as the mode declares it, and how the one gets the other's value."""

    uniform: str
    field: str
    assignment: str


@hookimpl
def oneshade_plugin_importers() -> list[PluginImporterType]:
    summary = "A BRDF Explorer file, as a shading mode."
    return [PluginImporterType("brdf", (".brdf",), _load, summary, replaces=True)]


def _load(path: Path, **_options: object) -> list[ShadingType]:
    """The file as a shading mode, which is named after it."""
    text = inputs.read(path, "BRDF").decode("utf-8-sig", errors="replace")
    lines, parameters = [], []
    for number, (section, line) in enumerate(_sections(text), 1):
        if section == "parameters":
            parameters.append(_parameter(line, f"{path}:{number}"))
        lines.append(line if section == "shader" else "")
    body, initializers = _as_members("\n".join(lines))
    if not re.search(r"\bBRDF\s*\(", body):
        raise Error(
            f"{path} is not a BRDF Explorer file. It needs a function `vec3 BRDF(vec3 L, vec3 V, vec3 N, "
            "vec3 X, vec3 Y)` between the lines `::begin shader` and `::end shader`."
        )
    struct = f"Explorer_{zlib.crc32(path.name.encode(errors='replace')):x}"  # Shaders get published.
    uniforms = " ".join(each.uniform for each in parameters)
    fields = " ".join(each.field for each in parameters)
    start = " ".join([*(each.assignment for each in parameters), *initializers])
    source = (_HEAD.format(struct=struct) + uniforms + body) + _TAIL.format(
        struct=struct, fields=fields, start=start
    )
    return [
        ShadingType(path.stem, source, struct=struct, summary=f"From {path.name}.", origin=(str(path), 1))
    ]


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """Each line, after the name of its section. Comments, blank lines and section marks are in none."""
    section = ""
    for line in re.split(r"\r\n|\r|\n", text):
        first, *rest = line.split() or ["#"]
        if first in ("::begin", "::end"):
            section = " ".join(rest[:1]) if first == "::begin" else ""
        is_comment = first.startswith(("#", "//")) and not (section == "shader" and _DIRECTIVE.match(first))
        yield "" if is_comment or first.startswith("::") else section, line


def _parameter(line: str, place: str) -> _Parameter:
    uncommented: str = re.sub("(#|//).*", "", line)
    kind, name, *words = [*uncommented.split(), ""]
    try:
        numbers = [float(word) for word in words[: 1 if kind == "bool" else 3]]
    except ValueError:
        numbers = []
    count = len(_FORMS.get(kind, "").split()) - 2
    if len(numbers) != count or not _NAME.fullmatch(name) or not all(map(math.isfinite, numbers)):
        forms = _FORMS.get(kind) or "` or `".join(_FORMS.values())
        raise Error(f"{place}: error: A parameter is written as `{forms}`.\n    {line.strip()}")
    copy = f"body.{name} = parameters.{name}"
    if kind == "bool":
        field = f"[Param({int(numbers[0] != 0)}, 0, 1)] [Feature] float {name};"
        return _Parameter(f"bool {name};", field, f"{copy} > 0.5;")
    if kind == "color":
        brightness = "[Unbounded]" if max(numbers) > 1 else ""
        field = f"[Color({', '.join(map(str, numbers))})] {brightness} float3 {name};"
        return _Parameter(f"vec3 {name};", field, f"{copy};")
    # BRDF Explorer allows a default outside the slider's range.
    field = f"[Param({numbers[2]}, {min(numbers)}, {max(numbers)})] float {name};"
    return _Parameter(f"float {name};", field, f"{copy};")


def _as_members(glsl: str) -> tuple[str, list[str]]:
    """Global declarations as the members of a struct, and the calls that initialise its variables."""
    code = _NOT_CODE.sub(lambda found: re.sub(".", " ", found[0]), glsl)
    pieces, initializers, done = [], [], 0
    for start, end in _declarations(code):
        declared, written = code[start:end], glsl[start:end]
        if declared.startswith("const"):
            written = f"static {written}"
        elif re.fullmatch(r"[^={]*\)\s*;|precision\b.*", declared, re.DOTALL):  # Slang needs no prototypes.
            written = "\n" * written.count("\n")
        elif re.match(r"[^={]*\)\s*\{", declared):
            written = f"[mutating] {written}"  # It may set a global.
        elif variables := re.fullmatch(r"(\w+)\s+(\w+\s*[=,][^{]*);", declared):
            # A field's own initial value cannot read the parameters.
            names = re.findall(r"(?:^|,)\s*(\w+)", _without_brackets(variables[2]))
            method, assignments = f"start{start}", written[len(variables[1]) :]
            written = f"{variables[1]} {', '.join(names)}; [mutating] void {method}() {{ {assignments} }}"
            initializers.append(f"body.{method}();")
        pieces += [glsl[done:start], written]
        done = end
    return "".join(pieces) + glsl[done:] + "\n", initializers


def _declarations(code: str) -> Iterator[tuple[int, int]]:
    """Where each global declaration starts and ends."""
    start, depth = 0, 0
    for mark in re.finditer(r"[{};]", code):
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        if depth == 0:
            yield mark.end() - len(code[start : mark.end()].lstrip()), mark.end()
            start = mark.end()


def _without_brackets(code: str) -> str:
    while (shorter := re.sub(r"\([^()]*\)", "", code)) != code:
        code = shorter
    return code
