"""The largest triangles, which rays test directly. panels.slang says why."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade_path.bvh import Boxes, Records, area, flag

_MOST = 24
# Testing a panel costs about this share of a visit to the hierarchy.
_WORTHWHILE = 1 / 32
# Each grows by this share, so that rounding opens no crack between neighbours.
_OVERLAP = 2e-6


class Panel(NamedTuple):
    """One triangle, or two that make a parallelogram, and the fields of its struct."""

    triangles: tuple[int, ...]
    fields: dict[str, object]


def find(records: Records, boxes: Boxes) -> list[Panel]:
    """Among records of any kind that make up the whole scene."""
    corners, tags = records[..., :3].view(np.float32), records[:, 2, 3]
    one_sided = tags & flag("ONE_SIDED") != 0
    eligible = tags & (flag("TRIANGLE") | flag("CUT_OUT") | flag("NO_BACK")) == flag("TRIANGLE")
    left = _largest(boxes, eligible).tolist()
    turns = {index: [np.roll(corners[index], k, 0).astype(float) for k in range(3)] for index in left}
    across = {(b.tobytes(), c.tobytes()): (index, a) for index in left for a, b, c in turns[index]}
    panels: list[Panel] = []
    while left and len(panels) < _MOST:
        index = left.pop(0)
        members, turn = [index], turns[index][0]
        rounding = 5e-7 * abs(turn).max(0)
        for a, b, c in turns[index]:
            other, far = across.get((c.tobytes(), b.tobytes()), (-1, a))
            if (
                other in left
                and one_sided[other] == one_sided[index]
                and all(abs(b + c - a - far) <= rounding)
            ):
                members, turn = [index, other], np.array([a, b, c])
                left.remove(other)
                break
        homes = records[members, 0, 3].tolist()
        panels.append(Panel(tuple(members), _fields(turn, homes, bool(one_sided[index]))))
    return panels


def _largest(boxes: Boxes, eligible: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The triangles whose boxes rays enter often enough, or all of a few."""
    if len(eligible) <= 2 * _MOST:
        return np.flatnonzero(eligible)
    areas = area(boxes)
    large = np.flatnonzero(eligible & (areas > _WORTHWHILE * area(boxes.max(1))))
    return large[np.argsort(-areas[large], kind="stable")[: 2 * _MOST]]


def _fields(corners: NDArray[np.float64], homes: list[int], one_sided: bool) -> dict[str, object]:
    a, b, c = corners
    normal, middle = np.cross(b - a, c - a), (b + c) / 2
    length = np.linalg.norm(normal) or np.inf  # No ray meets the plane that this leaves.
    normal /= length
    u, v = np.cross([c - a, normal], [normal, b - a]) * (2 / length / (1 + _OVERLAP))
    return {
        "plane": (*normal, normal @ a),
        "u": (*u, -u @ middle),
        "v": (*v, -v @ middle),
        "limits": (0 if one_sided else 2, 2 if len(homes) == 2 else _OVERLAP),
        "records": (homes[0], homes[-1]),
    }
