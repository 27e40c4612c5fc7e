"""`oneshade doctor`."""

import importlib.metadata
import os
import platform
import sys

import click
from rich.text import Text

import oneshade as osh
import oneshade_slang
from oneshade import registry
from oneshade.cli.tables import plain_console, plain_table
from oneshade.device import Adapter, adapters

_PACKAGES = ("numpy", "slangpy", "vulkan", "wgpu")
_NO_GRAPHICS = (
    "No NVIDIA card was found. This container hides any that it was given, because "
    "NVIDIA_DRIVER_CAPABILITIES lacks 'graphics'. "
    "Start it with -e NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics."
)


@click.command("doctor")
def command() -> None:
    """Show versions and adapters, try each adapter, and say what to install for those that are missing."""
    console = plain_console()
    versions = ", ".join(f"{name} {_version(name)}" for name in _PACKAGES)
    console.print(f"oneshade {osh.__version__} on Python {platform.python_version()}, {platform.platform()}")
    console.print(f"Slang {oneshade_slang.compiler_version()}, {versions}")
    console.print(f"Cache: {oneshade_slang.cache.folder()}")

    table = plain_table("Backend", "Adapter", "Kind", "Driver", "Test render")
    advice, working, has_nvidia = [], False, False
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
            has_nvidia |= "nvidia" in f"{adapter.name} {adapter.driver}".casefold()
    if not has_nvidia and _container_lacks_graphics():
        advice.append(_NO_GRAPHICS)
    console.print("", table, "", sep="\n")
    for line in (*advice, *(f"Plugin '{name}': {reason}" for name, reason in registry.failures().items())):
        console.print(line, soft_wrap=True)
    if not working:
        sys.exit(2)


def _version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "missing"


def _container_lacks_graphics() -> bool:
    """Whether NVIDIA's container runtime was asked for a card, but not for its Vulkan driver."""
    capabilities = os.environ.get("NVIDIA_DRIVER_CAPABILITIES", "").replace(",", " ").split()
    asked = capabilities or os.environ.get("NVIDIA_VISIBLE_DEVICES")
    return bool(asked) and not {"graphics", "all"} & set(capabilities)


def _try(adapter: Adapter) -> str:
    """Why the adapter cannot draw a square in the studio with the default options, or nothing if it can."""
    scene = osh.Scene(environment=osh.Environment.studio(), camera=osh.Camera.look_at((0, 1, 0)))
    scene.add(osh.Mesh.plane(2))
    try:
        with osh.Renderer(f"{adapter.backend}:{adapter.index}", size=(8, 8)) as renderer:
            return "" if renderer.render(scene).color.min() > 0 else "It drew a blank picture."
    except osh.Error as error:
        return str(error)
