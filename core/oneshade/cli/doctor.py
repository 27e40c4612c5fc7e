"""`oneshade doctor`."""

import importlib.metadata
import platform
import sys

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

import oneshade as osh
import oneshade_slang
from oneshade import registry
from oneshade.device import Adapter, adapters

_PACKAGES = ("numpy", "slangpy", "vulkan", "wgpu")


@click.command("doctor")
def command() -> None:
    """Show versions and adapters, try each adapter, and say what to install for those that are missing."""
    console = Console(markup=False, highlight=False, emoji=False)
    versions = ", ".join(f"{name} {_version(name)}" for name in _PACKAGES)
    console.print(f"oneshade {osh.__version__} on Python {platform.python_version()}, {platform.platform()}")
    console.print(f"Slang {oneshade_slang.compiler_version()}, {versions}")
    console.print(f"Cache: {oneshade_slang.cache.folder()}")

    table = Table("Backend", "Adapter", "Kind", "Driver", "Test render", box=box.SIMPLE_HEAD)
    advice, working = [], False
    for name in registry.backends:
        try:
            found = adapters(name)
        except osh.Error as error:
            table.add_row(name, "", "", "", Text("missing", "yellow"))
            advice.append(f"{name}: {error}")
            continue
        for adapter in found:
            fault = _try(adapter)
            result = Text("failed", "red") if fault else Text("ok", "green")
            table.add_row(f"{name}:{adapter.index}", adapter.name, adapter.kind, adapter.driver, result)
            advice += [f"{name}:{adapter.index}: {fault}"] if fault else []
            working |= not fault
    console.print(table)
    for line in (*advice, *(f"Plugin '{name}': {reason}" for name, reason in registry.failures().items())):
        console.print(line, soft_wrap=True)
    if not working:
        sys.exit(2)


def _version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "missing"


def _try(adapter: Adapter) -> str:
    """Why the adapter cannot draw a lit square, or nothing if it can."""
    scene = osh.Scene(lights=[osh.DirectionalLight((0, -1, 0))], camera=osh.Camera.look_at((0, 1, 0)))
    scene.add(osh.Mesh.plane(2))
    try:
        with osh.Renderer(f"{adapter.backend}:{adapter.index}", size=(8, 8), antialias=1) as renderer:
            return "" if renderer.render(scene).color.min() > 0 else "It drew a blank picture."
    except osh.Error as error:
        return str(error)
