"""Which controls there are, section by section. Every list of names comes from the registry."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from oneshade import registry
from oneshade.render import Pass
from oneshade.scene import DirectionalLight, Environment, Image, Light, Material
from oneshade_lab.controls import Control, button, choice, color, reflected, slider, titled, toggle
from oneshade_lab.setups import RenderSetup, retyped, set_parameter
from oneshade_lab.state import State
from oneshade_shading.conversion import to_blinn_phong, to_pbr

DEBUG_PASS = "gbuffer"
WITHOUT_REDRAW = ("side", "material", "light", "angle")  # Controls that leave the picture as it is.
_SIZES = ("640x360", "1280x720", "1920x1080", "1024x1024")
_CONVERSIONS = {"pbr": ("Blinn-Phong", to_blinn_phong), "blinn_phong": ("PBR", to_pbr)}


def _scene(state: State) -> Iterator[Control]:
    names = dict.fromkeys([*state.documents, *registry.scenes])
    labels = {name: Path(name).name for name in sorted(names, key=registry.scenes.__contains__)}
    yield choice("scene", "Scene", state.name, labels, state.open)

    def resize(size: str) -> None:
        for setup in state.setups:
            setup.choose(size=size or None)

    size = "x".join(map(str, state.setups[0].given.get("size", ())))
    yield choice("size", "Size", size, {"": "Fit the window"} | {each: each for each in _SIZES}, resize)
    hint = "B begins as a copy of A, and is dropped when this is turned off."
    yield toggle("compare", "Compare A and B", len(state.setups) == 2, state.compare, hint=hint)
    if len(state.setups) == 2:
        sides = {"0": "Edit A", "1": "Edit B"}
        yield choice("side", "Side", str(state.side), sides, _index(state, "side"), tabs=True)
        shared = state.setups[0].document is state.setups[1].document
        hint = "Turn off to edit them on one side alone. Turning it on again gives B those of A."
        yield toggle("shared", "Share materials and lights", shared, state.share, hint=hint)


def _shading(state: State) -> Iterator[Control]:
    setup, material = state.setup, state.material
    chosen = setup.options.shading
    modes = {"": "Each material's own"} | {name: name for name in registry.shading_modes}
    yield choice(
        "shading",
        "Mode",
        chosen.name if chosen else "",
        modes,
        lambda name: setup.choose(shading=name or None),
    )
    if mode := material and setup.mode_of(material):
        adjust = partial(setup.adjust_mode, mode)
        for role, term in mode.model.terms.items():
            names, act = registry.term_names(role), partial(adjust, role)
            yield choice(f"shading.{role}", titled(role), term.name, names, act, hint=term.summary)
        if chosen:  # Otherwise the material's own parameters stand in for these.
            yield from reflected("shading", mode.model, mode.options, adjust)


def _rendering(state: State) -> Iterator[Control]:
    setup, options = state.setup, state.setup.options
    yield choice(
        "backend", "Backend", str(setup.backend), [*registry.backends], partial(setattr, setup, "backend")
    )
    yield choice("pipeline", "Pipeline", options.pipeline, [*registry.pipelines], _option(setup, "pipeline"))
    if options.pipeline == "path":
        for name, span in (("samples", (1, 4096)), ("bounces", (0, 32))):
            value, act = options.get(name), _option(setup, name)
            yield slider(name, titled(name), value, span, act, whole=True, log=name == "samples")
    tonemaps = registry.term_names("tonemap")
    yield choice("tonemap", "Tone mapper", options.tonemap, tonemaps, _option(setup, "tonemap"))
    yield slider("exposure", "Exposure", options.exposure, (1 / 32, 32), _option(setup, "exposure"), log=True)
    if DEBUG_PASS in registry.passes:
        yield _debug_view(setup)
    yield toggle("antialias", "Anti-aliasing", options.antialias > 1, _option(setup, "antialias"))


def _debug_view(setup: RenderSetup) -> Control:
    channels = registry.passes.find(DEBUG_PASS).presets["channel"]
    shown = next((each.parameters for each in setup.options.passes if each.name == DEBUG_PASS), None)
    channel = next((name for name, values in channels.items() if values == shown), "")

    def show(name: str) -> None:
        _place_pass(setup, DEBUG_PASS, Pass(DEBUG_PASS, channel=name) if name else None)

    return choice("view", "Debug view", channel, {"": "Off"} | {name: name for name in channels}, show)


def _passes(state: State) -> Iterator[Control]:
    setup = state.setup
    on = {each.name: each for each in setup.options.passes}

    def switch(name: str, wanted: bool) -> None:
        _place_pass(setup, name, Pass(name) if wanted else None)

    def adjust(old: Pass, name: str, value: Any) -> None:
        kept = {key: each for key, each in old.parameters.items() if key in old.model.parameters}
        _place_pass(setup, old.name, Pass(old.name, **kept | old.model.checked({name: value})))

    for name, offered in registry.passes.items():
        if name != DEBUG_PASS:
            yield toggle(
                f"pass.{name}", titled(name), name in on, partial(switch, name), hint=offered.summary
            )
            if each := on.get(name):
                yield from reflected(f"pass.{name}", each.model, each.parameters, partial(adjust, each))


def _place_pass(setup: RenderSetup, name: str, new: Pass | None) -> None:
    passes: dict[str, Pass | None] = {each.name: each for each in setup.options.passes}
    setup.choose(passes=[each for each in (passes | {name: new}).values() if each])


def _material(state: State) -> Iterator[Control]:
    setup, material = state.setup, state.material
    if material is None:
        return
    if len(materials := setup.scene.materials) > 1:
        labels = {str(n): each.name or f"Material {n + 1}" for n, each in enumerate(materials)}
        value, hint = str(materials.index(material)), "Or click it in the picture."
        yield choice("material", "Material", value, labels, _index(state, "material_index"), hint=hint)

    def retype(name: str) -> None:
        setup.document.replace(material, retyped(material, name))

    yield choice("type", "Type", material.type, [*registry.materials], retype)
    yield from _conversion(state, material)
    for control in reflected(
        "material", material.model, material.parameters, partial(set_parameter, material)
    ):
        if control.id != "material.alpha_cutoff" or material.alpha_mode == "mask":
            yield control


def _conversion(state: State, material: Material) -> Iterator[Control]:
    if material.type in _CONVERSIONS:
        target, convert = _CONVERSIONS[material.type]

        def act() -> None:
            state.converted = converted = convert(material, state.setup.backend)
            state.setup.document.replace(material, converted.material)

        yield button("convert", f"Convert to {target}", act)
    result, lost = state.converted or (None, ())
    if result is material:
        yield Control("lost", "note", "Lost in the conversion", lost)


def _environment(state: State) -> Iterator[Control]:
    setup, scene = state.setup, state.setup.scene
    environment = scene.environment

    def choose(name: str) -> None:
        if name and name not in state.environment_images:
            state.environment_images[name] = Image.load(state.environment_files[name])
        kept = (environment.intensity, environment.rotation) if environment else ()
        scene.environment = Environment(state.environment_images[name], *kept) if name else None

    # A scene with no light at all would stand in the studio anyway.
    names = ({"": "None"} if scene.lights else {}) | {
        name: name for name in (*state.environment_images, *state.environment_files)
    }
    now = next(
        (
            name
            for name, image in state.environment_images.items()
            if environment and environment.image is image
        ),
        "",
    )
    yield choice("environment", "Image", now, names, choose)
    if environment:
        yield _attribute("environment", environment, "intensity", (0, 4))
        yield _attribute("environment", environment, "rotation", (-180, 180))
    background = setup.options.background
    backgrounds = {name: name.capitalize() for name in ("transparent", "environment", "color")}

    def fill(name: str) -> None:
        setup.choose(background="#808080" if name == "color" else name)

    now = background if isinstance(background, str) else "color"
    yield choice("background", "Background", now, backgrounds | {"color": "A colour"}, fill)
    if not isinstance(background, str):
        yield color("background.color", "Colour", background, _option(setup, "background"))


def _light(state: State) -> Iterator[Control]:
    lights = state.setup.scene.lights
    if not lights:
        yield button(
            "sun", "Add a sun", lambda: lights.append(DirectionalLight((-0.5, -0.6, -0.6), intensity=2))
        )
        return
    index = min(state.light_index, len(lights) - 1)
    light: Any = lights[index]
    if len(lights) > 1:
        labels = {str(n): f"{titled(each.type)} {n + 1}" for n, each in enumerate(lights)}
        yield choice("light", "Light", str(index), labels, _index(state, "light_index"))
    for name in ("color", "sky", "ground"):
        if hasattr(light, name):
            label = "Colour" if name == "color" else titled(name)
            yield color(f"light.{name}", label, getattr(light, name), partial(setattr, light, name))
    most = 1e4 if hasattr(light, "position") else 100
    yield _attribute("light", light, "intensity", (0.01, most), log=True)
    if hasattr(light, "shadows"):
        yield from _bearing(light, state.setup.scene.bounds.mean(0))
        yield toggle("light.shadows", "Shadows", light.shadows, partial(setattr, light, "shadows"))


def _bearing(light: Any, middle: Any) -> Iterator[Control]:
    """Where a light comes from. A point light is carried around the scene's middle, and a spot is aimed."""
    aimed = hasattr(light, "direction")
    x, y, z = -np.array(light.direction) if aimed else light.position - middle
    now = {"azimuth": math.atan2(x, z), "elevation": math.atan2(y, math.hypot(x, z))}

    def swing(name: str, degrees: float) -> None:
        turn, tilt = (now | {name: math.radians(degrees)}).values()
        toward = np.array([math.sin(turn) * math.cos(tilt), math.sin(tilt), math.cos(turn) * math.cos(tilt)])
        if aimed:
            light.direction = -toward
        else:
            light.position = middle + toward * math.hypot(x, y, z)

    for name, most in (("azimuth", 180), ("elevation", 90)):
        yield slider(
            f"light.{name}", titled(name), math.degrees(now[name]), (-most, most), partial(swing, name)
        )


def _plots(state: State) -> Iterator[Control]:
    def turn(angle: float) -> None:
        state.plot_angle = min(max(angle, 0), 89)

    yield slider("angle", "Seen from", state.plot_angle, (0, 89), turn, whole=True)


def _attribute(
    prefix: str, owner: Environment | Light, name: str, span: tuple[float, float], **details: Any
) -> Control:
    value, act = getattr(owner, name), partial(setattr, owner, name)
    return slider(f"{prefix}.{name}", titled(name), value, span, act, **details)


def _option(setup: RenderSetup, name: str) -> Callable[[Any], None]:
    return lambda value: setup.choose(**{name: value})


def _index(state: State, name: str) -> Callable[[str], None]:
    return lambda value: setattr(state, name, int(value))


SECTIONS: dict[str, Callable[[State], Iterator[Control]]] = {
    "scene": _scene,
    "shading": _shading,
    "rendering": _rendering,
    "passes": _passes,
    "material": _material,
    "light": _light,
    "environment": _environment,
    "plots": _plots,
}
