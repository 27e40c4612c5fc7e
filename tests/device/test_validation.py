"""Each of WebGPU's rules is enforced above the backends, so one backend serves for all."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest

import oneshade as osh
from oneshade.device import (
    Attachment,
    Bindings,
    Buffer,
    BufferRange,
    ColorTarget,
    ComputePass,
    ComputePipeline,
    DepthState,
    Dispatch,
    Draw,
    Format,
    RasterPipeline,
    ReadBuffer,
    ReadTexture,
    RenderPass,
    Sampler,
    Texture,
    TextureView,
    Usage,
    VertexFormat,
    VertexLayout,
    generate_mips,
)
from oneshade.testing.contract.test_queue import job
from oneshade.testing.contract.test_textures import DRAWN, groups
from oneshade_slang import Binding, Group, Source, Unit

F32 = ColorTarget(Format.RGBA32F)
FLOAT3, FLOAT4 = VertexFormat.FLOAT3, VertexFormat.FLOAT4


@pytest.fixture
def kit(any_kit):
    yield any_kit
    assert any_kit.render(any_kit.cover()).all(), "a refusal must leave the device usable"


def refused(message):
    return pytest.raises(osh.Error, match=message, check=lambda error: type(error) is osh.Error)


def level(format=Format.RGBA32F, usage=Usage.ATTACHMENT, size=(4, 4), **options):
    return Texture(size, format, usage, label="canvas", **options).level()


@pytest.mark.parametrize(
    ("size", "usage", "message"),
    [
        (0, Usage.STORAGE, "positive multiple of 4"),
        (6, Usage.STORAGE, "positive multiple of 4"),
        (2**28 + 4, Usage.STORAGE, "268,435,460 bytes, and WebGPU's limit is 268,435,456"),
        (4, Usage.SAMPLED, "cannot have Usage.SAMPLED"),
    ],
)
def test_buffers(kit, size, usage, message):
    with refused(f"Buffer 'lights'.*{message}"):
        kit.gpu.write(Buffer(size, usage, label="lights"), b"")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"size": (0, 4)}, "is empty"),
        ({"size": (8193, 1)}, "8,193 texels on a side, and WebGPU's limit is 8,192"),
        ({"layers": 257}, "257 layers"),
        ({"mips": 4}, "4 mips at 4x4"),
        ({"usage": Usage.INDEX}, "cannot have Usage.INDEX"),
        ({"samples": 2}, "1 or 4"),
        ({"samples": 4, "format": Format.RGBA32F}, "cannot multisample rgba32float"),
        ({"samples": 4, "format": Format.R32U}, "cannot multisample r32uint"),
        ({"samples": 4, "usage": Usage.SAMPLED}, "Usage.ATTACHMENT"),
        ({"samples": 4, "mips": 2}, "can have no mips"),
        ({"samples": 4}, "depth or multisampled"),
        ({"format": Format.DEPTH32F}, "depth or multisampled"),
        ({"usage": Usage.STORAGE, "format": Format.RGBA8_SRGB}, "storage texture rgba8unorm-srgb"),
    ],
)
def test_textures(kit, changes, message):
    with refused(f"Texture 'canvas'.*{message}"):
        kit.read(replace(level(Format.RGBA8).texture, **changes).level())


@pytest.mark.parametrize(("data", "offset"), [(bytes(3), 0), (bytes(4), 2), (bytes(8), 12), (bytes(4), -4)])
def test_writes_are_aligned_and_inside_the_buffer(kit, data, offset):
    with refused("A write takes.*'lights'"):
        kit.gpu.write(Buffer(16, Usage.UNIFORM, label="lights"), data, offset)


@pytest.mark.parametrize(
    ("texels", "message"),
    [
        (np.zeros((2, 3, 3), np.uint8), r"\(1, 2, 3, 4\), not \(2, 3, 3\)"),
        (np.zeros((3, 2, 4), np.uint8), r"not \(3, 2, 4\)"),
        (np.full((2, 3, 4), 0.5), "integers that fit uint8"),
        (np.full((2, 3, 4), 256), "integers that fit uint8"),
    ],
)
def test_texels_must_fit(kit, texels, message):
    with refused(message):
        kit.gpu.write_texture(Texture((3, 2), Format.RGBA8), texels)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("flat", None, "'flat' of group 'inputs' has no value"),
        ("flat", np.zeros(3), "cannot take a ndarray"),
        ("flat", Sampler(), "is a texture, and cannot take a Sampler"),
        ("flat", Texture((1, 1), Format.R32F), "cannot filter r32float"),
        ("flat", Texture((1, 1), Format.R8, Usage.ATTACHMENT), "Usage.SAMPLED"),
        ("flat", Texture((1, 1), Format.R8, layers=2), "needs one layer"),
        ("flat", Texture((1, 1), Format.R8).level(mip=1), "mips 1 to 1 of the 1"),
        ("flat", Texture((1, 1), Format.R8, DRAWN, samples=4), "needs 1 sample"),
        ("cube", Texture((2, 1), Format.R8, layers=6), "six square layers"),
        ("cubes", Texture((1, 1), Format.R8, layers=7), "multiple of six"),
        ("samples", Texture((1, 1), Format.R8), "needs 4 samples"),
        ("exact", Texture((1, 1), Format.R32U), "needs float texels"),
        ("integers", Texture((1, 1), Format.R32F), "needs uint texels"),
        ("depth", Texture((1, 1), Format.R32F), "needs depth32float"),
        ("image", Texture((1, 1), Format.RGBA32F, Usage.STORAGE), "needs rgba16float"),
        ("image", Texture((2, 2), Format.RGBA16F, Usage.STORAGE, mips=2), "writes one mip"),
        ("sampler", Sampler(compare="less"), "compare=less"),
        ("comparison", Sampler(), "compare=None"),
        ("result", Buffer(16, Usage.UNIFORM), "Usage.STORAGE"),
        ("result", Buffer(8, Usage.STORAGE), "at least 16 bytes"),
        ("result", BufferRange(Buffer(512, Usage.STORAGE), 16, 16), "multiple of 256"),
        ("result", BufferRange(Buffer(512, Usage.STORAGE), 256, 512), "256 to 768 of the 512"),
        ("result", Buffer(2**27 + 16, Usage.STORAGE), "limit is 134,217,728"),
    ],
)
def test_bindings(kit, name, value, message):
    with refused(message):
        kit.run(kit.dispatch("sampling", "probe", **groups(kit.gpu, **{name: value})))


def test_uniform_bindings_are_limited(kit):
    with refused("Binding 'settings' needs 65,552 bytes.*limit is 65,536"):
        kit.run(job(kit, "scale", Buffer(256, Usage.STORAGE), **{"": Buffer(65552, Usage.UNIFORM)}))


def test_groups_must_be_the_programs_own(kit):
    dispatch = job(kit, "scale", Buffer(256, Usage.STORAGE))
    with refused("Group 'settings' has no values"):
        kit.gpu.bind_all(dispatch.pipeline.program, {})
    with refused(r"binds the groups \['work', 'settings'\]"):
        kit.run(replace(dispatch, bindings=dispatch.bindings[::-1]))
    with refused("has 2 bindings, not 0"):
        kit.run(replace(dispatch, bindings=(Bindings(dispatch.bindings[1].group, ()),)))


@pytest.mark.parametrize(
    ("kind", "limit"),
    [("texture", 16), ("sampler", 16), ("storage", 8), ("storage_texture", 4), ("uniform", 12)],
)
def test_bindings_are_counted_over_all_groups(kit, kind, limit):
    many = Group("many", 0, tuple(Binding(f"b{n}", n, kind) for n in range(limit)))
    program = msgspec.structs.replace(
        kit.program("compute"), groups=(many, Group("more", 1, many.bindings[:1]))
    )
    with refused(f"ComputePipeline 'greedy' needs {limit + 1} .*limit is {limit}"):
        kit.run(Dispatch(ComputePipeline(program, "scale", label="greedy"), (), (1, 1, 1)))


def test_groups_are_limited(kit):
    program = msgspec.structs.replace(
        kit.program("compute"), groups=tuple(Group("g", n, ()) for n in range(5))
    )
    with refused("5 parameter blocks"):
        kit.run(Dispatch(ComputePipeline(program, "scale"), (), (1, 1, 1)))


def test_workgroups(kit):
    text = """[shader("compute")] [numthreads(32, 16, 1)] void wide() {}
              [shader("compute")] [numthreads(1, 1, 65)] void deep() {}"""
    program = kit.gpu.compile(Unit((Source(text),), ("wide", "deep")))
    for entry, message in [
        ("wide", "512 threads"),
        ("deep", "workgroup's z"),
        ("wid", "Did you mean 'wide'"),
    ]:
        with refused(message):
            kit.run(Dispatch(ComputePipeline(program, entry), (), (1, 1, 1)))
    for counts, message in [((1, 65536, 1), "limit is 65,535"), ((-1, 1, 1), "dispatches")]:
        with refused(message):
            kit.run(job(kit, "scale", Buffer(256, Usage.STORAGE), groups=counts))


def layout(stride=28, color=12):
    return (VertexLayout(stride, {"position": (FLOAT3, 0), "color": (FLOAT4, color)}),)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vertex": "tint"}, "no vertex entry point 'tint'"),
        ({"fragment": None}, "no fragment entry point"),
        ({"targets": ()}, "neither colour targets nor depth"),
        ({"targets": (ColorTarget(Format.RGBA32F, "over"),)}, "cannot blend rgba32float"),
        ({"targets": (ColorTarget(Format.DEPTH32F),)}, "as a colour target"),
        ({"targets": (ColorTarget(Format.R8),) * 9}, "9 colour attachments"),
        ({"targets": (ColorTarget(Format.RGBA8),) * 5}, "40 bytes of colour attachments"),
        (
            {
                "targets": (
                    ColorTarget(Format.R8),
                    F32,
                    ColorTarget(Format.RG32F),
                    *[ColorTarget(Format.R16F)] * 3,
                )
            },
            "34 bytes",
        ),
        ({"samples": 4}, "cannot multisample"),
        ({"vertex_layouts": ()}, "0 vertex layouts for the input"),
        ({"vertex_layouts": layout() * 9}, "9 vertex buffers"),
        ({"vertex_layouts": layout(stride=30)}, "not a multiple of 4"),
        ({"vertex_layouts": layout(stride=4096)}, "limit is 2,048"),
        ({"vertex_layouts": layout(color=16)}, "past the stride"),
        ({"targets": (ColorTarget(Format.RGBA16F),)}, r"made for \[rgba16float\]"),
        ({"depth": DepthState()}, "made for .* with depth"),
    ],
)
def test_raster_pipelines(kit, changes, message):
    draw = replace(kit.cover(), pipeline=replace(kit.raster(), label="shiny", **changes))
    with refused(f"RasterPipeline 'shiny'.*{message}"):
        kit.gpu.run([RenderPass("main", (Attachment(level()),), (draw,))])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"count": 4}, "0 to 4 of the 3 vertices"),
        ({"first": -1}, "-1 to 2"),
        ({"instances": -1}, "-1 instances"),
        ({"vertex_buffers": ()}, "gives 0 vertex buffers"),
        ({"vertex_buffers": (Buffer(96, Usage.INDEX),)}, "Usage.VERTEX"),
        ({"indices": Buffer(12, Usage.VERTEX)}, "Usage.INDEX"),
        ({"indices": Buffer(8, Usage.INDEX)}, "0 to 3 of the 2 indices"),
    ],
)
def test_draws(kit, changes, message):
    with refused(message):
        kit.render(replace(kit.cover(), **changes))


def drawing(*views, depth=None):
    return RenderPass("main", tuple(map(Attachment, views)), (), depth)


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ([drawing()], "Pass 'main' has no attachment"),
        ([drawing(level(usage=Usage.SAMPLED))], "'canvas' to have Usage.ATTACHMENT"),
        ([drawing(level(layers=2).texture.whole())], "one mip of one layer"),
        ([drawing(level(), level(size=(4, 5)))], "one size"),
        ([drawing(*[level()] * 2)], "one level as two attachments"),
        ([drawing(depth=Attachment(level()))], "not depth32float"),
        ([drawing(depth=Attachment(level(Format.DEPTH32F), (2, 0, 0, 0)))], "outside 0 to 1"),
        ([RenderPass("main", (Attachment(level(), (np.inf, 0, 0, 0)),), ())], "finite"),
        ([ReadTexture("a", level()), drawing(level())], "Reads come last"),
        ([ReadTexture("a", level())] * 2, "two reads named 'a'"),
        ([ReadTexture("a", TextureView(level().texture, 0, 1, 1, 1))], "layers 1 to 1"),
        ([ReadBuffer("a", BufferRange(Buffer(8, Usage.STORAGE), 4, 8))], "4 to 12 of the 8"),
        ([ReadBuffer("a", BufferRange(Buffer(8, Usage.STORAGE), 0, 0))], "no bytes"),
        ([ComputePass("a", ())] * 2049, "2,049 timed passes"),
    ],
)
def test_commands(kit, commands, message):
    with refused(message):
        kit.gpu.run(commands, timed=True)


def test_a_level_is_not_both_drawn_on_and_sampled(kit):
    texture = level(Format.RGBA16F, DRAWN, mips=2).texture
    pipeline = RasterPipeline(
        kit.program("sampling"), "cover", "stretch", targets=(ColorTarget(texture.format),)
    )
    draw = Draw(pipeline, kit.gpu.bind_all(pipeline.program, groups(kit.gpu, flat=texture)), 3)
    with refused("Pass 'blur' writes mip 1 of Texture 'canvas' while a shader is bound to it"):
        kit.gpu.run([RenderPass("blur", (Attachment(texture.level(1)),), (draw,))])


def test_a_dispatch_does_not_both_write_and_read(kit):
    texture = level(Format.RGBA16F, Usage.STORAGE | Usage.SAMPLED).texture
    with refused("writes mip 0 of Texture 'canvas'"):
        kit.run(kit.dispatch("sampling", "probe", **groups(kit.gpu, flat=texture, image=texture)))
    buffer = Buffer(512, Usage.STORAGE, label="both")
    with refused("'both' both to write and to read"):
        kit.run(job(kit, "scale", BufferRange(buffer, 0, 256), BufferRange(buffer, 256, 256)))


def test_two_bindings_do_not_write_the_same_bytes(kit):
    text = """RWStructuredBuffer<float> a; RWStructuredBuffer<float> b;
              [shader("compute")] [numthreads(1, 1, 1)] void compute() { a[0] = 1.0; b[0] = 2.0; }"""
    pipeline, buffer = (
        ComputePipeline(kit.gpu.compile(Unit((Source(text),), ("compute",)))),
        Buffer(512, Usage.STORAGE),
    )

    def run(a_size):
        values = {"a": BufferRange(buffer, 0, a_size), "b": BufferRange(buffer, 256, 256)}
        kit.run(Dispatch(pipeline, kit.gpu.bind_all(pipeline.program, {"globals": values}), (1, 1, 1)))

    with refused("through two bindings"):
        run(260)
    run(256)
    assert kit.read(buffer)[::64].tolist() == [1, 2]


def test_integers_have_no_mips(kit):
    with refused("cannot be averaged"):
        generate_mips(kit.gpu, level(Format.R32U, DRAWN, mips=2).texture)


def test_slang_that_does_not_compile_is_a_shader_error(kit):
    with pytest.raises(osh.ShaderError, match="nowhere"):
        kit.gpu.compile(
            Unit((Source('[shader("compute")] [numthreads(1,1,1)] void f() { nowhere(); }'),), ("f",))
        )


@pytest.mark.parametrize(
    ("format", "value"),
    [
        (Format.R32U, 0xFF808080),  # Opaque grey, which float32 would round to 0xFF808000, a teal.
        (Format.R32U, 2**24 + 1),
        (Format.RG32U, 2**32 - 1),
        (Format.RGBA32U, 2**32),
        (Format.RGBA16U, 2**16),
        (Format.R32U, -1),
        (Format.R32U, 0.5),
    ],
)
def test_an_integer_clear_must_survive_float32(kit, format, value):
    clear = tuple(value if channel == format.channels - 1 else 0 for channel in range(4))
    with refused(f"Pass 'fill' clears a {format} target to {value}.*Direct3D 12"):
        kit.gpu.run([RenderPass("fill", (Attachment(level(format), clear),), ())])


@pytest.mark.parametrize("value", [2**24 - 1, 2**31, 0xFFFFFF00])
def test_an_integer_clear_of_24_significant_bits_is_kept(kit, value):
    view = level(Format.R32U)
    fill = RenderPass("fill", (Attachment(view, (value, 0.5, -1, 0)),), ())  # It has only one channel.
    assert (kit.gpu.run([fill, ReadTexture("all", view)]).arrays["all"] == value).all()
