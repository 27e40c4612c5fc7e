"""What each light's maps should show, so that their texels fall where shadows can."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import Boxes
from oneshade.scene import Camera, Floats, Lens

_MARGIN = 1.04  # Room around a window for the filter: ten texels of the smallest map.
_WIDEST = 1.6  # The tangent beyond which a cube is better than one map.
_COARSEST = 2  # A texel that covers more pixels calls for finer windows, down to one pixel a texel.
_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_EVERYWHERE = np.array([[-np.inf, -np.inf], [np.inf, np.inf]])
# As `on_face` in shadows.slang.
_FACES = [np.roll(np.eye(3), axis + 1, 1) * [[sign], [1], [sign]] for axis in range(3) for sign in (1, -1)]


class Window(NamedTuple):
    """A square across a light's view: in metres for a directional light, or else in tangents."""

    x: float
    y: float
    half: float

    @classmethod
    def around(cls, low: Floats, high: Floats) -> "Window":
        x, y = ((low + high) / 2).tolist()
        return cls(x, y, _MARGIN * max(float((high - low).max()) / 2, 1e-12))


@dataclass(frozen=True, eq=False)
class View:
    """What a light sees. The rows of `axes` point right, down and along it. `drawn` picks among the boxes.

    None of those is nearer to `origin` than `nearest`, which for a `parallel` light is measured along it.
    """

    origin: Floats
    axes: Floats
    planes: tuple[float, float]
    window: Window
    parallel: bool
    cube: bool
    drawn: NDArray[np.bool_]
    nearest: float = 0.0

    @property
    def faces(self) -> int:
        return 6 if self.cube else 1

    def cameras(self, window: Window) -> list[Camera]:
        scale = 1 / window.half
        lens = Lens(scale, scale, -window.x * scale, window.y * scale, orthographic=self.parallel)
        poses = np.tile(np.eye(4), (self.faces, 1, 1))
        poses[:, :3, 3] = self.origin
        poses[:, :3, :3] = np.swapaxes(_FACES @ self.axes if self.cube else self.axes, -1, -2) * (1, -1, -1)
        return [Camera(pose, lens) for pose in poses]


def view_of(light: np.void, boxes: Boxes, ground: float) -> View:
    """The view that holds every shadow among `boxes` and on a `ground`, for one of `Lights.bounds`.

    With no ground, its height is infinite.
    """
    if light["distant"]:
        return _parallel(light["direction"], boxes, *_casters(boxes, -light["direction"], ground))
    toward = light["position"] - boxes.centres
    drawn, fitted = _casters(boxes, toward, ground)
    gaps = np.linalg.norm(np.maximum(abs(toward) - boxes.radii, 0), axis=1)
    reached = gaps < light["range"]
    view = _perspective(light, boxes, drawn & reached, fitted & reached)
    return replace(view, nearest=float(gaps[view.drawn].min(initial=view.planes[1])))


def _casters(
    boxes: Boxes, toward_light: Floats, ground: float
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The boxes to draw, and those to fit a map around.

    A floor or wall cannot shadow itself. It is drawn only if something reaches behind it, and fitted
    only if that is flat as well, since anything else is fitted for its own sake. Above a ground,
    it counts as any other shape.
    """
    tolerance = 1e-9 * boxes.radii.max(1, keepdims=True)
    thin = boxes.radii <= tolerance
    flat = thin.any(1) & (boxes.centres[:, 1] + boxes.radii[:, 1] <= ground + 1e3 * tolerance[:, 0])

    def hides(others: Boxes) -> NDArray[np.bool_]:
        low = (others.centres - others.radii).min(0, initial=np.inf)
        high = (others.centres + others.radii).max(0, initial=-np.inf)
        behind = np.where(toward_light > 0, boxes.centres - low, high - boxes.centres)
        found: NDArray[np.bool_] = ~flat | (thin & (behind > tolerance)).any(1)
        return found

    return hides(boxes), hides(boxes.take(flat))


def _parallel(direction: Floats, boxes: Boxes, drawn: NDArray[np.bool_], fitted: NDArray[np.bool_]) -> View:
    axes = _axes_along(direction)
    if not fitted.any():
        return View(np.zeros(3), axes, (0, 1), Window(0, 0, 1), True, False, fitted)
    centres, radii = boxes.centres @ axes.T, boxes.radii @ abs(axes.T)
    low, high = (centres - radii)[fitted].min(0), (centres + radii)[fitted].max(0)
    middle = (low + high) / 2
    window = Window.around((low - middle)[:2], (high - middle)[:2])
    depths, reach = centres[drawn, 2] - middle[2], radii[drawn, 2] + 0.1 * window.half
    planes = float((depths - reach).min()), float((depths + reach).max())
    return View(middle @ axes, axes, planes, window, True, False, drawn, planes[0])


def _perspective(light: np.void, boxes: Boxes, drawn: NDArray[np.bool_], fitted: NDArray[np.bool_]) -> View:
    origin = light["position"].copy()
    if not fitted.any():
        return View(origin, np.eye(3), (1, 2), Window(0, 0, 1), False, False, fitted)
    far = 2 * float(np.linalg.norm((abs(boxes.centres - origin) + boxes.radii)[drawn].max(0))) or 1.0
    planes = 1e-7 * far, far
    centres, radii = boxes.take(fitted)
    corners = ((centres - origin)[:, None] + radii[:, None] * _CORNERS).reshape(-1, 3)

    cone = math.tan(math.acos(light["cone"])) if light["cone"] > 0 else math.inf
    aim = light["direction"] if light["cone"] > -1 else np.array([0.0, 0, -1])
    middle = corners.min(0) + corners.max(0)
    axes = _axes_along(aim if cone <= _WIDEST or not middle.any() else middle)
    local = corners @ axes.T
    tangents = local[:, :2] / local[:, 2:] if (local[:, 2] > 0).all() else _EVERYWHERE
    if cone <= _WIDEST:
        tangents = tangents.clip(-cone, cone)
    if abs(tangents).max() > _WIDEST:
        return View(origin, _axes_along(aim), planes, Window(0, 0, _MARGIN), False, True, drawn)
    return View(origin, axes, planes, Window.around(tangents.min(0), tangents.max(0)), False, False, drawn)


def _axes_along(direction: Floats) -> Floats:
    return Camera.look_at((0, 0, 0), direction).pose[:3, :3].T * [[1], [-1], [-1]]


class Sight:
    """The part of a camera's frustum that has anything in it, from depth `near` to `far`."""

    def __init__(self, camera: Camera, size: tuple[int, int], boxes: Boxes) -> None:
        lens, (right, up, back, eye) = camera.lens, camera.pose[:3].T
        y = (_CORNERS[:4, 1:2] - lens.shift_y) / lens.scale_y
        x = (_CORNERS[:4, 2:] * size[0] / size[1] - lens.shift_x - lens.skew * y) / lens.scale_x
        across = x * right + y * up
        # The four edges are `starts + depth * steps`.
        self.starts = eye + across * lens.orthographic
        self.steps = across * (not lens.orthographic) - back
        self._pixel, self._parallel = pixel_size(camera, size), lens.orthographic

        # At each depth the edges span a box, which must overlap the other: `rates * depth <= room`.
        rates = np.concatenate([self.steps.min(0), -self.steps.max(0)])
        low, high = boxes.centres - boxes.radii, boxes.centres + boxes.radii
        room = np.hstack([high - self.starts.min(0), self.starts.max(0) - low])
        limits = room / np.where(rates == 0, 1e-30, rates)
        depths, reach = (eye - boxes.centres) @ back, boxes.radii @ abs(back)
        near = np.maximum(limits[:, rates < 0].max(1, initial=camera.near or 0), depths - reach)
        far = np.minimum(limits[:, rates >= 0].min(1, initial=camera.far or np.inf), depths + reach)
        seen = near <= far + 1e-9 * abs(far)
        self.near, self.far = (float(near[seen].min()), float(far[seen].max())) if seen.any() else (0.0, 0.0)

    @property
    def finest_pixel(self) -> float:
        """A camera inside a box, as in a room or over hills, is seldom close to the surface in it."""
        likely = max(min(self.far / 20, 1.0), self.far / 1000)
        return self._pixel * (1 if self._parallel else max(self.near, likely))


def pixel_size(camera: Camera, size: tuple[int, int]) -> float:
    """In metres, at a depth of one."""
    return 2 / (min(camera.lens.scale_x, camera.lens.scale_y) * size[1])


def finer_windows(view: View, sight: Sight, side: int, most: int) -> Iterator[Window]:
    """Cascades for a directional light, if its whole view is too coarse for what is near the camera.

    Sizes and places are rounded, so that a camera can move some way before one changes.
    """
    half, enough = view.window.half, sight.finest_pixel * side / 2
    if not 0 < _COARSEST * enough < half:
        return
    starts, steps = (sight.starts - view.origin) @ view.axes[:2].T, sight.steps @ view.axes[:2].T
    reaches = sight.near + (sight.far - sight.near) * 0.85 ** np.arange(64)
    ends, nearest = starts + reaches[:, None, None] * steps, starts + sight.near * steps
    low = np.minimum(ends.min(1), nearest.min(0)).clip(min=-half)
    high = np.maximum(ends.max(1), nearest.max(0)).clip(max=half)
    needed = 1.2 * (high - low).max(1) / 2  # With room to round the centre, and for the filter.
    for left in range(most, 0, -1):
        ratio = max((half / enough) ** (1 / left), 2.5)
        fitting = np.flatnonzero((needed <= half / ratio) & (high > low).all(1))
        if half <= enough or not len(fitting):
            return
        best = fitting[0]
        half = 2 ** (math.ceil(2 * math.log2(needed[best])) / 2)
        x, y = (np.round((low[best] + high[best]) * 2 / half) * half / 4).tolist()
        yield Window(x, y, half)
