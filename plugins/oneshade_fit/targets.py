"""What `oneshade fit` can aim at: a folder of views of a scene, or a material."""

import json
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import oneshade as osh
from oneshade.color import from_srgb, to_srgb
from oneshade.errors import Error
from oneshade.pictures import Tile
from oneshade.scene import Lens

View = tuple[osh.Camera | None, NDArray[Any]]

_TILE_SIZE = (256, 256)
_GAIN = 4  # Of the difference.
_SHOWN_VIEWS = 4


class Views:
    """Pictures that a cameras.json lists, or else `.npz` files, as `oneshade batch --views` writes them."""

    def __init__(
        self, folder: Path, source: str, scene: Callable[[], osh.Scene], loss: str, options: dict[str, Any]
    ) -> None:
        self.source, self.scene, self._loss, self._options = source, scene, loss, options
        self._views = [_read(path) for path in sorted(folder.glob("*.npz"))] or _listed(folder)
        if not self._views:
            raise Error(f"{folder} has no cameras.json or .npz views. `oneshade batch --views N` makes them.")

    def fit(self, scene: osh.Scene, wrt: Sequence[tuple[Any, str]], **limits: Any) -> osh.FitResult:
        return osh.fit(scene, self._views, wrt, loss=self._loss, **limits, **self._options)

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
    """A row of a sheet: the target, the fit, and their difference. Both are radiance, or both photographs."""
    is_photograph = target.dtype.kind == "u"
    target, fitted = (
        from_srgb(each[..., :3] / np.iinfo(each.dtype).max) if is_photograph else each[..., :3]
        for each in (target, fitted)
    )
    white = 1 if is_photograph else np.quantile(target, 0.99) or 1
    row = ("target", target), (label, fitted), (f"difference x {_GAIN}", _GAIN * abs(fitted - target))
    for caption, radiance in row:
        pixels = (255 * to_srgb((radiance / white).clip(0, 1))).round().astype(np.uint8)
        yield Tile(np.asarray(ImageOps.pad(Image.fromarray(pixels), _TILE_SIZE)), caption)


def _listed(folder: Path) -> list[View]:
    if not (path := folder / "cameras.json").is_file():
        return []
    try:
        entries = json.loads(path.read_bytes()).items()
        pictures = [(entry, osh.Image.load(folder / name)) for name, entry in entries]
        return [(_camera(entry, image.size), image.pixels) for entry, image in pictures]
    except (OSError, ValueError, LookupError, TypeError, AttributeError, Error) as error:
        raise Error(f"{path} must map each picture's name to its camera: {error}") from error


def _read(path: Path) -> View:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            picture = arrays["color" if "color" in arrays and "radiance" not in arrays else "radiance"]
            if "alpha" in arrays:
                picture = np.dstack([picture, arrays["alpha"]])
            picture = osh.Image(picture).pixels
            return _camera(arrays, picture.shape[1::-1]), picture
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, Error) as error:
        raise Error(f"{path} is not a view with radiance or color, and a camera: {error}") from error


def _camera(entry: Mapping[str, Any], size: Any) -> osh.Camera:
    if "camera_pose" not in entry and "K" in entry:
        return osh.Camera.from_opencv(entry["K"], entry["world_to_camera"], size)
    lens = np.asarray(entry["camera_lens"]).tolist()
    return osh.Camera(np.asarray(entry["camera_pose"]), Lens(*lens)._replace(orthographic=bool(lens[-1])))
