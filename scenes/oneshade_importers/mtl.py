"""Wavefront MTL files: their statements, and the images that those name."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath

from oneshade.errors import Error, warn
from oneshade.folder import Folder
from oneshade.scene import Material
from oneshade_importers import mtl_materials, text
from oneshade_importers.limits import read
from oneshade_importers.mtl_materials import Map, Statements
from oneshade_importers.pictures import Pictures

_STATEMENT = re.compile(r"(?m)^_*+(?!#)((?:(?!_).)++)_*+(.*+)".replace("_", text.SPACE))
_OPTION = re.compile(
    r"(?i)(?<!\S)-(?:([ost]|mm)((?:\s++[-+]?[.0-9][-+.0-9e]*+(?!\S)){1,3})"
    r"|(bm|clamp|blend[uv]|boost|cc|imfchan|texres|type)\s++(\S++))"
)
# What exporters call having no material.
_NO_MATERIAL = {"", "(null)", "None", "default"}


def uncommented(name: str) -> str:
    """A name without the comment after it. In 3ds Max's "Material #25" there is none."""
    return re.split(r"\s#(?![0-9])|^#\s", name, maxsplit=1)[0].strip()


def find_file(folder: Folder, name: str, beside: Path | None = None) -> Path:
    """Find a file by the name that an exporter wrote, which is often a path on its own machine."""
    names = [each.strip().strip('"') for each in (name, uncommented(name), re.split(r"\s#", name)[0])]
    spellings = [spelling for each in names for spelling in (each, PureWindowsPath(each).name)]
    return folder.find(*dict.fromkeys(spellings), beside=beside)


class Library:
    """The materials of the files that an OBJ's `mtllib` lines name."""

    def __init__(self, folder: Folder, lines: Iterable[str]) -> None:
        self._folder = folder
        self._definitions: dict[str, tuple[Path, Statements]] = {}
        for path in dict.fromkeys(path for line in lines if line for path in self._files(line)):
            statements: Statements = {}
            for key, value in _STATEMENT.findall(text.decode(read(path)).rstrip("\0")):
                if key.lower() == "newmtl":
                    self._definitions[value.strip()] = path, (statements := {})
                else:
                    statements[key.lower()] = value.strip()

    def materials(self, names: set[str]) -> dict[str, Material]:
        """The materials by the names that `usemtl` lines give. Faces after no such line have an empty one."""
        found = self._matches(names)
        used = {name: self._definitions[name] for name in sorted(set(found.values()))}
        with Pictures() as pictures:
            started = {name: self._start_maps(*definition, pictures) for name, definition in used.items()}
            made, unread = {}, set()
            for name, (_, statements) in used.items():
                maps = {key: Map(pictures[path], options) for key, (path, options) in started[name].items()}
                made[name], left = mtl_materials.material(_plain_name(name), statements, maps)
                unread |= left
        if unread:
            warn(f"These statements of an .mtl file are not read: {_listed(unread)}.")
        return {name: made[definition] for name, definition in found.items()}

    def _matches(self, names: set[str]) -> dict[str, str]:
        """The definition that each name stands for."""
        if names == {""} and self._definitions:  # Scanners write one material, and never say to use it.
            if len(self._definitions) == 1:
                return {"": next(iter(self._definitions))}
            warn("An OBJ has no usemtl line to choose among its materials, so plain grey is used.")
        aliases = {_alias(name): name for name in self._definitions}
        found = {name: name if name in self._definitions else aliases.get(_alias(name)) for name in names}
        if undefined := {uncommented(name) for name in names if found[name] is None} - _NO_MATERIAL:
            warn(f"No .mtl file defines {_listed(undefined)}, so plain grey is used.")
        return {name: definition for name, definition in found.items() if definition is not None}

    def _files(self, line: str) -> list[Path]:
        """The files of an `mtllib` line, which is one name that may hold spaces, or several names."""
        try:
            return [find_file(self._folder, line)]
        except Error as error:
            with suppress(Error):
                return [find_file(self._folder, name) for name in uncommented(line).split()]
            # Downloads often lack their .mtl, and the shape is still worth seeing.
            warn(f"An OBJ's materials are left out. {error}")
            return []

    def _start_maps(
        self, library: Path, statements: Statements, pictures: Pictures
    ) -> dict[str, tuple[Path, Statements]]:
        """Each map's file and options. Options may stand before the name or after it."""
        maps = {}
        for key in mtl_materials.map_keys(statements):
            found = _OPTION.findall(statements[key])
            options = {(flag or other).lower(): numbers or word for flag, numbers, other, word in found}
            if name := _OPTION.sub("", statements[key]).strip():
                path = find_file(self._folder, name, library)
                pictures.start(path, path.name, partial(read, path))
                maps[key] = path, options
        return maps


def _alias(name: str) -> str:
    """A key that is equal for names that differ only in a comment, case, spacing or Unicode form."""
    return unicodedata.normalize("NFC", " ".join(_plain_name(name).casefold().split()))


def _plain_name(name: str) -> str:
    return uncommented(re.sub(text.SPACE, " ", name).strip("\0 "))


def _listed(names: set[str]) -> str:
    return ", ".join(repr(name[:80]) for name in sorted(names)[:10])
