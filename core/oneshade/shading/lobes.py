"""Any BRDF as a mixture of round lobes, fitted on the device from its `eval` alone."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.shading.binding import MaterialInstance
from oneshade.shading.specialization import Specialization, constants, source
from oneshade.shading.tables import TableStore

_TRIALS = 1024
_ANISOTROPY = 0.02  # The share of its light by which a BRDF must change when it is turned.
# Taps, views, azimuths and roughnesses.
_ISOTROPIC, _ANISOTROPIC = (5, 16, 1, 9), (11, 9, 17, 7)
_LAYERED_TAPS = 8  # For a layer such as sheen, which shares them with the highlight under it.


class Survey(NamedTuple):
    """What trials at random texels and places show of a material."""

    color: bool  # It varies over the surface.
    roughness: bool  # These two vary, and `eval` reads them.
    metallic: bool
    irregular: bool  # So does something else that `eval` reads, or a coat follows a normal of its own.
    anisotropic: bool
    approximate: bool  # Its `lobes` say so.


class LobeShape(NamedTuple):
    """The size of a lobe table, as the constants of lobe_table.slang describe it."""

    taps: int
    views: int
    azimuths: int
    roughnesses: int
    bases: int

    @property
    def specialization(self) -> Specialization:
        return constants(**{f"LOBE_{name.upper()}": count for name, count in self._asdict().items()})


class LobeFit(NamedTuple):
    """Mixtures at a few nodes. The first axes of both arrays are (roughness, azimuth, view)."""

    shape: LobeShape
    taps: NDArray[np.float32]  # (..., taps, 3): an offset from the mirror direction, and a roughness's root.
    albedos: NDArray[np.float32]  # (..., taps + 1, bases, 3)


def survey_of(instance: MaterialInstance, store: TableStore, shared: bool) -> Survey:
    """Find what varies over a material. A `shared` table must serve any colour, roughness and metallic."""
    header = np.array([[0, 0, 0, 0], [0, shared, 0, 0]])
    trials = _run(instance, store, Specialization(), header, _TRIALS, 2)
    color, roughness, metallic, other, light, turned, approximate, coat = trials.sum(0).ravel().tolist()
    flags = color, roughness, metallic, other + coat, turned > _ANISOTROPY * light, approximate
    return Survey(*map(bool, flags))


def fit_lobes(instance: MaterialInstance, survey: Survey, store: TableStore) -> LobeFit:
    taps, views, azimuths, roughnesses = _ANISOTROPIC if survey.anisotropic else _ISOTROPIC
    if _is_layered(instance):
        taps = max(taps, _LAYERED_TAPS)
    shape = LobeShape(taps, views, azimuths, roughnesses if survey.roughness else 1, 2 << survey.metallic)
    nodes = shape.roughnesses, azimuths, views
    variant = constants(LOBE_TAPS=taps, LOBE_AZIMUTHS=azimuths)
    header = np.array([shape[1:], [survey.color, 0, 0, 0]])
    cells = _run(instance, store, variant, header, math.prod(nodes), taps + (taps + 1) * shape.bases)
    places, albedos = np.split(np.nan_to_num(cells[..., :3]).reshape(*nodes, -1, 3), [taps], 3)
    return LobeFit(shape, places, albedos.reshape(*nodes, taps + 1, shape.bases, 3))


def _is_layered(instance: MaterialInstance) -> bool:
    """Whether a `[Reshapes]` parameter is away from its default. Being loaded is not enough."""
    return any(
        parameter.kind == "map"
        or (instance.numbers.flat[place : place + parameter.size] != np.float32(parameter.default)).any()
        for parameter, place in instance.places
        if "Reshapes" in parameter.marks
    )


def _run(
    instance: MaterialInstance,
    store: TableStore,
    variant: Specialization,
    header: NDArray[np.floating],
    threads: int,
    rows: int,
) -> NDArray[np.float32]:
    """The results of lobes.slang, as (threads, rows, 4). It surveys unless `variant` asks for taps."""
    unit = (instance.shader.specialization + variant).unit(source(__file__, "lobes.slang"), "compute")
    tables = [(table, header.size + place) for table, place in instance.tables]
    given = np.concatenate([header, instance.numbers])
    return store.integrate(unit, given, threads, tables, rows).reshape(threads, rows, 4)
