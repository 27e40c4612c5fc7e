"""A file's animations, as curves that are sampled many at a time."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oneshade.errors import Error
from oneshade_importers.gltf import schema
from oneshade_importers.gltf.accessors import Accessors, Array, Stored
from oneshade_importers.gltf.document import Document, at

_NODE_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}
_OWNERS = "nodes|meshes|materials|cameras|extensions/KHR_lights_punctual/lights"
_POINTER = re.compile(rf"/({_OWNERS})/(\d{{1,9}})/(.+?)(?:/(\d{{1,5}}))?")


class Property(NamedTuple):
    """What a curve drives, of one of a file's "nodes", "materials", "cameras" or "lights".

    `path` has a dot between the keys that lead to it in the JSON. A curve may drive one `element` alone.
    """

    of: str
    path: str
    element: int | None = None


WEIGHTS, ROTATION = Property("nodes", "weights"), Property("nodes", "rotation")
VISIBLE = Property("nodes", "extensions.KHR_node_visibility.visible")


class Curve(NamedTuple):
    """The keys of one property of the node, material, camera or light whose index is `owner`."""

    drives: Property
    owner: int
    interpolation: str
    times: Stored
    keys: Stored

    @classmethod
    def of(cls, property: Property, index: int, sampler: schema.Curve, accessors: Accessors) -> "Curve":
        width = _NODE_WIDTHS.get(property.path) if property.of == "nodes" else None
        if property.element is not None:
            if property.of == "nodes" and property.path != "weights" and property.element >= (width or 0):
                raise Error(f"An animation points to element {property.element} of a node's {property.path}.")
            width = 1
        times = accessors.stored(sampler.input, "an animation's input", 1)
        keys = accessors.stored(sampler.output, f"an animation of {property.path}", width)
        curve = cls(property, index, sampler.interpolation, times, keys)
        count, expected = len(keys.raw), len(times.raw) * curve.per_key
        if not expected or not count or count % expected or (property != WEIGHTS and count != expected):
            raise Error(f"An animation of {property.path} has {len(times.raw)} times, but {count} values.")
        return curve

    @property
    def per_key(self) -> int:
        """The values that each key stores: a spline has a tangent before and after each."""
        return 3 if self.interpolation == "CUBICSPLINE" else 1

    @property
    def width(self) -> int:
        return self.keys.raw.size // (len(self.times.raw) * self.per_key)


class Track:
    """Curves of one property, width and interpolation, laid end to end. `indices` says whose each is."""

    def __init__(self, curves: Sequence[Curve]) -> None:
        first = curves[0]
        self.property, self._interpolation = first.drives, first.interpolation
        self.indices = np.array([curve.owner for curve in curves])
        times, self._time_starts = _joined([curve.times for curve in curves], (1,))
        self._keys, key_starts = _joined([curve.keys for curve in curves], (first.per_key, first.width))
        self._times, self._to_keys = times[:, 0], key_starts - self._time_starts
        self._time_ends = self._time_starts + [len(curve.times.raw) - 1 for curve in curves]
        # Complex numbers sort by their real part first, so that one search serves every curve.
        runs = np.zeros(len(times))
        runs[self._time_starts] = self._time_starts
        self._order = np.maximum.accumulate(runs) + 1j * self._times
        if not np.isfinite(times).all() or (self._order[1:] < self._order[:-1]).any():
            raise Error(f"The times of an animation of {first.drives.path} do not increase.")

    def sample(self, time: float) -> Array:
        """A row for each curve. Before its first key and after its last, a curve holds still."""
        after = self._order.searchsorted(self._time_starts + 1j * float(np.float32(time)), "right")
        before, after = np.maximum(after - 1, self._time_starts), np.minimum(after, self._time_ends)
        start = self._keys[before + self._to_keys].astype(float)
        if self._interpolation == "STEP":
            return np.asarray(start[:, 0])
        end, began = self._keys[after + self._to_keys].astype(float), self._times[before, None].astype(float)
        span = self._times[after, None] - began
        t = np.divide(time - began, span, out=np.zeros_like(span), where=span > 0)
        if self._interpolation == "CUBICSPLINE":
            eased = t * t * (3 - 2 * t)
            bend = span * t * (1 - t) * ((1 - t) * start[:, 2] - t * end[:, 0])
            return np.asarray((1 - eased) * start[:, 1] + eased * end[:, 1] + bend)
        start, end = start[:, 0], end[:, 0]
        return _slerp(start, end, t) if self.property == ROTATION else start + t * (end - start)


class Animation:
    """One clip. A fault in it is raised only when it is played, since the model can be drawn without it."""

    def __init__(self, given: schema.Animation, document: Document, accessors: Accessors) -> None:
        self.curves: list[Curve] = []
        self._fault = ""
        try:
            for channel in given.channels:
                for target in _targets(document.gltf, channel.target):
                    sampler = at(given.samplers, channel.sampler, "animation sampler")
                    self.curves.append(curve := Curve.of(*target, sampler, accessors))
                    document.budget.spend(16 * curve.width)
        except Error as error:
            self.curves, self._fault = [], str(error)
        times = {id(curve.times): curve.times for curve in self.curves}.values()
        ends = np.array([each.floats(np.s_[-1:])[0, 0] for each in times])
        self.seconds = float(ends[np.isfinite(ends)].max(initial=0))

    @cached_property
    def tracks(self) -> list[Track]:
        if self._fault:
            raise Error(self._fault)
        alike = defaultdict(list)
        for curve in self.curves:
            alike[curve.drives, curve.interpolation, curve.width].append(curve)
        return [Track(curves) for curves in alike.values()]


def read(document: Document, accessors: Accessors) -> dict[str, Animation]:
    """A file's clips by name. A clip's number stands in for a missing name, and tells equal ones apart."""
    found: dict[str, Animation] = {}
    for number, given in enumerate(document.gltf.animations):
        name = given.name or str(number)
        while name in found:
            name = f"{name} ({number})"
        found[name] = Animation(given, document, accessors)
    return found


def _targets(gltf: schema.Gltf, target: schema.Target) -> list[tuple[Property, int]]:
    """Each property that a channel drives, with its owner's index. One that is not drawn here is left out."""
    if target.node is not None and target.path in _NODE_WIDTHS:
        property, index = Property("nodes", target.path), target.node
    elif match := _POINTER.fullmatch(target.extensions.KHR_animation_pointer.pointer):
        element = None if match[4] is None else int(match[4])
        property, index = (
            Property(match[1].rpartition("/")[2], match[3].replace("/", "."), element),
            int(match[2]),
        )
    else:
        return []
    of = property.of
    owners = gltf.extensions.KHR_lights_punctual.lights if of == "lights" else getattr(gltf, of)
    at(owners, index, "mesh" if of == "meshes" else of[:-1])
    if of != "meshes":
        return [(property, index)]
    # A mesh's weights are those of each node that has none of its own.
    users = [number for number, node in enumerate(gltf.nodes) if node.mesh == index and not node.weights]
    return [(property._replace(of="nodes"), number) for number in users if property.path == "weights"]


def _joined(arrays: Sequence[Stored], shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Rows of this shape from each distinct array in turn, and the first row of each of `arrays`."""
    distinct = {id(each): each for each in arrays}
    rows = [each.floats().reshape(-1, *shape) for each in distinct.values()]
    starts = dict(zip(distinct, np.cumsum([0, *map(len, rows)]).tolist(), strict=False))
    return np.concatenate(rows), np.array([starts[id(each)] for each in arrays])


def _slerp(start: Array, end: Array, t: Array) -> Array:
    """Quaternions a share `t` of the short way from `start` to `end`, up to their length."""
    cosine = (start * end).sum(1, keepdims=True)
    angle = np.maximum(np.arccos(np.minimum(abs(cosine), 1)), 1e-6)  # Any less is as good as straight.
    return np.asarray(np.sin((1 - t) * angle) * start + np.copysign(1, cosine) * np.sin(t * angle) * end)
