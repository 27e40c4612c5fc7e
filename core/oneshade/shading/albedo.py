"""Albedo tables for microfacet terms that the library has no fit for, integrated on the device."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Buffer, Launcher, Usage
from oneshade.scene.models import Model
from oneshade.scene.parameters import Parameter
from oneshade.shading.loading import Loader, literal
from oneshade.shading.specialization import Specialization, alias, constants, loader, source
from oneshade.shading.tables import CELL_BYTES, TableSource, TableStore
from oneshade_slang import Source

# Cosines, azimuths, roughnesses and anisotropies.
_ISOTROPIC_TABLE = (48, 1, 48, 1)
_ANISOTROPIC_TABLE = (24, 8, 18, 16)
_ROLES = ("distribution", "masking")


@dataclass(frozen=True)
class AlbedoRequest:
    """The source of an albedo table. `tables` are those that its terms read, at places in `numbers`."""

    facets: Specialization
    shape: tuple[int, int, int, int]
    numbers: tuple[tuple[float, ...], ...]
    tables: tuple[tuple[TableSource, int], ...]

    @property
    def key(self) -> object:
        return self.facets, self.shape, self.numbers, tuple(table.key for table, _ in self.tables)

    def cells(self, store: TableStore) -> NDArray[np.uint16]:
        samples, threads = (987, 64) if self.shape == _ISOTROPIC_TABLE else (233, 16)
        variant = self.facets + constants(SAMPLES=samples, THREADS_PER_CELL=threads)
        program = store.gpu.compile(variant.unit(source(__file__, "albedo.slang"), "compute"))

        def integrate() -> NDArray[np.float32]:
            count, given = math.prod(self.shape), np.array([self.shape, *self.numbers], np.float32)
            given[1:] = store.filled(given[1:], self.tables, given)
            cells = Buffer(count * CELL_BYTES, Usage.STORAGE)
            buffers = {"given": store.gpu.buffer(given, Usage.STORAGE), "cells": cells}
            launcher = Launcher(
                store.gpu, "table", program, {"integration": buffers, "tables": store.values}, cells
            )
            return launcher.start(count * threads).read().arrays["results"].view(np.float32)

        read = [table.key for table, _ in self.tables]
        cells = store.cached((program.key, self.shape, self.numbers, read), integrate)
        weights = _mean_weights(*self.shape[:2])
        views = cells.reshape(-1, len(weights), 4)
        table = np.concatenate([views, (weights @ views)[:, None]], axis=1).reshape(-1, 4).clip(0, 1)
        table[:, 0] **= 0.5
        return np.asarray((table * 0xFFFF).round(), np.uint16)


def request_albedo(
    load: Loader, variable: str, model: Model, values: Mapping[str, Any], specialize: bool
) -> None:
    """Point each `AlbedoTable` in a model at the albedo of the distribution and masking beside it."""
    for path, (field, beside) in model.albedo_tables.items():
        prefix = path.removesuffix(field.name)
        terms = [model.terms.get(role) for role in _ROLES]
        structs = [
            term.slang_name if term else beside[role] for term, role in zip(terms, _ROLES, strict=True)
        ]
        anisotropic = "Tangent" in load.active
        fitted = field.attributes.get("Fitted") == (", ".join(structs),) and not anisotropic
        if fitted and specialize:
            continue
        shape = (0, 0, 0, 0) if fitted else _ANISOTROPIC_TABLE if anisotropic else _ISOTROPIC_TABLE
        start, place = load.number(0.0), load.end - 1
        counts = [literal(pair) if specialize else load.number(pair) for pair in (shape[:2], shape[2:])]
        load.assignments.append(f"{variable}.{path} = {{ {start}, {', '.join(counts)} }}")
        if not fitted:
            modules = [module for term in terms for module in (term.modules() if term else model.modules)]
            load.tables.append((_request(model, values, prefix, structs, modules, shape), place))


def _request(
    model: Model,
    values: Mapping[str, Any],
    prefix: str,
    structs: Sequence[str],
    modules: Sequence[Source],
    shape: tuple[int, int, int, int],
) -> AlbedoRequest:
    """The table of the `Microfacets` whose fields' paths start with `prefix`."""
    own, lines = Loader(specialize=False), ["Microfacets<D, G> facets = {}"]
    for parameter in model.own_parameters:
        if parameter.kind != "map" and parameter.path.startswith(prefix) and shapes_albedo(parameter):
            given = values.get(parameter.name)
            expression = own.value(parameter, parameter.default if given is None else given)
            lines.append(f"facets.{parameter.path.removeprefix(prefix)} = {expression}")
    types, signature = dict(zip("DG", structs, strict=True)), "Microfacets<D, G> load<R : IRows>(R inputs)"
    facets = Specialization(loader("Terms", "IFacets", types, signature, [*lines, "return facets"]))
    facets += alias("Facets : IFacets", "Terms", modules, ["oneshade.integrate", "oneshade.default_terms"])
    return AlbedoRequest(facets, shape, tuple(map(tuple, own.rows)), tuple(own.tables))


def shapes_albedo(parameter: Parameter) -> bool:
    """Whether a mode's parameter belongs to a term that its albedo table is made from."""
    return any(step in _ROLES for step in parameter.path.split(".")[:-1])


def _mean_weights(cosines: int, azimuths: int) -> NDArray[np.float64]:
    """Each view's share of the cosine-weighted mean of a table, when it is interpolated."""
    u = (np.arange(4096) + 0.5) / 4096
    # Views are placed by the square roots of their height and of their azimuth's cosine.
    return np.outer(_shares(np.cos(u * np.pi / 2) ** 0.5, azimuths), _shares(u**0.25, cosines)).ravel()


def _shares(places: NDArray[np.float64], count: int) -> Any:
    """The mean weight that linear interpolation at `places`, from 0 to 1, gives each of `count` cells."""
    return np.maximum(1 - abs(places[:, None] * (count - 1) - np.arange(count)), 0).mean(0)
