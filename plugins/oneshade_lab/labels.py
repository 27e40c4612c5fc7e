"""Labels that say what sets the two sides of a comparison apart."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from oneshade.render import option_names
from oneshade.scene import Image, Material, Table, Texture
from oneshade.shading import Model
from oneshade_lab.setups import ALSO_PARAMETERS, RenderSetup

_NAMED = ("pipeline", "tonemap")  # Options that are labelled by their value alone.


class _Fact(NamedTuple):
    """One setting of a side, with its `text` for a label and the light or material that is its `owner`.

    A `usual` one, such as a default, is left out of the label if the other side has no such setting.
    """

    key: str
    value: Any
    text: str
    usual: bool = False
    owner: str = ""


def labels(setups: Sequence[RenderSetup]) -> list[str]:
    """For each setup, every setting in which it differs from the others, and any count of samples."""
    columns = zip(*(setup.scene.materials for setup in setups), strict=True)
    edited = [index for index, materials in enumerate(columns) if len(set(materials)) > 1]
    sides = [{fact.key: fact for fact in _facts(setup, edited)} for setup in setups]

    def differs(fact: _Fact) -> bool:
        return any(
            side[fact.key].value != fact.value if fact.key in side else not fact.usual for side in sides
        )

    return [
        _listed(fact for fact in side.values() if differs(fact) or fact.key in setup.pipeline.draft)
        for setup, side in zip(setups, sides, strict=True)
    ]


def _listed(facts: Iterable[_Fact]) -> str:
    texts: dict[str, list[str]] = {}
    for fact in facts:
        texts.setdefault(f"{fact.owner}: " if fact.owner else "", []).append(fact.text)
    return "; ".join(owner + ", ".join(each) for owner, each in texts.items())


def shown(value: Any) -> str:
    """A value in a few characters."""
    match value:
        case tuple():
            return ",".join(map(shown, value))
        case float():
            return f"{value:.4g}"
        case Texture():
            return shown(value.image)
        case Image():
            return Path(value.name).name or "x".join(map(str, value.size))
        case Table():
            return value.path.name if value.path else f"table of {'x'.join(map(str, value.size))}"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _facts(setup: RenderSetup, edited: Sequence[int]) -> Iterator[_Fact]:
    """Every setting of a side. Of its materials, only those at the indices `edited` are included."""
    scene = setup.scene
    yield _Fact("backend", setup.backend, str(setup.backend))
    yield from _options(setup)
    if scene.moment:
        yield _setting("time", scene.moment.time)
        yield _setting("animation", scene.moment.animation, usual=scene.moment.animation is None)
    for index in edited:
        material = scene.slots[index].material
        owner = (material.name or f"material {index + 1}") if len(scene.slots) > 1 else ""
        yield from _owned(f"material {index}", owner, _material(material))
    for number, light in enumerate(scene.lights, 1):
        numbers = (_setting(name, value, usual=True) for name, value in light.parameters.items())
        yield from _owned(f"light {number} {light.type}", f"light {number}", [_named(light.type), *numbers])
    facts = [_setting("image", scene.environment and scene.environment.image)]
    for name in ("intensity", "rotation") if scene.environment else ():
        facts.append(_setting(name, getattr(scene.environment, name), usual=True))
    yield from _owned("environment", "environment", facts)


def _options(setup: RenderSetup) -> Iterator[_Fact]:
    options, declared = setup.options, setup.pipeline.options
    for name in _NAMED:
        yield _Fact(name, options.get(name), options.get(name))
    for name, option in declared.items():
        yield _setting(name, options.get(name), usual=options.get(name) == option.default)
    for name in option_names():
        if hasattr(options, name) and name not in (*_NAMED, "shading", "passes"):
            yield _setting(f"render.{name}" if name in ALSO_PARAMETERS else name, options.get(name))
    modes = [mode for material in setup.scene.materials if (mode := setup.mode_of(material))]
    names = "/".join(dict.fromkeys(mode.name for mode in modes)) or "own BRDF"
    yield _Fact("shading", names, names)
    for mode in dict.fromkeys(modes):
        for role, term in mode.model.terms.items():
            usual = role not in mode.options
            yield _Fact(f"{mode.name} {role}", term.name, f"{role}={term.name}", usual)
        yield from _parameters(mode.model, mode.options)
    for each in options.passes:
        yield from _owned("pass", "", [_named(each.name)])
        yield from _owned(f"pass {each.name}", each.name, _parameters(each.model, each.parameters))


def _material(material: Material) -> Iterator[_Fact]:
    yield _setting("type", material.type)
    if material.path:
        yield _Fact("file", material.path, material.path.name)
    yield _setting("alpha_mode", material.alpha_mode)
    for name, parameter in material.model.parameters.items():
        value = getattr(material, name)
        if not (material.path and isinstance(value, Table) and not value.path):  # The file names those.
            yield _setting(name, value, usual=value == parameter.default)


def _parameters(model: Model, given: Mapping[str, Any]) -> Iterator[_Fact]:
    for name, parameter in model.parameters.items():
        value = given.get(name, parameter.default)
        yield _setting(name, value, usual=value == parameter.default)


def _owned(key: str, owner: str, facts: Iterable[_Fact]) -> Iterator[_Fact]:
    return (fact._replace(key=f"{key} {fact.key}", owner=owner) for fact in facts)


def _named(name: str) -> _Fact:
    return _Fact(name, True, name)


def _setting(name: str, value: Any, usual: bool = False) -> _Fact:
    return _Fact(name, value, f"{name}={shown(value)}", usual)
