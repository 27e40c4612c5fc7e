"""The process's Vulkan instance, and the physical devices that it finds."""

import functools
import os
import threading
from dataclasses import dataclass, replace
from typing import Literal

from oneshade.device import INSTALL_DRIVER, Adapter, quiet_loader
from oneshade.errors import DeviceError
from oneshade_vulkan import validation
from oneshade_vulkan.api import NULL, Handle, check, ffi, listed, result_name, struct, text, vk

VULKAN_1_1 = 1 << 22 | 1 << 12
IMAGE_ROBUSTNESS = "VK_EXT_image_robustness"
PORTABILITY_ENUMERATION = "VK_KHR_portability_enumeration"
PORTABILITY_SUBSET = "VK_KHR_portability_subset"
PORTABILITY_SUBSET_FEATURES = 1000163000

# Best first.
KINDS: dict[int, Literal["discrete", "integrated", "software", "other"]] = {
    vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: "discrete",
    vk.VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: "integrated",
    vk.VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: "other",
    vk.VK_PHYSICAL_DEVICE_TYPE_OTHER: "other",
    vk.VK_PHYSICAL_DEVICE_TYPE_CPU: "software",
}

# What core WebGPU promises, and what Slang's SPIR-V may ask for. Each is turned on if it is there.
FEATURES = (
    "robustBufferAccess",
    "fullDrawIndexUint32",
    "imageCubeArray",
    "independentBlend",
    "sampleRateShading",
    "fragmentStoresAndAtomics",
    "vertexPipelineStoresAndAtomics",  # For the channel alone.
    "shaderImageGatherExtended",
    "shaderStorageImageExtendedFormats",
    "shaderStorageImageReadWithoutFormat",
    "shaderStorageImageWriteWithoutFormat",
)


@dataclass(frozen=True)
class PhysicalDevice:
    """An adapter and its properties. `family` is a queue family that both draws and computes."""

    handle: Handle
    adapter: Adapter
    properties: Handle
    extensions: frozenset[str]
    family: int
    timestamp_bits: int

    def open(self) -> Handle:
        """Create a logical device with one queue."""
        # The query fills this chain with what is supported, and creation then turns all of that on.
        chain = struct("VkPhysicalDeviceShaderDrawParametersFeatures")
        extensions = []
        if IMAGE_ROBUSTNESS in self.extensions:  # Without it, loading a texel outside an image is undefined.
            chain = struct("VkPhysicalDeviceImageRobustnessFeatures", pNext=chain)
            extensions.append(IMAGE_ROBUSTNESS.encode())
        if PORTABILITY_SUBSET in self.extensions:
            # The package omits this provisional struct. Like it, this one is a header and then flags.
            chain = struct("VkPhysicalDeviceFeatures2", sType=PORTABILITY_SUBSET_FEATURES, pNext=chain)
            extensions.append(PORTABILITY_SUBSET.encode())
        supported = struct("VkPhysicalDeviceFeatures2", pNext=chain)
        vk.vkGetPhysicalDeviceFeatures2(self.handle, supported)
        info = struct(
            "VkDeviceCreateInfo",
            pNext=chain,
            pQueueCreateInfos=[{"queueFamilyIndex": self.family, "pQueuePriorities": [1.0]}],
            ppEnabledExtensionNames=extensions,
            pEnabledFeatures={name: getattr(supported.features, name) for name in FEATURES},
        )
        device = ffi.new("VkDevice *")
        check(vk.vkCreateDevice(self.handle, info, NULL, device), f"open {self.adapter.name}")
        return device[0]


class Instance:
    """A `VkInstance`, kept for the whole process: loading drivers is slow, and unloading them leaks."""

    def __init__(self, validated: bool) -> None:
        self.validated = validated
        self.handle = _create_instance(validated)
        if validated:
            validation.listen(self.handle)
        try:
            self.physical_devices = _physical_devices(self.handle)
        except DeviceError as error:
            raise DeviceError(f"No Vulkan driver here offers a Vulkan 1.1 device. {_advice()}") from error


_lock = threading.Lock()
_instance = functools.cache(Instance)


def shared_instance() -> Instance:
    with _lock:
        return _instance(validation.requested())


def _advice() -> str:
    for variable in ("VK_DRIVER_FILES", "VK_ICD_FILENAMES"):
        if files := os.environ.get(variable):
            return f"{INSTALL_DRIVER}\n{variable}={files} hides all other drivers: check or unset it."
    return INSTALL_DRIVER


def _create_instance(validated: bool) -> Handle:
    quiet_loader()
    portable = PORTABILITY_ENUMERATION in _extensions(vk.vkEnumerateInstanceExtensionProperties, NULL)
    extensions = [PORTABILITY_ENUMERATION.encode()] if portable else []
    if validated:
        extensions += validation.EXTENSIONS
    info = struct(
        "VkInstanceCreateInfo",
        pNext=validation.features() if validated else NULL,
        flags=vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if portable else 0,
        pApplicationInfo={"pEngineName": b"oneshade", "apiVersion": VULKAN_1_1},
        ppEnabledLayerNames=[validation.LAYER] if validated else [],
        ppEnabledExtensionNames=extensions,
    )
    instance = ffi.new("VkInstance *")
    result = vk.vkCreateInstance(info, NULL, instance)
    if result == vk.VK_ERROR_LAYER_NOT_PRESENT and validated:
        raise DeviceError(validation.MISSING)
    if result < 0:
        raise DeviceError(f"No working Vulkan driver was found ({result_name(result)}). {_advice()}")
    return instance[0]


def _extensions(function: Handle, *arguments: Handle) -> frozenset[str]:
    extensions = listed(function, "VkExtensionProperties", *arguments)
    return frozenset(text(extension.extensionName) for extension in extensions)


def _physical_devices(instance: Handle) -> list[PhysicalDevice]:
    handles = listed(vk.vkEnumeratePhysicalDevices, "VkPhysicalDevice", instance)
    usable = [physical for physical in map(_examine, handles) if physical]
    if not usable:
        raise DeviceError(f"None of {len(handles)} devices has Vulkan 1.1 and a graphics queue.")
    usable.sort(key=lambda physical: list(KINDS).index(physical.properties.deviceType))
    return [replace(each, adapter=replace(each.adapter, index=index)) for index, each in enumerate(usable)]


def _examine(handle: Handle) -> PhysicalDevice | None:
    properties = struct("VkPhysicalDeviceProperties")
    vk.vkGetPhysicalDeviceProperties(handle, properties)
    families = listed(vk.vkGetPhysicalDeviceQueueFamilyProperties, "VkQueueFamilyProperties", handle)
    needed = vk.VK_QUEUE_GRAPHICS_BIT | vk.VK_QUEUE_COMPUTE_BIT
    family = next((index for index, each in enumerate(families) if each.queueFlags & needed == needed), None)
    if family is None or properties.apiVersion < VULKAN_1_1:
        return None
    extensions = _extensions(vk.vkEnumerateDeviceExtensionProperties, handle, NULL)
    driver = f"version {properties.driverVersion:#x}"
    if "VK_KHR_driver_properties" in extensions:
        about = struct("VkPhysicalDeviceDriverProperties")
        vk.vkGetPhysicalDeviceProperties2(handle, struct("VkPhysicalDeviceProperties2", pNext=about))
        driver = f"{text(about.driverName)} {text(about.driverInfo)}".strip()
    name, kind = text(properties.deviceName), KINDS[properties.deviceType]
    adapter = Adapter("vulkan", 0, name, driver, kind, _has_integer_samples(handle))
    return PhysicalDevice(
        handle, adapter, properties, extensions, family, families[family].timestampValidBits
    )


def _has_integer_samples(handle: Handle) -> bool:
    """The format's own answer covers the limits both on sampled integer images and on attachments."""
    usage = vk.VK_IMAGE_USAGE_SAMPLED_BIT | vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
    image = vk.VK_FORMAT_R16G16B16A16_UINT, vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_TILING_OPTIMAL, usage, 0
    limits = ffi.new("VkImageFormatProperties *")
    failed = vk.vkGetPhysicalDeviceImageFormatProperties(handle, *image, limits)
    return not failed and bool(limits.sampleCounts & vk.VK_SAMPLE_COUNT_4_BIT)
