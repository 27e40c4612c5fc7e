"""Chooses the adapter that a `Gpu` opens."""

import os
import sys
from collections.abc import Sequence

from oneshade import registry
from oneshade.device.drivers import INSTALL_DRIVER
from oneshade.device.protocol import Adapter
from oneshade.errors import DeviceError

FORKED = (
    "This process was forked from one that had loaded a graphics driver, and drivers do not survive a fork. "
    'Start workers with multiprocessing.get_context("spawn"), or fork before the first renderer is made.'
)
_RANKS = {"discrete": 0, "integrated": 1, "other": 2, "software": 3}
_driver_process: int | None = None


def adapters(backend: str) -> Sequence[Adapter]:
    """Load a backend's drivers and list its adapters. With none, the `DeviceError` says what to install."""
    global _driver_process
    offered = registry.backends.find(backend)
    _refuse_after_fork()
    _driver_process = os.getpid()
    if found := offered.adapters():
        return found
    raise DeviceError(f"The backend '{backend}' found no adapter.")


def select(choice: str | None = None) -> Adapter:
    """The adapter for `"backend"` or `"backend:adapter"`; else for `ONESHADE_BACKEND`; else the best one."""
    _refuse_after_fork()
    choice = choice or os.environ.get("ONESHADE_BACKEND", "").strip()
    if not choice:
        return _best_available()
    backend, _, wanted = (part.strip() for part in str(choice).partition(":"))
    found = adapters(backend)
    by_index = [adapter for adapter in found if wanted == str(adapter.index)]
    # A small number is always an index, though it may be part of a name such as "LLVM 15".
    part = wanted.casefold().replace("lavapipe", "llvmpipe")  # As that driver calls itself.
    by_name = [a for a in found if part in a.name.casefold() and not is_index(wanted)]
    if not by_index and not by_name:
        valid = ", ".join(f"{adapter.index} ({adapter.name})" for adapter in found)
        raise DeviceError(f"The backend '{backend}' has no adapter '{wanted}'. Valid: {valid}.")
    return min(by_index or by_name, key=rank)


def _refuse_after_fork() -> None:
    if _driver_process not in (None, os.getpid()):
        raise DeviceError(FORKED)


def is_index(text: str) -> bool:
    """Whether the text after a backend's name is an adapter's index, and not part of its name."""
    return text.isdecimal() and len(text) < 3


def rank(adapter: Adapter) -> int:
    """A key that sorts adapters best first."""
    return _RANKS[adapter.kind]


def _best_available() -> Adapter:
    priorities = {name: b.priority for name, b in registry.backends.items() if b.priority is not None}
    found: list[Adapter] = []
    failures: dict[str, str] = {}
    for name in sorted(priorities, key=lambda name: -priorities[name]):
        try:
            found += adapters(name)
        except DeviceError as error:
            failures[name] = str(error)
        # On Linux every backend reaches hardware through the same Vulkan drivers, so loading another
        # would only cost time. Elsewhere the next one may find Metal or Direct3D.
        if found and (sys.platform == "linux" or any(adapter.kind != "software" for adapter in found)):
            break
    if not found:
        reasons = "".join(f"\n{name}: {why.replace(INSTALL_DRIVER, '')}" for name, why in failures.items())
        raise DeviceError(f"No backend has a usable device.{reasons}\nMost need a driver. {INSTALL_DRIVER}")
    return min(found, key=rank)
