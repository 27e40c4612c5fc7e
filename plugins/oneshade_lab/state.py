"""All that the lab shows, as one value. The controls, the picture and what is saved all come from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import oneshade as osh
from oneshade import registry
from oneshade.render import LARGEST_SIDE
from oneshade.scene import Camera, Environment
from oneshade_lab.documents import Document, EditedScene
from oneshade_lab.orbit import OrbitCamera, widened_to_fit
from oneshade_lab.setups import DEBUG_PASS, RenderSetup

_DEGREES_A_HEIGHT = 180  # How far a drag from the top of the picture to the bottom turns the camera.


class Shot:
    """All that one side's picture depends on. Equal shots give the same picture, so work on it is kept."""

    def __init__(self, setup: RenderSetup, camera: Camera, size: tuple[int, int]) -> None:
        self.setup, self.camera, self.size = setup.with_options(size=size), camera, size
        self.plugins = registry.revision()
        view = camera.pose.tobytes(), camera.lens, camera.near, camera.far, size
        self._key = setup.scene, setup.backend, self.setup.options, view, self.plugins

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shot) and self._key == other._key


@dataclass(frozen=True)
class State:
    """One render setup, or the two sides of a comparison, with one camera and size.

    Controls change the sides that are `editing`. `other_scenes` are those that each side showed before.
    """

    setups: tuple[RenderSetup, ...]
    other_scenes: tuple[Mapping[str, EditedScene], ...] = ({},)
    editing: tuple[int, ...] = (0,)
    material_index: int = 0
    light_index: int = 0
    plot_angle: float = 60.0
    window: tuple[int, int] = (960, 540)
    orbits: Mapping[str, OrbitCamera] = field(default_factory=dict)

    @classmethod
    def of(cls, setup: RenderSetup) -> Self:
        setup = replace(setup, scene=_prepared(setup.scene.document))
        view = setup.passes.get(DEBUG_PASS)
        return cls((setup.with_debug_view(view) if view else setup,))

    @property
    def document(self) -> Document:
        return self.setups[0].scene.document

    @property
    def documents(self) -> list[Document]:
        """Every document that has been opened."""
        return [*(each.document for each in self.other_scenes[0].values()), self.document]

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.setups[0].given.get("size", self.window)
        return min(width, LARGEST_SIDE), min(height, LARGEST_SIDE)

    @cached_property
    def camera(self) -> Camera:
        if orbit := self.orbits.get(self.document.name):
            return orbit.camera
        scene, (width, height) = self.document.scene, self.size
        if (own := self.document.at(self.setups[0].scene.moment).camera) is None:
            return Camera.framing(scene, self.size)
        if own.frames or "size" in self.setups[0].given:
            return own.for_size(self.size)
        return widened_to_fit(own, scene, width / height)

    @property
    def shots(self) -> list[Shot]:
        return [Shot(setup, self.camera, self.size) for setup in self.setups]

    def moved(self, how: str, x: float, y: float) -> Self:
        """With the scene dragged by (x, y) heights of the picture, or for "home", as it was at first."""
        orbits, name = dict(self.orbits), self.document.name
        orbit = orbits.pop(name, None) or OrbitCamera.of(self.camera, self.document.scene)
        if how == "orbit":
            orbits[name] = orbit.turned(-_DEGREES_A_HEIGHT * x, -_DEGREES_A_HEIGHT * y)
        elif how == "pan":
            orbits[name] = orbit.panned(-x, -y)
        elif how == "zoom":
            orbits[name] = orbit.zoomed(2**-y)
        return replace(self, orbits=orbits)

    def opened(self, name: str) -> Self:
        """With another scene. One that was shown before is as each side left it."""
        first = self.other_scenes[0].get(name) or _prepared(Document.of(osh.load(name), {"model": name}))
        setups, other_scenes = [], []
        for setup, others in zip(self.setups, map(dict, self.other_scenes), strict=True):
            setups.append(replace(setup, scene=others.pop(name, first)))
            other_scenes.append(others | {self.document.name: setup.scene})
        return replace(
            self, setups=(*setups,), other_scenes=(*other_scenes,), material_index=0, light_index=0
        )

    def comparing(self, on: bool) -> Self:
        """With B as a copy of A, or with A alone."""
        count = 2 if on else 1
        setups, other_scenes = self.setups[:1] * count, self.other_scenes[:1] * count
        return replace(self, setups=setups, other_scenes=other_scenes, editing=(count - 1,))


def with_default_light(scene: EditedScene) -> EditedScene:
    """A scene with no light is rendered in the studio. This adds the studio, so that it can be edited."""
    return scene if scene.lights or scene.environment else replace(scene, environment=Environment.studio())


def _prepared(document: Document) -> EditedScene:
    # The pipeline `auto` depends on the picture's size, so each draft might compile another shader.
    return with_default_light(
        EditedScene.of(replace(document, options={"pipeline": "forward", **document.options}))
    )
