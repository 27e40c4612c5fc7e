"""The C API: the `vulkan` package's declarations, without its slow Python wrappers."""

import contextlib
import functools
import importlib.util
import itertools
import re
import sys
from importlib.machinery import PathFinder
from typing import Any

from oneshade.device import INSTALL_DRIVER
from oneshade.errors import DeviceError

# Any cffi value: a handle, a pointer or a struct.
Handle = Any

LOADERS = {
    "win32": ["vulkan-1.dll"],
    "darwin": [f"{folder}libvulkan.1.dylib" for folder in ("", "/opt/homebrew/lib/", "/usr/local/lib/")],
}.get(sys.platform, ["libvulkan.so.1"])


def _declarations() -> Handle:
    """The package's cffi module alone. Its `__init__` would first define thousands of wrappers."""
    package = importlib.util.find_spec("vulkan")
    folders = package.submodule_search_locations if package else None
    spec = PathFinder.find_spec("vulkan._vulkancache", folders or [])
    if spec is None or spec.loader is None:
        raise DeviceError("The Python package 'vulkan' is missing or unusable. Install oneshade again.")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.ffi


def _open_loader() -> Handle:
    for name in LOADERS:
        with contextlib.suppress(OSError):
            return ffi.dlopen(name)
    raise DeviceError(f"No Vulkan loader ({LOADERS[0]}) was found, and so no driver. {INSTALL_DRIVER}")


ffi = _declarations()
# Every function and constant, under its name in C.
vk = _open_loader()
NULL: Handle = ffi.NULL
WHOLE_SIZE = 2**64 - 1
IGNORED = EXTERNAL = 2**32 - 1


class OutOfMemory(DeviceError):
    """The host or the device has run out of memory. Another type of memory may still have room."""


def result_name(result: int) -> str:
    return str(ffi.string(ffi.cast("VkResult", result)))


def check(result: int, doing: str) -> None:
    """Raise if `result` is an error. `doing` completes "could not ..."."""
    if result >= 0:
        return
    failure = f"Vulkan could not {doing} ({result_name(result)})"
    if result in (vk.VK_ERROR_OUT_OF_HOST_MEMORY, vk.VK_ERROR_OUT_OF_DEVICE_MEMORY):
        raise OutOfMemory(
            f"{failure}: out of memory. Try a smaller picture or scene, or close other renderers."
        )
    if result == vk.VK_ERROR_DEVICE_LOST:
        raise DeviceError(
            f"{failure}: the device was lost. A frame ran too long, or the driver was reset. "
            "Open a new renderer."
        )
    raise DeviceError(f"{failure}. Try another adapter or a newer driver.")


def struct(name: str, /, **fields: Any) -> Handle:
    """A pointer to a new struct, which keeps alive all that it points to.

    A dict stands for a struct, a list for an array and bytes for a string. `sType` is filled in, and so is
    the count that comes before each array.
    """
    kept: list[Handle] = []
    ctype = ffi.typeof(f"{name} *")
    pointer = ffi.new(ctype, _convert(ctype.item, fields, kept))
    return ffi.gc(pointer, lambda _: kept.clear())


def _convert(ctype: Handle, value: Any, kept: list[Handle]) -> Any:
    if isinstance(value, int | float):
        return value
    if isinstance(value, ffi.CData):
        kept.append(value)
        return value
    if ctype.kind == "pointer":
        if not isinstance(value, bytes):
            items = [value] if isinstance(value, dict) else value
            value = [_convert(ctype.item, item, kept) for item in items]
        kept.append(ffi.new(ffi.getctype(ctype.item, "[]"), value))
        return kept[-1]
    if isinstance(value, dict):
        types, counts, tag = _describe(ctype)
        lengths = {counts[name]: len(item) for name, item in value.items() if name in counts}
        return tag | lengths | {name: _convert(types[name], item, kept) for name, item in value.items()}
    return value


@functools.cache
def _describe(ctype: Handle) -> tuple[dict[str, Handle], dict[str, str], dict[str, int]]:
    """A struct's field types, the field that counts each of its arrays, and its `sType` if it has one."""
    types = {name: field.type for name, field in ctype.fields}
    counts = {
        name: before
        for before, name in itertools.pairwise(types)
        if before.endswith("Count") and types[name].kind == "pointer"
    }
    words = re.findall(r"[A-Z][a-z]+|[A-Z]+|\d+", ctype.cname.split()[-1].removeprefix("Vk"))
    tag = "VK_STRUCTURE_TYPE_" + "_".join(words).upper()
    return types, counts, {"sType": getattr(vk, tag)} if "sType" in types else {}


def create(device: Handle, kind: str, /, **fields: Any) -> Handle:
    """Call `vkCreate<kind>` with a `Vk<kind>CreateInfo` of these fields."""
    handle = ffi.new(f"Vk{kind} *")
    info = struct(f"Vk{kind}CreateInfo", **fields)
    check(getattr(vk, f"vkCreate{kind}")(device, info, NULL, handle), f"create a Vk{kind}")
    return handle[0]


def listed(function: Handle, item: str, *arguments: Any) -> Handle:
    """The array from a function that is called once for the count and again for the items."""
    count = ffi.new("uint32_t *")
    check(function(*arguments, count, NULL) or 0, f"list each {item}")
    items = ffi.new(f"{item}[]", count[0])
    check(function(*arguments, count, items) or 0, f"list each {item}")
    return items


def text(characters: Handle) -> str:
    return str(ffi.string(characters).decode(errors="replace"))
