"""The largest triangles, which rays test directly. panels.slang says why."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import Specialization, constants
from oneshade_path.bvh import Boxes, Records, area, bvh_constant

Points = NDArray[np.float64]

_MOST = 24
_LEAST_FACES = 3  # Fewer are tested sooner one by one than as a box.
# Testing a panel costs about this share of a visit to the hierarchy.
_WORTHWHILE = 1 / 32
# Each grows by this share, so that rounding opens no crack between neighbours.
_OVERLAP = 2e-6
# Corners count as equal within this share of their coordinates, which is well below a ray's lift.
_ROUNDING = 5e-7


class Panels(NamedTuple):
    """What panels.slang needs. The hierarchy's first records must be copies of the `triangles`."""

    triangles: list[int]
    specialization: Specialization
    values: dict[str, Any]


class _Face(NamedTuple):
    """A triangle, or two that make a parallelogram by sharing the second and third `corners`."""

    triangles: tuple[int, ...]
    corners: Points
    one_sided: bool


class _Shape(NamedTuple):
    """A `Box` or a `Panel`: the triangles that its records copy, and the fields of its struct."""

    triangles: list[int]
    fields: dict[str, Any]


def find(records: Records, boxes: Boxes) -> Panels:
    """Choose the panels and boxes among `records`, which are of any kind and make up the whole scene."""
    tags = records[:, 2, 3]
    triangle, cut_out, no_back = map(bvh_constant, ("TRIANGLE", "CUT_OUT", "NO_BACK"))
    eligible = tags & (triangle | cut_out | no_back) == triangle
    faces, found = _faces(records, _largest(boxes, eligible).tolist()), []
    while box := _any_box([face for face in faces if len(face.triangles) == 2]):
        faces = [face for face in faces if face.triangles[0] not in box.triangles]
        found.append(box)
    panels = [_panel(face) for face in faces]
    return Panels(
        [triangle for shape in found + panels for triangle in shape.triangles],
        constants(
            BOXES=len(found), BOX_SLOTS=len(found) or 1, PANELS=len(panels), PANEL_SLOTS=len(panels) or 1
        ),
        {"boxes": [box.fields for box in found], "panels": [panel.fields for panel in panels]},
    )


def _largest(boxes: Boxes, eligible: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The triangles whose boxes rays enter often enough, or all of a few."""
    if len(eligible) <= 2 * _MOST:
        return np.flatnonzero(eligible)
    areas = area(boxes)
    large = np.flatnonzero(eligible & (areas > _WORTHWHILE * area(boxes.max(1))))
    return large[np.argsort(-areas[large], kind="stable")[: 2 * _MOST]]


def _faces(records: Records, left: list[int]) -> list[_Face]:
    """Pairs off the triangles that are `left`, where they make parallelograms."""
    corners, one_sided = records[..., :3].view(np.float32), records[:, 2, 3] & bvh_constant("ONE_SIDED") != 0
    turns = {index: [np.roll(corners[index], k, 0).astype(float) for k in range(3)] for index in left}
    across = {(b.tobytes(), c.tobytes()): (index, a) for index in left for a, b, c in turns[index]}
    faces: list[_Face] = []
    while left and len(faces) < _MOST:
        index = left.pop(0)
        face = _Face((index,), turns[index][0], bool(one_sided[index]))
        rounding = _ROUNDING * abs(face.corners).max(0)
        for a, b, c in turns[index]:
            other, far = across.get((c.tobytes(), b.tobytes()), (-1, a))
            if other in left and one_sided[other] == face.one_sided and all(abs(b + c - a - far) <= rounding):
                face = _Face((index, other), np.array([a, b, c, far]), face.one_sided)
                left.remove(other)
                break
        faces.append(face)
    return faces


def _panel(face: _Face) -> _Shape:
    a, b, c = face.corners[:3]
    normal, middle = np.cross(b - a, c - a), (b + c) / 2
    length = np.linalg.norm(normal) or np.inf  # No ray meets the plane that this leaves.
    normal /= length
    u, v = np.cross([c - a, normal], [normal, b - a]) * (2 / length / (1 + _OVERLAP))
    fields = {
        "plane": (*normal, normal @ a),
        "u": (*u, -u @ middle),
        "v": (*v, -v @ middle),
        "limits": (0 if face.one_sided else 2, 2 if len(face.triangles) == 2 else _OVERLAP),
    }
    return _Shape([face.triangles[0], face.triangles[-1]], fields)


def _any_box(faces: list[_Face]) -> _Shape | None:
    """A box that has enough of these parallelograms as faces. Any two that meet at an edge suggest one."""
    corners = np.reshape([face.corners for face in faces], (-1, 4, 3))
    gaps = abs(corners[:, None, :, None] - corners[:, None]).max(-1)
    meetings = (gaps <= _ROUNDING * abs(corners).max(initial=0)).sum((2, 3))
    for first, second in np.argwhere(np.triu(meetings == 2)):
        (a, b, c, _), (d, e, f, _) = corners[first], corners[second]
        edges = max(([b - a, c - a, edge] for edge in (e - d, f - d)), key=lambda m: abs(np.linalg.det(m)))
        if abs(np.linalg.det(edges)) > 0.1 * np.linalg.norm(edges, axis=1).prod():
            axes = np.linalg.inv(edges).T.astype(np.float32).astype(float)
            heights = corners[[first, second]].reshape(-1, 3) @ axes.T
            if box := _box(faces, axes, np.array([heights.min(0), heights.max(0)])):
                return box
    return None


def _box(faces: list[_Face], axes: Points, planes: Points) -> _Shape | None:
    """The box between the low and the high `planes` along three `axes`, if it has enough of the faces."""
    sides: dict[int, tuple[_Face, Points]] = {}
    for face in faces:
        heights = face.corners @ axes.T
        cube = np.rint(heights - planes[0]).clip(0, 1)
        errors = abs(heights - np.where(cube, planes[1], planes[0])).max(0)
        fits = all(errors <= _ROUNDING * abs(axes) @ abs(face.corners).max(0))
        if fits and abs(cube - cube[0]).sum(1).tolist() == [0, 1, 1, 2]:
            axis = int((cube[0] == cube[3]).argmax())
            sides.setdefault(2 * axis + int(cube[0, axis]), (face, cube))
    if len(sides) < _LEAST_FACES:
        return None

    triangles = [next(iter(sides.values()))[0].triangles[0]] * 12  # Absent faces are never hit.
    solid = seen = flipped = 0
    for side, (face, cube) in sides.items():
        axis, high = divmod(side, 2)
        u, v = np.roll(cube[0], -axis)[1:]
        a, b, c, _ = face.corners
        faces_out = (np.cross(b - a, c - a) @ axes[axis] > 0) == high
        entering, leaving = 1 << side, 1 << side + 8
        solid |= entering | leaving
        seen |= (entering if faces_out else leaving) if face.one_sided else entering | leaving
        flipped |= int(u == v) << side
        triangles[2 * side : 2 * side + 2] = face.triangles[::-1] if u else face.triangles
    fields = {"axes": axes, "low": planes[0], "high": planes[1]}
    return _Shape(triangles, fields | {"solid": solid, "seen": seen, "flipped": flipped})
