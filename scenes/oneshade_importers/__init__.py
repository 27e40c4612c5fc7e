"""The built-in file readers. Each is imported when a file of its kind is first opened."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from oneshade.folder import Folder
from oneshade.hooks import ImporterType, hookimpl

if TYPE_CHECKING:
    from oneshade.files import StrPath
    from oneshade.scene import Scene


@hookimpl
def oneshade_importers() -> list[ImporterType]:
    return [
        ImporterType("gltf", (".gltf", ".glb"), _gltf, "glTF 2.0"),
        ImporterType("obj", (".obj",), _reader("obj"), "Wavefront OBJ, with MTL materials"),
        ImporterType("ply", (".ply",), _reader("ply"), "PLY meshes and point clouds"),
        ImporterType("stl", (".stl",), _reader("stl"), "STL, binary or text"),
        ImporterType("off", (".off",), _reader("off"), "OFF, with colours"),
        ImporterType("dae", (".dae",), _dae, "COLLADA, through trimesh"),
        ImporterType("3mf", (".3mf",), _reader("exchange", "load_3mf"), "3MF, through trimesh"),
        ImporterType("toml", (".toml",), _scene_file, "Scene files"),
        ImporterType("trimesh", (), _trimesh, "trimesh objects", classes=("trimesh.parent.Geometry",)),
    ]


def _gltf(
    path: Path,
    *,
    time: float | None = None,
    animation: str | int | Sequence[str | int] | None = None,
    variant: str | int | None = None,
    scene: str | int | None = None,
    root: StrPath | None = None,
) -> Scene:
    from oneshade_importers.gltf.document import Document
    from oneshade_importers.gltf.scenes import build

    return build(Document(path, Folder(path, root)), scene, variant, animation, time)


def _reader(module: str, function: str = "load") -> Callable[..., Scene]:
    """Reads a format whose only option is `root`. Each takes it, since a batch gives it to all."""

    def load(path: Path, *, root: StrPath | None = None) -> Scene:
        read: Callable[[Path, Folder], Scene] = getattr(
            importlib.import_module(f"{__name__}.{module}"), function
        )
        return read(path, Folder(path, root))

    return load


def _dae(path: Path, *, root: StrPath | None = None, up: str | None = None) -> Scene:
    """The file says which axis is up, and `up` overrules it."""
    from oneshade_importers.exchange import load_dae

    return load_dae(path, Folder(path, root), up)


def _scene_file(path: Path, *, root: StrPath | None = None, found_in: StrPath | None = None) -> Scene:
    from oneshade_importers.scene_files.reader import load

    return load(path, root, found_in)


def _trimesh(source: object) -> Scene:
    from oneshade_importers.trimeshes import convert

    return convert(source)
