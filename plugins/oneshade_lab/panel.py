"""The page's sections of controls, and how a control's new value changes the state."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from oneshade.errors import Error
from oneshade_lab import render_controls, scene_controls
from oneshade_lab.controls import Control
from oneshade_lab.setups import RenderSetup
from oneshade_lab.state import State

_SECTIONS: dict[str, Callable[[State, RenderSetup], Iterator[Control]]] = {
    "scene": render_controls.scene,
    "animation": scene_controls.animation,
    "shading": render_controls.shading,
    "rendering": render_controls.rendering,
    "passes": render_controls.passes,
    "material": scene_controls.material,
    "light": scene_controls.light,
    "environment": scene_controls.environment,
    "plots": render_controls.plots,
}


def sections(state: State, side: int) -> dict[str, list[Control]]:
    """The controls that show one side."""
    found: dict[str, list[Control]] = {name: [] for name in _SECTIONS}
    for name, build in _SECTIONS.items():
        # What cannot be reflected is left out. The picture fails for the same reason, and reports it.
        with suppress(Error):
            for control in build(state, state.setups[side]):
                found[name].append(control)
    return found


def applied(state: State, id: str, value: Any) -> tuple[State, str]:
    """The state once a control is given a value on each side being edited, and the control's label."""
    setups, label = list(state.setups), ""
    for side in state.editing:
        controls = (each for section in sections(state, side).values() for each in section)
        control = next((each for each in controls if each.id == id), None)
        if control and control.kind == "button" and label not in ("", control.label):
            continue  # On this side it does something else.
        if control and control.act and (value is None or value != control.value):
            result, label = control.act(value), control.label
            if isinstance(result, State):
                return result, label
            setups[side] = result
    return replace(state, setups=tuple(setups)), label
