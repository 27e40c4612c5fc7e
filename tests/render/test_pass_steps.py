"""Passes with several steps, buffers, and images that last from frame to frame."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import oneshade as osh
from stills import UPRIGHT, flat, wall

EXAMPLES = Path(__file__).parents[2] / "examples"

SOURCE = """
struct Add : IComputePass {
    [Length(3000)] RWStructuredBuffer<Atomic<uint>> now;
    [Length(1)] [Lasting] RWStructuredBuffer<Atomic<uint>> ever;
    void run(Pixel p) { now[2999].add(1); ever[0].add(1); }
};
struct Tally : IPixelPass {
    StructuredBuffer<uint> now, ever;
    [Previous("depth")] Image last;
    float4 shade(Pixel p) { return float4(now[2999], ever[0], last[p.xy].r, 1); }
};
"""


def offer_tally(plugin, *before):
    tally = osh.PassType("tally", SOURCE, writes="tally", before=before)
    plugin(SimpleNamespace(oneshade_passes=osh.hookimpl(lambda: [tally])))


def test_a_buffer_starts_each_frame_as_zeros_unless_it_lasts(plugin, render):
    offer_tally(plugin, osh.PassStep("Add", size=0.5))
    scene = wall(flat())
    frames = [render(scene, size=(8, 8), passes="tally", outputs="tally").tally[0, 0, :3] for _ in range(2)]
    np.testing.assert_allclose(frames, [(16, 16, 0), (16, 32, 2)], rtol=1e-6)
    render(scene, size=(8, 8), outputs="depth")  # A frame without the pass ends its history.
    assert render(scene, size=(8, 8), passes="tally", outputs="tally").tally[0, 0, 1] == 16


def test_a_buffer_with_no_length_is_named(plugin, render):
    offer_tally(plugin)
    with pytest.raises(osh.ShaderError, match=r"Tally\.now is a buffer.*\[Length"):
        render(wall(flat()), passes="tally", outputs="tally")


def test_auto_exposure_ignores_outliers_and_adapts_at_its_speed(plugin, render):
    plugin(EXAMPLES / "auto_exposure.py")
    paint = flat(2**-6)
    scene = wall(paint)  # It leaves part of the picture empty.
    scene.add(osh.Mesh.plane(0.5), flat(1), osh.transform((0, 0, 0.1)) @ UPRIGHT)

    def wall_radiance():
        return render(scene, passes="auto_exposure:speed=0.5").radiance[4, 32, 0]

    assert wall_radiance() == pytest.approx(0.18, rel=0.01)
    paint.base_color = 2**-2  # Four stops up, of which two are left after one frame, and one after two.
    assert [wall_radiance(), wall_radiance()] == pytest.approx([0.72, 0.36], rel=0.01)


def test_accumulation_averages_what_moves_and_starts_afresh_where_it_uncovers(plugin, render):
    plugin(EXAMPLES / "accumulate.py")
    back, card = flat(), flat()
    scene = wall(back)
    node = scene.add(osh.Mesh.plane((0.5, 2)), card)
    for frame, (back.base_color, card.base_color) in enumerate([(0.1, 0.5), (0.2, 0.6), (0.6, 1.0)]):
        node.transform = osh.transform((0.25 * frame, 0, 1)) @ UPRIGHT
        row = render(scene, size=(8, 8), passes="accumulate").radiance[4, :, 0]
    np.testing.assert_allclose(row, [0.3, 0.3, 0.3, 0.4, 0.6, 0.7, 0.7, 0.3], rtol=1e-4)


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("float decy;", r"First\.decy is not a parameter of the pass.*Did you mean 'decay'"),
        ("[Param(1, 0, 1)] float own;", "A step gets those that Fade declares"),
        ('[Previous("colour")] Image last;', r"reads 'colour'.*Did you mean 'color'\? Valid: albedo, color,"),
        ('[Previous("heet")] Image last;', "reads 'heet'.*Did you mean 'heat'"),
    ],
)
def test_a_mistake_in_a_step_is_told_in_the_authors_names(plugin, render, field, message):
    shade = "float4 shade(Pixel p) { return 1; }"
    source = f"""struct First : IPixelPass {{ {field} {shade} }};
    struct Fade : IPixelPass {{ [Param(1, 0, 1)] float decay; {shade} }};"""
    fade = osh.PassType("fade", source, before=[osh.PassStep("First", writes="heat")])
    plugin(SimpleNamespace(oneshade_passes=osh.hookimpl(lambda: [fade])))
    with pytest.raises(osh.Error, match=message):
        render(wall(flat()), passes="fade")
