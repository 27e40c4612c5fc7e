"""Locations, checked against the emitted code of both targets."""

import re
import subprocess

import pytest

from oneshade.device import (
    Attachment,
    ColorTarget,
    Draw,
    Format,
    Gpu,
    RasterPipeline,
    ReadTexture,
    RenderPass,
    Texture,
    Usage,
)
from oneshade_slang import CompileError, Source, Unit, compile_unit, compiler_version

OPTIONAL_FIELDS = Source("""
struct Vertex { float3 position; Conditional<float3, ON> normal; float2 uv0; uint id : SV_VulkanInstanceID; }
struct Varyings
{
    float4 clip : SV_Position;
    Conditional<float3, ON> bent;
    float2 coords;
    nointerpolation uint object;
}
struct Targets { float4 color; Conditional<float4, ON> extra; uint label; }

[shader("vertex")] Varyings place(Vertex v) { return { float4(v.position, 1), v.normal, v.uv0, v.id }; }
[shader("fragment")] Targets paint(Varyings v)
{
    Targets targets;
    targets.color = v.coords.xyxy;
    targets.label = v.object;
    if (let bent = v.bent.get())
        targets.extra.set(bent.xyzz);
    return targets;
}
[shader("fragment")] void nothing() {}
""")


def program(text, target, entries=("vs", "fs")):
    return compile_unit(Unit((Source(text),), entries), target)


def emitted(code, target):
    """Every location that each field name is given."""
    if target == "spirv":
        subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=code, check=True)
        text = subprocess.run(["spirv-dis", "-"], input=code, check=True, capture_output=True).stdout
        pairs = re.findall(r"_([a-z0-9]+) Location (\d+)", text.decode())
    else:
        pairs = [pair[::-1] for pair in re.findall(r"@location\((\d+)\) (\w+)_\d+ ", code.decode())]
    return {name: {int(place) for other, place in pairs if other == name} for name, _ in pairs}


@pytest.mark.parametrize("target", ["spirv", "wgsl"])
@pytest.mark.parametrize("on", [False, True])
def test_present_fields_are_numbered_in_order(target, on):
    flag = Source(f"static const bool ON = {str(on).lower()};")
    result = compile_unit(Unit((flag, OPTIONAL_FIELDS), ("place", "paint", "nothing")), target)
    structs = [["position", "normal", "uv0"], ["bent", "coords", "object"], ["color", "extra", "label"]]
    structs = [[name for name in names if on or name not in ("normal", "bent", "extra")] for names in structs]
    expected = {name: {index} for names in structs for index, name in enumerate(names)}
    if not (on and compiler_version().startswith("2026.5")):  # Its code has no names for Conditionals.
        assert emitted(result.code, target) == expected
    assert result.entries["place"].inputs == {name: index for index, name in enumerate(structs[0])}
    assert [entry.stage for entry in result.entries.values()] == ["vertex", "fragment", "fragment"]


@pytest.mark.parametrize("target", ["spirv", "wgsl"])
def test_inputs_are_numbered_in_order_whatever_their_semantics(target):
    text = """struct V { float4 a : TEXCOORD3; float4 b : POSITION; }
        [shader("vertex")] float4 vs(V v) : SV_Position { return v.a + v.b; }"""
    result = program(text, target, ("vs",))
    assert result.entries["vs"].inputs == {"a": 0, "b": 1}
    assert emitted(result.code, target) == {"a": {0}, "b": {1}}


@pytest.mark.parametrize("taken", ["float2 k : TEXCOORD1", "float3 k : TEXCOORD0", "uint2 k : TEXCOORD0"])
def test_a_varying_that_no_vertex_shader_gives_is_refused(taken):
    text = f"""float4 vs(out float2 uv : TEXCOORD0) : SV_Position {{ uv = 0; return 0; }}
        float fs({taken}) : SV_Target {{ return k.x; }}"""
    with pytest.raises(CompileError, match=r"'k' of 'fs' takes a .* from TEXCOORD"):
        program(text, "spirv")


CONDITIONAL_VARYINGS = Source("""
struct Varyings
{
    float4 clip : SV_Position;
    Conditional<float2, false> absent;
    Conditional<float, true> smooth;
    nointerpolation Conditional<float, true> flat;
    nointerpolation uint whole;
}
[shader("vertex")] Varyings vertex(uint index : SV_VulkanVertexID)
{
    Varyings out;
    out.clip = float4(index == 1 ? 3 : -1, index == 2 ? 3 : -1, 0, 1);
    out.smooth = out.clip.x + 2;
    out.flat = out.clip.x + 6;
    out.whole = 7;
    return out;
}
[shader("fragment")] float4 fragment(Varyings v) : SV_Target
{
    return float4(v.clip.x, v.smooth.get().value, v.flat.get().value, v.whole);
}
""")


@pytest.mark.parametrize("name", ["vulkan", "webgpu", "browser"])
def test_conditional_varyings_keep_their_interpolation(name):
    """In clip space the pixel is at x = 0, and the first vertex, which flat values come from, at -1."""
    with Gpu(name) as gpu:
        code = gpu.compile(Unit((CONDITIONAL_VARYINGS,), ("vertex", "fragment")))
        pipeline = RasterPipeline(code, "vertex", "fragment", targets=(ColorTarget(Format.RGBA32F),))
        pixel = Texture((1, 1), Format.RGBA32F, Usage.ATTACHMENT).level()
        drawing = RenderPass("draw", (Attachment(pixel),), (Draw(pipeline, (), 3),))
        assert gpu.run([drawing, ReadTexture("pixel", pixel)]).arrays["pixel"][0, 0] == pytest.approx(
            [0.5, 2, 5, 7]
        )
