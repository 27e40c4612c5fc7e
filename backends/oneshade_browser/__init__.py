"""The `browser` backend: WGSL, run by the WebGPU of a real Chromium or Chrome."""

from __future__ import annotations

import importlib.util
from typing import TYPE_CHECKING

from oneshade.errors import DeviceError
from oneshade.hooks import BackendType, hookimpl

if TYPE_CHECKING:
    from oneshade.device import Adapter, Device


def _adapters() -> list[Adapter]:
    if not all(importlib.util.find_spec(package) for package in ("playwright", "websockets")):
        raise DeviceError("The browser backend needs its extra. Run: pip install 'oneshade[browser]'")
    from oneshade_browser.device import adapters

    return adapters()


def _open(adapter: Adapter) -> Device:
    from oneshade_browser.device import BrowserDevice

    return BrowserDevice(adapter)


@hookimpl
def oneshade_backends() -> list[BackendType]:
    summary = "WGSL through Chromium's own WebGPU"
    return [BackendType("browser", _adapters, _open, summary, priority=None, overhead=True)]
