"""Opening a scene by path or by name, or converting another library's."""

import inspect
import os
from pathlib import Path
from typing import Any

from oneshade import inputs, registry
from oneshade.errors import Error, choices, unknown
from oneshade.files import StrPath
from oneshade.hooks import ImporterType
from oneshade.scene.material_files import file_named
from oneshade.scene.scene import Scene
from oneshade.scene.upright import stand_upright


def load(source: StrPath | object, **options: Any) -> Scene:
    """Open a model, a scene file, a built-in scene by name, or an object such as a trimesh.

    `options` go to the importer. glTF takes `time`, `animation`, `variant` and `scene`; models that
    refer to other files take `root`, a wider folder than their own that those may be in. Any model
    takes `up`, its axis that points up: "z" stands a CAD model upright. With `look`, which is
    "FILE" or "FILE:NAME", the scene gets the materials of a MaterialX look.
    """
    look, root = options.pop("look", None), options.get("root")
    if not isinstance(look, str | os.PathLike | None):
        raise Error(f"look must be the path of a file, not {look!r:.60}.")
    scene = _load(source, options)
    if look is not None:
        path, name = file_named(os.fspath(look)) or (look, "")
        scene.apply_look(path, name[1:] or None, root)
    return scene


def _load(source: StrPath | object, options: dict[str, Any]) -> Scene:
    if not isinstance(source, str | os.PathLike):
        return _run(_converter(source), source, f"the {type(source).__name__}", options)
    path = Path(os.path.expanduser(source))  # noqa: PTH111  These never raise.
    if os.path.isfile(path):  # noqa: PTH113
        inputs.admit(path)
        return _run(_reader(path), path, os.fspath(source), options)
    if isinstance(source, str) and source in registry.scenes:
        if options.keys() - {"root"}:
            raise Error(f"The built-in scene '{source}' takes no options, but got {', '.join(options)}.")
        with inputs.unconfined():
            built: Scene = registry.scenes.find(source).build()
        return built
    if os.path.isdir(path):  # noqa: PTH112
        raise Error(f"{os.fspath(source)} is a folder. Name a model in it, or render them all as a batch.")
    hint = "" if path.suffix else f" Nor is it a built-in scene. {choices(path.name, registry.scenes)}"
    raise Error(f"There is no file {os.fspath(source)}.{hint}")


def takes_option(path: Path, option: str) -> bool:
    """Whether the importer of a file declares this option."""
    return option in inspect.signature(_reader(path).load).parameters


def _reader(path: Path) -> ImporterType:
    readers = {suffix: importer for importer in registry.importers.values() for suffix in importer.suffixes}
    suffix = path.suffix.lower()
    if suffix not in readers:
        raise Error(f"Cannot load {path}. {registry.missing('file type', suffix, list(readers))}")
    return readers[suffix]


def _converter(source: object) -> ImporterType:
    converters = {name: importer for importer in registry.importers.values() for name in importer.classes}
    for base in type(source).__mro__:
        if importer := converters.get(f"{base.__module__}.{base.__qualname__}"):
            return importer
    accepted = ", ".join(["a path", "a scene's name", *converters])
    raise Error(f"Cannot load a {type(source).__name__}. Give one of: {accepted}.")


def _run(importer: ImporterType, source: object, name: str, options: dict[str, Any]) -> Scene:
    accepted = list(inspect.signature(importer.load).parameters.values())[1:]
    up = None if any(parameter.name == "up" for parameter in accepted) else options.pop("up", None)
    try:
        if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in accepted):
            if "root" not in (valid := {parameter.name for parameter in accepted}):
                options.pop("root", None)  # It may be meant for a look or a material.
            for option in options.keys() - valid:
                raise unknown(f"{importer.name} option", option, valid | {"up"})
        scene: Scene = importer.load(source, **options)
        if up is not None:
            stand_upright(scene, up)
        return scene
    except Error as error:
        error.args = (f"Cannot load {name}. {error}",)
        raise
    except MemoryError as error:
        raise Error(f"Cannot load {name}. There is not enough memory.") from error
