"""The work-arounds that an adapter needs, as named switches."""

import ctypes
import sys
from dataclasses import dataclass
from math import inf

import numpy as np

from oneshade.device.limits import LIMITS
from oneshade.device.protocol import Adapter
from oneshade_slang import Source, Specialization, constant, constants

_MODULE = Source("__exported import oneshade.workarounds;")
_PIXELS_TO_REPAY_A_TRIANGLE = 16
_BYTES_PER_PRIMITIVE = 300
_LARGEST_HEAP_BLOCK = 30 << 20  # glibc's threshold rises no further.


@dataclass(frozen=True)
class Workarounds:
    """Each is off by default."""

    opaque_zero: bool = False
    """Lavapipe 22 compiles a shader at every draw, and never frees it, if a branch hangs on uniforms."""

    carry_uniforms: bool = False
    """Lavapipe reads a flat varying ten times faster than a uniform."""

    packed_color: bool = False
    """Lavapipe writes an integer faster than four bytes."""

    late_depth: bool = False
    """With several samples, lavapipe shades all of each 4x4 block that a triangle touches."""

    keep_heap: bool = False
    """Lavapipe allocates and frees a record of each primitive in every frame."""

    defer_dense: bool = False
    """A software driver shades whole blocks of pixels, and wastes most of each on a small triangle."""

    avoid_loops: bool = False
    """SwiftShader can take many minutes to compile a loop that holds a whole BSDF."""

    guard_loops: bool = False
    """Lavapipe ends all of an invocation's loops once they have taken 65,535 turns, and says nothing."""

    second_exits: bool = False
    """Software drivers mix up their lanes' results of a loop with no exit at its top. A browser adds one."""

    trim_heap: bool = False
    """Lavapipe frees tens of megabytes after it builds a pipeline, which glibc would keep for good."""

    @classmethod
    def of(cls, adapter: Adapter) -> "Workarounds":
        lavapipe = "llvmpipe" in adapter.name
        swiftshader = "swiftshader" in adapter.name.casefold()
        return cls(
            opaque_zero=lavapipe,
            carry_uniforms=lavapipe,
            packed_color=lavapipe,
            late_depth=lavapipe,
            keep_heap=lavapipe,
            trim_heap=lavapipe and sys.platform == "linux",
            defer_dense=adapter.kind == "software",
            avoid_loops=swiftshader,
            guard_loops=lavapipe,
            second_exits=(lavapipe or swiftshader) and adapter.backend != "browser",
        )

    @property
    def specialization(self) -> Specialization:
        return constants(OPAQUE_ZERO=self.opaque_zero, AVOID_LOOPS=self.avoid_loops)

    def carried_rows(self, wanted: int, varyings: int = 0, primitive_pixels: float = inf) -> Specialization:
        """Carry up to `wanted` rows beside other `varyings`, if primitives cover enough pixels on average."""
        if not self.carry_uniforms or primitive_pixels <= _PIXELS_TO_REPAY_A_TRIANGLE:
            return Specialization()
        rows = min(wanted, LIMITS.varyings - varyings, constant("MOST_CARRIED_ROWS", _MODULE))
        return constants(CARRIED_ROWS=rows, **{f"CARRIES_{row}": True for row in range(rows)})

    def after_building_pipelines(self) -> None:
        if self.trim_heap:
            ctypes.CDLL(None).malloc_trim(0)

    def expect_primitives(self, count: int) -> None:
        """glibc hands freed memory back to the kernel, until it has seen as large a block freed."""
        if self.keep_heap:
            np.empty(min(_BYTES_PER_PRIMITIVE * count, _LARGEST_HEAP_BLOCK), np.uint8)
