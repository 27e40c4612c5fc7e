"""COLLADA and 3MF, which trimesh reads. What it would pass over in silence is refused or named here."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh

from oneshade import images
from oneshade.errors import Error, warn
from oneshade.folder import Folder
from oneshade.scene import Scene, stand_upright
from oneshade_importers import limits, mtl, text
from oneshade_importers.limits import read
from oneshade_importers.trimeshes import convert


def load_dae(path: Path, folder: Folder, up: str | None) -> Scene:
    from collada.common import DaeError, DaeUnsupportedError

    data, pictures = read(path), _Pictures(folder)
    with _reading("COLLADA"):
        _check_unpacked_size(data)
        try:
            source = _load(data, "dae", resolver=pictures, ignore_broken=False)
        except DaeUnsupportedError as error:
            source = _load(data, "dae", resolver=pictures)
            warn(f"Part of a COLLADA file is left out: {error.msg}.")
        except DaeError as error:
            raise Error(f"It is not valid COLLADA: {error.msg}.") from error
    if pictures.fault:
        raise pictures.fault
    content = text.decode(data, "replace")
    unread = {"lines": "<lines", "skinned or morphed meshes": "<instance_controller"}
    scene = _converted(source, [what for what, tag in unread.items() if tag in content])
    declared = re.search(r"<up_axis>\s*([XYZ])_UP", content)
    stand_upright(scene, up or (declared[1] if declared else "y"))
    return scene


def load_3mf(path: Path, _folder: Folder) -> Scene:
    data = read(path)
    with _reading("3MF"):
        _check_unpacked_size(data)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            models = (archive.read(name) for name in archive.namelist() if name.lower().endswith(".model"))
            colored = any(re.search(rb"""\spid=["']""", model) for model in models)
        source = _load(data, "3mf")
    return _converted(source, ["colours"] if colored else [])


class _Pictures:
    """The resolver that trimesh reads a model's images through. It keeps the `fault` that trimesh hides."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.fault: Error | None = None

    def get(self, name: str) -> bytes:
        try:
            path = mtl.find_file(self._folder, unquote(name).removeprefix("file://"))
            images.size_of(data := read(path), path.name)  # Or Pillow would open any format that it knows.
        except Error as error:
            self.fault = error
            raise
        return data


def _load(data: bytes, format: str, **options: Any) -> Any:
    return trimesh.load_scene(io.BytesIO(data), format, process=False, **options)


def _converted(source: Any, unread: list[str]) -> Scene:
    scene = convert(source)
    if not len(scene.items()):
        raise Error(
            f"It has no triangles{' apart from ' + unread[-1] + ', which are not read' if unread else ''}."
        )
    if unread:
        warn(f"A model's {' and '.join(unread)} are not read. Export it as glTF.")
    return scene


def _check_unpacked_size(data: bytes) -> None:
    if zipfile.is_zipfile(file := io.BytesIO(data)):
        budget = limits.Budget()
        budget.read = len(data)
        budget.spend(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))


@contextmanager
def _reading(format: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except (Error, MemoryError, Warning):
        raise
    except Exception as error:  # A bad file fails anywhere in trimesh, with any type of error.
        raise Error(f"It is truncated, or is not valid {format}: {error!r}.") from error
