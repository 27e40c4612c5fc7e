"""The built-in file readers. Each is imported when a file of its kind is first opened."""

from __future__ import annotations

from collections.abc import Sequence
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
        ImporterType("obj", (".obj",), _obj, "Wavefront OBJ, with MTL materials"),
        ImporterType("ply", (".ply",), _ply, "PLY meshes and point clouds"),
        ImporterType("stl", (".stl",), _stl, "STL, binary or text"),
        ImporterType("off", (".off",), _off, "OFF, with colours"),
        ImporterType("dae", (".dae",), _dae, "COLLADA, through trimesh"),
        ImporterType("3mf", (".3mf",), _3mf, "3MF, through trimesh"),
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


def _obj(path: Path, *, root: StrPath | None = None) -> Scene:
    from oneshade_importers.obj import load

    return load(path, Folder(path, root))


def _ply(path: Path, *, root: StrPath | None = None) -> Scene:
    from oneshade_importers.ply import load

    return load(path, Folder(path, root))


def _stl(path: Path, *, root: StrPath | None = None) -> Scene:
    """An STL names no other file, but a batch of mixed models may give every one a `root`."""
    from oneshade_importers.stl import load

    return load(path)


def _off(path: Path, *, root: StrPath | None = None) -> Scene:
    from oneshade_importers.off import load

    return load(path)


def _dae(path: Path, *, root: StrPath | None = None, up: str | None = None) -> Scene:
    """The file says which axis is up, and `up` overrules it."""
    from oneshade_importers.exchange import load_dae

    return load_dae(path, Folder(path, root), up)


def _3mf(path: Path, *, root: StrPath | None = None) -> Scene:
    from oneshade_importers.exchange import load_3mf

    return load_3mf(path)


def _scene_file(path: Path, *, root: StrPath | None = None, found_in: StrPath | None = None) -> Scene:
    from oneshade_importers.scene_files.reader import load

    return load(path, root, found_in)


def _trimesh(source: object) -> Scene:
    from oneshade_importers.trimeshes import convert

    return convert(source)
