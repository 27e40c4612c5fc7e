"""What `oneshade fit` can aim at: a folder of views of a scene, or a material."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import oneshade as osh
from oneshade.color import to_srgb
from oneshade.errors import Error
from oneshade.pictures import Tile
from oneshade.scene import Lens

View = tuple[osh.Camera | None, NDArray[Any]]

_TILE_SIZE = (256, 256)
_GAIN = 4  # Of the difference.
_SHOWN_VIEWS = 4


class Views:
    """The `.npz` files that `oneshade batch --views` wrote of a scene."""

    def __init__(
        self, folder: Path, source: str, scene: Callable[[], osh.Scene], options: dict[str, Any]
    ) -> None:
        self.source, self.scene, self._options = source, scene, options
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
        self.source, self._material = {"shape": "sphere"}, material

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
        renderer.size = _TILE_SIZE
        return [(None, renderer.render(scene).radiance)]


Target = Views | Brdf
"""Each makes a new `scene` to be fitted, which a scene file calls `source`, and has a few `views` to show."""


def compared(target: NDArray[Any], fitted: NDArray[Any], label: str) -> Iterator[Tile]:
    """A row of a sheet: the target's radiance, the fit's, and their difference."""
    white = np.quantile(target, 0.99) or 1
    row = ("target", target), (label, fitted), (f"difference x {_GAIN}", _GAIN * abs(fitted - target))
    for caption, radiance in row:
        pixels = (255 * to_srgb((radiance / white).clip(0, 1))).round().astype(np.uint8)
        yield Tile(np.asarray(ImageOps.pad(Image.fromarray(pixels), _TILE_SIZE)), caption)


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
