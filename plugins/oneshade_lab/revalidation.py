"""Resetting the values that a reloaded shader no longer accepts."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from oneshade import registry
from oneshade.errors import Error
from oneshade.render import Pass
from oneshade.scene import Light, Material, Shading
from oneshade.shading import Model
from oneshade_lab.documents import MATERIAL_SETTINGS
from oneshade_lab.labels import shown
from oneshade_lab.setups import RenderSetup
from oneshade_lab.state import State

T = TypeVar("T", Shading, Pass)


class Revalidation:
    """A `state` whose values are all valid, and `notes` on those that went back to their defaults.

    Whatever is still valid is left alone. So is a side that does not compile: rendering it reports that.
    """

    def __init__(self, state: State) -> None:
        self.notes: list[str] = []
        setups = list(state.setups)
        for side, setup in enumerate(setups):
            with suppress(Error):
                setups[side] = self._setup(setup)
        self.state = replace(state, setups=tuple(setups))

    def _setup(self, setup: RenderSetup) -> RenderSetup:
        scene, options = setup.scene, setup.options
        slots = tuple(replace(slot, material=self._material(slot.material)) for slot in scene.slots)
        setup = setup.with_scene(slots=slots, lights=tuple(map(self._light, scene.lights)))
        passes = tuple(self._remade(each) for each in options.passes)
        valid = {"shading": options.shading and self._remade(options.shading), "passes": passes}
        return setup.with_options(**{key: each for key, each in valid.items() if each != options.get(key)})

    def _material(self, old: Material) -> Material:
        values, mode = self._values(old.model, old.parameters), old.shading and self._remade(old.shading)
        if (values, mode) == (old.parameters, old.shading):
            return old
        settings = {name: getattr(old, name) for name in MATERIAL_SETTINGS}
        settings["shading"] = mode
        type: Any = old.model.type
        return Material(old.type if old.type in registry.materials else type, **settings, **values)

    def _light(self, old: Light) -> Light:
        given = {name: value for name, value in vars(old).items() if name in old.model.parameters}
        values = self._values(old.model, given)
        if values == given and given.keys() == old.model.parameters.keys():
            return old
        shadows = {"shadows": getattr(old, "shadows", False)} if "shadows" in old.names else {}
        return Light(old.type, **values | shadows)

    def _remade(self, old: T) -> T:
        terms = {name: value for name, value in old.options.items() if name in old.model.terms}
        return type(old)(old.name, **terms | self._values(old.model, old.options))

    def _values(self, model: Model, given: Mapping[str, Any]) -> dict[str, Any]:
        parameters, values = model.parameters, {}
        for name, value in given.items():
            try:
                if name in parameters:
                    values[name] = parameters[name].checked(value)
            except Error:
                self.notes.append(
                    f"{name} of '{model.type.name}' cannot be {shown(value)} now, so it is at its default."
                )
        return values
