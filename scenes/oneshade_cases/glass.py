"""Solid glass, thin films and leaves, against Fresnel, Beer, Airy and Lambert."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import oneshade as osh
from oneshade_cases.answers import SIDE, Answer, stripes, wall_points
from oneshade_cases.listing import Cases
from oneshade_cases.paths import statistically

TINT, IOR = np.array([0.3, 0.6, 0.9]), 1.5
LEFT, RIGHT = np.array([0.9, 0.5, 0.2]), np.array([0.2, 0.6, 0.9])
_FACE = 1 - ((IOR - 1) / (IOR + 1)) ** 2  # What one face passes, head-on.
_SIZE = 0.8  # The slab's thickness, and the ball's diameter.
_FILM_IOR = 2.0
_FILMS = (550 / 4 / _FILM_IOR, 550 / 2 / _FILM_IOR)
_LEAF = np.array([0.4, 0.8, 0.2])

cases = Cases()


def glass(**parameters: Any) -> osh.Material:
    return osh.Material(transmission=1, thickness=1, roughness=0, ior=IOR).copy(**parameters)


def slab_and_ball_answer() -> Answer:
    x, y = wall_points()[..., :1], wall_points()[..., 1:2]
    slab = (abs(x) > 0.1) & (abs(x) < 0.7) & (abs(y - 0.5) < 0.3)
    sine = np.hypot(x, y + 0.5) / (_SIZE / 2)
    ball = (abs(x) > 0.06) & (sine < 0.45)  # Here Fresnel's reflectance is still that head-on.
    way = _SIZE * np.where(ball, np.sqrt(1 - (np.minimum(sine, 1) / IOR) ** 2), 1)
    wall = np.where((x < 0) ^ ball, LEFT, RIGHT)
    return {"radiance": np.where(slab | ball, _FACE**2 * TINT**way * wall, np.nan)}


@cases.add("answer/glass", answer=slab_and_ball_answer, tolerance=0.015)
def slab_and_ball() -> osh.Scene:
    """A tinted slab absorbs, and a ball turns what is behind it round."""
    # The slab is above the ball, before a wall whose halves glow in two colours.
    scene = osh.Scene(
        camera=osh.Camera.orthographic((0, 0, 4), height=2), environment=osh.Environment.uniform(0)
    )
    for x, color in ((-1, LEFT), (1, RIGHT)):
        glow = osh.Material("unlit", base_color=color)
        scene.add(osh.Mesh.plane(2), glow, osh.transform((x, 0, 0), (90, 0, 0)))
    tinted = glass(attenuation_color=TINT, dispersion=0.1)
    scene.add(osh.Mesh.box(), tinted, osh.transform((0, 0.5, 1.5), scale=(1.5, 0.75, _SIZE)))
    scene.add(osh.Mesh.sphere(0.5), tinted, osh.transform((0, -0.5, 1.5), scale=_SIZE))
    scene.options = {"size": (SIDE, SIDE), "antialias": 1}
    return scene


def shadow_answer() -> Answer:
    x = wall_points()[..., :1]
    return {"radiance": np.where(abs(x) < 0.05, np.nan, np.where(x > 0, _FACE**2 * TINT**_SIZE, 1) / 2)}


@cases.add("answer/glass_shadow", answer=shadow_answer, tolerance=0.015)
def shadow() -> osh.Scene:
    """The slab's shadow has its colour."""
    # The slab is behind the camera, and covers the right half of a white wall.
    scene = stripes([osh.Material(shading="lambert")])
    scene.add(osh.Mesh.box(), glass(attenuation_color=TINT), osh.transform((1, 0, 3), scale=(2, 3, _SIZE)))
    scene.lights.append(osh.DirectionalLight((0, 0, -1), intensity=np.pi / 2, shadows=True))
    return scene


def films_answer() -> Answer:
    return {"radiance": np.repeat([airy(_FILM_IOR, IOR, each) for each in _FILMS], SIDE // 2, 0)[:, None]}


@cases.add("answer/film", answer=films_answer, tolerance=0.03)
def films() -> osh.Scene:
    """Films of a quarter and of half a wave, on black glass."""
    black = osh.Material(base_color=0, roughness=0, iridescence=1, iridescence_ior=_FILM_IOR)
    scene = stripes(black.copy(iridescence_thickness=thickness) for thickness in _FILMS)
    scene.environment = osh.Environment.uniform(1)
    return scene


def airy(film_ior: float, base_ior: float, thickness: float, cosine: float = 1) -> Any:
    """A film's reflectance in linear sRGB: Airy's sum at each nanometre, seen by the CIE 1931 observer."""
    nm = np.arange(380.0, 781)

    def lobe(middle: float, below: float, above: float) -> Any:
        return np.exp(-0.5 * ((nm - middle) / np.where(nm < middle, below, above)) ** 2)

    # Wyman, Sloan and Shirley 2013.
    observer = [
        1.056 * lobe(599.8, 37.9, 31) + 0.362 * lobe(442, 16, 26.7) - 0.065 * lobe(501.1, 20.4, 26.2),
        0.821 * lobe(568.8, 46.9, 40.5) + 0.286 * lobe(530.9, 16.3, 31.1),
        1.217 * lobe(437, 11.8, 36) + 0.681 * lobe(459, 26, 13.8),
    ]
    from_xyz: ArrayLike = [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.204, 1.057]]
    response = np.dot(from_xyz, observer)
    iors = np.array([1, film_ior, base_ior])
    cosines = np.sqrt(1 - (1 - cosine**2) / iors**2)
    delay = np.exp(4j * np.pi * film_ior * thickness * cosines[1] / nm)
    spectrum = np.zeros_like(nm)
    for admittance in (iors * cosines, iors / cosines):
        top, bottom = -np.diff(admittance) / (admittance[:-1] + admittance[1:])
        spectrum += abs((top + bottom * delay) / (1 + top * bottom * delay)) ** 2 / 2
    return response @ spectrum / response.sum(1)


def leaf_answer() -> Answer:
    return {"radiance": np.full((SIDE, SIDE, 3), 0.5 * _LEAF * (2 * 0.8 / np.pi + 0.2) + 0.5 * 0.2)}


@cases.add("answer/leaf", answer=leaf_answer)
def leaf() -> osh.Scene:
    """Diffuse light from behind."""
    scene = stripes([osh.Material(specular=0, diffuse_transmission=0.5, diffuse_transmission_color=_LEAF)])
    scene.environment = osh.Environment.uniform(0.2)
    scene.lights.append(osh.DirectionalLight((0.6, 0, 0.8), intensity=2))
    return scene


@cases.add("path_glass", answer=lambda: {"radiance": 1.0}, tolerance=0.01, compare=statistically)
def furnace() -> osh.Scene:
    """A ball of frosted glass vanishes in white light."""
    scene = osh.Scene(
        camera=osh.Camera.orthographic((0, 0, 3), height=2), environment=osh.Environment.uniform(1)
    )
    scene.add(osh.Mesh.sphere(0.9, segments=16), glass(roughness=0.6))
    scene.options = {"pipeline": "path", "size": (24, 24), "samples": 4, "bounces": 1000}
    scene.options |= {"background": "environment", "tonemap": "none", "exposure": 0.5}
    return scene
