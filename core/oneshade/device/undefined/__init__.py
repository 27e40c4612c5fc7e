"""Finds undefined results in a debug build, by instrumenting its SPIR-V."""

from oneshade.device.undefined.taint import instrumented

__all__ = ["instrumented"]
