"""Checks on the numbers that users give, and what becomes of their edits to objects."""

import itertools
import math
import reprlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from oneshade.errors import Error

T = TypeVar("T")
Vec3 = tuple[float, float, float]
Floats = NDArray[np.floating[Any]]

LARGEST = float(np.finfo(np.float32).max)


class Editable:
    """An object that users edit in place.

    Its `revision` rises with each edit. `Editable.latest` rises with any object's, so an idle frame need
    inspect none.
    """

    latest = 0
    _clock = itertools.count(1)
    _edited_at = 0

    @property
    def revision(self) -> int:
        return self._edited_at

    def _mark_edited(self) -> None:
        self.__dict__["_edited_at"] = Editable.latest = next(Editable._clock)

    def __getstate__(self) -> dict[str, Any]:
        """Without the revision, so that equal objects pickle alike."""
        return {name: value for name, value in self.__dict__.items() if name != "_edited_at"}


class ReadOnlyError(Error, AttributeError):
    """An assignment to an object that cannot be edited."""


def read_only(advice: str) -> Callable[[type[T]], type[T]]:
    """Make a class refuse assignments, with advice on what to do instead."""

    def decorate(cls: type[T]) -> type[T]:
        def refuse(self: T, name: str, value: object) -> None:
            raise ReadOnlyError(f"Cannot set '{name}': an osh.{cls.__name__} cannot be edited. {advice}")

        cls.__setattr__ = refuse  # type: ignore[assignment]
        return cls

    return decorate


class ReadOnlyArrays:
    """Keeps an object's arrays read-only in a pickled or copied one, where NumPy would make them writable."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for value in state.values():
            held = tuple(value.values()) if isinstance(value, dict) else value
            for each in held if isinstance(held, tuple) else (held,):
                if isinstance(each, np.ndarray):
                    each.flags.writeable = False
        self.__dict__.update(state)


def number(name: str, value: Any, low: float = -LARGEST, high: float = LARGEST) -> float:
    try:
        result = math.nan if isinstance(value, str) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not low <= result <= high:
        bounded = f" from {low:g} to {high:g}" if high < LARGEST else f" of at least {low:g}"
        wanted = f"a number{bounded}" if low > -LARGEST else "a finite number"
        raise Error(f"{name} must be {wanted}, not {reprlib.repr(value)}.")
    return result


def positive(name: str, value: Any) -> float:
    result = number(name, value)
    if result <= 0:
        raise Error(f"{name} must be above 0, not {value!r}.")
    return result


def vector(name: str, value: Any, size: int = 3, low: float = -LARGEST, high: float = LARGEST) -> Any:
    """A tuple of `size` numbers."""
    try:
        fits = not isinstance(value, str | dict) and len(value) == size
    except TypeError:
        fits = False
    if not fits:
        raise Error(f"{name} must be {size} numbers, not {reprlib.repr(value)}.")
    return tuple([number(name, component, low, high) for component in value])


def color(name: str, value: Any, high: float = LARGEST) -> Vec3:
    """Linear RGB, from three numbers or from one for grey."""
    result: Vec3 = vector(name, (value,) * 3 if np.isscalar(value) else value, 3, 0, high)
    return result


def direction(name: str, value: Any) -> Vec3:
    x, y, z = vector(name, value)
    length = math.hypot(x, y, z)
    if length == 0:
        raise Error(f"{name} must not be zero.")
    return (x, y, z) if abs(length - 1) < 1e-12 else (x / length, y / length, z / length)


def frozen(name: str, value: ArrayLike, dtype: DTypeLike, *shapes: tuple[int | None, ...]) -> NDArray[Any]:
    """A finite, contiguous, read-only array of one of `shapes`. It is a copy if `value` could change."""
    try:
        keep = isinstance(value, np.ndarray) and _is_constant(value)
        with np.errstate(over="ignore", invalid="ignore"):
            array = np.array(value, dtype, order="C", copy=None if keep else True)
    except (TypeError, ValueError, OverflowError) as error:
        raise Error(f"{name} must be an array of numbers: {error}") from error
    for shape in shapes:
        if len(shape) == array.ndim and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True)):
            break
    else:
        wanted = " or ".join(str(shape).replace("None", "N") for shape in shapes)
        raise Error(f"{name} must have shape {wanted}, not {array.shape}.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise Error(f"{name} must be finite, but holds NaN or infinity.")
    array.flags.writeable = False
    return array


def real_array(name: str, value: Any, kinds: str = "fiub") -> NDArray[Any]:
    """`value` as an array of real numbers, whose dtype is of one of `kinds`. It is not copied."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise Error(f"{name} must be an array of numbers: {error}") from error
    if array.dtype.kind not in kinds:
        found = array.dtype if array.ndim else reprlib.repr(value)
        raise Error(f"{name} must hold real numbers, not {found}.")
    return array


def _is_constant(memory: Any) -> bool:
    """Whether an array is read-only, and so is all that it is a view of."""
    while isinstance(memory, np.ndarray | memoryview):
        if isinstance(memory, np.ndarray) and memory.flags.writeable:
            return False
        memory = memory.base if isinstance(memory, np.ndarray) else memory.obj
    return memory is None or isinstance(memory, bytes)
