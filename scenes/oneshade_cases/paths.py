"""The path tracer's cases. They are few and plain, because its shaders are slow to compile."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import oneshade as osh
from oneshade.conformance import Measure, Pair, variation
from oneshade_cases.listing import Cases

_BLOCK = 6
# A rounding error can send a path another way, so a few pixels differ by a whole sample.
_MOST_BIAS, _MOST_IN_A_BLOCK, _MOST_DIVERGED = 0.003, 0.03, 0.1

cases = Cases()


def statistically(pair: Pair) -> Iterator[Measure]:
    """Every target draws the same numbers, so even the noise must be mostly the same."""
    expected, actual = (each["radiance"].astype(float) for each in (pair.expected, pair.actual))
    level = expected.mean()
    yield Measure("bias", actual.mean() / level - 1, _MOST_BIAS, "in mean radiance")
    worst = np.abs(_block_means(actual - expected)).max() / level
    yield Measure("blocks", worst, _MOST_IN_A_BLOCK, f"of the mean, in the worst {_BLOCK}x{_BLOCK} pixels")
    diverged = (np.abs(actual - expected).max(-1) > 0.005 * level)[pair.regions.covered].mean()
    yield Measure("samples", diverged, _MOST_DIVERGED, "of pixels differ by over 0.5% of the mean")


def _block_means(image: NDArray[Any]) -> NDArray[Any]:
    rows, columns = (np.arange(0, side, _BLOCK) for side in image.shape[:2])
    return np.asarray(np.add.reduceat(np.add.reduceat(image, rows), columns, axis=1) / _BLOCK**2)


@cases.add("path_tracing", covers=("pipeline/path", "pass/denoise"), compare=statistically)
def still_life() -> list[osh.Scene]:
    """Light between a ring and its floor, as traced and then denoised."""
    scene = _ring_on_a_floor((0.8, 0.3, 0.1), (0.5, 0.6, 0.7))
    scene.environment = osh.Environment.studio()
    scene.lights.append(osh.PointLight((2, 3, 1), (0.4, 0.6, 1), 10))
    return [scene, variation(scene, passes=["denoise"])]


@cases.add("path_soft_light", compare=statistically)
def soft_light() -> osh.Scene:
    """The same under a rectangle, with a ground around the floor."""
    scene = _ring_on_a_floor((0.8, 0.3, 0.1), (0.5, 0.6, 0.7))
    scene.environment = osh.Environment.studio(0.3)
    scene.lights.append(osh.RectLight((3, 3, 0), (-1, -1, 0), intensity=40))
    scene.options |= {"ground": True, "ground_height": -0.5, "background": "environment"}
    return scene


@cases.add("path_furnace", answer=lambda: {"radiance": 1.0}, tolerance=0.005, compare=statistically)
def furnace() -> osh.Scene:
    """The same, white in white light, where every bounce must keep its energy."""
    scene = _ring_on_a_floor((1, 1, 1), (1, 1, 1))
    scene.environment = osh.Environment.uniform(1)
    scene.options |= {"bounces": 1000, "background": "environment", "tonemap": "none", "exposure": 0.5}
    return scene


def _ring_on_a_floor(ring: tuple[float, float, float], floor: tuple[float, float, float]) -> osh.Scene:
    scene = osh.Scene(camera=osh.Camera.look_at((0, 3, 4), (0, 0.5, 0), yfov=35))
    ring_paint, floor_paint = (osh.Material(shading="lambert", base_color=color) for color in (ring, floor))
    scene.add(osh.Mesh.torus(segments=24), ring_paint, osh.transform((0, 1, 0), (15, 25, 0)))
    scene.add(osh.Mesh.plane(4), floor_paint)
    scene.options = {"pipeline": "path", "size": (60, 36), "samples": 16}
    return scene
