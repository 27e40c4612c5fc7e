"""Runs `oneshade lab` as a user would, and works its page in a real browser."""

import base64
import io
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import PIL.Image
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from oneshade.cli import main
from oneshade_browser.chromium import find_executable

PATIENCE = 90_000  # Milliseconds. Every wait is on a condition, so this is spent only on a failure.


@contextmanager
def running(*arguments, folder):
    """The lab's process, with its address as `url`."""
    command = [sys.executable, "-m", "oneshade", "lab", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell's background jobs inherit an order to ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            said = ""
            for line in process.stdout:
                said += line
                if line.startswith("Ctrl-C"):
                    break
            found = re.search(r"http://\S+", said)
            assert found, said
            process.url = found[0]
            yield process
        finally:
            process.kill()


@contextmanager
def chromium(webgl=False):
    with sync_playwright() as playwright:
        executable = find_executable(playwright.chromium.executable_path)
        drawing = "--enable-unsafe-swiftshader" if webgl else "--disable-gpu"
        flags = [drawing, "--disable-background-networking", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=executable, args=flags)
        yield browser
        browser.close()


def decoded(png):
    return np.asarray(PIL.Image.open(io.BytesIO(png)))


class Lab:
    """A page on the lab. Each action returns once the picture is complete, or has failed."""

    def __init__(self, browser, url, window=(1100, 700)):
        self.browser = browser
        self.page = browser.new_page(viewport={"width": window[0], "height": window[1]})
        self.page.set_default_timeout(PATIENCE)
        self.requests, self.errors = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", lambda socket: self.requests.append(socket.url))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        self.page.goto(url)
        self.settle()

    def control(self, id):
        return self.page.locator(f'[id="{id}"]')

    def settle(self):
        self.page.locator("body:is([data-stage=ready], [data-stage=failed])").wait_for()

    def choose(self, id, value):
        self.control(id).select_option(value)
        self.settle()

    def click(self, selector):
        self.page.locator(selector).click()
        self.settle()

    def number(self, id):
        return self.control(id).locator("~ input")

    def enter(self, box, value):
        """Type in a box, whose layer is first unfolded, and do not wait."""
        if (heading := box.locator("xpath=ancestor::details[not(@open)]/summary")).count():
            heading.click()
        box.fill(str(value))
        box.press("Enter")

    def type(self, id, value):
        self.enter(self.control(id).locator("..").locator("input").last, value)
        self.settle()

    def text(self, id):
        return self.control(id).inner_text()

    def drag(self, id, start, end, steps=8):
        """Across an element, between two points given as fractions of its box."""
        self.control(id).scroll_into_view_if_needed()
        box, mouse = self.control(id).bounding_box(), self.page.mouse
        start, end = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end))
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=steps)
        mouse.up()
        self.settle()

    def picture(self, layer="a"):
        return decoded(base64.b64decode(self.control(layer).get_attribute("src").partition(",")[2]))

    @contextmanager
    def new_picture(self):
        """Wait, after the block, for a picture that nothing on the page asked for."""
        self.page.evaluate("document.querySelector('#a').classList.add('old')")
        yield
        self.page.locator("#a:not(.old)").wait_for()
        self.page.locator("#problem").wait_for(state="hidden")
        self.settle()


def apart(a, b):
    return np.abs(a.astype(int) - b).max()


def saved(lab, what):
    """Presses a button that saves, and returns the files that it names."""
    lab.click(f"[data-save={what}]")
    said = lab.page.locator("#notice pre").inner_text().partition("\n")[0]
    assert said.startswith("Saved "), said
    return [Path(each) for each in said.removeprefix("Saved ").split(" and ")]


def rendered(scene_file):
    """What the command that the lab suggests makes of a saved scene."""
    output = scene_file.with_name("out.png")
    result = CliRunner().invoke(main, ["render", str(scene_file), "--backend", "vulkan", "-o", str(output)])
    assert result.exit_code == 0, result.output
    return decoded(output.read_bytes())
