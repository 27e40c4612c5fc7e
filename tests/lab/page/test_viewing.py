"""The camera, clicks on the picture, and the size of the window."""

import numpy as np
import pytest
from playwright.sync_api import expect

from lab_driver import Lab, apart, decoded, saved

pytestmark = pytest.mark.slow

LEFT, RIGHT, BACKGROUND = ({"x": x, "y": y} for x, y in ((32, 32), (64, 32), (4, 4)))


def pick(lab, position, **how):
    """Clicks the picture, and waits until a click would have been taken as a single one."""
    lab.control("frame").click(position=position, **how)
    lab.page.evaluate("new Promise(resolve => setTimeout(resolve, 301))")
    lab.settle()


def test_the_camera_orbits_pans_and_zooms(lab):
    def covered():
        rows, columns = np.nonzero(lab.picture()[..., 3] > 127)
        return len(rows), columns.mean(), rows.mean()

    home, (area, x, y) = lab.picture(), covered()
    lab.drag("frame", (0.2, 0.5), (0.7, 0.6))
    assert apart(lab.picture(), home) > 30
    assert covered() == pytest.approx((area, x, y), rel=0.01)

    lab.page.keyboard.down("Shift")
    lab.drag("frame", (0.5, 0.5), (0.5 + 12 / 96, 0.5))
    lab.page.keyboard.up("Shift")
    assert covered()[1] == pytest.approx(x + 12, abs=1)  # The scene follows the pointer.
    with lab.new_picture():
        lab.page.mouse.wheel(0, 600)
    assert covered()[0] == pytest.approx(area / 4, rel=0.1)
    lab.click("#home")
    assert apart(lab.picture(), home) == 0


def test_one_left_click_picks_the_part_under_it_whose_name_stays_text(lab):
    def chosen():
        return lab.control("material").locator(":checked").inner_text()

    lab.choose("scene", "pair")
    for how in ({}, {}, {"position": RIGHT, "button": "right"}, {"position": RIGHT, "click_count": 2}):
        pick(lab, **{"position": LEFT} | how)
        assert chosen() == "left"
    pick(lab, RIGHT)
    pick(lab, BACKGROUND)
    assert chosen() == "<img src=x onerror=alert(1)> & co"
    assert lab.number("material.roughness").input_value() == "0.7"


def test_an_alt_click_tells_of_the_pixel_as_text(lab):
    lab.choose("scene", "pair")
    lab.control("frame").click(position=RIGHT, modifiers=["Alt"])
    notice = lab.page.locator("#notice pre")
    expect(notice).to_contain_text("<img src=x onerror=alert(1)> & co", timeout=120_000)
    assert notice.inner_text().startswith("Pixel 64,32\n")
    assert "roughness 0.7," in notice.inner_text() and " adds (" in notice.inner_text()
    assert lab.control("material").locator(":checked").inner_text() == "left"


def test_a_small_second_page_leaves_the_size_alone(lab, process):
    lab.choose("size", "")
    room = lab.control("room").bounding_box()
    second = Lab(lab.browser, process.url, (420, 500))
    assert second.picture().shape == lab.picture().shape == (room["height"], room["width"], 4)
    second.page.close()
    assert decoded(saved(lab, "picture")[0].read_bytes()).shape == lab.picture().shape


def test_the_picture_its_messages_and_the_sliders_have_room_at_any_width(lab):
    def box(id):
        found = lab.control(id).bounding_box()
        return found["x"], found["y"], found["x"] + found["width"], found["y"] + found["height"]

    lab.click("#compare")
    lab.type("material.roughness", 7)
    for width in (420, 960, 1024, 1280, 1100):
        lab.page.set_viewport_size({"width": width, "height": 700})
        for id in ("material.roughness", "exposure", "angle"):
            lab.control(id).scroll_into_view_if_needed()
            left, _, right, _ = box(id)
            assert right - left > 60
            for each in (id, "frame", "notice", "undo", "home"):
                expect(lab.control(each)).to_be_in_viewport(ratio=0.95)
        panels = [lab.page.locator(side).bounding_box() for side in ("#left", "#right")]
        assert len({(each["x"], each["y"]) for each in panels}) == 2  # Neither lies on the other.
        seen_from = lab.number("angle").bounding_box()
        assert box("energy")[0] >= seen_from["x"] + seen_from["width"]
        assert lab.page.evaluate("document.documentElement.scrollWidth") == width
