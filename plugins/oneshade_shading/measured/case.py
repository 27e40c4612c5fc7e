"""A conformance case, which needs no third-party file."""

import numpy as np

from oneshade.conformance import chart, without_environment
from oneshade.scene import Material, Scene
from oneshade_shading.measured import merl, rgl


def scenes() -> list[Scene]:
    materials = [Material("measured"), _half_difference(), _adaptive([0]), _adaptive([-np.pi, -2, -1, 0])]
    return [without_environment(chart(materials, specialize=False))]


def _half_difference() -> Material:
    half, difference, _ = np.indices((16, 8, 8))[..., None] / 8
    return merl.material(np.array([0.2, 0.05, 0.02]) + (1 + difference) * np.exp(-8 * half**2))


def _adaptive(azimuths: list[float]) -> Material:
    """A highlight whose colour changes with the view, in RGL's layout."""
    elevations, root = np.linspace(0, np.pi / 2, 4), np.linspace(0, 1, 16)
    ndf = np.tile(0.2 + 4 * np.exp(-12 * root**2), (8, 1))
    views = len(azimuths), len(elevations)
    turn, tilt, channel, y, x = np.indices((*views, 3, 8, 8))
    rgb = (
        (0.5 + 0.3 * np.sin(turn % 3 + tilt + 2 * channel))
        * (1 - x / 10)
        * (1 + 0.2 * np.cos(y * np.pi / 3.5))
    )
    return rgl.material(
        {
            "phi_i": np.array(azimuths),
            "theta_i": elevations,
            "vndf": np.tile(ndf * root**3, (*views, 1, 1)),
            "luminance": rgb.mean(2),
            "rgb": rgb,
            "ndf": ndf,
            "sigma": np.tile(1 - root**4 / 2, (2, 1)),
            "jacobian": np.ones(1),
        }
    )
