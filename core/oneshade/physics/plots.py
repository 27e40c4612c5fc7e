"""Lobes and albedo curves, as arrays and as a figure. Maps are left out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from oneshade.errors import Error
from oneshade.physics.laws import TOLERANCE, directions
from oneshade.physics.probe import QUICK, Array, Probe
from oneshade.scene import Material, Shading, values
from oneshade.shading.binding import bind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DECADES = 3
_ROUGHNESSES = ("roughness", "roughness_u", "roughness_v", "specular_roughness")
_GAIN = "#d62728"
_COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#000000", "#8c564b", "#7f7f7f")


@dataclass(frozen=True)
class Curve:
    """Colours against one variable: `rgb` is (N, 3), with a row for each of `x`."""

    x: Array
    rgb: Array

    @property
    def gains(self) -> Array:
        """Where an albedo is above 1 by more than `check` allows."""
        return np.asarray(self.rgb.max(axis=1) > 1 + TOLERANCE)


@dataclass(frozen=True)
class Curves:
    """A model seen from `angle` degrees off its normal.

    `lobe` is f·cos against the light's angle in the plane of incidence, in degrees, with the mirror
    direction at `angle`. The albedos include what is transmitted. A material with no roughness has no
    `albedo_by_roughness`.
    """

    angle: float
    lobe: Curve
    albedo_by_roughness: Curve | None
    albedo_by_angle: Curve


def curves(
    material: Material,
    shading: Shading | str | None = None,
    angle: float = 60,
    backend: str | None = None,
    *,
    specialize: bool = True,
) -> Curves:
    """Measure a model. Without `specialize`, no change of a parameter compiles anything."""
    angle, mode = values.number("angle", angle, 0, 89.9), Shading.of(shading)

    def probe(*materials: Material) -> Probe:
        return Probe([bind(each, mode, specialize=specialize, maps=False) for each in materials], backend)

    # Close to the mirror direction the points crowd, for the sake of narrow lobes.
    offsets = np.geomspace(0.02, 10, 40)
    light = np.unique(
        np.r_[np.linspace(-89.9, 89.9, 360), angle - offsets, angle, angle + offsets].clip(-89.9, 89.9)
    )
    lobe = probe(material).at(_in_plane(np.array([-angle])), _in_plane(light)).reflected[0, :, 0]

    views = np.r_[np.arange(0, 80, 4), np.arange(80, 90)]
    by_angle = np.add(*probe(material).albedo(_in_plane(-views), QUICK))[0]

    by_roughness, roughness = None, np.linspace(0, 1, 26)
    if names := [name for name in _ROUGHNESSES if name in material.model.parameters]:
        low, high = (getattr(material.model.parameters[names[0]], end) for end in ("low", "high"))
        roughness = np.unique(roughness.clip(low, high))
        rough = probe(*(material.copy(**dict.fromkeys(names, value)) for value in roughness))
        by_roughness = Curve(roughness, np.add(*rough.albedo(_in_plane(np.array([-angle])), QUICK))[:, 0])
    return Curves(angle, Curve(light, lobe), by_roughness, Curve(views, by_angle))


def figure(models: Mapping[str, Curves], size: tuple[float, float] = (13, 4.4)) -> Figure:
    """A matplotlib figure of each model's brightest channel, labelled by the keys. It needs no pyplot."""
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise Error("Plots need matplotlib. Run: pip install 'oneshade[plot]'") from error
    if not models:
        raise Error("There is nothing to plot. Give at least one model.")

    sheet = Figure(figsize=size, layout="constrained")
    shape = (1, 3) if size[0] > size[1] else (3, 1)
    polar: Any = sheet.add_subplot(*shape, 1, projection="polar")
    rough, slanted = (sheet.add_subplot(*shape, index) for index in (2, 3))
    angle = next(iter(models.values())).angle
    peaks = [np.nan_to_num(each.lobe.rgb, posinf=0).max() for each in models.values()]
    top = np.log10(max(*peaks, 0.1)) + 0.2
    floor = min(int(top) - _DECADES, -2)

    lines = []
    for index, each in enumerate(models.values()):
        style: dict[str, Any] = {
            "color": _COLORS[index % len(_COLORS)],
            "linestyle": ("-", "--", "-.", ":")[index % 4],
        }
        radius = np.log10(each.lobe.rgb.max(axis=1).clip(10.0**floor))
        lines += polar.plot(np.radians(each.lobe.x), radius, **style)
        for axes, curve in ((rough, each.albedo_by_roughness), (slanted, each.albedo_by_angle)):
            if curve:
                brightest = curve.rgb.max(axis=1)
                axes.plot(curve.x, brightest, **style)
                axes.plot(curve.x[curve.gains], brightest[curve.gains], "x", color=_GAIN, markersize=5)

    polar.set(theta_zero_location="N", theta_direction=-1, thetamin=-90, thetamax=90, rlim=(floor, top))
    decades = range(floor + 1, int(np.floor(top)) + 1, 1 + (int(top) - floor) // 6)
    polar.set_rticks(decades, [f"$10^{{{decade}}}$" for decade in decades], fontsize=8)
    polar.annotate(
        "eye", (np.radians(-angle), floor), (np.radians(-angle), top - 0.3), arrowprops={"arrowstyle": "->"}
    )
    polar.set_title(f"f·cos, seen from {angle:g}°")
    rough.set(title=f"Albedo, seen from {angle:g}°", xlabel="roughness", xlim=(0, 1))
    slanted.set(title="Albedo by view angle", xlabel="degrees from the normal", xlim=(0, 90))
    ceiling = max(1.15, rough.get_ylim()[1], slanted.get_ylim()[1])
    for axes in (rough, slanted):
        axes.set_ylim(0, ceiling)
        axes.grid(alpha=0.3)
        axes.axhspan(1, ceiling, color=_GAIN, alpha=0.07, linewidth=0)
        axes.text(0.02, 0.98, "creates energy", color=_GAIN, va="top", transform=axes.transAxes)
    legend = sheet.legend(lines, list(models), loc="outside lower center", ncols=2 if shape[1] > 1 else 1)
    for label in legend.get_texts():
        label.set_parse_math(False)
    return sheet


def _in_plane(degrees: Array) -> Array:
    return directions(np.cos(np.radians(degrees)), np.where(degrees > 0, 180, 0))
