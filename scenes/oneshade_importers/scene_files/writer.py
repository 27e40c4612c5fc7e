"""Saving an edited scene as a scene file that refers to what it was loaded from."""

import hashlib
import io
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

import oneshade as osh
from oneshade import images, registry
from oneshade.errors import Error
from oneshade.files import StrPath, alternatives, atomic, write
from oneshade.render import Options, Pass, checked
from oneshade.scene import Environment, Image, Material, Node, Scene, Shading, Texture
from oneshade_importers.scene_files import comparison, fixtures, reader
from oneshade_importers.scene_files.materials import TEXTURE_KEYS
from oneshade_importers.scene_files.overrides import Index, materials_of
from oneshade_importers.scene_files.tables import VERSION, Table, parse

_MOST_LISTED = 64  # Numbers of a table that are written in the scene file itself.


def save(
    path: StrPath, scene: Scene, source: StrPath | Mapping[str, Any], options: Mapping[str, Any] | None = None
) -> None:
    """Write a file that loads as `scene`, with its own options and then these.

    `source` is what the scene was loaded from: a path, a built-in scene's name, or one table of
    `objects`, such as `{"shape": "sphere"}`. An edit that a file cannot hold, such as a new mesh or a
    removed node, raises an `Error`, and nothing is written. Images and large tables that have no file
    go to a folder beside this one.
    """
    target = Path(path).expanduser().absolute()
    writer, options = _Writer(target), checked({**scene.options, **(options or {})})
    try:
        if target.suffix.lower() != ".toml":
            raise Error("A scene file's name ends in .toml.")
        document = {"version": VERSION} | writer.origin(source)
        if scene.posed is not None and scene.animations:
            document["pose"] = scene.posed
        # This makes the folder, which relative paths pass through.
        with atomic(target, update=writer.is_own_source) as scratch:
            document |= writer.edits(reader.build(document, target), scene, options)
            scratch.write_bytes(_encoded(document))
            # Reading it back shows a lost edit, even of a kind that the writer knows nothing of.
            _refuse(comparison.losses(reader.build(parse(scratch), target), scene, options))
    except Error as error:
        writer.remove_new_images()
        raise Error(f"Cannot save {os.fspath(path)}. {error}") from error


def _encoded(document: Table) -> bytes:
    try:
        return tomli_w.dumps(document).encode()
    except UnicodeError as error:
        raise Error("A scene file is UTF-8, but a name in this scene is not valid Unicode.") from error
    except TypeError as error:
        raise Error(f"A scene file cannot hold one of its values: {error}.") from error


class _Writer:
    """Turns a scene's edits into tables, and writes the images and arrays that those name."""

    def __init__(self, target: Path) -> None:
        self._target = target
        self._new_images: list[Path] = []
        self.is_own_source = False

    def remove_new_images(self) -> None:
        for path in self._new_images:
            with suppress(OSError):
                path.unlink()
                path.parent.rmdir()

    def origin(self, source: StrPath | Mapping[str, Any]) -> Table:
        table = dict(source) if isinstance(source, Mapping) else {"model": source}
        if "model" in table:
            model = Path(table["model"]).expanduser()
            if model.resolve() == self._target.resolve():  # It cannot refer to itself.
                self.is_own_source = True
                return {
                    key: each for key, each in parse(model).items() if key.lower() in ("materials", "objects")
                }
            if model.is_file() or table["model"] not in registry.scenes:
                table["model"] = self._relative(model)
        for key in table.keys() & {"root", "look"}:
            table[key] = self._relative(Path(table[key]))
        return {"objects": [table]}

    def edits(self, original: Scene, scene: Scene, options: Mapping[str, Any]) -> Table:
        tables = {
            "overrides": self._overrides(original, scene),
            "lights": [{"type": light.type} | self._table(light.parameters) for light in scene.lights],
            "camera": _camera(scene, options.get("size") or Options.size),
            "environment": self._environment(scene.environment),
            "render": self._options(dict.fromkeys(original.options) | dict(options)),
        }
        if scene.animations:  # Those that the file does not replace go on following their animations.
            for key in ("lights", "camera"):
                if comparison.same(getattr(original, key), getattr(scene, key)):
                    del tables[key]
        return tables

    def _overrides(self, original: Scene, scene: Scene) -> Table:
        _refuse(comparison.geometry_losses(original, scene))
        pairs = list(zip(comparison.without_group(original, scene), scene.nodes, strict=True))
        successors: dict[Material, set[Material]] = defaultdict(set)
        for old, new in pairs:
            for before, after in zip(old.parts, new.parts, strict=True):
                successors[before.material].add(after.material)
        by_material, by_node = Index(materials_of(original), "material"), Index(original.nodes, "node")
        changed = {
            by_material.key_of(old): self._changes(old, next(iter(new)))
            for old, new in successors.items()
            if len(new) == 1
        }
        moved = {by_node.key_of(old): self._node(old, new, successors) for old, new in pairs}
        return _without_empty({"materials": _without_empty(changed), "nodes": _without_empty(moved)})

    def _node(self, old: Node, new: Node, successors: dict[Material, set[Material]]) -> Table:
        table: Table = {}
        if not np.array_equal(old.transform, new.transform):
            table["matrix"] = new.transform.tolist()
        for key in ("name", "visible"):
            if getattr(old, key) != getattr(new, key):
                table[key] = getattr(new, key)
        if old.mesh and new.mesh and (added := new.mesh.deformers[len(old.mesh.deformers) :]):
            table["deformers"] = [{"type": each.type} | self._table(each.parameters) for each in added]
        changes = [
            self._changes(before.material, after.material) if len(successors[before.material]) > 1 else {}
            for before, after in zip(old.parts, new.parts, strict=True)
        ]
        return table | ({"material": changes} if any(changes) else {})

    def _changes(self, old: Material, new: Material) -> Table:
        """The edits from one material to another, or the whole of the other if edits cannot say it."""
        whole = old.type != new.type or (old.alpha_mode and not new.alpha_mode)
        table: Table = {}
        is_other = (new.path, new.load_options) != (old.path, old.load_options)
        if new.path and new.path.is_file() and (whole or is_other):
            old = Material.load(new.path, name=old.name, **new.load_options)
            table = {"file": self._relative(new.path), **new.load_options}
            table |= {"root": self._relative(Path(table["root"]))} if table.get("root") else {}
        elif whole:
            old, table = Material(new.type, name=old.name), {"type": new.type}
        for key in (*comparison.MATERIAL_SETTINGS, *new.model.parameters):
            if not comparison.same(getattr(old, key), value := getattr(new, key)):
                table[key] = self._value(value)
        # Giving or taking a map changes what its number is when left out.
        for key in [key.removesuffix("_map") for key in table if key.endswith("_map")]:
            if key in new.model.parameters:
                table[key] = getattr(new, key)
        return table

    def _environment(self, environment: Environment | None) -> Table | bool:
        if environment is None:
            return False
        table: Table = {"intensity": environment.intensity, "rotation": environment.rotation}
        if environment.image.size == (1, 1) and not environment.image.has_alpha:
            return table | {"color": environment.image.pixels[0, 0, :3].tolist()}
        is_studio = environment.image is Environment.studio().image
        return table if is_studio else table | {"file": self._file(environment.image)}

    def _options(self, options: Table) -> Table:
        values = {key: Options().get(key) if value is None else value for key, value in options.items()}
        return {key: self._value(value) for key, value in values.items() if key not in fixtures.NOT_SAVED}

    def _table(self, values: Mapping[str, Any]) -> Table:
        return {key: self._value(value) for key, value in values.items() if value is not None}

    def _value(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return [self._value(each) for each in value]
        if isinstance(value, Shading | Pass):
            return {"type": value.name} | self._table(value.options)
        if isinstance(value, Texture):
            plain = Texture(value.image)
            given = {
                key: getattr(value, key) for key in TEXTURE_KEYS if getattr(value, key) != getattr(plain, key)
            }
            return {"file": self._file(value.image)} | {key: self._value(each) for key, each in given.items()}
        if isinstance(value, osh.Table):
            return self._numbers(value)
        return False if value is None else value

    def _numbers(self, table: osh.Table) -> Any:
        """The file that a table came from, or its values if they are few, or a new file of them."""
        if table.path is not None:
            return self._relative(table.path)
        if table.values.size <= _MOST_LISTED:
            return table.values.tolist()
        np.save(array := io.BytesIO(), table.values)
        return self._new_file(array.getvalue(), ".npy")

    def _file(self, image: Image) -> str:
        if image.path is not None:
            return self._relative(image.path)
        if image.tiles:
            raise Error(f"The UDIM tiles of {image.name or 'an image'} were computed, and have no files.")
        return self._new_file(*images.encode(image.pixels if image.has_alpha else image.pixels[..., :3]))

    def _new_file(self, content: bytes, suffix: str) -> str:
        """The path of a file with this content, which is named by its digest. No file is replaced."""
        for name in alternatives(hashlib.sha256(content).hexdigest()[:16], suffix):
            path = self._target.with_name(f"{self._target.stem}-images") / name
            if not os.path.lexists(path):
                self._new_images.append(path)
                write(path, content, update=True)
                break
            with suppress(OSError):
                if path.is_file() and path.read_bytes() == content:
                    break
        return self._relative(path)

    def _relative(self, path: Path) -> str:
        """A path relative to the scene file, by real folders since `..` does not lead back out of a link."""
        real = path.absolute().parent.resolve() / path.name
        try:
            return Path(os.path.relpath(real, self._target.parent.resolve())).as_posix()
        except ValueError:  # On another drive.
            return real.as_posix()


def _camera(scene: Scene, size: tuple[int, int]) -> Table:
    if (camera := scene.camera) is None:
        return {}
    if camera.frames:  # Its angles say it all, while the scene is still the one that it frames.
        bounds, angles, placement = camera.frames
        if angles and np.array_equal(bounds, scene.bounds) and np.array_equal(placement, np.eye(4)):
            return dict(angles)
        camera = camera.for_size(size)
    lens, (_, up, back, eye) = camera.lens, camera.pose[:3].T
    table: Table = {key: value for key in ("near", "far") if (value := getattr(camera, key)) is not None}
    target = eye - back * (np.linalg.norm(eye) or 1)
    view = {"height": 2 / lens.scale_y} if lens.orthographic else {"yfov": round(camera.yfov, 10)}
    aimed = {"eye": eye.tolist(), "target": target.tolist(), "up": up.tolist()} | view | table
    if comparison.same(fixtures.camera(aimed, Scene()), camera):  # This form is the easier to edit.
        return aimed
    return {"pose": camera.pose.tolist(), "lens": lens[:5], "orthographic": lens.orthographic} | table


def _refuse(lost: Iterator[str]) -> None:
    for loss in lost:
        raise Error(f"A scene file cannot hold this scene: {loss}.")


def _without_empty(table: Table) -> Table:
    return {key: value for key, value in table.items() if value}
