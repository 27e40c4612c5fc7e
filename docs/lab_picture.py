"""Takes images/lab.png. Run from the repository's root: PYTHONPATH=tests python docs/lab_picture.py"""

import io
import tempfile
from pathlib import Path

import PIL.Image

from lab_driver import Lab, chromium, running

with tempfile.TemporaryDirectory() as folder, running(folder=folder) as process, chromium() as browser:
    lab = Lab(browser, process.url, (1360, 860))
    lab.click("#compare")
    lab.choose("shading", "blinn_phong")
    lab.click("#side [value=both]")
    lab.control("material.base_color").fill("#1f56b8")
    lab.type("material.roughness", 0.22)
    lab.type("light.azimuth", 0)
    lab.type("light.elevation", -10)
    lab.page.evaluate("document.activeElement.blur()")
    lab.page.locator("summary", has_text="Timings").click()
    shot = PIL.Image.open(io.BytesIO(lab.page.screenshot(animations="disabled")))
    shot.convert("RGB").save(Path(__file__).parent / "images" / "lab.png", optimize=True)
