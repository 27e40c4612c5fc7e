"""Refuse what core WebGPU lacks, in the same words on every backend, by reading the repaired SPIR-V."""

import functools
import re
import traceback
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from msgspec.structs import replace

from oneshade_slang import com, origins
from oneshade_slang import spirv as op
from oneshade_slang.listing import PLACED, Listing
from oneshade_slang.messages import Reply, Request
from oneshade_slang.program import CompileError, Origin
from oneshade_slang.source import Unit

_Sign = int | str
"""What an instruction shows of a feature: its opcode, or the kind of its result, such as "float64"."""

_FRAGMENT, _COMPUTE = 4, 5  # Stages.
_THREAD_INDICES = range(24, 30)  # Built-in variables.
_EXTENDED = range(4096, 8192)  # The opcodes that extensions have added.
_DECLARATIONS = (op.FUNCTION, op.PARAMETER, op.VARIABLE)
_COPIES = (op.LOAD, op.PHI, op.FUNCTION_CALL, op.COMPOSITE_EXTRACT, op.SELECT)
_LACKED = {
    None: "core WebGPU lacks",
    _FRAGMENT: "only a fragment shader has",
    _COMPUTE: "only a compute shader has",
}
# Shaders, sample-rate shading, fine derivatives, and the kinds, formats and queries of images.
_CORE = {0, 1, 25, 34, 35, 43, 44, 45, 49, 50, 51, 55, 56}


class _Feature(NamedTuple):
    """Something to refuse. `words` matches it in Slang, and the numbers are SPIR-V's.

    With a `stage`, it is refused only in the others. A `symptom` is what the compiler says if it gives up.
    """

    name: str
    advice: str
    words: str
    capabilities: Collection[int] = ()
    signs: Collection[_Sign] = ()
    stage: int | None = None
    symptom: str = "(?!)"

    def reason(self, subject: str) -> str:
        return f"{subject} needs {self.name}, which {_LACKED[self.stage]}. {self.advice}"


_FEATURES = (  # One that brings another with it, as pointers bring 64-bit integers, comes before that.
    _Feature(
        "subgroups",
        "Share values through `groupshared` memory and GroupMemoryBarrierWithGroupSync.",
        r"Wave(?!Mask\b)[A-Z]\w+|Quad(?:Read\w+|Any|All)|subgroup[A-Z]\w+",
        (*range(61, 69), 4423, 4431, 5087, 5297, 6026, 6027),
        (*range(333, 367), *range(4421, 4433), 5110, 5111, 5296),
    ),
    _Feature("ray queries", "Walk a hierarchy in a buffer.", r"RayQuery|TraceRay\w*", (4472, 4479)),
    _Feature("cooperative matrices", "Use ordinary ones.", r"Coop(?:Mat|Vec)\w*", (5357, 5394, 6022)),
    _Feature(
        "descriptor handles or bindless arrays",
        "Give each resource a parameter of its own.",
        r"DescriptorHandle|(?<=\.)Handle|\w+DescriptorHeap|NonUniformResourceIndex",
        (5128, *range(5301, 5313), 5390),
    ),
    _Feature(
        "pointers, or a choice between buffers at run time",
        "Keep the data in one buffer, and choose an index.",
        r"Ptr(?=\s*<)|\w+\*(?=\s+\w+\s*[;=,)])|__getAddress|(?:(?<=[=(,])|(?<=[=(,] )|(?<=return ))&\w+",
        (4441, 4442, 5347),
        ("pointer", 67, 117, 120),
    ),
    _Feature(
        "atomics on floats",
        "Add fixed-point numbers to an Atomic<int>.",
        r"Atomic\s*<\s*(?:float|half|double)\s*>|Interlocked\w+F(?:16|32|64)",
        (5612, 5613, 5616, 6033, 6034, 6095),
        (5614, 5615, 6035),
    ),
    _Feature("atomics on textures", "Use an RWStructuredBuffer.", r"Interlocked\w+", (), (op.TEXEL_POINTER,)),
    _Feature("a buffer's counter", "Use an Atomic<uint>.", r"(?:In|De)crementCounter", symptom="crashed"),
    _Feature("64-bit floats", "Use float.", r"(?:as)?double[\dx]*|float64_t[\dx]*", (10,), ("float64",)),
    _Feature("bfloat16 or 8-bit floats", "Use float.", r"BFloat16|FloatE[45]M[23]", (4212, 5116)),
    _Feature(
        "64-bit integers",
        "Use uint, or a uint2.",
        r"u?int(?:64|ptr)_t[\dx]*|\d\w*(?:ll|LL)",
        (11, 12),
        ("int64",),
    ),
    _Feature(
        "8-bit or 16-bit integers",
        "Use int or uint, with masks and shifts.",
        r"u?int(?:8|16)_t[\dx]*|asu?int16|(?:un)?pack_(?:clamp_)?[su]8\w*",
        (22, 39, 4448, 4449, 4450),
        ("int8", "int16"),
    ),
    _Feature(
        "16-bit floats in memory or as bits",
        "Keep them in a uint, with f32tof16 and f16tof32.",
        r"half[\dx]*|float16_t[\dx]*|asfloat16",
        (9, *range(4433, 4437)),
        ("float16",),
    ),
    _Feature(
        "an optional system value",
        "Pass the value as an ordinary varying, or use `discard`.",
        r"(?i:SV_(?:PrimitiveID|(?:Clip|Cull)Distance\d*|\w+ArrayIndex|ViewID|Barycentrics|StencilRef))",
        (2, 32, 33, 69, 70, 4439, 5013, 5254, 5284),
    ),
    _Feature(
        "an optional way to interpolate or sample",
        "Use plain varyings, and SampleLevel or SampleGrad.",
        r"EvaluateAttribute\w+|CalculateLevelOfDetail\w*|CheckAccessFullyMapped",
        (41, 42, 52),
        (105,),
    ),
    _Feature(
        "neighbouring pixels",
        "Use SampleLevel or SampleCmpLevelZero. A model also runs in compute shaders: use `point.footprint`.",
        r"dd[xy](?:_fine|_coarse)?|fwidth\w*|Sample(?:Bias|Cmp)?(?=\s*\()",
        (5288, 5350),
        (87, 89, *range(207, 216)),
        _FRAGMENT,
        symptom="derivative group",
    ),
    _Feature("a pixel to drop", "Use `return`.", r"discard|clip(?=\s*\()", (), op.DISCARDS, _FRAGMENT),
    _Feature(
        "a workgroup",
        "Remove it.",
        r"\w+Barrier\w*|groupshared|(?i:SV_(?:Dispatch|Group)\w+)",
        (),
        (224, 225, "workgroup"),
        _COMPUTE,
    ),
    _Feature("four offsets", "Gather at each.", r"Gather\w*(?=\((?:[^;,]*,){5})", symptom="cannot make code"),
    _Feature(
        "another API's instructions",
        "Write it in plain Slang, or give it a case for both spirv and wgsl.",
        r"spirv_asm|__target_switch|debugBreak|WorkgroupCount|GetRenderTarget\w+|SampleCmp(?:Bias|Grad|Level)",
        symptom="cannot make code",
    ),
)
_TELLING = "|".join(each.words for each in _FEATURES if each.capabilities and each.stage is None)
_LONG_ARRAY = re.compile(rb"var(?:<workgroup>|<private>)? \w+ : array<.*(?:\d{4}\)>|\d{3}\)>, i32)")  # WGSL.
_MOST_SHARED, _MOST_IN_A_VARIABLE = 4096, 65_535  # Numbers.


def guarded(request: Request, answer: Callable[[Request], Reply]) -> Reply:
    """`answer(request)`, with every refusal told at an author's line.

    WGSL does not list what it needs. So it is judged as SPIR-V too, if it fails or gives cause to doubt.
    """
    listing = Listing(request.unit)
    try:
        if request.target == "wgsl" and listing.mentions(_TELLING):
            answer(replace(request, target="spirv"))
        reply = answer(request)
        if request.target == "wgsl" and _LONG_ARRAY.search(reply.result):
            answer(replace(request, target="spirv"))
        return reply
    except CompileError as error:
        message = str(error)
    except Exception:  # A repair has met code that it cannot read, perhaps code that is refused.
        message = f"oneshade cannot use the code that Slang makes for this.\n{traceback.format_exc(limit=-2)}"
    if request.target in ("spirv", "wgsl") and not (PLACED.match(message) or listing.declaration(message)):
        try:
            answer(replace(request, target="spirv", unit=replace(request.unit, lines=True)))
        except CompileError as error:
            message = str(error)
    if PLACED.match(message) or not (request.target or listing.declaration(message)):
        raise CompileError(message)
    raise placed(message, listing)


def placed(message: str, listing: Listing) -> CompileError:
    """An error that came with no line: at a feature that it is a symptom of, or at a name that it quotes."""
    for feature in _FEATURES:
        if re.search(feature.symptom, message) and listing.find(feature.words, listing.lines):
            return _refusal(feature, listing, [], [])
    return listing.error(message, listing.declaration(message))


def check(code: bytes, unit: Unit) -> None:
    """Refuse SPIR-V that has no counterpart in core WebGPU. The refusal has a line if the code has lines."""
    module, listing = op.Module(code), Listing(unit)
    declared = {each[1] for each in module.find(op.CAPABILITY)} - _CORE
    uses = _uses(module, listing)
    unknown = (_Feature(f"SPIR-V's capability {n}", "Avoid it.", "(?!)", (n,), _EXTENDED) for n in declared)
    for feature in (*_FEATURES, *unknown):
        misuses = [(stage, sign) for stage, sign in uses if sign in feature.signs and stage != feature.stage]
        if not misuses and declared.isdisjoint(feature.capabilities):
            continue
        if not unit.lines:
            raise CompileError(feature.reason("This"))
        shown = [place for misuse in misuses for place in uses[misuse] if place]
        reached = {place for places in uses.values() for place in places if place}
        raise _refusal(feature, listing, shown, sorted(reached))
    _check_sizes(module)
    # A unit that only has lines is compiled to place another error, which this one would hide.
    if (unit.debug or not unit.lines) and not com.is_valid_spirv(code):
        raise CompileError("The Slang compiler makes invalid code for this. Write it in another way.")


def _check_sizes(module: op.Module) -> None:
    """Refuse variables that WebGPU has no room for."""
    types, names = module.types(), {each[1]: op.text(each[2:]) for each in module.find(op.NAME)}
    members, widths = module.member_types(), {each[1]: each[3] for each in module.find(op.TYPE_VECTOR)}

    @functools.cache
    def numbers(type_: int) -> int:
        return sum(map(numbers, members.get(type_, ()))) or widths.get(type_, 1)

    for _, _, main, *_ in module.find(op.ENTRY_POINT):
        code = [each for function in module.with_callees([main]) for each in module.functions[function]]
        used, shared = {each[3] for each in code if each[0] == op.ACCESS_CHAIN}, 0
        for _, pointer, name, storage, *_ in (each for each in module.head + code if each[0] == op.VARIABLE):
            if name not in used or storage not in (op.WORKGROUP, op.PRIVATE, op.LOCAL):
                continue
            size = numbers(types[pointer][3])
            shared += size if storage == op.WORKGROUP else 0
            if shared > _MOST_SHARED or size > _MOST_IN_A_VARIABLE:
                raise CompileError(
                    f"'{names.get(name, 'An array')}' is too large. WebGPU allows a shader 16,384 bytes of "
                    "`groupshared` memory, and a variable 65,535 numbers. Use a buffer."
                )


def _refusal(feature: _Feature, listing: Listing, shown: list[Origin], reached: list[Origin]) -> CompileError:
    """At a statement that is `shown` to use the feature, or else at a word for it, best a `reached` one."""
    lines = listing.statements(shown) or [*listing.statements(reached), *listing.lines]
    if found := listing.find(feature.words, lines):
        return listing.error(feature.reason(f"'{found[1]}'"), found[0])
    return listing.error(feature.reason("This"), shown[0] if shown else None)


def _uses(module: op.Module, listing: Listing) -> dict[tuple[int, _Sign], list[Origin | None]]:
    """The authors' lines at which each stage shows each sign. What the library does counts at its call."""
    kinds, files = _kinds(module), origins.spirv_files(module)
    pointers = {each[1] for each in module.find(op.TYPE_POINTER)}
    uses: dict[tuple[int, _Sign], list[Origin | None]] = defaultdict(list)
    seen = set()

    def visit(stage: int, function: int, place: Origin | None) -> None:
        seen.add((stage, function))
        for each in module.functions[function]:
            opcode = each[0]
            if opcode == op.LINE and (here := Origin(files[each[1]], each[2])) in listing.lines:
                place = here
            if opcode in _DECLARATIONS:  # They come before the function's first line.
                continue
            uses[stage, opcode].append(place)
            # The type of a result or the target of a store, and the source of a load.
            for name in each[1:4:2] if opcode in (op.LOAD, op.ACCESS_CHAIN) else each[1:2]:
                if name in kinds:
                    uses[stage, kinds[name]].append(place)
            if opcode in _COPIES and each[1] in pointers:
                uses[stage, "pointer"].append(place)
            if opcode == op.FUNCTION_CALL and (stage, each[3]) not in seen:
                visit(stage, each[3], place)

    for _, stage, function, *_ in module.entry_points().values():
        visit(stage, function, None)
    return uses


def _kinds(module: op.Module) -> dict[int, str]:
    """The sign of each type whose numbers are not of 32 bits, and of each variable of a workgroup's."""
    kinds = {}
    for opcode, *operands in module.head:
        if opcode in (op.TYPE_INT, op.TYPE_FLOAT) and operands[1] != 32:
            kinds[operands[0]] = f"{'int' if opcode == op.TYPE_INT else 'float'}{operands[1]}"
        elif opcode in (op.TYPE_VECTOR, op.TYPE_MATRIX) and operands[1] in kinds:
            kinds[operands[0]] = kinds[operands[1]]
        elif opcode == op.VARIABLE and operands[2] == op.WORKGROUP:
            kinds[operands[1]] = "workgroup"
        elif opcode == op.DECORATE and operands[1] == op.BUILT_IN and operands[2] in _THREAD_INDICES:
            kinds[operands[0]] = "workgroup"
    return kinds
