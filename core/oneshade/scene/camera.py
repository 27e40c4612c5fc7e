"""Where a picture is taken from, and through what lens."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from oneshade.errors import Error
from oneshade.scene.values import (
    Floats,
    ReadOnlyArrays,
    Vec3,
    direction,
    frozen,
    number,
    positive,
    read_only,
    vector,
)

Size = tuple[int, int]

# OpenCV looks along +z with +y down; glTF looks along -z with +y up.
_FLIP_YZ = np.diag([1.0, -1.0, -1.0, 1.0])

# A framed subject leaves this much room around it.
_MARGIN = 1.12
# float64 tells two points apart, with digits to spare, at this share of their distance from the origin.
_RESOLUTION = 1e-12
_USUAL_ELEVATIONS = 15, 45  # The second looks down on flat things.
_AXES = np.vstack([np.eye(3), -np.eye(3)])


@runtime_checkable
class Subject(Protocol):
    """What a camera can frame."""

    def reach(self, direction: Floats) -> float:
        """The greatest dot product of any of its points with `direction`."""


class Lens(NamedTuple):
    """Maps (x, y) in the camera's frame to the picture, in half heights from its centre, y up.

    In perspective, x and y are first divided by the depth.
    """

    scale_x: float
    scale_y: float
    shift_x: float = 0.0
    shift_y: float = 0.0
    skew: float = 0.0
    orthographic: bool = False


class Framing(NamedTuple):
    """How a camera frames a box: the arguments of `Camera.framing`, and how it has been `moved` since."""

    bounds: Floats
    angles: dict[str, Any]
    placement: Floats


@read_only("Make another, as with osh.Camera.look_at.")
@dataclass(frozen=True, eq=False)
class Camera(ReadOnlyArrays):
    """A pose and a lens. Make one with a class method; it is never edited.

    `pose` is the rigid camera-to-world matrix; the camera looks along its -z, with +y up. A wider
    picture shows more at the sides. Clip planes that are None fit the scene. A camera that `frames` a
    box stands wherever that fills the picture, whatever its size.
    """

    pose: Floats
    lens: Lens
    near: float | None = None
    far: float | None = None
    frames: Framing | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.near is not None:
            number("near", self.near) if self.lens.orthographic else positive("near", self.near)
        if self.far is not None and number("far", self.far) <= (self.near or 0):
            raise Error(f"far ({self.far}) must be beyond near ({self.near or 0}).")

    @classmethod
    def look_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike = (0, 0, 0),
        up: ArrayLike = (0, 1, 0),
        *,
        yfov: float = 45,
        near: float | None = None,
        far: float | None = None,
    ) -> "Camera":
        """A perspective camera. `yfov` is the picture's height in degrees."""
        return cls(_aim(eye, target, up), _perspective(yfov), near, far)

    @classmethod
    def orthographic(
        cls,
        eye: ArrayLike,
        target: ArrayLike = (0, 0, 0),
        up: ArrayLike = (0, 1, 0),
        *,
        height: float = 2,
        near: float | None = None,
        far: float | None = None,
    ) -> "Camera":
        """A parallel projection. `height` is the picture's, in metres."""
        scale = 2 / positive("height", height)
        return cls(_aim(eye, target, up), Lens(scale, scale, orthographic=True), near, far)

    @classmethod
    def from_opencv(
        cls,
        K: ArrayLike,
        world_to_camera: ArrayLike,
        size: Size,
        *,
        near: float | None = None,
        far: float | None = None,
    ) -> "Camera":
        """From OpenCV's intrinsics for a picture of `size`, where pixel centres are whole numbers."""
        (fx, skew, cx), (_, fy, cy), _ = frozen("K", K, float, (3, 3)).tolist()
        extrinsics = np.eye(4)
        extrinsics[:3] = frozen("world_to_camera", world_to_camera, float, (4, 4), (3, 4))[:3]
        rotation = extrinsics[:3, :3]
        if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3) or np.linalg.det(rotation) < 0:
            raise Error("world_to_camera must be a rotation and a translation, with no scale or mirroring.")
        width, height = vector("size", size, 2, 1)
        half = height / 2
        scale = positive("fx", fx) / half, positive("fy", fy) / half
        lens = Lens(*scale, (cx + 0.5 - width / 2) / half, (half - cy - 0.5) / half, -skew / half)
        return cls(frozen("pose", np.linalg.inv(extrinsics) @ _FLIP_YZ, float, (4, 4)), lens, near, far)

    @classmethod
    def framing(
        cls,
        subject: "Subject | ArrayLike",
        size: Size = (1, 1),
        *,
        azimuth: float = 20,
        elevation: float | None = None,
        yfov: float = 35,
    ) -> "Camera":
        """Fill a picture of `size` with a scene, or with a box given as its lowest and highest corner.

        It is seen from `azimuth` degrees to the right of +z and `elevation` degrees above.
        """
        lens = _perspective(yfov)
        slopes = np.array([size[0] / size[1], 1]) / (_MARGIN * lens.scale_y)
        elevations = _USUAL_ELEVATIONS if elevation is None else (elevation,)
        views = [_view(azimuth, each, slopes) for each in elevations]
        reach = _reach_of(subject, np.vstack([_AXES, *(directions for _, directions in views)]))
        high, low = np.reshape([reach(axis) for axis in _AXES], (2, 3)) * [[1], [-1]]
        extent = high - low
        is_flat = extent[1] < 0.2 * min(extent[0], extent[2])
        pose, directions = views[-1 if is_flat else 0]
        reaches, eye, distances = np.array([reach(each) for each in directions]), np.zeros(3), []
        for axis, slope, (one, other) in zip(pose[:3, :2].T, slopes, reaches[:4].reshape(2, 2), strict=True):
            # Slide two opposite sides of the view in until each touches, and stand where they meet.
            eye += axis * (one - other) / 2
            distances.append((one + other) / (2 * slope))
        clearance = max(0.05 * math.hypot(*extent) or 1.0, _RESOLUTION * abs(high).max())
        pose[:3, 3] = eye + pose[:3, 2] * max(*distances, reaches[4] + clearance)
        return cls(frozen("pose", pose, float, (4, 4)), lens)

    @classmethod
    def framing_any_size(cls, bounds: ArrayLike, size: Size = (1, 1), **angles: Any) -> "Camera":
        """As `framing` for a box, but it frames the box anew when it is rendered at another size."""
        box = frozen("bounds", bounds, float, (2, 3))
        return cls.framing(box, size, **angles)._with_frames(Framing(box, angles, np.eye(4)))

    def for_size(self, size: Size) -> "Camera":
        """The camera that takes a picture of `size`: this one, unless it `frames` a box."""
        if self.frames is None:
            return self
        bounds, angles, placement = self.frames
        return Camera.framing(bounds, size, **angles).moved(placement)

    def moved(self, matrix: Floats) -> "Camera":
        """A camera that sees a model under `matrix` as this one saw it before."""
        scale = float(abs(np.linalg.det(matrix[:3, :3]))) ** (1 / 3)
        if not scale or np.array_equal(matrix, np.eye(4)):
            return self
        _, up, back, eye = (matrix @ self.pose)[:3].T
        pose, lens = _aim((0, 0, 0), -back, up).copy(), self.lens
        pose[:3, 3] = eye
        if lens.orthographic:
            lens = lens._replace(scale_x=lens.scale_x / scale, scale_y=lens.scale_y / scale)
        near, far = (each and each * scale for each in (self.near, self.far))
        frames = self.frames and self.frames._replace(placement=matrix @ self.frames.placement)
        return Camera(frozen("pose", pose, float, (4, 4)), lens, near, far)._with_frames(frames)

    def _with_frames(self, frames: Framing | None) -> "Camera":
        # Not an argument, so that a copy with another pose or lens is a camera that stays as it is put.
        self.__dict__["frames"] = frames
        return self

    @property
    def position(self) -> Vec3:
        x, y, z = self.pose[:3, 3].tolist()
        return x, y, z

    @property
    def yfov(self) -> float:
        """The vertical field of view in degrees; 0 for a parallel projection."""
        return 0.0 if self.lens.orthographic else math.degrees(2 * math.atan(1 / self.lens.scale_y))

    def to_opencv(self, size: Size) -> tuple[Floats, Floats]:
        """The 3x3 intrinsics and 4x4 world-to-camera matrix for a picture of `size`."""
        if self.lens.orthographic:
            raise Error("An orthographic camera has no OpenCV intrinsics.")
        width, height = vector("size", size, 2, 1)
        lens, half = self.lens, height / 2
        K = [
            [lens.scale_x * half, -lens.skew * half, (width - 1) / 2 + lens.shift_x * half],
            [0, lens.scale_y * half, (height - 1) / 2 - lens.shift_y * half],
            [0, 0, 1],
        ]
        return np.array(K), _FLIP_YZ @ np.linalg.inv(self.pose)


def _view(azimuth: float, elevation: float, slopes: Floats) -> tuple[Floats, Floats]:
    """A pose that looks at the origin, and the directions out of its picture's four sides and its back."""
    turn, tilt = math.radians(number("azimuth", azimuth)), math.radians(number("elevation", elevation))
    back = np.array([math.sin(turn) * math.cos(tilt), math.sin(tilt), math.cos(turn) * math.cos(tilt)])
    pose = _aim(back, (0, 0, 0), (0, 1, 0)).copy()
    sides = [side * pose[:3, i] + slopes[i] * back for i in range(2) for side in (1, -1)]
    return pose, np.array([*sides, back])


def _reach_of(subject: Subject | ArrayLike, directions: Floats) -> Callable[[Floats], float]:
    """The `reach` of a subject or a box in any of these directions. A clip is posed once for them all."""
    if not isinstance(subject, Subject):
        bounds = frozen("bounds", subject, float, (2, 3))
        return lambda direction: float((bounds * direction).max(0).sum())
    if not hasattr(subject, "reaches"):
        return subject.reach
    known = dict(zip(map(tuple, directions), subject.reaches(directions), strict=True))
    return lambda direction: known[tuple(direction)]


def _perspective(yfov: float) -> Lens:
    scale = 1 / math.tan(math.radians(number("yfov", yfov, 1e-4, 179)) / 2)
    return Lens(scale, scale)


def _aim(eye: Any, target: Any, up: Any) -> Floats:
    # In plain floats: this runs every frame, and NumPy is ten times slower on three numbers.
    eye, target = (
        vector(n, v.tolist() if hasattr(v, "tolist") else v) for n, v in (("eye", eye), ("target", target))
    )
    back = direction("The line from eye to target", [a - b for a, b in zip(eye, target, strict=True)])
    right = _cross(direction("up", up), back)
    if math.hypot(*right) < 1e-9:  # Looking straight along `up`, where any roll is as good.
        right = _cross((0, 0, -back[1]) if abs(back[1]) > 0.5 else (0, 1, 0), back)
    right = direction("up", right)
    pose = np.array([*zip(right, _cross(back, right), back, eye, strict=True), (0, 0, 0, 1)])
    pose.flags.writeable = False
    return pose


def _cross(a: Vec3, b: Vec3) -> Vec3:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
