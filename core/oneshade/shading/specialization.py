"""All the Slang that Python writes: definitions of the constants and types that shaders declare `extern`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from oneshade.plumbing.sources import source as source
from oneshade_slang import Source
from oneshade_slang import Specialization as Specialization
from oneshade_slang import constant as constant
from oneshade_slang import constants as constants


def alias(
    declaration: str, struct: str, modules: Iterable[Source] = (), imports: Iterable[str] = ()
) -> Specialization:
    """Define an `extern struct`: `alias("Tonemap : ITonemap", "TonemapAces", modules)`.

    `imports` names the modules that declare the interface or the struct, where `oneshade` does not.
    """
    header = "".join(f"import {module};\n" for module in imports)
    return Specialization(f"{header}export struct {declaration} = {struct};\n", tuple(modules))


def loader(name: str, interface: str, types: dict[str, str], signature: str, lines: Iterable[str]) -> str:
    """A struct whose static method `load` is a list of assignments."""
    aliases = "".join(f"    typealias {alias} = {struct};\n" for alias, struct in types.items())
    body = "".join(f"        {line};\n" for line in lines)
    return f"struct {name} : {interface}\n{{\n{aliases}    static {signature}\n    {{\n{body}    }}\n}};\n"


def maps_struct(
    samplers: Sequence[int],
    own: int,
    *,
    flat: Iterable[int] = (),
    normals: Iterable[int] = (),
    weighted: Iterable[int] = (),
    loose: bool = False,
) -> str:
    """`MaterialMaps`, an `IMaps` whose slot N is filtered by `samplers[N]`.

    The first `own` slots have a texture each, and the rest are the layers of `pooled`. The `flat` ones
    read no mips. With `loose`, textures and samplers are globals instead of fields.
    """
    fields = [f"Texture2D texture{slot}" for slot in range(min(own, len(samplers)))]
    fields += ["Texture2DArray pooled"] * (len(samplers) > own)
    fields += [f"SamplerState sampler{index}" for index in sorted(set(samplers))]
    images = [
        (f"texture{slot}", f"sampler{index}, uv")
        if slot < own
        else ("pooled", f"sampler{index}, float3(uv, {slot - own})")
        for slot, index in enumerate(samplers)
    ]

    def by_slot(signature: str, result: str, otherwise: str) -> str:
        cases = "".join(f" if (slot == {n}) return {result.format(*each)};" for n, each in enumerate(images))
        return f"{signature} {{{cases} return {otherwise}; }}"

    def among(slots: Iterable[int]) -> str:
        return " || ".join(f"slot == {slot}" for slot in slots) or "false"

    methods = [
        by_slot("float4 sample(int slot, float2 uv)", "{}.Sample({})", "float4(1)"),
        by_slot(
            "float4 sample_level(int slot, float2 uv, float level)", "{}.SampleLevel({}, level)", "float4(1)"
        ),
        by_slot("float2 size(int slot)", "size_of({})", "float2(1)"),
        f"static bool has_mips(int slot) {{ return !({among(flat)}); }}",
        f"static bool has_normals(int slot) {{ return {among(normals)}; }}",
        f"static bool is_weighted(int slot) {{ return {among(weighted)}; }}",
    ]
    declared = "".join(f"    {field};\n" for field in fields)
    before, within = (declared, "") if loose else ("", declared)
    body = "".join(f"    {method}\n" for method in methods)
    return f"import oneshade.scene.filtering;\n{before}struct MaterialMaps : IMaps\n{{\n{within}{body}}};\n"


def own_method(name: str, method: str, materials: Iterable[str]) -> Specialization:
    """An `IOwnMethod` that calls `method` on a material of one of these types."""
    calls = "".join(f" if (let own = material as {each}) return own.{method}(s);" for each in materials)
    call = f"static float4 call<M : IMaterial>(M material, Surface s) {{{calls} return float4(0); }}"
    return Specialization(f"struct {name} : IOwnMethod {{ {call} }};\n")


def shielded(struct: str, paths: Iterable[str]) -> Specialization:
    """Make a pass an `IShielded`, whose zero goes to the fields at `paths`."""
    body = "".join(f" {path} += zero;" for path in paths)
    return Specialization(
        f"extension {struct} : IShielded {{ [mutating] void add_zero(int zero) {{{body} }} }};\n"
    )
