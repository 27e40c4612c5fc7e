"""A plugin whose backend is Vulkan with a fault planted in it. The tests add it by its path."""

import dataclasses
import os
import signal
import time
from pathlib import Path

import numpy as np

import oneshade as osh
from oneshade import registry
from oneshade.color import from_srgb, to_srgb
from oneshade.device import Results

# A test's scene has these numbers, so that the faults can find them in what is written to the device.
METALLIC, ROUGHNESS, SECOND_LIGHT = 0.8125, 0.4375, 1.71875
THREE_COLUMNS, THREE_ROWS = [100, 700, 1203], [50, 411, 650]


def flipped(image, _):
    return image[::-1].copy()


def srgb_twice(image, name):
    if name == "color":
        image[..., :3] = np.round(255 * to_srgb(image[..., :3] / 255))
    return image


def gained(image, name):
    if name == "color":
        image[..., :3] = np.round(255 * to_srgb(np.minimum(1.01 * from_srgb(image[..., :3] / 255), 1)))
    if name == "radiance":
        image[..., :3] *= 1.01
    return image


def shifted(image, name):
    if name not in ("color", "radiance"):
        return image
    mean = (image.astype(float) + np.roll(image, 1, axis=1)) / 2
    return (mean.round() if name == "color" else mean).astype(image.dtype)


def one_nan(image, name):
    if name == "radiance":
        image[3, 5, 1] = np.nan
    return image


def three_pixels(image, name):
    if name == "color" and image.shape[:2] == (720, 1280):
        image[THREE_ROWS, THREE_COLUMNS, 1] ^= np.uint8([16, 64, 32])
    return image


def deeper(image, name):
    if name == "depth" and image.shape[:2] == (144, 256):  # The search for edges is left alone.
        image[:, :128] *= 1.01
    return image


def blank(image, _):
    return np.zeros_like(image)


def crash(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def hang(*_):
    time.sleep(600)


def swapped(numbers):
    return np.select([numbers == METALLIC, numbers == ROUGHNESS], [ROUGHNESS, METALLIC], numbers)


def light_dropped(numbers):
    return np.where(numbers == SECOND_LIGHT, 0, numbers)


READ = {
    each.__name__: each
    for each in (flipped, srgb_twice, gained, shifted, one_nan, three_pixels, deeper, blank, crash, hang)
}
WRITTEN = {each.__name__: each for each in (swapped, light_dropped)}


class Faulty:
    """Which fault it has is read from a file at each call, so that one process serves every test."""

    def __init__(self, device):
        self._device = device

    def __getattr__(self, name):
        return getattr(self._device, name)

    def read(self, ticket):
        started = time.perf_counter()
        results = self._device.read(ticket)
        if planted() == "slow":
            time.sleep(0.5 * (time.perf_counter() - started))
        if fault := READ.get(planted()):
            arrays = dict(results.arrays)
            for name, image in arrays.items():
                channels = image.view(np.uint8) if name == "color" else image  # Which may be one integer.
                arrays[name] = fault(channels, name).view(image.dtype)
            return Results(arrays)
        return results

    def write_buffer(self, buffer, offset, data):
        if fault := WRITTEN.get(planted()):
            data = memoryview(fault(np.frombuffer(data, np.float32)).astype(np.float32)).cast("B")
        self._device.write_buffer(buffer, offset, data)


def planted():
    return Path(os.environ["PLANTED_FAULT"]).read_text()


def adapters():
    return [dataclasses.replace(each, backend="faulty") for each in registry.backends["vulkan"].adapters()]


def open_device(adapter):
    device = Faulty(registry.backends["vulkan"].open(dataclasses.replace(adapter, backend="vulkan")))
    device.adapter = adapter
    return device


@osh.hookimpl
def oneshade_backends():
    return [osh.BackendType("faulty", adapters, open_device, priority=None)]
