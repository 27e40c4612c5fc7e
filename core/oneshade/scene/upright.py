"""Standing a model upright whose file has another axis than +y pointing up."""

import numpy as np

from oneshade.options import one_of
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
    axis = one_of("up axis", str(up).removeprefix("+"), _TURNS)
    scene.move(np.rint(transform(rotation=_TURNS[axis])))
