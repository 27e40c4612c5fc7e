"""A plugin whose backend is Vulkan with each product fused into the sum that takes it, as GPUs compile it."""

import dataclasses
import struct

import msgspec

import oneshade as osh
from oneshade import registry
from oneshade.device import ComputePipeline

# From the specifications of SPIR-V and GLSL.std.450.
HEADER, ID_BOUND = 5, 3
IMPORT, EXTENDED, NEGATE, ADD, SUBTRACT, MULTIPLY, FMA = 11, 12, 127, 129, 131, 133, 50


def fuse(code):
    words = struct.unpack(f"<{len(code) // 4}I", code)
    result, products, start, glsl = list(words[:HEADER]), {}, HEADER, None

    def emit(opcode, *operands):
        result.extend([(len(operands) + 1) << 16 | opcode, *operands])

    def negated(kind, value):
        result[ID_BOUND] += 1
        emit(NEGATE, kind, result[ID_BOUND] - 1, value)
        return result[ID_BOUND] - 1

    while start < len(words):
        length, opcode = divmod(words[start], 1 << 16)
        operands, start = words[start + 1 : start + length], start + length
        if opcode == IMPORT and struct.pack("<I", operands[1]) == b"GLSL":
            glsl = operands[0]
        if opcode == MULTIPLY:
            products[operands[1]] = operands[2:]
        if opcode in (ADD, SUBTRACT) and operands[2] in products:
            kind, name, product, other = operands
            addend = other if opcode == ADD else negated(kind, other)
            emit(EXTENDED, kind, name, glsl, FMA, *products[product], addend)
        else:
            emit(opcode, *operands)
    return struct.pack(f"<{len(result)}I", *result)


class Fusing:
    def __init__(self, adapter):
        self._device = registry.backends["vulkan"].open(dataclasses.replace(adapter, backend="vulkan"))
        self.adapter = adapter

    def __getattr__(self, name):
        return getattr(self._device, name)

    def create(self, resource):
        if isinstance(resource, ComputePipeline):
            program = msgspec.structs.replace(resource.program, code=fuse(resource.program.code))
            object.__setattr__(resource, "program", program)
        self._device.create(resource)


def adapters():
    return [dataclasses.replace(each, backend="fused") for each in registry.backends["vulkan"].adapters()]


@osh.hookimpl
def oneshade_backends():
    return [osh.BackendType("fused", adapters, Fusing, priority=-100)]
