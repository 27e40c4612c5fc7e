"""Each law, as a measurement of the worst case over a sweep."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oneshade.device import Message
from oneshade.errors import ShaderError
from oneshade.function import Function
from oneshade.function.devices import borrow
from oneshade.physics.checklist import FACET_LAWS, ModelUnderTest
from oneshade.physics.environment import drawn_and_integrated
from oneshade.physics.jacobian import disagreements, varied_numbers
from oneshade.physics.probe import QUICK, Array, BsdfValues, Grid, Probe
from oneshade.physics.sweep import Sweep, SweepPoint, brief
from oneshade.shading.facets import facet_terms
from oneshade.shading.specialization import Specialization

LAWS = (
    "finite",
    "non-negative",
    "reciprocity",
    "energy",
    "normalisation",
    "weak furnace",
    "sampling",
    "environment",
    "gradients",
    "backends",
)

_FINISHED = Function("evaluate.slang", "finished")
_FROM_INSIDE = ("finite", "non-negative", "reciprocity", "energy", "loss", "sampling")

TOLERANCE = 0.01
"""Of reciprocity, of every integral that should be 1, and between backends."""

SIGNIFICANCE = 1e-6
"""Below this p-value a sampler does not follow its density. Seeds are fixed, so a verdict repeats."""

ENVIRONMENT_TOLERANCE = 0.15
"""Of the mean difference between a model's environment lighting and the integral of its `eval`."""

_ROUNDING = 1e-5  # How far below zero float32 may stray.
_DIM = 1e-3  # Of 1 plus the brightest channel. Less is lost in rounding, so tails do not decide.
_LEAST_COSINE = 0.01  # Nearer the horizon the view is lifted, and dividing by the cosine magnifies rounding.
_ONE_OUTLIER_IN = 20  # Between backends, this few values may differ where a branch falls the other way.

LIMITS = {
    "non-negative": f"at least {-_ROUNDING:g}",
    "reciprocity": f"a difference of {TOLERANCE:.0%}",
    "energy": f"an albedo of {1 + TOLERANCE:g}",
    "loss": f"an albedo of at least {1 - TOLERANCE:g}",
    "normalisation": f"1 ± {TOLERANCE:g}",
    "weak furnace": f"1 ± {TOLERANCE:g}",
    "sampling": f"a p of at least {SIGNIFICANCE:g}",
    "environment": f"{ENVIRONMENT_TOLERANCE:.0%}",
    "gradients": f"{TOLERANCE:.0%}",
    "backends": f"{TOLERANCE:.0%}",
}
"""What each law allows, in the words of a failure."""

# The chi-squared test: how many samples, at how many points of the sweep, fall into which cells.
_SAMPLES, _SAMPLED_POINTS, _CELLS = 1 << 15, 6, (32, 24)
_COARSE, _FINE = 8, 48  # Steps along each side of a cell, in the integral of the density.
_LEAST_EXPECTED = 10  # Samples in a cell, for Pearson's statistic to hold.
_INTEGRAL_ERROR = 1e-3  # Of the density over the whole hemisphere.


@dataclass(frozen=True)
class Measurement:
    """The worst value found, whether the law allows it, and the inputs that gave it."""

    holds: bool
    value: float
    detail: str
    point: SweepPoint | None = None


def directions(cosines: Sequence[float] | Array, azimuths: Sequence[float] | Array | float) -> Array:
    """Unit vectors, from the cosines of their angles to the normal and their azimuths in degrees."""
    z, angle = np.broadcast_arrays(np.asarray(cosines, float), np.radians(azimuths))
    radius = np.sqrt(1 - z * z)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), z], axis=-1)


def _pairs() -> tuple[Array, Array]:
    """Pairs (v, l) where formulas go wrong, and ordinary ones. The second half is the first, swapped."""
    random = np.random.default_rng(0)
    cosines, azimuths = np.meshgrid([1, 0.9, 0.5, 0.1, 0.01, 1e-4, 1e-7], [0, 40, 90])
    special = directions(cosines.ravel(), azimuths.ravel())
    ordinary, other = directions(random.uniform(0.01, 1, (2, 64)), random.uniform(0, 360, (2, 64)))
    mirror = np.array([-1, -1, 1])
    near = ordinary * mirror + np.geomspace(1e-3, 0.3, 64)[:, None] * other
    near /= np.linalg.norm(near, axis=1)[:, None]
    edge = np.concatenate([special[:7], special[:7] * mirror])
    v = [special, special, ordinary, ordinary, np.repeat(special[:7], len(edge), 0)]
    l = [special, special * mirror, other, near, np.tile(edge, (7, 1))]
    return np.concatenate(v + l), np.concatenate(l + v)


_V, _L = _pairs()
_ABOVE_HORIZON = np.minimum(_V, _L)[:, 2:] >= _LEAST_COSINE
_U = np.random.default_rng(1).random((len(_V), 3))
_U[::4] = np.round(_U[::4]) * (1 - 2**-24)
_VIEWS = directions([1, 0.7, 0.35, 0.1, 0.02], [0, 90, 30, 0, 60])
_LIT_VIEWS = directions([0.97, 0.8, 0.6, 0.35], [20, 90, 200, 310])
_DIM_SURFACE = 0.01  # Of radiance, where white has about 0.25. Errors in less do not show.


class LawMeter:
    """Measures how well one model keeps each law, on one backend.

    Given `points`, it measures only those. With `inside`, the eye is within the solid that each bounds.
    """

    def __init__(
        self,
        tested: ModelUnderTest,
        backend: str | None,
        points: Sequence[SweepPoint] = (),
        inside: bool = False,
    ) -> None:
        self.tested, self.backend, self._inside = tested, backend, inside
        self._sweep = Sweep(tested)
        self._given = list(points)
        self.points = self._given or self._sweep.extremes()

    def applies(self, law: str) -> bool:
        tested = self.tested
        if law == "environment":
            return bool((tested.lit or law in tested.declared) and self._lit_points)
        if law == "gradients":
            return bool(varied_numbers(self._sweep.inside().bound))
        if law in FACET_LAWS:
            return bool(law in (*tested.facet_laws, *tested.declared) and self._facet_terms)
        return True

    def measure(self, law: str) -> Measurement:
        with np.errstate(all="ignore"):
            measure: Callable[[], Measurement] = getattr(self, f"_{law.replace('-', '_').replace(' ', '_')}")
            found = measure()
        inside = self._from_inside if law in _FROM_INSIDE and found.holds else None
        if inside and not (within := inside.measure(law)).holds:
            return replace(within, detail=f"from inside, {within.detail}")
        return found

    def narrowed(self, law: str, failure: Measurement) -> Measurement:
        """A failure that names only the parameters without which the law would hold."""
        for key in list(failure.point.values) if failure.point else ():
            assert failure.point
            point = self._sweep.without(failure.point, key)
            simpler = LawMeter(self.tested, self.backend, [point]).measure(law)
            failure = failure if simpler.holds else simpler
        return failure

    def undefined(self, point: SweepPoint | None = None) -> list[Message]:
        """The undefined results that a debug build finds among the law `finite`'s inputs."""
        with borrow("vulkan", debug=True) as device:
            probe = replace(self.probe([point] if point else None), device=device)
            for side in (probe, replace(probe, inside=True)) if self._solids else (probe,):
                side.at(_V, _L)
                side.sample(_V, _U)
            list(self._stylised_outputs(probe))
            return [each for each in device.gpu.messages() if each.kind == "undefined"]

    def probe(
        self, points: Sequence[SweepPoint] | None = None, backend: str | None = None, upright: bool = True
    ) -> Probe:
        """A probe of some points. Most laws hold in the BRDF's own frame, and so set tilted normals aside."""
        sets = [point.bound for point in points or self.points]
        return Probe(sets, backend or self.backend, inside=self._inside, upright=upright)

    @cached_property
    def _lit_points(self) -> list[SweepPoint]:
        """The points to light with an environment. They are the same all over, and let no light through."""
        points = self._given or self._sweep.plain()
        return [each for each in points if not (each.bound.procedural or each.bound.transmits)]

    @cached_property
    def _solids(self) -> list[int]:
        """The points at which light that crosses the surface is bent."""
        return [index for index, ratio in enumerate(self._values.index_ratio[:, 0, 0]) if ratio != 1]

    @cached_property
    def _from_inside(self) -> "LawMeter | None":
        solids = [] if self._inside else [self.points[index] for index in self._solids]
        return LawMeter(self.tested, self.backend, solids, inside=True) if solids else None

    @cached_property
    def _facet_terms(self) -> Specialization | None:
        """The mode's distribution and masking, if it has both."""
        return facet_terms(self.tested.mode) if self.tested.mode else None

    @cached_property
    def _values(self) -> BsdfValues:
        return self.probe().at(_V, _L)

    @cached_property
    def _samples(self) -> BsdfValues:
        return self.probe().sample(_V, _U)

    def _outputs(self) -> dict[str, tuple[Array, Array]]:
        """All that the BRDF returned, with the l that it was asked about."""
        values, samples = self._values, self._samples
        l, drawn = np.broadcast_to(_L, samples.direction[:, :, 0].shape), samples.direction[:, :, 0]
        return {
            "eval": (values.reflected[:, :, 0], l),
            "transmitted": (values.transmitted[:, :, 0], l),
            "pdf": (values.density, l),
            "eval at a sample": (samples.reflected[:, :, 0], drawn),
            "pdf at a sample": (samples.density, drawn),
        }

    def _stylised_outputs(self, probe: Probe) -> Iterator[tuple[str, tuple[Array, Array]]]:
        """The same for `lit` and `finish`, which also meet lights below the horizon and in shadow."""
        if not self.points[0].bound.physical:
            for l, (place, open) in itertools.product((_L, -_L), {"the open": 1, "shadow": 0}.items()):
                values = probe.call(_FINISHED, _V, l, open)
                yield f"lit or finish, in {place},", (values, np.broadcast_to(l, values.shape))

    def _gradients(self) -> Measurement:
        ordinary = np.minimum(_V, _L)[:, 2] > 0.1
        try:
            worst = disagreements(self._sweep.inside().bound, _V[ordinary], _L[ordinary], self.backend)
        except ShaderError as refusal:
            return Measurement(False, np.inf, f"it has none. {str(refusal).rstrip('.')}")
        name = max(worst, key=worst.__getitem__)
        gap = f"{worst[name]:.2%} from central differences" if worst[name] < np.inf else "not finite"
        return Measurement(worst[name] <= TOLERANCE, worst[name], f"the derivative by {name} is {gap}")

    def _finite(self) -> Measurement:
        for method, (values, l) in (*self._outputs().items(), *self._stylised_outputs(self.probe())):
            for s, q, channel in np.argwhere(~np.isfinite(values)):
                value = values[s, q, channel]
                return _found(False, value, f"{method} is {value}", self.points[s], v=_V[q], l=l[s, q])
        for s, q, *_ in np.argwhere(~np.isfinite(self._samples.direction)):
            return _found(False, np.nan, "sample is not finite", self.points[s], v=_V[q], u=_U[q])
        largest = float(self._values.reflected.max())
        return Measurement(True, largest, f"eval is at most {brief(largest)}")

    def _non_negative(self) -> Measurement:
        worst = []
        for method, (values, l) in self._outputs().items():
            s, q, channel = _worst(-values)
            least = float(values[s, q, channel])
            holds, text = not least < -_ROUNDING, f"{method} is {brief(least)}"
            worst.append(_found(holds, least, text, self.points[s], v=_V[q], l=l[s, q]))
        return min(worst, key=lambda measurement: (measurement.holds, measurement.value))

    def _reciprocity(self) -> Measurement:
        forward, backward = np.split(self._values.reflected[:, :, 0] / _L[:, 2:], 2, axis=1)
        reflected = self._symmetry(forward, backward, self.points, "f(v, l)")
        if not (reflected.holds and self._from_inside):
            return reflected
        # Across a boundary, f over the square of the index on the eye's side is what is symmetric.
        entering = (self._values.transmitted * self._values.index_ratio[..., None] ** 2)[self._solids]
        forward, backward = (
            np.split(values[:, :, 0] / _L[:, 2:], 2, axis=1)[half]
            for half, values in enumerate((entering, self._from_inside._values.transmitted))
        )
        crossing = self._symmetry(forward, backward, self._from_inside.points, "with l inside, η² f(v, l)")
        return max(reflected, crossing, key=lambda measurement: measurement.value)

    @staticmethod
    def _symmetry(forward: Array, backward: Array, points: Sequence[SweepPoint], name: str) -> Measurement:
        difference = _difference(forward, backward) * _ABOVE_HORIZON[: forward.shape[1]]
        s, q, _ = worst = _worst(difference)
        text = f"{name} is {brief(forward[worst])} and f(l, v) is {brief(backward[worst])}"
        return _found(not difference[worst] > TOLERANCE, difference[worst], text, points[s], v=_V[q], l=_L[q])

    def _energy(self) -> Measurement:
        total = np.add(*self.probe(upright=False).albedo(_VIEWS, QUICK))
        s, q, _ = worst = _worst(total)
        text = f"albedo is {brief(total[worst])}"
        return _found(not total[worst] > 1 + TOLERANCE, total[worst], text, self.points[s], v=_VIEWS[q])

    def _loss(self) -> Measurement:
        whites = self._sweep.whites()
        total = np.add(*self.probe(whites, upright=False).albedo(_VIEWS[:-1], QUICK))
        s, q, _ = worst = _worst(-total)
        text = f"albedo of a white surface is only {brief(total[worst])}"
        return _found(not total[worst] < 1 - TOLERANCE, total[worst], text, whites[s], v=_VIEWS[q])

    @cached_property
    def _facet_areas(self) -> tuple[Array, Array]:
        assert self._facet_terms
        return self.probe().facet_areas(_VIEWS[:-1], self._facet_terms)

    def _normalisation(self) -> Measurement:
        return self._unity(self._facet_areas[0][:, :1], "∫ D h.z dh")

    def _weak_furnace(self) -> Measurement:
        return self._unity(self._facet_areas[1], "∫ G1 max(v·h, 0) D dh / v.z")

    def _unity(self, integrals: Array, formula: str) -> Measurement:
        s, q = _worst(np.nan_to_num(abs(integrals - 1), nan=np.inf))
        area, point = integrals[s, q], self.points[s]
        return _found(abs(area - 1) <= TOLERANCE, area, f"{formula} is {brief(area)}", point, v=_VIEWS[q])

    def _sampling(self) -> Measurement:
        drawn = self._samples.direction[:, :, 0]
        stretch = abs(np.linalg.norm(drawn, axis=-1) - 1) * (drawn[..., 2] > 0)
        s, q = worst = _worst(stretch)
        if stretch[worst] > TOLERANCE:
            return _found(False, 0, "sample is no unit vector", self.points[s], v=_V[q], u=_U[q])
        values = self._values
        missed = np.maximum(
            values.reflected.max(-1) * (values.density == 0),
            values.transmitted.max(-1) * (values.density_behind == 0),
        )
        s, q, _ = worst = _worst(missed)
        if missed[worst] > TOLERANCE:
            text = f"pdf is 0 where eval is {brief(missed[worst])},"
            return _found(False, 0, text, self.points[s], v=_V[q], l=_L[q])
        tests = []
        ordinary = range(0 if self._inside else min(_SAMPLED_POINTS, len(self.points)))
        for index in dict.fromkeys([*ordinary, *self._solids[:1], *self._solids[-1:]]):
            point = self.points[index]
            for v in _VIEWS[:-1] if self._given and not self._inside else _VIEWS[[index % 2, 2 + index % 2]]:
                p = _chi_squared_p(self.probe([point]), v, _COARSE)
                # A density with sharp edges needs finer integrals before it is condemned.
                p = p if p >= SIGNIFICANCE else _chi_squared_p(self.probe([point]), v, _FINE)
                text = f"chi-squared p is {p:.2g} for sample against pdf"
                tests.append(_found(p >= SIGNIFICANCE, p, text, point, v=v))
                if not tests[-1].holds:
                    return tests[-1]
        return min(tests, key=lambda test: test.value)

    def _environment(self) -> Measurement:
        points = self._lit_points
        drawn, integrated = drawn_and_integrated(points, self.probe(points, upright=False), _LIT_VIEWS)
        apart = np.nan_to_num(abs(drawn - integrated), nan=np.inf).mean((2, 3))
        errors = apart.mean(1) / (integrated.mean((1, 2, 3)) + _DIM_SURFACE)
        (s,) = _worst(errors)
        q = apart[s].argmax()
        text = (
            f"an environment lights it {errors[s]:.0%} off the integral of eval, with a mean of "
            f"{brief(drawn[s, q].mean())} for {brief(integrated[s, q].mean())}"
        )
        return _found(not errors[s] > ENVIRONMENT_TOLERANCE, errors[s], text, points[s], v=_LIT_VIEWS[q])

    def against(self, other: str) -> Measurement:
        """Measure how far another backend's values are from this one's."""
        probe, worst = self.probe(backend=other), []
        values, drawn = probe.at(_V, _L), probe.sample(_V, _U).direction
        with np.errstate(all="ignore"):
            for method, difference in {
                "eval": _difference(values.reflected, self._values.reflected).max(-1),
                "transmitted": _difference(values.transmitted, self._values.transmitted).max(-1),
                "pdf": _difference(values.density[..., None], self._values.density[..., None])[..., 0],
                "sample": np.nan_to_num(abs(drawn - self._samples.direction).max(-1)),
            }.items():
                counted = (difference * _ABOVE_HORIZON)[..., 0]
                # For each set, the pair of directions that differs most, once the outliers are set aside.
                pairs = np.argsort(counted)[:, -_ABOVE_HORIZON.sum() // _ONE_OUTLIER_IN]
                typical = counted[np.arange(len(pairs)), pairs]
                s = int(typical.argmax())
                q, share = pairs[s], typical[s]
                second = {"u": _U[q]} if method == "sample" else {"l": _L[q]}
                text = f"{method} differs by {share:.2%} between {self.backend} and {other}"
                worst.append(_found(share <= TOLERANCE, share, text, self.points[s], v=_V[q], **second))
        # It has no point, since one backend alone cannot narrow it.
        return replace(max(worst, key=lambda measurement: measurement.value), point=None)


def _found(holds: object, value: float, text: str, point: SweepPoint, **vectors: Array) -> Measurement:
    """A measurement whose detail is `text`, followed by the vectors and parameters that gave it."""
    inputs = [f"{name}={brief(vector.round(7))}" for name, vector in vectors.items()]
    inputs += [f"{name}={brief(each)}" for (_, name), each in point.values.items()]
    return Measurement(bool(holds), float(value), f"{text} at {', '.join(inputs)}", point)


def _worst(badness: Array) -> tuple[int, ...]:
    """Where the largest value is. What is not finite is left to the law of that name."""
    flat = np.nan_to_num(badness, nan=-np.inf, posinf=np.inf, neginf=-np.inf).argmax()
    return tuple(int(index) for index in np.unravel_index(flat, badness.shape))


def _difference(a: Array, b: Array) -> Array:
    """The relative difference, which is 1 where only one of the two is finite."""
    larger = np.maximum(abs(a), abs(b))
    relative = abs(a - b) / (larger + _DIM * (1 + np.nan_to_num(larger, posinf=0).max(-1, keepdims=True)))
    return np.asarray(np.where(np.isfinite(relative), relative, np.isfinite(a) != np.isfinite(b)))


def _chi_squared_p(probe: Probe, v: Array, fineness: int) -> float:
    """The p-value of Pearson's test: do samples fill the chart's cells on each side as the density says?"""
    from scipy.special import chdtrc

    across, down = _CELLS
    drawn = probe.sample(v[None], np.random.default_rng(2).random((_SAMPLES, 4), np.float32))
    kept = drawn.direction[..., 2] > 0
    places = np.nan_to_num(drawn.place[kept])
    column, row = np.clip(places * _CELLS, 0, np.subtract(_CELLS, 1)).astype(int).T
    observed = np.bincount((drawn.through[kept] * across + column) * down + row, minlength=2 * across * down)
    cells = probe.integrate(v[None], Grid(across * fineness, down, fineness))
    density = np.nan_to_num([cells.density - cells.density_behind, cells.density_behind])
    expected = _SAMPLES * density.reshape(2 * across, fineness, down).sum(1, np.float64).ravel()

    # Pearson's statistic needs a few expected in each cell, so rare ones are pooled. Samples below the
    # horizon are a cell too, whose expectation is a difference and so carries the error of the whole sum.
    rare = expected < _LEAST_EXPECTED
    excess = np.append(
        (observed - expected)[~rare], [(observed - expected)[rare].sum(), expected.sum() - len(places)]
    )
    absorbed = max(_SAMPLES - expected.sum(), 0) + (_SAMPLES * _INTEGRAL_ERROR) ** 2
    variance = np.append(expected[~rare], [abs(expected[rare].sum()) + _LEAST_EXPECTED, absorbed])
    return float(chdtrc(len(excess) - 1, (excess**2 / variance).sum()))
