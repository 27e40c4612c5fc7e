"""Standing a model upright whose file has another axis than +y pointing up."""

import numpy as np

from oneshade.errors import unknown
from oneshade.scene.scene import Scene
from oneshade.scene.transforms import transform

# Degrees about x, y and z that take each axis to +y.
_TURNS = {
    "x": (0, 0, 90),
    "y": (0, 0, 0),
    "z": (-90, 0, 0),
    "-x": (0, 0, -90),
    "-y": (180, 0, 0),
    "-z": (90, 0, 0),
}


def stand_upright(scene: Scene, up: str) -> None:
    """Turn a scene's nodes, lights and cameras about the origin, so that its axis `up` becomes +y."""
    axis = str(up).lower().removeprefix("+")
    if axis not in _TURNS:
        raise unknown("up axis", up, _TURNS)
    turn = np.rint(transform(rotation=_TURNS[axis]))
    roots = np.array([node.parent is None for node in scene.nodes], bool)
    scene.transforms = np.where(roots[:, None, None], turn @ scene.transforms, scene.transforms)
    scene.lights = [light.moved(turn) for light in scene.lights]
    cameras = {camera: camera.moved(turn) for camera in (scene.camera, *scene.cameras.values()) if camera}
    scene.camera = scene.camera and cameras[scene.camera]
    scene.cameras = {name: cameras[camera] for name, camera in scene.cameras.items()}
