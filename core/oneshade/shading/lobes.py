"""Any BRDF as a mixture of round lobes, fitted on the device from its `eval` alone."""

import itertools
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.shading.binding import MaterialInstance
from oneshade.shading.specialization import Specialization, constants, source
from oneshade.shading.trials import (
    COARSE,
    FINE,
    OWN,
    SPARSE,
    Records,
    Round,
    TrialRunner,
    changed,
    record_type,
)

# Taps, views, azimuths and roughnesses.
_ISOTROPIC, _ANISOTROPIC = (5, 16, 1, 9), (11, 9, 17, 7)
_LAYERED_TAPS = 8  # For a layer such as sheen, which shares them with the highlight under it.
_PLACING = [Round(COARSE, number) for number in range(10)]
_WEIGHING = [Round(COARSE), Round(COARSE), Round(FINE)]
# Where these vary, the lobes are placed for a dark surface that is mostly metal: a body needs few taps.
_USUAL_COLOR, _USUAL_METALLIC = 0.3, 0.85

_POINTS, _BLENDED_POINTS = 1024, 128  # That are tried at one direction, and at many.
_STEEPEST_SLANT = 0.75  # Views nearer the horizon cover few pixels, and are not tried.
_ANISOTROPY = 0.02  # The share of its light by which a BRDF must change when it is turned.
_TOLERANCE = 0.02  # Of the root mean square of a table's relative errors.
_DARK = 0.05  # An error counts against the albedo plus this.
_ERROR_PER_WIDTH = 0.2  # What it counts as when a lobe is e times too wide.


class LobeShape(NamedTuple):
    """The size of a lobe table, as the constants of lobe_table.slang describe it."""

    taps: int
    views: int
    azimuths: int
    roughnesses: int
    colors: int
    metals: int

    @property
    def specialization(self) -> Specialization:
        return constants(**{f"LOBE_{name.upper()}": count for name, count in self._asdict().items()})

    @property
    def bases(self) -> list[dict[str, float]]:
        """The surfaces that a cell has albedos for, as the fields of a trial, in the table's order."""
        ends = {1: (OWN,), 2: (0.0, 1.0)}
        return [
            {"metallic": m, "color": c} for m, c in itertools.product(ends[self.metals], ends[self.colors])
        ]


class LobeNeeds(NamedTuple):
    """How a material's lobes can be found."""

    approximate: bool  # Its own `lobes` say so.
    most_evals: int  # That one thread can call.
    shape: LobeShape | None  # Of the table that stands for its `eval`, if one can.


class LobeFit(NamedTuple):
    """Mixtures at a few nodes. The first axes of both arrays are (roughness, azimuth, view)."""

    shape: LobeShape
    taps: NDArray[np.float32]  # (..., taps, 3): an offset from the mirror direction, and a roughness's root.
    albedos: NDArray[np.float32]  # (..., taps + 1, bases, 3)


def lobe_needs(runner: TrialRunner, wants_table: bool) -> LobeNeeds:
    """Find by trial what varies over a material, and whether a table can follow that."""

    def tried() -> NDArray[Any]:
        random = np.random.default_rng(0).random((3, _POINTS))
        trials = runner.trials(_POINTS, seed=np.arange(_POINTS))
        trials["place"][:, 0], trials["place"][:, 1] = random[0] * _STEEPEST_SLANT, random[1]
        points = runner.points(trials)
        approximate = points["approximate"].any()
        has_one_layer = not (points["coat"].any() or runner.subject.instance.transmits)
        shape = (
            _shape_for(runner, trials, points, random[2])
            if wants_table and approximate and has_one_layer
            else None
        )
        fits = shape and _table_error(runner, shape, trials, points) <= _TOLERANCE
        return np.array([approximate, runner.most_evals, *(shape if shape and fits else ())], int)

    approximate, most_evals, *shape = runner.store.cached(
        (runner.key, wants_table, _recipe()), tried
    ).tolist()
    return LobeNeeds(bool(approximate), most_evals, LobeShape(*shape) if shape else None)


def fit_lobes(runner: TrialRunner, shape: LobeShape) -> LobeFit:
    variant = constants(LOBE_TAPS=shape.taps, LOBE_AZIMUTHS=shape.azimuths)
    fitter = runner.store.gpu.compile(variant.unit(source(__file__, "lobes.slang"), "compute"))
    nodes = shape.roughnesses, shape.azimuths, shape.views

    def fitted() -> NDArray[Any]:
        """The lobes are placed once, and then weighed for each basis: (nodes, lobes, 1 + bases, 3)."""
        trials = runner.trials(
            math.prod(nodes),
            color=_USUAL_COLOR if shape.colors > 1 else OWN,
            metallic=_USUAL_METALLIC if shape.metals > 1 else OWN,
        )
        for axis, (count, index) in enumerate(zip(nodes[::-1], np.indices(nodes)[::-1], strict=True)):
            if count > 1:
                trials["place"][:, axis] = index.ravel() / (count - 1)
        lobes = np.ones((len(trials), shape.taps + 1), record_type(fitter, "lobes"))
        trials, lobes = runner.run(trials, _PLACING, ["trials", "lobes"], (fitter, lobes))
        columns = [lobes["stored"][..., :3]]
        for basis in shape.bases:
            (weighed,) = runner.run(changed(trials, **basis), _WEIGHING, ["lobes"], (fitter, lobes))
            columns.append(weighed["albedo"])
        return np.stack(columns, 2)

    cells = runner.store.cached((fitter.key, shape, runner.key, _recipe()), fitted)
    cells = np.nan_to_num(cells).reshape(*nodes, *cells.shape[1:])
    return LobeFit(shape, cells[..., :-1, 0, :], cells[..., 1:, :])


def _recipe() -> list[str]:
    """The Python that a cached result depends on, as it does on its shaders."""
    return [Path(__file__).with_name(name).read_text("utf-8") for name in ("lobes.py", "trials.py")]


def _shape_for(
    runner: TrialRunner, trials: Records, points: Records, turns: NDArray[Any]
) -> LobeShape | None:
    """The table that follows what `eval` reads. None if more varies than colour, roughness and metallic."""
    trials = changed(trials, first_direction=np.arange(len(trials)) % sum(COARSE))
    own = changed(trials, color=points["color"], metallic=points["metallic"])
    own["place"][:, 2] = points["roughness"]
    first_roughness = own.copy()
    first_roughness["place"][:, 2] = points["roughness"][0]
    variants = [first_roughness, changed(own, metallic=points["metallic"][0]), changed(own, seed=0)]
    found = runner.reflections(
        np.concatenate([own, changed(own, turn=turns), *variants]), Round(COARSE, directions=1)
    )
    light, turned, *others = found["light"].sum(-1).reshape(-1, len(trials))
    by_roughness, by_metallic, by_more = (not np.allclose(each, light, 1e-3, 1e-9) for each in others)
    if by_more:
        return None
    is_anisotropic = abs(turned - light).sum() > _ANISOTROPY * light.sum()
    taps, views, azimuths, roughnesses = _ANISOTROPIC if is_anisotropic else _ISOTROPIC
    return LobeShape(
        max(taps, _LAYERED_TAPS) if _is_layered(runner.subject.instance) else taps,
        views,
        azimuths,
        roughnesses if by_roughness else 1,
        colors=2 if np.ptp(points["color"], axis=0).any() else 1,
        metals=2 if by_metallic else 1,
    )


def _is_layered(instance: MaterialInstance) -> bool:
    """Whether a `[Reshapes]` parameter is away from its default. Being loaded is not enough."""
    return any(
        parameter.kind == "map"
        or (instance.numbers.flat[place : place + parameter.size] != np.float32(parameter.default)).any()
        for parameter, place in instance.places
        if "Reshapes" in parameter.marks
    )


def _table_error(runner: TrialRunner, shape: LobeShape, trials: Records, points: Records) -> float:
    """The worst error in what a table assumes: that `eval` is a blend of its bases, and of its nodes."""
    axes = enumerate((shape.views, shape.azimuths, shape.roughnesses))
    errors = [_error_between_nodes(runner, trials[0], axis, count) for axis, count in axes if count > 1]
    if len(shape.bases) > 1:
        errors.append(_error_between_bases(runner, shape, trials[:_BLENDED_POINTS], points[:_BLENDED_POINTS]))
    return max(errors)


def _error_between_bases(runner: TrialRunner, shape: LobeShape, trials: Records, points: Records) -> float:
    """How far `eval` is from linear in metallic, and in each channel of the colour by itself."""
    variants = [trials, *(changed(trials, **basis) for basis in shape.bases)]
    light = runner.reflections(np.concatenate(variants), Round(SPARSE))["light"]
    actual, *ends = light.reshape(len(variants), len(trials), -1, 3)
    shares = {"color": points["color"][:, None], "metallic": points["metallic"][:, None, None]}
    blended = np.zeros_like(actual)
    for basis, end in zip(shape.bases, ends, strict=True):
        blended += end * math.prod(1 - abs(shares[name] - at) for name, at in basis.items() if at != OWN)
    return _root_mean_square(abs(blended - actual).sum(1) / (actual.sum(1) + _DARK))


def _error_between_nodes(runner: TrialRunner, trial: np.void, axis: int, count: int) -> float:
    """How far the albedo and the width of `eval` are from linear between the nodes of one axis."""
    last = int(_STEEPEST_SLANT * (count - 1)) if axis == 0 else count - 1
    places = np.arange(3 * last + 1) / (3 * (count - 1))  # Each node, and two places before the next.
    trials = np.full(len(places), trial)
    trials["place"][:, axis] = places
    found = runner.reflections(trials, Round(FINE))
    light, albedo = np.einsum("tdc->td", found["light"]), np.einsum("tdc->tc", found["light"])
    log_width = (light * np.log(found["distance"] + 1e-4)).sum(1) / (light.sum(1) + _DARK)
    measures = np.column_stack([albedo, _ERROR_PER_WIDTH * log_width])
    blended = np.column_stack([np.interp(places, places[::3], each[::3]) for each in measures.T])
    errors = abs(blended - measures) / np.column_stack([albedo + _DARK, np.ones(len(places))])
    return _root_mean_square(errors.max(1))


def _root_mean_square(errors: NDArray[Any]) -> float:
    return float(np.sqrt(np.mean(errors**2)))
