"""Sets of parameter values that reach the extremes of a model, all on one compiled shader."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from oneshade.physics.checklist import ModelUnderTest
from oneshade.scene import Material, Shading, Table, Texture
from oneshade.scene.parameters import Parameter
from oneshade.shading.binding import MaterialInstance, bind, without_maps
from oneshade.shading.derivatives import SEE_THROUGH

_LEVELS = (0, 0.12, 0.3, 0.6, 1)
_MIXTURES = 24
_PLAIN_MIXTURES = 9
_WHITE_PAIRS = 6  # Ordered pairs of parameters that are varied together on a white surface.
_MANY_PARAMETERS = 12  # From this many, features are tried only at their ends.
_WIDE_RANGE = 20


@dataclass(frozen=True)
class SweepPoint:
    """One set of parameter values, bound to the shader. `values` has those that are not at their defaults."""

    bound: MaterialInstance
    values: Mapping[tuple[str, str], Any]
    drawable: Callable[[], Material]


class Sweep:
    """Varies a model's swept parameters, and those of its mode that were not given."""

    def __init__(self, tested: ModelUnderTest) -> None:
        self._material, self._shading = tested.material, tested.shading
        self._about_material = tested.owner is tested.material.model.type
        self._parameters = {
            ("material", name): tested.material.model.parameters[name] for name in tested.swept
        }
        # Features that a sweep leaves alone are compiled out, which saves most of the compiling.
        self._specialize = not tested.swept or any(
            "Feature" in p.marks and p.numeric and p.name not in tested.swept
            for p in tested.material.model.own_parameters
        )
        self._usual = {("material", name): value for name, value in tested.material.parameters.items()}
        if tested.shading and tested.swept:
            for name, parameter in tested.shading.model.parameters.items():
                if parameter.numeric and name not in tested.shading.options:
                    self._parameters["mode", name] = parameter

    def extremes(self) -> list[SweepPoint]:
        """Points that cover the ranges: the defaults, seeded mixtures, each parameter alone, and presets."""
        sets = [{}, *self._mixtures(), *self._one_by_one(self._parameters), *self._presets()]
        return self._points([*sets, *self._solids()])

    def whites(self) -> list[SweepPoint]:
        """Points at which the surface absorbs nothing: colours are white, and features are off."""
        plain = {key: p for key, p in self._parameters.items() if not _is_material_feature(key, p)}
        white = {key: (1.0, 1.0, 1.0) for key, p in plain.items() if p.kind == "color"}
        numbers = {key: p for key, p in plain.items() if p.kind == "number"}
        pairs = [
            {first: _level(numbers[first], s), second: _level(numbers[second], t)}
            for first, second in itertools.islice(itertools.permutations(numbers, 2), _WHITE_PAIRS)
            for s, t in itertools.product(_LEVELS, (0, 1))
        ]
        sets = {}, *self._one_by_one(numbers), *pairs, *self._solids()
        return self._points([white | values for values in sets])

    def plain(self) -> list[SweepPoint]:
        """A few points with every feature off, which one shader draws: the defaults, and some mixtures."""
        mixtures = itertools.islice(self._mixtures(), _PLAIN_MIXTURES)
        keys = [key for key, p in self._parameters.items() if "Feature" not in p.marks]
        return self._points([{}, *({key: each[key] for key in keys if key in each} for each in mixtures)])

    def inside(self) -> SweepPoint:
        """A seeded point within every range, where no light comes through. Only what is on is compiled.

        The material's features are on only if it is the material that is checked.
        """
        random, values = np.random.default_rng(0), {}
        for key, p in self._parameters.items():
            if p.marks & SEE_THROUGH or (_is_material_feature(key, p) and not self._about_material):
                continue
            shares, span = random.uniform(0.3, 0.7, p.size), p.high - p.low
            near_default = np.add(p.default, shares).clip(p.low, p.high)
            levels = near_default if span > _WIDE_RANGE else p.low + shares * span
            values[key] = p.checked(levels.squeeze().tolist())
        values = {key: value for key, value in self._usual.items() if key in self._parameters} | values
        bound = bind(*self._configured(values, as_data=False), maps=False)
        return SweepPoint(bound, values, partial(self._drawable, values))

    def without(self, point: SweepPoint, key: tuple[str, str]) -> SweepPoint:
        """The point with one parameter back at its default."""
        return self._point({other: value for other, value in point.values.items() if other != key})

    def _solids(self) -> list[dict[Any, Any]]:
        """Clear solids, if parameters can make one, over the range of each number that is not a feature."""
        swept = self._parameters.items()
        switches = {key: min(p.high, 1) for key, p in swept if "Solid" in p.marks and p.default == 0}
        if not switches:
            return []
        passing = [(key, p.default or p.high) for key, p in swept if "Transmits" in p.marks]
        switches.update(passing[:1])
        plain = {key: p for key, p in swept if p.kind == "number" and "Feature" not in p.marks}
        return [switches | values for values in ({}, *self._one_by_one(plain))]

    def _mixtures(self) -> Iterator[dict[Any, Any]]:
        random = np.random.default_rng(0)
        for _ in range(_MIXTURES):
            values = {}
            for key, parameter in self._parameters.items():
                if "Solid" in parameter.marks:
                    continue  # The chart cannot follow the ridge of a refracted, anisotropic lobe.
                if parameter.kind == "color":  # A full, a partial and an empty channel make three cases.
                    levels = [1, random.random(), 0]
                else:
                    levels = [random.choice([0, 1, random.random()], p=[0.25, 0.25, 0.5]) for _ in "xyzw"]
                value = tuple(_level(parameter, float(t)) for t in levels[: parameter.size])
                values[key] = value if parameter.size > 1 else value[0]
            yield values

    @staticmethod
    def _one_by_one(parameters: Mapping[Any, Parameter]) -> Iterator[dict[Any, Any]]:
        for key, parameter in parameters.items():
            ends_only = len(parameters) >= _MANY_PARAMETERS and "Feature" in parameter.marks
            for t in (0, 1) if ends_only else _LEVELS:
                yield {key: _level(parameter, t)}

    def _presets(self) -> Iterator[dict[Any, Any]]:
        models = {"material": self._material.model} | ({"mode": self._shading.model} if self._shading else {})
        for owner, model in models.items():
            for values in (values for group in model.presets.values() for values in group.values()):
                yield {(owner, name): value for name, value in model.checked(values).items()}

    def _points(self, sets: Sequence[dict[Any, Any]]) -> list[SweepPoint]:
        distinct = {}
        for values in sets:
            given = {key: value for key, value in (self._usual | values).items() if key in self._parameters}
            checked = {key: self._parameters[key].checked(value) for key, value in given.items()}
            changed = {key: value for key, value in checked.items() if value != self._parameters[key].default}
            distinct[frozenset(changed.items())] = changed
        return [self._point(values) for values in distinct.values()]

    def _point(self, values: dict[Any, Any]) -> SweepPoint:
        bound = bind(*self._configured(values, self._specialize), specialize=self._specialize, maps=False)
        return SweepPoint(bound, values, partial(self._drawable, values))

    def _drawable(self, values: dict[Any, Any]) -> Material:
        """An opaque material with these values, and no maps."""
        material, shading = self._configured(values, as_data=False)
        maps = [name for name, value in material.parameters.items() if isinstance(value, Texture)]
        plain = shading and Shading(shading.name, **without_maps(shading.options))
        return material.copy(**dict.fromkeys(maps), shading=plain)

    def _configured(self, values: dict[Any, Any], as_data: bool) -> tuple[Material, Shading | None]:
        given: dict[str, dict[str, Any]] = {"material": {}, "mode": {}}
        for (owner, name), parameter in self._parameters.items():
            value = values.get((owner, name), parameter.default)
            given[owner][name] = _as_data(parameter, value) if as_data else value
        shading = self._shading and Shading(self._shading.name, **self._shading.options | given["mode"])
        return self._material.copy(alpha_mode="opaque", **given["material"]), shading


def _is_material_feature(key: tuple[str, str], parameter: Parameter) -> bool:
    return key[0] == "material" and "Feature" in parameter.marks


def _as_data(parameter: Parameter, value: Any) -> Any:
    """A value that stays a number of the shader, so that all points share one.

    A feature at its default would become a constant, so it is moved by less than float32 resolves.
    """
    if "Feature" not in parameter.marks or value != parameter.default:
        return value
    inward = np.nextafter(value, np.where(np.less(value, parameter.high), math.inf, -math.inf))
    return tuple(inward.tolist()) if parameter.size > 1 else float(inward)


def brief(value: Any) -> str:
    """A number or a vector as short text."""
    if isinstance(value, Table):
        return repr(value)
    return f"({', '.join(map(brief, value))})" if np.ndim(value) else f"{value + 0:.4g}"


def _level(parameter: Parameter, t: float) -> float:
    """The value at `t` of a parameter's range. A wide range, such as an exponent's, is taken in ratios."""
    if t in (0, 1):
        return parameter.high if t else parameter.low
    span = parameter.high - parameter.low
    step = math.expm1(t * math.log1p(span)) if span > _WIDE_RANGE and parameter.low >= 0 else t * span
    return min(max(float(f"{parameter.low + step:.3g}"), parameter.low), parameter.high)
