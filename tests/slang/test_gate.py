"""What core WebGPU lacks is refused alike for both targets, at the line that ends in `// here`."""

import re

import pytest

from oneshade_slang import CompileError, Source, Unit, compile_unit, compiler_version, gate
from oneshade_slang.messages import Reply, Request

KERNEL = """RWStructuredBuffer<float> data;
float unreached(double wide) {{ return WaveActiveMax(float(wide)); }}
{before}
[shader("compute")] [numthreads(1, 1, 1)] void run(uint thread : SV_DispatchThreadID) {{
    data[0] = 1;  // A double, or a WaveActiveSum, in a comment.
    {body}
}}"""
HERE = "  // here\n"
OLD = compiler_version().startswith("2026.5")  # It gives a line for more of its failures.

# The words of the message, what comes before the entry point, and its body.
REFUSED = {
    "wave": ("'WaveActiveSum' needs subgroups", "", "data[1] = WaveActiveSum(data[2]);" + HERE),
    "lane": ("'WaveGetLaneIndex' needs subgroups", "", "data[1] = WaveGetLaneIndex();" + HERE),
    "double": (
        "'double' needs 64-bit floats.*Use float",
        "float third(float x) {\n return float(double(x) / 3);" + HERE + "}",
        "data[1] = third(data[2]);",
    ),
    "alias": (
        "needs 64-bit floats",
        "typealias Real = double;",
        "data[1] = float(Real(data[2]) / 3);" + HERE,
    ),
    "int64": ("'uint64_t' needs 64-bit integers", "", "data[1] = (uint64_t(thread) << 40) >> 39;" + HERE),
    "int16": ("'int16_t' needs 8-bit or 16-bit", "", "data[1] = int16_t(thread) + int16_t(9);" + HERE),
    "int8": ("'uint8_t4' needs 8-bit or 16-bit", "", "data[1] = (uint8_t4(thread) * uint8_t4(9)).y;" + HERE),
    "buffer": ("'longs' holds uint64_t", "StructuredBuffer<uint64_t> longs;" + HERE, "data[1] = longs[0];"),
    "long statement": ("'WaveActiveMin'", "", "data[1] = 2\n * WaveActiveMin(data[2]);" + HERE),
    "pointer": ("needs pointers", "uniform float* address;", "data[1] = address[2];" + HERE),
    "address": (
        "needs pointers",
        "groupshared int g[2];",
        "let p = __getAddress(g[0]); data[1] = p[1];" + HERE,
    ),
    "handle": (
        "'DescriptorHandle' needs descriptor handles",
        "",
        "Texture2D image = DescriptorHandle<Texture2D>(uint2(thread, 0));" + HERE + "data[1] = image[0].x;",
    ),
    "texture atomic": (
        "atomics on textures",
        "RWTexture2D<uint> t;",
        "InterlockedAdd(t[uint2(0)], 1);" + HERE,
    ),
    "counter": ("'IncrementCounter' needs", "", "data.IncrementCounter();" + HERE),
    "long array": (
        "'many' is too large",
        "",
        "float many[100000];" + HERE + "many[thread] = 1; data[1] = many[2];",
    ),
    "shared memory": (
        "'more' is too large",
        "groupshared float some[3000];\ngroupshared float more[3000];" + HERE,
        "some[thread] = 1; more[thread] = 2; data[1] = some[1] + more[1];",
    ),
    "float atomic": (
        "needs atomics on floats.*Atomic<int>",
        "RWStructuredBuffer<Atomic<float>> sums;",
        "sums[0].add(data[1]);" + HERE,
    ),
}


def refusal(text, target, entries=("run",)):
    with pytest.raises(CompileError) as caught:
        compile_unit(Unit((Source(text, "kernel.slang", 100),), entries), target)
    return str(caught.value)


def place(text):
    return f"kernel.slang:{100 + text[: text.index('// here')].count(chr(10))}: error: "


@pytest.mark.parametrize("case", REFUSED)
def test_a_feature_is_refused_by_name_at_its_line_on_both_targets(case):
    words, before, body = REFUSED[case]
    text = KERNEL.format(before=before, body=body)
    with pytest.raises(CompileError, match=f"^{place(text)}.*{words}") as caught:
        compile_unit(Unit((Source(text, "kernel.slang", 100),), ("run",)), "spirv")
    assert refusal(text, "wgsl") == str(caught.value)


def test_a_capability_that_the_gate_does_not_know_is_refused():
    text = KERNEL.format(before="", body="data[1] = getRealtimeClock().x;" + HERE)
    assert refusal(text, "spirv").startswith(place(text) + "This needs SPIR-V's capability 5055")


def test_invalid_spirv_is_an_error_and_never_reaches_a_driver():
    text = """RWStructuredBuffer<float3> data;
    #define SET(swizzle) swizzle.xy = 1
    [numthreads(1, 1, 1)] void run() { SET(data[0].zyx); }  // here"""
    assert refusal(text, "spirv").startswith(place(text) + "The Slang compiler makes invalid code")


def test_only_what_an_entry_point_reaches_is_judged_and_exports_are_free():
    other = '[shader("compute")] [numthreads(1, 1, 1)] void other() { data[0] = unreached(data[1]); }'
    source = Source(KERNEL.format(before=other, body=""))
    for target in ("spirv", "wgsl"):
        assert compile_unit(Unit((source,), ("run",)), target).entries.keys() == {"run"}
    assert b"WaveActiveMax" in compile_unit(Unit((source,), ("other",)), "hlsl").code


def test_wgsl_pays_for_spirv_only_if_it_has_a_telling_word(kernel):
    for before, targets in (("// double", ["wgsl"]), ("double unused;", ["spirv", "wgsl"])):
        asked = []
        request = Request(kernel(before=before), "wgsl")
        gate.guarded(request, lambda each, asked=asked: asked.append(each) or Reply(b"", ""))
        assert [request.target for request in asked] == targets


def test_an_imported_file_is_named(tmp_path):
    (tmp_path / "sums.slang").write_text("float total(float x) {\n    return WaveActiveSum(x);\n}")
    text = KERNEL.format(before="import sums;", body="data[1] = total(data[2]);")
    with pytest.raises(CompileError, match=r"^.*sums\.slang:2: error: 'WaveActiveSum'"):
        compile_unit(Unit((Source(text, str(tmp_path / "kernel.slang")),), ("run",)), "wgsl")


@pytest.mark.parametrize(
    ("target", "words", "before", "body"),
    [
        ("spirv", "'discard' needs a pixel to drop", "", "if (data[1] > 0) discard;" + HERE),
        ("spirv", "'fwidth' needs neighbouring pixels", "", "data[1] = fwidth(data[2]);" + HERE),
        (
            "spirv",
            "This needs pointers, or a choice between buffers",
            "StructuredBuffer<float> a, b;",
            "var chosen = a; if (thread > 0) chosen = b; data[1] = chosen[0];" + HERE,
        ),
        (
            "wgsl",
            "The Slang compiler cannot" if OLD else "'spirv_asm' needs another API's instructions",
            "",
            "data[1] = spirv_asm { result:$$float = OpFNegate $(data[2]) };" + HERE,
        ),
        ("spirv", "'GetRenderTargetSampleCount' needs", "", "data[1] = GetRenderTargetSampleCount();" + HERE),
        (
            "spirv",
            "'wide' holds double",
            "struct Record {\n double wide;" + HERE + "}; uniform Record r;",
            "data[1] = float(r.wide);",
        ),
    ],
)
def test_other_refusals_have_a_line_and_none_of_the_compilers_insides(target, words, before, body):
    text = (
        KERNEL.format(before=before, body=body).replace("double wide)", "float x)").replace("(wide)", "(x)")
    )
    message = refusal(text, target)
    assert message.startswith(place(text) + words)
    assert "N5Slang" not in message and "meta.slang" not in message


def test_a_stage_is_refused_what_another_may_use_and_the_library_is_blamed_at_its_call():
    text = """Texture2D image; SamplerState filter;
    float4 looked(float2 at) {
        return image.Sample(filter, at);  // here
    }
    [shader("fragment")] float4 fragment(float4 at : SV_Position) : SV_Target { return looked(at.xy); }
    [shader("vertex")] float4 vertex(float2 at) : SV_Position { return looked(at); }"""
    compile_unit(Unit((Source(text),), ("fragment",)), "spirv")
    message = refusal(text, "spirv", ("fragment", "vertex"))
    assert message.startswith(place(text) + "'Sample' needs neighbouring pixels, which only a fragment")


@pytest.mark.parametrize(
    ("declaration", "body"),
    [
        (
            "struct Rows {\n float4 rows[N * 2];" + HERE + "float last; }; uniform Rows r;",
            "data[1] = r.last;",
        ),
        ("uniform float4 rows[N + 1];" + HERE, "data[1] = rows[thread].x;"),
    ],
)
def test_a_length_that_slang_cannot_lay_out_is_refused(declaration, body):
    text = KERNEL.format(before=f"extern static const int N = 2;\n{declaration}", body=body)
    assert re.match(f"{place(text)}Slang cannot tell the length of '.*rows'", refusal(text, "spirv"))


def test_a_message_calls_a_module_by_its_file(tmp_path):
    (tmp_path / "circle.slang").write_text("import circle;")
    with pytest.raises(CompileError, match=r"module `.*circle\.slang` recursively"):
        compile_unit(Unit((Source("import circle;", str(tmp_path / "kernel.slang")),), ("run",)), "spirv")


@pytest.mark.parametrize("parameters", ["", "uint3 thread : SV_DispatchThreadID"])
def test_a_function_with_no_attributes_can_be_named_as_a_kernel(parameters):
    source = Source(f"RWStructuredBuffer<float> data; void run({parameters}) {{ data[0] = 1; }}")
    entry = compile_unit(Unit((source,), ("run",)), "spirv").entries["run"]
    assert (entry.stage, entry.threads) == ("compute", (1, 1, 1))


@pytest.mark.parametrize(
    ("target", "parameter", "statement", "words"),
    [
        ("spirv", "uint3 i : SV_DispatchThreadID", "return i.x;", "'SV_DispatchThreadID' needs a workgroup"),
        (
            "wgsl",
            "out float size : SV_PointSize",
            "size = 1; return 0;",
            "system value semantic not supported",
        ),
    ],
)
def test_a_system_value_that_a_stage_lacks_is_told_where_it_is_written(target, parameter, statement, words):
    text = f'[shader("vertex")] float4 vertex(\n{parameter}) : SV_Position {{ {statement} }}  // here'
    assert refusal(text, target, ("vertex",)).startswith(place(text) + words)
