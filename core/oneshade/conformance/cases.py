"""Which cases there are, and the scenes that each is drawn from."""

import copy
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from oneshade import registry
from oneshade.conformance.sweeps import automatic_cases
from oneshade.errors import Error
from oneshade.hooks import CaseType
from oneshade.render.options import Options, checked
from oneshade.scene import Scene, Texture

CASE_SIZE = (320, 180)
SCENE_SIZE = Options().size
_COMPARED = ("color", "radiance")


def all_cases() -> list[CaseType]:
    """The cases that plugins offer, then an automatic one for each registered thing that those leave out."""
    offered = list(registry.cases.values())
    covered = {name for case in offered for name in (case.name, *case.covers)}
    return offered + [case for case in automatic_cases() if case.name not in covered]


def select(patterns: Sequence[str] = ()) -> list[CaseType]:
    """The cases whose name, or anything that they cover, matches a pattern: whole, or after its slash."""
    cases = all_cases()
    if not patterns:
        return [*cases, *(_broken(plugin, reason) for plugin, reason in registry.failures().items())]
    names = [
        {each for name in (case.name, *case.covers) for each in (name, name.partition("/")[2]) if each}
        for case in cases
    ]
    chosen: set[int] = set()
    for pattern in patterns:
        matches = {i for i, known in enumerate(names) if any(_matches(name, pattern) for name in known)}
        if not matches:
            raise registry.missing("case", pattern, [case.name for case in cases])
        chosen |= matches
    return [cases[index] for index in sorted(chosen)]


def scene_case(name: str, scene: Scene, **options: Any) -> CaseType:
    """A case for a user's scene. `options` replace its own; colour and radiance are always compared."""
    if not isinstance(scene, Scene):
        raise Error(f"A case needs an osh.Scene, not a {type(scene).__name__}. osh.load opens files.")
    prepared = _with_options(scene, {"size": SCENE_SIZE}, options)
    prepared.options["outputs"] = tuple(dict.fromkeys((*_COMPARED, *prepared.options["outputs"])))
    # A noisy pipeline's own cases know how to compare its pictures.
    pipeline = f"pipeline/{prepared.options.get('pipeline')}"
    own = [case for case in registry.cases.values() if pipeline in case.covers]
    return CaseType(name, lambda: prepared, compare=own[0].compare if own else None)


def scenes_of(case: CaseType, **options: Any) -> list[Scene]:
    """Build a case's scenes, with the default size and outputs, and with `options` in place of their own."""
    built = case.build()
    scenes = list(built) if isinstance(built, Sequence) else [built]
    if not scenes or not all(isinstance(scene, Scene) for scene in scenes):
        raise Error("A case's build must return an osh.Scene, or a list of them.")
    prepared = [_with_options(scene, {"size": CASE_SIZE}, options) for scene in scenes]
    if len({(each.options["size"], each.options["outputs"]) for each in prepared}) > 1:
        raise Error("The scenes of one case must have the same size and outputs.")
    return prepared


def variation(scene: Scene, **options: Any) -> Scene:
    """The same nodes and lights under other options, for a case with several scenes."""
    twin = copy.copy(scene)
    twin.options = scene.options | options
    return twin


def has_eight_bit_maps(scenes: Sequence[Scene]) -> bool:
    materials = (material for scene in scenes for material in scene.materials)
    values = (value for material in materials for value in material.parameters.values())
    return any(isinstance(value, Texture) and value.image.pixels.dtype == np.uint8 for value in values)


def _with_options(scene: Scene, defaults: dict[str, Any], options: dict[str, Any]) -> Scene:
    own, given = (
        {k: v for k, v in checked(each).items() if v is not None} for each in (scene.options, options)
    )
    merged: dict[str, Any] = {"outputs": _COMPARED} | defaults | own | given
    merged["outputs"] = tuple(dict.fromkeys(("color", *merged["outputs"])))
    Options.of(merged)
    return variation(scene, **merged)


def _broken(plugin: str, reason: str) -> CaseType:
    """A case that always fails, for a plugin that did not load and so offers no cases of its own."""

    def build() -> Scene:
        raise Error(reason)

    return CaseType(f"plugin/{plugin}", build)


def _matches(name: str, pattern: str) -> bool:
    name, pattern = name.casefold(), pattern.casefold()
    return name == pattern or fnmatchcase(name, pattern)
