"""What `oneshade fit` can aim at: a folder of views of a scene, or a material."""

import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

import oneshade as osh
from oneshade.errors import Error
from oneshade.scene import Lens

View = tuple[osh.Camera | None, NDArray[Any]]

_BALL = {"shape": "sphere"}
_BALL_SIZE = (256, 256)
_SHOWN_VIEWS = 4


class Target(Protocol):
    source: str | dict[str, Any]  # What a scene file says that its scene is made from.

    def scene(self) -> osh.Scene:
        """A new scene, whose materials are to be fitted."""

    def fit(self, scene: osh.Scene, wrt: Sequence[tuple[Any, str]], **limits: Any) -> osh.FitResult: ...

    def views(self, renderer: osh.Renderer) -> Sequence[View]:
        """A few that show it."""


class Views:
    """The `.npz` files that `oneshade batch --views` wrote of a scene."""

    def __init__(
        self, folder: Path, source: str, scene: Callable[[], osh.Scene], options: dict[str, Any]
    ) -> None:
        self.source: str | dict[str, Any] = source
        self.scene, self._options = scene, options
        self._views = [_read(path) for path in sorted(folder.glob("*.npz"))]
        if not self._views:
            raise Error(
                f"{folder} has no .npz views. `oneshade batch --views N --outputs radiance` makes them."
            )

    def fit(self, scene: osh.Scene, wrt: Sequence[tuple[Any, str]], **limits: Any) -> osh.FitResult:
        return osh.fit(scene, self._views, wrt, **limits, **self._options)

    def views(self, renderer: osh.Renderer) -> Sequence[View]:
        return self._views[:: -(-len(self._views) // _SHOWN_VIEWS)]


class Brdf:
    """A material, measured or not. It is shown on a ball."""

    def __init__(self, material: osh.Material) -> None:
        self.source: str | dict[str, Any] = _BALL
        self._material = material

    def scene(self) -> osh.Scene:
        scene = osh.Scene()
        scene.add(osh.Mesh.sphere(), osh.Material())
        scene.lights += [
            osh.DirectionalLight(direction=(-1, -1, -1), intensity=2),
            osh.DirectionalLight(direction=(2, 0.5, 1), intensity=1.5),
        ]
        return scene

    def fit(self, scene: osh.Scene, wrt: Sequence[tuple[Any, str]], **limits: Any) -> osh.FitResult:
        return osh.fit_brdf(scene.materials[0], self._material, [name for _, name in wrt], **limits)

    def views(self, renderer: osh.Renderer) -> Sequence[View]:
        scene = self.scene()
        scene.set_material(self._material)
        renderer.size = _BALL_SIZE
        return [(None, renderer.render(scene).radiance)]


def _read(path: Path) -> View:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            radiance, pose, lens = arrays["radiance"], arrays["camera_pose"], arrays["camera_lens"].tolist()
        camera = osh.Camera(pose, Lens(*lens)._replace(orthographic=bool(lens[-1])))
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, Error) as error:
        raise Error(f"{path} is not a view with radiance and a camera: {error}") from error
    if radiance.ndim != 3 or radiance.shape[2] != 3 or radiance.dtype.kind != "f":
        raise Error(
            f"The radiance of {path} must be floats of shape (height, width, 3), not {radiance.shape}."
        )
    if not np.isfinite(radiance).all():
        raise Error(f"The radiance of {path} holds NaN or infinity.")
    return camera, radiance
