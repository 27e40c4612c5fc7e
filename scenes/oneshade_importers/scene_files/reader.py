"""A scene from a scene file."""

import dataclasses
import os
from contextlib import ExitStack
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

import oneshade as osh
from oneshade import inputs
from oneshade.errors import Error
from oneshade.files import StrPath
from oneshade.scene import Scene
from oneshade_importers import limits
from oneshade_importers.scene_files import fixtures, overrides
from oneshade_importers.scene_files.materials import Materials
from oneshade_importers.scene_files.objects import Objects, Totals
from oneshade_importers.scene_files.tables import Table, at, entries, keyed, parse

_KEYS = ("version", "materials", "objects", "pose", "overrides", "lights", "camera", "environment", "render")


@dataclasses.dataclass(frozen=True)
class _Reading:
    """The files now open, outermost first. They share their models and their limits."""

    files: tuple[Path, ...] = ()
    models: dict[str, Scene] = dataclasses.field(default_factory=dict)
    totals: Totals = dataclasses.field(default_factory=Totals)


# Files within files come through `osh.load`, and perhaps through a plugin's built-in scene.
_reading: ContextVar[_Reading | None] = ContextVar("reading", default=None)


def load(path: Path, root: StrPath | None = None, found_in: StrPath | None = None) -> Scene:
    """Load a scene file.

    One that the user named may read any other file, unless they gave a `root`. One that a search of the
    folder `found_in` turned up must stay in that folder, or in `root`.
    """
    for name, folder in (("root", root), ("found_in", found_in)):
        if folder and not (isinstance(folder, str | os.PathLike) and os.path.isdir(folder)):  # noqa: PTH112
            raise Error(f"{name} must be a folder, not {folder!r}.")
    with ExitStack() as confinements:
        if found_in:
            confinements.enter_context(inputs.confined(found_in, root or found_in))
            inputs.admit(path)  # It may itself be a link to someone's private file.
        if root and _reading.get() is None:  # The root that one file gives another only widens its models'.
            confinements.enter_context(inputs.confined(path.parent, root))
        return build(parse(path), path, root)


def build(document: Table, path: Path, root: StrPath | None = None) -> Scene:
    outer = _reading.get() or _Reading()
    if path.resolve() in outer.files:
        raise Error("It includes itself.")
    limits.check(len(outer.files) + 1, limits.INCLUDE_DEPTH, "or more levels of scene files")
    reading = dataclasses.replace(outer, files=(*outer.files, path.resolve()))

    def load_model(source: Path | str, **options: Any) -> Scene:
        if root and isinstance(source, Path):
            options["root"] = root
        key = repr((source, options))
        if key not in reading.models:
            limits.check(len(reading.models) + 1, limits.MODELS, "or more models")
            reading.models[key] = osh.load(source, **options)
        return reading.models[key]

    token = _reading.set(reading)
    try:
        with np.errstate(all="ignore"):
            return _build(keyed(document, _KEYS), path.parent, reading.totals, load_model, root)
    finally:
        _reading.reset(token)


def _build(document: Table, folder: Path, totals: Totals, load_model: Any, root: StrPath | None) -> Scene:
    scene, materials = Scene(), Materials(folder, root)
    with at("materials"):
        materials.define(document.get("materials", {}))
    objects = Objects(scene, folder, materials, totals, load_model)
    for index, table in enumerate(entries(document.get("objects", []))):
        with at("objects"), at(index):
            objects.add(table)
    if "pose" in document:
        with at("pose"):
            scene.pose(**keyed(document["pose"], ("time", "animation")))
    if "overrides" in document:
        with at("overrides"):
            overrides.apply(document["overrides"], scene, materials)
    items = scene.items()  # Transforms that have overflowed are refused now, as far as no device is needed.
    _ = items.placements() if items.deformed else items.poses().bounds
    if "lights" in document:
        scene.lights = []
        for index, table in enumerate(entries(document["lights"])):
            with at("lights"), at(index):
                scene.lights += fixtures.lights(table, totals.repeats, materials)
    if "environment" in document:
        with at("environment"):
            scene.environment = fixtures.environment(document["environment"], materials)
    if "render" in document:
        with at("render"):
            options = scene.options | fixtures.options(document["render"], materials)
        scene.options = {key: value for key, value in options.items() if value is not None}
    if "camera" in document:
        with at("camera"):
            scene.camera = fixtures.camera(document["camera"], scene)
    return scene
