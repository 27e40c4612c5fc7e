"""The chosen material's lobe and albedo, and the verdict on its energy."""

import functools
from typing import Any

import numpy as np

from oneshade import registry
from oneshade.physics import Curve, Curves, curves
from oneshade.scene import Material, Shading
from oneshade_lab.state import State


def subject(state: State) -> tuple[Any, ...]:
    """All that the plots depend on."""
    models = [
        (setup.scene.slots[state.material_index].material, setup.options.shading, setup.backend)
        for setup in state.setups
        if setup.scene.slots
    ]
    return models, state.plot_angle, registry.revision()


def described(state: State) -> dict[str, Any]:
    """The plots, as plots.js reads them."""
    models, angle, plugins = subject(state)
    sides = [_measured(*model, angle, plugins) for model in models]
    names = "AB" if len(sides) == 2 else ["It"]
    faults = [f"{name} {fault}" for name, side in zip(names, sides, strict=False) if (fault := _fault(side))]
    verdict = ". ".join(faults) or ("No energy is created at any view angle" if sides else "")
    return {"sides": [_side(each) for each in sides], "verdict": verdict, "bad": bool(faults)}


def failed(reason: str) -> dict[str, Any]:
    return {"sides": [], "verdict": reason, "bad": True}


@functools.lru_cache(maxsize=32)
def _measured(
    material: Material, mode: Shading | None, backend: str | None, angle: float, plugins: int
) -> Curves:
    """Kept, so that an edit of one side does not measure the other again."""
    return curves(material, mode, angle, backend, specialize=False)


def _fault(measured: Curves) -> str:
    every = filter(None, (measured.lobe, measured.albedo_by_angle, measured.albedo_by_roughness))
    if not all(np.isfinite(each.rgb).all() for each in every):
        return "returns NaN or infinity"
    albedo = measured.albedo_by_angle
    return f"creates energy: albedo up to {albedo.rgb.max():.2f}" if albedo.gains.any() else ""


def _side(measured: Curves) -> dict[str, Any]:
    def points(curve: Curve | None) -> dict[str, Any] | None:
        if curve is None:
            return None
        return {"x": curve.x.tolist(), "y": curve.rgb.max(axis=1).tolist(), "gains": curve.gains.tolist()}

    return {
        "angle": measured.angle,
        "lobe": points(measured.lobe),
        "roughness": points(measured.albedo_by_roughness),
        "view": points(measured.albedo_by_angle),
    }
