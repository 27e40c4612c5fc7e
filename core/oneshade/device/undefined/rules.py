"""Which operations can give an undefined result: each one's rule in undefined.slang, and its message.

A key is an opcode, or `GLSL` plus the number of an instruction of GLSL.std.450.
"""

GLSL = 1000

_OVERFLOWS = {129: "{} + {}", 131: "{} - {}", 133: "{} * {}", 142: "{} * {}", 143: "{} * {}"}
_OVERFLOWS |= {GLSL + 12: "degrees({})", GLSL + 15: "tan({})", GLSL + 19: "sinh({})", GLSL + 20: "cosh({})"}
_OVERFLOWS |= {GLSL + 21: "tanh({})", GLSL + 22: "asinh({})", GLSL + 27: "exp({})", GLSL + 29: "exp2({})"}
_OVERFLOWS |= {GLSL + 46: "lerp({}, {}, {})", GLSL + 50: "mad({}, {}, {})"}
_SUMS = dict.fromkeys(range(144, 148), "mul({}, {})") | {148: "dot({}, {})", GLSL + 33: "determinant({})"}
_SUMS |= {GLSL + 66: "length({})", GLSL + 67: "distance({}, {})", GLSL + 68: "cross({}, {})"}
_SUMS |= {GLSL + 71: "reflect({}, {})", GLSL + 72: "refract({}, {}, {})"}

MIXING = {*_SUMS, GLSL + 69, GLSL + 70}
"""Each component of these results hangs on all of the operands'."""

RULES = {
    **{key: ("arithmetic", f"{text} overflows") for key, text in _OVERFLOWS.items()},
    **{key: ("arithmetic", f"{text} overflows (largest components)") for key, text in _SUMS.items()},
    109: ("to_uint", "the conversion of {} to uint is out of range"),
    110: ("to_int", "the conversion of {} to int is out of range"),
    134: ("divide_uint", "the integer division {} / {} is undefined"),
    135: ("divide_int", "the integer division {} / {} is undefined"),
    136: ("divide", "the division {} / {} is not finite"),
    137: ("divide_uint", "the integer remainder {} % {} is undefined"),
    **dict.fromkeys((138, 139), ("divide_int", "the integer remainder {} % {} is undefined")),
    **dict.fromkeys((194, 195, 196), ("shift", "the shift of {} by {} bits is past its width")),
    GLSL + 16: ("asin", "asin({}) is out of range"),
    GLSL + 17: ("asin", "acos({}) is out of range"),
    GLSL + 23: ("acosh", "acosh({}) is out of range"),
    GLSL + 24: ("atanh", "atanh({}) is out of range"),
    GLSL + 25: ("atan2", "atan2({}, {}) is undefined"),
    GLSL + 26: ("pow", "pow({}, {}) has no defined, finite result"),
    GLSL + 28: ("log", "log({}) is out of range"),
    GLSL + 30: ("log", "log2({}) is out of range"),
    GLSL + 31: ("sqrt", "sqrt({}) is out of range"),
    GLSL + 32: ("log", "rsqrt({}) is out of range"),
    GLSL + 43: ("clamp", "clamp({}, {}, {}) has min > max"),
    GLSL + 44: ("clamp_uint", "clamp({}, {}, {}) has min > max"),
    GLSL + 45: ("clamp_int", "clamp({}, {}, {}) has min > max"),
    GLSL + 49: ("smoothstep", "smoothstep({}, {}, {}) has equal edges"),
    GLSL + 69: ("normalize", "normalize is undefined for a vector whose largest component is {}"),
}
INDEX = "index", "the index {} is out of bounds, for a length of {}"
TEXEL = "index", "the texel or mip index {} is out of bounds, for a size of {}"
NAN = "a constant is NaN, as 0.0 / 0.0 is"
