"""Cases with closed forms, which catch a mistake that every backend shares."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import oneshade as osh
from oneshade.color import from_srgb, to_srgb
from oneshade.conformance import chart
from oneshade_cases.listing import Cases

Answer = Mapping[str, ArrayLike]

SIDE = 64
PAINT, GOLD = np.array([0.8, 0.5, 0.2]), np.array([1.0, 0.77, 0.34])
_FINISH: dict[str, Any] = {"roughness": 0.25, "metallic": 0.75}
_GEOMETRY = ("depth", "normal", "albedo", "object_id", "velocity", *_FINISH)
_LAMP = np.array([0.2, 0.3, 1.0])
_ROUGHNESSES = (0.2, 0.35, 0.6, 1.0)

cases = Cases()


def lights_answer() -> Answer:
    l, distance = _toward((-0.5, 0.5, 0.6))
    point = 0.8 * np.array([1, 0.5, 0.25]) * l[..., 2:] / distance**2 * np.maximum(1 - (distance / 2) ** 4, 0)
    l, distance = _toward((0.4, -0.3, 1))
    inner, outer = np.cos(np.radians([15, 35]))
    cone = np.clip((l[..., 2:] - outer) / (inner - outer), 0, 1) ** 2
    spot = 2 * np.array([0.25, 0.5, 1]) * l[..., 2:] / distance**2 * cone
    sky_and_ground = np.pi * np.array([0.15, 0.125, 0.15])  # A wall sees half of each.
    return {"radiance": PAINT / np.pi * (point + spot + 0.5 * 0.8 + sky_and_ground)}


@cases.add(
    "answer/lights",
    covers=("light/point", "light/spot", "light/directional", "light/hemisphere"),
    answer=lights_answer,
)
def lights() -> osh.Scene:
    """Lambert's law under each kind of light."""
    scene = stripes([osh.Material(shading="lambert", base_color=PAINT)])
    scene.lights += [
        osh.PointLight((-0.5, 0.5, 0.6), (1, 0.5, 0.25), 0.8, range=2),
        osh.SpotLight((0.4, -0.3, 1), (0, 0, -1), (0.25, 0.5, 1), 2, inner_angle=15, outer_angle=35),
        osh.DirectionalLight((0.6, 0, -0.8), intensity=0.5),
        osh.HemisphereLight(sky=(0.2, 0.2, 0.3), ground=(0.1, 0.05, 0)),
    ]
    return scene


def ggx_answer() -> Answer:
    def highlight(lamp: ArrayLike, roughness: Any) -> Any:
        l, distance = _toward(lamp)
        mu, half, alpha2 = l[..., 2:], _half_cosine(l), roughness**4
        d = alpha2 / (np.pi * (half**2 * (alpha2 - 1) + 1) ** 2)
        v = 0.5 / (mu + np.sqrt(alpha2 * (1 - mu**2) + mu**2))  # Seen head-on.
        return d * v * (GOLD + (1 - GOLD) * (1 - half) ** 5) * mu / distance**2

    return {"radiance": np.hstack([highlight(_LAMP, _by_row(_ROUGHNESSES)), highlight((0, 0, 100), 0.045)])}


@cases.add("answer/ggx", covers=("trap/ggx_precision",), answer=ggx_answer)
def ggx() -> list[osh.Scene]:
    """Gold's highlight, then the narrowest one from close up."""
    gold = osh.Material(shading="cook_torrance:multiscatter=none", base_color=GOLD, metallic=1)
    wide = stripes(gold.copy(roughness=roughness) for roughness in _ROUGHNESSES)
    narrow = stripes([gold.copy(roughness=0.045)])
    wide.lights.append(osh.PointLight(tuple(_LAMP)))
    narrow.lights.append(osh.PointLight((0, 0, 100)))
    return [wide, narrow]


def blinn_phong_answer() -> Answer:
    (l, distance), n = _toward(_LAMP), _by_row((128, 2048, 32, 4))
    lobe = (n + 2) * (n + 4) / (8 * np.pi * (2 ** (-n / 2) + n)) * _half_cosine(l) ** n
    return {"radiance": (0.7 * PAINT / np.pi + 0.3 * lobe) * l[..., 2:] / distance**2}


@cases.add("answer/blinn_phong", covers=("trap/pow_precision",), answer=blinn_phong_answer)
def blinn_phong() -> osh.Scene:
    """A normalised Blinn-Phong highlight, up to an exponent of 2048."""
    plastic = osh.Material("blinn_phong", base_color=PAINT, specular=0.3)
    scene = stripes(plastic.copy(shininess=shininess) for shininess in (128, 2048, 32, 4))
    scene.lights.append(osh.PointLight(tuple(_LAMP)))
    return scene


@cases.add("answer/furnace", answer=lambda: {"radiance": 1.0}, tolerance=0.005)
def furnace() -> osh.Scene:
    """White paint and metal vanish in white light."""
    materials = [osh.Material(metallic=m, roughness=r) for m in (0, 1) for r in np.linspace(0, 1, 6)]
    scene = chart(materials, background="environment", exposure=0.5)
    scene.environment, scene.lights = osh.Environment.uniform(1), []
    return scene


def display_answer() -> Answer:
    linear, half = from_srgb(_ramps() / 255), SIDE // 2
    linear[half:, half:] = 0.75 * linear[half:, half:] + (0, 0, 0.25)
    return {"color": 255 * np.dstack([to_srgb(linear), np.ones((SIDE, SIDE))])}


@cases.add("answer/display", covers=("output/color", "tonemap/none"), answer=display_answer)
def display() -> osh.Scene:
    """An sRGB image stays upright and unchanged, and blends in linear light."""
    scene = stripes([osh.Material("unlit", base_color_map=_ramps())], tonemap="none")
    veil = osh.Material("unlit", base_color=(0, 0, 1), opacity=0.25)
    scene.add(osh.Mesh.plane(1), veil, osh.transform((0.5, -0.5, 0.1), (90, 0, 0)))
    return scene


def geometry_answer() -> Answer:
    depth = np.sqrt(2) / (1 - wall_points()[..., 1] / 2)
    return {
        "depth": depth,
        "normal": [[[0, 1, 0]]],
        "albedo": [[PAINT]],
        "object_id": 1,
        "velocity": 0,
        **_FINISH,
    }


@cases.add("answer/geometry", covers=tuple(f"output/{name}" for name in _GEOMETRY), answer=geometry_answer)
def geometry() -> osh.Scene:
    """A floor in perspective."""
    yfov = 53.13010235  # tan(yfov / 2) = 1/2.
    scene = osh.Scene(camera=osh.Camera.look_at((0, 1, 0), (0, 0, -1), yfov=yfov))
    scene.add(osh.Mesh.plane(8), osh.Material(shading="lambert", base_color=PAINT, **_FINISH))
    scene.options = {"size": (SIDE, SIDE), "outputs": _GEOMETRY}
    return scene


def shadow_answer() -> Answer:
    shaded = np.abs(wall_points()[..., :2] - (-0.5 + 0.6 / 0.8, 0.25)).max(axis=-1, keepdims=True) < 0.25
    return {"radiance": PAINT / np.pi * 3 * 0.8 * ~shaded}


@cases.add("answer/shadow", answer=shadow_answer)
def shadow() -> osh.Scene:
    """A card's shadow falls where it should."""
    matte = osh.Material(shading="lambert", base_color=PAINT)
    scene = stripes([matte])
    scene.add(osh.Mesh.plane(0.5), matte, osh.transform((-0.5, 0.25, 1), (90, 0, 0)))
    scene.lights.append(osh.DirectionalLight((0.6, 0, -0.8), intensity=3, shadows=True))
    return scene


def stripes(materials: Iterable[osh.Material], **options: Any) -> osh.Scene:
    """A wall of 2 m by 2 m that fills the picture, with each material below the last."""
    scene, rows = osh.Scene(camera=osh.Camera.orthographic((0, 0, 2), height=2)), list(materials)
    height = 2 / len(rows)
    for index, material in enumerate(rows):
        scene.add(
            osh.Mesh.plane((2, height)),
            material,
            osh.transform((0, 1 - (index + 0.5) * height, 0), (90, 0, 0)),
        )
    scene.options = {"size": (SIDE, SIDE), "antialias": 1} | options
    return scene


def wall_points() -> Any:
    row, column = (np.indices((SIDE, SIDE)) + 0.5) * 2 / SIDE
    return np.dstack([column - 1, 1 - row, np.zeros_like(row)])


def _toward(lamp: ArrayLike) -> tuple[Any, Any]:
    """From each pixel's point of the wall: the direction and the distance."""
    offset = np.asarray(lamp) - wall_points()
    distance = np.linalg.norm(offset, axis=-1, keepdims=True)
    return offset / distance, distance


def _half_cosine(l: Any) -> Any:
    return np.sqrt((1 + l[..., 2:]) / 2)


def _by_row(values: ArrayLike) -> Any:
    return np.repeat(np.asarray(values, float), SIDE // np.size(values))[:, None, None]


def _ramps() -> Any:
    row, column = np.indices((SIDE, SIDE)) * 255 // (SIDE - 1)
    return np.dstack([column, row, 255 - row // 2]).astype(np.uint8)
