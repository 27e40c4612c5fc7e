"""Compile Slang to SPIR-V, WGSL, GLSL, HLSL and Metal, with reflection and a disk cache."""

from oneshade_slang import cache
from oneshade_slang.compiler import (
    compile_unit,
    compile_units,
    outline,
    reflect,
    signature,
    sources_of,
    warm_up_if_cold,
)
from oneshade_slang.files import LIBRARY, compiler_library, compiler_version
from oneshade_slang.pool import warm_up
from oneshade_slang.program import (
    TABLE_WORDS,
    Binding,
    CompileError,
    CompileTarget,
    Entry,
    Field,
    Group,
    Origin,
    Outline,
    Program,
    Signature,
    Site,
    Struct,
    StructOutline,
    Value,
)
from oneshade_slang.source import Derivative, Source, Unit
from oneshade_slang.specialization import Specialization, constant, constants

__all__ = [
    "LIBRARY",
    "TABLE_WORDS",
    "Binding",
    "CompileError",
    "CompileTarget",
    "Derivative",
    "Entry",
    "Field",
    "Group",
    "Origin",
    "Outline",
    "Program",
    "Signature",
    "Site",
    "Source",
    "Specialization",
    "Struct",
    "StructOutline",
    "Unit",
    "Value",
    "cache",
    "compile_unit",
    "compile_units",
    "compiler_library",
    "compiler_version",
    "constant",
    "constants",
    "outline",
    "reflect",
    "signature",
    "sources_of",
    "warm_up",
    "warm_up_if_cold",
]
