"""A loaded scene (`Document`), the user's edits to it (`EditedScene`), and the `Scene` that shows them."""

import copy
import functools
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

from oneshade.errors import Error
from oneshade.render import checked
from oneshade.scene import Camera, Environment, Light, Material, Scene

T = TypeVar("T")

MATERIAL_SETTINGS = ("name", "shading", "alpha_mode", "double_sided")


class Moment(NamedTuple):
    """The arguments of `Scene.pose`."""

    time: float
    animation: Any = None


class Animated(NamedTuple):
    """The parts of a scene that an animation can change and that the lab has controls for."""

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
        # Left in the scene, they would come back whenever the user unset one.
        options, scene.options = checked(scene.options), {}
        return cls(scene, source, options)

    @property
    def name(self) -> str:
        return str(self.source["model"])

    def at(self, moment: Moment | None) -> Animated:
        """Its animated parts at a moment, or as they were loaded if that is None."""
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
    """One of a document's materials, as the user has edited or replaced it.

    `former` keeps the last material of each other type that it held. `lost` lists what a conversion dropped.
    """

    material: Material
    former: Mapping[str, Material] = field(default_factory=dict, compare=False)
    lost: tuple[str, ...] = field(default=(), compare=False)

    def with_parameter(self, name: str, value: Any) -> "Slot":
        material = self.material.copy(**{name: value})
        if name == "opacity" and material.alpha_mode == "opaque" and material.opacity < 1:
            material.alpha_mode = "blend"  # An opaque material ignores its opacity.
        return replace(self, material=material)

    def replaced(self, material: Material, lost: tuple[str, ...] = ()) -> "Slot":
        return Slot(material, {**self.former, self.material.type: self.material}, lost)

    def retyped(self, type: str) -> "Slot":
        """A copy with its last material of that type, or with a new one that takes over the values it can."""
        if (other := self.former.get(type)) is None:
            old = self.material
            other = Material(type, name=old.name, alpha_mode=old.alpha_mode, double_sided=old.double_sided)
            for name, value in old.parameters.items():
                with suppress(Error):
                    other.update(**{name: value})
        return self.replaced(other)


@dataclass(frozen=True)
class EditedScene:
    """A document with the user's edits. It is immutable: each edit makes a copy.

    `light_origins` gives the index in the document of each light that came from there; added lights
    follow those. Without a `moment`, the scene is posed as it was loaded.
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
                lights[index] = changed(lights[index], name, value)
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
        # For each slot: its material in this scene, and the material last copied into it, with the revision
        # that this left. Posing changes that revision, which calls for another copy.
        self._materials = list(self._scene.materials)
        self._matches = [
            (own, live.revision)
            for own, live in zip(self.document.scene.materials, self._materials, strict=True)
        ]

    def showing(self, edited: EditedScene) -> Scene:
        if edited.moment != self._moment:
            if edited.moment:
                self._scene.pose(*edited.moment)
            else:
                self._begin()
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


def changed(original: T, name: str, value: Any) -> T:
    """A copy of a light, a mode or a pass, with one attribute changed."""
    twin = copy.copy(original)
    setattr(twin, name, value)
    return twin


def _changes(old: Material | Light, new: Material | Light) -> dict[str, Any]:
    """The parameters that turn one into another of its type. None stands for a default."""
    before = old.parameters
    values = dict.fromkeys(before) | dict(new.parameters)
    return {name: value for name, value in values.items() if value != before.get(name)}
