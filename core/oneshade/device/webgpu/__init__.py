"""Resources and commands in WebGPU's own words, for the backends that carry them out with it."""

from oneshade.device.webgpu.objects import Descriptor, New, Ref, describe
from oneshade.device.webgpu.plans import Call, Copy, PassPlan, Plan, bands

__all__ = ["Call", "Copy", "Descriptor", "New", "PassPlan", "Plan", "Ref", "bands", "describe"]
