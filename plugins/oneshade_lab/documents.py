"""A scene as it was loaded, the edits made to it as a value, and the `Scene` that shows those."""

import copy
import functools
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from oneshade.errors import Error
from oneshade.render import checked
from oneshade.scene import Camera, Environment, Light, Material, Scene

MATERIAL_SETTINGS = ("name", "shading", "alpha_mode", "double_sided")


class Moment(NamedTuple):
    """The arguments of `Scene.pose`."""

    time: float
    animation: Any = None


class Animated(NamedTuple):
    """What an animation can change, of all that the lab also shows or edits."""

    materials: list[Material]
    lights: list[Light]
    camera: Camera | None


@dataclass(frozen=True, eq=False)
class Document:
    """A scene as it was loaded, with its `source` for saving, and the options that it came with."""

    scene: Scene
    source: Mapping[str, Any]
    options: Mapping[str, Any]

    @classmethod
    def of(cls, scene: Scene, source: Mapping[str, Any]) -> Self:
        # Taken out of the scene, whose own would stand in for any option that is unset.
        options, scene.options = checked(scene.options), {}
        return cls(scene, source, options)

    @property
    def name(self) -> str:
        return str(self.source["model"])

    def at(self, moment: Moment | None) -> Animated:
        """At a moment of its animation, or for None, as it was loaded."""
        scene = self.scene
        return _animated(self, moment) if moment else Animated(scene.materials, scene.lights, scene.camera)

    @functools.cached_property
    def _posable(self) -> Scene:
        return self.scene.copy()


@functools.lru_cache(maxsize=8)
def _animated(document: Document, moment: Moment) -> Animated:
    scene = document._posable
    scene.pose(*moment)
    return Animated([each.copy() for each in scene.materials], [*map(copy.copy, scene.lights)], scene.camera)


@dataclass(frozen=True)
class Slot:
    """What stands in the place of one of a document's materials.

    `former` has the last material of each other type that stood there, and `lost` what a conversion dropped.
    """

    material: Material
    former: Mapping[str, Material] = field(default_factory=dict, compare=False)
    lost: tuple[str, ...] = field(default=(), compare=False)

    def with_parameter(self, name: str, value: Any) -> "Slot":
        material = self.material.copy(**{name: value})
        if name == "opacity" and material.alpha_mode == "opaque" and material.opacity < 1:
            material.alpha_mode = "blend"  # Or the number would do nothing.
        return replace(self, material=material)

    def replaced(self, material: Material, lost: tuple[str, ...] = ()) -> "Slot":
        return Slot(material, {**self.former, self.material.type: self.material}, lost)

    def retyped(self, type: str) -> "Slot":
        """With the last material of that type, or else a new one with those values that it can take."""
        if (other := self.former.get(type)) is None:
            old = self.material
            other = Material(type, name=old.name, alpha_mode=old.alpha_mode, double_sided=old.double_sided)
            for name, value in old.parameters.items():
                with suppress(Error):
                    other.update(**{name: value})
        return self.replaced(other)


@dataclass(frozen=True)
class EditedScene:
    """A document with all that can be edited in it. Nothing is changed in place: an edit makes a copy.

    Its first lights are the document's at `light_origins`. Without a `moment`, it is posed as it was loaded.
    """

    document: Document
    slots: tuple[Slot, ...]
    lights: tuple[Light, ...]
    environment: Environment | None
    light_origins: tuple[int, ...]
    moment: Moment | None = None

    @classmethod
    def of(cls, document: Document) -> Self:
        scene = document.scene
        slots, origins = tuple(map(Slot, scene.materials)), tuple(range(len(scene.lights)))
        return cls(document, slots, tuple(scene.lights), scene.environment, origins)

    @property
    def materials(self) -> list[Material]:
        return [slot.material for slot in self.slots]

    def with_slot(self, index: int, slot: Slot) -> Self:
        return replace(self, slots=(*self.slots[:index], slot, *self.slots[index + 1 :]))

    def with_light(self, index: int, light: Light | None) -> Self:
        """With one light replaced, added after the last, or for None, removed."""
        lights = (*self.lights[:index], light, *self.lights[index + 1 :])
        origins = (each for place, each in enumerate(self.light_origins) if light or place != index)
        return replace(self, lights=tuple(filter(None, lights)), light_origins=tuple(origins))

    def posed(self, moment: Moment | None) -> Self:
        """At another moment. Materials and lights take the values that the animation changes on the way."""
        before, after = self.document.at(self.moment), self.document.at(moment)
        slots, lights = list(self.slots), list(self.lights)
        for index, (slot, old, new) in enumerate(zip(slots, before.materials, after.materials, strict=True)):
            if slot.material.type == new.type and (changes := _changes(old, new)):
                slots[index] = replace(slot, material=slot.material.copy(**changes))
        for index, origin in enumerate(self.light_origins):
            for name, value in _changes(before.lights[origin], after.lights[origin]).items():
                lights[index] = changed_light(lights[index], name, value)
        return replace(self, slots=tuple(slots), lights=tuple(lights), moment=moment)

    def built(self) -> Scene:
        """A new `Scene` that shows it."""
        return LiveScene(self.document).showing(self)


class LiveScene:
    """One `Scene` that follows the edits of a document, so that a renderer uploads only what changed."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._begin()

    def _begin(self) -> None:
        self._scene = self.document.scene.copy()
        self._moment: Moment | None = None
        # For each slot, its material in this scene, and what that was made to match at which revision.
        self._materials = self._scene.materials
        self._matches = [
            (own, live.revision)
            for own, live in zip(self.document.scene.materials, self._materials, strict=True)
        ]

    def showing(self, edited: EditedScene) -> Scene:
        if edited.moment != self._moment:
            self._scene.pose(*edited.moment) if edited.moment else self._begin()
            self._moment = edited.moment
        scene, replaced = self._scene, {}
        for index, (live, wanted) in enumerate(zip(self._materials, edited.materials, strict=True)):
            if self._matches[index] == (wanted, live.revision):
                continue
            if (live.type, live.path) == (wanted.type, wanted.path):
                live.update(
                    **_changes(live, wanted), **{key: getattr(wanted, key) for key in MATERIAL_SETTINGS}
                )
            else:
                self._materials[index] = replaced[live] = wanted.copy()
            self._matches[index] = wanted, self._materials[index].revision
        for node in scene.nodes if replaced else ():
            node.parts = [(mesh, replaced.get(material, material)) for mesh, material in node.parts]
        scene.lights, scene.environment = list(edited.lights), edited.environment
        return scene


def changed_light(light: Light, name: str, value: Any) -> Light:
    """A copy with one parameter changed."""
    twin = copy.copy(light)
    setattr(twin, name, value)
    return twin


def _changes(old: Material | Light, new: Material | Light) -> dict[str, Any]:
    """The parameters that turn one into another of its type. None stands for a default."""
    before = old.parameters
    values = dict.fromkeys(before) | dict(new.parameters)
    return {name: value for name, value in values.items() if value != before.get(name)}
