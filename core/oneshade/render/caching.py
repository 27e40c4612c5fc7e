"""The two ways in which a renderer avoids doing work twice."""

import functools
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")

_MOST_ENTRIES = 512
_MOST_BYTES = 256 << 20


def remembered(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    """A derived value: a method that runs again only when its arguments differ from the last call's.

    The arguments are its inputs, and all of them are its key. Arrays count by their contents. So hand it the
    narrowest values that it needs, which must not change in place, and let it use `self` only for storage.
    A `FrameInputs` is new in every frame: give parts of it, and make steps from the result afterwards.
    """
    slot = f"_last_{method.__name__}"

    @functools.wraps(method)
    def wrapper(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = [
            _contents(each) if type(each) is np.ndarray else each
            for each in (*args, *kwargs, *kwargs.values())
        ]
        last: tuple[object, T] | None = self.__dict__.get(slot)
        if last is None or last[0] != key:
            last = self.__dict__[slot] = key, method(self, *args, **kwargs)
        return last[1]

    return wrapper


def _contents(array: NDArray[Any]) -> object:
    return array.dtype, array.shape, array.tobytes()


class Cache:
    """What outlives a renderer's scenes. Entries that were used longest ago are dropped first."""

    def __init__(self) -> None:
        self._entries: OrderedDict[tuple[Hashable, weakref.ref[Any] | None], tuple[Any, int]] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T], *, source: object = None, size: int = 0) -> T:
        """The value under `key`, made on first use. Give the `size` in bytes of a large one.

        If it is made from an object such as an image, give that as `source`, which is then not kept alive.
        """
        full = key, None if source is None else weakref.ref(source)
        if full not in self._entries:
            made = make(), size
            self._entries = kept = OrderedDict((k, v) for k, v in self._entries.items() if not k[1] or k[1]())
            while len(kept) >= _MOST_ENTRIES or sum(entry[1] for entry in kept.values()) > _MOST_BYTES:
                kept.popitem(last=False)
            kept[full] = made
        self._entries.move_to_end(full)
        value: T = self._entries[full][0]
        return value
