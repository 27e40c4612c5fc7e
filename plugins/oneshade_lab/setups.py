"""A scene with a way to render it, and the settings that change either by name."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from oneshade import registry
from oneshade.errors import Error, unknown
from oneshade.render import Options, checked, option_names
from oneshade.scene import Material, Node, Scene, Shading
from oneshade.shading import Model, shading_model


@dataclass
class Document:
    """A scene that is being edited, with its `source` for saving, and the options that it came with."""

    scene: Scene
    source: Mapping[str, Any]
    options: Mapping[str, Any]

    @classmethod
    def of(cls, scene: Scene, source: Mapping[str, Any]) -> Self:
        # Taken out of the scene, whose own would stand in for any option that is unset.
        options, scene.options = checked(scene.options), {}
        return cls(scene, source, options)

    def clone(self) -> Self:
        """A copy whose materials, lights and environment can be edited apart. Meshes are shared."""
        old = self.scene
        scene = Scene(camera=old.camera, lights=map(copy.copy, old.lights))
        scene.environment = copy.copy(old.environment)
        scene.cameras = dict(old.cameras)
        materials = {material: material.copy() for material in old.materials}
        clones: dict[Node | None, Node] = {}
        for node in old.nodes:
            parts = [(mesh, materials.get(material, material)) for mesh, material in node.parts]
            clones[node] = scene.add(
                parts, None, node.transform, name=node.name, parent=clones.get(node.parent)
            )
            clones[node].instances, clones[node].visible = node.instances, node.visible
        return dataclasses.replace(self, scene=scene)

    def replace(self, old: Material, new: Material) -> None:
        for node in self.scene.nodes:
            if any(part.material is old for part in node.parts):
                node.parts = [(mesh, new if material is old else material) for mesh, material in node.parts]


@dataclass
class RenderSetup:
    """A document, a backend and render options. `chosen` win over the document's; None is the default."""

    document: Document
    backend: str | None = None
    chosen: dict[str, Any] = field(default_factory=dict)

    @property
    def scene(self) -> Scene:
        return self.document.scene

    @property
    def given(self) -> dict[str, Any]:
        """The options that are set, all but `outputs`: only the picture is wanted."""
        merged = {**self.document.options, **self.chosen, "outputs": None}
        return {name: value for name, value in merged.items() if value is not None}

    @property
    def options(self) -> Options:
        return Options.of(self.given)

    def copy(self) -> "RenderSetup":
        """Another setup of the same document."""
        return RenderSetup(self.document, self.backend, dict(self.chosen))

    def choose(self, **options: Any) -> None:
        self.chosen |= checked(options)

    def mode_of(self, material: Material) -> Shading | None:
        """What shades a material here, unless it is its own BRDF."""
        offered = registry.materials.find(material.type)
        mode = self.options.shading or material.shading
        return mode or (Shading(offered.shading, **offered.options) if offered.shading else None)

    def adjust_mode(self, mode: Shading, name: str, value: Any) -> None:
        """Shade the whole frame by `mode`, with one of its terms, presets or parameters changed."""
        model, values = shading_model(mode.name, {**mode.options, name: value})
        terms = {role: term for role, term in {**mode.options, name: value}.items() if role in model.terms}
        # The parameters of a term that is replaced go with it.
        kept = {key: each for key, each in values.items() if key in model.parameters}
        changed = {} if name in terms else model.checked({name: value})
        self.choose(shading=Shading(mode.name, **terms | kept | changed))

    def set(self, name: str, value: Any, materials: Sequence[Material]) -> None:
        """Change the backend, a render option, or a parameter of those `materials` or of their mode."""
        modes = [mode for material in materials if (mode := self.mode_of(material))]
        if name == "backend":
            self.backend = str(value)
        elif name in option_names():
            self.choose(**{name: None if (name, value) == ("shading", "own") else value})
        elif takers := [material for material in materials if name in _settings(material.model)]:
            for material in takers:
                set_parameter(material, name, value)
        elif mode := next((each for each in modes if name in _settings(each.model)), None):
            self.adjust_mode(mode, name, value)
        else:
            owners: list[Material | Shading] = [*materials, *modes]
            valid = {"backend", *option_names()}.union(*(_settings(each.model) for each in owners))
            raise unknown("setting", name, valid - {"progress", "timed", "outputs"})


def _settings(model: Model) -> set[str]:
    return {*model.parameters, *model.presets, *model.terms}


def set_parameter(material: Material, name: str, value: Any) -> None:
    material.update(**{name: value})
    if name == "opacity" and material.alpha_mode == "opaque" and material.opacity < 1:
        material.alpha_mode = "blend"  # Or the number would do nothing.


def retyped(material: Material, type: str) -> Material:
    """A material of another type, with those of the values that it can take."""
    other = Material(type, name=material.name, double_sided=material.double_sided)
    other.alpha_mode = material.alpha_mode
    for name, value in material.parameters.items():
        with suppress(Error):
            other.update(**{name: value})
    return other
