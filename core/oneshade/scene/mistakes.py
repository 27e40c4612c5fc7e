"""Mistakes in a plugin's Slang that would otherwise show in generated code, told at the author's line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Protocol

from msgspec.structs import replace

import oneshade_slang as slang
from oneshade.errors import ShaderError
from oneshade.hooks import SlangType
from oneshade.scene.parameters import TABLE_DIMENSIONS, fields_of

_UNMET = re.compile(r"type argument '(\w+)' does not conform to the required interface '(\w+)'")
_RESOURCE = re.compile("Texture|Sampler|Buffer")
_USE_A_TABLE = "Write a field `Table2D {0};` and `{0}.sample(uv)`, and give it an array or an image."


class Declared(Protocol):
    """What a `Model` declares, before it is known to be sound."""

    @property
    def kind(self) -> str: ...
    @property
    def type(self) -> SlangType: ...
    @property
    def slang_type(self) -> str: ...
    @property
    def modules(self) -> Sequence[slang.Source]: ...
    @property
    def parts(self) -> Iterable[SlangType]: ...


def mistake(model: Declared, text: str, name: str | None = None) -> ShaderError:
    """An error at the declaration of a field or a global called `name`, or else at that of the struct."""
    struct = model.type.struct_name
    found = (name and _declaration(model.modules, struct, name)) or _struct(model.modules, struct)
    return _error(model, text, found)


def not_compiled(model: Declared, error: slang.CompileError) -> ShaderError:
    """The compiler's complaint, restated if it is about the struct's name and not its source."""
    for part in model.parts if str(error).startswith("<type ") else ():
        if f"undefined identifier '{part.struct_name}'" in str(error):
            names = [name for each in part.modules() for name in re.findall(r"\bstruct\s+(\w+)", each.code)]
            advice = f'Rename its struct, or give struct="{names[-1]}".' if names else "Declare one."
            text = f"'{part.name}' has no struct {part.struct_name}. {advice}"
            return _error(model, text, _struct(part.modules(), names[-1]) if names else None)
        if (unmet := _UNMET.search(str(error))) and unmet[1] == part.struct_name:
            return _error(model, _unmet(unmet[1], unmet[2]), _struct(part.modules(), unmet[1]))
    return ShaderError(f"The {model.kind} '{model.type.name}' does not compile.\n{error}")


def check_declarations(model: Declared, struct: slang.Struct) -> None:
    """Refuse what nothing would give a value: globals, and resources outside a pass."""
    for name in struct.globals:
        if found := _declaration(model.modules, None, name):
            advice = (
                _USE_A_TABLE.format(name)
                if _RESOURCE.search(_line(*found)[1].partition(name)[0])
                else "Make it `static const`, or a field of the struct with [Param(default, low, high)]."
            )
            raise _error(model, f"'{name}' is a global, which nothing sets. {advice}", found)
    for path, field in fields_of(struct):
        if field.type_name in (*TABLE_DIMENSIONS, "MapImage") and field.count is not None:
            what = "tables" if field.type_name in TABLE_DIMENSIONS else "images"
            raise mistake(model, f"'{path}' is an array of {what}. Give each its own field.", field.name)
        is_resource = field.type_name in ("Image", "IdImage") or (
            not field.struct and _RESOURCE.search(field.type_name)
        )
        if is_resource and model.kind != "pass":
            text = f"'{path}' has the type {field.type_name}, which a {model.kind} cannot hold."
            raise mistake(model, f"{text} {_USE_A_TABLE.format(field.name)}", field.name)


def check_outputs(model: Declared, outputs: Iterable[str]) -> None:
    """Refuse a material that has no method for one of its own outputs."""
    for name in outputs:
        if any(re.search(rf"\bfloat4\s+{re.escape(name)}\s*\(", each.code) for each in model.modules):
            continue  # The usual case, which needs no compiler.
        call = f"float4 call({model.type.struct_name} m, oneshade::Surface s) {{ return m.{name}(s); }}"
        probe = f"\nstruct OneshadeOutput {{ uint unused; {call} }};"
        probed = [replace(each, text=each.text + probe) for each in model.modules]
        if not _compiles("OneshadeOutput", *probed or [slang.Source(probe)]):
            raise mistake(model, f"The output '{name}' needs a method `float4 {name}(Surface s)`.")


def implements(model: Declared, *interfaces: str) -> bool:
    """Whether a model is the first of `interfaces`. The others are known to imply that one."""
    found = _struct(model.modules, model.type.struct_name)
    if not found or {*re.findall(r"\w+", found[0].code[found[1] :].partition("{")[0])} & {*interfaces}:
        return True  # The usual cases, which need no compiler.
    probe = slang.Source(f"struct OneshadeImplements<T : {interfaces[0]}> {{ uint unused; }};")
    return _compiles(f"OneshadeImplements<{model.slang_type}>", *model.modules, probe)


def _compiles(struct: str, *modules: slang.Source) -> bool:
    try:
        slang.reflect(struct, modules)
    except slang.CompileError:
        return False
    return True


def require(model: Declared, *interfaces: str, why: str = "") -> None:
    """Refuse a model that is not the first of `interfaces`, and advise the last."""
    if not implements(model, *interfaces):
        raise mistake(model, f"{why}{_unmet(model.type.struct_name, interfaces[-1])}")


def _unmet(struct: str, interface: str) -> str:
    return f"{struct} must be an {interface}. Name that after it, as in `struct {struct} : {interface}`."


def _error(model: Declared, text: str, found: tuple[slang.Source, int] | None) -> ShaderError:
    (file, line), excerpt = model.type.origin, ""
    if found:
        file, (line, excerpt) = found[0].file, _line(*found)
    place = f"{file}:{line}: error: {text}\n    {excerpt}".rstrip()
    return ShaderError(f"The {model.kind} '{model.type.name}' has a mistake.\n{place}")


def _line(source: slang.Source, offset: int) -> tuple[int, str]:
    """The number and the text of the line that holds a character."""
    index = source.text.count("\n", 0, offset)
    return source.line + index, source.text.split("\n")[index].strip()


def _struct(modules: Iterable[slang.Source], name: str) -> tuple[slang.Source, int] | None:
    for module in modules:
        if found := re.search(rf"\bstruct\s+{re.escape(name)}\b", module.code):
            return module, found.start()
    return None


def _declaration(
    modules: Iterable[slang.Source], struct: str | None, name: str
) -> tuple[slang.Source, int] | None:
    """Where a field is declared, in `struct` if it is there. With no struct, where a global is."""
    pattern = re.compile(rf"(?<=[\w>,])\s+({re.escape(name)})\s*[\[;,=:{{]")
    places: list[tuple[bool, int, slang.Source, int]] = []
    for module in modules:
        code, own = module.code, _struct([module], struct or "")
        for found in pattern.finditer(code):
            depth = code.count("{", 0, found.start()) - code.count("}", 0, found.start())
            if depth == (1 if struct else 0):
                places.append((not own or found.start() < own[1], len(places), module, found.start(1)))
    return min(places)[2:] if places else None
