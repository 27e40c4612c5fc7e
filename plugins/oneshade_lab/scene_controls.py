"""Controls for what is in the scene: its animation, materials, lights and environment."""

import functools
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from oneshade import registry
from oneshade.errors import Error
from oneshade.scene import Environment, Floats, Image, Light, Material
from oneshade_lab.controls import (
    Action,
    Control,
    button,
    choice,
    color,
    file,
    files_in,
    slider,
    titled,
    toggle,
)
from oneshade_lab.documents import Moment, Slot, changed
from oneshade_lab.parameters import components, reflected
from oneshade_lab.render_controls import option
from oneshade_lab.setups import RenderSetup
from oneshade_lab.state import State, with_default_light
from oneshade_shading.conversion import to_blinn_phong, to_pbr

_CONVERSIONS = {"pbr": ("Blinn-Phong", to_blinn_phong), "blinn_phong": ("PBR", to_pbr)}
_NEW_LIGHT_FROM, _NEW_LIGHT_LUX = np.array([0.5, 0.6, 0.6]), 2.0
_NEW_RECT_SIDE = 0.5  # As a share of the scene's diagonal.
_WHITE = Environment.uniform().image


def animation(state: State, setup: RenderSetup) -> Iterator[Control]:
    scene, moment = state.document.scene, setup.scene.moment
    if not scene.animations:
        return
    loaded = scene.posed or {}
    clips = loaded.get("animation")
    time, clips = moment or (loaded.get("time", 0.0), tuple(clips) if isinstance(clips, list) else clips)

    def pose(new: Moment | None) -> RenderSetup:
        return replace(setup, scene=setup.scene.posed(new))

    def play(option: str) -> RenderSetup:
        return pose(Moment(time, named.get(option)) if option else None)

    named = {f"clip {name}": name for name in scene.animations}
    now = "" if moment is None else f"clip {clips}" if clips in named.values() else "own"
    options = {"": "As loaded", "own": "The scene's own"} | named
    yield choice("animation", "Animation", now, options, play)
    yield slider("time", "Time", time, (0, scene.duration(clips) or 1), lambda to: pose(Moment(to, clips)))


def material(state: State, setup: RenderSetup) -> Iterator[Control]:
    slots, index = setup.scene.slots, state.material_index
    if not slots:
        return
    slot, put = slots[index], partial(setup.with_slot, index)
    now, original = slot.material, state.document.at(setup.scene.moment).materials[index]
    if len(slots) > 1:
        names = [each.material.name or f"Material {n}" for n, each in enumerate(slots, 1)]
        yield _one_of(state, "material", index, names, hint="Or click it in the picture.")

    def load(text: str | None) -> RenderSetup:
        kept = {"name": now.name, "double_sided": now.double_sided}  # These belong to the mesh.
        return put(slot.replaced(Material.parse(text).copy(**kept) if text else original))

    types = dict.fromkeys([*registry.materials, *slot.former, now.type])  # A file may bring its own.
    yield choice("type", "Type", now.type, [*types], lambda name: put(slot.retyped(name)))
    suffixes = [suffix for each in registry.material_importers.values() for suffix in each.suffixes]
    yield file("file", "File", now.path, suffixes, load, placeholder=" ".join(suffixes))
    if now.type in _CONVERSIONS:
        target, convert = _CONVERSIONS[now.type]
        yield button(
            "convert", f"Convert to {target}", lambda: put(slot.replaced(*convert(now, setup.backend)))
        )
    yield button("reset", "Reset material", lambda: put(Slot(original)), hint="To what the scene came with.")
    if slot.lost:
        yield Control("lost", "note", "Lost in the conversion", slot.lost)
    hidden = () if now.alpha_mode == "mask" else ("alpha_cutoff",)
    yield from reflected(
        "material", now.model, now.parameters, lambda *to: put(slot.with_parameter(*to)), hidden
    )


def light(state: State, setup: RenderSetup) -> Iterator[Control]:
    lights, bounds = setup.scene.lights, state.document.scene.bounds

    def put(index: int, new: Light | None) -> RenderSetup:
        return replace(setup, scene=with_default_light(setup.scene.with_light(index, new)))

    def add(type: str) -> State:
        setups = list(state.setups)
        for side in state.editing:
            scene = setups[side].scene
            added = scene.with_light(len(scene.lights), _new_light(type, bounds))
            setups[side] = replace(setups[side], scene=added)
        return replace(state, setups=tuple(setups), light_index=len(lights))

    if lights:
        index = min(state.light_index, len(lights) - 1)
        yield _one_of(state, "light", index, [f"{titled(each.type)} {n}" for n, each in enumerate(lights, 1)])
        yield from _light_parameters(lights[index], bounds, partial(put, index))
        yield button("light.remove", "Remove this light", lambda: put(index, None))
    yield choice("light.add", "Add a light", "", {"": "Choose a kind"} | {n: n for n in registry.lights}, add)


def _new_light(type: str, bounds: Floats) -> Light:
    """A light that shines on the scene's middle from above and in front."""
    new, distance = Light(type), math.dist(*bounds) or 1.0
    values = {
        "position": bounds.mean(0) + distance * _NEW_LIGHT_FROM,
        "direction": -_NEW_LIGHT_FROM,
        "intensity": _NEW_LIGHT_LUX * (distance**2 if "position" in new.names else 1),
    }
    if type == "rect":  # Its intensity is in nits, so its size must follow the scene's instead.
        values |= {"size": _NEW_RECT_SIDE * distance, "intensity": _NEW_LIGHT_LUX / _NEW_RECT_SIDE**2}
    for name, value in values.items():
        with suppress(Error):  # It has no such parameter, or not of that range.
            setattr(new, name, value)
    return new


def _light_parameters(light: Light, bounds: Floats, put: Action) -> Iterator[Control]:
    def change(name: str, value: Any) -> Any:
        return put(changed(light, name, None if (name, value) == ("range", 0) else value))

    values, reach = light.parameters, 2 * math.dist(*bounds) or 1.0
    if "intensity" in values:
        span = 0.01, 100 * (max(reach**2, 1) if "position" in values else 1)
        yield slider(
            "light.intensity", "Intensity", values["intensity"], span, partial(change, "intensity"), log=True
        )
    if "position" in values:
        spans = {
            axis: {"span": (x - reach, x + reach)}
            for axis, x in zip("xyz", bounds.mean(0).tolist(), strict=True)
        }
        yield from components(
            "light.position", "Position", values["position"], spans, partial(change, "position")
        )
    if "direction" in values:
        yield from _bearing(values["direction"], partial(change, "direction"))
    if "range" in values:
        act, hint = partial(change, "range"), "At 0 it has no end."
        yield slider("light.range", "Range", values["range"] or 0, (0, 2 * reach), act, hint=hint)
    yield from reflected(
        "light", light.model, values, change, ("intensity", "position", "direction", "range")
    )
    if "shadows" in values:
        yield toggle("light.shadows", "Shadows", values["shadows"], partial(change, "shadows"))


def _bearing(direction: tuple[float, ...], aim: Action) -> Iterator[Control]:
    """Where light comes from, as two angles."""
    x, y, z = np.negative(direction)
    now = {"azimuth": math.atan2(x, z), "elevation": math.atan2(y, math.hypot(x, z))}

    def swing(name: str, degrees: float) -> Any:
        turn, tilt = (now | {name: math.radians(degrees)}).values()
        return aim((-math.sin(turn) * math.cos(tilt), -math.sin(tilt), -math.cos(turn) * math.cos(tilt)))

    for name, most in (("azimuth", 180), ("elevation", 90)):
        degrees = math.degrees(now[name])
        yield slider(f"light.{name}", titled(name), degrees, (-most, most), partial(swing, name))


def environment(state: State, setup: RenderSetup) -> Iterator[Control]:
    now, offered = setup.scene.environment, _environments(state)

    def choose(name: str) -> RenderSetup:
        if not name:
            return setup.with_scene(environment=None)
        image = each if isinstance(each := offered[name], Image) else _loaded(each)
        return setup.with_scene(environment=replace(now, image=image) if now else Environment(image))

    def adjust(old: Environment, name: str, value: Any) -> RenderSetup:
        return setup.with_scene(environment=replace(old, **{name: value}))

    names = ({"": "None"} if setup.scene.lights else {}) | {name: name for name in offered}
    shown = next((name for name, each in offered.items() if now and each in (now.image, now.image.path)), "")
    yield choice("environment", "Image", shown, names, choose)
    if now:
        for name, span in (("intensity", (0, 4)), ("rotation", (-180, 180))):
            act = partial(adjust, now, name)
            yield slider(f"environment.{name}", titled(name), getattr(now, name), span, act)
    yield from _background(setup)
    yield from _ground(setup)


def _environments(state: State) -> dict[str, Image | Path]:
    """The studio, white, the environment of each scene that was opened, and the others in its folder."""
    found: dict[str, Image | Path] = {"Studio": Environment.studio().image, "White": _WHITE}
    for document in sorted(state.documents, key=lambda each: each.name):
        own = document.scene.environment
        if own and own.image not in found.values():
            path = own.image.path
            found |= {each.name: each for each in files_in(path.parent, (".hdr", ".exr"))} if path else {}
            found[path.name if path else f"That of {Path(document.name).name}"] = own.image
    return found


_loaded = functools.lru_cache(maxsize=4)(Image.load)


def _background(setup: RenderSetup) -> Iterator[Control]:
    background = setup.options.background
    kinds = {"transparent": "Transparent", "environment": "Environment", "color": "A colour"}

    def fill(name: str) -> RenderSetup:
        return setup.with_options(background="#808080" if name == "color" else name)

    yield choice(
        "background", "Background", background if isinstance(background, str) else "color", kinds, fill
    )
    if not isinstance(background, str):
        yield color("background.color", "Colour", background, option(setup, "background"))


def _ground(setup: RenderSetup) -> Iterator[Control]:
    options, bounds = setup.options, setup.scene.document.scene.bounds
    hint = "A floor that shows only the shadow."
    yield toggle("ground", "Ground", options.ground, option(setup, "ground"), hint=hint)
    if options.ground:
        lowest, act = float(bounds[0, 1]), option(setup, "ground_height")
        span, hint = (lowest - (math.dist(*bounds) or 1) / 2, lowest), "It is never above the lowest point."
        yield slider(
            "ground.height", "Ground height", min(options.ground_height, lowest), span, act, hint=hint
        )


def _one_of(state: State, kind: str, index: int, names: list[str], **details: Any) -> Control:
    """The list that chooses which material or light the controls show."""

    def choose(value: str) -> State:
        chosen: dict[str, Any] = {f"{kind}_index": int(value)}
        return replace(state, **chosen)

    options = {str(n): name for n, name in enumerate(names)}
    return choice(kind, titled(kind), str(index), options, choose, **details)
