"""Textures: formats, sampling, views, multisampling and mips."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oneshade.device import (
    Attachment,
    Buffer,
    ColorTarget,
    DepthState,
    Draw,
    Format,
    RasterPipeline,
    RenderPass,
    Sampler,
    Texture,
    TextureView,
    Usage,
    generate_mips,
)

PROBED = ["flat", "stack", "cube", "cubes", "exact", "integers", "samples", "depth"]
DRAWN = Usage.SAMPLED | Usage.ATTACHMENT


def groups(gpu, at=((0, 0, 0, 0),), **given):
    """Values for sampling.slang: blank ones, but for those given."""
    flat, six = Texture((1, 1), Format.RGBA16F), Texture((1, 1), Format.RGBA16F, layers=6)
    inputs = {"flat": flat, "stack": six, "cube": six, "cubes": six, "exact": flat}
    inputs["integers"] = Texture((1, 1), Format.R32U)
    inputs["samples"] = Texture((1, 1), Format.RGBA16F, DRAWN, samples=4)
    inputs["depth"] = Texture((1, 1), Format.DEPTH32F, DRAWN)
    inputs |= {"sampler": Sampler(), "comparison": Sampler(compare="less")}
    probes = {"at": gpu.buffer(np.float32(at), Usage.STORAGE), "result": Buffer(128 * len(at), Usage.STORAGE)}
    probes["image"] = Texture((1, 1), Format.RGBA16F, Usage.STORAGE)
    return {"inputs": inputs | given, "probes": probes | given}


def probe(kit, name, at, **given):
    values = groups(kit.gpu, at, **given)
    kit.run(kit.dispatch("sampling", "probe", (len(at), 1, 1), **values))
    return kit.read(values["probes"]["result"]).reshape(len(at), -1, 4)[:, PROBED.index(name)]


def grey(gpu, values, **options):
    return gpu.texture(np.float16(values)[..., None], Format.R16F, **options)


def numbered_mips(gpu, size=8, mips=4):
    texture = Texture((size, size), Format.R16F, mips=mips)
    for mip in range(mips):
        gpu.write_texture(texture.level(mip), np.full(texture.mip_size(mip), mip))
    return texture


@pytest.mark.parametrize("format", [format for format in Format if format is not Format.DEPTH32F])
@pytest.mark.parametrize("size", [(1, 1), (67, 3)])
def test_texels_come_back_as_written(kit, format, size):
    texels = np.random.default_rng(1).integers(0, 256, (*size[::-1], format.channels)).astype(format.dtype)
    back = kit.read(kit.gpu.texture(texels, format).level())
    assert_array_equal(back, texels, strict=True)
    assert back.flags.writeable and back.flags.c_contiguous


def test_a_large_texture_comes_back_as_written(kit):
    texels = np.arange(1501 * 1500, dtype=np.uint32).reshape(1500, 1501, 1)
    assert np.array_equal(kit.read(kit.gpu.texture(texels, Format.R32U).level()), texels)


def test_textures_start_as_zeros_even_in_reused_memory(kit):
    for _ in range(3):
        kit.read(kit.gpu.texture(np.ones((16, 16, 4)), Format.RGBA32F).level())
        assert not kit.read(Texture((16, 16), Format.RGBA32F).level()).any()
    assert not probe(kit, "samples", [(0, 0, 3, 0)]).any()
    assert probe(kit, "depth", [(0.5, 0.5, 1e-6, 0)], comparison=Sampler(compare="greater"))[0, 0] == 1


def test_filters_and_texel_centres(kit):
    flat = grey(kit.gpu, [[0, 1], [2, 3]])
    at = [(0.25, 0.25, 0, 0), (0.75, 0.25, 0, 0), (0.25, 0.75, 0, 0), (0.375, 0.625, 0, 0)]
    assert_allclose(probe(kit, "flat", at, flat=flat)[:, 0], [0, 1, 2, 1.75], atol=1e-3)
    assert_array_equal(probe(kit, "flat", at, flat=flat, sampler=Sampler("nearest"))[:, 0], [0, 1, 2, 2])


@pytest.mark.parametrize(("wrap", "expected"), [("repeat", 1), ("mirror-repeat", 2), ("clamp-to-edge", 3)])
def test_each_axis_wraps_in_its_own_way(kit, wrap, expected):
    flat = grey(kit.gpu, np.add.outer([0, 10, 20, 30], [0, 1, 2, 3]))
    sampler = Sampler("nearest", wrap=(wrap, "clamp-to-edge"))
    assert probe(kit, "flat", [(1.375, 1.375, 0, 0)], flat=flat, sampler=sampler)[0, 0] == 30 + expected


@pytest.mark.parametrize(
    ("mip", "expected"), [("linear", [0, 1.25, 3]), ("nearest", [0, 1, 3]), (None, [0, 0, 0])]
)
def test_mip_filters(kit, mip, expected):
    at = [(0.5, 0.5, 0, level) for level in (0, 1.25, 9)]
    levels = probe(kit, "flat", at, flat=numbered_mips(kit.gpu), sampler=Sampler(mip=mip))[:, 0]
    assert_allclose(levels, expected, atol=0.01)


def test_a_view_starts_at_its_own_mip_and_layer(kit):
    view = TextureView(numbered_mips(kit.gpu), 1, 2, 0, 1)
    assert_array_equal(probe(kit, "flat", [(0.5, 0.5, 0, 0), (0.5, 0.5, 0, 9)], flat=view)[:, 0], [1, 2])
    stack = TextureView(grey(kit.gpu, np.arange(5).reshape(5, 1, 1)), 0, 1, 2, 3)
    assert_array_equal(
        probe(kit, "stack", [(0.5, 0.5, n, 0) for n in range(3)], stack=stack)[:, 0], [2, 3, 4]
    )


def test_fragments_choose_their_mip_and_vertices_load_textures(kit):
    pipeline = RasterPipeline(
        kit.program("sampling"), "cover", "stretch", targets=(ColorTarget(Format.R32F),)
    )
    exact = kit.gpu.texture([[100.0]], Format.R32F)
    bindings = kit.gpu.bind_all(
        pipeline.program, groups(kit.gpu, flat=numbered_mips(kit.gpu, 16), exact=exact)
    )
    assert_allclose(kit.render(Draw(pipeline, bindings, 3), size=(4, 4)), 102, atol=0.01)


def test_cube_faces_are_in_order_and_upright(kit):
    cubes = grey(kit.gpu, 4 * np.arange(12).reshape(12, 1, 1) + [[0, 1], [2, 3]])
    # Towards the top right texel of +x, -x, +y, -y, +z and -z.
    at = [(2, 1, -1, 1), (-2, 1, 1, 1), (1, 2, -1, 1), (1, -2, 1, 1), (1, 1, 2, 1), (-1, 1, -2, 1)]
    given = {"cube": TextureView(cubes, 0, 1, 0, 6), "cubes": cubes, "sampler": Sampler("nearest")}
    assert_array_equal(probe(kit, "cube", at, **given)[:, 0], 4 * np.arange(6) + 1)
    assert_array_equal(probe(kit, "cubes", at, **given)[:, 0], 4 * np.arange(6, 12) + 1)


def test_volumes_are_sampled_loaded_and_written(kit):
    """The slices are 0, 10, 20 and 30, plus x. The second mip is given its first slice alone."""
    cells = np.broadcast_to(10 * np.arange(4)[:, None, None, None] + np.arange(2)[:, None], (4, 3, 2, 1))
    cloud = kit.gpu.texture(cells, Format.R16F, mips=2, volume=True)
    kit.gpu.write_texture(cloud.level(1, 0), [[7]])
    copy = Texture((2, 3), Format.RGBA32F, Usage.STORAGE, layers=4, volume=True)
    sampler = Sampler(wrap=("clamp-to-edge", "clamp-to-edge", "repeat"))
    kit.run(
        kit.dispatch("volumes", "blur", (2, 3, 4), globals={"cloud": cloud, "copy": copy, "sampler": sampler})
    )
    found = np.stack([kit.read(copy.level(0, z)) for z in range(4)])
    assert_array_equal(found[..., :1], cells)
    assert_allclose(found[:, 1, 0, 1], [15, 5, 15, 25], atol=0.1)
    assert_array_equal(found[:, 0, 0, 2], [7, 7, 0, 0])


def test_srgb_texels_are_decoded(kit):
    flat = kit.gpu.texture(np.uint8([[[0, 128, 255, 51]]]), Format.RGBA8_SRGB)
    assert_allclose(probe(kit, "flat", [(0.5, 0.5, 0, 0)], flat=flat)[0], [0, 0.21586, 1, 0.2], atol=2e-3)


def test_float32_and_integer_texels_are_loaded_exactly(kit):
    exact = kit.gpu.texture(np.float32([[0, 1e-30], [np.pi, 0]]), Format.R32F)
    assert_array_equal(
        probe(kit, "exact", [(1, 0, 0, 0), (0, 1, 0, 0)], exact=exact)[:, 0], np.float32([1e-30, np.pi])
    )
    integers = kit.gpu.texture([[[1, 2, 3, 65535]]], Format.RGBA16U)
    assert_array_equal(probe(kit, "integers", [(0, 0, 0, 0)], integers=integers)[0], [1, 2, 3, 65535])


def test_comparison_samplers_filter_the_verdicts(kit):
    depth = Texture((2, 1), Format.DEPTH32F, DRAWN)
    draw = kit.shape([(0, -9), (0, 9), (-9, 0)], z=0.75, fragment=None, targets=(), depth=DepthState())
    kit.gpu.run([RenderPass("depth", (), (draw,), Attachment(depth.level(), (0.25, 0, 0, 0)))])
    at = [(0.25, 0.5, 0.5, 0), (0.75, 0.5, 0.5, 0), (0.375, 0.5, 0.5, 0), (0.75, 0.5, 0.1, 0)]
    assert_allclose(probe(kit, "depth", at, depth=depth)[:, 0], [1, 0, 0.75, 1], atol=0.01)
    assert_array_equal(probe(kit, "exact", [(0, 0, 0, 0), (1, 0, 0, 0)], exact=depth)[:, 0], [0.75, 0.25])


def multisampled(kit, draw):
    samples = Texture((1, 1), Format.RGBA16F, DRAWN, samples=4)
    kit.gpu.run([RenderPass("draw", (Attachment(samples.level()),), (draw,))])
    return probe(kit, "samples", [(0, 0, n, 0) for n in range(4)], samples=samples)[:, 0].tolist()


def test_samples_lie_in_the_standard_pattern(kit):
    """From the pixel's top left they are at (3, 1), (7, 3), (1, 5) and (5, 7) eighths."""
    state = {"format": Format.RGBA16F, "samples": 4}
    assert multisampled(kit, kit.shape([(0, -9), (0, 9), (-9, 0)], **state)) == [1, 0, 1, 0]
    assert multisampled(kit, kit.shape([(-9, 0), (9, 0), (0, 9)], **state)) == [1, 1, 0, 0]


def test_a_shader_that_asks_for_its_sample_runs_for_each(kit):
    draw = kit.cover(fragment="perSample", format=Format.RGBA16F, samples=4)
    assert multisampled(kit, draw) == [0, 1, 2, 3]


def test_a_storage_texture_is_written_and_then_sampled(kit):
    image = Texture((6, 4), Format.RGBA16F, Usage.STORAGE | Usage.SAMPLED, mips=2)
    reading = groups(kit.gpu, [(2, 1, 0, 1)], exact=image)
    painting = kit.dispatch("sampling", "paint", (3, 2, 1), **groups(kit.gpu, image=image.level(1)))
    kit.run(painting, kit.dispatch("sampling", "probe", **reading))
    assert kit.read(reading["probes"]["result"])[16:20].tolist() == [2, 1, -0.5, 1000]
    assert not kit.read(image.level(0)).any()


def area_average(image, width, height):
    fine = image.repeat(height, axis=0).repeat(width, axis=1)
    return fine.reshape(height, image.shape[0], width, image.shape[1], -1).mean(axis=(1, 3))


@pytest.mark.parametrize("size", [(8, 2), (13, 6), (1, 7)])
def test_each_mip_is_the_area_average_of_the_one_above(kit, size):
    images = np.random.default_rng(2).random((2, *size[::-1], 4))
    texture = kit.gpu.texture(images, Format.RGBA32F, DRAWN, mips=max(size).bit_length())
    generate_mips(kit.gpu, texture)
    for layer, image in enumerate(images):
        for mip in range(1, texture.mips):
            image = area_average(image, *texture.mip_size(mip))
            assert_allclose(kit.read(texture.level(mip, layer)), image, atol=1e-6)
        assert_allclose(image[0, 0], images[layer].mean(axis=(0, 1)))


def test_srgb_mips_average_light_and_not_codes(kit):
    texture = kit.gpu.texture(np.uint8([[[0] * 4, [255] * 4]] * 2), Format.RGBA8_SRGB, DRAWN, mips=2)
    generate_mips(kit.gpu, texture)
    assert_allclose(kit.read(texture.level(1))[0, 0], [187.5, 187.5, 187.5, 127.5], atol=0.6)
