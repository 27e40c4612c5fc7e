import re
import subprocess

import pytest

from oneshade_slang import CompileError, Source, Struct, Unit, compile_unit, compiler_version, reflect

TYPES = Source("""
[__AttributeUsage(_AttributeTargets.Var)] struct BetweenAttribute { float low; float high; }
[__AttributeUsage(_AttributeTargets.Var)] struct CaptionAttribute { string text; int rank; }
[__AttributeUsage(_AttributeTargets.Var)] struct MarkedAttribute {}
struct Hollow {}
struct Knobs { [Between(0.045, 1)] [Caption("a \\"b\\"", -3)] float a; [Between(-0.1, 1e-6)] float3 b; }
struct Pairing<A, B> { A first; B second; Texture2D image; }
struct Images { Texture2D<uint> ids; float gain; SamplerState filter; }
""")

BLOCKS = Source("""
struct First
{
    float3 a;
    float b;
    float3x4 m;
    int2 list[3];
    Conditional<Texture2D, false> absent;
    [Marked] Images images;
    Conditional<TextureCube, true> cube;
    DepthTexture2DArray shadows;
    SamplerComparisonState compare;
    Texture2DMS<float4> samples;
}
struct Second
{
    [format("rgba16f")] WTexture2D<float4> target;
    StructuredBuffer<float3> points;
    RWStructuredBuffer<Knobs> knobs;
    ByteAddressBuffer raw;
    ConstantBuffer<Knobs> fixed;
}
ParameterBlock<First> first;
ParameterBlock<Hollow> hollow;
ParameterBlock<Second> second;
uniform float loose;

[shader("compute")] [numthreads(8, 4, 2)] void run()
{
    let images = first.images;
    var sum = loose + first.b + images.ids.Load(0) + first.samples.Load(0, 0) + second.raw.Load<uint>(0);
    sum += first.cube.get().value.SampleLevel(images.filter, second.points[0], 0) + second.fixed.a;
    second.knobs[0].a = first.shadows.SampleCmpLevelZero(first.compare, float3(0), 0);
    second.target.Store(uint2(0), sum);
}
""")


def blocks(target):
    return compile_unit(Unit((BLOCKS,), ("run",), (TYPES,)), target)


@pytest.mark.parametrize("target", ["spirv", "wgsl"])
def test_every_binding_is_where_the_code_has_it(target):
    program = blocks(target)
    if target == "spirv":
        subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=program.code, check=True)
        text = subprocess.run(["spirv-dis", "-"], input=program.code, check=True, capture_output=True).stdout
        sets = dict(re.findall(r"%(\w+) DescriptorSet (\d+)", text.decode()))
        found = [
            (slot, sets[name], name) for name, slot in re.findall(r"%(\w+) Binding (\d+)", text.decode())
        ]
    else:
        found = re.findall(r"@binding\((\d+)\) @group\((\d+)\) var.*? (\w+)_0 :", program.code.decode())
    emitted = {
        # Slang 2026.5 names a Conditional's contents "storage".
        name.replace("globalParams", "globals").removesuffix("_storage"): (int(group), int(slot))
        for slot, group, name in found
    }
    assert emitted == {
        f"{group.name}.{binding.name}".strip(".").replace(".", "_"): (group.index, binding.index)
        for group in program.groups
        for binding in group.bindings
    }
    assert program.entries["run"].threads == (8, 4, 2)


@pytest.mark.parametrize(
    ("field", "bindings", "offset"),
    [
        ("Conditional<Images, true>", ["", "some.ids", "some.filter", "words"], 16),
        ("Conditional<Images, false>", ["", "words"], 0),
        ("Conditional<float, true>", ["", "words"], 4),
    ],
)
def test_conditional_structs_and_numbers_are_laid_out_or_else_refused(field, bindings, offset):
    source = Source(f"""
        struct Block {{ {field} some; uint last; RWStructuredBuffer<uint> words; }}
        ParameterBlock<Block> block;
        [shader("compute")] [numthreads(1, 1, 1)] void run() {{ block.words[0] = block.last; }}
    """)
    unit = Unit((source,), ("run",), (TYPES,))
    if compiler_version().startswith("2026.5"):
        with pytest.raises(CompileError, match="cannot lay out the Conditional 'some'"):
            compile_unit(unit, "spirv")
    else:
        [group] = compile_unit(unit, "spirv").groups
        assert [binding.name for binding in group.bindings] == bindings
        assert {each.name: each.offset for each in group.bindings[0].layout.fields}["last"] == offset


def test_bindings_are_described():
    _, first, second = blocks("spirv").groups
    assert [(b.name, b.kind, b.dimension, b.scalar, b.multisampled, b.filtered) for b in first.bindings] == [
        ("", "uniform", "2d", "float", False, False),
        ("images.ids", "texture", "2d", "uint", False, False),
        ("images.filter", "sampler", "2d", "float", False, True),
        ("cube", "texture", "cube", "float", False, True),
        ("shadows", "depth_texture", "2d-array", "float", False, False),
        ("compare", "comparison_sampler", "2d", "float", False, False),
        ("samples", "texture", "2d", "float", True, False),
    ]
    assert [(b.name, b.kind, b.format, b.layout and b.layout.size) for b in second.bindings] == [
        ("target", "storage_texture", "rgba16float", None),
        ("points", "storage", None, 16),
        ("knobs", "rw_storage", None, 32),
        ("raw", "storage", None, None),
        ("fixed", "uniform", None, 32),
    ]


def test_uniforms_follow_std140_on_both_targets():
    assert blocks("spirv").groups == blocks("wgsl").groups
    layout = blocks("spirv").groups[1].bindings[0].layout
    assert [(f.name, f.offset, f.scalar, f.shape, f.count, f.stride) for f in layout.fields[:5]] == [
        ("a", 0, "float", (3,), None, 0),
        ("b", 12, "float", (), None, 0),
        ("m", 16, "float", (3, 4), None, 0),
        ("list", 64, "int", (2,), 3, 16),
        ("images", 112, None, (), None, 0),
    ]
    assert layout.size == 128


def test_a_generic_instance_with_attributes_as_typed():
    pairing = reflect("Pairing<Knobs, Hollow>", (TYPES,))
    knobs, hollow, image = pairing.fields
    assert [field.attributes for field in knobs.struct.fields] == [
        {"Between": (0.045, 1.0), "Caption": ('a "b"', -3)},
        {"Between": (-0.1, 1e-6)},
    ]
    assert hollow.struct == reflect("Hollow", (TYPES,)) == Struct("Hollow", 0, ())
    assert (image.type_name, image.scalar, image.struct) == ("Texture2D", None, None)
    assert pairing in {pairing}


@pytest.mark.parametrize("argument", ["K", "1 / 2"])
def test_an_attribute_argument_must_be_a_literal(argument):
    module = Source(f"""static const float K = 2;
        [__AttributeUsage(_AttributeTargets.Var)] struct CapAttribute {{ float value; }}
        struct Capped {{ [Cap({argument})] float gloss; }}""")
    with pytest.raises(CompileError, match=r"\[Cap\] on the field 'gloss' of Capped"):
        reflect("Capped", (module,))


def test_a_parameter_that_is_not_portable_is_named(kernel):
    with pytest.raises(CompileError, match="'odd'"):
        compile_unit(kernel("uint(odd)", before="uniform half odd;"), "wgsl")
