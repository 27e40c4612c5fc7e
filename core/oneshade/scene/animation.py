"""Animation: a `Rig` gives a `Pose` for any time, and an `Animator` puts that on a scene."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from oneshade.errors import unknown
from oneshade.scene.camera import Camera
from oneshade.scene.lights import Light
from oneshade.scene.material import Material
from oneshade.scene.mesh import DeformedMesh, Mesh
from oneshade.scene.nodes import Node, Nodes, Part
from oneshade.scene.values import Floats

ClipKeys = str | int | Sequence[str | int] | None
"""A clip's name or number, or several that play together."""


@dataclass(frozen=True)
class Pose:
    """New values for some of what a scene had when it was given a rig.

    Each of a node's `meshes` takes the place of those with the same `rest`. `materials` and `lights` have
    the parameters that change.
    """

    transforms: Mapping[Node, ArrayLike] = field(default_factory=dict)
    visible: Mapping[Node, bool] = field(default_factory=dict)
    meshes: Mapping[Node, Sequence[Mesh]] = field(default_factory=dict)
    materials: Mapping[Material, Mapping[str, Any]] = field(default_factory=dict)
    lights: Mapping[Light, Mapping[str, Any]] = field(default_factory=dict)
    cameras: Mapping[Camera, Camera] = field(default_factory=dict)


class Rig(Protocol):
    """The animations of one model."""

    @property
    def clips(self) -> Mapping[str, float]:
        """The seconds that each lasts, by its name."""

    def pose(self, time: float | None, clips: Sequence[str]) -> Pose:
        """All that these clips move, after `time` seconds, or with None, at rest. Later clips win."""


class Stage(Protocol):
    """What an animator poses of a scene."""

    lights: list[Light]
    camera: Camera | None
    cameras: dict[str, Camera]

    @property
    def nodes(self) -> Nodes: ...


@dataclass(eq=False)
class Animator:
    """A rig in one scene, which may hold a copy of its model.

    `twins` maps each node, material, light and camera that the rig knows to its copy in this scene. The
    model's roots are under `group`, and have been moved by `placement`.
    """

    rig: Rig
    default: tuple[str, ...]
    twins: dict[Any, Any]
    parts: Mapping[Node, Sequence[Part]]  # As they were when the rig was given.
    materials: tuple[Material, ...]  # Those that its clips change.
    group: Node | None = None
    placement: Floats | None = None
    playing: tuple[str, ...] = ()
    # How many deformers the rig last gave each mesh of a node. Any after those are the user's.
    own_deformers: dict[tuple[Node, Mesh], int] = field(default_factory=dict)

    @classmethod
    def of(cls, rig: Rig, scene: Stage, default: ClipKeys, animated: Iterable[Material] | None) -> Animator:
        parts = {node: node.parts for node in scene.nodes if node.parts}
        materials = (part.material for each in parts.values() for part in each)
        known = (*scene.nodes, *materials, *scene.lights, scene.camera, *scene.cameras.values())
        names = tuple(rig.clips)[:1] if default is None else _names(default, list(rig.clips))
        counts = {(node, mesh.rest): len(mesh.deformers) for node in parts for mesh, _ in node.parts}
        twins = {each: each for each in known if each is not None}
        animated = rig.pose(None, tuple(rig.clips)).materials if animated is None else animated
        return cls(rig, names, twins, parts, tuple(animated), own_deformers=counts)

    def copied(self, twins: Mapping[Any, Any]) -> Animator:
        """An animator for a copy of its scene. `twins` has the copies, and under None the roots' parent."""
        kept = {key: twins[value] for key, value in self.twins.items() if value in twins}
        group, counts = twins.get(self.group), dict(self.own_deformers)
        return dataclasses.replace(self, twins=kept, group=group, own_deformers=counts)

    def move(self, matrix: Floats, twins: Mapping[Any, Any]) -> None:
        """Follow a scene whose roots were moved, and whose lights and cameras became `twins`."""
        self.twins = {key: twins.get(value, value) for key, value in self.twins.items()}
        if self.group is None:
            self.placement = matrix if self.placement is None else matrix @ self.placement

    def poses(self, time: float | None, clips: tuple[str, ...]) -> list[Pose]:
        """The poses to apply, in order. The first puts at rest any clip that is no longer playing."""
        stopped = [] if set(self.playing) <= set(clips) else [self.rig.pose(None, self.playing)]
        return stopped + ([self.rig.pose(time, clips)] if clips else [])

    def apply(self, scene: Stage, pose: Pose) -> None:
        for node, matrix in self._here(pose.transforms):
            if self.placement is not None and node.parent is self.group:
                matrix = self.placement @ matrix
            node._author(matrix)
        for node, shown in self._here(pose.visible):
            node.visible = shown
        for key, meshes in pose.meshes.items():
            if key in self.twins:
                self._reshape(key, {mesh.rest: mesh for mesh in meshes})
        for material, values in self._here_or_edited(pose.materials).items():
            material.update(**values)
        if pose.lights or pose.cameras:
            self._place_fixtures(scene, pose)

    def _here(self, values: Mapping[Any, Any]) -> Iterator[tuple[Any, Any]]:
        """Each value, after this scene's copy of its key."""
        twins = self.twins
        return ((twins[key], value) for key, value in values.items() if key in twins)

    def _reshape(self, key: Node, posed: Mapping[Mesh, Mesh]) -> None:
        node, parts = self.twins[key], []
        for mesh, material in node.parts:
            if (new := posed.get(mesh.rest)) is not None:
                added = mesh.deformers[self.own_deformers.get((key, mesh.rest), 0) :]
                mesh = DeformedMesh(new.rest, new.deformers + added) if added else new
            parts.append(Part(mesh, material))
        node.parts = parts
        self.own_deformers.update({(key, rest): len(mesh.deformers) for rest, mesh in posed.items()})

    def animated_materials(self) -> list[Material]:
        """The materials of this scene that a pose may change."""
        return list(self._here_or_edited(dict.fromkeys(self.materials)))

    def _here_or_edited(self, values: Mapping[Material, Any]) -> dict[Material, Any]:
        """As `_here`, and with any edited copy of a material that has taken its place on a part."""
        found = dict(self._here(values))
        for node, before in self._here(self.parts) if values else ():
            for (_, old), (_, new) in zip(before, node.parts, strict=False):
                if old in values and old.name and (old.name, old.type) == (new.name, new.type):
                    found[new] = values[old]
        return found

    def _place_fixtures(self, scene: Stage, pose: Pose) -> None:
        matrix = np.eye(4) if self.placement is None else self.placement
        matrix = matrix if self.group is None else self.group.world_transform @ matrix
        for light, values in self._here(pose.lights):
            for name, value in values.items():
                setattr(light, name, value)
            moved = light.moved(matrix)
            for name in values.keys() & {"position", "direction"}:
                setattr(light, name, getattr(moved, name))
            if "up" in values and light.has_up:
                light.__setattr__("up", matrix[:3, :3] @ light.parameters["up"])
        for key, camera in pose.cameras.items():
            if (old := self.twins.get(key)) is not None:
                self.twins[key] = new = camera.moved(matrix)
                scene.cameras.update({name: new for name, each in scene.cameras.items() if each is old})
                scene.camera = new if scene.camera is old else scene.camera


def pose_all(scene: Stage, chosen: Sequence[tuple[Animator, tuple[str, ...]]], time: float | None) -> None:
    """Pose each model by its clips, or with no `time` at rest. Copies of one share the work and meshes."""
    poses: dict[object, list[Pose]] = {}
    steps = []
    for animator, named in chosen:
        clips = () if time is None else named
        if (key := (id(animator.rig), animator.playing, clips)) not in poses:
            poses[key] = animator.poses(time, clips)
        steps.append((animator, clips, poses[key]))
    for animator, clips, each in steps:  # Only now, so that a clip with a fault changes nothing.
        for pose in each:
            animator.apply(scene, pose)
        animator.playing = clips


def lengths(animators: Sequence[Animator]) -> dict[str, float]:
    """The seconds that each clip lasts, by its name. Of clips that share a name, the longest counts."""
    found: dict[str, float] = {}
    for animator in animators:
        for name, seconds in animator.rig.clips.items():
            found[name] = max(seconds, found.get(name, 0.0))
    return found


def chosen_clips(animators: Sequence[Animator], keys: ClipKeys) -> list[tuple[Animator, tuple[str, ...]]]:
    """Each animator that has any of these clips, with their names. An empty list puts all at rest."""
    if keys is None:
        return [(each, each.default) for each in animators]
    names = _names(keys, list(lengths(animators)))
    chosen = [(each, tuple([name for name in names if name in each.rig.clips])) for each in animators]
    return [(each, clips) for each, clips in chosen if clips or not names]


def _names(keys: ClipKeys, names: Sequence[str]) -> tuple[str, ...]:
    def name(key: Any) -> str:
        if isinstance(key, str) and key in names:
            return key
        if (digits := str(key)).isdecimal() and len(digits) < 10 and int(digits) < len(names):
            return names[int(digits)]
        raise unknown("animation", key, names)

    return tuple(map(name, keys if isinstance(keys, list | tuple) else [keys]))
