"""Edits the compiled shaders of users, who have not written them around software drivers' faults."""

import functools

from msgspec.structs import replace

from oneshade.device.workarounds import hidden_uniforms, loop_exits
from oneshade.device.workarounds.loop_guard import has_users_loop
from oneshade.device.workarounds.switches import Workarounds
from oneshade.plumbing.sources import is_built_in
from oneshade_slang import CompileTarget, Program, Unit, sources_of
from oneshade_slang.spirv import Module


@functools.lru_cache(maxsize=256)
def mended(unit: Unit, program: Program, target: CompileTarget, workarounds: Workarounds) -> Program:
    """The program to run. A user's material or pass needs no hidden uniforms, as `opaque_zero` shields it."""
    adds_exits = workarounds.second_exits and any(map(has_users_loop, sources_of(unit)))
    hides_uniforms = workarounds.opaque_zero and not is_built_in(unit.parts[0])
    if not (adds_exits or hides_uniforms):
        return program
    if target == "wgsl":
        text = program.code.decode()
        text = loop_exits.add_to_wgsl(text) if adds_exits else text
        code = (hidden_uniforms.hide_in_wgsl(text) if hides_uniforms else text).encode()
    else:
        module = Module(program.code)
        if adds_exits:
            loop_exits.add_to_spirv(module)
        if hides_uniforms:
            hidden_uniforms.hide_in_spirv(module)
        code = bytes(module)
    return program if code == program.code else replace(program, code=code, key=f"{program.key} mended")
