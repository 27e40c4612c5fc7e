"""How each language spells the few declarations around an exported function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from oneshade.errors import warn
from oneshade_slang import CompileTarget
from oneshade_slang.repairs.dialects import FIELD, older_glsl, older_hlsl

_WEBGL_NESTING = 4


@dataclass(frozen=True)
class Language:
    """Slang's `target` for it, and format strings for its declarations."""

    target: CompileTarget
    tables: str  # The texture.
    types: tuple[str, str, str, str] = ("float", "float2", "float3", "float4")
    header: str = ""
    typed: str = "{type} {name}"
    field_end: str = ";"
    local: str = "{type} {name};"
    function: str = "{type} {name}({parameters})"
    rewrite: Callable[[dict[str, str]], dict[str, str]] = dict  # Changes what Slang declared.


def _essl(declared: Mapping[str, str]) -> dict[str, str]:
    """As `older_glsl`, with a warning if WebGL would refuse it."""
    depths: dict[str, int] = {}
    for name, text in declared.items():
        if text.startswith("struct "):
            depths[name] = 1 + max((depths.get(type_, 0) for type_, _ in FIELD.findall(text)), default=0)
    if (deepest := max(depths.values(), default=0)) > _WEBGL_NESTING:
        warn(
            f"The function's structs nest {deepest} deep, and WebGL allows {_WEBGL_NESTING}. For WebGL, "
            "move tables and structs out of the model's terms and nested structs."
        )
    return older_glsl(declared)


_GLSL = Language("glsl", "uniform usampler2D {name};", ("float", "vec2", "vec3", "vec4"), rewrite=older_glsl)

LANGUAGES = {
    "essl": replace(
        _GLSL,
        tables="uniform highp usampler2D {name};",
        header="precision highp float;\nprecision highp int;",
        rewrite=_essl,
    ),
    "glsl": _GLSL,
    "wgsl": Language(
        "wgsl",
        "@group(0) @binding(0) var {name}: texture_2d<u32>;",
        ("f32", "vec2f", "vec3f", "vec4f"),
        typed="{name}: {type}",
        field_end=",",
        local="var {name}: {type};",
        function="fn {name}({parameters}) -> {type}",
    ),
    "hlsl": Language("hlsl", "Texture2D<uint4> {name};", rewrite=older_hlsl),
    "metal": Language(
        "metal", "texture2d<uint> {name}", header="#include <metal_stdlib>\nusing namespace metal;"
    ),
}

# Words that one of the languages keeps for itself, and that Slang lets a parameter be called.
RESERVED = frozenset(
    """
    abstract active alias and asm async attribute auto await become buffer cast centroid char class coherent
    common compile concept constant crate debugger decltype delete demote device diagnostic double dword
    enable explicit export extends external fallthrough filter final fixed flat fn fragment friend from get
    goto half highp impl inline input instanceof invariant kernel layout line lineadj linear long loop lowp
    macro match matrix mediump meta mod module move mut mutable namespace new nil noperspective not null of
    operator or output override package partition pass patch point precise precision priv private protected
    pub public readonly ref register require requires resource restrict sample sampler self set shared short
    signed sizeof smooth snorm std string subroutine super superp target technique template texture thread
    threadgroup trait triangle type typeof union unless unorm unsafe unsigned unsized use using varying
    vector vertex virtual volatile where with writeonly xor yield
    """.split()  # noqa: SIM905
)
