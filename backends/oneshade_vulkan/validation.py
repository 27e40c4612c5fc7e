"""With ONESHADE_VALIDATE=1, the Khronos validation layer's warnings and errors become exceptions."""

import functools
import os
import threading
from collections import deque
from typing import Any

from oneshade.errors import DeviceError
from oneshade_vulkan.api import NULL, Handle, check, ffi, struct, text, vk

LAYER = b"VK_LAYER_KHRONOS_validation"
EXTENSIONS = [b"VK_EXT_debug_utils", b"VK_EXT_validation_features"]
MISSING = (
    "ONESHADE_VALIDATE is set, but the Khronos validation layer is not installed. Unset it, or install "
    "vulkan-validationlayers (Debian, Ubuntu, Homebrew), vulkan-validation-layers (Fedora) or the Vulkan SDK."
)

_messages: deque[str] = deque()
_lock = threading.Lock()


def requested() -> bool:
    return os.environ.get("ONESHADE_VALIDATE", "") not in ("", "0")


def features() -> Handle:
    synchronization = vk.VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
    return struct("VkValidationFeaturesEXT", pEnabledValidationFeatures=[synchronization])


@functools.cache
def _callback() -> Handle:
    def collect(severity: int, kind: int, data: Handle, user: Handle) -> int:
        _messages.append(text(data.pMessage))
        return 0

    return ffi.callback("PFN_vkDebugUtilsMessengerCallbackEXT", collect)


def listen(instance: Handle) -> None:
    """Collect what the layer finds wrong. Hints on speed and the loader's remarks are not faults."""
    address = vk.vkGetInstanceProcAddr(instance, b"vkCreateDebugUtilsMessengerEXT")
    create_messenger = ffi.cast("PFN_vkCreateDebugUtilsMessengerEXT", address)
    info = struct(
        "VkDebugUtilsMessengerCreateInfoEXT",
        messageSeverity=vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
        | vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        messageType=vk.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        pfnUserCallback=_callback(),
    )
    check(create_messenger(instance, info, NULL, ffi.new("VkDebugUtilsMessengerEXT *")), "start validation")


def raise_findings() -> None:
    with _lock:
        found = [_messages.popleft() for _ in range(len(_messages))]
    if found:
        raise DeviceError(f"Vulkan validation reported {len(found)} problem(s):\n" + "\n".join(found[:5]))


class Validated:
    """A device whose every method ends by raising what the layer has reported so far."""

    def __init__(self, device: object) -> None:
        self._device = device

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._device, name)
        if not callable(member):
            return member

        def checked(*arguments: Any) -> Any:
            result = member(*arguments)
            raise_findings()
            return result

        return checked
