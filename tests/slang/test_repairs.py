"""Each repair of the compiler's output: the fault that it removes, and that the compiler still has it."""

import re
import subprocess

import numpy as np
import pytest

import oneshade as osh
from oneshade.export.declarations import declarations
from oneshade_slang import CompileError, Source, Unit, binding, com, compile_unit, compiler_version, files
from oneshade_slang.repairs import dialects, pipelines, table
from oneshade_slang.repairs.adapters import adapt_entry_points
from oneshade_slang.repairs.textures import declare_textures
from oneshade_slang.spirv import Module

NEEDED = table.needed_by(tuple(map(int, compiler_version().split("."))))

# One shader with every fault. Its entry points have names that Metal keeps for itself.
SHADER = Source("""
import oneshade.workarounds;
StructuredBuffer<float4> places, colors;
struct Varyings { float4 clip : SV_Position; nointerpolation Conditional<float, true> flat;
    sample float4 tint; }
RWTexture2D<float4> marks;
struct Kept { nointerpolation float flat; float4 tint; float2x2 turn : TURN; }
struct Band { float2 edges; float gain; }
static const Band BANDS[2] = { { { 0, 1 }, 2 }, { { 3, 4 }, 5 } };

float4 doubled(float4 value) { return 2 * value; }
float4 placed(uint index) { precise float4 place = doubled(places[index]) + 1; return place; }
float4 summed(Kept kept) { return kept.flat + kept.tint + kept.turn[0].x; }
float4 awkward(float4 x)
{
    var sum = select(x.x > 0, x, -(x + x * x)) + rsqrt(x) + float4(select(x > 1, int4(x), int4(2)));
    [unroll]
    for (int i = 0; i < 2; i++)
        sum = mad(sum, x, BANDS[i].edges.xyxy);
    return sum;
}
[shader("vertex")] Varyings vertex(uint index : SV_VulkanVertexID)
{
    Varyings output;
    output.clip = placed(index);
    output.flat = 1.0;
    output.tint = output.clip;
    return output;
}
[shader("fragment")] float4 fragment(Varyings input) : SV_Target
{
    return awkward(doubled(colors[0]) + summed(Kept(input.flat.get().value, input.tint, 1)));
}
[numthreads(1, 1, 1)] void mark(uniform float4 color) { marks[int2(0)] = color; }
""")


# And one with the faults that only an author's code has.
ORDINARY = Source("""
RWStructuredBuffer<uint> counts;
struct Pair { float x; int y; }
static const float ENDS[2] = { 0, 1.0 / 0.0 };
static float total;
ByteAddressBuffer flags;
__intrinsic_op(0) int same_bits(uint x);
int number(uint x) { if (x > 4) return same_bits(x); return 0; }
void add(inout float sum, float x) { sum += x; }
float doubled(float x) { while (true) { x *= 2; if (x > total) return x; } }
[shader("vertex")] float4 vertex(uint index : SV_VertexID) : SV_Position { return index; }
[shader("fragment")] float4 fragment(float4 at : SV_Position) : SV_Target
{
    InterlockedAdd(counts[0], -uint(at.x));
    counts[1] = number(counts[2]) + flags.Load<bool>(counts[3]);
    add(total, half(at.x) * ENDS[int(at.y)] + log(0.0) + at.x % at.y);
    return ddx(doubled(total)) + select((at.x != at.y) ^ (at.z > 0), Pair(at.x, 1), Pair(at.y, 2)).x;
}
""")


def compiled(target, without=None, entries=("vertex", "fragment"), shader=SHADER):
    skipped = (without.__name__,) if without else ()
    return compile_unit(Unit((shader,), entries, skipped_repairs=skipped), target).code


def tool(*command, code):
    return subprocess.run([*command, "-"], input=code, check=True, capture_output=True).stdout.decode()


def is_valid(code):
    command = ["spirv-val", "--target-env", "vulkan1.1", "-"]
    return subprocess.run(command, input=code, capture_output=True).returncode == 0


def has(pattern):
    return lambda code: bool(re.search(pattern, code.decode()))


def names_a_keyword_of_metal(code):
    metal = tool("spirv-cross", "--msl", "--msl-version", "20100", code=code)
    return re.search(r"^(?:vertex|fragment) \w+ (\w+)\(", metal, re.MULTILINE)[1] in ("vertex", "fragment")


def holds_the_vertex_stage(code):
    text = tool("spirv-dis", code=code)
    return (
        "NoContraction" in text or "OpEntryPoint Vertex" in text or re.findall(r"Binding (\d)", text) != ["1"]
    )


# For each repair: its target, whether code has the fault, and the arguments of one that a backend calls.
FAULTS = {
    "generate_entries_apart": ("wgsl", lambda code: code.count(b"@interpolate(flat) @location") != 2),
    "widen_select_conditions": ("spirv", lambda code: not is_valid(code)),
    "decorate_positions_invariant": (
        "spirv",
        lambda c: "Position Invariant" not in tool("spirv-dis", code=c),
    ),
    "drop_unused_structs": ("wgsl", has(r"struct \w+\s*\{\s*\}")),
    "drop_stray_attributes": ("wgsl", has(r"@location\(\d\) turn")),
    "adapt_entry_points": ("spirv", lambda code: "PushConstant" in tool("spirv-dis", code=code)),
    "declare_sample_rate": ("spirv", lambda code: not is_valid(code)),
    "declare_textures": ("spirv", lambda code: "WithoutFormat" in tool("spirv-dis", code=code)),
    "unroll_vector_loops": ("wgsl", lambda code: code.count(b"for(") != 1),  # One is the author's.
    "bracket_negations": ("wgsl", has(r"\(0\) - \w+ \+")),
    "mark_positions_invariant": ("wgsl", has(r"(?<!@invariant )@builtin\(position\)")),
    "rename_entries": ("spirv", names_a_keyword_of_metal),
    "write_point_size": ("spirv", lambda code: "PointSize" not in tool("spirv-dis", code=code), "vertex"),
    "keep_only_entry": ("spirv", holds_the_vertex_stage, "fragment"),
    "older_glsl": ("glsl", has(r"\[\[unroll\]\]|= \{|\bfma\(|\bmix\(.*ivec")),
    "older_hlsl": ("hlsl", has(r"\bselect\(")),
}
ORDINARY_FAULTS = {
    "lower_version": ("spirv", lambda c: not is_valid(c) or "OpDecorate %_ptr" in tool("spirv-dis", code=c)),
    "cast_returned_integers": ("spirv", lambda code: not is_valid(code)),
    "convert_bools": ("wgsl", has("bitcast<bool>")),
    "zero_statics": ("spirv", lambda code: " Private\n" in tool("spirv-dis", code=code)),
    "allow_derivatives_in_branches": ("wgsl", lambda code: b"derivative_uniformity" not in code),
    "widen_half_types": ("spirv", lambda code: "Float16" in tool("spirv-dis", code=code)),
    "keep_bases_in_ids": ("spirv", lambda code: "BaseVertex" in tool("spirv-dis", code=code)),
    "widen_halves": ("wgsl", has("f16")),
    "inline_infinite_constants": ("wgsl", has(r"(?m)^(var|const).*_slang_getInfinity")),
    "return_after_loops": ("wgsl", has(r"(?m)^    \}\n\}")),
    "bind_global_arguments": ("wgsl", has(r"&\(total_0\d*\)")),
    "negate_unsigned": ("wgsl", has(r"(?<!0u )- u32")),
    "xor_bools": ("wgsl", has(r"\^")),
    "let_nan_differ": ("wgsl", has(r"!= (_S\d+|at_0\.y)")),
    "select_composites": ("wgsl", has(r"select\(Pair")),
    "exact_wgsl_remainders": ("wgsl", has(" % ")),
    "exact_spirv_remainders": ("spirv", lambda code: "OpFRem" in tool("spirv-dis", code=code)),
    "compute_at_run_time": ("wgsl", has(r"log\(0\.0f\)")),
    "retype_memory": ("wgsl", has(r"counts_\d+ : array<u32>")),
}


def before_and_after(repair, target, *arguments):
    if repair.__module__ == pipelines.__name__:
        module = Module(compiled(target))
        repair(module, *arguments)
        return compiled(target), bytes(module)
    if repair.__module__ == dialects.__name__:
        code = compiled(target, entries=("fragment",))
        return code, "\n".join(repair(declarations(code.decode())).values()).encode()
    entries = ("mark",) if repair in (adapt_entry_points, declare_textures) else ("vertex", "fragment")
    shader = ORDINARY if repair.__name__ in ORDINARY_FAULTS else SHADER
    try:
        before = compiled(target, repair, entries, shader)
    except CompileError:  # The gate has refused the fault.
        before = None
    return before, compiled(target, None, entries, shader)


@pytest.mark.parametrize("repair", table.VERSIONS, ids=lambda repair: repair.__name__)
def test_a_repair_removes_a_fault_of_just_the_versions_that_it_names(repair):
    target, is_faulty, *arguments = (FAULTS | ORDINARY_FAULTS)[repair.__name__]
    before, after = before_and_after(repair, target, *arguments)
    assert (before is None or is_faulty(before)) == (repair in NEEDED), (
        "Change its versions in the table, or delete it."
    )
    assert not is_faulty(after)
    assert target != "spirv" or is_valid(after)


# Statements that the prelude or the version of SPIR-V is there for, and what Slang writes without those.
UNAIDED_FAULTS = [
    ("min16float x = U[0]; U[1] = uint(x);", "wgsl", "undefined identifier"),
    ("F[0] = f16tof32(U[0]);", "spirv", "Float16"),
    ("U[0] = f32tof16(F[0]);", "spirv", "Float16"),
    ("U[0] = packHalf2x16(F[0].xx);", "wgsl", "pack2x16float"),
    ("U[0] = isnan(half(F[0]));", "wgsl", "only for float"),
    ("U[0] = dot(uint2(U[1], U[2]), uint2(U[3], U[4]));", "spirv", "DotProduct"),
    ("U[0] = dot4add_u8packed(U[1], U[2], U[3]);", "spirv", "DotProduct"),
    ("U[0] = mad(U[1], U[2], U[3]);", "spirv", "Fma"),
    ("U[0] = mul(uint2x2(U[1], 2, 3, 4), uint2x2(U[2], 2, 3, 4))[0][0];", "wgsl", r"(?m)^ +\(\(.*\*"),
    ("U[0] = (F[0] > 0) < (F[1] > 0);", "spirv", "OpULessThan"),
    ("U[0] = (!uint2(U[1], U[2])).x;", "spirv", "OpLogicalNot %v2uint"),
    ("U[0] = sign(U[1]);", "spirv", "Int64"),
    ("U[0] = D3DCOLORtoUBYTE4(F[0].xxxx).x;", "wgsl", "pack4x8unorm"),
    ("F[0] = dst(F[1].xxxx, F[2].xxxx).y;", "wgsl", r"\bdst\("),
    ("F[0] = normalize(F[1]);", "wgsl", r"normalize\(F_0"),
    ("float e; F[0] = frexp(F[1], e);", "wgsl", "l-value"),
    ("F[0] = T.Load(int3(0), int2(1)).x;", "wgsl", r"\A(?![^$]*textureLoad)"),
    ("F[0] = ddx_fine(F[1]);", "wgsl", r"\A(?![^$]*dpdxFine)"),
    ("U[0] = A[0].load();", "spirv", r"\A(?![^$]*OpAtomicLoad)"),
]


def test_the_compiler_still_needs_its_prelude_and_the_later_spirv(monkeypatch):
    monkeypatch.setenv("SLANG_USE_SPV_SOURCE_LANGUAGE_UNKNOWN", "1")
    monkeypatch.setitem(binding._PROFILES, "spirv", b"spirv_1_3")
    compiler = binding.Compiler(str(files.compiler_library()), prelude=False)
    buffers = "RWStructuredBuffer<uint> U; RWStructuredBuffer<float> F; RWStructuredBuffer<Atomic<uint>> A;"
    buffers += "Texture2D T;"
    for statement, target, fault in UNAIDED_FAULTS:
        session = binding.Session(compiler, lambda path: None, lines=False)
        text = f'{buffers} [shader("compute")] [numthreads(1, 1, 1)] void run() {{ {statement} }}'
        try:
            module = session.load("unaided", text)
            code = session.link(module, {"run": session.entry_point(module, "run")}).code(target)
            written = tool("spirv-dis", code=code) if target == "spirv" else code.decode()
        except com.Refused as refusal:
            written = str(refusal)
        assert re.search(fault, written), f"Delete what is there for {statement}"


def test_only_storage_images_declare_a_format():
    """An image of any other format than the declared one reads as undefined values."""
    shader = Source("""
    Texture2D<uint4> a; Texture2D<uint> b; Texture2DMS<uint4> c; Texture2DArray<int2> d; Texture2D<float> e;
    [format("r32ui")] WTexture2D<uint> written;
    [shader("compute")] [numthreads(1, 1, 1)] void run()
    {
        let at = int2(0);
        written.Store(at, a[at].x + b[at] + c.Load(at, 0).x + d[int3(0)].x + uint(e[at]));
    }""")
    code = compile_unit(Unit((shader,), ("run",)), "spirv").code
    images = re.findall(r"OpTypeImage .* ([12]) (\w+)$", tool("spirv-dis", code=code), re.MULTILINE)
    assert set(images) == {("1", "Unknown"), ("2", "R32ui")}  # 1 is for sampled, and 2 for storage.
    assert is_valid(code)


def test_repaired_code_gives_the_right_values(backend):
    source = """float4x4 repaired(float4 x, bool flag, int2 a)
    {
        let negated = float4(exp(-(x.xy + x.xy * x.xy)), -(-(x.xy - 3) + x.xy) * x.xy);
        let chosen = float4(select(flag, a, -a), select(flag, float2(1, 2), 0));
        return float4x4(negated, chosen, rsqrt(x), float4(log10(x.xyz), rsqrt(x.zw).y));
    }"""
    x = np.array([0.5, 2, 100, 25])
    found = osh.Function(source, "repaired")(x, [True, False], (3, 4), backend=backend)
    xy = x[:2]
    for rows, chosen in zip(found, ([3, 4, 1, 2], [-3, -4, 0, 0]), strict=True):
        expected = [[*np.exp(-(xy + xy * xy)), *-3 * xy], chosen, x**-0.5, [*np.log10(x[:3]), 0.2]]
        np.testing.assert_allclose(rows, expected, rtol=1e-4)
