"""Resources and commands in WebGPU's own words, for the backends that carry them out with it."""

from oneshade.device.webgpu.objects import Descriptor, New, Ref, describe
from oneshade.device.webgpu.plans import Call, Copy, PassPlan, Plan, bands
from oneshade.device.webgpu.requests import EXECUTOR, creation, plain

__all__ = [
    "EXECUTOR",
    "Call",
    "Copy",
    "Descriptor",
    "New",
    "PassPlan",
    "Plan",
    "Ref",
    "bands",
    "creation",
    "describe",
    "plain",
]
