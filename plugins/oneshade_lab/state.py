"""All that the lab's page shows and edits."""

import copy
from pathlib import Path

import oneshade as osh
from oneshade.render.options import LARGEST_SIDE
from oneshade.scene import Camera, Environment, Material
from oneshade_lab.orbit import Orbit, fitted
from oneshade_lab.shots import Shot, Subject
from oneshade_shading.conversion import Converted


class State:
    """One shot, or the two sides of a comparison. They have one camera and one size.

    The sides share their subject, so that an edit shows in both, until B is given its own.
    """

    def __init__(self, shot: Shot) -> None:
        self.shots, self.side = [shot], 0
        self.name = str(shot.subject.source["model"])
        self.subjects = {self.name: _prepared(shot.subject)}
        self.window = (960, 540)
        self.material_index = self.light_index = 0
        self.plot_angle = 60.0
        self.converted: Converted | None = None
        self.skies = {"Studio": Environment.studio().image, "White": Environment.uniform().image}
        self.sky_files: dict[str, Path] = {}
        self.learn_sky()
        self._orbits: dict[str, Orbit] = {}

    @property
    def shot(self) -> Shot:
        """The side that is being edited."""
        return self.shots[self.side]

    @property
    def material(self) -> Material | None:
        materials = self.shot.scene.materials
        return materials[min(self.material_index, len(materials) - 1)] if materials else None

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.shots[0].given.get("size", self.window)
        return min(width, LARGEST_SIDE), min(height, LARGEST_SIDE)

    @property
    def camera(self) -> Camera:
        if self.name in self._orbits:
            return self._orbits[self.name].camera
        scene, (width, height) = self.shots[0].scene, self.size
        if scene.camera is None:
            return Camera.framing(scene, self.size)
        if scene.camera.frames:
            return scene.camera.for_size(self.size)
        return scene.camera if "size" in self.shots[0].given else fitted(scene.camera, scene, width / height)

    def move(self, how: str, x: float, y: float) -> None:
        """Drag the scene by (x, y) heights of the picture."""
        orbit = self._orbits.get(self.name) or Orbit.of(self.camera, self.shot.scene)
        self._orbits.pop(self.name, None)
        if how == "orbit":
            self._orbits[self.name] = orbit.turned(-180 * x, -180 * y)
        elif how == "pan":
            self._orbits[self.name] = orbit.panned(-x, -y)
        elif how == "zoom":
            self._orbits[self.name] = orbit.zoomed(2**-y)

    def open(self, name: str) -> None:
        """Show another scene. One that was shown before is as it was left."""
        if name not in self.subjects:
            self.subjects[name] = _prepared(Subject.of(osh.load(name), {"model": name}))
        self.name, self.material_index, self.light_index = name, 0, 0
        for shot in self.shots:
            shot.subject = self.subjects[name]
        self.learn_sky()

    def compare(self, on: bool) -> None:
        """Begin with B as a twin of A, or end and keep A."""
        self.shots[1:] = [self.shots[0].twin()] if on else []
        self.side = len(self.shots) - 1

    def share(self, on: bool) -> None:
        a, b = self.shots
        b.subject = a.subject if on else a.subject.fork()

    def refresh(self) -> None:
        """Make each scene a new object, which a renderer takes in with the shaders as they are now."""
        for subject in (*self.subjects.values(), self.shots[-1].subject):
            subject.scene = copy.copy(subject.scene)

    def learn_sky(self) -> None:
        """Offer the scene's own environment from now on, and the others in its folder."""
        environment = self.shot.scene.environment
        if environment and not any(environment.image is image for image in self.skies.values()):
            path = environment.image.path
            self.skies[path.name if path else f"That of {Path(self.name).name}"] = environment.image
            beside = sorted(path.parent.iterdir()) if path else []
            self.sky_files |= {each.name: each for each in beside if each.suffix.lower() in (".hdr", ".exr")}


def _prepared(subject: Subject) -> Subject:
    # The automatic choice depends on the picture's size, so it could change, and compile, during a drag.
    subject.options = {"pipeline": "forward", **subject.options}
    if not (subject.scene.lights or subject.scene.environment):
        subject.scene.environment = Environment.studio()  # Where it can be edited.
    return subject
