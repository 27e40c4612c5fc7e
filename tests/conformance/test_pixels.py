"""The measures, on made-up pictures; and the edges, on scenes whose edges are known."""

import numpy as np
import pytest

import oneshade as osh
import stills
from oneshade.conformance import Pair, Regions, compare
from oneshade.conformance.pixels import why_unusable
from oneshade.conformance.regions import find_regions
from oneshade.conformance.rounding import within

SIDE = 200


def picture():
    """A grey square of 100 by 100 pixels, in an empty frame four times as large."""
    color, radiance = np.zeros((SIDE, SIDE, 4), np.uint8), np.zeros((SIDE, SIDE, 3), np.float32)
    color[50:150, 50:150], radiance[50:150, 50:150] = (128, 128, 128, 255), 0.2
    return {"color": color, "radiance": radiance, "object_id": (radiance[..., 0] > 0).astype(np.uint32)}


def regions():
    covered, edges = picture()["object_id"] > 0, np.zeros((SIDE, SIDE), bool)
    edges[49:151, 49:151] = True
    edges[51:149, 51:149] = False
    return Regions(covered, edges)


def failed(actual, same_driver=False, eight_bit=False):
    return {
        m.name for m in compare(Pair(picture(), actual, regions(), same_driver, eight_bit)) if not m.passed
    }


def edited(output, where, by):
    actual = picture()
    actual[output][where] += by
    return actual


@pytest.mark.parametrize(("levels", "fails"), [(1, set()), (2, {"color"})])
def test_on_one_driver_a_single_pixel_counts_even_on_an_edge(levels, fails):
    assert failed(edited("color", np.s_[50, 50, 0], levels), same_driver=True) == fails


@pytest.mark.parametrize(("count", "fails"), [(9, set()), (10, {"color"})])
def test_the_tail_is_a_share_of_covered_pixels_not_of_the_frame(count, fails):
    assert failed(edited("color", np.s_[100, 60 : 60 + count, 0], 3)) == fails


@pytest.mark.parametrize(("levels", "count", "fails"), [(5, 90, set()), (6, 48, set()), (6, 49, {"color"})])
def test_8_bit_maps_have_limits_of_their_own(levels, count, fails):
    assert failed(edited("color", np.s_[100, 55 : 55 + count, 0], levels), eight_bit=True) == fails


def test_a_bias_in_one_channel_is_seen_in_radiance_alone():
    assert failed(edited("radiance", np.s_[50:150, 50:150, 2], 0.2 * 0.003)) == {"bias"}


def test_noise_without_bias_is_seen_in_the_mean():
    noise = 0.2 * 0.01 * (-1) ** np.arange(100)[:, None]
    assert failed(edited("radiance", np.s_[50:150, 50:150], noise)) == {"mean"}


def test_one_glint_passes_but_a_highlight_beyond_white_does_not():
    assert failed(edited("radiance", np.s_[100, 100], 1000)) == set()
    assert {"radiance", "bias"} <= failed(edited("radiance", np.s_[100:104, 100:104], 1000))


def test_the_background_edges_and_other_outputs_are_judged():
    assert failed(edited("color", np.s_[:4, :, 3], 9)) == {"background"}
    assert "edges" in failed(edited("color", (*np.nonzero(regions().edges & regions().covered), 0), 40))
    assert failed(edited("object_id", np.s_[100, 60:80], 1)) == {"object_id"}


def test_a_flat_shape_moved_by_a_pixel_differs_only_on_its_edges_and_still_fails():
    moved = {name: np.roll(image, 1, axis=0) for name, image in picture().items()}
    assert "shift" in failed(moved)
    assert "color" not in failed(moved)


def test_rounding_excuses_only_what_lies_in_the_range_that_it_explains():
    where = np.s_[100, 60:80, 0]
    as_rounded = [picture(), edited("color", where, 20)]

    def fails(actual):
        pair = Pair(picture(), actual, regions(), False, rounded=within(actual, as_rounded))
        return not all(measure.passed for measure in compare(pair))

    assert not fails(edited("color", where, 15))
    assert fails(edited("color", where, 30))
    assert fails(edited("color", np.s_[101, 60:80, 0], 3))


def test_infinity_and_blackness_are_unsound():
    assert not why_unusable(picture(), regions())
    assert "infinite" in why_unusable(edited("radiance", np.s_[0, 0, 0], np.inf), regions())
    black = picture()
    black["color"][..., :3] = 0
    assert "blank" in why_unusable(black, regions())


@pytest.fixture(scope="module")
def edges_of():
    with osh.Renderer("vulkan") as renderer:

        def run(scene):
            scene.options["size"] = (64, 64)
            return find_regions(
                scene, lambda scenes: [renderer.render(each).outputs for each in scenes]
            ).edges

        yield run


def card(scene, material, z, x=0.0):
    scene.add(osh.Mesh.plane(1), material, osh.transform((x, 0, z), (90, 0, 0)))


def test_neither_a_texture_nor_a_highlight_is_an_edge(edges_of):
    squares = (np.indices((8, 8)).sum(axis=0) % 2).astype(float)
    scene = stills.wall(
        osh.Material(base_color_map=squares, roughness=0.05), lights=[osh.PointLight((0, 0, 1))]
    )
    assert not edges_of(scene).any()


def test_an_outline_is_a_thin_edge_even_behind_glass(edges_of):
    scene = stills.wall(osh.Material(opacity=0.5))
    card(scene, osh.Material(), -1)
    assert np.flatnonzero(edges_of(scene)[32]).tolist() == [15, 16, 47, 48]


def test_a_shadow_has_edges_but_its_inside_is_compared(edges_of):
    scene = stills.wall(osh.Material(), lights=[osh.DirectionalLight((3, 0, -1), shadows=True)])
    card(scene, osh.Material(), 1, x=-3)
    row = edges_of(scene)[32]
    assert row[15:17].any()
    assert row[47:49].any()
    assert not row[20:44].any()
