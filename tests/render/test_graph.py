import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oneshade as osh
from oneshade.device import Format, Texture
from oneshade.pipeline import ImageSpec, Over, Step
from oneshade.render import graph

HDR, LDR = ImageSpec(Format.RGBA32F), ImageSpec(Format.RGBA8)


def schedule(steps, outputs):
    return graph.schedule(graph.declared(steps), outputs)


def step(name, reads="", final=False, **writes):
    return Step(name, lambda read, written: (), tuple(reads.split()), writes, final)


def names(plan, steps):
    return [steps[each.place].name for each in (*plan.setup, *plan.steps)]


def test_steps_run_after_what_they_read_and_unneeded_ones_not_at_all():
    steps = [step("show", "light", color=LDR), step("unused", "light", glow=HDR), step("draw", light=HDR)]
    assert names(schedule(steps, ["color"]), steps) == ["draw", "show"]


def test_rewriters_chain_in_list_order_and_a_final_reader_sees_the_last():
    steps = [
        step("draw", light=HDR),
        step("show", "light", final=True, color=LDR),
        step("edges", "light", edges=None),
        step("first", "light edges", light=None),
        step("second", "light", light=None),
    ]
    plan = schedule(steps, ["color"])
    assert names(plan, steps) == ["draw", "edges", "first", "second", "show"]
    assert plan.slots.count(HDR) == 3  # Four versions; the second rewrite takes a freed image.


def test_drawing_over_an_image_waits_for_its_readers_and_keeps_the_image():
    steps = [
        step("opaque", light=HDR),
        step("copy", "light", behind=HDR),
        step("other", "light", extra=LDR),
        step("glass", "behind", light=Over("light")),
    ]
    plan = schedule(steps, ["light", "extra"])
    assert names(plan, steps)[-1] == "glass"
    assert plan.outputs["light"] == plan.steps[0].writes["light"]


def test_steps_with_a_version_run_first_with_what_they_need_and_keep_their_images():
    shadow = Step(
        "shadow", lambda read, written: (), ("casters",), {"map": Texture((1, 1), Format.R32F)}, version=1
    )
    steps = [step("sky", sky=HDR), step("find", casters=HDR), shadow, step("draw", "sky map", light=HDR)]
    plan = schedule(steps, ["light"])
    assert names(plan, steps) == ["find", "shadow", "sky", "draw"] and len(plan.setup) == 2
    assert plan.slots.count(HDR) == 3


def test_a_missing_input_names_the_pass_and_the_nearest_name():
    with pytest.raises(osh.GraphError, match=r"'show' reads 'radience'.*Did you mean 'radiance'"):
        schedule([step("draw", radiance=HDR), step("show", "radience", color=LDR)], ["color"])


def test_a_cycle_names_its_passes():
    with pytest.raises(osh.GraphError, match=r"cycle: '[ab]' -> '[ab]' -> '[ab]'"):
        schedule([step("a", "y", x=HDR), step("b", "x", y=HDR)], ["x"])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.sets(st.sampled_from("abc")), st.sampled_from("abc")), max_size=10))
def test_sharing_images_never_changes_what_a_step_reads(program):
    """Running the schedule on shared images gives what running the list in order on fresh ones does."""
    steps = [step("start", a=HDR, b=HDR, c=HDR)]
    steps += [
        step(f"s{i}", " ".join(sorted(reads)), **{name: HDR}) for i, (reads, name) in enumerate(program)
    ]
    expected = {}
    for each in steps:
        inputs = tuple(expected[name] for name in each.reads)
        expected |= {name: (each.name, name, inputs) for name in each.writes}

    plan, images = schedule(steps, "ab"), {}
    for each in plan.steps:
        assert not set(each.reads.values()) & set(each.writes.values())
        inputs = tuple(images[slot] for slot in each.reads.values())
        images |= {slot: (steps[each.place].name, name, inputs) for name, slot in each.writes.items()}
    assert {name: images[slot] for name, slot in plan.outputs.items()} == {
        name: expected[name] for name in "ab"
    }
