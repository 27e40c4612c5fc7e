"""A model as the rasteriser lights it from an environment, beside the integral of its `eval`."""

import functools
from collections.abc import Sequence

import numpy as np

from oneshade.physics.probe import Array, Grid, Probe
from oneshade.physics.sweep import SweepPoint
from oneshade.render import Renderer
from oneshade.scene import Camera, Environment, Image, Mesh, Scene, transform

# The sky is three broad glows, too soft to count as key lights, which would hide what lobes get wrong.
_GLOWS = np.array([(0.6, 0.8, 0), (-0.8, 0, 0.6), (0.36, -0.48, -0.8)], np.float32)
_SHARPNESS = 6
_SKY_SIZE = (128, 64)
_SPINS = 4  # Each view is seen at so many turns about the line of sight.
_GRID = Grid(256, 32, 1)


def drawn_and_integrated(points: Sequence[SweepPoint], probe: Probe, views: Array) -> tuple[Array, Array]:
    """The radiance that each point reflects toward each view, at a few turns: (points, views, turns, 3)."""
    frames = _frames(views)
    cells = probe.integrate(views, _GRID)
    skies = [_sky(cells.direction @ each.transpose(0, 2, 1)) for each in frames.swapaxes(0, 1)]
    integrated = np.stack(skies, 2) @ np.nan_to_num(cells.reflected)
    return _drawn(points, frames.reshape(-1, 3, 3), probe.backend).reshape(integrated.shape), integrated


def _sky(toward: Array) -> Array:
    return np.asarray(np.exp(_SHARPNESS * (toward @ _GLOWS.T - 1)).sum(-1))


@functools.cache
def _sky_image() -> Image:
    width, height = _SKY_SIZE
    polar = (np.arange(height)[:, None] + 0.5) * np.pi / height
    azimuth = (np.arange(width) + 0.5) * 2 * np.pi / width - np.pi
    axes = np.sin(polar) * np.cos(azimuth), np.cos(polar), np.sin(polar) * np.sin(azimuth)
    radiance = _sky(np.stack(np.broadcast_arrays(*axes), -1))
    return Image(np.repeat(radiance[..., None], 3, -1).astype(np.float32))


def _frames(views: Array) -> Array:
    """Rotations that take each view to +z, as (views, turns, 3, 3). Their columns are a surface's axes."""
    across = np.cross((0, 1, 0), views).astype(float)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    angles = np.arange(_SPINS)[:, None, None] * 2 * np.pi / _SPINS
    right = np.cos(angles) * across + np.sin(angles) * np.cross(views, across)
    rows = np.broadcast_arrays(right, np.cross(views, right), views)
    return np.stack(rows, 2).swapaxes(0, 1).astype(np.float32)


def _drawn(points: Sequence[SweepPoint], frames: Array, backend: str | None) -> Array:
    """A picture with a row for each point, and a pixel for each frame, less what the surface emits."""
    width, height = len(frames), len(points)
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    strip = Mesh(
        (corners + np.arange(width)[:, None, None] * np.array([1, 0, 0])).reshape(-1, 3),
        (4 * np.arange(width)[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3),
        normals=frames[:, :, 2].repeat(4, 0),
        tangents=np.c_[frames[:, :, 0], np.ones(width)].repeat(4, 0),
    )
    environment = Environment(_sky_image())
    scene = Scene(camera=Camera.orthographic((0, 0, 1), height=height), environment=environment)
    for row, point in enumerate(points):
        scene.add(strip, point.drawable(), transform((-width / 2, height / 2 - row - 1, 0)))
    with Renderer(backend, size=(width, height), antialias=1, outputs=("radiance",)) as renderer:
        lit = renderer.render(scene).radiance
        environment.intensity = 0
        return np.asarray(lit - renderer.render(scene).radiance)
