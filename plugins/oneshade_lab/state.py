"""All that the lab's page shows and edits."""

import copy
from pathlib import Path

import oneshade as osh
from oneshade.render import LARGEST_SIDE
from oneshade.scene import Camera, Environment, Material
from oneshade_lab.orbit import OrbitCamera, widened_to_fit
from oneshade_lab.setups import Document, RenderSetup

_DEGREES_A_HEIGHT = 180  # How far a drag from the top of the picture to the bottom turns the camera.


class State:
    """The lab's state: one render setup, or the two sides of a comparison, with one camera and size.

    The sides share their document, so that an edit shows in both, until B is given its own.
    """

    def __init__(self, setup: RenderSetup) -> None:
        self.setups, self.side = [setup], 0
        self.name = str(setup.document.source["model"])
        self.documents = {self.name: _prepared(setup.document)}
        self.window = (960, 540)
        self.material_index = self.light_index = 0
        self.plot_angle = 60.0
        self.converted: tuple[Material, tuple[str, ...]] | None = None  # With what it lost.
        self.environment_images = {"Studio": Environment.studio().image, "White": Environment.uniform().image}
        self.environment_files: dict[str, Path] = {}
        self.collect_environments()
        self._orbits: dict[str, OrbitCamera] = {}

    @property
    def setup(self) -> RenderSetup:
        """The side that is being edited."""
        return self.setups[self.side]

    @property
    def material(self) -> Material | None:
        materials = self.setup.scene.materials
        return materials[min(self.material_index, len(materials) - 1)] if materials else None

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.setups[0].given.get("size", self.window)
        return min(width, LARGEST_SIDE), min(height, LARGEST_SIDE)

    @property
    def camera(self) -> Camera:
        if self.name in self._orbits:
            return self._orbits[self.name].camera
        scene, (width, height) = self.setups[0].scene, self.size
        if scene.camera is None:
            return Camera.framing(scene, self.size)
        if scene.camera.frames:
            return scene.camera.for_size(self.size)
        return (
            scene.camera
            if "size" in self.setups[0].given
            else widened_to_fit(scene.camera, scene, width / height)
        )

    def move(self, how: str, x: float, y: float) -> None:
        """Drag the scene by (x, y) heights of the picture."""
        orbit = self._orbits.get(self.name) or OrbitCamera.of(self.camera, self.setup.scene)
        self._orbits.pop(self.name, None)
        if how == "orbit":
            self._orbits[self.name] = orbit.turned(-_DEGREES_A_HEIGHT * x, -_DEGREES_A_HEIGHT * y)
        elif how == "pan":
            self._orbits[self.name] = orbit.panned(-x, -y)
        elif how == "zoom":
            self._orbits[self.name] = orbit.zoomed(2**-y)

    def open(self, name: str) -> None:
        """Show another scene. One that was shown before is as it was left."""
        if name not in self.documents:
            self.documents[name] = _prepared(Document.of(osh.load(name), {"model": name}))
        self.name, self.material_index, self.light_index = name, 0, 0
        for setup in self.setups:
            setup.document = self.documents[name]
        self.collect_environments()

    def compare(self, on: bool) -> None:
        """Begin with B as a copy of A, or end and keep A."""
        self.setups[1:] = [self.setups[0].copy()] if on else []
        self.side = len(self.setups) - 1

    def share(self, on: bool) -> None:
        a, b = self.setups
        b.document = a.document if on else a.document.clone()

    def refresh(self) -> None:
        """Make each scene a new object, which a renderer takes in with the shaders as they are now."""
        for document in (*self.documents.values(), self.setups[-1].document):
            document.scene = copy.copy(document.scene)

    def collect_environments(self) -> None:
        """Offer the scene's own environment from now on, and the others in its folder."""
        environment = self.setup.scene.environment
        if environment and not any(environment.image is image for image in self.environment_images.values()):
            path = environment.image.path
            self.environment_images[path.name if path else f"That of {Path(self.name).name}"] = (
                environment.image
            )
            beside = sorted(path.parent.iterdir()) if path else []
            self.environment_files |= {
                each.name: each for each in beside if each.suffix.lower() in (".hdr", ".exr")
            }


def _prepared(document: Document) -> Document:
    # The automatic choice depends on the picture's size, so it could change, and compile, during a drag.
    document.options = {"pipeline": "forward", **document.options}
    if not (document.scene.lights or document.scene.environment):
        document.scene.environment = Environment.studio()  # Where it can be edited.
    return document
