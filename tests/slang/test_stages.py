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


@pytest.mark.parametrize(("target", "expected"), [("spirv", {"a": 0, "b": 1}), ("wgsl", {"a": 3, "b": 0})])
def test_inputs_are_those_of_the_target_when_semantics_move_them(target, expected):
    text = """struct V { float4 a : TEXCOORD3; float4 b : POSITION; }
        [shader("vertex")] float4 vs(V v) : SV_Position { return v.a + v.b; }"""
    result = program(text, target, ("vs",))
    assert result.entries["vs"].inputs == expected
    assert emitted(result.code, target) == {name: {place} for name, place in expected.items()}


@pytest.mark.parametrize(
    ("varyings", "targets", "message"),
    [
        ("Conditional<float, false> a : A; float k : K;", "float4 c;", "varying 'k' to location 1"),
        ("float k; Inner inner;", "float4 c;", "'inner' of 'vs' is a struct within a struct"),
        ("float k;", "float4 c : SV_Target1; float4 d : SV_Target0;", "'c' of 'fs' is SV_Target1"),
    ],
)
def test_what_the_targets_would_disagree_on_is_refused(varyings, targets, message):
    text = f"""struct Inner {{ float x; }}
        struct V {{ float4 p : SV_Position; {varyings} }}
        struct T {{ {targets} }}
        [shader("vertex")] V vs() {{ V v; v.k = 1; return v; }}
        [shader("fragment")] T fs(V v) {{ T t; t.c = v.k; return t; }}"""
    with pytest.raises(CompileError, match=message):
        program(text, "wgsl")


@pytest.mark.parametrize(
    ("parameter", "message"), [("out float2 x", "is `out`"), ("uniform uint x", "uniform")]
)
def test_parameters_that_are_not_portable_are_refused(parameter, message):
    with pytest.raises(CompileError, match=f"'x' of 'vs' .*{message}"):
        program(f'[shader("vertex")] float4 vs({parameter}) : SV_Position {{ return 0; }}', "spirv", ("vs",))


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
