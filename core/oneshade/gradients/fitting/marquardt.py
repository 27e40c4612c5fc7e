"""The descent of `fit_brdf`, which has the derivative of each sample by each number."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from oneshade.function.devices import borrow
from oneshade.gradients.fitting.search import Search
from oneshade.gradients.variables import Array, Variable, stand_ins
from oneshade.physics import Probe, brdf
from oneshade.physics.jacobian import cell_jacobian, jacobian
from oneshade.scene import Material, Table
from oneshade.shading.binding import MaterialInstance, bind

EXACT = 1e-9

_DARK = 0.05  # Values are compared in ratio above this, and by their difference below it.
_LEAST_GAIN = 1e-5  # A descent ends when a step promises less than this share of the loss.
_REACH = 0.3  # Of one step, as a share of a value's scale. A longer one may land on a plateau.


class BrdfObjective:
    """The loss between `material` and `wanted` values, as a function of the variables of `search`."""

    def __init__(
        self, material: Material, search: Search, v: Array, l: Array, wanted: Array, backend: str | None
    ) -> None:
        self._material, self._search, self._v, self._l, self._backend = material, search, v, l, backend
        self._goal, self._given = _compressed(wanted), search.best
        self._responses = np.zeros_like(self._given)

    def descend(self, start: Array, most_steps: int) -> None:
        """Levenberg and Marquardt's method. SciPy's takes seconds for each step with a table."""
        search, damping = self._search, 1e-3
        end, here = len(search.losses) + most_steps, search.place(start)
        loss, found = self._evaluate()
        while EXACT < loss < np.inf and len(search.losses) < end:
            scales = np.minimum(search.high - search.low, 3 * np.maximum(abs(here), 1))
            normal, gradient = self._linearised(found, scales)
            self._responses += normal.diagonal()
            search.respond(self._responses)
            is_held = np.where(gradient > 0, here <= search.low, here >= search.high)
            free = np.flatnonzero(~is_held & (gradient != 0))
            normal, step = sparse.csc_array(normal)[free][:, free], np.zeros_like(here)
            while free.size:
                damped = normal + damping * normal.diagonal().max() * sparse.identity(free.size)
                step[free] = spsolve(sparse.csc_array(damped), -gradient[free])
                if not -gradient @ step > _LEAST_GAIN * loss:
                    return
                moved = here + scales * step.clip(-_REACH, _REACH)
                there = search.place(np.where(self._responses, moved, self._given))  # The idle stay as given.
                if (tried := self._evaluate())[0] < loss:
                    here, (loss, found), damping = there, tried, max(damping / 3, 1e-12)
                    break
                damping *= 4
            else:
                return

    def _values(self, material: Material) -> Array:
        return brdf(material, self._v, self._l, backend=self._backend)

    def _evaluate(self) -> tuple[float, Array]:
        """The loss and the BRDF, at the values that were placed last."""
        found = self._values(stand_ins(self._search.variables)[self._material])
        self._search.record(loss := float(np.square(_compressed(found) - self._goal).mean()))
        return loss, found

    def _linearised(self, found: Array, scales: Array) -> tuple[Any, Array]:
        """JᵀJ and Jᵀr, for the residuals r and their derivatives J by each number over its scale."""
        stand_in = stand_ins(self._search.variables)[self._material]
        instance = bind(stand_in)
        slopes = self._by_tables(instance, len(scales)) + self._by_numbers(stand_in, instance)
        slopes = sparse.diags(1 / (_DARK + abs(found.ravel()))) @ slopes @ sparse.diags(scales)
        slopes.data[~np.isfinite(slopes.data)] = 0
        if slopes.nnz > np.prod(slopes.shape) / 10:
            slopes = slopes.toarray()
        return slopes.T @ slopes / found.size, slopes.T @ (
            _compressed(found) - self._goal
        ).ravel() / found.size

    def _by_numbers(self, stand_in: Material, instance: MaterialInstance) -> Any:
        """The BRDF's derivatives by all but the tables that the device differentiates, as a sparse matrix."""
        variables = self._search.variables
        places = {each: each.places(self._material, instance) for each in variables if each.parameter.numeric}
        wanted = [place + n for each in places for place in places[each] for n in range(each.parameter.size)]
        if wanted:
            _, (derivatives,) = jacobian(Probe([instance], self._backend), self._v, self._l, wanted)

        def column(variable: Variable, index: int) -> Any:
            if variable.is_numerical:
                return variable.difference(
                    index, lambda held: self._values(variable.copy_with(stand_in, held))
                )
            slope, own = np.ravel(variable.slope()), np.isin(wanted, np.add(places[variable], index))
            return derivatives[..., own].sum(-1) * slope[index % len(slope)]

        def columns(variable: Variable) -> Any:
            size = variable.get().size
            if not (variable.is_numerical or variable.parameter.numeric):
                return sparse.csr_array((self._goal.size, size))
            return sparse.csr_array(np.transpose([column(variable, n).ravel() for n in range(size)]))

        return sparse.hstack([columns(each) for each in variables])

    def _by_tables(self, instance: MaterialInstance, count: int) -> Any:
        """The same by those tables."""
        pairs = zip(self._search.variables, self._search.spans, strict=True)
        tables = [(each, span) for each, span in pairs if not (each.parameter.numeric or each.is_numerical)]
        if not tables:
            return sparse.csr_array((self._goal.size, count))
        counts, records = cell_jacobian(Probe([instance], self._backend), self._v, self._l)
        with borrow(self._backend) as device:
            numbers = instance.numbers_in(device.tables).ravel()
        # Each component of a cell gets its number's column plus 2, as those that are filled in are 0 or 1.
        cells = records["cell"].astype(int)
        columns = np.zeros(records["gradient"].shape, int)
        for variable, span in tables:
            own = Table(np.arange(span.start + 2, span.stop + 2).reshape(variable.get().shape)).cells()
            for start in numbers[variable.places(self._material, instance)].astype(int):
                is_own = (start <= cells) & (cells < start + len(own))
                columns[is_own] = own[cells[is_own] - start]
        ends = 4 * np.append(0, counts.cumsum())
        return sparse.csr_array(
            (records["gradient"].ravel(), columns.ravel(), ends), (len(counts), count + 2)
        )[:, 2:]


def _compressed(found: Array) -> Array:
    return np.asarray(np.sign(found) * np.log1p(abs(found).astype(float) / _DARK))
