"""Runs a function of the backend's name on every target, and compares the arrays that it returns."""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from oneshade.conformance.measures import Measure
from oneshade.conformance.process import pickled
from oneshade.conformance.results import CaseResult, Comparison
from oneshade.conformance.targets import Target, Targets, partners
from oneshade.errors import Error
from oneshade.scene import values

Arrays = Mapping[str, NDArray[Any]]

RELATIVE = 1e-3
"""The default `rtol`. Drivers' `sin` and `pow` are good to only about 4e-4."""


@dataclass(frozen=True)
class Tolerance:
    """Two numbers agree within `atol` plus `rtol` times the first. A share `outliers` of an array need not.

    By default whole numbers must be equal. For others `rtol` is `RELATIVE`, and `atol` is `rtol` times the
    array's median magnitude, so that neither the array's scale nor its zero crossings decide.
    """

    rtol: float | None = None
    atol: float | None = None
    outliers: float = 0.0

    def __post_init__(self) -> None:
        for name, most in (("rtol", 1), ("atol", sys.float_info.max), ("outliers", 1)):
            if (given := getattr(self, name)) is not None:
                values.number(name, given, 0, most)

    def measure(self, name: str, expected: NDArray[Any], actual: NDArray[Any]) -> Measure:
        """The share of `actual` that disagrees. NaN agrees with nothing."""
        rtol = (RELATIVE if expected.dtype.kind == "f" else 0) if self.rtol is None else self.rtol
        first, second = expected.astype(float), actual.astype(float)
        sizes = np.where(np.isfinite(first), abs(first), 0)
        typical = np.median(sizes[sizes > 0]) if sizes.any() else 0
        allowed = rtol * sizes + (rtol * typical if self.atol is None else self.atol)
        with np.errstate(all="ignore"):
            distance = np.where(first == second, 0, np.nan_to_num(abs(first - second), nan=np.inf))
            wrong = distance > allowed
            worst = np.unravel_index(np.where(wrong, distance / allowed, 0).argmax(), wrong.shape)
        what = "of its numbers differ"
        if wrong.any():
            place = f" at {[int(index) for index in worst]}" if worst else ""
            what += f", the worst{place}: {actual[worst]:.7g}, not {expected[worst]:.7g}"
        return Measure(name, float(wrong.mean()), self.outliers, what)


def compare_calls(
    name: str, function: Callable[[str], Any], targets: Targets, tolerance: Tolerance, timeout: float
) -> CaseResult:
    """Call `function` in each target's process, with the name that selects the target's adapter there."""
    sent, result = _by_value(function), CaseResult(name)
    with ThreadPoolExecutor(len(targets)) as threads:
        calls = {target: threads.submit(target.call, sent, timeout) for target in targets}
    returned: dict[Target, Arrays] = {}
    for target, call in calls.items():
        try:
            returned[target] = call.result()
        except Error as error:
            result.checks.append(Comparison(target.name, error=str(error)))
    for target, other in partners(returned).items():
        result.checks.append(_compared(target, returned[target], other, returned[other], tolerance))
    return result


def named_arrays(returned: Any, name: str = "result") -> Iterator[tuple[str, NDArray[Any]]]:
    """The arrays in what a function returned, each with the expression that reaches it."""
    if isinstance(returned, tuple) and hasattr(returned, "_fields"):
        parts = {f".{field}": getattr(returned, field) for field in returned._fields}
    elif isinstance(returned, Mapping):
        parts = {f"[{key!r}]": part for key, part in returned.items()}
    elif isinstance(returned, tuple | list) and not all(map(np.isscalar, returned)):
        parts = {f"[{index}]": part for index, part in enumerate(returned)}
    elif (array := np.asarray(returned)).dtype.names:
        parts = {f"[{field!r}]": array[field] for field in array.dtype.names}
    elif array.dtype.kind in "fiub":
        yield name, array
        return
    else:
        raise Error(
            f"Its {name} is a {type(returned).__name__}. Return real numbers in arrays, or dicts, lists or "
            "tuples of those."
        )
    for suffix, part in parts.items():
        yield from named_arrays(part, name + suffix)


def _compared(
    target: Target, actual: Arrays, other: Target, expected: Arrays, tolerance: Tolerance
) -> Comparison:
    forms = [{name: f"{a.dtype}{list(a.shape)}" for name, a in each.items()} for each in (actual, expected)]
    if forms[0] != forms[1]:
        return Comparison(target.name, error=f"It returns {forms[0]}, but {other.name} returns {forms[1]}.")
    measures = [tolerance.measure(name, each, actual[name]) for name, each in expected.items() if each.size]
    if not measures:
        return Comparison(target.name, error="It returns no numbers, so there is nothing to compare.")
    return Comparison(
        target.name,
        other.name,
        "one driver" if target.shares_driver(other) else "across drivers",
        tuple(measures),
    )


def _by_value(function: Callable[[str], Any]) -> bytes:
    """Pickle a function with all that it uses of its module, which a target may be unable to import."""
    module = inspect.getmodule(getattr(function, "func", function)) or sys.modules["__main__"]
    is_ours = module.__name__.partition(".")[0] == "oneshade"
    newly = not is_ours and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    try:
        if newly:
            cloudpickle.register_pickle_by_value(module)
        return pickled(function, "The function")
    finally:
        if newly:
            cloudpickle.unregister_pickle_by_value(module)
