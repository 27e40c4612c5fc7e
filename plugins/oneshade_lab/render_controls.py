"""Controls for what is shown and how it is rendered. Every list of names comes from the registry."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from oneshade import registry
from oneshade.hooks import PipelineOption
from oneshade.render import Pass
from oneshade_lab.controls import Action, Control, choice, slider, titled, toggle
from oneshade_lab.documents import changed
from oneshade_lab.parameters import reflected
from oneshade_lab.setups import DEBUG_PASS, RenderSetup
from oneshade_lab.state import State

_SIZES = ("640x360", "1280x720", "1920x1080", "1024x1024")
_EDITING = {"a": (0,), "b": (1,), "both": (0, 1)}
_MOST_EFFORT = 64  # The slider of an option such as `samples` goes to this many times its default.


def scene(state: State, setup: RenderSetup) -> Iterator[Control]:
    names = dict.fromkeys([*(each.name for each in state.documents), *registry.scenes])
    ordered = sorted(names, key=lambda name: (name in registry.scenes, name))
    yield choice("scene", "Scene", state.document.name, {n: Path(n).name for n in ordered}, state.opened)

    def resize(size: str) -> State:
        return replace(state, setups=tuple(each.with_options(size=size or None) for each in state.setups))

    size = "x".join(map(str, setup.given.get("size", ())))
    yield choice("size", "Size", size, {"": "Fit the window"} | {each: each for each in _SIZES}, resize)
    hint = "B begins as a copy of A, and is dropped when this is turned off."
    yield toggle("compare", "Compare A and B", len(state.setups) == 2, state.comparing, hint=hint)
    if len(state.setups) == 2:
        now = next(name for name, sides in _EDITING.items() if sides == state.editing)
        tabs = {"a": "Edit A", "b": "Edit B", "both": "Edit both"}
        yield choice(
            "side", "Side", now, tabs, lambda name: replace(state, editing=_EDITING[name]), tabs=True
        )


def shading(state: State, setup: RenderSetup) -> Iterator[Control]:
    chosen, slots = setup.options.shading, setup.scene.slots
    modes = {"": "Each material's own"} | {name: name for name in registry.shading_modes}
    now = chosen.name if chosen else ""
    yield choice("shading", "Mode", now, modes, lambda name: setup.with_options(shading=name or None))
    if slots and (mode := setup.mode_of(material := slots[state.material_index].material)):
        adjust = partial(setup.with_mode, mode)
        for role, term in mode.model.terms.items():
            names, act = registry.term_names(role), partial(adjust, role)
            yield choice(f"shading.{role}", titled(role), term.name, names, act, hint=term.summary)
        if chosen:  # Otherwise the material's own parameters stand in for these.
            fallbacks = {name for name, each in mode.model.parameters.items() if "Fallback" in each.marks}
            unread = fallbacks & material.model.parameters.keys()
            yield from reflected("shading", mode.model, mode.options, adjust, unread)


def rendering(state: State, setup: RenderSetup) -> Iterator[Control]:
    options, backends = setup.options, [*registry.backends]
    yield choice(
        "backend", "Backend", str(setup.backend), backends, lambda name: replace(setup, backend=name)
    )

    def use(pipeline: str) -> RenderSetup:
        return setup.with_debug_view(None).with_options(pipeline=pipeline)

    yield choice("pipeline", "Pipeline", options.pipeline, [*registry.pipelines], use)
    for name, declared in setup.pipeline.options.items():
        scale = _scale(declared, name in setup.pipeline.draft)
        yield slider(name, titled(name), options.get(name), act=option(setup, name), **scale)
    tonemaps = registry.term_names("tonemap")
    yield choice("tonemap", "Tone mapper", options.tonemap, tonemaps, option(setup, "tonemap"))
    yield slider("exposure", "Exposure", options.exposure, (1 / 32, 32), option(setup, "exposure"), log=True)
    if DEBUG_PASS in registry.passes:
        yield _debug_view(setup)
    yield toggle("antialias", "Anti-aliasing", options.antialias > 1, option(setup, "antialias"))
    hint = "The most samples of a map that is seen at a slant. 1 is trilinear."
    act = option(setup, "anisotropy")
    yield slider("anisotropy", "Map taps", options.anisotropy, (1, 16), act, whole=True, hint=hint)


def _scale(declared: PipelineOption, is_effort: bool) -> dict[str, Any]:
    log = is_effort and declared.low > 0
    most = _MOST_EFFORT * declared.default if log else max(2 * declared.default, declared.low + 32)
    span = declared.low, min(declared.high, most)
    return {"span": span, "log": log, "whole": isinstance(declared.default, int), "hint": declared.summary}


def _debug_view(setup: RenderSetup) -> Control:
    channels, view = registry.passes.find(DEBUG_PASS).presets["channel"], setup.passes.get(DEBUG_PASS)
    now = next(
        (name for name in channels if view and Pass(DEBUG_PASS, channel=name).values == view.values), ""
    )

    def show(name: str) -> RenderSetup:
        return setup.with_debug_view(Pass(DEBUG_PASS, channel=name) if name else None)

    return choice("view", "Debug view", now, {"": "Off"} | {name: name for name in channels}, show)


def passes(state: State, setup: RenderSetup) -> Iterator[Control]:
    on = setup.passes

    def switch(name: str, wanted: bool) -> RenderSetup:
        return setup.with_pass(name, Pass(name) if wanted else None)

    def adjust(old: Pass, name: str, value: Any) -> RenderSetup:
        return setup.with_pass(old.name, changed(old, name, value))

    for name, offered in registry.passes.items():
        if name != DEBUG_PASS:
            yield toggle(
                f"pass.{name}", titled(name), name in on, partial(switch, name), hint=offered.summary
            )
            if each := on.get(name):
                yield from reflected(f"pass.{name}", each.model, each.parameters, partial(adjust, each))


def plots(state: State, setup: RenderSetup) -> Iterator[Control]:
    def turn(angle: float) -> State:
        return replace(state, plot_angle=min(max(angle, 0), 89))

    yield slider("angle", "Seen from", state.plot_angle, (0, 89), turn, whole=True)


def option(setup: RenderSetup, name: str) -> Action:
    """The action that sets a render option."""
    return lambda value: setup.with_options(**{name: value})
