"""Adds the channel's buffer to compiled code, with the calls that start and end each invocation."""

import re

from msgspec.structs import replace

from oneshade.device.resources import ComputePipeline, RasterPipeline
from oneshade.device.workarounds import loop_check
from oneshade.errors import warn
from oneshade_slang import Binding, CompileTarget, Group, Program
from oneshade_slang import spirv as op
from oneshade_slang.program import Stage
from oneshade_slang.wgsl import STRUCT

# How debug.slang learns where an invocation is: its function, and that one's argument in WGSL and in SPIR-V.
_STARTS = {
    "fragment": ("oneshade_debug_fragment", "position", "vec4<f32>", 15),
    "compute": ("oneshade_debug_thread", "global_invocation_id", "vec3<u32>", 28),
    "vertex": ("oneshade_debug_thread", "", "", None),
}
_DRAWN, _OPEN = "oneshade_debug_drawn", "oneshade_debug_open"
_DEVICE_SCOPE = 1


def with_channel(pipeline: RasterPipeline | ComputePipeline, target: CompileTarget, guarded: bool) -> Program:
    """A pipeline's program, with one more binding in its last group. If `guarded`, it checks its loops."""
    program = pipeline.program
    names = [getattr(pipeline, field, None) for field in ("entry", "vertex", "fragment")]
    entries = {name: program.entries[name].stage for name in names if name}
    last = program.groups[-1] if program.groups else Group("channel", 0, ())
    index = max((binding.index + 1 for binding in last.bindings), default=0)
    binding = Binding("channel", index, "rw_storage")
    if target == "wgsl" and not guarded:  # Only for the guard does the backend let vertex shaders write.
        binding = replace(binding, stages=("compute", "fragment"))
    edit = _edited_wgsl if target == "wgsl" else _edited_spirv
    return replace(
        program,
        code=edit(program, entries, last.index, index, guarded),
        key=f"{program.key} with a channel in {entries}",
        groups=(*program.groups[:-1], replace(last, bindings=(*last.bindings, binding))),
    )


def _edited_wgsl(program: Program, entries: dict[str, Stage], group: int, index: int, guarded: bool) -> bytes:
    # Slang 2026.5 makes each entry point apart, with a state of its own. They must share one.
    text = re.sub(r"\boneshade_debug_state_\d+", "oneshade_debug_state", program.code.decode())
    state = re.compile(r"^var<private> oneshade_debug_state .*\n", re.MULTILINE)
    text = state.sub("", text) + "\n" + "".join(state.findall(text)[:1])

    def named(function: str) -> str:
        return str(re.findall(rf"\bfn ({function}_\d+)", text)[0])

    def hooked(function: re.Match[str]) -> str:
        name, parameters, result, body = function.groups()
        end = "check_loops(); " * guarded
        if program.sites and entries[name] != "vertex":
            start, built_in, type_, _ = _STARTS[entries[name]]
            if (place := _wgsl_input(text, parameters, built_in)) is None:
                place, parameters = "debug_place", f"@builtin({built_in}) debug_place : {type_}, {parameters}"
            body = f" {named(start)}({place});{body}"
            end += f"{named(_DRAWN)}(); " * (entries[name] == "fragment")
        elif program.sites and any(_OPEN in each for each in _wgsl_callees(text, name)):
            warn(f"WebGPU cannot hear the vertex shader '{name}' print or assert. Debug it on vulkan.")
        body = body.replace("return;", f"{end}return;")
        body = re.sub(r"\breturn ([^;]+);", rf"{{ let returned = \1; {end}return returned; }}", body)
        return f"fn {name}({parameters}){result or ''}\n{{{body}"

    text = re.sub(rf"(?ms)^fn ({'|'.join(entries)})\((.*?)\)( ->[^\n]*)?\n\{{(.*?^\}})", hooked, text)
    if guarded:
        text = re.sub(r"\bdiscard;", "check_loops(); discard;", text) + loop_check.WGSL
    buffer = "var<storage, read_write> oneshade_channel : array<atomic<u32>>"
    return f"{text}@group({group}) @binding({index}) {buffer};\n".encode()


def _wgsl_callees(text: str, entry: str) -> list[str]:
    bodies, found = dict(re.findall(r"(?ms)^fn (\w+)(.*?)^\}", text)), [entry]
    for name in found:
        found += bodies.keys() & set(re.findall(r"\w+", bodies[name])).difference(found)
    return found


def _wgsl_input(text: str, parameters: str, built_in: str) -> str | None:
    """The expression for a built-in value, if an entry point takes it: alone, or in a struct."""
    pattern = re.compile(rf"@builtin\({built_in}\)[^:]*?(\w+)\s*:")
    structs = dict(STRUCT.findall(text))
    holders = [
        (f"{name}.", structs.get(type_, "")) for name, type_ in re.findall(r"(\w+) : (\w+)", parameters)
    ]
    found = ((prefix, pattern.search(fields)) for prefix, fields in [("", parameters), *holders])
    return next((prefix + field[1] for prefix, field in found if field), None)


def _edited_spirv(
    program: Program, entries: dict[str, Stage], group: int, index: int, guarded: bool
) -> bytes:
    module = op.Module(program.code)
    buffer = _spirv_buffer(module, group, index)
    mains = {name: module.functions[module.entry_points()[name][2]] for name in entries}
    void = module.type(op.TYPE_VOID)

    def call_before(opcodes: tuple[int, ...], function: list[op.Instruction], callee: int) -> None:
        for at in reversed([at for at, instruction in enumerate(function) if instruction[0] in opcodes]):
            function.insert(at, [op.FUNCTION_CALL, void, module.new_id(), callee])

    if guarded:
        check = loop_check.add_to_spirv(module, buffer)
        for function in module.functions.values():
            call_before(op.DISCARDS + (op.RETURN,) * (function in mains.values()), function, check)
    if program.sites:
        named = [(op.text(name), id_) for _, id_, *name in module.find(op.NAME) if id_ in module.functions]
        for add in (id_ for name, id_ in named if name == "oneshade_debug_add"):
            _make_atomic(module, module.functions[add], buffer)
        for name, main in mains.items():
            _start_spirv(module, name, entries[name], dict(named))
            if entries[name] == "fragment":
                call_before((op.RETURN,), main, dict(named)[_DRAWN])
    return bytes(module)


def _spirv_buffer(module: op.Module, group: int, index: int) -> int:
    """Declare a storage buffer of words."""
    words, buffer, uint = module.new_id(), module.new_id(), module.type(op.TYPE_INT, 32, 0)
    module.head.append([op.TYPE_RUNTIME_ARRAY, words, uint])
    pointer = module.type(op.TYPE_POINTER, op.STORAGE_BUFFER, module.block(words))
    module.head.append([op.VARIABLE, pointer, buffer, op.STORAGE_BUFFER])
    module.decorate(words, op.ARRAY_STRIDE, 4)
    module.decorate(buffer, op.DESCRIPTOR_SET, group)
    module.decorate(buffer, op.BINDING, index)
    return buffer


def _make_atomic(module: op.Module, function: list[op.Instruction], buffer: int) -> None:
    """Give `oneshade_debug_add` its real body."""
    uint, parameters = function[0][1], [each for each in function if each[0] == op.PARAMETER]
    zero, scope = module.constant(uint, 0), module.constant(uint, _DEVICE_SCOPE)
    pointer = module.type(op.TYPE_POINTER, op.STORAGE_BUFFER, uint)
    word, held = module.new_id(), module.new_id()
    function[1:-1] = [
        *parameters,
        next(each for each in function if each[0] == op.LABEL),
        [op.ACCESS_CHAIN, pointer, word, buffer, zero, parameters[0][2]],
        [op.ATOMIC_ADD, uint, held, word, scope, zero, parameters[1][2]],
        [op.RETURN_VALUE, held],
    ]


def _start_spirv(module: op.Module, entry: str, stage: Stage, named: dict[str, int]) -> None:
    """Have an entry point first call its stage's function of `_STARTS`."""
    declaration, (start, _, _, built_in) = module.entry_points()[entry], _STARTS[stage]
    type_ = next(each[1] for each in module.functions[named[start]] if each[0] == op.PARAMETER)
    place, main = module.new_id() if built_in else module.null(type_), module.functions[declaration[2]]
    code = [[op.FUNCTION_CALL, main[0][1], module.new_id(), named[start], place]]
    if built_in:
        marked = (each[1] for each in module.find(op.DECORATE) if each[2:] == [op.BUILT_IN, built_in])
        interface = module.interface(entry)
        if (variable := next((each for each in marked if each in interface), None)) is None:
            pointer, variable = module.type(op.TYPE_POINTER, op.INPUT, type_), module.new_id()
            module.head.append([op.VARIABLE, pointer, variable, op.INPUT])
            module.decorate(variable, op.BUILT_IN, built_in)
            declaration.append(variable)
        code.insert(0, [op.LOAD, type_, place, variable])
    first = next(at for at, each in enumerate(main) if each[0] == op.LABEL)
    at = max((at for at, each in enumerate(main) if each[0] == op.VARIABLE), default=first) + 1
    main[at:at] = code
