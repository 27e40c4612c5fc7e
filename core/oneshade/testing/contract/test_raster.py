"""Rasterisation: coordinates, coverage, depth, blending and targets."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oneshade.device import (
    Attachment,
    ColorTarget,
    DepthState,
    Draw,
    Format,
    ReadTexture,
    RenderPass,
    Texture,
    Usage,
)

COUNTER_CLOCKWISE = [(-1, -1), (3, -1), (-1, 3)]
RED, GREEN, BLUE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)


def depth_buffer(clear):
    return Attachment(Texture((4, 4), Format.DEPTH32F, Usage.ATTACHMENT).level(), (clear, 0, 0, 0))


def test_clip_space_has_y_up_and_row_zero_is_the_top(kit):
    picture = kit.render(kit.shape([(-0.5, 0), (-0.5, 9), (-9, 0)]))
    assert_array_equal(picture[..., 0], [[1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]])


def test_pixel_centres_are_at_halves_from_the_top_left(kit):
    picture = kit.render(kit.cover(z=0.25, fragment="locate"), size=(5, 3))
    y, x = np.mgrid[:3, :5] + 0.5
    assert_allclose(picture[..., :3], np.dstack([x, y, np.full_like(x, 0.25)]), atol=1e-6)


def test_varyings_are_interpolated_at_pixel_centres(kit):
    picture = kit.render(kit.cover([(*corner, 0, 1) for corner in COUNTER_CLOCKWISE]))
    centres = np.array([-0.75, -0.25, 0.25, 0.75])
    assert_allclose(picture[..., :2], np.dstack(np.meshgrid(centres, -centres)), atol=1e-6)


def test_edges_through_pixel_centres_belong_to_the_top_and_left(kit):
    a, b, c, d = (-0.75, 0.75), (0.25, 0.75), (0.25, -0.25), (-0.75, -0.25)
    picture = kit.render(kit.shape([a, b, c, a, c, d], format=Format.RGBA16F, blend="add"))
    assert_array_equal(picture[..., 0], [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]])


@pytest.mark.parametrize(
    ("front", "cull", "expected"),
    [("ccw", "none", [1, -1]), ("cw", "none", [-1, 1]), ("ccw", "back", [1, 0]), ("ccw", "front", [0, -1])],
)
def test_winding_is_as_seen_in_the_picture(kit, front, cull, expected):
    draws = [
        kit.shape(COUNTER_CLOCKWISE[::way], fragment="locate", front=front, cull=cull) for way in (1, -1)
    ]
    assert [kit.render(draw)[0, 0, 3] for draw in draws] == expected


@pytest.mark.parametrize(("depth", "drawn"), [(-0.1, 0), (0.0, 1), (1.0, 1), (1.1, 0)])
def test_depth_is_clipped_from_zero_to_one(kit, depth, drawn):
    assert kit.render(kit.cover(z=depth))[0, 0, 0] == drawn


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        (DepthState("greater-equal"), RED),
        (DepthState("less"), BLUE),
        (DepthState("equal"), (0, 0, 0, 0)),
        (DepthState("greater-equal", write=False), GREEN),
    ],
)
def test_depth_test(kit, state, expected):
    draws = [kit.cover(color, z, depth=state) for color, z in [(RED, 0.75), (GREEN, 0.625), (BLUE, 0.25)]]
    assert_array_equal(kit.render(*draws, depth=depth_buffer(0.5))[2, 2], expected)


def test_a_depth_only_pass_is_kept_for_the_next(kit):
    depth = depth_buffer(0)
    left = kit.shape([(0, -9), (0, 9), (-9, 0)], z=0.75, fragment=None, targets=(), depth=DepthState())
    kit.gpu.run([RenderPass("depth", (), (left,), depth)])
    behind = kit.cover(depth=DepthState())
    assert_array_equal(kit.render(behind, depth=replace(depth, clear=None))[0, :, 0], [0, 0, 1, 1])


def test_fragments_can_be_discarded_and_can_set_their_depth(kit):
    carved = kit.cover((0.75, 0, 0, 1), 0.1, fragment="carve", depth=DepthState())
    between = kit.cover(GREEN, 0.5, depth=DepthState())
    assert_array_equal(kit.render(carved, between, depth=depth_buffer(0))[0, :, 1], [1, 0, 0, 0])


@pytest.mark.parametrize(
    ("blend", "expected"), [("over", [1, 1.25, 3.75, 0.625]), ("add", [1.25, 1.5, 4.5, 0.75])]
)
def test_blending(kit, blend, expected):
    draw = kit.cover((0.25, 0.5, 1.5, 0.25), format=Format.RGBA16F, blend=blend)
    assert_array_equal(kit.render(draw, clear=(1, 1, 3, 0.5))[0, 0], expected)


def test_srgb_targets_encode_colour_but_not_alpha(kit):
    picture = kit.render(kit.cover((0.002, 0.2, 0.5, 0.2), format=Format.RGBA8_SRGB))
    assert picture.dtype == np.uint8
    assert_allclose(picture[0, 0], [6.59, 123.56, 187.52, 51], atol=0.6)


def test_several_targets_with_float_and_integer_texels(kit):
    formats = (Format.RGBA8, Format.RGBA32U, Format.RG32F)
    views = [Texture((3, 2), format, Usage.ATTACHMENT).level() for format in formats]
    draw = kit.cover((0.2, 0.4, 2, -1), fragment="several", targets=tuple(map(ColorTarget, formats)))
    reads = [ReadTexture(view.texture.format, view) for view in views]
    arrays = kit.gpu.run([RenderPass("draw", tuple(map(Attachment, views)), (draw,)), *reads]).arrays
    assert [arrays[format][1, 2].tolist() for format in formats] == [
        [51, 102, 255, 0],
        [0xFFFFFFFF, 0x01000001, 2, 1],
        [2.5, 1.5],
    ]


@pytest.mark.parametrize("format", [Format.R16F, Format.RGBA32F, Format.R32U, Format.RGBA16U])
def test_a_pass_without_draws_clears(gpu, format):
    view = Texture((3, 3), format, Usage.ATTACHMENT).level()
    picture = gpu.run([RenderPass("clear", (Attachment(view, (7, 8, 9, 10)),), ()), ReadTexture("all", view)])
    assert (picture.arrays["all"] == [7, 8, 9, 10][: format.channels]).all()


def test_one_level_is_drawn_on_and_kept_while_others_are_left_alone(kit):
    texture = Texture((8, 8), Format.RGBA32F, Usage.ATTACHMENT, layers=2, mips=2)
    kit.gpu.write_texture(texture.level(1, 1), np.full((4, 4, 4), 5))
    right = kit.shape([(0, -9), (0, 9), (9, 0)])
    kit.gpu.run([RenderPass("draw", (Attachment(texture.level(1, 1), None),), (right,))])
    assert_array_equal(kit.read(texture.level(1, 1))[0, :, 0], [5, 5, 1, 1])
    assert not any(kit.read(texture.level(*level)).any() for level in [(0, 0), (0, 1), (1, 0)])


def test_indices_are_32_bit_and_start_at_first(kit):
    corners = np.zeros((70_003, 2))
    corners[-3:] = COUNTER_CLOCKWISE
    indices = kit.gpu.buffer(np.uint32([0, 1, 2, 70_000, 70_001, 70_002]), Usage.INDEX)
    draw = replace(kit.shape(corners), indices=indices, count=3)
    assert not kit.render(draw).any()
    assert kit.render(replace(draw, first=3)).all()


def test_the_same_indices_can_be_read_as_16_bit(kit):
    indices = kit.gpu.buffer(np.uint16([0, 0, 0, 0, 0, 0, 0, 1, 2]), Usage.INDEX)
    wide = replace(kit.shape(COUNTER_CLOCKWISE), indices=indices)
    assert not kit.render(wide).any()
    assert kit.render(wide, replace(wide, index_format="uint16", first=6)).all()


def test_vertex_and_instance_numbers_include_the_first(kit):
    draw = Draw(kit.raster(vertex="column"), (), 3, first=6, instances=3, first_instance=2)
    row = kit.render(draw, size=(8, 1))[0]
    assert_allclose(row[:, 0], [0, 0, 2, 3, 4, 0, 0, 0], atol=1e-6)
    assert_allclose(row[:, 1], [0, 0, 2, 2, 2, 0, 0, 0], atol=1e-6)


def test_empty_draws_draw_nothing(kit):
    assert not kit.render(replace(kit.cover(), count=0), replace(kit.cover(), instances=0)).any()


def test_points_are_one_pixel(kit):
    picture = kit.render(kit.shape([(-0.75, 0.75), (0.25, -0.25)], topology="point-list"))
    assert np.argwhere(picture[..., 0]).tolist() == [[0, 0], [2, 2]]


def test_lines_are_one_pixel_wide(kit):
    picture = kit.render(kit.shape([(-2, 0.25), (2, 0.25), (0.75, -2), (0.75, 2)], topology="line-list"))
    assert_array_equal(picture[..., 0], [[0, 0, 0, 1], [1, 1, 1, 1], [0, 0, 0, 1], [0, 0, 0, 1]])
