"""Finds Chromium or Chrome, and keeps it open on one page."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import sync_playwright

from oneshade.errors import DeviceError

INSTALL = (
    "Install Chromium or Chrome (Debian: sudo apt install chromium; anywhere: playwright install --with-deps "
    "chromium), or set ONESHADE_BROWSER to its executable."
)
_PLACES = (
    "chromium",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "chromium-browser",
    "/opt/google/chrome/chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
)
FLAGS = (
    "--enable-unsafe-webgpu",
    "--enable-unsafe-swiftshader",
    "--enable-webgpu-developer-features",  # Names the adapter and driver, and leaves timestamps unrounded.
    "--disable-gpu-watchdog",  # A path-traced frame on a software driver would be taken for a hang.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
)
# Without hardware these make the browser's GPU process restart at an arbitrary moment, or never start.
_HARDWARE_FLAGS = ("--enable-gpu",) + (
    ("--use-angle=vulkan", "--enable-features=Vulkan", "--disable-vulkan-surface")
    if sys.platform == "linux"
    else ()
)


def may_have_hardware() -> bool:
    return sys.platform != "linux" or any(
        any(Path("/dev").glob(node)) for node in ("dri/renderD*", "nvidiactl")
    )


def find_executable(playwrights_own: str) -> str:
    if chosen := os.environ.get("ONESHADE_BROWSER"):
        if found := shutil.which(Path(chosen).expanduser()):
            return str(found)
        raise DeviceError(f"ONESHADE_BROWSER is '{chosen}', which is not an executable. {INSTALL}")
    # Playwright's own comes first, because on Ubuntu `chromium-browser` may be only the stub of a snap.
    for place in (playwrights_own, *_PLACES):
        if found := shutil.which(os.path.expandvars(place)):
            return found
    raise DeviceError(f"The browser backend found no browser. {INSTALL}")


@contextmanager
def showing(url: str, hardware: bool) -> Iterator[None]:
    """Run a headless browser on `url`. The thread must have no asyncio loop."""
    with sync_playwright() as playwright:
        executable = find_executable(playwright.chromium.executable_path)
        flags = FLAGS + _HARDWARE_FLAGS if hardware else FLAGS
        try:
            browser = playwright.chromium.launch(executable_path=executable, args=flags, handle_sigint=False)
            # Playwright does not watch a page opened in this way. If it did, it would copy every message.
            browser.new_browser_cdp_session().send("Target.createTarget", {"url": url})
        except PlaywrightError as error:
            reason = error.message.splitlines()[0]
            raise DeviceError(f"The browser {executable} did not start: {reason}. {INSTALL}") from error
        try:
            yield
        finally:
            with suppress(PlaywrightError):
                browser.close()
