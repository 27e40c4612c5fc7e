"""Which versions of Slang need each repair. The tests fail if a version is listed that does not."""

from collections.abc import Callable, Collection
from typing import Any

from oneshade_slang.binding import Linked
from oneshade_slang.program import CompileTarget
from oneshade_slang.repairs import (
    adapters,
    dialects,
    memory,
    old_wgsl,
    operators,
    pipelines,
    remainders,
    spirv,
    textures,
    wgsl,
)
from oneshade_slang.spirv import Module

Version = tuple[int, ...]
Repair = Callable[..., Any]

TESTED = ((2026, 5), (2026, 12))
"""The versions that the table speaks for. Any other is treated as the latest of these before it."""

_SPIRV: dict[Callable[[Module], None], Collection[Version]] = {
    spirv.lower_version: TESTED,
    spirv.widen_half_types: TESTED,
    spirv.keep_bases_in_ids: TESTED,
    remainders.exact_spirv_remainders: TESTED,
    spirv.cast_returned_integers: TESTED,
    spirv.zero_statics: TESTED,
    spirv.widen_select_conditions: TESTED,
    spirv.decorate_positions_invariant: TESTED,
    adapters.declare_sample_rate: TESTED,
}
_WGSL: dict[Callable[[str], str], Collection[Version]] = {
    wgsl.drop_unused_structs: TESTED,
    adapters.drop_stray_attributes: TESTED,
    wgsl.unroll_vector_loops: TESTED,
    wgsl.widen_halves: TESTED,
    wgsl.bracket_negations: TESTED,
    wgsl.inline_infinite_constants: TESTED,
    wgsl.return_after_loops: TESTED,
    wgsl.bind_global_arguments: TESTED,
    operators.negate_unsigned: TESTED,
    operators.xor_bools: TESTED,
    operators.convert_bools: TESTED,
    operators.let_nan_differ: TESTED,
    operators.select_composites: TESTED,
    remainders.exact_wgsl_remainders: TESTED,
    operators.compute_at_run_time: TESTED,
    memory.retype_memory: TESTED,
    wgsl.mark_positions_invariant: TESTED,
    wgsl.allow_derivatives_in_branches: TESTED,
}
VERSIONS: dict[Repair, Collection[Version]] = {
    adapters.adapt_entry_points: TESTED,
    textures.declare_textures: TESTED,
    old_wgsl.generate_entries_apart: [(2026, 5)],
    **_SPIRV,
    **_WGSL,
    # The Vulkan backend calls these as it builds a pipeline,
    pipelines.rename_entries: TESTED,
    pipelines.write_point_size: TESTED,
    pipelines.keep_only_entry: TESTED,
    # and an export calls these.
    dialects.older_glsl: TESTED,
    dialects.older_hlsl: TESTED,
}


def needed_by(version: Version) -> list[Repair]:
    tested = max((each for each in TESTED if each <= version), default=TESTED[0])
    return [repair for repair, versions in VERSIONS.items() if tested in versions]


def generate(linked: Linked, target: CompileTarget, repairs: Collection[Repair]) -> bytes:
    """The compiler's code for a program, before `apply`."""
    if target in ("wgsl", "hlsl") and old_wgsl.generate_entries_apart in repairs:
        return old_wgsl.generate_entries_apart(linked, target)
    return linked.code(target)


def apply(code: bytes, target: CompileTarget, repairs: Collection[Repair]) -> bytes:
    """The code after those of `repairs` that every program for this target gets, in the table's order."""
    if target == "spirv":
        module = Module(code)
        for edit in _SPIRV:
            if edit in repairs:
                edit(module)
        return bytes(module)
    if target == "wgsl":
        text = code.decode()
        for rewrite in _WGSL:
            if rewrite in repairs:
                text = rewrite(text)
        return text.encode()
    return code
