"""Core's own plugin: what its lower floors ask of the upper ones. Each is imported when it is first used."""

from collections.abc import Sequence
from typing import Any

from oneshade.hooks import PluginImporterType, ServiceType, hookimpl


@hookimpl
def oneshade_services() -> list[ServiceType]:
    return [ServiceType("differentiator", _differentiator), ServiceType("deform", _deform)]


@hookimpl
def oneshade_plugin_importers() -> list[PluginImporterType]:
    return [PluginImporterType("slang", (".slang",), _slang_offers, "Each struct, by its interface.")]


def _slang_offers(*arguments: Any, **options: Any) -> Any:
    from oneshade.scene.slang_plugins import offers_of

    return offers_of(*arguments, **options)


def _differentiator(*arguments: Any) -> Any:
    """What answers `Renderer.backward` for one scene."""
    from oneshade.gradients.backward import Backward

    return Backward(*arguments)


def _deform(meshes: Sequence[Any]) -> None:
    """Work out the vertices of deformed meshes that are read before any renderer has drawn them."""
    from oneshade.function.devices import borrow

    with borrow(None) as device:
        device.deformation.run(meshes)
