import base64
import io

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import sync_playwright

from oneshade_browser.chromium import find_executable


class ReportPage:
    """A report, open in a browser's small window."""

    def __init__(self, page):
        self.page = page

    def pixels(self, element):
        """What an image or a canvas holds."""
        url = element.evaluate("each => each.src ?? each.toDataURL()")
        return decoded(base64.b64decode(url.partition(",")[2]))

    def seen(self, element):
        """What the window shows of an element."""
        return decoded(element.screenshot())


def decoded(png):
    return np.array(PIL.Image.open(io.BytesIO(png)).convert("RGBA"), int)


@pytest.fixture(scope="module")
def open_report():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_executable(playwright.chromium.executable_path),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        page, trouble, requests = (
            browser.new_page(offline=True, viewport={"width": 360, "height": 640}),
            [],
            [],
        )
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: requests.append(request.url))

        def show(file):
            requests.clear()
            page.goto(file.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
            return ReportPage(page)

        yield show
        browser.close()
    assert not trouble
