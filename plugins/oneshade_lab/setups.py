"""A scene with a way to render it, and the settings that change either by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from oneshade import registry
from oneshade.errors import unknown
from oneshade.hooks import PipelineType
from oneshade.options import spelling
from oneshade.render import Options, Pass, checked, option_names
from oneshade.scene import Material, Shading
from oneshade_lab.documents import EditedScene, Slot, changed

DEBUG_PASS = "gbuffer"
ALSO_PARAMETERS = ("anisotropy",)
"""Render options that share a name with a material's parameter, and so are written `render.NAME`."""


@dataclass(frozen=True)
class RenderSetup:
    """A scene, a backend and render options.

    The options in `chosen` override the document's, and None there stands for an option's default.
    """

    scene: EditedScene
    backend: str | None = None
    chosen: Mapping[str, Any] = field(default_factory=dict)
    pipeline_before_debugging: str | None = None

    @property
    def given(self) -> dict[str, Any]:
        """The options that are set, all but `outputs`: only the picture is wanted."""
        merged = {**self.scene.document.options, **self.chosen, "outputs": None}
        return {name: value for name, value in merged.items() if value is not None}

    @property
    def options(self) -> Options:
        return Options.of(self.given)

    @property
    def pipeline(self) -> PipelineType:
        return registry.pipelines.find(self.options.pipeline)

    @property
    def passes(self) -> dict[str, Pass]:
        return {each.name: each for each in self.options.passes}

    def with_options(self, **options: Any) -> Self:
        return replace(self, chosen={**self.chosen, **checked(options)})

    def with_pass(self, name: str, new: Pass | None) -> Self:
        return self.with_options(passes=[each for each in {**self.passes, name: new}.values() if each])

    def with_debug_view(self, view: Pass | None) -> Self:
        """A debug view needs the deferred pipeline. Without one, the pipeline is again what it was."""
        before = self.pipeline_before_debugging or self.options.pipeline
        setup = self.with_pass(DEBUG_PASS, view).with_options(pipeline="deferred" if view else before)
        return replace(setup, pipeline_before_debugging=before if view else None)

    def with_scene(self, **changes: Any) -> Self:
        return replace(self, scene=replace(self.scene, **changes))

    def with_slot(self, index: int, slot: Slot) -> Self:
        return self.with_scene(slots=(*self.scene.slots[:index], slot, *self.scene.slots[index + 1 :]))

    def mode_of(self, material: Material) -> Shading | None:
        """The mode that shades a material, or None if the material is its own BRDF."""
        offered: Any = material.model.type
        mode = self.options.shading or material.shading
        return mode or (Shading(offered.shading, **offered.options) if offered.shading else None)

    def with_mode(self, mode: Shading, name: str, value: Any) -> Self:
        """Shade the whole frame by `mode`, with one of its terms, presets or parameters changed."""
        return self.with_options(shading=changed(mode, name, value))

    def with_setting(self, name: str, value: Any, slots: Sequence[int]) -> Self:
        """Change the backend, a render option, or a parameter of the materials in `slots` or their mode."""
        materials = {index: self.scene.slots[index].material for index in slots}
        modes = [mode for material in materials.values() if (mode := self.mode_of(material))]
        owners: list[Material | Shading] = [*materials.values(), *modes]
        options = {f"render.{each}" if each in ALSO_PARAMETERS else each for each in option_names()}
        valid = options.union(["backend"], *(each.model.settings for each in owners))
        name = spelling(name, sorted(valid))
        if name == "backend":
            return replace(self, backend=str(value))
        if name.startswith("render.") or (name in option_names() and name not in ALSO_PARAMETERS):
            name = name.removeprefix("render.")
            return self.with_options(**{name: None if (name, value) == ("shading", "own") else value})
        if takers := {index for index, each in materials.items() if name in each.model.settings}:
            edited = (
                slot.with_parameter(name, value) if index in takers else slot
                for index, slot in enumerate(self.scene.slots)
            )
            return self.with_scene(slots=tuple(edited))
        if mode := next((each for each in modes if name in each.model.settings), None):
            return self.with_mode(mode, name, value)
        raise unknown("setting", name, valid - {"progress", "timed", "outputs"})
